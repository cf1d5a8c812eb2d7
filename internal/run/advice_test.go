package run_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
	"github.com/riffle/riffle/internal/tools/history"
)

// digested returns the run as `riffle log` reads it.
func digested(t *testing.T, o harness.Outcome) *history.Run {
	run, err := history.Load(o.Log)
	require.NoError(t, err)
	return run
}

// advice returns each finding and cure by "kind node".
func advice(t *testing.T, o harness.Outcome) map[string]string {
	texts := map[string]string{}
	for _, a := range digested(t, o).Advice() {
		texts[a.Kind+" "+a.Node] = a.Finding + " " + a.Cure
	}
	return texts
}

func TestTheAdvisedCacheAvoidsTheSpillAndIsNearTheLeastThatDoes(t *testing.T) {
	const rows = 150_000
	r := model.Seeded(1)
	keys := r.Perm(rows)
	sources := harness.NewJob(t).Source("a", model.TableOf("k bigint, v string", rows, func(i int) model.Row {
		return model.Row{strconv.Itoa(keys[i]), strings.Repeat("v", 20+r.IntN(40))}
	})).Source("b", model.TableOf("k bigint", 100, func(i int) model.Row { return model.Row{strconv.Itoa(i)} }))
	for kind, members := range map[string]string{
		"sorter": `"input": "a", "keys": "k"`,
		"aggregator": `"input": "a", "groupBy": ["k"],
			"fields": [{"name": "n", "expression": "COUNT(*)"}, {"name": "m", "expression": "MAX(v)"}]`,
		"joiner": `"master": "a", "detail": "b", "on": ["k"]`,
		"lookup": `"lookup": "a", "input": "b", "on": ["k"], "return": ["v"]`,
	} {
		t.Run(kind, func(t *testing.T) {
			j := sources.Fresh().Node(`"name": "n", "type": %q, %s`, kind, members)
			j.T = t
			spilled := func(cacheBytes int64) int64 {
				return j.Run(harness.Setting{Workers: 2, CacheBytes: cacheBytes}).Node("n").SpillBytes
			}
			first := j.Run(harness.Setting{Workers: 2, CacheBytes: 2 << 20})
			advised := digested(t, first).Node("n").CacheToAvoidSpill
			assert.Contains(t, advice(t, first)["spill n"], fmt.Sprintf("cacheSize of %dMB", advised>>20))
			assert.Zero(t, spilled(advised), "at the advised %d", advised)
			assert.Positive(t, spilled(advised*3/4), "at three quarters of the advised %d", advised)
		})
	}
}

func TestAdviceFollowsWhatWasMeasured(t *testing.T) {
	const rows = 3000
	run := func(keyAt func(i int) int) map[string]string {
		data := model.TableOf("k integer", rows, func(i int) model.Row { return model.Row{strconv.Itoa(keyAt(i))} })
		out := harness.NewJob(t).Source("a", data).
			Node(`"name": "s", "type": "sorter", "input": "a", "keys": "k"`).
			Node(`"name": "l", "type": "lookup", "input": "a", "lookup": "a", "on": ["k"],
				"return": [{"field": "k", "as": "found"}]`).
			Node(`"name": "p", "type": "copy", "input": "a", "partition": {"method": "modulus", "keys": ["k"]}`).
			Run(harness.Setting{Workers: 2, Partitions: 3})
		return advice(t, out)
	}
	troubled := run(func(i int) int { return i / 2 * 3 })
	assert.Contains(t, troubled["presorted s"], "3,000 rows were in order already")
	assert.Contains(t, troubled["duplicates l"], "1,500 of the 3,000 rows")
	assert.Contains(t, troubled["skew p"], "got 3,000 of 3,000 rows, 3.0 times")

	for kind := range run(func(i int) int { return i * 7 % rows }) {
		assert.Regexp(t, "^time ", kind)
	}
}

func TestTheLogHoldsTheRowsOnEachLinkAndEachNodesPhases(t *testing.T) {
	const rows = 9000
	data := model.TableOf("k integer", rows, func(i int) model.Row { return model.Row{strconv.Itoa(i * 7 % rows)} })
	out := harness.NewJob(t).Source("a", data).
		Node(`"name": "r", "type": "router", "input": "a", "groups": [{"name": "low", "condition": "k < 1000"}]`).
		Node(`"name": "s", "type": "sorter", "input": "r.default", "keys": "k"`).Target("r.low", "s").
		Run(harness.Setting{Workers: 2, CacheBytes: harness.Starved})
	run := digested(t, out)
	assert.Equal(t, []sessionlog.Link{{From: "r", Label: "low", Rows: new(int64(1000))}}, run.Node("to_r_low").Inputs)
	assert.Equal(t, []sessionlog.Link{{From: "r", Label: "default", Rows: new(int64(rows - 1000))}}, run.Node("s").Inputs)
	phases := map[string]bool{}
	for _, phase := range run.Node("s").Phases {
		phases[phase.Name] = true
		assert.LessOrEqual(t, phase.Start, phase.End)
		assert.LessOrEqual(t, phase.End, run.Seconds)
	}
	assert.Equal(t, map[string]bool{
		sessionlog.Filling: true, sessionlog.Spilling: true, sessionlog.Merging: true, sessionlog.Emitting: true,
	}, phases)
}
