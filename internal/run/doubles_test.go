package run

import (
	"math/big"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Above 2⁵³ only every second whole number is a double.
const firstSparse = 1 << 53

func besideDoubles(t *testing.T) (j *job, exact, doubles table) {
	r := seeded(1)
	exact = tableOf("k bigint", 60, func(int) row { return row{strconv.Itoa(firstSparse + r.IntN(40))} })
	doubles = tableOf("d double", 15, func(i int) row { return row{strconv.Itoa(firstSparse + 2*i)} })
	return newJob(t).source("exact", exact).source("doubles", doubles), exact, doubles
}

func TestABigintMatchesADoubleExactly(t *testing.T) {
	j, exact, doubles := besideDoubles(t)
	pairs := func(orders ...int) (rows []row) {
		for _, k := range exact.rows {
			for _, d := range doubles.rows {
				x, _ := new(big.Rat).SetString(d[0])
				y, _ := new(big.Rat).SetString(k[0])
				for _, order := range orders {
					if x.Cmp(y) == order {
						rows = append(rows, row{k[0], d[0]})
					}
				}
			}
		}
		return asBag(rows)
	}
	const join = `"name": "m", "type": "joiner", "master": "doubles", "detail": "exact",
		"on": [{"master": "d", "detail": "k"}]`
	const look = `"name": "m", "type": "lookup", "lookup": "doubles", "input": "exact", "return": ["d"],
		"multipleMatch": "all", "on": [{"lookup": "d", "input": "k", "op": `
	for node, want := range map[string][]row{
		join: pairs(0), join + `, "method": "merge"`: pairs(0), join + `, "partition": "hash"`: pairs(0),
		look + `"="}]`: pairs(0), look + `"<"}]`: pairs(-1), look + `">="}]`: pairs(0, 1), look + `"!="}]`: pairs(-1, 1),
	} {
		ways := []setting{{workers: 1}, {workers: 2, partitions: 3}, {partitions: 3, smallTable: 1}}
		for _, s := range ways {
			out := j.fresh().node("%s", node).
				node(`"name": "found", "type": "filter", "input": "m", "condition": "NOT ISNULL(d)"`).
				target("found").run(s)
			requireSameRows(t, want, asBag(out.rows("found")), node, s)
		}
	}
}

func TestALookupIsCalledWithBigintsAndDoubles(t *testing.T) {
	out := newJob(t).source("ids", newTable("k bigint", row{"9007199254740993"}, row{"9007199254740994"})).
		source("in", newTable("n bigint, d double",
			row{"9007199254740993", "9007199254740992"}, row{"9007199254740992", "9007199254740994"})).
		node(`"name": "find", "type": "lookup", "lookup": "ids", "on": ["k"], "return": ["k"]`).
		node(`"name": "e", "type": "expression", "input": "in", "select": ["found"],
			"fields": [{"name": "found", "expression": ":LKP.find(n) || '/' || :LKP.find(d)"}]`).
		target("e").run(setting{})
	assert.Equal(t, []row{{"9007199254740993/"}, {"/9007199254740994"}}, out.rows("e"))
}

func TestDigitsThatADoubleWouldLoseAreARowError(t *testing.T) {
	j := newJob(t).source("a", newTable("k bigint, d double", row{"9007199254740993", "1"})).
		source("b", newTable("k double", row{"9007199254740992"})).
		source("c", newTable("k decimal(20,19)", row{"0.1234567890123456789"}))
	jobs := []*job{j.fresh().source("t", newTable("k double", row{"9007199254740993"})).target("t"), j.fresh()}
	jobs[1].targets = []string{
		`{"name": "t", "type": "csv", "input": "a", "path": "t.csv", "fields": [{"name": "k", "type": "double"}]}`,
	}
	for _, node := range []string{
		`"type": "union", "inputs": ["c", "b"]`,
		`"type": "union", "inputs": ["b", "c"], "mode": "sortMerge", "keys": "k"`,
		`"type": "joiner", "master": "b", "detail": "a", "on": "k", "joinType": "full"`,
		`"type": "normalizer", "input": "a", "occurs": [{"name": "v", "fields": ["k", "d"]}]`,
		`"type": "expression", "input": "a", "fields": [{"name": "v", "expression": "k", "type": "double"}]`,
		`"type": "lookup", "lookup": "b", "input": "a", "on": ["k"],
			"return": [{"field": "k", "as": "v"}], "dynamic": {}`,
	} {
		jobs = append(jobs, j.fresh().node(`"name": "t", %s`, node).target("t"))
	}
	for _, one := range jobs {
		require.ErrorContains(t, one.try(setting{}).err, "has more digits than a double holds", one.String())
		for _, one.session = range []string{`"highPrecision": false`, `"roundToDouble": true`} {
			one.run(setting{})
		}
	}
}
