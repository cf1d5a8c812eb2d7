package run

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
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
	*job
	r       *rand.Rand
	streams []stream
}

func (s *shape) add(pairs []pair, members string, args ...any) stream {
	added := stream{fmt.Sprint("n", len(s.transformations)), pairs}
	s.node(`"name": %q, %s`, added.name, fmt.Sprintf(members, args...))
	return added
}

func (s *shape) filter(in, _ stream) stream {
	most := pick(s.r, 2, 5, 5000)
	kept := slices.DeleteFunc(slices.Clone(in.pairs), func(p pair) bool { return p.id/most%3 == 1 })
	return s.add(kept, `"type": "filter", "input": %q, "condition": "MOD(id, %d) < %d OR MOD(id, %[2]d) >= %[4]d"`, in.name, 3*most, most, 2*most)
}

func (s *shape) rejecting(in, _ stream) stream {
	at := s.r.IntN(997)
	kept := slices.DeleteFunc(slices.Clone(in.pairs), func(p pair) bool { return p.id%997 == at })
	return s.add(kept, `"type": "expression", "input": %q, "fields": [{"name": "v", "type": "integer", "expression": "IIF(MOD(id, 997) = %d, ERROR('no'), v)"}]`, in.name, at)
}

func (s *shape) running(in, _ stream) stream {
	pairs, state := slices.Clone(in.pairs), 0
	for i, p := range pairs {
		state = (state*31 + p.v) % 1009
		pairs[i].v = state
	}
	return s.add(pairs, `"type": "expression", "input": %q, "variables": [{"name": "state", "type": "integer", "expression": "MOD(state * 31 + v, 1009)"}],
		"fields": [{"name": "v", "expression": "state"}]`, in.name)
}

func (s *shape) sort(in, _ stream) stream {
	key, order := "id", byID
	if s.r.IntN(3) == 0 {
		key, order = "v", func(a, b pair) int { return cmp.Compare(a.v, b.v) }
	}
	return s.add(slices.SortedStableFunc(slices.Values(in.pairs), order), `"type": "sorter", "input": %q, "keys": %q`, in.name, key)
}

// method may promise an order only where there is one.
func (s *shape) method(inputs ...stream) string {
	if !slices.ContainsFunc(inputs, func(in stream) bool { return !in.isSorted() }) && s.r.IntN(2) == 0 {
		return `"sortedInput": true`
	}
	return pick(s.r, `"method": "hash"`, `"method": "merge"`)
}

func (s *shape) aggregate(in, _ stream) stream {
	scope := "allInput"
	if in.isSorted() {
		scope = pick(s.r, scope, "transaction")
	}
	return s.add(slices.SortedFunc(slices.Values(in.pairs), byID), `"type": "aggregator", "input": %q, "groupBy": ["id"], "fields": [{"name": "v", "expression": "MAX(v)"}], "scope": %q, %s`,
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
	return s.add(pairs, `"type": "joiner", "master": %q, "detail": %q, "on": ["id"], "masterPrefix": "m_", "select": ["id", {"field": "m_v", "as": "v"}], %s`, master.name, detail.name, method)
}

func (s *shape) lookUp(in, held stream) stream {
	pairs, values := slices.Clone(in.pairs), held.values()
	for i, p := range pairs {
		pairs[i].v = values[p.id]
	}
	on := pick(s.r, `"id"`, `"id"`, `{"lookup": "id", "op": "<=", "input": "id"}, {"lookup": "id", "op": ">=", "input": "id"}`)
	members := fmt.Sprintf(`"type": "lookup", "lookup": %q, "on": [%s], "return": [{"field": "v", "as": "found", "default": "0"}]`, held.name, on)
	if s.r.IntN(2) == 0 {
		callee := s.add(nil, "%s", members)
		return s.add(pairs, `"type": "expression", "input": %q, "fields": [{"name": "v", "expression": ":LKP.%s(id)"}]`, in.name, callee.name)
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
	union := s.add(nil, `"type": "union", "inputs": [%q, %q], %s`, first.name, second.name, pick(s.r, `"mode": "sequence"`, `"mode": "sortMerge", "keys": "id"`))
	return s.add(pairs, `"type": "removeDuplicates", "input": %q, "keys": "id"`, union.name)
}

func shapeFinishesWithTheRightRows(t *testing.T, seed, count int) {
	s := &shape{job: newJob(t), r: seeded(seed), streams: []stream{{name: "in"}}}
	asRows := func(pairs []pair) (rows []row) {
		for _, p := range pairs {
			rows = append(rows, row{strconv.Itoa(p.id), strconv.Itoa(p.v)})
		}
		return rows
	}
	for id := range count {
		s.streams[0].pairs = append(s.streams[0].pairs, pair{id, s.r.IntN(1000)})
	}
	s.source("in", newTable("id integer, v integer", asRows(s.streams[0].pairs)...), committing(pick(s.r, 0, 100))...).session = `"stopOnErrors": 0`
	for range 2 + s.r.IntN(5) {
		grow := pick(s.r, s.filter, s.rejecting, s.running, s.sort, s.aggregate, s.join, s.join, s.join, s.lookUp, s.lookUp, s.unite)
		s.streams = append(s.streams, grow(pick(s.r, s.streams...), pick(s.r, s.streams...)))
	}
	written := slices.DeleteFunc(s.streams, func(other stream) bool { return other.name != s.streams[len(s.streams)-1].name && s.r.IntN(2) == 0 })
	for _, w := range written {
		s.target(w.name)
	}
	out := s.runAll(setting{workers: 1, cacheBytes: 8 * starved}, setting{workers: 7}, setting{workers: 2, partitions: 3, cacheBytes: 32 * starved})
	for _, w := range written {
		requireSameRows(t, asRows(w.pairs), out.rows(w.name), "%s in %s", w.name, s.job)
	}
}

func TestStreamsThatSplitAndRejoinFinish(t *testing.T) {
	eachSeed(t, 0, 12, func(t *testing.T, seed int) { shapeFinishesWithTheRightRows(t, seed, 14_000) })
}
