package parquet

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
)

// values is a page's or a dictionary's values, each as its plain bytes.
type values struct {
	data  []byte
	count int
	// Each has width bytes. If that is 0, value i lies from gap bytes after bounds[i] to bounds[i+1].
	width  int
	bounds []uint32
	gap    uint32
	// asciiGaps is set if the values have ASCII bytes between them, and no others.
	asciiGaps bool
	// isText is set if all are known to be valid UTF-8.
	isText bool
	own    []byte
}

// booleans is the dictionary that a page of bits is read through.
var booleans = &values{data: []byte{0, 1}, count: 2, width: 1}

func (v *values) at(i int32) []byte {
	if v.width > 0 {
		return v.data[int(i)*v.width:][:v.width]
	}
	return v.data[v.bounds[i]+v.gap : v.bounds[i+1]]
}

func (v *values) uint32(i int32) uint32 { return binary.LittleEndian.Uint32(v.data[4*int(i):]) }

func (v *values) uint64(i int32) uint64 { return binary.LittleEndian.Uint64(v.data[8*int(i):]) }

// plainWidth returns the bytes of one value, or 0 if that varies.
func plainWidth(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(e.TypeLength.V)
	}
	return 0
}

// decode takes count values from data, which it may keep.
func (v *values) decode(data []byte, how format.Encoding, width, count int) (err error) {
	*v = values{count: count, width: width, bounds: v.bounds[:0], own: v.own[:0]}
	switch {
	case count == 0:
		return nil
	case how == format.Plain && width == 0:
		return v.findPlain(data)
	case how == format.Plain:
		v.data = data
	default:
		err = v.expand(data, how)
		v.data = v.own
	}
	if err == nil && (len(v.data) < count*width || width == 0 && len(v.bounds) <= count) {
		return errFewValues
	}
	return err
}

func (v *values) findPlain(data []byte) error {
	const lengthSize = 4
	if len(data) < lengthSize*v.count {
		return errFewValues
	}
	v.data, v.gap, v.bounds = data, lengthSize, column.Resized(v.bounds, v.count+1)
	at, lengthBits := 0, uint32(0)
	for i := range v.count {
		if at > len(data)-lengthSize {
			return errFewValues
		}
		length := binary.LittleEndian.Uint32(data[at:])
		v.bounds[i], at, lengthBits = uint32(at), at+lengthSize+int(length), lengthBits|length
	}
	v.asciiGaps = lengthBits&0x80808080 == 0
	v.bounds[v.count] = uint32(at)
	if at > len(data) {
		return errFewValues
	}
	return nil
}

// allUTF8 checks the values in one go if it can: no character reaches across an ASCII byte.
func (v *values) allUTF8() bool {
	if v.asciiGaps {
		return utf8.Valid(v.data[:v.bounds[v.count]])
	}
	for i := range int32(v.count) {
		if !utf8.Valid(v.at(i)) {
			return false
		}
	}
	return true
}

// An unreadable is a part of the format that is valid, and not read here.
type unreadable struct{ error }

func (v *values) expand(data []byte, how format.Encoding) (err error) {
	isDelta := how == format.DeltaBinaryPacked || how == format.DeltaLengthByteArray || how == format.DeltaByteArray
	if isDelta && deltaCount(data) != uint64(v.count) {
		return errFewValues
	}
	if isDelta && v.count*max(v.width, 8) > largestPage {
		return errLargePage
	}
	switch {
	case how == format.DeltaBinaryPacked && (v.width == 4 || v.width == 8):
		// DuckDB gives 32-bit numbers differences of 33 bits, which DecodeInt32 misreads.
		var numbers []int64
		numbers, err = new(delta.BinaryPackedEncoding).DecodeInt64(nil, data)
		for _, n := range numbers {
			v.own = binary.LittleEndian.AppendUint64(v.own, uint64(n))[:len(v.own)+v.width]
		}
	case how == format.DeltaLengthByteArray && v.width == 0:
		v.own, v.bounds, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(v.own, data, v.bounds)
	case how == format.DeltaByteArray && v.width == 0:
		v.own, v.bounds, err = new(delta.ByteArrayEncoding).DecodeByteArray(v.own, data, v.bounds)
	case how == format.DeltaByteArray:
		v.own, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(v.own, data, v.width)
	case how == format.ByteStreamSplit && v.width > 0:
		v.own, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(v.own, data, v.width)
	default:
		err = unreadable{fmt.Errorf("its encoding %s is not supported; write the file with the default encodings", how)}
	}
	return err
}

// deltaCount returns the third number of a delta header, which counts the values.
func deltaCount(data []byte) (n uint64) {
	for range 3 {
		var size int
		n, size = binary.Uvarint(data)
		data = data[max(size, 0):]
	}
	return n
}
