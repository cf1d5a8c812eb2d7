package parquet

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
)

// A writing is one run of a target. It changes only in InOrder, and at the end.
//
// Row groups end at the row that brings the bytes gathered to rowGroupSize, so the
// files depend on the rows alone.
type writing struct {
	*target
	output files.Output
	files  []*outFile
	byPath map[string]*outFile
	// gathered is the size of all the files' open row groups.
	gathered, rows int64

	// written gives the outcome of the row group that is being written, if one is.
	// Until then, all that follows belongs to the goroutine that writes it.
	written  chan error
	encoders []*encoder
	encoded  [][]byte
	spare    []chunk
}

// An outFile is a file that is being written.
type outFile struct {
	path string
	// chunks is the open row group, which has that size.
	chunks []chunk
	size   int64
	// end and groups describe what has been written.
	end    int64
	groups []format.RowGroup
}

func newWriting(t *target, output files.Output, workers int) *writing {
	w := &writing{target: t, output: output, byPath: map[string]*outFile{}, encoded: make([][]byte, len(t.stored))}
	for range min(workers, len(t.stored)) {
		w.encoders = append(w.encoders, &encoder{compressor: compressor{codec: writtenCodecs[t.Compression]}})
	}
	return w
}

func (w *writing) file(path string) (*outFile, error) {
	if f := w.byPath[path]; f != nil {
		return f, nil
	}
	f := &outFile{path: path, end: int64(len(magic))}
	w.files, w.byPath[path] = append(w.files, f), f
	if err := w.awaitGroup(); err != nil {
		return nil, err
	}
	return f, w.output.Write(path, nil)
}

// add takes the sizes that measure gave.
func (w *writing) add(columns []*column.Vector, stretches []files.Stretch, sizes []int64) error {
	for _, s := range stretches {
		f, err := w.file(s.Path)
		for start := s.Start; start < s.End && err == nil; {
			end, _ := slices.BinarySearch(sizes[:s.End], sizes[start]+int64(w.RowGroupSize)-w.gathered)
			if f.chunks == nil {
				f.chunks = make([]chunk, len(columns))
			}
			for i, c := range w.stored {
				c.gather(&f.chunks[i], columns[i], start, end)
			}
			size := sizes[end] - sizes[start]
			f.size += size
			w.gathered += size
			w.rows += int64(end - start)
			start = end
			if w.gathered >= int64(w.RowGroupSize) {
				err = w.makeRoom()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeRoom ends the largest row groups, until half of the memory is free.
func (w *writing) makeRoom() error {
	largestFirst := func(a, b *outFile) int { return cmp.Compare(b.size, a.size) }
	for _, f := range slices.SortedStableFunc(slices.Values(w.files), largestFirst) {
		if err := w.endGroup(f); err != nil || w.gathered <= int64(w.RowGroupSize)/2 {
			return err
		}
	}
	return nil
}

// awaitGroup waits until no row group is being written.
func (w *writing) awaitGroup() error {
	written := w.written
	w.written = nil
	if written == nil {
		return nil
	}
	return <-written
}

// endGroup starts to write a file's open row group.
func (w *writing) endGroup(f *outFile) error {
	if err := w.awaitGroup(); err != nil || f.size == 0 {
		return err
	}
	chunks, written := f.chunks, make(chan error, 1)
	w.written = written
	w.gathered -= f.size
	f.chunks, f.size = nil, 0
	// Among many files, one might hold on to large buffers and never fill them.
	if len(w.files) == 1 {
		f.chunks, w.spare = w.spare, chunks
	}
	go func() { written <- w.writeGroup(f, chunks) }()
	return nil
}

// writeGroup leaves the chunks empty.
func (w *writing) writeGroup(f *outFile, chunks []chunk) error {
	group := format.RowGroup{
		Columns: make([]format.ColumnChunk, len(chunks)), NumRows: int64(len(chunks[0].present)),
		FileOffset: f.end, Ordinal: int16(min(len(f.groups), math.MaxInt16)),
	}
	var encoding errgroup.Group
	var taken atomic.Int64
	for _, e := range w.encoders {
		encoding.Go(func() (err error) {
			for i := int(taken.Add(1) - 1); i < len(chunks) && err == nil; i = int(taken.Add(1) - 1) {
				w.encoded[i], group.Columns[i].MetaData, err = e.encode(w.encoded[i][:0], w.stored[i], chunks[i])
				chunks[i] = chunk{present: chunks[i].present[:0], plain: chunks[i].plain[:0]}
			}
			return err
		})
	}
	if err := encoding.Wait(); err != nil {
		return err
	}
	for i, encoded := range w.encoded {
		meta := &group.Columns[i].MetaData
		if meta.DataPageOffset > 0 {
			meta.DictionaryPageOffset = f.end
		}
		meta.DataPageOffset += f.end
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		f.end += int64(len(encoded))
		if err := w.output.Write(f.path, encoded); err != nil {
			return err
		}
	}
	f.groups = append(f.groups, group)
	return nil
}

func (w *writing) finish() error {
	for _, f := range w.files {
		if err := w.endGroup(f); err != nil {
			return err
		}
		if err := w.awaitGroup(); err != nil {
			return err
		}
		if err := w.writeFooter(f); err != nil {
			return err
		}
	}
	return w.output.Finish(w.rows)
}

func (w *writing) writeFooter(f *outFile) error {
	meta := format.FileMetaData{
		Version: 1, CreatedBy: "riffle", RowGroups: f.groups,
		Schema: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(w.stored)))}},
	}
	for _, c := range w.stored {
		meta.Schema = append(meta.Schema, c.SchemaElement)
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for _, g := range f.groups {
		meta.NumRows += g.NumRows
	}
	footer, err := thrift.Marshal(&protocol, &meta)
	if err != nil {
		return err
	}
	return w.output.Write(f.path, append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}
