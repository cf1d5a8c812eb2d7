package harness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/model"
)

// A RandomJob is a random mapping with explicit partitions, in which streams split
// and rejoin. Every stream has the integers a, b and c.
type RandomJob struct {
	*Job
	Rand    *rand.Rand
	Streams []string
	// Grouped marks the aggregators that must give each value of a once.
	Grouped   map[string]bool
	HasEntire bool
	// isPlain leaves out explicit partitions and transactions.
	isPlain bool
}

// NewRandomJob returns the job for a seed, whose sources have up to so many rows.
func NewRandomJob(t *testing.T, seed, rows int, isPlain bool) *RandomJob {
	g := &RandomJob{
		Job: NewJob(t), Rand: model.Seeded(seed), Streams: []string{"x", "y"}, Grouped: map[string]bool{}, isPlain: isPlain,
	}
	for _, name := range g.Streams {
		count := model.Pick(g.Rand, 2, rows/10, rows, rows)
		values := model.Spread{Distinct: model.Pick(g.Rand, 5, 200)}
		data := model.RandomTable(g.Rand, "a integer, b integer, c integer", count, values)
		interval := model.Pick(g.Rand, 0, 0, rows/7)
		if isPlain {
			g.Source(name, data)
		} else {
			g.Source(name, data, fmt.Sprintf(`"commitInterval": %d`, interval))
		}
	}
	for i := range 4 + g.Rand.IntN(6) {
		g.add(fmt.Sprint("n", i))
	}
	// Partitions that could split a key are run only where the mapping vouches for them.
	p, findings := g.Bind(Setting{Partitions: 2})
	require.NoError(t, p.Close())
	if findings.HasErrors() {
		g.Session, g.Grouped = `"partitionInsertion": "off"`, nil
	}
	return g
}

// input favours the latest streams, so that chains grow long.
func (g *RandomJob) input() string {
	return g.Streams[max(g.Rand.IntN(len(g.Streams)), g.Rand.IntN(len(g.Streams)), g.Rand.IntN(len(g.Streams)))]
}

func (g *RandomJob) field() string { return model.Pick(g.Rand, "a", "a", "a", "b", "c") }

func (g *RandomJob) keys() string {
	return model.Pick(g.Rand, "a", "a", "a, b", "a DESC", "b", "b, a NULLS FIRST")
}

func (g *RandomJob) scope() string { return model.Pick(g.Rand, "allInput", "transaction") }

func (g *RandomJob) add(name string) {
	arrangement := g.arrangement()
	in := g.input()
	stream := name
	kept := model.Pick(g.Rand, `"a", "b", "c"`, `"a", "b", "c"`, `"a", "b", "c"`,
		`{"field": "b", "as": "a"}, {"field": "a", "as": "b"}, "c"`, `"a", {"field": "a", "as": "b"}, "c"`)
	var members string
	switch g.Rand.IntN(16) {
	case 0:
		members = `"type": "copy"`
	case 1:
		members = `"type": "router", "groups": [{"name": "odd", "condition": "MOD(c, 2)"}]`
		stream = name + model.Pick(g.Rand, ".odd", ".default")
	case 2, 3:
		members = fmt.Sprintf(`"type": "sorter", "keys": %q, "scope": %q, "duplicates": %q`,
			g.keys(), g.scope(), model.Pick(g.Rand, "keep", "keep", "last"))
	case 4:
		members = fmt.Sprintf(`"type": "expression", "fields": [{"name": %q, "type": "integer", "expression": "MOD(c - a, 7)"}]`,
			g.field())
	case 5, 6:
		scope := g.scope()
		members = fmt.Sprintf(`"type": "aggregator", "groupBy": ["a"], "method": %q, "scope": %q,
			"fields": [{"name": "b", "expression": "FIRST(b)"}, {"name": "c", "expression": "MAX(c)"}]`,
			model.Pick(g.Rand, "hash", "merge"), scope)
		if scope == "allInput" && strings.HasPrefix(kept, `"a"`) {
			g.Grouped[name] = true
		}
	case 7, 8:
		g.Node(`"name": "%s_master", "type": "sorter", "input": %q, "keys": "a", "duplicates": "first",
			"select": ["a", {"field": "b", "as": "d"}]`, name, g.input())
		members = fmt.Sprintf(`"type": "joiner", "master": "%s_master", "detail": %q, "on": ["a"],
			"joinType": %q, "method": %q, "scope": %q`,
			name, in, model.Pick(g.Rand, "inner", "left", "right", "full"), model.Pick(g.Rand, "hash", "merge"), g.scope())
		in = ""
		if strings.Contains(arrangement, "keys") || strings.Contains(arrangement, `"sort"`) {
			arrangement = fmt.Sprintf(`"partition": %q, "sort": "a DESC", `, model.Pick(g.Rand, "hash", "range"))
		}
		arrangement = strings.NewReplacer(`"partition": "roundRobin"`, `"partition": "range"`,
			`"partition": "random"`, `"partition": "modulus"`).Replace(arrangement)
	case 9:
		members = fmt.Sprintf(`"type": "lookup", "lookup": %q, "on": [%q], "return": [{"field": "c", "as": "d"}]`,
			g.input(), g.field())
	case 10:
		g.Node(`"name": "%s_called", "type": "lookup", "lookup": %q, "on": ["a"], "return": ["b"]`, name, g.input())
		members = fmt.Sprintf(`"type": "filter", "condition": "ISNULL(:LKP.%s_called(c)) OR b > 0"`, name)
	case 11:
		members = fmt.Sprintf(`"type": "rank", "groupBy": [%q], "keys": %q, "count": 40, "scope": %q`,
			g.field(), g.keys(), g.scope())
	case 12:
		members = fmt.Sprintf(`"type": "removeDuplicates", "keys": %q, "keep": %q`, g.keys(), model.Pick(g.Rand, "first", "last"))
	case 13:
		members = fmt.Sprintf(`"type": "transactionControl", "expression": "IIF(a = 1 AND b > 0 AND c > 0, %d)"`,
			1+g.Rand.IntN(4))
	case 14:
		members = model.Pick(g.Rand, `"type": "sequence", "field": "d"`, `"type": "updateStrategy", "expression": "DD_UPDATE"`,
			`"type": "normalizer", "occurs": [{"name": "a", "fields": ["a", "a"]}]`)
	default:
		mode := model.Pick(g.Rand, "", `, "mode": "sortMerge", "keys": "a"`)
		members = fmt.Sprintf(`"type": "union", "inputs": [%q, %q]%s`, in, g.input(), mode)
		in = ""
	}
	if in != "" {
		members += fmt.Sprintf(`, "input": %q`, in)
	}
	g.Node(`"name": %q, %s"select": [%s], %s`, name, arrangement, kept, members).Target(stream)
	g.Streams = append(g.Streams, stream)
}

func (g *RandomJob) arrangement() (members string) {
	if g.Rand.IntN(3) == 0 && !g.isPlain {
		method := model.Pick(g.Rand, "hash", "hash", "modulus", "range", "range", "roundRobin", "random", "same", "entire")
		if method == "entire" && g.HasEntire {
			method = "same"
		}
		members = fmt.Sprintf(`"partition": %q, `, method)
		g.HasEntire = g.HasEntire || method == "entire"
		if slices.Contains([]string{"hash", "modulus", "range"}, method) {
			members = fmt.Sprintf(`"partition": {"method": %q, "keys": %q}, `, method, g.field())
		}
	}
	if g.Rand.IntN(5) == 0 {
		members += fmt.Sprintf(`"sort": %q, `, g.keys())
	}
	if g.Rand.IntN(7) == 0 {
		members += model.Pick(g.Rand, `"execution": "sequential", `, `"collect": "roundRobin", `,
			`"collect": {"method": "sortMerge", "keys": "a"}, `)
	}
	return members
}
