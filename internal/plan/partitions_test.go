package plan_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// provenOrders gives what the plan claims of each target's rows. Where it claims an
// order of each partition or transaction, a node is added that checks it as they run.
func provenOrders(g *harness.RandomJob, s harness.Setting) map[string]operator.Stream {
	p, findings := g.Bind(s)
	require.False(g.T, findings.HasErrors(), "%v\n%s", findings, g)
	claims := map[string]operator.Stream{}
	for _, n := range p.Nodes {
		if n.Role == operator.Target {
			claims[n.Parts[0].Inputs[0].Name] = n.Parts[0].Inputs[0].Stream
		}
		for _, out := range n.Parts[0].Leaving {
			if n.Serves == nil && len(out.Order) > 0 && slices.Contains(g.Streams, out.Name) {
				key := out.Order[0]
				g.Node(`"name": "check %s", "type": "sorter", "input": %[1]q, "scope": %q,
					"keys": [{"field": %q, "order": %q, "nulls": %q, "mode": "previouslySorted"}]`,
					out.Name, model.Either(out.OrderRestarts, "transaction", "allInput"), out.Schema[key.Column].Name,
					model.Either(key.Descending, "desc", "asc"), model.Either(key.NullsFirst, "first", "last"))
			}
		}
	}
	return claims
}

func byKeys(keys []column.Key) func(a, b model.Row) int {
	return func(a, b model.Row) (order int) {
		for _, key := range keys {
			next := model.ByColumn("integer", key.Column)(a, b)
			hasNull := a[key.Column] == model.Null || b[key.Column] == model.Null
			if hasNull && key.NullsFirst || !hasNull && key.Descending {
				next = -next
			}
			order = cmp.Or(order, next)
		}
		return order
	}
}

// finish fails a run that hangs, where the test's own limit would not say which.
func finish(g *harness.RandomJob, s harness.Setting) harness.Outcome {
	ctx, cancel := context.WithTimeout(g.T.Context(), time.Minute)
	defer cancel()
	out := harness.RunText(ctx, g.T, g.String(), g.Options(s))
	require.NoError(g.T, out.Err, "with %s:\n%s", s, g)
	return out
}

func checkRandomJob(t *testing.T, seed, rows int) {
	g := harness.NewRandomJob(t, seed, rows, false)
	partitions := model.Pick(g.Rand, 1, 2, 3, 5)
	claims := provenOrders(g, harness.Setting{Partitions: partitions})
	first := finish(g, harness.Setting{Workers: 1, Partitions: partitions})
	workers := model.Pick(g.Rand, 2, 7)
	other := finish(g, harness.Setting{Workers: workers, Partitions: partitions, CacheBytes: int64(partitions) * harness.Starved})
	for name, claim := range claims {
		harness.RequireSameText(t, first.Output(name), other.Output(name), "%s of\n%s", name, g)
		if !claim.OrderRestarts || !claim.HasCommits {
			isSorted := slices.IsSortedFunc(first.Rows(name), byKeys(claim.Order))
			require.True(t, isSorted, "%s is not in its proven order:\n%s", name, g)
		}
		if g.Grouped[name] && !g.HasEntire {
			groups := slices.CompactFunc(model.AsBag(first.Rows(name)), func(a, b model.Row) bool { return a[0] == b[0] })
			require.Len(t, first.Rows(name), len(groups), "%s splits a key:\n%s", name, g)
		}
	}
}

func TestRandomPartitionedMappingsEndWithOneResultInTheProvenOrder(t *testing.T) {
	for seed := range 25 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkRandomJob(t, seed, 1500) })
	}
}

func TestPartitionedNodesGiveTheRowsOfOnePartition(t *testing.T) {
	const (
		sum  = `"type": "aggregator", "groupBy": ["g"], "fields": [{"name": "s", "expression": "SUM(v)"}]`
		join = `"type": "joiner", "on": [{"master": "k", "detail": "v"}]`
		find = `"type": "lookup", "on": [{"lookup": "k", "input": "v"}], "return": ["w"]`
	)
	masters := model.TableOf("k decimal(9,2), w integer", 300, func(i int) model.Row {
		return model.Row{model.OrdinaryValue("decimal(9,2)", i), strconv.Itoa(i)}
	})
	j := harness.NewJob(t).Source("in", model.Keyed(1, 5000, 120)).Source("m", masters).
		Node(`"name": "dealt", "type": "copy", "input": "in", "partition": "roundRobin"`).
		Node(`"name": "by_v", "type": "copy", "input": "in", "partition": {"method": "hash", "keys": "v"}, "sort": "v"`).
		Node(`"name": "dealt_sorted", "type": "sorter", "input": "dealt", "keys": "g"`).
		Node(`"name": "m_by_k", "type": "copy", "input": "m", "partition": {"method": "hash", "keys": "k"}, "sort": "k"`).
		Node(`"name": "m_entire", "type": "copy", "input": "m", "partition": "entire"`).
		Node(`"name": "called", "type": "lookup", "lookup": "m_by_k", "on": ["k"], "return": ["w"]`)
	nodes := []string{
		`"type": "sorter", "input": "dealt", "distinct": true, "keys": "g", "select": ["id"]`,
		`"type": "sorter", "input": "in", "keys": "g", "caseSensitive": false, "duplicates": "last",
			"partition": {"method": "hash", "keys": "g"}`,
		`"type": "sorter", "input": "dealt", "keys": "g", "keyChangeField": "first", "select": ["g", "first"]`,
		sum + `, "input": "in", "partition": "hash"`,
		sum + `, "input": "in", "partition": "range", "method": "merge"`,
		sum + `, "input": "by_v"`,
		sum + `, "input": "dealt_sorted", "sortedInput": true`,
		`"type": "aggregator", "input": "dealt", "fields": [{"name": "s", "expression": "SUM(v)"}]`,
		join + `, "master": "m", "detail": "in", "joinType": "full", "partition": {"method": "hash", "keys": "k"}`,
		join + `, "master": "m", "detail": "in", "joinType": "right", "partition": "hash", "method": "merge"`,
		join + `, "master": "m_by_k", "detail": "by_v", "joinType": "full", "sortedInput": true`,
		join + `, "master": "m_by_k", "detail": "in"`,
		join + `, "master": "m_entire", "detail": "dealt", "partition": "hash"`,
		join + `, "master": "m_entire", "detail": "dealt", "joinType": "full", "execution": "sequential"`,
		`"type": "joiner", "master": "m", "detail": "in", "partition": "hash",
			"on": [{"master": "w", "detail": "v"}, {"master": "k", "detail": "v"}]`,
		join + `, "master": "m", "detail": "dealt", "joinType": "left"`,
		join + `, "master": "m_entire", "detail": "dealt", "joinType": "left"`,
		join + `, "master": "m_entire", "detail": "in"`,
		find + `, "lookup": "m", "input": "dealt"`,
		find + `, "lookup": "m_entire", "input": "dealt"`,
		find + `, "lookup": "m_entire", "input": "in"`,
		find + `, "lookup": "m_by_k", "input": "by_v", "sortedInput": true`,
		find + `, "lookup": "m", "input": "in", "partition": "hash",
			"dynamic": {"fields": [{"lookup": "w", "input": "id"}], "onMatch": "update"}`,
		`"type": "expression", "input": "dealt", "fields": [{"name": "w", "expression": ":LKP.called(v)"}]`,
		`"type": "rank", "input": "dealt", "groupBy": ["g"], "keys": "v, id", "count": 2`,
		`"type": "rank", "input": "dealt", "keys": "v, id", "count": 2`,
		`"type": "removeDuplicates", "input": "dealt", "keys": "g", "select": ["g"]`,
		`"type": "union", "inputs": ["dealt", "in", "by_v"]`,
		`"type": "union", "inputs": ["dealt", "in"], "mode": "sortMerge", "keys": "v",
			"partition": {"method": "modulus", "keys": "id"}`,
	}
	for i, node := range nodes {
		j.Node(`"name": "n%d", %s`, i, node).Target(fmt.Sprintf("n%d", i))
	}
	one := j.Run(harness.Setting{Partitions: 1})
	outcomes := []harness.Outcome{j.RunAll(harness.InPartitions(3)...), j.Run(harness.Setting{Workers: 2, Partitions: 4})}
	for _, many := range outcomes {
		assert.Empty(t, many.Warnings)
		for i, node := range nodes {
			name := fmt.Sprintf("n%d", i)
			require.NotEmpty(t, one.Rows(name), node)
			harness.RequireSameRows(t, model.AsBag(one.Rows(name)), model.AsBag(many.Rows(name)), node)
		}
	}
}
