package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
)

const (
	// A page ends at the row that brings it to either of these.
	pageBytes, pageRows = 1 << 20, 32 << 10
	// mostWords bounds a dictionary, as pageBytes does.
	mostWords = 32 << 10
)

// An encoder turns chunks into pages. It serves one goroutine.
type encoder struct {
	compressor
	// The dictionary of the chunk in hand: each word's index, the words in plain
	// encoding, and the index of each value.
	indexOf map[string]int32
	words   []byte
	indexes []int32

	page, packed []byte
}

// encode appends a chunk's pages. The offsets that it returns count from the first.
func (e *encoder) encode(dst []byte, c *storedColumn, rest chunk) (_ []byte, meta format.ColumnMetaData, err error) {
	meta = format.ColumnMetaData{
		Type: c.Type.V, PathInSchema: []string{c.Name}, Codec: e.codec, NumValues: int64(len(rest.present)),
		Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	how, bounded := format.Plain, rest.plain
	if c.width == 0 && e.findWords(rest.plain) {
		header := format.PageHeader{Type: format.DictionaryPage}
		header.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{NumValues: int32(len(e.indexOf))})
		dst, err = e.appendPage(dst, &meta, header, e.words)
		how, bounded = format.RLEDictionary, e.words
		meta.DataPageOffset = int64(len(dst))
		meta.Encoding = append(meta.Encoding, how)
	}
	meta.Statistics.MinValue, meta.Statistics.MaxValue = c.bounds(bounded)
	for indexes := e.indexes; len(rest.present) > 0 && err == nil; {
		var page chunk
		page, rest = cutPage(rest, c.width)
		count := bytes.Count(page.present, []byte{1})
		if e.packed, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.packed, page.present); err != nil {
			break
		}
		e.page = append(binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(e.packed))), e.packed...)
		switch {
		case how == format.RLEDictionary:
			width := bits.Len(uint(len(e.indexOf)-1) | 1)
			e.packed, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.packed, indexes[:count])
			e.page = append(append(e.page, byte(width)), e.packed...)
			indexes = indexes[count:]
		case c.Type.V == format.Boolean:
			e.page = appendBits(e.page, page.plain)
		default:
			e.page = append(e.page, page.plain...)
		}
		nulls := int64(len(page.present) - count)
		meta.Statistics.NullCount += nulls
		if err != nil {
			break
		}
		header := format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(len(page.present)), Encoding: how, Statistics: format.Statistics{NullCount: nulls},
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		})}
		dst, err = e.appendPage(dst, &meta, header, e.page)
	}
	return dst, meta, err
}

func (e *encoder) appendPage(dst []byte, meta *format.ColumnMetaData, header format.PageHeader, content []byte) ([]byte, error) {
	stored, err := e.compress(content)
	if err != nil {
		return dst, err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(content)), int32(len(stored))
	header.CRC = int32(crc32.ChecksumIEEE(stored))
	start, err := thrift.Marshal(&protocol, &header)
	meta.TotalUncompressedSize += int64(len(start) + len(content))
	meta.TotalCompressedSize += int64(len(start) + len(stored))
	return append(append(dst, start...), stored...), err
}

func cutPage(c chunk, width int) (page, rest chunk) {
	rows, size := min(len(c.present), pageRows), 0
	if width > 0 {
		size = width * bytes.Count(c.present[:rows], []byte{1})
	}
	for row := 0; width == 0 && row < rows; row++ {
		if c.present[row] == 1 {
			size += 4 + int(binary.LittleEndian.Uint32(c.plain[size:]))
		}
		if size >= pageBytes {
			rows = row + 1
		}
	}
	return chunk{c.present[:rows], c.plain[:size]}, chunk{c.present[rows:], c.plain[size:]}
}

func appendBits(dst, booleans []byte) []byte {
	for i, b := range booleans {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= b << (i % 8)
	}
	return dst
}

// findWords makes a dictionary of plain strings, and reports whether it is worth having.
func (e *encoder) findWords(plain []byte) bool {
	// If nearly all of the first values differ, the rest are not looked at.
	const sample = 4096
	if e.indexOf == nil {
		e.indexOf = map[string]int32{}
	}
	clear(e.indexOf)
	e.words, e.indexes = e.words[:0], e.indexes[:0]
	for len(plain) > 0 {
		word, rest := cutPrefixed(plain)
		index, known := e.indexOf[column.View(word)]
		if !known {
			index = int32(len(e.indexOf))
			if index == mostWords || len(e.words)+len(word) > pageBytes || index == sample && len(e.indexes) < sample+sample/16 {
				return false
			}
			e.indexOf[column.View(word)] = index
			e.words = append(e.words, plain[:4+len(word)]...)
		}
		e.indexes, plain = append(e.indexes, index), rest
	}
	return 2*len(e.indexOf) < len(e.indexes)
}
