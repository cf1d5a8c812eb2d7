package run

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func routedJob(t *testing.T) *job {
	return newJob(t).source("in", tableOf("n integer", 3000, func(i int) row { return row{strconv.Itoa(i)} })).
		node(`"name": "r", "type": "router", "input": "in", "groups": [{"name": "even", "condition": "MOD(n, 2) = 0"},
			{"name": "third", "condition": "MOD(n, 3) = 0"}]`)
}

func checkRouted(t *testing.T, out, filtered int64, read ...string) {
	for _, s := range append([]setting{{partitions: 3, smallTable: 1}}, everyWay[:2]...) {
		n := routedJob(t).target(read...).run(s).node("r")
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
