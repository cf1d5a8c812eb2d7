// Package parquet reads and writes Parquet files with flat columns.
//
// It takes the metadata, the rarer encodings and the codecs from libraries, and
// moves values between pages and vectors itself, a column at a time.
//
// A source reads pages one worker at a time, and a batch ends where any of its
// pages does. The first worker that needs a page unpacks it, and every worker takes
// its own rows from it. A target gathers a row group in row order, and encodes it
// while the next is gathered.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
)

const (
	magic, encryptedMagic = "PAR1", "PARE"
	// tailSize is the footer's length and the magic after it.
	tailSize      = 8
	longestFooter = 256 << 20
)

var protocol thrift.CompactProtocol

// A file is an open Parquet file.
type file struct {
	*files.Input
	data    *io.SectionReader
	groups  []format.RowGroup
	columns []*fileColumn
}

// A fileColumn is one of a file's top-level columns.
type fileColumn struct {
	*format.SchemaElement
	// chunk is its place in a row group.
	chunk    int
	isNested bool
}

func openFile(ctx context.Context, inputs *files.Inputs, path string) (*file, error) {
	input, err := inputs.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &file{Input: input, data: input.Whole()}
	if err := f.readFooter(); err != nil {
		_ = input.Close() // It was only read.
		return nil, fmt.Errorf("cannot read %s: %w", input.Name, err)
	}
	return f, nil
}

var errNotWhole = errors.New("a Parquet file is read from its end, so it cannot be a pipe or an archive; " +
	"save it as a plain file first")

func damaged(cause string, args ...any) error {
	return fmt.Errorf("the Parquet file is damaged (%w); get a good copy", fmt.Errorf(cause, args...))
}

func (f *file) readFooter() error {
	if f.data == nil {
		return errNotWhole
	}
	size := f.data.Size()
	head, tail := make([]byte, len(magic)), make([]byte, tailSize)
	if _, err := f.data.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if size >= int64(len(magic)+tailSize) {
		if _, err := f.data.ReadAt(tail, size-tailSize); err != nil {
			return err
		}
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	switch {
	case size == 0:
		return errors.New("it is empty, and even a Parquet file without rows is not; copy it again, or wait until it is written")
	case string(head) == encryptedMagic:
		return errors.New("it is encrypted; decrypt it first")
	case string(head) != magic:
		return errors.New("it is not a Parquet file; check the path and the source's type")
	case string(tail[4:]) != magic:
		return errors.New("the Parquet file is cut short; copy it again, or wait until it is written")
	case length > size-tailSize-int64(len(magic)):
		return damaged("its footer is longer than the file")
	case length > longestFooter:
		return fmt.Errorf("its footer is longer than the limit of %s; write it with fewer row groups",
			property.Size(longestFooter))
	}
	footer := make([]byte, length)
	if _, err := f.data.ReadAt(footer, size-tailSize-length); err != nil {
		return err
	}
	var meta format.FileMetaData
	if err := thrift.NewDecoder(protocol.NewReaderFromBytes(footer)).Decode(&meta); err != nil {
		return damaged("its footer: %w", err)
	}
	return f.useFooter(&meta)
}

func (f *file) useFooter(meta *format.FileMetaData) error {
	chunks, owed := 0, 0 // owed counts the elements that the current column has yet to list
	for i := 1; i < len(meta.Schema); i++ {
		e := &meta.Schema[i]
		if owed == 0 {
			isNested := e.NumChildren.V > 0 || e.RepetitionType.V == format.Repeated
			f.columns = append(f.columns, &fileColumn{SchemaElement: e, chunk: chunks, isNested: isNested})
			owed++
		}
		owed += max(int(e.NumChildren.V), 0) - 1
		if e.NumChildren.V <= 0 && e.Type.Valid {
			chunks++
		} else if e.NumChildren.V <= 0 {
			f.columns[len(f.columns)-1].isNested = true
		}
	}
	var rows int64
	for _, g := range meta.RowGroups {
		rows += g.NumRows
		if g.NumRows < 0 || len(g.Columns) != chunks {
			return damaged("a row group does not match its schema")
		}
	}
	f.groups = meta.RowGroups
	// Some writers leave the total at 0.
	if owed > 0 || meta.NumRows != 0 && meta.NumRows != rows {
		return damaged("its footer contradicts itself")
	}
	return nil
}

// find prefers a name that is the same, then one that differs only in case, to one
// that is loosely the same.
func (f *file) find(wanted []string) ([]*fileColumn, error) {
	found, taken := make([]*fileColumn, len(wanted)), map[*fileColumn]bool{}
	for _, fold := range []func(string) string{strings.Clone, strings.ToLower, notation.Loosely} {
		byName := map[string][]*fileColumn{}
		for _, c := range f.columns {
			if !taken[c] {
				name := fold(c.Name)
				byName[name] = append(byName[name], c)
			}
		}
		for i, name := range wanted {
			switch matches := byName[fold(name)]; {
			case found[i] != nil || len(matches) == 0 || taken[matches[0]]:
			case len(matches) > 1:
				return nil, fmt.Errorf("%s has both %q and %q; give the field exactly one of these names",
					f.Name, matches[0].Name, matches[1].Name)
			default:
				found[i], taken[matches[0]] = matches[0], true
			}
		}
	}
	if missing := slices.Index(found, nil); missing >= 0 {
		name := wanted[missing]
		return nil, fmt.Errorf("%s has no column %q; %s", f.Name, name, suggest.Advice(name, f.names(), "columns"))
	}
	return found, nil
}

func (f *file) names() []string {
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.Name
	}
	return names
}
