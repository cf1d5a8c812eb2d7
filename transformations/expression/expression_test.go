package expression_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestVariablesSeeRowsInSequence(t *testing.T) {
	const count = 20_000
	j := harness.NewJob(t).Source("in", model.Counting(count)).
		Node(`"name": "out", "type": "expression", "input": "in", "variables": [
		{"name": "before", "type": "string", "expression": "this"},
		{"name": "this", "type": "string", "initial": "'start'", "expression": "'row ' || id"},
		{"name": "total", "type": "bigint", "expression": "total + n"},
		{"name": "checked", "type": "integer", "expression": "IIF(MOD(id, 4096) = 0, ERROR('no'), checked + 1)"},
		{"name": "tail", "type": "string", "expression": "SUBSTR(tail || MOD(id, 10), -3)", "initial": "'000'"}],
		"fields": [{"name": "a", "expression": "before"}, {"name": "b", "expression": "total"},
		{"name": "c", "expression": "checked"},
		{"name": "d", "expression": "tail"}, {"name": "e", "expression": "CUME(n)"}], "drop": ["id", "n"]`).Target("out")
	j.Session = `"stopOnErrors": 0`
	var want []model.Row
	before, tail, total := "start", "000", 0
	for id := 1; id <= count; id++ {
		if id%4096 != 0 {
			total, tail = total+id, tail[1:]+strconv.Itoa(id%10)
			want = append(want, model.Row{before, strconv.Itoa(total), strconv.Itoa(len(want) + 1), tail, strconv.Itoa(total)})
			before = fmt.Sprint("row ", id)
		}
	}
	harness.RequireSameRows(t, want, j.RunAll(harness.EveryWay...).Rows("out"))
}

func TestFieldsEqualSQLite(t *testing.T) {
	data := model.Keyed(1, 9000, 40)
	out := harness.NewJob(t).Source("in", data).
		Node(`"name": "out", "type": "expression", "input": "in", "fields": [
			{"name": "twice", "expression": "2 * v"},
			{"name": "sum", "expression": "twice + id"},
			{"name": "g", "expression": "IIF(v > 0, UPPER(g), 'none')"}]`).
		Target("out").RunAll(harness.EveryWay...)
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	want := db.Query("SELECT id, iif(v > 0, upper(g), 'none'), v, 2 * v, 2 * v + id FROM data ORDER BY id")
	harness.RequireSameRows(t, want, out.Rows("out"))
}
