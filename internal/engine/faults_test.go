package engine_test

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

	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// spillingJobs has a job for each way of spilling. Each writes oldTargets' files.
func spillingJobs(t *testing.T) map[string]*harness.Job {
	data := model.RandomTable(model.Seeded(1), "id integer, k string, hot integer", 500, model.Spread{Distinct: 400})
	for _, r := range data.Rows {
		r[2] = "1"
	}
	sources := harness.NewJob(t).Source("in", data).
		Source("two", model.NewTable("hot integer", model.Row{"1"}, model.Row{"1"}))
	jobs := map[string]*harness.Job{}
	const returned = `"return": [{"field": "id", "as": "found"}]`
	for name, members := range map[string]string{
		"sort":      `"type": "sorter", "input": "in", "keys": "k"`,
		"groups":    `"type": "sorter", "input": "in", "keys": [{"field": "hot", "mode": "previouslySorted"}, "k"]`,
		"aggregate": `"type": "aggregator", "input": "in", "groupBy": ["k"], "fields": [{"name": "n", "expression": "SUM(id)"}]`,
		"median": `"type": "aggregator", "input": "in", "groupBy": ["hot"],
			"fields": [{"name": "n", "expression": "MEDIAN(id)"}]`,
		"join":   `"type": "joiner", "master": "in", "detail": "in", "on": ["k"], "masterPrefix": "m_", "joinType": "full"`,
		"merge":  `"type": "joiner", "master": "in", "detail": "two", "on": ["hot"], "sortedInput": true`,
		"lookup": `"type": "lookup", "lookup": "in", "input": "in", "on": ["k"], ` + returned,
		"range": `"type": "lookup", "lookup": "in", "input": "two", "on": [{"lookup": "id", "op": ">", "input": "hot"}],
			"multipleMatch": "all", ` + returned,
		"dynamic": `"type": "lookup", "lookup": "in", "input": "in", "on": ["k"], "dynamic": {}, ` + returned,
	} {
		jobs[name] = sources.Fresh().Node(`"name": "out", %s`, members).Target("in", "out")
	}
	jobs["called"] = sources.Fresh().Node(`"name": "ids", "type": "lookup", "lookup": "in", "on": ["id"], "return": ["k"]`).
		Node(`"name": "out", "type": "expression", "input": "in",
			"fields": [{"name": "k", "expression": ":LKP.ids(id)", "onError": "'hidden'"}]`).Target("in", "out")
	return jobs
}

// A fileHook is called before each operation on a file, and its error stands for the operation's own.
type fileHook = func(operation, path string) error

var oldTargets = map[string]string{"in.csv": "old rows\n", "out.csv": "older rows\n"}

// overOldTargets returns the options of a run that spills, and replaces oldTargets.
func overOldTargets(j *harness.Job, workers int, hook fileHook) run.Options {
	options := j.Options(harness.Setting{Workers: workers, CacheBytes: harness.Starved / 4})
	options.Tuning.FileHook = hook
	for name, text := range oldTargets {
		require.NoError(j.T, os.WriteFile(filepath.Join(options.TargetDirectory, name), []byte(text), 0o600))
	}
	return options
}

// fileOperations lists those of a run that succeeds, as "write .spill" or "sync .csv".
func fileOperations(j *harness.Job) (operations []string) {
	var mu sync.Mutex
	out := harness.RunText(j.T.Context(), j.T, j.String(), overOldTargets(j, 1, func(operation, path string) error {
		mu.Lock()
		defer mu.Unlock()
		operations = append(operations, operation+" "+filepath.Ext(path))
		return nil
	}))
	require.NoError(j.T, out.Err)
	require.Contains(j.T, operations, "read .spill", j.String())
	return operations
}

// atOperation returns a hook that acts on the nth operation of one kind, from 1,
// and something that reports whether it has.
func atOperation(kind string, n int, act func(path string) error) (hook fileHook, hasActed func() bool) {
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
func eachOperation(t *testing.T, most int, visit func(j *harness.Job, kind string, n int)) {
	for name, j := range spillingJobs(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j.T = t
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
func failedOperationLosesNothing(j *harness.Job, kind string, n int) {
	t, fault := j.T, errors.New("the disk is on fire")
	hook, hasFailed := atOperation(kind, n, func(string) error { return fault })
	out := harness.RunText(t.Context(), t, j.String(), overOldTargets(j, 1+n%2, hook))
	place := fmt.Sprintf("failing %q number %d", kind, n)
	if !hasFailed() {
		require.NoError(t, out.Err, place) // How much a queue spills depends on timing.
		return
	}
	require.ErrorIs(t, out.Err, fault, place)
	assert.Equal(t, run.Failed, out.Status)
	assert.Regexp(t, `^\w+: [^\n]*the disk is on fire[^\n]*$`, out.Error, place)
	assert.Equal(t, 1, strings.Count(out.Error, fault.Error()), "%s: %s", place, out.Error)
	assert.NotContains(t, out.Error, "internal error", place)
	if kind == "rename .csv" && n > 1 {
		assert.Contains(t, out.Error, "already published: to_in")
		out.Files["in.csv"] = oldTargets["in.csv"]
	}
	require.Equal(t, oldTargets, out.Files, place)
}

func TestFailedFileOperationLosesNothing(t *testing.T) {
	eachOperation(t, 6, failedOperationLosesNothing)
}

// flippedByteIsNoticed changes every frame of a spill file just before it is read.
func flippedByteIsNoticed(j *harness.Job, kind string, n int) {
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
	out := harness.RunText(j.T.Context(), j.T, j.String(), overOldTargets(j, 1, hook))
	if hasFlipped() {
		require.Regexp(j.T, `^\w+: [^\n]*the spill file \S+ is damaged near byte \d+: [^\n]*$`, out.Error, "read number %d", n)
		require.Equal(j.T, oldTargets, out.Files)
	}
}

func TestDamagedSpillFileIsNoticed(t *testing.T) { eachOperation(t, 3, flippedByteIsNoticed) }

func TestOneFlippedBitAnywhereInASortIsNoticed(t *testing.T) {
	j := spillingJobs(t)["sort"]
	for seed := range 20 {
		hook, _ := atOperation("read .spill", 1, func(path string) error {
			data, err := os.ReadFile(path)
			data[model.Seeded(seed).IntN(len(data))] ^= 1 << (seed % 8)
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		})
		out := harness.RunText(t.Context(), t, j.String(), overOldTargets(j, 1, hook))
		require.Contains(t, out.Error, "is damaged")
		require.Equal(t, oldTargets, out.Files)
	}
}
