package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

// Key says how one column takes part in an order.
type Key struct {
	Column     int
	Descending bool
	// NullsFirst is a position: it holds whatever the direction.
	NullsFirst bool
	// FoldCase lowers each character of a string before comparing.
	FoldCase bool
	// Collation orders strings: "" by code point, else see CheckCollation. Strings
	// that it ties go by code point.
	Collation string
	// As is the type in which values compare, when it is not the column's own:
	// the Compared type of two columns that are matched.
	As Type
}

// Ascending returns plain ascending keys on those columns, with NULL last.
func Ascending(columns []int) []Key {
	keys := make([]Key, len(columns))
	for i, c := range columns {
		keys[i].Column = c
	}
	return keys
}

// Plain returns the key as an order of its own column alone.
func (k Key) Plain() Key {
	k.As = Type{}
	return k
}

// The key encoding turns a row's keys into bytes whose plain order is the rows'
// order. Each value delimits itself, so no key is a prefix of another.
//
//	NULL     one byte, 0x00 or 0xff, with which no value begins
//	exact    a byte for sign and length, then the significant bytes, big-endian
//	double   the exact encoding of its bits, ordered
//	datetime the exact encodings of its seconds and its nanoseconds
//	string   each byte plus 2, then 0x01; UTF-8 has no byte above 0xf4
//	binary   0x01, the bytes with 0x00 written 0x00 0xff, then 0x00 0x00
//
// A descending key inverts every byte of a value.
const (
	nullFirst, nullLast = 0x00, 0xff
	zeroTag             = 0x80
	stringShift         = 2
	stringEnd           = 0x01
	binaryStart         = 0x01
	everyByte           = 0x0101010101010101
)

// keyWriter encodes one key of a batch's rows.
type keyWriter struct {
	Key
	values  *Vector // what is encoded: the column, or scratch
	scratch Vector
	arena   Arena
	// weigh is set on the writer of a string's collation weights, which a writer of
	// the string itself follows.
	weigh   weigher
	lowered []byte
}

// load readies the key's values for measure and write.
func (w *keyWriter) load(v *Vector) {
	w.values = v
	switch {
	case w.weigh != nil:
		w.useScratch(Of(Binary), v)
		for i, text := range v.Strings {
			if v.Nulls[i] {
				continue
			}
			if w.FoldCase {
				w.lowered = AppendLower(w.lowered[:0], text)
				text = View(w.lowered)
			}
			w.scratch.Strings[i] = w.arena.Keep(w.weigh(w.arena.Buffer(), text))
		}
	case w.As.Kind != Untyped && w.As.Kind != String && !w.As.Includes(v.Type):
		w.useScratch(w.As, v)
		for i := range v.Nulls {
			w.scratch.Widen(i, v, i, &w.arena)
		}
	case v.Type.Kind == String && w.FoldCase:
		w.useScratch(v.Type, v)
		for i, null := range v.Nulls {
			if !null {
				w.scratch.Strings[i] = w.arena.Keep(AppendLower(w.arena.Buffer(), v.Strings[i]))
			}
		}
	}
}

func (w *keyWriter) useScratch(t Type, from *Vector) {
	w.scratch.Type = t
	w.scratch.Resize(from.Len())
	copy(w.scratch.Nulls, from.Nulls)
	w.arena.Reset()
	w.values = &w.scratch
}

// measure adds each row's encoded size to sizes.
func (w *keyWriter) measure(sizes []int) {
	v := w.values
	sizes = sizes[:len(v.Nulls)]
	switch {
	case v.Type.Storage() == InInts:
		for i, null := range v.Nulls {
			sizes[i]++
			if !null {
				sizes[i] += significantBytes(v.Ints[i])
			}
		}
	case v.Type.Kind == String:
		for i, null := range v.Nulls {
			sizes[i]++
			if !null {
				sizes[i] += len(v.Strings[i])
			}
		}
	default:
		for i, null := range v.Nulls {
			sizes[i]++
			if !null {
				sizes[i] += otherKeySize(v, i) - 1
			}
		}
	}
}

// write encodes row i at out[at[i]:], and advances at[i]. It may overwrite up
// to eight bytes after each value.
func (w *keyWriter) write(out []byte, at []int) {
	v := w.values
	var invert uint64
	if w.Descending {
		invert = math.MaxUint64
	}
	null := byte(nullLast)
	if w.NullsFirst {
		null = nullFirst
	}
	at = at[:len(v.Nulls)]
	isInt, isString := v.Type.Storage() == InInts, v.Type.Kind == String
	for i, isNull := range v.Nulls {
		to := out[at[i]:]
		switch {
		case isNull:
			to[0] = null
			at[i]++
		case isInt:
			at[i] += putIntKey(to, v.Ints[i], invert)
		case isString:
			at[i] += putStringKey(to, v.Strings[i], invert)
		default:
			at[i] += putOtherKey(to, v, i, invert)
		}
	}
}

func significantBytes(n int64) int { return (bits.Len64(uint64(n^n>>63)) + 7) / 8 }

// putIntKey writes a tag that grows with the length of a positive number, and
// falls with the length of a negative one, then the number's low bytes.
func putIntKey(to []byte, n int64, invert uint64) int {
	size := significantBytes(n)
	to[0] = byte(zeroTag+size) ^ byte(n>>63) ^ byte(invert)
	binary.BigEndian.PutUint64(to[1:], (uint64(n)^invert)<<((64-8*size)&63))
	return 1 + size
}

func putStringKey(to []byte, s string, invert uint64) int {
	const shift = stringShift * everyByte
	if len(s) >= 8 {
		from := Bytes(s)
		for i := 0; i < len(s)-8; i += 8 {
			binary.LittleEndian.PutUint64(to[i:], (binary.LittleEndian.Uint64(from[i:])+shift)^invert)
		}
		binary.LittleEndian.PutUint64(to[len(s)-8:], (binary.LittleEndian.Uint64(from[len(s)-8:])+shift)^invert)
	} else {
		binary.LittleEndian.PutUint64(to, (loadShort(s)+shift)^invert)
	}
	to[len(s)] = stringEnd ^ byte(invert)
	return len(s) + 1
}

// loadShort returns a string of under eight bytes as a little-endian word.
func loadShort(s string) uint64 {
	switch n := len(s); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(Bytes(s))) | uint64(binary.LittleEndian.Uint32(Bytes(s)[n-4:]))<<(8*(n-4)&63)
	case n > 0:
		return uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)&63) | uint64(s[n-1])<<(8*(n-1)&63)
	}
	return 0
}

// orderedBits maps doubles to integers in the same order, with -0 equal to 0.
func orderedBits(f float64) int64 {
	if f < 0 {
		return -int64(math.Float64bits(-f))
	}
	return int64(math.Float64bits(math.Abs(f)))
}

// wideKeySize is the size of a decimal too long for an int64: a tag beyond those
// of the shorter ones, then sixteen bytes.
const wideKeySize = 17

// otherKeySize and putOtherKey serve the types that are neither strings nor stored in Ints.
func otherKeySize(v *Vector, i int) int {
	switch v.Type.Kind {
	case Double:
		return 1 + significantBytes(orderedBits(v.Floats[i]))
	case Datetime:
		return 2 + significantBytes(v.Wides[i].Hi) + significantBytes(int64(v.Wides[i].Lo))
	case Binary, AnyNumber:
		return 3 + len(v.Strings[i]) + strings.Count(v.Strings[i], "\x00")
	default:
		if n, fits := v.Wides[i].Int64(); fits {
			return 1 + significantBytes(n)
		}
		return wideKeySize
	}
}

func putOtherKey(to []byte, v *Vector, i int, invert uint64) int {
	switch v.Type.Kind {
	case Double:
		return putIntKey(to, orderedBits(v.Floats[i]), invert)
	case Datetime:
		size := putIntKey(to, v.Wides[i].Hi, invert)
		return size + putIntKey(to[size:], int64(v.Wides[i].Lo), invert)
	case Binary, AnyNumber:
		key := append(to[:0], binaryStart)
		for _, b := range Bytes(v.Strings[i]) {
			key = append(key, b)
			if b == 0 {
				key = append(key, 0xff)
			}
		}
		key = append(key, 0, 0)
		for j := range key {
			key[j] ^= byte(invert)
		}
		return len(key)
	default:
		wide := v.Wides[i]
		if n, fits := wide.Int64(); fits {
			return putIntKey(to, n, invert)
		}
		to[0] = (zeroTag + 16) ^ byte(wide.Hi>>63) ^ byte(invert)
		binary.BigEndian.PutUint64(to[1:], uint64(wide.Hi)^invert)
		binary.BigEndian.PutUint64(to[9:], wide.Lo^invert)
		return wideKeySize
	}
}
