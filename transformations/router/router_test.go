package router_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func routedJob(t *testing.T) *harness.Job {
	data := model.TableOf("n integer", 3000, func(i int) model.Row { return model.Row{strconv.Itoa(i)} })
	return harness.NewJob(t).Source("in", data).
		Node(`"name": "r", "type": "router", "input": "in", "groups": [{"name": "even", "condition": "MOD(n, 2) = 0"},
			{"name": "third", "condition": "MOD(n, 3) = 0"}]`)
}

func checkRouted(t *testing.T, out, filtered int64, read ...string) {
	for _, s := range append([]harness.Setting{{Partitions: 3, SmallTable: 1}}, harness.EveryWay[:2]...) {
		n := routedJob(t).Target(read...).Run(s).Node("r")
		assert.Equal(t, [3]int64{3000, out, filtered}, [3]int64{n.RowsIn, n.RowsOut, n.Filtered}, "%s with %s", read, s)
	}
}

func TestRowsOfARouterOutputThatNothingReadsAreFiltered(t *testing.T) {
	checkRouted(t, 1500, 1500, "r.even")
	checkRouted(t, 1000, 2000, "r.default")
	checkRouted(t, 2000, 1000, "r.third", "r.default")
	checkRouted(t, 3500, 0, "r.even", "r.third", "r.default")
	checkRouted(t, 2500, 1000, "r.even", "r.third")
}

func TestRouterSendsRowsToEveryGroupThatTheyMeet(t *testing.T) {
	data := model.Keyed(1, 10_000, 40)
	out := harness.NewJob(t).Source("in", data).
		Node(`"name": "r", "type": "router", "input": "in", "groups": [{"name": "big", "condition": "v > 5"},
			{"name": "text", "condition": "g >= 'k'"}, {"name": "number", "condition": "v - 3"},
			{"name": "none", "condition": "NULL"}]`).
		Target("r.big", "r.text", "r.number", "r.none", "r.default").RunAll(harness.EveryWay...)
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	for group, condition := range map[string]string{
		"big": "v > 5", "text": "g >= 'k'", "number": "v <> 3", "none": "0",
		"default": "NOT coalesce(g >= 'k', 0) AND NOT coalesce(v <> 3, 0)",
	} {
		harness.RequireSameRows(t, db.Query("SELECT * FROM data WHERE %s ORDER BY id", condition), out.Rows("r."+group), group)
	}
}
