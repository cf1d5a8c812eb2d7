package rank_test

import (
	"cmp"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestRankAgreesWithWindowFunctions(t *testing.T) {
	for seed, distinct := range []int{3, 60, 4000} {
		r := model.Seeded(seed)
		data := model.Keyed(seed, 6000, distinct)
		j := harness.NewJob(t).Source("in", data)
		db := model.NewOracle(t, map[string]model.Table{"data": data})
		want := map[string][]model.Row{}
		for i := range 4 {
			count := model.Pick(r, 1, 2, 7, 900)
			ties := []string{"cut", "keep"}[i%2]
			group := []string{"g", ""}[i/2]
			keys := model.Pick(r, "v NULLS LAST", "v DESC NULLS FIRST", "v DESC NULLS LAST")
			name := fmt.Sprintf("r%d", i)
			j.Node(`"name": %q, "type": "rank", "input": "in", "groupBy": [%s], "keys": %q, "count": %d, "ties": %q`,
				name, map[string]string{"g": `"g"`}[group], keys, count, ties).Target(name)
			want[name] = db.Query(`SELECT id, g, v, keep FROM (SELECT *, rank() OVER (PARTITION BY %[1]s ORDER BY %[2]s) keep,
				row_number() OVER (PARTITION BY %[1]s ORDER BY %[2]s, id) cut FROM data)
					WHERE %[3]s <= %[4]d ORDER BY %[1]s NULLS LAST, cut`,
				cmp.Or(group, "NULL"), keys, ties, count)
		}
		out := j.RunAll(harness.EveryWay[:3]...)
		for name, rows := range want {
			harness.RequireSameRows(t, rows, out.Rows(name), "%s of\n%s", name, j)
		}
	}
}

func TestRankHoldsOnlyRowsThatMayBeAmongTheFirst(t *testing.T) {
	data := model.TableOf("g integer, v integer", 30_000, func(i int) model.Row {
		return model.Row{strconv.Itoa(i % 5), strconv.Itoa(i * 7919 % 30_011)}
	})
	out := harness.NewJob(t).Source("in", data).
		Node(`"name": "top", "type": "rank", "input": "in", "groupBy": ["g"], "keys": "v", "count": 3`).
		Target("top").Run(harness.Setting{CacheBytes: 2 * harness.Starved})
	assert.Len(t, out.Rows("top"), 15)
	assert.Zero(t, out.Node("top").SpillBytes)
}
