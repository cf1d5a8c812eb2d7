package column

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// RowFormat is the byte layout of a row's values, as caches store them: a bit
// for each NULL, the fixed-size values, then each string after its length. It
// lives only as long as a run, and may change between releases.
type RowFormat struct {
	types []Type
	slots []rowSlot
	fixed int // bytes before the first string
}

type rowSlot struct{ offset, width int }

// NewRowFormat lays out rows of these types.
func NewRowFormat(types []Type) *RowFormat {
	f := &RowFormat{types: types, fixed: (len(types) + 7) / 8}
	for _, t := range types {
		width := storedWidth(t)
		f.slots = append(f.slots, rowSlot{f.fixed, width})
		f.fixed += width
	}
	return f
}

func storedWidth(t Type) int {
	switch storage := t.Storage(); {
	case storage == InStrings:
		return 0
	case storage == InWides:
		return 16
	case storage == InFloats, t.Digits() > 9 && t.Kind != Integer:
		return 8
	}
	return 4
}

// FixedSize returns the size of a row whose strings are all empty.
func (f *RowFormat) FixedSize() int { return len(f.NullRow()) }

// NullRow returns the encoding of a row that is NULL throughout.
func (f *RowFormat) NullRow() []byte {
	row := make([]byte, f.fixed)
	for c, slot := range f.slots {
		row[c/8] |= 1 << (c % 8)
		if slot.width == 0 {
			row = append(row, 0)
		}
	}
	return row
}

// measure sets sizes to the encoded size of each row.
func (f *RowFormat) measure(columns []*Vector, sizes []int) {
	for i := range sizes {
		sizes[i] = f.fixed
	}
	for c, slot := range f.slots {
		if slot.width != 0 {
			continue
		}
		nulls := columns[c].Nulls[:len(sizes)]
		for i, s := range columns[c].Strings[:len(sizes)] {
			sizes[i]++
			if !nulls[i] {
				sizes[i] += len(s) + (bits.Len(uint(len(s))|1)-1)/7
			}
		}
	}
}

// write encodes row i at out[at[i]:], and advances at[i].
func (f *RowFormat) write(columns []*Vector, out []byte, at []int) {
	for c, slot := range f.slots {
		writeNulls(columns[c].Nulls[:len(at)], c, out, at)
		writeFixed(columns[c], slot.width, out[slot.offset:], at)
	}
	for i := range at {
		at[i] += f.fixed
	}
	for c, slot := range f.slots {
		if slot.width == 0 {
			writeStrings(columns[c], out, at)
		}
	}
}

func writeNulls(nulls []bool, column int, out []byte, at []int) {
	out, bit := out[column/8:], byte(1)<<(column%8)
	if bit == 1 {
		for _, start := range at {
			out[start] = 0
		}
	}
	for i, null := range nulls {
		if null {
			out[at[i]] |= bit
		}
	}
}

func writeFixed(v *Vector, width int, out []byte, at []int) {
	switch {
	case width == 4:
		for i, n := range v.Ints[:len(at)] {
			binary.LittleEndian.PutUint32(out[at[i]:], uint32(n))
		}
	case width == 16:
		for i, n := range v.Wides[:len(at)] {
			binary.LittleEndian.PutUint64(out[at[i]:], n.Lo)
			binary.LittleEndian.PutUint64(out[at[i]+8:], uint64(n.Hi))
		}
	case v.Type.Kind == Double:
		for i, f := range v.Floats[:len(at)] {
			binary.LittleEndian.PutUint64(out[at[i]:], math.Float64bits(f))
		}
	case width == 8:
		for i, n := range v.Ints[:len(at)] {
			binary.LittleEndian.PutUint64(out[at[i]:], uint64(n))
		}
	}
}

func writeStrings(v *Vector, out []byte, at []int) {
	nulls := v.Nulls[:len(at)]
	for i, s := range v.Strings[:len(at)] {
		if nulls[i] {
			s = ""
		}
		start := at[i] + 1
		out[start-1] = byte(len(s))
		if len(s) >= 0x80 {
			start += binary.PutUvarint(out[start-1:], uint64(len(s))) - 1
		}
		at[i] = start + len(s)
		from, to := Bytes(s), out[start:at[i]]
		if len(s) < 8 || len(s) > 24 {
			copy(to, from)
		} else {
			// Three words, which may overlap, cover any of these lengths without a branch.
			middle, last := (len(s)-8)/2, len(s)-8
			head, body, tail := [8]byte(from), [8]byte(from[middle:]), [8]byte(from[last:])
			*(*[8]byte)(to), *(*[8]byte)(to[middle:]), *(*[8]byte)(to[last:]) = head, body, tail
		}
	}
}

// RowDecoder turns encoded rows back into vectors. It serves one goroutine.
type RowDecoder struct {
	format *RowFormat
	at     []int
}

// NewDecoder returns a decoder of rows in this format.
func (f *RowFormat) NewDecoder() *RowDecoder { return &RowDecoder{format: f} }

// Decode fills columns from rows. Strings are views of the rows.
func (d *RowDecoder) Decode(columns []*Vector, rows [][]byte) {
	d.at = Resized(d.at, len(rows))
	for i := range d.at {
		d.at[i] = d.format.fixed
	}
	for c, slot := range d.format.slots {
		v := columns[c]
		v.Resize(len(rows))
		nulls, index, bit := v.Nulls[:len(rows)], c/8, byte(1)<<(c%8)
		for i, row := range rows {
			nulls[i] = row[index]&bit != 0
		}
		if slot.width == 0 {
			readStrings(v.Strings, rows, d.at)
		} else {
			readFixed(v, slot, rows)
		}
	}
}

func readFixed(v *Vector, slot rowSlot, rows [][]byte) {
	offset := slot.offset
	switch {
	case slot.width == 4:
		ints := v.Ints[:len(rows)]
		for i, row := range rows {
			ints[i] = int64(int32(binary.LittleEndian.Uint32(row[offset:])))
		}
	case slot.width == 16:
		for i, row := range rows {
			low, high := binary.LittleEndian.Uint64(row[offset:]), binary.LittleEndian.Uint64(row[offset+8:])
			v.Wides[i] = Int128{Lo: low, Hi: int64(high)}
		}
	case v.Type.Kind == Double:
		for i, row := range rows {
			v.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(row[offset:]))
		}
	default:
		ints := v.Ints[:len(rows)]
		for i, row := range rows {
			ints[i] = int64(binary.LittleEndian.Uint64(row[offset:]))
		}
	}
}

func readStrings(values []string, rows [][]byte, at []int) {
	values, at = values[:len(rows)], at[:len(rows)]
	for i, row := range rows {
		start := at[i] + 1
		size := int(row[start-1])
		if size >= 0x80 {
			long, used := binary.Uvarint(row[start-1:])
			size, start = int(long), start-1+used
		}
		values[i] = View(row[start : start+size])
		at[i] = start + size
	}
}
