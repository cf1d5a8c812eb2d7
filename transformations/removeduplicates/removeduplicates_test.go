package removeduplicates_test

import (
	"fmt"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestRemoveDuplicatesKeepsOneRowOfEachRun(t *testing.T) {
	data := model.Keyed(1, 9000, 12)
	onePerRun := func(rows []model.Row, keep string) []model.Row {
		var kept []model.Row
		for i, r := range rows {
			neighbour := i + map[string]int{"first": -1, "last": 1}[keep]
			if neighbour < 0 || neighbour == len(rows) || rows[neighbour][1] != r[1] {
				kept = append(kept, r)
			}
		}
		return kept
	}
	sorted := model.StablySorted(data.Rows, model.ByColumn("string", 1))
	for insertion, arriving := range map[string][]model.Row{"on": sorted, "off": data.Rows} {
		j := harness.NewJob(t).Source("in", data, `"commitInterval": 3`).Target("first", "last")
		j.Session = fmt.Sprintf(`"sortInsertion": %q`, insertion)
		for _, keep := range []string{"first", "last"} {
			j.Node(`"name": %q, "type": "removeDuplicates", "input": "in", "keys": "g", "keep": %[1]q`, keep)
		}
		out := j.RunAll(harness.EveryWay[:3]...)
		for _, keep := range []string{"first", "last"} {
			harness.RequireSameRows(t, onePerRun(arriving, keep), out.Rows(keep), "%s, with sortInsertion %s", keep, insertion)
		}
	}
}
