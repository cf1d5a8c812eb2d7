package aggregator

import (
	"errors"
	"fmt"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// An accumulator folds rows that come group by group. Between batches it holds only the
// group that is open, as group 0.
type accumulator struct {
	*groups
	ids    []int32
	ranked *rankedValues // nil unless an aggregate needs it
}

func (a *aggregator) newAccumulator(env operator.Env, c *budget.Account) *accumulator {
	f := &accumulator{groups: a.newGroups(nil)}
	if a.needsRanks() {
		f.ranked = a.newRankedValues(cache.NewSorter(env.Context(), c, cache.KeepAll, 1))
	}
	return f
}

func (f *accumulator) foldRows(folded *column.Batch, start, end int) error {
	f.fold(folded, f.ids, start, end)
	if f.ranked == nil {
		return nil
	}
	return f.ranked.add(folded, f.ids, start, end)
}

// advance folds rows [start, end), whose groups are open and listed in ids, and
// hands on all groups but the last.
func (f *accumulator) advance(folded *column.Batch, start, end int, out *output) error {
	last := f.Rows - 1
	split := end
	for last > 0 && split > start && int(f.ids[split-1]) == last {
		split--
		f.ids[split] = 0
	}
	if err := f.foldRows(folded, start, split); err != nil || last <= 0 {
		return err
	}
	if err := f.emitGroups(last, out); err != nil {
		return err
	}
	for _, v := range f.Columns {
		v.Set(0, v, last)
	}
	f.Resize(1)
	return f.foldRows(folded, split, end)
}

// finish hands on the open group, if there is one.
func (f *accumulator) finish(out *output) error {
	defer f.Resize(0)
	return f.emitGroups(f.Rows, out)
}

func (f *accumulator) emitGroups(count int, out *output) error {
	if f.ranked != nil {
		if err := f.ranked.resolve(&f.Batch, count); err != nil {
			return err
		}
	}
	return f.encode(count, func(e *column.Encoder, rows int) (err error) {
		for row := 0; row < rows && err == nil; row++ {
			err = out.add(e.Payload(row))
		}
		return err
	})
}

func (f *accumulator) close() error {
	if f.ranked == nil {
		return nil
	}
	return f.ranked.sorter.Close()
}

// A transactions tells when an Aggregator with no keys must give a row even if it got
// none: for each transaction, and for an input that has none.
type transactions struct{ anyEnded bool }

func (t *transactions) needsRow(a *aggregator, isCommit bool) bool {
	isNeeded := len(a.keys) == 0 && (isCommit || !t.anyEnded)
	t.anyEnded = true
	return isNeeded
}

// A sortedRun aggregates input that is promised to be in order.
type sortedRun struct {
	*accumulator
	transactions
	check *rowops.OrderCheck
	// Where the order ignores case, the rows of one spelling must still lie
	// together. spellings holds those met under the current key.
	spelling  []byte
	spellings map[string]bool
}

func (a *aggregator) runSorted(env operator.Env) (err error) {
	r := &sortedRun{accumulator: a.newAccumulator(env, env.Memory()), check: rowops.NewOrderCheck(a.input, a.order, a.proof)}
	defer func() { err = errors.Join(err, r.close()) }()
	for _, key := range a.order {
		if key.FoldCase {
			r.spellings = map[string]bool{}
		}
	}
	err = env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		out := a.newOutput(env, lane)
		ordered := column.NewEncoder(a.input.Schema, a.order, nil)
		exact := column.NewEncoder(a.folded, a.groupKeys(), nil)
		return a.argumentsStep(env, lane, func(input, folded *column.Batch) error {
			ordered.Encode(input)
			if r.spellings != nil {
				exact.Encode(folded)
			}
			if err := lane.InOrder(func() error { return r.add(folded, ordered, exact, out) }); err != nil {
				return err
			}
			return out.flush()
		})
	})
	if err != nil {
		return err
	}
	return a.emitLast(env, r.endTransaction)
}

func (r *sortedRun) add(folded *column.Batch, ordered, exact *column.Encoder, out *output) error {
	r.ids = column.Resized(r.ids, folded.Rows)
	return folded.Transactions(func(start, end int, commit bool) error {
		for row := start; row < end; row++ {
			starts, err := r.startsGroup(ordered, exact, row)
			if err != nil {
				return err
			}
			if starts {
				r.setKeys(r.open(), folded, row)
			}
			r.ids[row] = int32(r.Rows - 1)
		}
		if err := r.advance(folded, start, end, out); err != nil || !commit || !r.PerTransaction() {
			return err
		}
		return r.endTransaction(out, true)
	})
}

func (r *sortedRun) startsGroup(ordered, exact *column.Encoder, row int) (bool, error) {
	starts, err := r.check.Next(ordered, row)
	if err != nil || r.spellings == nil || !starts && string(exact.Key(row)) == string(r.spelling) {
		return starts, err
	}
	if starts {
		clear(r.spellings)
	}
	r.spelling = append(r.spelling[:0], exact.Key(row)...)
	if r.spellings[string(r.spelling)] {
		return false, fmt.Errorf("%s is sorted without regard to case, which groups do regard, "+
			"so the rows of %s do not lie together; sort with caseSensitive, or group by LOWER of the field",
			r.input.Name, column.Describe(exact.KeyColumns(), row))
	}
	r.spellings[string(r.spelling)] = true
	return true, nil
}

func (r *sortedRun) endTransaction(out *output, isCommit bool) error {
	if r.needsRow(r.aggregator, isCommit) && r.Rows == 0 {
		r.open()
	}
	r.check.Restart()
	err := r.finish(out)
	if isCommit {
		out.rows.Commit()
	}
	return err
}
