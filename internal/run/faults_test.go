package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// spillingJobs has a job for each way of spilling. Each writes oldTargets' files.
func spillingJobs(t *testing.T) map[string]*job {
	data := randomTable(seeded(1), "id integer, k string, hot integer", 500, spread{distinct: 400})
	for _, r := range data.rows {
		r[2] = "1"
	}
	sources, jobs := newJob(t).source("in", data).source("two", newTable("hot integer", row{"1"}, row{"1"})), map[string]*job{}
	const returned = `"return": [{"field": "id", "as": "found"}]`
	for name, members := range map[string]string{
		"sort":      `"type": "sorter", "input": "in", "keys": "k"`,
		"groups":    `"type": "sorter", "input": "in", "keys": [{"field": "hot", "mode": "previouslySorted"}, "k"]`,
		"aggregate": `"type": "aggregator", "input": "in", "groupBy": ["k"], "fields": [{"name": "n", "expression": "SUM(id)"}]`,
		"median":    `"type": "aggregator", "input": "in", "groupBy": ["hot"], "fields": [{"name": "n", "expression": "MEDIAN(id)"}]`,
		"join":      `"type": "joiner", "master": "in", "detail": "in", "on": ["k"], "masterPrefix": "m_", "joinType": "full"`,
		"merge":     `"type": "joiner", "master": "in", "detail": "two", "on": ["hot"], "sortedInput": true`,
		"lookup":    `"type": "lookup", "lookup": "in", "input": "in", "on": ["k"], ` + returned,
		"range":     `"type": "lookup", "lookup": "in", "input": "two", "on": [{"lookup": "id", "op": ">", "input": "hot"}], "multipleMatch": "all", ` + returned,
		"dynamic":   `"type": "lookup", "lookup": "in", "input": "in", "on": ["k"], "dynamic": {}, ` + returned,
	} {
		jobs[name] = sources.fresh().node(`"name": "out", %s`, members).target("in", "out")
	}
	jobs["called"] = sources.fresh().node(`"name": "ids", "type": "lookup", "lookup": "in", "on": ["id"], "return": ["k"]`).
		node(`"name": "out", "type": "expression", "input": "in", "fields": [{"name": "k", "expression": ":LKP.ids(id)", "onError": "'hidden'"}]`).target("in", "out")
	return jobs
}

var oldTargets = map[string]string{"in.csv": "old rows\n", "out.csv": "older rows\n"}

// overOldTargets returns the options of a run that spills, and replaces oldTargets.
func overOldTargets(j *job, workers int, hook func(operation, path string) error) Options {
	options := j.options(setting{workers: workers, cacheBytes: starved / 4})
	options.Tuning.FileHook = hook
	for name, text := range oldTargets {
		require.NoError(j.t, os.WriteFile(filepath.Join(options.TargetDirectory, name), []byte(text), 0o600))
	}
	return options
}

// fileOperations lists those of a run that succeeds, as "write .spill" or "sync .csv".
func fileOperations(j *job) (operations []string) {
	var mu sync.Mutex
	out := runText(j.t.Context(), j.t, j.String(), overOldTargets(j, 1, func(operation, path string) error {
		mu.Lock()
		defer mu.Unlock()
		operations = append(operations, operation+" "+filepath.Ext(path))
		return nil
	}))
	require.NoError(j.t, out.err)
	require.Contains(j.t, operations, "read .spill", j.String())
	return operations
}

// atOperation returns a hook that acts on the nth operation of one kind, from 1,
// and something that reports whether it has.
func atOperation(kind string, n int, act func(path string) error) (hook func(operation, path string) error, hasActed func() bool) {
	var count atomic.Int64
	return func(operation, path string) error {
		if operation+" "+filepath.Ext(path) == kind && count.Add(1) == int64(n) {
			return act(path)
		}
		return nil
	}, func() bool { return count.Load() >= int64(n) }
}

// eachOperation calls visit for every operation of a job, or for about most of each
// kind, evenly spaced, with the first and the last.
func eachOperation(t *testing.T, most int, visit func(j *job, kind string, n int)) {
	for name, j := range spillingJobs(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j.t = t
			counts := map[string]int{}
			for _, kind := range fileOperations(j) {
				counts[kind]++
			}
			for kind, count := range counts {
				for n := 1; n <= count; n++ {
					if (n-1)%(count/most+1) == 0 || n == count {
						visit(j, kind, n)
					}
				}
			}
		})
	}
}

// failedOperationLosesNothing leaves the budget and the scratch files for runText to check.
func failedOperationLosesNothing(j *job, kind string, n int) {
	t, fault := j.t, errors.New("the disk is on fire")
	hook, hasFailed := atOperation(kind, n, func(string) error { return fault })
	out := runText(t.Context(), t, j.String(), overOldTargets(j, 1+n%2, hook))
	place := fmt.Sprintf("failing %q number %d", kind, n)
	if !hasFailed() {
		require.NoError(t, out.err, place) // How much a queue spills depends on timing.
		return
	}
	require.ErrorIs(t, out.err, fault, place)
	assert.Equal(t, Failed, out.Status)
	assert.Regexp(t, `^\w+: [^\n]*the disk is on fire[^\n]*$`, out.Error, place)
	assert.Equal(t, 1, strings.Count(out.Error, fault.Error()), "%s: %s", place, out.Error)
	assert.NotContains(t, out.Error, "internal error", place)
	if kind == "rename .csv" && n > 1 {
		assert.Contains(t, out.Error, "already published: to_in")
		out.files["in.csv"] = oldTargets["in.csv"]
	}
	require.Equal(t, oldTargets, out.files, place)
}

func TestFailedFileOperationLosesNothing(t *testing.T) {
	eachOperation(t, 6, failedOperationLosesNothing)
}

// flippedByteIsNoticed changes every frame of a spill file just before it is read.
func flippedByteIsNoticed(j *job, kind string, n int) {
	if kind != "read .spill" {
		return
	}
	hook, hasFlipped := atOperation(kind, n, func(path string) error {
		data, err := os.ReadFile(path)
		for i := n % 5; i < len(data); i += 5 {
			data[i] ^= 0x10
		}
		return errors.Join(err, os.WriteFile(path, data, 0o600))
	})
	if out := runText(j.t.Context(), j.t, j.String(), overOldTargets(j, 1, hook)); hasFlipped() {
		require.Regexp(j.t, `^\w+: [^\n]*the spill file \S+ is damaged near byte \d+: [^\n]*$`, out.Error, "read number %d", n)
		require.Equal(j.t, oldTargets, out.files)
	}
}

func TestDamagedSpillFileIsNoticed(t *testing.T) { eachOperation(t, 3, flippedByteIsNoticed) }

func TestOneFlippedBitAnywhereInASortIsNoticed(t *testing.T) {
	j := spillingJobs(t)["sort"]
	for seed := range 20 {
		hook, _ := atOperation("read .spill", 1, func(path string) error {
			data, err := os.ReadFile(path)
			data[seeded(seed).IntN(len(data))] ^= 1 << (seed % 8)
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		})
		out := runText(t.Context(), t, j.String(), overOldTargets(j, 1, hook))
		require.Contains(t, out.Error, "is damaged")
		require.Equal(t, oldTargets, out.files)
	}
}
