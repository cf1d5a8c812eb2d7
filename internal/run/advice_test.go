package run

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

// digested returns the run as `riffle log` reads it.
func (o outcome) digested() *history.Run {
	run, err := history.Load(o.Log)
	require.NoError(o.t, err)
	return run
}

// advice returns each finding and cure by "kind node".
func (o outcome) advice() map[string]string {
	texts := map[string]string{}
	for _, a := range o.digested().Advice() {
		texts[a.Kind+" "+a.Node] = a.Finding + " " + a.Cure
	}
	return texts
}

// requireDeclared holds a line of a log against the list of events, from which the manual is made.
func requireDeclared(t *testing.T, line logLine) {
	i := slices.IndexFunc(sessionlog.Events, func(e *sessionlog.Event) bool { return e.Name == line["event"] })
	require.GreaterOrEqual(t, i, 0, "the event of %v is not declared", line)
	for name := range line {
		if !slices.Contains([]string{"time", "level", "msg", "event", "node", "partition"}, name) && !slices.Contains(sessionlog.Events[i].Fields, name) {
			require.FailNow(t, "a field is not declared", "%s in %v", name, line)
		}
	}
}

func TestTheAdvisedCacheAvoidsTheSpillAndIsNearTheLeastThatDoes(t *testing.T) {
	const rows = 150_000
	r := seeded(1)
	keys := r.Perm(rows)
	sources := newJob(t).source("a", tableOf("k bigint, v string", rows, func(i int) row {
		return row{strconv.Itoa(keys[i]), strings.Repeat("v", 20+r.IntN(40))}
	})).source("b", tableOf("k bigint", 100, func(i int) row { return row{strconv.Itoa(i)} }))
	for kind, members := range map[string]string{
		"sorter":     `"input": "a", "keys": "k"`,
		"aggregator": `"input": "a", "groupBy": ["k"], "fields": [{"name": "n", "expression": "COUNT(*)"}, {"name": "m", "expression": "MAX(v)"}]`,
		"joiner":     `"master": "a", "detail": "b", "on": ["k"]`,
		"lookup":     `"lookup": "a", "input": "b", "on": ["k"], "return": ["v"]`,
	} {
		t.Run(kind, func(t *testing.T) {
			j := sources.fresh().node(`"name": "n", "type": %q, %s`, kind, members)
			j.t = t
			spilled := func(cacheBytes int64) int64 {
				return j.run(setting{workers: 2, cacheBytes: cacheBytes}).node("n").SpillBytes
			}
			first := j.run(setting{workers: 2, cacheBytes: 2 << 20})
			advised := first.digested().Node("n").CacheToAvoidSpill
			assert.Contains(t, first.advice()["spill n"], fmt.Sprintf("cacheSize of %dMB", advised>>20))
			assert.Zero(t, spilled(advised), "at the advised %d", advised)
			assert.Positive(t, spilled(advised*3/4), "at three quarters of the advised %d", advised)
		})
	}
}

func TestAdviceFollowsWhatWasMeasured(t *testing.T) {
	const rows = 3000
	run := func(keyAt func(i int) int) map[string]string {
		return newJob(t).source("a", tableOf("k integer", rows, func(i int) row { return row{strconv.Itoa(keyAt(i))} })).
			node(`"name": "s", "type": "sorter", "input": "a", "keys": "k"`).
			node(`"name": "l", "type": "lookup", "input": "a", "lookup": "a", "on": ["k"], "return": [{"field": "k", "as": "found"}]`).
			node(`"name": "p", "type": "copy", "input": "a", "partition": {"method": "modulus", "keys": ["k"]}`).
			run(setting{workers: 2, partitions: 3}).advice()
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
	run := newJob(t).source("a", tableOf("k integer", rows, func(i int) row { return row{strconv.Itoa(i * 7 % rows)} })).
		node(`"name": "r", "type": "router", "input": "a", "groups": [{"name": "low", "condition": "k < 1000"}]`).
		node(`"name": "s", "type": "sorter", "input": "r.default", "keys": "k"`).target("r.low", "s").
		run(setting{workers: 2, cacheBytes: starved}).digested()
	assert.Equal(t, []sessionlog.Link{{From: "r", Label: "low", Rows: new(int64(1000))}}, run.Node("to_r_low").Inputs)
	assert.Equal(t, []sessionlog.Link{{From: "r", Label: "default", Rows: new(int64(rows - 1000))}}, run.Node("s").Inputs)
	phases := map[string]bool{}
	for _, phase := range run.Node("s").Phases {
		phases[phase.Name] = true
		assert.LessOrEqual(t, phase.Start, phase.End)
		assert.LessOrEqual(t, phase.End, run.Seconds)
	}
	assert.Equal(t, map[string]bool{sessionlog.Filling: true, sessionlog.Spilling: true, sessionlog.Merging: true, sessionlog.Emitting: true}, phases)
}
