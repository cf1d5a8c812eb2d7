package run_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestRunsAtOnceShareAHomeAndAWorkDirectory(t *testing.T) {
	data := model.RandomTable(model.Seeded(1), "id integer, k string", 5000, model.Spread{Distinct: 500})
	j := harness.NewJob(t).Source("in", data).
		Node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "k"`).Target("sorted")
	shared := j.Options(harness.Setting{CacheBytes: harness.Starved})
	results := make([]*run.Result, 4)
	folders := make([]string, 4)
	var running, spilling sync.WaitGroup
	for i := range results {
		options, m := shared, harness.ParseMapping(t, j.String())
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
		defer func() { assert.Equal(t, run.Succeeded, results[i].Status, results[i].Error) }()
		running.Go(func() {
			defer meet()
			results[i], _ = run.Run(t.Context(), m, options)
		})
	}
	running.Wait()
	var logs []string
	for i, folder := range folders {
		want := data.With(model.SortedBy(data.Rows, model.AscendingKeys(data, "k")))
		harness.RequireSameText(t, want.CSV(), harness.ReadFolder(t, folder)["sorted.csv"])
		logs = append(logs, results[i].Log)
	}
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(logs))), len(results))
	assert.Empty(t, harness.ReadFolder(t, shared.WorkDirectories[0]))
}
