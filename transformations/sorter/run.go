package sorter

import (
	"bytes"
	"errors"
	"slices"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A sorting is one run of a Sorter. It sorts one group at a time: all the input,
// or a transaction, or the rows that share the leading keys.
type sorting struct {
	*sorter
	env    operator.Env
	sort   *cache.Sorter
	checks []*rowops.OrderCheck // one for each cluster
	groups *groupCheck
	memory *budget.Account // what groups leaves of the cache
	events events
	// payload lists the columns that are carried, and cannot be read back from the keys.
	payload []int

	// These describe the group that is being handed on.
	sorted  *cache.Merger
	isFirst bool
	lastKey []byte
}

func (s *sorter) newSorting(env operator.Env) *sorting {
	r := &sorting{sorter: s, env: env}
	inKeys := column.NewKeyReader(s.input.Schema, s.keys).Columns
	r.payload = slices.DeleteFunc(slices.Clone(s.carried), func(c int) bool { return slices.Contains(inKeys, c) })
	r.groups, r.memory = s.newGroupCheck(env)
	r.events.start(env, s.input)
	for _, c := range s.clusters {
		check := rowops.NewOrderCheck(s.input, c.keys, operator.ToCheck)
		check.OnlyGrouped = c.onlyGrouped
		r.checks = append(r.checks, check)
	}
	return r
}

func (s *sorter) run(env operator.Env) error {
	r := s.newSorting(env)
	r.sort = cache.NewSorter(env.Context(), r.memory, s.keep, env.Workers())
	err := env.Input(0).Drain(r.newStep)
	if err == nil {
		err = r.groups.verify()
	}
	if err == nil {
		r.events.lastInput(r.sort.Stats())
		err = r.emitLastGroup()
	}
	r.events.finish(r.sort.Stats(), err == nil)
	closeErr := errors.Join(r.sort.Close(), r.groups.close())
	r.events.closed(closeErr == nil)
	return errors.Join(err, closeErr)
}

func (r *sorting) newStep(lane operator.Lane) operator.Step {
	encoder := column.NewEncoder(r.input.Schema, r.keys, r.payload)
	if r.streams() {
		return r.newStreamer(lane, encoder).step
	}
	return func(b *column.Batch) error {
		encoder.Encode(b)
		if err := lane.InOrder(func() error { return r.add(encoder, 0, b.Rows) }); err != nil {
			return err
		}
		return r.sort.Work()
	}
}

func (r *sorting) add(encoder *column.Encoder, start, end int) error {
	if start == end {
		return nil
	}
	r.events.input(encoder, start, end)
	return r.sort.Add(encoder.Records(start, end), end-start)
}

func (r *sorting) startOutput() (err error) {
	r.sorted, err = r.sort.Sorted()
	r.isFirst = true
	return err
}

// emitLastGroup merges on one lane at a time, and decodes on all.
func (r *sorting) emitLastGroup() error {
	if err := r.startOutput(); err != nil {
		return err
	}
	return r.env.Produce(func(lane operator.Lane) operator.Producer {
		out := r.newOutput(lane)
		return operator.Producer{
			Take: func() (bool, error) {
				out.fill()
				return out.rows.Len() > 0, r.sorted.Err()
			},
			Make: out.flush,
		}
	})
}

// An output gathers sorted rows, and their change flags, on one lane.
type output struct {
	*sorting
	lane                      operator.Lane
	rows                      *rowops.Rows
	keyChanges, clusterStarts *column.Vector // nil unless wanted
	flagged                   column.Batch
}

func (r *sorting) newOutput(lane operator.Lane) *output {
	keys := column.NewKeyReader(r.input.Schema, r.keys)
	out := &output{sorting: r, lane: lane, rows: rowops.NewRecordRows(r.input.Schema.Types(), keys, r.payload)}
	if r.KeyChangeField.Given {
		out.keyChanges = column.NewVector(column.Of(column.Integer), 0)
	}
	if r.ClusterKeyChangeField.Given {
		out.clusterStarts = column.NewVector(column.Of(column.Integer), 0)
	}
	return out
}

// fill takes rows of the group until they make a batch, and reports whether they do.
func (o *output) fill() (isFull bool) {
	sorted := o.sorted
	hasFlags := o.keyChanges != nil || o.clusterStarts != nil
	for !o.rows.IsFull() {
		if !sorted.Next() {
			return false
		}
		o.rows.Add(sorted.Record())
		if hasFlags {
			o.flag(sorted.Key())
		}
	}
	return true
}

func (o *output) flag(key []byte) {
	changed := o.isFirst || !bytes.Equal(key, o.lastKey)
	if changed {
		o.lastKey = append(o.lastKey[:0], key...)
	}
	appendFlag(o.keyChanges, changed)
	appendFlag(o.clusterStarts, o.isFirst)
	o.isFirst = false
}

func appendFlag(flags *column.Vector, set bool) {
	if flags == nil {
		return
	}
	flags.Nulls, flags.Ints = append(flags.Nulls, false), append(flags.Ints, 0)
	if set {
		flags.Ints[len(flags.Ints)-1] = 1
	}
}

func (o *output) flush() error {
	return o.rows.Flush(func(b *column.Batch) error {
		o.flagged = column.Batch{Rows: b.Rows, Commits: b.Commits, Columns: append(o.flagged.Columns[:0], b.Columns...)}
		for _, flags := range []*column.Vector{o.keyChanges, o.clusterStarts} {
			if flags != nil {
				o.flagged.Columns = append(o.flagged.Columns, flags)
				defer flags.Resize(0)
			}
		}
		return o.lane.Emit(&o.flagged)
	})
}
