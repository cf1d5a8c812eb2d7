package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// selfJoinFinishes joins a stream to itself in every way, through caches far smaller than it.
func selfJoinFinishes(t *testing.T, count int, cacheBytes int64) {
	data := model.TableOf("id integer, text string", count, func(i int) model.Row {
		return model.Row{strconv.Itoa(i), fmt.Sprintf("%0200d", i)}
	})
	const fromMaster = `"on": ["id"], "masterPrefix": "m_", "select": ["id", {"field": "m_text", "as": "text"}]`
	const fromTable = `"on": ["id"], "return": [{"field": "text", "as": "found"}]`
	sources := harness.NewJob(t).Source("in", data)
	for _, j := range []*harness.Job{
		sources.Fresh().Node(`"name": "out", "type": "joiner", "master": "in", "detail": "in", %s`, fromMaster),
		sources.Fresh().
			Node(`"name": "out", "type": "joiner", "master": "in", "detail": "in", "sortedInput": true, %s`, fromMaster),
		sources.Fresh().Node(`"name": "late", "type": "sorter", "input": "in", "keys": "id"`).
			Node(`"name": "out", "type": "joiner", "master": "late", "detail": "in", "sortedInput": true, %s`, fromMaster),
		sources.Fresh().Node(`"name": "texts", "type": "lookup", "lookup": "in", %s`, fromTable).
			Node(`"name": "out", "type": "expression", "input": "in",
				"fields": [{"name": "text", "expression": ":LKP.texts(id)"}]`),
	} {
		out := j.Target("out").Run(harness.Setting{Workers: 3, CacheBytes: cacheBytes})
		harness.RequireSameText(t, data.CSV(), out.Output("out"), j.String())
	}
}

func TestSelfJoinLargerThanEveryBufferFinishes(t *testing.T) {
	selfJoinFinishes(t, 12_000, 8*harness.Starved)
}

// faultyJob has row errors in a source, an expression and a filter, at the ids that
// are 100, 200 and 300 above a multiple of 1500.
func faultyJob(t *testing.T, stopOnErrors int) *harness.Job {
	data := model.Counting(15_000)
	for i := 99; i < len(data.Rows); i += 1500 {
		data.Rows[i][1] = "bad"
	}
	j := harness.NewJob(t).Source("in", data).
		Node(`"name": "computed", "type": "expression", "input": "in",
			"fields": [{"name": "m", "expression": "1 / (MOD(id, 1500) - 200)"}]`).
		Node(`"name": "kept", "type": "filter", "input": "computed",
			"condition": "IIF(MOD(id, 1500) = 300, ERROR('no'), MOD(id, 2) = 1)"`).Target("kept")
	j.Session = fmt.Sprintf(`"stopOnErrors": %d`, stopOnErrors)
	return j
}

func TestRowErrorsCountInRowOrder(t *testing.T) {
	for _, limit := range []int{1, 2, 3, 16, 29} {
		j := faultyJob(t, limit)
		id := (limit-1)/3*1500 + ((limit-1)%3+1)*100
		want := []string{
			fmt.Sprintf(`^in: .*line %d,`, id+1), fmt.Sprintf(`^computed: .*id=%d,`, id), fmt.Sprintf(`^kept: .*id=%d,`, id),
		}[(limit-1)%3]
		for _, s := range []harness.Setting{{Workers: 1}, {Workers: 2}, {Workers: 7}, {Workers: 2, Partitions: 4}} {
			out := j.Try(s)
			require.Regexp(t, want, out.Error, "stopOnErrors %d with %s", limit, s)
			assert.Len(t, out.Events("row.rejected"), limit)
			assert.Empty(t, out.Files)
		}
	}
}

func TestEveryRowIsPassedOnFilteredOrRejected(t *testing.T) {
	j := faultyJob(t, 0).
		Node(`"name": "unique", "type": "sorter", "input": "kept", "keys": "m", "duplicates": "first"`).
		Target("unique")
	var firstRejects map[string]string
	for _, s := range harness.EveryWay {
		out := j.Run(s)
		assert.Equal(t, run.Rejected, out.Status)
		for name, want := range map[string][4]int64{
			"in": {15_000, 14_990, 0, 10}, "computed": {14_990, 14_980, 0, 10}, "kept": {14_980, 7500, 7470, 10},
			"unique": {7500, 750, 6750, 0}, "to_unique": {750, 750, 0, 0},
		} {
			n := out.Node(name)
			assert.Equal(t, want, [4]int64{n.RowsIn, n.RowsOut, n.Filtered, n.Rejected}, "%s with %s", name, s)
		}
		assert.Len(t, out.Rows("kept"), 7500)
		if firstRejects == nil {
			firstRejects = harness.ReadFolder(t, out.Rejects)
		}
		assert.Equal(t, firstRejects, harness.ReadFolder(t, out.Rejects), s)
	}
}

func TestRunningFunctionsSeeRowsInSequenceInEveryNode(t *testing.T) {
	const count = 30_000
	negative := model.TableOf("id integer, found bigint", 2000, func(i int) model.Row {
		return model.Row{strconv.Itoa(i - 2000), "0"}
	})
	const lookup = `"type": "lookup", "lookup": "none", "on": ["id"],
		"return": [{"field": "found", "default": "CUME(n)"}], "select": ["found"]`
	const aggregator = `"type": "aggregator", "groupBy": ["id"], "select": ["found"], "fields": [{"name": "found", "expression": `
	nodes := []string{
		lookup, lookup + `, "sortedInput": true`,
		aggregator + `"MAX(CUME(n))"}]`, aggregator + `"MAX(CUME(n))"}], "sortedInput": true`,
		aggregator + `"CUME(MAX(n))"}]`, aggregator + `"CUME(MAX(n))"}], "sortedInput": true`,
		aggregator + `"CUME(MAX(n))"}], "scope": "transaction"`,
	}
	j := harness.NewJob(t).Source("in", model.Counting(count), harness.Committing(100)...).Source("none", negative)
	for i, members := range nodes {
		j.Node(`"name": "n%d", "input": "in", %s`, i, members).Target(fmt.Sprint("n", i))
	}
	want := model.TableOf("found bigint", count, func(i int) model.Row {
		return model.Row{strconv.Itoa((i + 1) * (i + 2) / 2)}
	}).CSV()
	settings := []harness.Setting{
		{Workers: 7}, {Workers: 7, CacheBytes: 2 * harness.Starved}, {Workers: 2, Partitions: 3},
	}
	for _, s := range settings {
		out := j.Run(s)
		for i, members := range nodes {
			harness.RequireSameText(t, want, out.Output(fmt.Sprint("n", i)), "%s with %s", members, s)
		}
	}
}

func TestCancelledRunStopsAndChangesNothing(t *testing.T) {
	cause := errors.New("enough")
	for name, j := range spillingJobs(t) {
		total := int64(len(fileOperations(j)))
		for _, at := range []int64{0, 1, total / 5, total / 3, total / 2, total * 4 / 5} {
			ctx, cancel := context.WithCancelCause(t.Context())
			var count atomic.Int64
			if at == 0 {
				cancel(cause)
			}
			options := overOldTargets(j, 3, func(string, string) error {
				if count.Add(1) == at {
					cancel(cause)
				}
				return nil
			})
			out := harness.RunText(ctx, t, j.String(), options)
			cancel(nil)
			require.ErrorIs(t, out.Err, cause, "%s, at operation %d of %d", name, at, total)
			assert.Equal(t, run.Interrupted, out.Status)
			assert.Equal(t, oldTargets, out.Files)
			assert.Equal(t, "interrupted", out.Events("session.end")[0]["status"])
		}
	}
}

// A filter leaves some transactions empty. They still end, and pair up, in each node.
func TestEmptyTransactionsAreKept(t *testing.T) {
	const count, size = 12_000, 40
	isKept := func(id int) bool { return id%120 > 50 && (id < 2000 || id > 11_000) && id < 11_900 }
	var want []model.Row
	for start := 1; start <= count; start += size {
		kept := 0
		for id := start; id < start+size; id++ {
			if isKept(id) {
				kept++
			}
		}
		want = append(want, model.Row{strconv.Itoa(kept)})
	}
	const scoped, lookup = `, "scope": "transaction"`, `"type": "lookup", "input": "some", "lookup": "other", `
	const joiner = `"type": "joiner", "on": ["id"], "masterPrefix": "m_"` + scoped
	nodes := []string{
		`"type": "sorter", "input": "some", "keys": "n DESC"` + scoped,
		`"type": "sorter", "input": "some", "keys": [{"field": "id", "mode": "previouslySorted"}, "n"]` + scoped,
		`"type": "aggregator", "input": "some", "groupBy": ["id"]` + scoped,
		`"type": "aggregator", "input": "some", "groupBy": ["id"], "method": "merge"` + scoped,
		`"type": "aggregator", "input": "some", "groupBy": ["id"], "fields": [{"name": "m", "expression": "MEDIAN(n)"}]` + scoped,
		joiner + `, "master": "in", "detail": "some"`,
		joiner + `, "master": "some", "detail": "in", "sortedInput": true`,
		joiner + `, "master": "other", "detail": "some"`,
		joiner + `, "master": "other", "detail": "some", "sortedInput": true`,
		joiner + `, "master": "other", "detail": "some", "method": "merge"`,
		lookup + `"on": ["id"]`,
		lookup + `"on": ["id"], "sortedInput": true`,
		lookup + `"on": ["id"], "dynamic": {}`,
		lookup + `"on": [{"lookup": "id", "op": ">=", "input": "id"}], "return": [{"field": "n", "as": "m", "default": "0"}]`,
		`"type": "expression", "input": "some", "variables": [{"name": "v", "type": "bigint", "expression": "v + 1"}]`,
	}
	if harness.HasSortProgram() {
		nodes = append(nodes, nodes[0]+`, "utility": "unix"`)
	}
	j := harness.NewJob(t).Source("in", model.Counting(count), harness.Committing(size)...).
		Source("other", model.Counting(count)).
		Node(`"name": "some", "type": "filter", "input": "in",
			"condition": "MOD(id, 120) > 50 AND (id < 2000 OR id > 11000) AND id < 11900"`)
	for i, members := range nodes {
		j.Node(`"name": "n%d", %s`, i, members).Target(fmt.Sprint("counts", i)).
			Node(`"name": "counts%d", "type": "aggregator", "input": "n%[1]d",
				"fields": [{"name": "n", "expression": "COUNT(*)"}]%s`, i, scoped)
	}
	for _, s := range harness.EveryWay {
		out := j.Run(s)
		for i, members := range nodes {
			harness.RequireSameRows(t, want, out.Rows(fmt.Sprint("counts", i)), "%s with %s", members, s)
		}
	}
}
