package spark_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pipeline "github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
	"github.com/riffle/riffle/internal/testkit/sparktest"
)

// These run every part of the Spark engine but Spark itself, which cluster_test.go starts.

func TestOneCSVFileIsReadInRangesWhateverItsQuotesHold(t *testing.T) {
	harness.EachSeed(t, 0, 24, func(t *testing.T, seed int) {
		r := model.Seeded(seed)
		end := model.Pick(r, "\n", "\r\n", "\r")
		text := model.Pick(r, "", "\ufeff") + `a "title` + end + "n,s" + end
		for i := range 150 {
			var value string
			for range r.IntN(model.Pick(r, 3, 12, 12, 400)) {
				value += model.Pick(r, "x", ",", `""`, end, end, end+"7,y"+end, " ")
			}
			number := model.Pick(r, strconv.Itoa(i), strconv.Itoa(i), strconv.Itoa(i), "bad")
			written := model.Pick(r, `"`+value+`"`, ` "`+value+`" `, `5" nail`, "")
			text += number + "," + written + end + model.Pick(r, "", "", "", end)
		}
		j := harness.NewJob(t).
			Source("in", model.NewTable("n integer, s string"), `"skipRows": 1, "skipFooterRows": 1`).
			Target("in")
		require.NoError(t, os.WriteFile(filepath.Join(j.Dir, "in.csv"), []byte(text+"Total,150"+model.Pick(r, "", end)), 0o600))
		j.Session = `"stopOnErrors": 0`
		assert.Greater(t, j.RunAsLocal(harness.Setting{Partitions: model.Pick(r, 4, 40), SmallTable: 1}).Tasks()[0], int64(2))
	})
}

func TestSeveralFilesAndParquetRowGroupsAreDividedAmongTasks(t *testing.T) {
	data := model.TableOf("n integer, s string", 120_000, func(i int) model.Row {
		return model.Row{strconv.Itoa(i), strconv.Itoa(i*i) + " of many"}
	})
	j := harness.NewJob(t).Source("in", data)
	j.Node(`"name": "g", "type": "expression", "input": "in", "fields": [{"name": "g", "expression": "MOD(n, 5)"}]`)
	j.Targets = []string{
		`{"name": "p", "type": "parquet", "input": "in", "path": "all.parquet", "rowGroupSize": "1MB"}`,
		`{"name": "j", "type": "jsonl", "input": "g", "path": "{g}.jsonl"}`,
	}
	options := j.Options(harness.Setting{})
	require.NoError(t, harness.RunText(t.Context(), t, j.String(), options).Err)
	require.NoError(t, os.CopyFS(j.Dir, os.DirFS(options.TargetDirectory)))
	j.Transformations, j.Targets, j.Sources = nil, nil, []string{
		`{"name": "p", "type": "parquet", "path": "all.parquet"}`,
		`{"name": "j", "type": "jsonl", "path": "*.jsonl",
			"fields": [{"name": "n", "type": "integer"}], "fileNameField": "file"}`,
	}
	for _, tasks := range j.Target("p", "j").RunAsLocal(harness.OnSpark[0]).Tasks() {
		assert.Greater(t, tasks, int64(1))
	}
}

func failingRows(t *testing.T, bad ...int) *harness.Job {
	return harness.NewJob(t).Source("in", model.TableOf("n integer", 3000, func(i int) model.Row {
		return model.Row{model.Either(slices.Contains(bad, i), "x", strconv.Itoa(3000-i))}
	})).Node(`"name": "s", "type": "sorter", "input": "in", "keys": "n"`).Target("s")
}

func TestASparkJobFailsAtTheFirstFaultAndPublishesNothing(t *testing.T) {
	j := failingRows(t, 1500, 2900)
	want := j.Try(harness.Setting{})
	got := j.Try(harness.OnSpark[0])
	assert.ErrorContains(t, got.Err, "in.csv line 1502")
	assert.EqualError(t, got.Err, want.Err.Error())
	assert.Equal(t, pipeline.Failed, got.Status)
	assert.Empty(t, got.Files)

	j.Session = `"stopOnErrors": 2`
	assert.ErrorContains(t, j.Try(harness.OnSpark[0]).Err, "2 row errors, and stopOnErrors is 2")
	j.Session = `"stopOnErrors": 3`
	assert.Equal(t, pipeline.Rejected, j.RunAsLocal(harness.OnSpark[0]).Status)
}

func TestPartFilesAreInOrderAndReplaceTheFolderWhole(t *testing.T) {
	j := failingRows(t)
	want := j.Run(harness.Setting{}).Rows("s")
	options := j.Options(harness.OnSpark[1])
	options.Spark.PartFiles = true
	folder := filepath.Join(options.TargetDirectory, "s.csv")
	runOn := func(j *harness.Job, tasks int) error {
		options.Spark.Tasks, options.SourceDirectory = tasks, j.Dir
		_, err := pipeline.Run(t.Context(), harness.ParseMapping(t, j.String()), options)
		return err
	}
	requireParts := func(count int) {
		parts := harness.ReadFolder(t, folder)
		require.Len(t, parts, count)
		var got []model.Row
		for i := range count {
			got = append(got, model.ParseCSV(parts[fmt.Sprintf("part-%05d.csv", i)])[1:]...)
		}
		harness.RequireSameRows(t, want, got)
		beside, err := os.ReadDir(options.TargetDirectory)
		require.NoError(t, err)
		require.Len(t, beside, 1)
	}
	require.NoError(t, runOn(j, 5))
	requireParts(5)
	require.NoError(t, runOn(j, 2))
	requireParts(2)
	require.Error(t, runOn(failingRows(t, 2999), 3))
	requireParts(2)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "part-numbers.csv"), nil, 0o600))
	assert.ErrorContains(t, runOn(j, 3), "holds part-numbers.csv, which is not a part")
	options.TargetDirectory = filepath.Join(t.TempDir(), "new")
	folder = filepath.Join(options.TargetDirectory, "s.csv")
	require.NoError(t, runOn(j, 2))
	requireParts(2)
}

func TestVariablesAreSavedAndSecretsHiddenOnSpark(t *testing.T) {
	j := failingRows(t).Node(`"name": "e", "type": "expression", "input": "s",
		"fields": [{"name": "top", "expression": "SETMAXVARIABLE($$Top, n)"},
		{"name": "key", "expression": "IIF(n = 7, ERROR($$Key), 'k')"}]`).Target("e")
	j.Session = `"stopOnErrors": 0`
	const parameters = `{"parameters": [{"name": "Top", "type": "integer", "variable": "max", "default": 5},
		{"name": "Key", "secret": true, "env": "KEY"}], `
	text := strings.Replace(j.String(), "{", parameters, 1)
	t.Setenv("KEY", "s3cr3t")
	options := j.Options(harness.OnSpark[0])
	options.Tuning.Drive = func(ctx context.Context, wiring, job []byte) error {
		assert.NotContains(t, string(wiring), "s3cr3t")
		return errors.Join(os.Unsetenv("KEY"), sparktest.Simulate(ctx, wiring, job))
	}
	o := harness.RunText(t.Context(), t, text, options)
	require.NoError(t, o.Err)
	assert.Equal(t, "3000", o.Events("variable.saved")[0]["value"])
	assert.Contains(t, o.Events("row.rejected")[0]["reason"], "***")
	assert.NotContains(t, fmt.Sprint(o.Lines, harness.ReadFolder(t, o.Rejects)), "s3cr3t")
}

func TestTheLastNodeSetsAVariableOnSparkToo(t *testing.T) {
	j := failingRows(t).Node(`"name": "a", "type": "expression", "input": "s",
		"fields": [{"name": "x", "expression": "SETVARIABLE($$V, 'from a')"}]`).
		Node(`"name": "b", "type": "expression", "input": "in",
			"fields": [{"name": "x", "expression": "SETVARIABLE($$V, 'from b')"}]`)
	text := strings.Replace(j.String(), "{", `{"parameters": [{"name": "V", "variable": "last", "default": ""}], `, 1)
	for _, s := range []harness.Setting{{}, harness.OnSpark[0]} {
		o := harness.RunText(t.Context(), t, text, j.Options(s))
		require.NoError(t, o.Err)
		assert.Equal(t, "from b", o.Events("variable.saved")[0]["value"], "with %s", s)
	}
}

func TestATaskThatCannotGiveItsRowsAgainFailsTheJob(t *testing.T) {
	j := failingRows(t)
	options := j.Options(harness.OnSpark[0])
	options.Tuning.Drive = func(ctx context.Context, wiring, job []byte) error {
		require.NoError(t, sparktest.Simulate(ctx, wiring, job))
		require.NoError(t, sparktest.Recompute(ctx, 1, 0, job, 100))
		path := filepath.Join(j.Dir, "in.csv")
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o600))
		return sparktest.Recompute(ctx, 1, 0, job, 101)
	}
	assert.ErrorContains(t, harness.RunText(t.Context(), t, j.String(), options).Err, "has changed since the job began")
}

func TestAnUnwritableTargetIsFoundBeforeSparkStarts(t *testing.T) {
	j := failingRows(t)
	options := j.Options(harness.OnSpark[0])
	require.NoError(t, os.MkdirAll(filepath.Join(options.TargetDirectory, "s.csv"), 0o700))
	options.Tuning.Drive = func(context.Context, []byte, []byte) error { return errors.New("it was started") }
	_, err := pipeline.Run(t.Context(), harness.ParseMapping(t, j.String()), options)
	assert.ErrorContains(t, err, "cannot write")
}
