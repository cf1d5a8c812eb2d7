// Package rank is the transformation that keeps the first rows of each group.
package rank

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Rank.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "rank", Help: "Keeps the first rows of each group by some keys, and adds their rank.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &rank{} },
}

type rank struct {
	operator.OneInput
	GroupBy   []property.Text `json:"groupBy" help:"The fields whose values make a group. Left out, all rows are one group."`
	Keys      []bind.Key      `json:"keys,required" help:"The order inside a group, written as a sorter's keys are."`
	Count     int             `json:"count,required" least:"1" help:"How many rows of each group to keep."`
	Ties      string          `json:"ties" enum:"cut,keep" default:"cut" help:"keep also passes on the rows that tie with the last one kept."`
	RankField property.Text   `json:"rankField" default:"RANKINDEX" help:"The name of the rank, which runs 1, 1, 3 where rows tie."`
	bind.Scoped

	input, output column.Schema
	groups, order []column.Key
}

func (r *rank) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	keys, _ := bind.Keys(b, in, r.Keys, bind.KeyRules{})
	groupBy := bind.Columns(b, in, r.GroupBy)
	bind.CheckCompared(b, b.At("groupBy"), column.Pick(in.Schema, groupBy)...)
	r.groups = column.Ascending(groupBy)
	r.RankField.At = b.At("rankField")
	r.input = in.Schema
	r.output = bind.AddField(b, in.Schema, r.RankField, column.Of(column.Integer))
	r.order = slices.Concat(r.groups, keys)
	out := operator.Stream{
		Schema: r.output, Order: r.order, OrderRestarts: true, Reordered: in.Schema.Visible(),
		Partitioning: in.Partitioning, HasCommits: r.PerTransaction() && in.HasCommits,
	}
	binding := operator.Binding{Outputs: []operator.Stream{out}, Interleaves: out.HasCommits}
	binding.Division = bind.InRanges(in, r.groups, operator.Proven)
	if !out.HasCommits {
		binding.Absorbs = []int{0}
	}
	binding.Run = func(env operator.Env) (err error) {
		run := &ranking{rank: r, forCutoffs: env.Memory().Part(2), lanes: map[operator.Lane]*ranker{}}
		run.sorter = cache.NewSorter(env.Context(), env.Memory().Part(14), cache.KeepAll, env.Workers())
		defer func() { err = errors.Join(err, run.sorter.Close()) }()
		if out.HasCommits {
			return rowops.EachTransaction(env, 1, r.output, run.rankAll)
		}
		return run.rankAll(env)
	}
	return binding
}

// A ranking sorts the rows that its cutoffs admit by group and keys, and then
// counts through them.
type ranking struct {
	*rank
	sorter     *cache.Sorter
	forCutoffs *budget.Account

	mu    sync.Mutex
	lanes map[operator.Lane]*ranker

	// These describe the last row that was counted.
	group, key  []byte
	place, last int64
}

// A ranker is one lane, which lasts for all transactions.
type ranker struct {
	records, groups   *column.Encoder
	admitted, payload []byte
	rows              *rowops.Rows
	ranks             *column.Vector
	out               column.Batch
}

func (r *ranking) rankerOf(lane operator.Lane) *ranker {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lanes[lane] == nil {
		r.lanes[lane] = &ranker{
			records: column.NewEncoder(r.input, r.order, column.Range(len(r.input))),
			groups:  column.NewEncoder(r.input, r.groups, nil),
			rows:    rowops.NewRows(r.input.Types()),
			ranks:   column.NewVector(column.Of(column.Integer), 0),
		}
	}
	return r.lanes[lane]
}

// add gives the sorter records whose payloads begin with the length of the key's group prefix.
func (r *ranking) add(l *ranker, rows int, cutoffs *cutoffs) error {
	count := 0
	l.admitted = l.admitted[:0]
	for row := range rows {
		group, key := l.groups.Key(row), l.records.Key(row)
		if cutoffs.admits(group, key[len(group):]) {
			l.payload = append(binary.AppendUvarint(l.payload[:0], uint64(len(group))), l.records.Payload(row)...)
			l.admitted = kv.Append(l.admitted, key, l.payload)
			count++
		}
	}
	return r.sorter.Add(l.admitted, count)
}

func (r *ranking) rankAll(env operator.Env) error {
	cutoffs := newCutoffs(r.forCutoffs, r.Count, r.Ties == "keep")
	defer r.forCutoffs.ReleaseAll()
	err := env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		l := r.rankerOf(lane)
		return func(b *column.Batch) error {
			l.records.Encode(b)
			l.groups.Encode(b)
			if err := lane.InOrder(func() error { return r.add(l, b.Rows, cutoffs) }); err != nil {
				return err
			}
			return r.sorter.Work()
		}
	})
	if err != nil {
		return err
	}
	sorted, err := r.sorter.Sorted()
	if err != nil {
		return err
	}
	r.place = 0
	err = env.Produce(func(lane operator.Lane) operator.Producer {
		l := r.rankerOf(lane)
		return operator.Producer{
			Take: func() (bool, error) { return r.take(sorted, l) },
			Make: func() error { return l.emit(lane) },
		}
	})
	return errors.Join(err, r.sorter.Reset())
}

// take stops now and then even if it has kept nothing, so that a run can be cancelled.
func (r *ranking) take(sorted *cache.Merger, l *ranker) (taken bool, err error) {
	for read := 0; read < 1<<16 && !l.rows.IsFull() && sorted.Next(); read++ {
		groupSize, used := binary.Uvarint(sorted.Payload())
		key := sorted.Key()
		taken = true
		if r.place == 0 || !bytes.Equal(key[:groupSize], r.group) {
			r.group = append(r.group[:0], key[:groupSize]...)
			r.place = 0
		}
		r.place++
		if r.place == 1 || r.last <= int64(r.Count) && !bytes.Equal(key, r.key) {
			r.key = append(r.key[:0], key...)
			r.last = r.place
		}
		if r.place <= int64(r.Count) || r.Ties == "keep" && r.last <= int64(r.Count) {
			l.rows.Add(sorted.Payload()[used:])
			l.ranks.Nulls, l.ranks.Ints = append(l.ranks.Nulls, false), append(l.ranks.Ints, r.last)
		}
	}
	return taken, sorted.Err()
}

func (l *ranker) emit(lane operator.Lane) error {
	defer l.ranks.Resize(0)
	return l.rows.Flush(func(b *column.Batch) error {
		l.out.Rows = b.Rows
		l.out.Columns = append(append(l.out.Columns[:0], b.Columns...), l.ranks)
		return lane.Emit(&l.out)
	})
}
