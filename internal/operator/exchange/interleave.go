package exchange

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A rowReader gives one input's rows singly, encoded as the output has them.
type rowReader struct {
	lane    operator.Lane
	next    func() (*column.Batch, error)
	adapter *adapter
	encoder *column.Encoder
	check   *rowops.OrderCheck // nil if there are no keys

	records, rest []byte
	key, payload  []byte
	input         int
}

func (f *Funnel) newReaders(env operator.Env, lane operator.Lane) []*rowReader {
	readers := make([]*rowReader, len(f.inputs))
	for i, in := range f.inputs {
		r := &rowReader{lane: lane, next: env.Input(i).Cursor(), adapter: f.newAdapter(i), input: i}
		r.encoder = column.NewEncoder(f.Schema, f.Keys, column.Range(len(f.Schema)))
		if len(f.Keys) > 0 {
			r.check = rowops.NewOrderCheck(operator.Stream{Name: in.Name, Schema: f.Schema}, f.Keys, f.proofs[i])
		}
		readers[i] = r
	}
	return readers
}

// advance moves to the next row, and reports whether there is one.
func (r *rowReader) advance() (bool, error) {
	for len(r.rest) == 0 {
		b, err := r.next()
		if b == nil {
			return false, err
		}
		r.records = r.records[:0]
		if err := r.adapter.adapt(r.lane, b, r.load); err != nil {
			return false, err
		}
		r.rest = r.records
	}
	r.key, r.payload, r.rest = kv.Split(r.rest)
	return true, nil
}

func (r *rowReader) load(b *column.Batch) (err error) {
	r.encoder.Encode(b)
	for row := 0; r.check != nil && row < b.Rows && err == nil; row++ {
		_, err = r.check.Next(r.encoder, row)
	}
	r.records = append(r.records, r.encoder.Records(0, b.Rows)...)
	return err
}

// interleave takes a row from the first reader, then has requeue put that reader
// back in line, until all have ended.
func (f *Funnel) interleave(env operator.Env, requeue func(line []*rowReader)) error {
	return rowops.Once(env, func(lane operator.Lane) error {
		if f.readers == nil {
			f.readers = f.newReaders(env, lane)
			f.rows = rowops.NewRows(f.Schema.Types())
		}
		line := make([]*rowReader, 0, len(f.readers))
		rows, emit := f.rows, lane.Emit
		for _, r := range f.readers {
			if r.check != nil {
				r.check.Restart()
			}
			if more, err := r.advance(); err != nil {
				return err
			} else if more {
				line = slices.Insert(line, 0, r)
				requeue(line)
			}
		}
		for len(line) > 0 {
			rows.Add(line[0].payload)
			more, err := line[0].advance()
			if err == nil {
				err = rows.FlushIfFull(lane, emit)
			}
			switch {
			case err != nil:
				return err
			case more:
				requeue(line)
			default:
				line = line[1:]
			}
		}
		return rows.Flush(emit)
	})
}

// moveBack moves the first reader to place i.
func moveBack(line []*rowReader, i int) {
	first := line[0]
	copy(line, line[1:i+1])
	line[i] = first
}

func (f *Funnel) runRoundRobin(env operator.Env) error {
	return f.interleave(env, func(line []*rowReader) { moveBack(line, len(line)-1) })
}

// runSortMerge gives ties to the earlier input.
func (f *Funnel) runSortMerge(env operator.Env) error {
	return f.interleave(env, func(line []*rowReader) {
		place, _ := slices.BinarySearchFunc(line[1:], line[0], func(a, b *rowReader) int {
			return cmp.Or(bytes.Compare(a.key, b.key), a.input-b.input)
		})
		moveBack(line, place)
	})
}
