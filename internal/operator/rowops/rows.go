// Package rowops holds what the Run functions of nodes share: evaluating expressions on a
// lane, gathering and packing rows, checking their order, and working one transaction at a time.
package rowops

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
)

// Rows gathers encoded rows, and commits between them, into a batch. It serves
// one goroutine.
type Rows struct {
	decoder *column.RowDecoder
	most    int
	data    []byte
	ends    []int
	views   [][]byte
	batch   *column.Batch
	// stored are the vectors of the batch that the payloads hold, and absent those that are views of nulls.
	stored, absent []*column.Vector
	nulls          *column.Vector
	// keys is set if each row is a whole record.
	keys   *column.KeyReader
	keysAt []int
}

// NewRows returns a gatherer of rows of those types.
func NewRows(types []column.Type) *Rows { return NewRecordRows(types, nil, column.Range(len(types))) }

// NewRecordRows returns a gatherer of whole records, unless keys is nil. Their payloads hold
// those columns, which ascend. A column that is in neither key nor payload is NULL.
func NewRecordRows(types []column.Type, keys *column.KeyReader, payload []int) *Rows {
	r := &Rows{keys: keys, most: column.BatchRows(len(types)), batch: column.NewBatch(types)}
	r.decoder = column.NewRowFormat(column.Pick(types, payload)).NewDecoder()
	for c, v := range r.batch.Columns {
		if _, isStored := slices.BinarySearch(payload, c); isStored {
			r.stored = append(r.stored, v)
		} else if keys == nil || !slices.Contains(keys.Columns, c) {
			r.absent = append(r.absent, v)
		}
	}
	return r
}

// Add appends a copy of a row.
func (r *Rows) Add(row []byte) {
	r.data = append(r.data, row...)
	r.ends = append(r.ends, len(r.data))
}

// Commit ends a transaction after the rows so far.
func (r *Rows) Commit() { r.batch.Commits = append(r.batch.Commits, len(r.ends)) }

// Len returns how many rows there are.
func (r *Rows) Len() int { return len(r.ends) }

// IsEmpty reports whether there is neither a row nor a commit.
func (r *Rows) IsEmpty() bool { return len(r.ends) == 0 && len(r.batch.Commits) == 0 }

// IsFull reports whether the rows make a whole batch.
func (r *Rows) IsFull() bool { return len(r.ends) >= r.most || len(r.data) >= column.BatchBytes }

// Decode returns the rows as a batch, which lasts until Reset.
func (r *Rows) Decode() *column.Batch {
	r.views = column.Resized(r.views, len(r.ends))
	r.batch.Rows = len(r.views)
	if r.keys != nil {
		r.decodeKeys()
	} else {
		start := 0
		for i, end := range r.ends {
			r.views[i] = r.data[start:end]
			start = end
		}
	}
	r.decoder.Decode(r.stored, r.views)
	r.fillAbsent()
	return r.batch
}

// decodeKeys leaves the payloads in views.
func (r *Rows) decodeKeys() {
	r.data = slices.Grow(r.data, kv.Slack)
	r.keysAt = column.Resized(r.keysAt, len(r.ends))
	data, views, keysAt := r.data, r.views[:len(r.ends)], r.keysAt[:len(r.ends)]
	start := 0
	for i, end := range r.ends {
		keyStart, keyEnd, _ := kv.Measure(data[start:])
		keysAt[i] = start + keyStart
		views[i] = data[start+keyEnd : end]
		start = end
	}
	r.keys.Read(r.batch.Columns, data, keysAt)
}

func (r *Rows) fillAbsent() {
	if n := r.batch.Rows; r.absent != nil && (r.nulls == nil || r.nulls.Len() < n) {
		r.nulls = &column.Vector{
			Nulls: slices.Repeat([]bool{true}, n),
			Ints:  make([]int64, n), Wides: make([]column.Int128, n), Floats: make([]float64, n), Strings: make([]string, n),
		}
	}
	for _, v := range r.absent {
		r.nulls.Type = v.Type
		v.Window(r.nulls, 0, r.batch.Rows)
	}
}

// Reset starts again with no rows.
func (r *Rows) Reset() { r.data, r.ends, r.batch.Commits = r.data[:0], r.ends[:0], r.batch.Commits[:0] }

// Flush gives the rows to pass as a batch, and starts again.
func (r *Rows) Flush(pass func(*column.Batch) error) error {
	defer r.Reset()
	return pass(r.Decode())
}

// FlushIfFull is Flush inside KeepTurn, once the rows make a whole batch.
func (r *Rows) FlushIfFull(lane operator.Lane, pass func(*column.Batch) error) error {
	if !r.IsFull() {
		return nil
	}
	return lane.KeepTurn(func() error { return r.Flush(pass) })
}

// Records is a sequence of keys and payloads, each of which lasts until Next.
type Records interface {
	// Next moves to the next record, and reports false at the end or on an error.
	Next() bool
	Key() []byte
	Payload() []byte
	Err() error
}

// RowCounter numbers the rows of a stream, whose batches come on several lanes.
type RowCounter struct{ rows int64 }

// Add counts a batch inside InOrder, and returns how many rows came before it.
func (c *RowCounter) Add(lane operator.Lane, rows int) (before int64, err error) {
	err = lane.InOrder(func() error {
		before = c.rows
		c.rows += int64(rows)
		return nil
	})
	return before, err
}

// Emitting is the Step that passes each batch on as it is.
func Emitting(lane operator.Lane) operator.Step { return lane.Emit }

// Once runs work on one lane, for a node that emits from its own goroutine. The
// work is inside KeepTurn, so it may emit any number of batches.
func Once(env operator.Env, work func(operator.Lane) error) error {
	taken := false
	return env.Produce(func(lane operator.Lane) operator.Producer {
		return operator.Producer{
			Take: func() (first bool, _ error) {
				first, taken = !taken, true
				return first, nil
			},
			Make: func() error { return lane.KeepTurn(func() error { return work(lane) }) },
		}
	})
}
