package plan_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestBrokenPromiseOfOrderFailsClearly(t *testing.T) {
	numbers := func(swapAt int) model.Table {
		data := model.TableOf("k integer", 9000, func(i int) model.Row { return model.Row{strconv.Itoa(i)} })
		data.Rows[swapAt], data.Rows[swapAt-1] = data.Rows[swapAt-1], data.Rows[swapAt]
		return data
	}
	for _, at := range []int{1, 4096, 8999} {
		sources := harness.NewJob(t).Source("bad", numbers(at)).Source("good", model.NewTable("k integer", model.Row{"1"}))
		for _, members := range []string{
			`"type": "aggregator", "input": "bad", "groupBy": ["k"], "sortedInput": true`,
			`"type": "joiner", "master": "bad", "detail": "good", "on": ["k"], "sortedInput": true`,
			`"type": "joiner", "master": "good", "detail": "bad", "on": ["k"], "sortedInput": true`,
			`"type": "lookup", "lookup": "bad", "input": "good", "on": ["k"], "sortedInput": true`,
			`"type": "lookup", "lookup": "good", "input": "bad", "on": ["k"], "sortedInput": true`,
			`"type": "sorter", "input": "bad", "keys": [{"field": "k", "mode": "previouslySorted"}]`,
		} {
			for _, s := range harness.EveryWay {
				out := sources.Fresh().Node(`"name": "trusting", %s`, members).Target("trusting").Try(s)
				want := fmt.Sprintf("trusting: bad is not sorted by k as promised: its row %d has (%d), after (%d); "+
					"sort it first", at+1, at-1, at)
				require.Contains(t, out.Error, want, "%s with %s", members, s)
				assert.Empty(t, out.Files)
			}
		}
	}
}

// sortedInputFollowsTheSortUpstream sorts both sides in some unusual order, and
// holds the streaming nodes to what the hashing ones give.
func sortedInputFollowsTheSortUpstream(t *testing.T, seed int) {
	r := model.Seeded(seed)
	kind := model.Pick(r, "string", "string", model.AllKinds[seed%len(model.AllKinds)])
	master, detail := model.MatchedTables(r, "m_id integer, a "+kind+", b string", "id integer, a "+kind+", b string", true)
	rules := model.Key{FoldCase: r.IntN(3) == 0, NullsFirst: r.IntN(2) == 0}
	var keys []model.Key
	var written []string
	collation := model.Pick(r, "binary", "ebcdic", "sv")
	for _, column := range model.Pick(r, []int{1, 2}, []int{2, 1}) {
		key := rules
		key.Field, key.Column = detail.Fields[column], column
		key.Descending = r.IntN(2) == 0
		key.Collate = model.Collation(collation)
		key.NullsFirst = key.NullsFirst != key.Descending
		keys = append(keys, key)
		written = append(written, key.Name+model.Either(key.Descending, " DESC", ""))
	}
	j := harness.NewJob(t).Source("m", master).Source("d", detail)
	for _, side := range []string{"m", "d"} {
		j.Node(`"name": "s%s", "type": "sorter", "input": %[1]q, "keys": %q,
			"caseSensitive": %t, "nullTreatedLow": %t, "collation": %q`,
			side, strings.Join(written, ", "), !rules.FoldCase, rules.NullsFirst, collation)
	}
	nodes := map[string]string{
		"join": fmt.Sprintf(`"type": "joiner", "master": "sm", "detail": "sd", "on": ["a", "b"],
			"caseSensitive": %t, "joinType": %q`, !rules.FoldCase, model.Pick(r, "inner", "left", "right", "full")),
		"lookup": fmt.Sprintf(`"type": "lookup", "lookup": "sm", "input": "sd", "on": ["a", "b"],
			"caseSensitive": %t, "return": ["m_id"]`, !rules.FoldCase),
	}
	if !rules.FoldCase {
		nodes["groups"] = `"type": "aggregator", "input": "sd", "groupBy": ["a", "b"],
			"fields": [{"name": "n", "expression": "SUM(id)"}], "select": ["n", "a", "b"]`
	}
	for name, members := range nodes {
		j.Node(`"name": %q, %s`, name, members).
			Node(`"name": "sorted_%s", "sortedInput": true, %s`, name, members).Target(name, "sorted_"+name)
	}
	out := j.RunAll(harness.EveryWay[1:]...)
	for name := range nodes {
		harness.RequireSameRows(t, model.SortedBy(out.Rows(name), keys), out.Rows("sorted_"+name), "%s in %s", name, j)
	}
}

func TestSortedInputFollowsTheSortUpstream(t *testing.T) {
	harness.EachSeed(t, 0, 100, sortedInputFollowsTheSortUpstream)
}
