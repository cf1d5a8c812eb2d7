package run

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASorterLeavesOutOnlyWhatNothingReads(t *testing.T) {
	long := strings.Repeat("x", 200)
	data := tableOf("note string, g integer, n integer", 2000, func(i int) row { return row{long, strconv.Itoa(i % 2), strconv.Itoa(i)} })
	job := func(sorter, fields string) *job {
		j := newJob(t).source("in", data).node(`"name": "s", "type": "sorter", "input": "in", "keys": "g", "select": ["n", "note", "g"]%s`, sorter).
			node(`"name": "a", "type": "aggregator", "input": "s", "groupBy": ["g"], "sortedInput": true, "fields": [%s]`, fields).target("a")
		j.session = `"stopOnErrors": 0`
		return j
	}
	rowBytes := func(o outcome) int64 { return o.events("sorter.cache")[0].number("rowBytes") }
	const totals = `{"name": "total", "expression": "SUM(n)"}, {"name": "mean", "expression": "AVG(n)"}, {"name": "rows", "expression": "COUNT(*)"}`
	want := []row{{"0", "999000", "999", "1000"}, {"1", "1000000", "1000", "1000"}}

	narrow := job("", totals).run(setting{})
	requireSameRows(t, want, narrow.rows("a"))
	assert.Less(t, rowBytes(narrow), int64(20))
	requireSameRows(t, []row{{"0", "1000"}, {"1", "1000"}}, job(`, "utility": "unix"`, `{"name": "rows", "expression": "COUNT(*)"}`).run(setting{}).rows("a"))

	assert.Equal(t, long, job("", totals).target("s").run(setting{}).rows("s")[0][1], "a second reader")
	assert.Equal(t, long, job("", `{"name": "last", "expression": "note"}`).run(setting{}).rows("a")[0][1], "a last value")
	assert.Contains(t, fmt.Sprint(job(`, "tracing": "verboseData"`, totals).run(setting{}).events("row")[0]), long, "a traced row")
	assert.Contains(t, readFolder(t, job("", `{"name": "x", "expression": "SUM(1 / n)"}`).run(setting{}).Rejects)["a.csv"], long, "a rejected row")
}
