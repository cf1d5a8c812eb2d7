package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
)

// largestPage bounds a page, which is held whole.
const largestPage = 256 << 20

var errLargePage = unreadable{fmt.Errorf(
	"a page is larger than the limit of %s; write the file with smaller pages", property.Size(largestPage))}

// A page is some rows of one column, or a dictionary. Lanes share it: the first to
// need it unpacks it, and after that it is only read.
type page struct {
	leaf   *leaf
	header format.PageHeader
	codec  format.CompressionCodec
	stored []byte
	rows   int
	// dictionary is that of the page's column chunk, if it has one.
	dictionary *page
	// users counts the lanes, and the cursor, that hold the page. It changes only in Take.
	users int

	unpacking  sync.Mutex
	isUnpacked bool
	err        error
	content    []byte
	// present marks the rows that are not NULL, if hasNulls is set. Their values are
	// those of from: in order, or else those that indexes name.
	present, indexes    runs
	hasNulls, isIndexed bool
	own                 values
	from                *values
}

// unpack decodes the page once. If another lane is doing that, it waits or else returns nil at once.
func (p *page) unpack(d *decompressor, waits bool) error {
	if waits {
		p.unpacking.Lock()
	} else if !p.unpacking.TryLock() {
		return nil
	}
	defer p.unpacking.Unlock()
	if !p.isUnpacked {
		p.isUnpacked, p.err = true, p.decode(d)
	}
	return p.err
}

func (p *page) decode(d *decompressor) error {
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(p.stored) {
		return errors.New("a page fails its checksum")
	}
	// A page of the second version keeps its levels outside what is compressed.
	levels, v2 := 0, p.header.DataPageHeaderV2.V
	if p.header.Type == format.DataPageV2 {
		levels = int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			p.codec = format.Uncompressed
		}
	}
	size := int(p.header.UncompressedPageSize)
	if v2.RepetitionLevelsByteLength < 0 || v2.DefinitionLevelsByteLength < 0 || levels > min(size, len(p.stored)) {
		return errWrongSize
	}
	p.content = column.Resized(p.content[:0], size+padding)[:size]
	copy(p.content, p.stored[:levels])
	if size > levels {
		if err := d.decompress(p.codec, p.content[levels:], p.stored[levels:]); err != nil {
			return err
		}
	}
	switch v1 := p.header.DataPageHeader.V; {
	case p.header.Type == format.DictionaryPage:
		p.stored = nil
		return p.decodeValues(p.content, format.Plain, p.rows)
	case p.header.Type == format.DataPageV2:
		return p.decodeRows(d, p.content[v2.RepetitionLevelsByteLength:levels], p.content[levels:], v2.Encoding)
	case !p.leaf.isOptional:
		return p.decodeRows(d, nil, p.content, v1.Encoding)
	case v1.DefinitionLevelEncoding != format.RLE:
		return unreadable{fmt.Errorf("its NULLs are in the old encoding %s; "+
			"write the file again with a newer program", v1.DefinitionLevelEncoding)}
	default:
		present, data := cutPrefixed(p.content)
		return p.decodeRows(d, present, data, v1.Encoding)
	}
}

// cutPrefixed takes off bytes that follow their own length. If they are not all there, it gives none.
func cutPrefixed(data []byte) (prefixed, rest []byte) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func (p *page) decodeValues(data []byte, how format.Encoding, count int) error {
	if err := p.own.decode(data, how, p.leaf.width, count); err != nil {
		return err
	}
	p.own.isText = p.leaf.typ.Kind == column.String && p.own.allUTF8()
	return nil
}

func (p *page) decodeRows(d *decompressor, present, data []byte, how format.Encoding) error {
	count := p.rows
	if p.leaf.isOptional {
		if err := p.present.index(present, 1, p.rows); err != nil {
			return err
		}
		count = p.present.ones
	}
	p.hasNulls = count < p.rows
	p.isIndexed, p.from = true, booleans
	switch isBoolean := p.leaf.Type.V == format.Boolean; {
	case count == 0:
	case isBoolean && how == format.Plain:
		p.indexes.reset(data, 1)
		return p.indexes.addPacked(0, count)
	case isBoolean && how == format.RLE:
		data, _ = cutPrefixed(data)
		return p.indexes.index(data, 1, count)
	case how == format.PlainDictionary || how == format.RLEDictionary: //nolint:staticcheck // Files still have the first.
		if p.dictionary == nil || len(data) == 0 {
			return errors.New("a page lacks its dictionary")
		}
		p.from = &p.dictionary.own
		if err := p.dictionary.unpack(d, true); err != nil {
			return err
		}
		return p.indexes.index(data[1:], int(data[0]), count)
	}
	p.isIndexed, p.from = false, &p.own
	return p.decodeValues(data, how, count)
}

// A picker finds the values of a page's rows, on one lane.
type picker struct {
	picks, present []int32
	scratch        [longestPacked]int32
}

// pick returns, for so many rows from the first, each one's place in the page's
// values, or -1 for NULL.
func (k *picker) pick(p *page, first, rows int) ([]int32, error) {
	start, end := first, first+rows
	if p.hasNulls {
		start, end = p.present.onesBefore(start), p.present.onesBefore(end)
	}
	k.picks = column.Resized(k.picks, rows)
	picks := k.picks[:end-start]
	if p.isIndexed {
		p.indexes.read(picks, start, &k.scratch)
		for _, index := range picks {
			if uint32(index) >= uint32(p.from.count) {
				return nil, errors.New("a page names a value that is not in its dictionary")
			}
		}
	} else {
		for i := range picks {
			picks[i] = int32(start + i)
		}
	}
	if left := len(picks); left < rows {
		k.present = column.Resized(k.present, rows)
		p.present.read(k.present, first, &k.scratch)
		for row := rows - 1; row >= left; row-- {
			if k.present[row] == 0 {
				k.picks[row] = -1
			} else {
				left--
				k.picks[row] = k.picks[left]
			}
		}
	}
	return k.picks, nil
}
