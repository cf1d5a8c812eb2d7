package joiner_test

import (
	"math/big"
	"strconv"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// Above 2⁵³ only every second whole number is a double.
const firstSparse = 1 << 53

func besideDoubles(t *testing.T) (j *harness.Job, exact, doubles model.Table) {
	r := model.Seeded(1)
	exact = model.TableOf("k bigint", 60, func(int) model.Row { return model.Row{strconv.Itoa(firstSparse + r.IntN(40))} })
	doubles = model.TableOf("d double", 15, func(i int) model.Row { return model.Row{strconv.Itoa(firstSparse + 2*i)} })
	return harness.NewJob(t).Source("exact", exact).Source("doubles", doubles), exact, doubles
}

func TestABigintMatchesADoubleExactly(t *testing.T) {
	j, exact, doubles := besideDoubles(t)
	pairs := func(orders ...int) (rows []model.Row) {
		for _, k := range exact.Rows {
			for _, d := range doubles.Rows {
				x, _ := new(big.Rat).SetString(d[0])
				y, _ := new(big.Rat).SetString(k[0])
				for _, order := range orders {
					if x.Cmp(y) == order {
						rows = append(rows, model.Row{k[0], d[0]})
					}
				}
			}
		}
		return model.AsBag(rows)
	}
	const join = `"name": "m", "type": "joiner", "master": "doubles", "detail": "exact",
		"on": [{"master": "d", "detail": "k"}]`
	const look = `"name": "m", "type": "lookup", "lookup": "doubles", "input": "exact", "return": ["d"],
		"multipleMatch": "all", "on": [{"lookup": "d", "input": "k", "op": `
	for node, want := range map[string][]model.Row{
		join: pairs(0), join + `, "method": "merge"`: pairs(0), join + `, "partition": "hash"`: pairs(0),
		look + `"="}]`: pairs(0), look + `"<"}]`: pairs(-1), look + `">="}]`: pairs(0, 1), look + `"!="}]`: pairs(-1, 1),
	} {
		ways := []harness.Setting{{Workers: 1}, {Workers: 2, Partitions: 3}, {Partitions: 3, SmallTable: 1}}
		for _, s := range ways {
			out := j.Fresh().Node("%s", node).
				Node(`"name": "found", "type": "filter", "input": "m", "condition": "NOT ISNULL(d)"`).
				Target("found").Run(s)
			harness.RequireSameRows(t, want, model.AsBag(out.Rows("found")), node, s)
		}
	}
}
