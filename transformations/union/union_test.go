package union_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestUnionModes(t *testing.T) {
	a, b := model.Keyed(1, 9000, 300), model.Keyed(2, 5000, 300)
	j := harness.NewJob(t).Source("a", a).Source("b", b, `"select": ["v", "g", "id"]`, `"commitInterval": 7`).
		Source("none", model.Keyed(3, 0, 1))
	all := slices.Concat(a.Rows, b.Rows, a.Rows)
	inputs := `"type": "union", "inputs": ["a", "none", "b", "a"]`
	out := j.Fresh().Node(`"name": "sequence", %s`, inputs).
		Node(`"name": "merged", %s, "mode": "sortMerge", "keys": "v DESC"`, inputs).
		Target("sequence", "merged").RunAll(harness.EveryWay...)
	harness.RequireSameRows(t, all, out.Rows("sequence"))
	descending := func(x, y model.Row) int { return model.ByColumn("integer", 2)(y, x) }
	harness.RequireSameRows(t, model.StablySorted(all, descending), out.Rows("merged"))
	for _, s := range harness.EveryWay[:3] {
		out := j.Fresh().Node(`"name": "u", %s, "mode": "continuous"`, inputs).Target("u").Run(s)
		harness.RequireSameRows(t, model.AsBag(all), model.AsBag(out.Rows("u")), s)
	}
}

func TestSortMergeOrdersByTheTypeThatItGives(t *testing.T) {
	// In low precision the two bigints are one double, so the second key decides between them.
	j := harness.NewJob(t)
	j.Session = `"highPrecision": false`
	a := model.NewTable("k bigint, v integer", model.Row{"9007199254740992", "3"}, model.Row{"9007199254740993", "1"})
	out := j.Source("a", a).
		Source("b", model.NewTable("k double, v integer", model.Row{"9007199254740992", "2"})).
		Node(`"name": "s", "type": "sorter", "input": "a", "keys": "k, v"`).
		Node(`"name": "u", "type": "union", "inputs": ["s", "b"], "mode": "sortMerge", "keys": "k, v", "select": ["v"]`).
		Target("u").Run(harness.Setting{})
	assert.Equal(t, "v\n1\n2\n3\n", out.Output("u"))
}
