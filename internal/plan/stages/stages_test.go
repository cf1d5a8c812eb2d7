package stages_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func randomJobIsTheSameOnSpark(t *testing.T, seed int) {
	harness.NewRandomJob(t, seed, 600, seed%4 > 0).RunAsLocal(harness.OnSpark[seed/4%2])
}

func TestRandomMappingsGiveTheLocalBytesAndCountsOnSpark(t *testing.T) {
	harness.EachSeed(t, 0, 48, randomJobIsTheSameOnSpark)
}

func TestJoinsAndLookupsKeepTheirOrderOnSpark(t *testing.T) {
	r := model.Seeded(3)
	j := harness.NewJob(t).
		Source("m", model.RandomTable(r, "k decimal(9,2), s string, v integer", 300, model.Spread{Distinct: 90})).
		Source("d", model.RandomTable(r, "k bigint, t string, w integer", 700, model.Spread{Distinct: 200})).
		Node(`"name": "sm", "type": "sorter", "input": "m", "keys": "k DESC"`).
		Node(`"name": "sd", "type": "sorter", "input": "d", "keys": "k DESC, w"`)
	var members []string
	for _, joinType := range []string{"inner", "left", "right", "full"} {
		for _, how := range []string{
			`"master": "m", "detail": "d", "on": ["k"]`, `"master": "m", "detail": "d", "on": ["k"], "method": "merge"`,
			`"master": "sm", "detail": "sd", "on": ["k"], "sortedInput": true`,
			`"master": "m", "detail": "d", "on": [{"master": "s", "detail": "t"}], "caseSensitive": false, "masterPrefix": "m_"`,
		} {
			members = append(members, fmt.Sprintf(`"type": "joiner", "joinType": %q, %s`, joinType, how))
		}
	}
	for _, match := range []string{"any", "last", "all"} {
		for _, how := range []string{
			`"lookup": "m", "input": "d", "on": ["k"]`, `"lookup": "sm", "input": "sd", "on": ["k"], "sortedInput": true`,
			`"lookup": "m", "input": "d", "on": ["k", {"lookup": "v", "op": "<", "input": "w"}]`,
		} {
			members = append(members, fmt.Sprintf(`"type": "lookup", "return": ["s"], "multipleMatch": %q, %s`, match, how))
		}
	}
	for i, text := range members {
		j.Node(`"name": "n%d", %s`, i, text).Target(fmt.Sprint("n", i))
	}
	assert.NotContains(t, j.RunAsLocal(harness.OnSpark...).Tasks(), int64(1))
}

func TestAPromisedOrderIsCheckedAcrossTasks(t *testing.T) {
	data := model.TableOf("n integer", 4000, func(i int) model.Row { return model.Row{strconv.Itoa(1000 + i%2000)} })
	j := harness.NewJob(t).Source("in", data).
		Node(`"name": "a", "type": "aggregator", "input": "in", "groupBy": ["n"], "sortedInput": true`).Target("a")
	out := j.Try(harness.Setting{Partitions: 2, SmallTable: 1})
	assert.ErrorContains(t, out.Err, "in is not sorted by n as promised: its row 2001")
}
