package records

import (
	"bytes"
	"io"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Target is a bound target of records.
type Target struct {
	Destination  *files.Destination
	Input        column.Schema
	Columns      []operator.TargetColumn
	Format       files.Format
	NewFormatter func() Formatter
}

// A Formatter appends one row of the target's columns as a record, or says why it
// cannot be written. It serves one lane.
type Formatter func(dst []byte, columns []*column.Vector, row int) ([]byte, *operator.RowError)

// Run writes every row.
func (t *Target) Run(env operator.Env) error {
	output, err := t.Destination.Open(env, t.Format)
	if err != nil {
		return err
	}
	var rows int64
	err = env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		w := &writer{
			Target: t, lane: lane, output: output, rows: &rows,
			converter: rowops.NewConverter(t.Columns), format: t.NewFormatter(),
		}
		return w.step
	})
	if err != nil {
		return err
	}
	return output.Finish(rows)
}

// A writer formats batches on one lane.
type writer struct {
	*Target
	lane      operator.Lane
	output    files.Output
	rows      *int64 // used in InOrder
	converter *rowops.Converter
	format    Formatter

	// text holds the batch's good rows. Record i lies between bounds[i] and
	// bounds[i+1], and those before next have been written.
	text      []byte
	bounds    []int
	next      int
	errs      []operator.RowError
	stretches []files.Stretch
}

func (w *writer) step(in *column.Batch) error {
	b, unconverted := w.converter.Convert(in)
	columns := b.Columns[len(w.Input):]
	w.text, w.bounds, w.next, w.errs = w.text[:0], append(w.bounds[:0], 0), 0, w.errs[:0]
	for row := range b.Rows {
		if len(unconverted) > 0 && unconverted[0].Row == row {
			w.errs, unconverted = append(w.errs, unconverted[0]), unconverted[1:]
		} else if text, err := w.format(w.text, columns, row); err != nil {
			w.errs = append(w.errs, *err)
		} else {
			w.text, w.bounds = text, append(w.bounds, len(text))
		}
	}
	return w.lane.PassValid(b, w.Input, w.errs, w.write)
}

func (w *writer) write(b *column.Batch) error {
	bounds := w.bounds[w.next:]
	w.next += b.Rows
	w.stretches = w.Destination.Stretches(w.stretches[:0], b)
	return w.lane.InOrder(func() error {
		for _, s := range w.stretches {
			if s.Commit {
				w.output.EndTransaction()
			} else if err := w.output.Write(s.Path, w.text[bounds[s.Start]:bounds[s.End]]); err != nil {
				return err
			}
		}
		*w.rows += int64(b.Rows)
		return nil
	})
}

// MissingEnd returns the first of the line ends, unless a file that is appended to
// already finishes with one of them.
func MissingEnd(existing *io.SectionReader, ends ...[]byte) []byte {
	for _, end := range ends {
		last := make([]byte, len(end))
		if n, _ := existing.ReadAt(last, existing.Size()-int64(len(last))); bytes.Equal(last[:n], end) {
			return nil
		}
	}
	return ends[0]
}
