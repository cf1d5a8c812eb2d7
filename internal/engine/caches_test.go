package engine_test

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

// cachesHoldTheirSize has each node that holds rows work on many times its cache,
// with distinct keys and with one key in most rows.
func cachesHoldTheirSize(t *testing.T, count int, cacheBytes int64) {
	order := model.Seeded(1).Perm(count)
	j := harness.NewJob(t).Source("in", model.TableOf("k integer, hot integer, s string", count, func(i int) model.Row {
		return model.Row{strconv.Itoa(order[i]), strconv.Itoa(max(order[i]-count+100, 0)), fmt.Sprint("some text of row ", i)}
	})).Source("few", model.NewTable("hot integer", model.Row{"0"}, model.Row{"5"}, model.Row{"0"}, model.Row{"-1"}))
	nodes := map[string]string{
		"grouped": `"type": "aggregator", "input": "in", "groupBy": ["k"], "fields": [{"name": "s", "expression": "MAX(s)"}]`,
		"joined":  `"type": "joiner", "master": "in", "detail": "in", "on": ["k"], "masterPrefix": "m_", "joinType": "full"`,
		"skewed":  `"type": "joiner", "master": "in", "detail": "few", "on": ["hot"]`,
		"found":   `"type": "lookup", "lookup": "in", "input": "in", "on": ["k"], "return": [{"field": "s", "as": "t"}]`,
		"ranged": `"type": "lookup", "lookup": "in", "input": "in",
			"on": [{"lookup": "k", "op": "<", "input": "k"}], "multipleMatch": "last", "return": [{"field": "s", "as": "t"}]`,
		"changing": `"type": "lookup", "lookup": "few", "input": "in", "on": [{"lookup": "hot", "input": "k"}], "dynamic": {}`,
	}
	for name, members := range nodes {
		j.Node(`"name": %q, %s`, name, members).Target(name)
	}
	out := j.RunAll(harness.Setting{Workers: 2, CacheBytes: cacheBytes}, harness.Setting{Workers: 7})
	for name := range nodes {
		assert.Positive(t, out.Node(name).SpillBytes, name)
		assert.LessOrEqual(t, out.Node(name).PeakBytes, cacheBytes, name)
	}
	assert.EqualValues(t, 2*(count-99)+1, out.Node("skewed").RowsOut)
}

func TestCachesHoldTheirSize(t *testing.T) { cachesHoldTheirSize(t, 30_000, 1<<20) }

func TestLongRowsPassThroughEveryCache(t *testing.T) {
	r := model.Seeded(1)
	data := model.TableOf("id integer, text string", 120, func(i int) model.Row {
		length := model.Pick(r, 3, 3000, 60_000, 120_000)
		return model.Row{strconv.Itoa(i), strings.Repeat("x", length) + strconv.Itoa(1000+r.IntN(40)*1000+i)}
	})
	sorted := data.With(model.SortedBy(data.Rows, model.AscendingKeys(data, "text"))).CSV()
	const found = `"return": [{"field": "text", "as": "found"}], "select": ["id", {"field": "found", "as": "text"}]`
	j := harness.NewJob(t).Source("in", data)
	want := map[string]string{}
	for name, c := range map[string]struct{ want, members string }{
		"sorted": {sorted, `"type": "sorter", "input": "in", "keys": "text"`},
		"keyed": {sorted, `"type": "aggregator", "input": "in", "groupBy": ["text"],
			"fields": [{"name": "id", "expression": "MIN(id)"}], "select": ["id", "text"]`},
		"kept": {data.CSV(), `"type": "aggregator", "input": "in", "groupBy": ["id"],
			"fields": [{"name": "text", "expression": "MAX(text)"}]`},
		"joined": {data.CSV(), `"type": "joiner", "master": "in", "detail": "in", "on": ["text"],
			"masterPrefix": "m_", "drop": ["m_id"]`},
		"found": {data.CSV(), `"type": "lookup", "lookup": "in", "input": "in", "on": ["text"],
			"multipleMatch": "first", ` + found},
		"ranged": {data.CSV(), `"type": "lookup", "lookup": "in", "input": "in",
			"on": [{"lookup": "text", "op": ">=", "input": "text"}], "multipleMatch": "first", ` + found},
		"changing": {data.CSV(), `"type": "lookup", "lookup": "in", "input": "in", "on": ["id"],
			"dynamic": {"fields": ["text"]}, ` + found},
	} {
		j.Node(`"name": %q, %s`, name, c.members).Target(name)
		want[name] = c.want
	}
	const cacheBytes = 1 << 20 // The longest row is the eighth of it that is allowed.
	out := j.Run(harness.Setting{Workers: 3, CacheBytes: cacheBytes})
	for name := range want {
		require.True(t, want[name] == out.Output(name), name)
		assert.LessOrEqual(t, out.Node(name).PeakBytes, int64(cacheBytes*3/2), name)
	}
}
