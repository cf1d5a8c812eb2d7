package run_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestDigitsThatADoubleWouldLoseAreARowError(t *testing.T) {
	j := harness.NewJob(t).Source("a", model.NewTable("k bigint, d double", model.Row{"9007199254740993", "1"})).
		Source("b", model.NewTable("k double", model.Row{"9007199254740992"})).
		Source("c", model.NewTable("k decimal(20,19)", model.Row{"0.1234567890123456789"}))
	narrow := model.NewTable("k double", model.Row{"9007199254740993"})
	jobs := []*harness.Job{j.Fresh().Source("t", narrow).Target("t"), j.Fresh()}
	jobs[1].Targets = []string{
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
		jobs = append(jobs, j.Fresh().Node(`"name": "t", %s`, node).Target("t"))
	}
	for _, one := range jobs {
		require.ErrorContains(t, one.Try(harness.Setting{}).Err, "has more digits than a double holds", one.String())
		for _, one.Session = range []string{`"highPrecision": false`, `"roundToDouble": true`} {
			one.Run(harness.Setting{})
		}
	}
}

func TestEveryTypeComesOutAsItWentIn(t *testing.T) {
	data := model.RandomTable(model.Seeded(1), model.EveryType(), 2000, model.Spread{Distinct: 500, Edges: true})
	out := harness.NewJob(t).Source("in", data).Target("in").RunAll(harness.EveryWay...)
	harness.RequireSameText(t, data.CSV(), out.Output("in"))
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	harness.RequireSameRows(t, db.Query("SELECT * FROM data"), out.Rows("in"))
}
