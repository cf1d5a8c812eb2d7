package run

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

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/testkit/sparktest"
	"github.com/riffle/riffle/mapping"
)

// These run every part of the Spark engine but Spark itself, which cmd/riffle's tests start.

// onSpark has one setting that sends tables to every task, and one that shuffles them.
var onSpark = []setting{{partitions: 3, smallTable: 1 << 30}, {partitions: 5, smallTable: 1}}

func counts(o outcome) map[string][3]int64 {
	all := map[string][3]int64{}
	for _, n := range o.Nodes {
		all[n.Name] = [3]int64{n.RowsIn, n.RowsOut, n.Rejected}
	}
	return all
}

// requireAsLocal returns the last outcome on Spark.
func (j *job) requireAsLocal(settings ...setting) (got outcome) {
	j.t.Helper()
	for _, s := range settings {
		want := j.run(setting{partitions: s.partitions})
		got = j.run(s)
		require.Len(j.t, got.files, len(want.files))
		for name, text := range want.files {
			requireSameText(j.t, text, got.files[name], "%s with %s:\n%s", name, s, j)
		}
		require.Equal(j.t, counts(want), counts(got), "with %s:\n%s", s, j)
		require.Equal(j.t, want.Status, got.Status)
		if want.Rejects != "" {
			require.Equal(j.t, readFolder(j.t, want.Rejects), readFolder(j.t, got.Rejects), "with %s", s)
		}
		require.Empty(j.t, readFolder(j.t, filepath.Join(filepath.Dir(got.Log), "../spark")), "scratch files are left")
	}
	return got
}

func (o outcome) tasks() (each []int64) {
	for _, line := range o.events("spark.stage") {
		each = append(each, line.number("tasks"))
	}
	return each
}

func sparkTangle(t *testing.T, seed int) {
	newTangle(t, seed, 600, seed%4 > 0).requireAsLocal(onSpark[seed/4%2])
}

func TestRandomMappingsGiveTheLocalBytesAndCountsOnSpark(t *testing.T) {
	eachSeed(t, 0, 48, sparkTangle)
}

func TestExamplesGiveTheirOutputOnSparkOrAreRefusedByName(t *testing.T) {
	folder, names := examples(t)
	var refused int
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Chdir(folder)
			m, err := mapping.Load(name)
			require.NoError(t, err)
			if strings.Contains(Validate(t.Context(), m, Options{Host: host.System(), Home: t.TempDir(), Spark: &Spark{}}).Error(), "cannot run on Spark") {
				refused++
				return
			}
			want, err := os.ReadFile(filepath.Join(folder, "../testdata/examples", strings.TrimSuffix(name, ".json")+".txt"))
			require.NoError(t, err)
			for _, s := range onSpark {
				assert.Equal(t, string(want), runExample(t, folder, name, s), s)
			}
		})
	}
	assert.Less(t, refused, len(names)/4)
}

func TestJoinsAndLookupsKeepTheirOrderOnSpark(t *testing.T) {
	r := seeded(3)
	j := newJob(t).source("m", randomTable(r, "k decimal(9,2), s string, v integer", 300, spread{distinct: 90})).
		source("d", randomTable(r, "k bigint, t string, w integer", 700, spread{distinct: 200})).
		node(`"name": "sm", "type": "sorter", "input": "m", "keys": "k DESC"`).node(`"name": "sd", "type": "sorter", "input": "d", "keys": "k DESC, w"`)
	var members []string
	for _, joinType := range []string{"inner", "left", "right", "full"} {
		for _, how := range []string{
			`"master": "m", "detail": "d", "on": ["k"]`, `"master": "m", "detail": "d", "on": ["k"], "method": "merge"`,
			`"master": "sm", "detail": "sd", "on": ["k"], "sortedInput": true`,
			`"master": "m", "detail": "d", "on": [{"master": "s", "detail": "t"}], "caseSensitive": false, "masterPrefix": "m_"`,
		} {
			members = append(members, fmt.Sprintf(`"type": "joiner", "joinType": %q, %s`, joinType, how))
		}
	}
	for _, match := range []string{"any", "last", "all"} {
		for _, how := range []string{
			`"lookup": "m", "input": "d", "on": ["k"]`, `"lookup": "sm", "input": "sd", "on": ["k"], "sortedInput": true`,
			`"lookup": "m", "input": "d", "on": ["k", {"lookup": "v", "op": "<", "input": "w"}]`,
		} {
			members = append(members, fmt.Sprintf(`"type": "lookup", "return": ["s"], "multipleMatch": %q, %s`, match, how))
		}
	}
	for i, text := range members {
		j.node(`"name": "n%d", %s`, i, text).target(fmt.Sprint("n", i))
	}
	assert.NotContains(t, j.requireAsLocal(onSpark...).tasks(), int64(1))
}

func TestOneCSVFileIsReadInRangesWhateverItsQuotesHold(t *testing.T) {
	eachSeed(t, 0, 24, func(t *testing.T, seed int) {
		r := seeded(seed)
		end := pick(r, "\n", "\r\n", "\r")
		text := pick(r, "", "\ufeff") + `a "title` + end + "n,s" + end
		for i := range 150 {
			var value string
			for range r.IntN(pick(r, 3, 12, 12, 400)) {
				value += pick(r, "x", ",", `""`, end, end, end+"7,y"+end, " ")
			}
			text += pick(r, strconv.Itoa(i), strconv.Itoa(i), strconv.Itoa(i), "bad") + "," + pick(r, `"`+value+`"`, ` "`+value+`" `, `5" nail`, "") + end + pick(r, "", "", "", end)
		}
		j := newJob(t).source("in", newTable("n integer, s string"), `"skipRows": 1, "skipFooterRows": 1`).target("in")
		require.NoError(t, os.WriteFile(filepath.Join(j.dir, "in.csv"), []byte(text+"Total,150"+pick(r, "", end)), 0o600))
		j.session = `"stopOnErrors": 0`
		assert.Greater(t, j.requireAsLocal(setting{partitions: pick(r, 4, 40), smallTable: 1}).tasks()[0], int64(2))
	})
}

func TestSeveralFilesAndParquetRowGroupsAreDividedAmongTasks(t *testing.T) {
	j := newJob(t).source("in", tableOf("n integer, s string", 120_000, func(i int) row { return row{strconv.Itoa(i), strconv.Itoa(i*i) + " of many"} }))
	j.node(`"name": "g", "type": "expression", "input": "in", "fields": [{"name": "g", "expression": "MOD(n, 5)"}]`)
	j.targets = []string{
		`{"name": "p", "type": "parquet", "input": "in", "path": "all.parquet", "rowGroupSize": "1MB"}`, `{"name": "j", "type": "jsonl", "input": "g", "path": "{g}.jsonl"}`,
	}
	options := j.options(setting{})
	require.NoError(t, runText(t.Context(), t, j.String(), options).err)
	require.NoError(t, os.CopyFS(j.dir, os.DirFS(options.TargetDirectory)))
	j.transformations, j.targets, j.sources = nil, nil, []string{
		`{"name": "p", "type": "parquet", "path": "all.parquet"}`,
		`{"name": "j", "type": "jsonl", "path": "*.jsonl", "fields": [{"name": "n", "type": "integer"}], "fileNameField": "file"}`,
	}
	for _, tasks := range j.target("p", "j").requireAsLocal(onSpark[0]).tasks() {
		assert.Greater(t, tasks, int64(1))
	}
}

func failingRows(t *testing.T, bad ...int) *job {
	return newJob(t).source("in", tableOf("n integer", 3000, func(i int) row {
		return row{map[bool]string{true: "x", false: strconv.Itoa(3000 - i)}[slices.Contains(bad, i)]}
	})).node(`"name": "s", "type": "sorter", "input": "in", "keys": "n"`).target("s")
}

func TestASparkJobFailsAtTheFirstFaultAndPublishesNothing(t *testing.T) {
	j := failingRows(t, 1500, 2900)
	want, got := j.try(setting{}), j.try(onSpark[0])
	assert.ErrorContains(t, got.err, "in.csv line 1502")
	assert.EqualError(t, got.err, want.err.Error())
	assert.Equal(t, Failed, got.Status)
	assert.Empty(t, got.files)

	j.session = `"stopOnErrors": 2`
	assert.ErrorContains(t, j.try(onSpark[0]).err, "2 row errors, and stopOnErrors is 2")
	j.session = `"stopOnErrors": 3`
	assert.Equal(t, Rejected, j.requireAsLocal(onSpark[0]).Status)
}

func TestAPromisedOrderIsCheckedAcrossTasks(t *testing.T) {
	j := newJob(t).source("in", tableOf("n integer", 4000, func(i int) row { return row{strconv.Itoa(1000 + i%2000)} })).
		node(`"name": "a", "type": "aggregator", "input": "in", "groupBy": ["n"], "sortedInput": true`).target("a")
	assert.ErrorContains(t, j.try(setting{partitions: 2, smallTable: 1}).err, "in is not sorted by n as promised: its row 2001")
}

func TestPartFilesAreInOrderAndReplaceTheFolderWhole(t *testing.T) {
	j := failingRows(t)
	want, options := j.run(setting{}).rows("s"), j.options(onSpark[1])
	options.Spark.PartFiles = true
	folder := filepath.Join(options.TargetDirectory, "s.csv")
	run := func(j *job, tasks int) error {
		options.Spark.Tasks, options.SourceDirectory = tasks, j.dir
		_, err := Run(t.Context(), parseMapping(t, j.String()), options)
		return err
	}
	requireParts := func(count int) {
		parts := readFolder(t, folder)
		require.Len(t, parts, count)
		var got []row
		for i := range count {
			got = append(got, parseCSV(parts[fmt.Sprintf("part-%05d.csv", i)])[1:]...)
		}
		requireSameRows(t, want, got)
		beside, err := os.ReadDir(options.TargetDirectory)
		require.NoError(t, err)
		require.Len(t, beside, 1)
	}
	require.NoError(t, run(j, 5))
	requireParts(5)
	require.NoError(t, run(j, 2))
	requireParts(2)
	require.Error(t, run(failingRows(t, 2999), 3))
	requireParts(2)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "part-numbers.csv"), nil, 0o600))
	assert.ErrorContains(t, run(j, 3), "holds part-numbers.csv, which is not a part")
	options.TargetDirectory = filepath.Join(t.TempDir(), "new")
	folder = filepath.Join(options.TargetDirectory, "s.csv")
	require.NoError(t, run(j, 2))
	requireParts(2)
}

func TestVariablesAreSavedAndSecretsHiddenOnSpark(t *testing.T) {
	j := failingRows(t).node(`"name": "e", "type": "expression", "input": "s", "fields": [{"name": "top", "expression": "SETMAXVARIABLE($$Top, n)"},
		{"name": "key", "expression": "IIF(n = 7, ERROR($$Key), 'k')"}]`).target("e")
	j.session = `"stopOnErrors": 0`
	text := strings.Replace(j.String(), "{", `{"parameters": [{"name": "Top", "type": "integer", "variable": "max", "default": 5}, {"name": "Key", "secret": true, "env": "KEY"}], `, 1)
	t.Setenv("KEY", "s3cr3t")
	options := j.options(onSpark[0])
	options.Tuning.Drive = func(ctx context.Context, wiring, job []byte) error {
		assert.NotContains(t, string(wiring), "s3cr3t")
		return errors.Join(os.Unsetenv("KEY"), sparktest.Simulate(ctx, wiring, job))
	}
	o := runText(t.Context(), t, text, options)
	require.NoError(t, o.err)
	assert.Equal(t, "3000", o.events("variable.saved")[0]["value"])
	assert.Contains(t, o.events("row.rejected")[0]["reason"], "***")
	assert.NotContains(t, fmt.Sprint(o.log, readFolder(t, o.Rejects)), "s3cr3t")
}

func TestTheLastNodeSetsAVariableOnSparkToo(t *testing.T) {
	j := failingRows(t).node(`"name": "a", "type": "expression", "input": "s", "fields": [{"name": "x", "expression": "SETVARIABLE($$V, 'from a')"}]`).
		node(`"name": "b", "type": "expression", "input": "in", "fields": [{"name": "x", "expression": "SETVARIABLE($$V, 'from b')"}]`)
	text := strings.Replace(j.String(), "{", `{"parameters": [{"name": "V", "variable": "last", "default": ""}], `, 1)
	for _, s := range []setting{{}, onSpark[0]} {
		o := runText(t.Context(), t, text, j.options(s))
		require.NoError(t, o.err)
		assert.Equal(t, "from b", o.events("variable.saved")[0]["value"], "with %s", s)
	}
}

func TestATaskThatCannotGiveItsRowsAgainFailsTheJob(t *testing.T) {
	j := failingRows(t)
	options := j.options(onSpark[0])
	options.Tuning.Drive = func(ctx context.Context, wiring, job []byte) error {
		require.NoError(t, sparktest.Simulate(ctx, wiring, job))
		require.NoError(t, sparktest.Recompute(ctx, 1, 0, job, 100))
		path := filepath.Join(j.dir, "in.csv")
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o600))
		return sparktest.Recompute(ctx, 1, 0, job, 101)
	}
	assert.ErrorContains(t, runText(t.Context(), t, j.String(), options).err, "has changed since the job began")
}

func TestAnUnwritableTargetIsFoundBeforeSparkStarts(t *testing.T) {
	j := failingRows(t)
	options := j.options(onSpark[0])
	require.NoError(t, os.MkdirAll(filepath.Join(options.TargetDirectory, "s.csv"), 0o700))
	options.Tuning.Drive = func(context.Context, []byte, []byte) error { return errors.New("it was started") }
	_, err := Run(t.Context(), parseMapping(t, j.String()), options)
	assert.ErrorContains(t, err, "cannot write")
}
