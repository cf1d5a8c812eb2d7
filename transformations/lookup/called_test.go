package lookup_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestALookupIsCalledWithBigintsAndDoubles(t *testing.T) {
	out := harness.NewJob(t).
		Source("ids", model.NewTable("k bigint", model.Row{"9007199254740993"}, model.Row{"9007199254740994"})).
		Source("in", model.NewTable("n bigint, d double",
			model.Row{"9007199254740993", "9007199254740992"}, model.Row{"9007199254740992", "9007199254740994"})).
		Node(`"name": "find", "type": "lookup", "lookup": "ids", "on": ["k"], "return": ["k"]`).
		Node(`"name": "e", "type": "expression", "input": "in", "select": ["found"],
			"fields": [{"name": "found", "expression": ":LKP.find(n) || '/' || :LKP.find(d)"}]`).
		Target("e").Run(harness.Setting{})
	assert.Equal(t, []model.Row{{"9007199254740993/"}, {"/9007199254740994"}}, out.Rows("e"))
}

func TestLookupIsCalledFromAnyExpression(t *testing.T) {
	held := model.TableOf("k integer, next integer", 3000, func(i int) model.Row {
		return model.Row{strconv.Itoa(i + 1), strconv.Itoa(i + 2)}
	})
	j := harness.NewJob(t).Source("t", held).Source("in", model.Counting(5000)).
		Node(`"name": "next", "type": "lookup", "lookup": "t", "on": ["k"], "return": ["next"]`).
		Node(`"name": "fields", "type": "expression", "input": "in", "select": ["n"],
			"fields": [{"name": "n", "expression": ":LKP.next(:LKP.next(id - 1))"}]`).
		Node(`"name": "mixed", "type": "expression", "input": "in", "select": ["n"],
			"fields": [{"name": "n",
			"expression": "IIF(ISNULL(:LKP.next(id + 0.5)) AND ISNULL(:LKP.next(NULL)), :LKP.next(id / 1), -1)"}]`).
		Node(`"name": "variables", "type": "expression", "input": "in", "select": ["n"],
			"variables": [{"name": "v", "type": "integer", "initial": "1", "expression": ":LKP.next(v)"}],
			"fields": [{"name": "n", "expression": "v"}]`).
		Node(`"name": "arguments", "type": "aggregator", "input": "in", "groupBy": ["id"], "select": ["n"],
			"fields": [{"name": "n", "expression": "MAX(:LKP.next(n))"}]`).
		Node(`"name": "results", "type": "aggregator", "input": "in", "groupBy": ["id"], "select": ["n"],
			"fields": [{"name": "n", "expression": ":LKP.next(MAX(n))"}]`).
		Node(`"name": "defaults", "type": "lookup", "input": "in", "lookup": "t",
			"on": [{"lookup": "k", "input": "id"}, {"lookup": "next", "input": "id"}],
			"select": [{"field": "next", "as": "n"}], "return": [{"field": "next", "default": ":LKP.next(id)"}]`).
		Node(`"name": "kept", "type": "filter", "input": "in", "condition": ":LKP.next(id) > 2999"`)
	callers := []string{"fields", "mixed", "variables", "arguments", "results", "defaults"}
	out := j.Target(callers...).Target("kept").RunAll(harness.EveryWay...)
	for _, name := range callers {
		harness.RequireSameRows(t, model.TableOf("n integer", 5000, func(i int) model.Row {
			if i >= 3000 || i == 0 && name == "fields" {
				return model.Row{model.Null}
			}
			return model.Row{strconv.Itoa(i + 2)}
		}).Rows, out.Rows(name), name)
	}
	assert.Equal(t, []model.Row{{"2999", "2999"}, {"3000", "3000"}}, out.Rows("kept"))
}
