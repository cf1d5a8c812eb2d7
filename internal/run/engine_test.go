package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// counting has rows whose id and n both count from 1.
func counting(count int) table {
	return tableOf("id integer, n integer", count, func(i int) row { return row{strconv.Itoa(i + 1), strconv.Itoa(i + 1)} })
}

// selfJoinFinishes joins a stream to itself in every way, through caches far smaller than it.
func selfJoinFinishes(t *testing.T, count int, cacheBytes int64) {
	data := tableOf("id integer, text string", count, func(i int) row { return row{strconv.Itoa(i), fmt.Sprintf("%0200d", i)} })
	const fromMaster, fromTable = `"on": ["id"], "masterPrefix": "m_", "select": ["id", {"field": "m_text", "as": "text"}]`, `"on": ["id"], "return": [{"field": "text", "as": "found"}]`
	sources := newJob(t).source("in", data)
	for _, j := range []*job{
		sources.fresh().node(`"name": "out", "type": "joiner", "master": "in", "detail": "in", %s`, fromMaster),
		sources.fresh().node(`"name": "out", "type": "joiner", "master": "in", "detail": "in", "sortedInput": true, %s`, fromMaster),
		sources.fresh().node(`"name": "late", "type": "sorter", "input": "in", "keys": "id"`).
			node(`"name": "out", "type": "joiner", "master": "late", "detail": "in", "sortedInput": true, %s`, fromMaster),
		sources.fresh().node(`"name": "texts", "type": "lookup", "lookup": "in", %s`, fromTable).
			node(`"name": "out", "type": "expression", "input": "in", "fields": [{"name": "text", "expression": ":LKP.texts(id)"}]`),
	} {
		requireSameText(t, data.csv(), j.target("out").run(setting{workers: 3, cacheBytes: cacheBytes}).output("out"), j.String())
	}
}

func TestSelfJoinLargerThanEveryBufferFinishes(t *testing.T) { selfJoinFinishes(t, 12_000, 8*starved) }

// faultyJob has row errors in a source, an expression and a filter, at the ids that
// are 100, 200 and 300 above a multiple of 1500.
func faultyJob(t *testing.T, stopOnErrors int) *job {
	data := counting(15_000)
	for i := 99; i < len(data.rows); i += 1500 {
		data.rows[i][1] = "bad"
	}
	j := newJob(t).source("in", data).
		node(`"name": "computed", "type": "expression", "input": "in", "fields": [{"name": "m", "expression": "1 / (MOD(id, 1500) - 200)"}]`).
		node(`"name": "kept", "type": "filter", "input": "computed", "condition": "IIF(MOD(id, 1500) = 300, ERROR('no'), MOD(id, 2) = 1)"`).target("kept")
	j.session = fmt.Sprintf(`"stopOnErrors": %d`, stopOnErrors)
	return j
}

func TestRowErrorsCountInRowOrder(t *testing.T) {
	for _, limit := range []int{1, 2, 3, 16, 29} {
		j, id := faultyJob(t, limit), (limit-1)/3*1500+((limit-1)%3+1)*100
		want := []string{fmt.Sprintf(`^in: .*line %d,`, id+1), fmt.Sprintf(`^computed: .*id=%d,`, id), fmt.Sprintf(`^kept: .*id=%d,`, id)}[(limit-1)%3]
		for _, s := range []setting{{workers: 1}, {workers: 2}, {workers: 7}, {workers: 2, partitions: 4}} {
			out := j.try(s)
			require.Regexp(t, want, out.Error, "stopOnErrors %d with %s", limit, s)
			assert.Len(t, out.events("row.rejected"), limit)
			assert.Empty(t, out.files)
		}
	}
}

func TestEveryRowIsPassedOnFilteredOrRejected(t *testing.T) {
	j := faultyJob(t, 0).node(`"name": "unique", "type": "sorter", "input": "kept", "keys": "m", "duplicates": "first"`).target("unique")
	var firstRejects map[string]string
	for _, s := range everyWay {
		out := j.run(s)
		assert.Equal(t, Rejected, out.Status)
		for name, want := range map[string][4]int64{
			"in": {15_000, 14_990, 0, 10}, "computed": {14_990, 14_980, 0, 10}, "kept": {14_980, 7500, 7470, 10}, "unique": {7500, 750, 6750, 0}, "to_unique": {750, 750, 0, 0},
		} {
			n := out.node(name)
			assert.Equal(t, want, [4]int64{n.RowsIn, n.RowsOut, n.Filtered, n.Rejected}, "%s with %s", name, s)
		}
		assert.Len(t, out.rows("kept"), 7500)
		if firstRejects == nil {
			firstRejects = readFolder(t, out.Rejects)
		}
		assert.Equal(t, firstRejects, readFolder(t, out.Rejects), s)
	}
}

func TestVariablesSeeRowsInSequence(t *testing.T) {
	const count = 20_000
	j := newJob(t).source("in", counting(count)).node(`"name": "out", "type": "expression", "input": "in", "variables": [
		{"name": "before", "type": "string", "expression": "this"},
		{"name": "this", "type": "string", "initial": "'start'", "expression": "'row ' || id"},
		{"name": "total", "type": "bigint", "expression": "total + n"},
		{"name": "checked", "type": "integer", "expression": "IIF(MOD(id, 4096) = 0, ERROR('no'), checked + 1)"},
		{"name": "tail", "type": "string", "expression": "SUBSTR(tail || MOD(id, 10), -3)", "initial": "'000'"}],
		"fields": [{"name": "a", "expression": "before"}, {"name": "b", "expression": "total"}, {"name": "c", "expression": "checked"},
		{"name": "d", "expression": "tail"}, {"name": "e", "expression": "CUME(n)"}], "drop": ["id", "n"]`).target("out")
	j.session = `"stopOnErrors": 0`
	var want []row
	before, tail, total := "start", "000", 0
	for id := 1; id <= count; id++ {
		if id%4096 != 0 {
			total, tail = total+id, tail[1:]+strconv.Itoa(id%10)
			want, before = append(want, row{before, strconv.Itoa(total), strconv.Itoa(len(want) + 1), tail, strconv.Itoa(total)}), fmt.Sprint("row ", id)
		}
	}
	requireSameRows(t, want, j.runAll(everyWay...).rows("out"))
}

func TestRunningFunctionsSeeRowsInSequenceInEveryNode(t *testing.T) {
	const count = 30_000
	negative := tableOf("id integer, found bigint", 2000, func(i int) row { return row{strconv.Itoa(i - 2000), "0"} })
	const lookup = `"type": "lookup", "lookup": "none", "on": ["id"], "return": [{"field": "found", "default": "CUME(n)"}], "select": ["found"]`
	const aggregator = `"type": "aggregator", "groupBy": ["id"], "select": ["found"], "fields": [{"name": "found", "expression": `
	nodes := []string{
		lookup, lookup + `, "sortedInput": true`,
		aggregator + `"MAX(CUME(n))"}]`, aggregator + `"MAX(CUME(n))"}], "sortedInput": true`,
		aggregator + `"CUME(MAX(n))"}]`, aggregator + `"CUME(MAX(n))"}], "sortedInput": true`, aggregator + `"CUME(MAX(n))"}], "scope": "transaction"`,
	}
	j := newJob(t).source("in", counting(count), committing(100)...).source("none", negative)
	for i, members := range nodes {
		j.node(`"name": "n%d", "input": "in", %s`, i, members).target(fmt.Sprint("n", i))
	}
	want := tableOf("found bigint", count, func(i int) row { return row{strconv.Itoa((i + 1) * (i + 2) / 2)} }).csv()
	for _, s := range []setting{{workers: 7}, {workers: 7, cacheBytes: 2 * starved}, {workers: 2, partitions: 3}} {
		out := j.run(s)
		for i, members := range nodes {
			requireSameText(t, want, out.output(fmt.Sprint("n", i)), "%s with %s", members, s)
		}
	}
}

func TestRunsAtOnceShareAHomeAndAWorkDirectory(t *testing.T) {
	data := randomTable(seeded(1), "id integer, k string", 5000, spread{distinct: 500})
	j := newJob(t).source("in", data).node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "k"`).target("sorted")
	shared, results, folders := j.options(setting{cacheBytes: starved}), make([]*Result, 4), make([]string, 4)
	var running, spilling sync.WaitGroup
	for i := range results {
		options, m := shared, parseMapping(t, j.String())
		options.TargetDirectory = t.TempDir()
		// Each stops at its first spill file until all have one.
		spilling.Add(1)
		meet := sync.OnceFunc(func() {
			spilling.Done()
			spilling.Wait()
		})
		options.Tuning.FileHook = func(operation, path string) error {
			if operation == "write" && strings.HasSuffix(path, ".spill") {
				meet()
			}
			return nil
		}
		folders[i] = options.TargetDirectory
		defer func() { assert.Equal(t, Succeeded, results[i].Status, results[i].Error) }()
		running.Go(func() {
			defer meet()
			results[i], _ = Run(t.Context(), m, options)
		})
	}
	running.Wait()
	var logs []string
	for i, folder := range folders {
		requireSameText(t, table{data.fields, sortedBy(data.rows, ascendingKeys(data, "k"))}.csv(), readFolder(t, folder)["sorted.csv"])
		logs = append(logs, results[i].Log)
	}
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(logs))), len(results))
	assert.Empty(t, readFolder(t, shared.WorkDirectories[0]))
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
			out := runText(ctx, t, j.String(), options)
			cancel(nil)
			require.ErrorIs(t, out.err, cause, "%s, at operation %d of %d", name, at, total)
			assert.Equal(t, Interrupted, out.Status)
			assert.Equal(t, oldTargets, out.files)
			assert.Equal(t, "interrupted", out.events("session.end")[0]["status"])
		}
	}
}
