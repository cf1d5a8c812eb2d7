package aggregator

import (
	"bytes"
	"errors"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/inmemory"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A hashedRun aggregates input in any order.
//
// Half the cache is for the table, and half for sorting its groups, which puts
// them in key order. If the table fills, its groups are sorted there and then,
// and its half sorts the rows that come later. MEDIAN and PERCENTILE have no use
// for the table: all rows are sorted, and the other half sorts their values.
type hashedRun struct {
	*aggregator
	transactions
	env operator.Env

	memory *budget.Account // the table's
	index  *inmemory.KeySet
	table  *groups
	room   int // the groups that the table has memory for
	isFull bool
	ids    []int32

	states, laterRows *cache.Sorter
	accumulator       *accumulator
	overflow          overflow
}

func (a *aggregator) runHashed(env operator.Env) (err error) {
	r := &hashedRun{aggregator: a, env: env, table: a.newGroups(a.groupKeys()), isFull: a.needsRanks()}
	r.memory = env.Memory().Part(8)
	r.accumulator = a.newAccumulator(env, env.Memory().Part(8))
	r.index = inmemory.NewKeySet(r.memory)
	r.states = cache.NewSorter(env.Context(), env.Memory().Part(8), cache.KeepAll, 1)
	r.laterRows = cache.NewSorter(env.Context(), r.memory, cache.KeepAll, env.Workers())
	defer func() {
		err = errors.Join(err, r.states.Close(), r.laterRows.Close(), r.accumulator.close())
		r.memory.ReleaseAll()
	}()
	if err := env.Input(0).Drain(r.newStep); err != nil {
		return err
	}
	if r.isFull {
		return a.emitLast(env, r.endTransaction)
	}
	states, err := r.sortedStates(false)
	if err != nil {
		return err
	}
	// The groups are read on one lane at a time, and decoded on all.
	return env.Produce(func(lane operator.Lane) operator.Producer {
		out := a.newOutput(env, lane)
		return operator.Producer{
			Take: func() (bool, error) {
				for !out.rows.IsFull() && states.Next() {
					out.rows.Add(states.Payload())
				}
				return out.rows.Len() > 0, states.Err()
			},
			Make: out.flush,
		}
	})
}

// A hashedLane encodes one lane's rows: their keys, and once the table is full
// their arguments too.
type hashedLane struct {
	*hashedRun
	keys, records *column.Encoder
	hasRecords    bool
	hashes        []uint64
	out           *output
}

func (r *hashedRun) newStep(lane operator.Lane) operator.Step {
	l := &hashedLane{
		hashedRun: r, out: r.newOutput(r.env, lane),
		keys:    column.NewEncoder(r.folded, r.groupKeys(), nil),
		records: column.NewEncoder(r.folded, r.groupKeys(), column.Range(len(r.folded))),
	}
	wasFull := false
	return r.argumentsStep(r.env, lane, func(_, folded *column.Batch) error {
		l.hasRecords = wasFull
		if wasFull {
			l.records.Encode(folded)
		}
		if !wasFull || r.PerTransaction() {
			l.hash(folded)
		}
		err := lane.InOrder(func() error {
			defer func() { wasFull = r.isFull }()
			return l.add(folded)
		})
		if err == nil && wasFull && !r.PerTransaction() {
			err = r.laterRows.Work()
		}
		if err != nil {
			return err
		}
		return l.out.flush()
	})
}

func (l *hashedLane) hash(folded *column.Batch) {
	l.keys.Encode(folded)
	l.hashes = column.Resized(l.hashes, folded.Rows)
	for row := range l.hashes {
		l.hashes[row] = inmemory.Hash(l.keys.Key(row))
	}
}

func (l *hashedLane) add(folded *column.Batch) error {
	if !l.PerTransaction() {
		return l.addRows(folded, 0, folded.Rows)
	}
	return folded.Transactions(func(start, end int, commit bool) error {
		if err := l.addRows(folded, start, end); err != nil || !commit {
			return err
		}
		return l.endTransaction(l.out, true)
	})
}

func (l *hashedLane) addRows(folded *column.Batch, start, end int) error {
	if !l.isFull {
		var fits bool
		start, fits = l.addToTable(folded, start, end)
		if fits {
			return nil
		}
		l.overflow.groups = l.table.Rows
		if err := l.emptyTable(true); err != nil {
			return err
		}
	}
	if !l.hasRecords {
		l.records.Encode(folded)
	}
	l.hasRecords = true
	return l.laterRows.Add(l.records.Records(start, end), end-start)
}

// addToTable returns the first row that it did not take, and whether the table still fits.
func (l *hashedLane) addToTable(folded *column.Batch, start, end int) (next int, fits bool) {
	l.ids = column.Resized(l.ids, folded.Rows)
	l.index.Warm(l.hashes[start:end])
	for next = start; next < end; next++ {
		key := l.keys.Key(next)
		l.ids[next] = l.index.Find(key, l.hashes[next])
		if l.ids[next] >= 0 {
			continue
		}
		if l.table.Rows == l.room && !l.makeRoom() || !l.index.Add(key, l.hashes[next]) {
			break
		}
		l.ids[next] = l.table.open()
		l.overflow.keyBytes += len(key)
		l.table.setKeys(l.ids[next], folded, next)
	}
	l.table.fold(folded, l.ids, start, next)
	grown := l.table.grown
	l.table.grown = 0
	l.overflow.textBytes += grown
	return next, l.memory.Reserve(grown) && next == end
}

func moreRoom(room int) int { return room + room/2 + 4 }

func (r *hashedRun) makeRoom() bool {
	room := moreRoom(r.room)
	if !r.table.reserve(r.memory, room) {
		return false
	}
	r.room = room
	return true
}

// emptyTable moves the table's groups to their sorter.
func (r *hashedRun) emptyTable(isFull bool) error {
	err := r.table.encode(r.table.Rows, func(e *column.Encoder, rows int) error { return r.states.Add(e.Records(0, rows), rows) })
	for _, v := range r.table.Columns {
		*v = column.Vector{Type: v.Type}
	}
	r.table.Rows, r.room = 0, 0
	r.table.window = column.Batch{}
	r.index = inmemory.NewKeySet(r.memory)
	r.isFull = isFull
	r.memory.ReleaseAll()
	return err
}

func (r *hashedRun) sortedStates(isCommit bool) (*cache.Merger, error) {
	if isNeeded := r.needsRow(r.aggregator, isCommit); isNeeded && r.needsRanks() {
		r.accumulator.open()
	} else if isNeeded && !r.isFull && r.table.Rows == 0 {
		r.table.open()
	}
	if !r.isFull {
		if err := r.emptyTable(false); err != nil {
			return nil, err
		}
	}
	return r.states.Sorted()
}

func (r *hashedRun) endTransaction(out *output, isCommit bool) error {
	states, err := r.sortedStates(isCommit)
	switch {
	case err != nil:
	case r.isFull:
		err = r.foldLaterRows(states, out)
	default:
		for err == nil && states.Next() {
			err = out.add(states.Payload())
		}
	}
	if err != nil {
		return err
	}
	r.estimateCache()
	r.isFull = r.needsRanks()
	if isCommit {
		out.rows.Commit()
	}
	return errors.Join(states.Err(), r.states.Reset(), r.laterRows.Close())
}

// foldLaterRows merges the table's groups with the rows that came after them, a
// batch of each at a time.
func (r *hashedRun) foldLaterRows(states *cache.Merger, out *output) error {
	rows, err := r.laterRows.Sorted()
	if err != nil {
		return err
	}
	f := r.accumulator
	seeds, later := rowops.NewRows(r.aggregator.states.Types()), rowops.NewRows(r.folded.Types())
	var key []byte
	var seeded, firstRows []int32
	for hasState, hasRow := states.Next(), rows.Next(); hasState || hasRow; {
		f.ids, seeded, firstRows = f.ids[:0], seeded[:0], firstRows[:0]
		for (hasState || hasRow) && !seeds.IsFull() && !later.IsFull() {
			if hasState && (!hasRow || bytes.Compare(states.Key(), rows.Key()) <= 0) {
				key = append(key[:0], states.Key()...)
				seeded = append(seeded, f.open())
				seeds.Add(states.Payload())
				hasState = states.Next()
				continue
			}
			if f.Rows == 0 || !bytes.Equal(key, rows.Key()) {
				key = append(key[:0], rows.Key()...)
				firstRows = append(firstRows, int32(later.Len()))
				f.open()
				r.overflow.laterGroups++
			}
			f.ids = append(f.ids, int32(f.Rows-1))
			later.Add(rows.Payload())
			hasRow = rows.Next()
		}
		if err := errors.Join(states.Err(), rows.Err()); err != nil {
			return err
		}
		for c, v := range seeds.Decode().Columns {
			for i, group := range seeded {
				f.Columns[c].Keep(int(group), v, i)
			}
		}
		folded := later.Decode()
		for _, row := range firstRows {
			f.setKeys(f.ids[row], folded, int(row))
		}
		if err := f.advance(folded, 0, folded.Rows, out); err != nil {
			return err
		}
		seeds.Reset()
		later.Reset()
	}
	return errors.Join(rows.Err(), f.finish(out))
}
