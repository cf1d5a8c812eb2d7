package engine_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// A pair is a row of every stream in a shape. No two rows of a stream share an id.
type pair struct{ id, v int }

type stream struct {
	name  string
	pairs []pair
}

func byID(a, b pair) int { return cmp.Compare(a.id, b.id) }

func (s stream) isSorted() bool { return slices.IsSortedFunc(s.pairs, byID) }

func (s stream) values() map[int]int {
	values := map[int]int{}
	for _, p := range s.pairs {
		values[p.id] = p.v
	}
	return values
}

// A shape is a random graph of nodes under one source, whose streams split and
// rejoin, with the rows that each must give.
type shape struct {
	*harness.Job
	r       *rand.Rand
	streams []stream
}

func (s *shape) add(pairs []pair, members string, args ...any) stream {
	added := stream{fmt.Sprint("n", len(s.Transformations)), pairs}
	s.Node(`"name": %q, %s`, added.name, fmt.Sprintf(members, args...))
	return added
}

func (s *shape) filter(in, _ stream) stream {
	most := model.Pick(s.r, 2, 5, 5000)
	kept := slices.DeleteFunc(slices.Clone(in.pairs), func(p pair) bool { return p.id/most%3 == 1 })
	return s.add(kept, `"type": "filter", "input": %q, "condition": "MOD(id, %d) < %d OR MOD(id, %[2]d) >= %[4]d"`,
		in.name, 3*most, most, 2*most)
}

func (s *shape) rejecting(in, _ stream) stream {
	at := s.r.IntN(997)
	kept := slices.DeleteFunc(slices.Clone(in.pairs), func(p pair) bool { return p.id%997 == at })
	return s.add(kept, `"type": "expression", "input": %q,
		"fields": [{"name": "v", "type": "integer", "expression": "IIF(MOD(id, 997) = %d, ERROR('no'), v)"}]`, in.name, at)
}

func (s *shape) running(in, _ stream) stream {
	pairs, state := slices.Clone(in.pairs), 0
	for i, p := range pairs {
		state = (state*31 + p.v) % 1009
		pairs[i].v = state
	}
	return s.add(pairs, `"type": "expression", "input": %q,
		"variables": [{"name": "state", "type": "integer", "expression": "MOD(state * 31 + v, 1009)"}],
		"fields": [{"name": "v", "expression": "state"}]`, in.name)
}

func (s *shape) sort(in, _ stream) stream {
	key, order := "id", byID
	if s.r.IntN(3) == 0 {
		key = "v"
		order = func(a, b pair) int { return cmp.Compare(a.v, b.v) }
	}
	sorted := slices.SortedStableFunc(slices.Values(in.pairs), order)
	return s.add(sorted, `"type": "sorter", "input": %q, "keys": %q`, in.name, key)
}

// method may promise an order only where there is one.
func (s *shape) method(inputs ...stream) string {
	if !slices.ContainsFunc(inputs, func(in stream) bool { return !in.isSorted() }) && s.r.IntN(2) == 0 {
		return `"sortedInput": true`
	}
	return model.Pick(s.r, `"method": "hash"`, `"method": "merge"`)
}

func (s *shape) aggregate(in, _ stream) stream {
	scope := "allInput"
	if in.isSorted() {
		scope = model.Pick(s.r, scope, "transaction")
	}
	sorted := slices.SortedFunc(slices.Values(in.pairs), byID)
	return s.add(sorted, `"type": "aggregator", "input": %q, "groupBy": ["id"],
		"fields": [{"name": "v", "expression": "MAX(v)"}], "scope": %q, %s`,
		in.name, scope, s.method(in))
}

func (s *shape) join(detail, master stream) stream {
	var pairs []pair
	method, values := s.method(detail, master), master.values()
	for _, p := range detail.pairs {
		if v, found := values[p.id]; found {
			pairs = append(pairs, pair{p.id, v})
		}
	}
	if method == `"method": "merge"` {
		slices.SortFunc(pairs, byID)
	}
	return s.add(pairs, `"type": "joiner", "master": %q, "detail": %q, "on": ["id"], "masterPrefix": "m_",
		"select": ["id", {"field": "m_v", "as": "v"}], %s`, master.name, detail.name, method)
}

func (s *shape) lookUp(in, held stream) stream {
	pairs, values := slices.Clone(in.pairs), held.values()
	for i, p := range pairs {
		pairs[i].v = values[p.id]
	}
	on := model.Pick(s.r, `"id"`, `"id"`,
		`{"lookup": "id", "op": "<=", "input": "id"}, {"lookup": "id", "op": ">=", "input": "id"}`)
	members := fmt.Sprintf(`"type": "lookup", "lookup": %q, "on": [%s],
		"return": [{"field": "v", "as": "found", "default": "0"}]`, held.name, on)
	if s.r.IntN(2) == 0 {
		callee := s.add(nil, "%s", members)
		return s.add(pairs, `"type": "expression", "input": %q, "fields": [{"name": "v", "expression": ":LKP.%s(id)"}]`,
			in.name, callee.name)
	}
	return s.add(pairs, `%s, "input": %q, "sortedInput": %t, "select": ["id", {"field": "found", "as": "v"}]`,
		members, in.name, on == `"id"` && s.method(in, held) == `"sortedInput": true`)
}

func (s *shape) unite(first, second stream) stream {
	values := first.values()
	pairs := slices.Concat(first.pairs, slices.DeleteFunc(slices.Clone(second.pairs), func(p pair) bool {
		_, isRepeat := values[p.id]
		return isRepeat
	}))
	slices.SortFunc(pairs, byID)
	mode := model.Pick(s.r, `"mode": "sequence"`, `"mode": "sortMerge", "keys": "id"`)
	union := s.add(nil, `"type": "union", "inputs": [%q, %q], %s`, first.name, second.name, mode)
	return s.add(pairs, `"type": "removeDuplicates", "input": %q, "keys": "id"`, union.name)
}

func shapeFinishesWithTheRightRows(t *testing.T, seed, count int) {
	s := &shape{Job: harness.NewJob(t), r: model.Seeded(seed), streams: []stream{{name: "in"}}}
	asRows := func(pairs []pair) (rows []model.Row) {
		for _, p := range pairs {
			rows = append(rows, model.Row{strconv.Itoa(p.id), strconv.Itoa(p.v)})
		}
		return rows
	}
	for id := range count {
		s.streams[0].pairs = append(s.streams[0].pairs, pair{id, s.r.IntN(1000)})
	}
	data := model.NewTable("id integer, v integer", asRows(s.streams[0].pairs)...)
	s.Source("in", data, harness.Committing(model.Pick(s.r, 0, 100))...)
	s.Session = `"stopOnErrors": 0`
	for range 2 + s.r.IntN(5) {
		grow := model.Pick(s.r, s.filter, s.rejecting, s.running, s.sort, s.aggregate,
			s.join, s.join, s.join, s.lookUp, s.lookUp, s.unite)
		s.streams = append(s.streams, grow(model.Pick(s.r, s.streams...), model.Pick(s.r, s.streams...)))
	}
	last := s.streams[len(s.streams)-1]
	written := slices.DeleteFunc(s.streams, func(other stream) bool { return other.name != last.name && s.r.IntN(2) == 0 })
	for _, w := range written {
		s.Target(w.name)
	}
	out := s.RunAll(
		harness.Setting{Workers: 1, CacheBytes: 8 * harness.Starved},
		harness.Setting{Workers: 7},
		harness.Setting{Workers: 2, Partitions: 3, CacheBytes: 32 * harness.Starved},
	)
	for _, w := range written {
		harness.RequireSameRows(t, asRows(w.pairs), out.Rows(w.name), "%s in %s", w.name, s.Job)
	}
}

func TestStreamsThatSplitAndRejoinFinish(t *testing.T) {
	harness.EachSeed(t, 0, 12, func(t *testing.T, seed int) { shapeFinishesWithTheRightRows(t, seed, 14_000) })
}
