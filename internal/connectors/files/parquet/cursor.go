package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
)

// A cursor goes through the pages of one field. It is used only in Take.
type cursor struct {
	leaf *leaf
	// The column chunk's unread bytes lie from at to end, and hold so many rows.
	at, end, rows int64
	codec         format.CompressionCodec
	dictionary    *page
	// used is how many rows of page have been taken.
	page *page
	used int

	spare []*page
	start []byte // of the next page
}

func (c *cursor) startChunk(f *file, group *format.RowGroup) error {
	chunk := &group.Columns[c.leaf.chunk]
	meta := &chunk.MetaData
	c.at = meta.DataPageOffset
	if meta.DictionaryPageOffset > 0 && (c.at == 0 || meta.DictionaryPageOffset < c.at) {
		c.at = meta.DictionaryPageOffset
	}
	// The chunk's own size is not relied on, since old writers understate it.
	c.end = f.data.Size() - tailSize
	c.rows, c.codec, c.dictionary = group.NumRows, meta.Codec, nil
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return unreadable{errors.New("it is encrypted; decrypt the file first")}
	case chunk.FilePath != "":
		return unreadable{errors.New("its pages are in other files; read those files themselves")}
	case !slices.Contains(readCodecs, meta.Codec):
		return unreadable{fmt.Errorf("its compression %s is not supported; write the file with snappy or zstd", meta.Codec)}
	case meta.Type != c.leaf.Type.V || meta.NumValues != group.NumRows || c.at < int64(len(magic)):
		return errors.New("the footer contradicts itself")
	}
	return nil
}

func (c *cursor) release(p *page) {
	p.users--
	if p.users == 0 {
		c.spare = append(c.spare, p)
	}
}

// advance moves on to a page with rows left, and returns how many bytes that took.
func (c *cursor) advance(f *file) (read int, err error) {
	for before := c.at; c.page == nil || c.used == c.page.rows; read = int(c.at - before) {
		if c.page != nil {
			c.release(c.page)
		}
		c.used = 0
		if c.page, err = c.readPage(f); err != nil {
			return 0, err
		}
	}
	return read, nil
}

// readPage returns nil after a page that has no rows.
func (c *cursor) readPage(f *file) (*page, error) {
	header, err := c.readHeader(f)
	if err != nil {
		return nil, err
	}
	at, size := c.at, int64(header.CompressedPageSize)
	c.at += size
	switch {
	case size < 0 || header.UncompressedPageSize < 0 || size > c.end-at:
		return nil, errWrongSize
	case max(size, int64(header.UncompressedPageSize)) > largestPage:
		return nil, errLargePage
	}
	p := &page{}
	switch header.Type {
	case format.DictionaryPage:
		p.rows = int(header.DictionaryPageHeader.V.NumValues)
	case format.DataPage, format.DataPageV2:
		if last := len(c.spare) - 1; last >= 0 {
			p, c.spare = c.spare[last], c.spare[:last]
		}
		p.rows = int(cmp.Or(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues))
		p.dictionary = c.dictionary
		c.rows -= int64(p.rows)
	default:
		return nil, nil
	}
	if p.rows < 0 || c.rows < 0 {
		return nil, errors.New("the pages do not hold the rows that the footer states")
	}
	p.leaf, p.header, p.codec = c.leaf, header, c.codec
	p.users, p.isUnpacked = 1, false
	p.stored = column.Resized(p.stored[:0], int(size))
	if _, err := f.data.ReadAt(p.stored, at); err != nil {
		return nil, err
	}
	if header.Type == format.DictionaryPage {
		c.dictionary = p
		return nil, nil
	}
	return p, nil
}

// readHeader tries ever more bytes, since a header does not state its length.
func (c *cursor) readHeader(f *file) (format.PageHeader, error) {
	const usualHeader, longestHeader = 256, 16 << 20
	for size := int64(usualHeader); c.at < c.end; size *= 16 {
		c.start = column.Resized(c.start[:0], int(min(size, c.end-c.at)))
		if _, err := f.data.ReadAt(c.start, c.at); err != nil {
			return format.PageHeader{}, err
		}
		var header format.PageHeader
		reader := protocol.NewReaderFromBytes(c.start)
		err := thrift.NewDecoder(reader).Decode(&header)
		if err == nil {
			c.at += int64(reader.BytesRead())
			return header, nil
		}
		if size >= min(longestHeader, c.end-c.at) {
			return header, fmt.Errorf("a page's header: %w", err)
		}
	}
	return format.PageHeader{}, errors.New("a page lies outside the file")
}

// rowBytes estimates what one row of the current page takes as a string.
func (c *cursor) rowBytes() int {
	if c.leaf.typ.Storage() != column.InStrings {
		return 0
	}
	bytes := int(c.page.header.UncompressedPageSize) / c.page.rows
	if d := c.dictionary; d != nil && d.rows > 0 {
		bytes = max(bytes, int(d.header.UncompressedPageSize)/d.rows)
	}
	return bytes
}
