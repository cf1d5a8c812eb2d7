package run

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// A tangle is a random mapping with explicit partitions, in which streams split
// and rejoin. Every stream has the integers a, b and c.
type tangle struct {
	*job
	r       *rand.Rand
	streams []string
	// grouped marks the aggregators that must give each value of a once.
	grouped   map[string]bool
	hasEntire bool
	// isPlain leaves out explicit partitions and transactions.
	isPlain bool
}

func newTangle(t *testing.T, seed, rows int, isPlain bool) *tangle {
	g := &tangle{job: newJob(t), r: seeded(seed), streams: []string{"x", "y"}, grouped: map[string]bool{}, isPlain: isPlain}
	for _, name := range g.streams {
		data := randomTable(g.r, "a integer, b integer, c integer", pick(g.r, 2, rows/10, rows, rows), spread{distinct: pick(g.r, 5, 200)})
		if interval := pick(g.r, 0, 0, rows/7); isPlain {
			g.source(name, data)
		} else {
			g.source(name, data, fmt.Sprintf(`"commitInterval": %d`, interval))
		}
	}
	for i := range 4 + g.r.IntN(6) {
		name := fmt.Sprintf("n%d", i)
		g.add(name)
	}
	// Partitions that could split a key are run only where the mapping vouches for them.
	p, _, findings := validate(t.Context(), parseMapping(t, g.String()), g.options(setting{partitions: 2}))
	require.NoError(t, p.Close())
	if findings.HasErrors() {
		g.session, g.grouped = `"partitionInsertion": "off"`, nil
	}
	return g
}

// input favours the latest streams, so that chains grow long.
func (g *tangle) input() string {
	return g.streams[max(g.r.IntN(len(g.streams)), g.r.IntN(len(g.streams)), g.r.IntN(len(g.streams)))]
}

func (g *tangle) field() string { return pick(g.r, "a", "a", "a", "b", "c") }

func (g *tangle) keys() string { return pick(g.r, "a", "a", "a, b", "a DESC", "b", "b, a NULLS FIRST") }

func (g *tangle) scope() string { return pick(g.r, "allInput", "transaction") }

func (g *tangle) add(name string) {
	arrangement, in, stream := g.arrangement(), g.input(), name
	kept := pick(g.r, `"a", "b", "c"`, `"a", "b", "c"`, `"a", "b", "c"`, `{"field": "b", "as": "a"}, {"field": "a", "as": "b"}, "c"`, `"a", {"field": "a", "as": "b"}, "c"`)
	var members string
	switch kind := g.r.IntN(16); kind {
	case 0:
		members = `"type": "copy"`
	case 1:
		members, stream = `"type": "router", "groups": [{"name": "odd", "condition": "MOD(c, 2)"}]`, name+pick(g.r, ".odd", ".default")
	case 2, 3:
		members = fmt.Sprintf(`"type": "sorter", "keys": %q, "scope": %q, "duplicates": %q`, g.keys(), g.scope(), pick(g.r, "keep", "keep", "last"))
	case 4:
		members = fmt.Sprintf(`"type": "expression", "fields": [{"name": %q, "type": "integer", "expression": "MOD(c - a, 7)"}]`, g.field())
	case 5, 6:
		scope := g.scope()
		members = fmt.Sprintf(`"type": "aggregator", "groupBy": ["a"], "method": %q, "scope": %q,
			"fields": [{"name": "b", "expression": "FIRST(b)"}, {"name": "c", "expression": "MAX(c)"}]`, pick(g.r, "hash", "merge"), scope)
		if scope == "allInput" && strings.HasPrefix(kept, `"a"`) {
			g.grouped[name] = true
		}
	case 7, 8:
		g.node(`"name": "%s_master", "type": "sorter", "input": %q, "keys": "a", "duplicates": "first", "select": ["a", {"field": "b", "as": "d"}]`, name, g.input())
		members, in = fmt.Sprintf(`"type": "joiner", "master": "%s_master", "detail": %q, "on": ["a"], "joinType": %q, "method": %q, "scope": %q`,
			name, in, pick(g.r, "inner", "left", "right", "full"), pick(g.r, "hash", "merge"), g.scope()), ""
		if strings.Contains(arrangement, "keys") || strings.Contains(arrangement, `"sort"`) {
			arrangement = fmt.Sprintf(`"partition": %q, "sort": "a DESC", `, pick(g.r, "hash", "range"))
		}
		arrangement = strings.NewReplacer(`"partition": "roundRobin"`, `"partition": "range"`,
			`"partition": "random"`, `"partition": "modulus"`).Replace(arrangement)
	case 9:
		members = fmt.Sprintf(`"type": "lookup", "lookup": %q, "on": [%q], "return": [{"field": "c", "as": "d"}]`, g.input(), g.field())
	case 10:
		g.node(`"name": "%s_called", "type": "lookup", "lookup": %q, "on": ["a"], "return": ["b"]`, name, g.input())
		members = fmt.Sprintf(`"type": "filter", "condition": "ISNULL(:LKP.%s_called(c)) OR b > 0"`, name)
	case 11:
		members = fmt.Sprintf(`"type": "rank", "groupBy": [%q], "keys": %q, "count": 40, "scope": %q`, g.field(), g.keys(), g.scope())
	case 12:
		members = fmt.Sprintf(`"type": "removeDuplicates", "keys": %q, "keep": %q`, g.keys(), pick(g.r, "first", "last"))
	case 13:
		members = fmt.Sprintf(`"type": "transactionControl", "expression": "IIF(a = 1 AND b > 0 AND c > 0, %d)"`, 1+g.r.IntN(4))
	case 14:
		members = pick(g.r, `"type": "sequence", "field": "d"`, `"type": "updateStrategy", "expression": "DD_UPDATE"`,
			`"type": "normalizer", "occurs": [{"name": "a", "fields": ["a", "a"]}]`)
	default:
		members, in = fmt.Sprintf(`"type": "union", "inputs": [%q, %q]%s`, in, g.input(), pick(g.r, "", `, "mode": "sortMerge", "keys": "a"`)), ""
	}
	if in != "" {
		members += fmt.Sprintf(`, "input": %q`, in)
	}
	g.node(`"name": %q, %s"select": [%s], %s`, name, arrangement, kept, members).target(stream)
	g.streams = append(g.streams, stream)
}

func (g *tangle) arrangement() (members string) {
	if g.r.IntN(3) == 0 && !g.isPlain {
		method := pick(g.r, "hash", "hash", "modulus", "range", "range", "roundRobin", "random", "same", "entire")
		if method == "entire" && g.hasEntire {
			method = "same"
		}
		members, g.hasEntire = fmt.Sprintf(`"partition": %q, `, method), g.hasEntire || method == "entire"
		if slices.Contains([]string{"hash", "modulus", "range"}, method) {
			members = fmt.Sprintf(`"partition": {"method": %q, "keys": %q}, `, method, g.field())
		}
	}
	if g.r.IntN(5) == 0 {
		members += fmt.Sprintf(`"sort": %q, `, g.keys())
	}
	if g.r.IntN(7) == 0 {
		members += pick(g.r, `"execution": "sequential", `, `"collect": "roundRobin", `, `"collect": {"method": "sortMerge", "keys": "a"}, `)
	}
	return members
}

// provenOrders gives what the plan claims of each target's rows. Where it claims an
// order of each partition or transaction, a node is added that checks it as they run.
func (g *tangle) provenOrders(s setting) map[string]operator.Stream {
	m, err := mapping.Parse("test.json", []byte(g.String()))
	require.NoError(g.t, err)
	p, _, findings := validate(g.t.Context(), m, g.options(s))
	require.False(g.t, findings.HasErrors(), "%v\n%s", findings, g)
	claims := map[string]operator.Stream{}
	for _, n := range p.Nodes {
		if n.Role == operator.Target {
			claims[n.Parts[0].Inputs[0].Name] = n.Parts[0].Inputs[0].Stream
		}
		for _, out := range n.Parts[0].Leaving {
			if n.Serves == nil && len(out.Order) > 0 && slices.Contains(g.streams, out.Name) {
				g.node(`"name": "check %s", "type": "sorter", "input": %[1]q, "scope": %q, "keys": [{"field": %q, "order": %q, "nulls": %q, "mode": "previouslySorted"}]`,
					out.Name, map[bool]string{true: "transaction", false: "allInput"}[out.OrderRestarts], out.Schema[out.Order[0].Column].Name,
					map[bool]string{true: "desc", false: "asc"}[out.Order[0].Descending], map[bool]string{true: "first", false: "last"}[out.Order[0].NullsFirst])
			}
		}
	}
	return claims
}

func byKeys(keys []column.Key) func(a, b row) int {
	return func(a, b row) (order int) {
		for _, key := range keys {
			next := byColumn("integer", key.Column)(a, b)
			if hasNull := a[key.Column] == null || b[key.Column] == null; hasNull && key.NullsFirst || !hasNull && key.Descending {
				next = -next
			}
			order = cmp.Or(order, next)
		}
		return order
	}
}

// finish fails a run that hangs, where the test's own limit would not say which.
func (g *tangle) finish(s setting) outcome {
	ctx, cancel := context.WithTimeout(g.t.Context(), time.Minute)
	defer cancel()
	out := runText(ctx, g.t, g.String(), g.options(s))
	require.NoError(g.t, out.err, "with %s:\n%s", s, g)
	return out
}

func checkTangle(t *testing.T, seed, rows int) {
	g := newTangle(t, seed, rows, false)
	partitions := pick(g.r, 1, 2, 3, 5)
	claims := g.provenOrders(setting{partitions: partitions})
	first := g.finish(setting{workers: 1, partitions: partitions})
	other := g.finish(setting{workers: pick(g.r, 2, 7), partitions: partitions, cacheBytes: int64(partitions) * starved})
	for name, claim := range claims {
		requireSameText(t, first.output(name), other.output(name), "%s of\n%s", name, g)
		if !claim.OrderRestarts || !claim.HasCommits {
			require.True(t, slices.IsSortedFunc(first.rows(name), byKeys(claim.Order)), "%s is not in its proven order:\n%s", name, g)
		}
		if g.grouped[name] && !g.hasEntire {
			groups := slices.CompactFunc(asBag(first.rows(name)), func(a, b row) bool { return a[0] == b[0] })
			require.Len(t, first.rows(name), len(groups), "%s splits a key:\n%s", name, g)
		}
	}
}

func TestRandomPartitionedMappingsEndWithOneResultInTheProvenOrder(t *testing.T) {
	for seed := range 25 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkTangle(t, seed, 1500) })
	}
}
