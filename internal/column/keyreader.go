package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/riffle/riffle/internal/memory/kv"
)

// A KeyReader gives back the values that keys hold whole, so that a payload need not
// hold them too. It reads the leading keys, up to the first that is neither a plain
// string nor stored in Ints, and serves one goroutine.
type KeyReader struct {
	keys []Key
	// Columns lists those that Read fills.
	Columns []int
	text    []byte
}

// NewKeyReader returns the reader of those keys of a schema.
func NewKeyReader(schema Schema, keys []Key) *KeyReader {
	r := &KeyReader{}
	for i, key := range keys {
		t := schema[key.Column].Type
		if key.As.Kind != Untyped || key.Collation != "" || t.Kind != String && t.Storage() != InInts {
			break
		}
		if t.Kind != String || !key.FoldCase {
			r.keys = keys[:i+1]
			r.Columns = append(r.Columns, key.Column)
		}
	}
	return r
}

// Read fills its Columns among vectors from the keys that begin at those offsets of
// data, which has kv.Slack. It advances at. Strings last until the next call.
func (r *KeyReader) Read(vectors []*Vector, data []byte, at []int) {
	data = data[:len(data)+kv.Slack]
	r.text = Resized(r.text[:0], len(data))
	text := r.text
	for _, key := range r.keys {
		var invert uint64
		if key.Descending {
			invert = math.MaxUint64
		}
		v := vectors[key.Column]
		switch {
		case v.Type.Kind == String && key.FoldCase:
			for i, start := range at {
				at[i]++
				if !isNullKey(data[start]) {
					at[i] += bytes.IndexByte(data[start:], stringEnd^byte(invert))
				}
			}
		case v.Type.Kind == String:
			v.Resize(len(at))
			text = readStringKeys(v, data, at, invert, text)
		default:
			v.Resize(len(at))
			readIntKeys(v, data, at, invert)
		}
	}
}

// isNullKey tests for nullFirst and nullLast in one comparison.
func isNullKey(first byte) bool { return first+1 <= 1 }

func readIntKeys(v *Vector, data []byte, at []int, invert uint64) {
	nulls, ints := v.Nulls[:len(at)], v.Ints[:len(at)]
	for i, start := range at {
		tag := data[start] ^ byte(invert)
		nulls[i] = isNullKey(tag)
		if nulls[i] {
			at[i]++
			continue
		}
		sign := uint64(tag>>7) - 1
		size := uint(tag^byte(sign)) - zeroTag
		digits := binary.BigEndian.Uint64(data[start+1:]) ^ invert ^ sign
		ints[i] = int64(digits>>(64-8*size) ^ sign)
		at[i] = start + 1 + int(size)
	}
}

// readStringKeys puts the strings in room, and returns what is left of it.
func readStringKeys(v *Vector, data []byte, at []int, invert uint64, room []byte) []byte {
	nulls, values, used := v.Nulls[:len(at)], v.Strings[:len(at)], 0
	for i, start := range at {
		size := 0
		nulls[i] = isNullKey(data[start])
		for ; !nulls[i]; size += 8 {
			word := binary.LittleEndian.Uint64(data[start+size:]) ^ invert
			plain := word - stringShift*everyByte
			binary.LittleEndian.PutUint64(room[used+size:], plain)
			// Only stringEnd is below stringShift, so it is the first byte to borrow.
			if ended := plain &^ word & (0x80 * everyByte); ended != 0 {
				size += bits.TrailingZeros64(ended) / 8
				break
			}
		}
		values[i] = View(room[used : used+size])
		at[i] = start + size + 1
		used += size
	}
	return room[used:]
}
