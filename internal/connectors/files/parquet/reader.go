package parquet

import (
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A reading is one run of a source. It changes only in Take.
type reading struct {
	*source
	env     operator.Env
	ranges  []operator.FileRange
	file    *file
	cursors []cursor
	// groups is the file's row groups after the current one, which has rowsLeft.
	groups   []format.RowGroup
	rowsLeft int64
	// These count what has been taken: rows of the source and of the file, and the file's bytes.
	rows, fileRows, fileBytes int64
}

func (s *source) run(env operator.Env) error {
	ranges, err := s.inputs.Ranges()
	if err != nil {
		return err
	}
	r := &reading{source: s, env: env, ranges: ranges, cursors: make([]cursor, len(s.schema))}
	defer r.closeFile()
	return env.Produce(func(lane operator.Lane) operator.Producer {
		own := &reader{
			reading: r, lane: lane, extras: s.inputs.NewExtras(), windows: make([]window, len(s.schema)),
			natural: make([]column.Vector, len(s.schema)), declared: column.NewVectors(s.schema.Types()),
		}
		return operator.Producer{Take: own.take, Make: own.emit}
	})
}

func (r *reading) closeFile() {
	if r.file != nil {
		r.env.ReportRead(int(max(r.file.data.Size()-r.fileBytes, 0)))
		_ = r.file.Close() // It was only read.
		r.file = nil
	}
}

func (r *reading) nextFile() (err error) {
	r.closeFile()
	part := r.ranges[0]
	if r.file, err = openFile(r.env.Context(), r.inputs, part.Path); err != nil {
		return err
	}
	r.ranges = r.ranges[1:]
	r.groups, r.fileRows, r.fileBytes = r.file.groups, 0, 0
	leaves, err := r.leaves(r.file)
	for i, l := range leaves {
		r.cursors[i].leaf = l
	}
	if err == nil && part.IsPartial {
		return r.narrow(part)
	}
	return err
}

func (r *reading) nextGroup() error {
	group := &r.groups[0]
	r.groups, r.rowsLeft = r.groups[1:], group.NumRows
	for i := 0; i < len(r.cursors) && r.rowsLeft > 0; i++ {
		if err := r.cursors[i].startChunk(r.file, group); err != nil {
			return columnFault(r.file.Name, r.cursors[i].leaf, r.fileRows, err)
		}
	}
	return nil
}

// columnFault explains why a column cannot be read after so many rows.
func columnFault(name string, l *leaf, before int64, err error) error {
	_, isSystem := errors.AsType[*fs.PathError](err)
	if _, isUnreadable := errors.AsType[unreadable](err); !isUnreadable && !isSystem {
		err = damaged("%w", err)
	}
	return fmt.Errorf("cannot read %s, column %q, from row %d: %w", name, l.Name, before+1, err)
}

// A reader makes batches on one lane.
type reader struct {
	*reading
	lane   operator.Lane
	extras *files.Extras

	// The batch in hand: a window for each field, its file, and the rows before it.
	windows            []window
	name               string
	before, fileBefore int64
	batch              column.Batch

	decompressor decompressor
	picker       picker
	natural      []column.Vector
	declared     []*column.Vector
	arena        column.Arena
	errs         []operator.RowError
}

// A window is the rows of a page from the first on.
type window struct {
	page  *page
	first int
}

func (r *reader) take() (_ bool, err error) {
	for i, w := range r.windows {
		r.windows[i].page = nil
		if w.page != nil {
			r.cursors[i].release(w.page)
		}
	}
	for r.rowsLeft == 0 && err == nil {
		switch {
		case len(r.groups) > 0:
			err = r.nextGroup()
		case len(r.ranges) > 0:
			err = r.nextFile()
		default:
			return false, nil
		}
	}
	if err != nil {
		return false, err
	}
	rows, rowBytes := column.BatchRows(len(r.schema)), 1
	for i := range r.cursors {
		c := &r.cursors[i]
		read, err := c.advance(r.file)
		if err != nil {
			return false, columnFault(r.file.Name, c.leaf, r.fileRows, err)
		}
		r.env.ReportRead(read)
		r.fileBytes += int64(read)
		rows, rowBytes = min(rows, c.page.rows-c.used), rowBytes+c.rowBytes()
	}
	rows = min(rows, column.BatchBytes/rowBytes+1)
	for i := range r.cursors {
		c := &r.cursors[i]
		r.windows[i] = window{c.page, c.used}
		c.used += rows
		c.page.users++
	}
	r.name, r.batch.Rows = r.file.Name, rows
	r.before, r.fileBefore = r.rows, r.fileRows
	r.rows += int64(rows)
	r.fileRows += int64(rows)
	r.rowsLeft -= int64(rows)
	return true, nil
}

func (r *reader) emit() error {
	// Lanes that reach new pages together unpack different ones.
	for _, w := range r.windows {
		_ = w.page.unpack(&r.decompressor, false) // The page keeps its error.
	}
	r.arena.Reset()
	r.batch.Columns, r.errs = r.batch.Columns[:0], r.errs[:0]
	for field, w := range r.windows {
		v, err := r.readColumn(field, w)
		if err != nil {
			return columnFault(r.name, w.page.leaf, r.fileBefore, err)
		}
		r.batch.Columns = append(r.batch.Columns, v)
	}
	r.extras.Append(&r.batch, r.before, r.name)
	return r.lane.PassValid(&r.batch, r.schema, rowops.FirstOfEachRow(r.errs), r.lane.Emit)
}

func (r *reader) readColumn(field int, w window) (*column.Vector, error) {
	if err := w.page.unpack(&r.decompressor, true); err != nil {
		return nil, err
	}
	picks, err := r.picker.pick(w.page, w.first, r.batch.Rows)
	if err != nil {
		return nil, err
	}
	v, l, wanted := &r.natural[field], w.page.leaf, r.schema[field]
	v.Type = l.typ
	v.Resize(len(picks))
	clear(v.Nulls)
	if w.page.hasNulls {
		for row, at := range picks {
			v.Nulls[row] = at < 0
		}
	}
	fail := func(row int, err error) {
		v.SetNull(row)
		err = fmt.Errorf("%s row %d: %w", r.name, r.fileBefore+int64(row)+1, err)
		r.errs = append(r.errs, operator.RowError{Row: row, Field: wanted.Name, Err: err})
	}
	l.extract(&extraction{to: v, from: w.page.from, picks: picks, arena: &r.arena, fail: fail})
	if wanted.Type.Includes(v.Type) {
		v.Type = wanted.Type
		return v, nil
	}
	to := r.declared[field]
	to.Resize(len(picks))
	for row := range picks {
		if err := to.Convert(row, v, row, r.rules[field], &r.arena); err != nil {
			fail(row, err)
		} else if !v.Nulls[row] && isInexact(to, v, row) {
			fail(row, &column.ValueError{Text: v.Text(row), Type: to.Type, Fault: column.Inexact})
		}
	}
	return to, nil
}

// isInexact reports a fraction or a time of day that was lost, as it may not be in a text file either.
func isInexact(to, from *column.Vector, row int) bool {
	switch {
	case to.Type.Kind == column.Date && from.Type.Kind == column.Datetime:
		return to.Instant(row) != from.Wides[row]
	case to.Type.IsWhole() && from.Type.Kind == column.Double:
		return from.Floats[row] != math.Trunc(from.Floats[row])
	case to.Type.IsWhole() && from.Type.Kind == column.Decimal:
		back, _ := to.Exact(row).Shift(from.Type.Scale)
		return back != from.Exact(row)
	}
	return false
}
