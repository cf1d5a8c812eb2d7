package plan_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestASorterLeavesOutOnlyWhatNothingReads(t *testing.T) {
	long := strings.Repeat("x", 200)
	data := model.TableOf("note string, g integer, n integer", 2000, func(i int) model.Row {
		return model.Row{long, strconv.Itoa(i % 2), strconv.Itoa(i)}
	})
	job := func(sorter, fields string) *harness.Job {
		j := harness.NewJob(t).Source("in", data).
			Node(`"name": "s", "type": "sorter", "input": "in", "keys": "g", "select": ["n", "note", "g"]%s`, sorter).
			Node(`"name": "a", "type": "aggregator", "input": "s", "groupBy": ["g"], "sortedInput": true,
				"fields": [%s]`, fields).Target("a")
		j.Session = `"stopOnErrors": 0`
		return j
	}
	rowBytes := func(o harness.Outcome) int64 { return o.Events("sorter.cache")[0].Number("rowBytes") }
	const totals = `{"name": "total", "expression": "SUM(n)"}, {"name": "mean", "expression": "AVG(n)"},
		{"name": "rows", "expression": "COUNT(*)"}`
	want := []model.Row{{"0", "999000", "999", "1000"}, {"1", "1000000", "1000", "1000"}}

	narrow := job("", totals).Run(harness.Setting{})
	harness.RequireSameRows(t, want, narrow.Rows("a"))
	assert.Less(t, rowBytes(narrow), int64(20))
	counted := job(`, "utility": "unix"`, `{"name": "rows", "expression": "COUNT(*)"}`).Run(harness.Setting{})
	harness.RequireSameRows(t, []model.Row{{"0", "1000"}, {"1", "1000"}}, counted.Rows("a"))

	assert.Equal(t, long, job("", totals).Target("s").Run(harness.Setting{}).Rows("s")[0][1], "a second reader")
	last := job("", `{"name": "last", "expression": "note"}`).Run(harness.Setting{})
	assert.Equal(t, long, last.Rows("a")[0][1], "a last value")
	traced := job(`, "tracing": "verboseData"`, totals).Run(harness.Setting{})
	assert.Contains(t, fmt.Sprint(traced.Events("row")[0]), long, "a traced row")
	failing := job("", `{"name": "x", "expression": "SUM(1 / n)"}`).Run(harness.Setting{})
	assert.Contains(t, harness.ReadFolder(t, failing.Rejects)["a.csv"], long, "a rejected row")
}
