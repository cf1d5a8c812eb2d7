package filter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestFilterEqualsSQLite(t *testing.T) {
	data := model.Keyed(1, 9000, 40)
	cases := []struct{ name, condition, where string }{
		{"compared", "v > 5", "v > 5"},
		{"unknown", "NOT (v > 5 AND g >= 'k')", "NOT (v > 5 AND g >= 'k')"},
		{"number", "v - 3", "v <> 3"},
		{"missing", "ISNULL(g)", "g IS NULL"},
		{"last", "id = 9000", "id = 9000"},
		{"all", "TRUE", "1"},
		{"none", "NULL", "0"},
	}
	j := harness.NewJob(t).Source("in", data)
	for _, c := range cases {
		j.Node(`"name": %q, "type": "filter", "input": "in", "condition": %q`, c.name, c.condition).Target(c.name)
	}
	out := j.RunAll(harness.EveryWay...)
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	for _, c := range cases {
		want := db.Query("SELECT * FROM data WHERE %s ORDER BY id", c.where)
		harness.RequireSameRows(t, want, out.Rows(c.name), c.condition)
		assert.EqualValues(t, len(data.Rows)-len(want), out.Node(c.name).Filtered, c.condition)
	}
}
