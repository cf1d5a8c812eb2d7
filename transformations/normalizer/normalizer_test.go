package normalizer_test

import (
	"strconv"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestNormalizerGivesARowForEachPosition(t *testing.T) {
	const fields = "a1 string, id integer, a2 string, a3 string, n1 integer, n2 bigint, n3 integer"
	data := model.RandomTable(model.Seeded(1), fields, 6000, model.Spread{Distinct: 50, Edges: true})
	var want []model.Row
	for i, r := range data.Rows {
		for position, a := range []string{r[0], r[2], r[3]} {
			want = append(want, model.Row{a, r[1], r[4+position], strconv.Itoa(position + 1), strconv.Itoa(i + 1)})
		}
	}
	const normalizer = `"type": "normalizer", "input": "in", "indexField": "at", "keyField": "key",
		"occurs": [{"name": "n", "fields": ["n1", "n2", "n3"]}, {"name": "a", "fields": ["a1", "a2", "a3"]}]`
	out := harness.NewJob(t).Source("in", data).Node(`"name": "whole", %s`, normalizer).
		Node(`"name": "apart", %s, "partition": "roundRobin"`, normalizer).
		Node(`"name": "gathered", "type": "sorter", "input": "apart", "keys": "key", "execution": "sequential"`).
		Target("whole", "gathered").RunAll(harness.EveryWay...)
	harness.RequireSameRows(t, want, out.Rows("whole"))
	harness.RequireSameRows(t, want, out.Rows("gathered"))
}
