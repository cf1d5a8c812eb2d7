package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// longestBound keeps long strings out of the footer.
const longestBound = 256

// bounds returns the least and the greatest of plain values, by which readers skip
// row groups. They are nil if there are none to give.
func (c *storedColumn) bounds(plain []byte) (least, greatest []byte) {
	if len(plain) == 0 {
		return nil, nil
	}
	little := binary.LittleEndian
	switch c.Type.V {
	case format.Int32:
		low, high := int32(math.MaxInt32), int32(math.MinInt32)
		for ; len(plain) >= 4; plain = plain[4:] {
			n := int32(little.Uint32(plain))
			low, high = min(low, n), max(high, n)
		}
		return little.AppendUint32(nil, uint32(low)), little.AppendUint32(nil, uint32(high))
	case format.Int64:
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for ; len(plain) >= 8; plain = plain[8:] {
			n := int64(little.Uint64(plain))
			low, high = min(low, n), max(high, n)
		}
		return little.AppendUint64(nil, uint64(low)), little.AppendUint64(nil, uint64(high))
	case format.Double:
		low, high := math.Inf(1), math.Inf(-1)
		for at := 0; at < len(plain); at += c.width {
			f := math.Float64frombits(little.Uint64(plain[at:]))
			low, high = min(low, f), max(high, f)
		}
		if low == 0 {
			low = math.Copysign(0, -1) // The format asks for that.
		}
		return little.AppendUint64(nil, math.Float64bits(low)), little.AppendUint64(nil, math.Float64bits(high))
	case format.FixedLenByteArray:
		least, greatest = plain[:c.width], plain[:c.width]
		for value := range slices.Chunk(plain, c.width) {
			if compareDecimals(value, least) < 0 {
				least = value
			} else if compareDecimals(value, greatest) > 0 {
				greatest = value
			}
		}
	case format.ByteArray:
		least, plain = cutPrefixed(plain)
		for greatest = least; len(plain) > 0; {
			var value []byte
			value, plain = cutPrefixed(plain)
			if precedes(value, least) {
				least = value
			} else if precedes(greatest, value) {
				greatest = value
			}
		}
	}
	if len(least) == 0 || max(len(least), len(greatest)) > longestBound {
		return nil, nil
	}
	return slices.Clone(least), slices.Clone(greatest)
}

// precedes orders bytes. The first eight mostly decide, and that saves a call.
func precedes(a, b []byte) bool {
	if len(a) >= 8 && len(b) >= 8 {
		x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b)
		if x != y {
			return x < y
		}
	}
	return string(a) < string(b)
}

func compareDecimals(a, b []byte) int {
	if a[0] != b[0] {
		return cmp.Compare(int8(a[0]), int8(b[0]))
	}
	return bytes.Compare(a, b)
}
