package run

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sortedInputFollowsTheSortUpstream sorts both sides in some unusual order, and
// holds the streaming nodes to what the hashing ones give.
func sortedInputFollowsTheSortUpstream(t *testing.T, seed int) {
	r := seeded(seed)
	kind := pick(r, "string", "string", allKinds[seed%len(allKinds)])
	master, detail := matchedTables(r, "m_id integer, a "+kind+", b string", "id integer, a "+kind+", b string", true)
	rules := naiveKey{foldCase: r.IntN(3) == 0, nullsFirst: r.IntN(2) == 0}
	var keys []naiveKey
	var written []string
	collation := pick(r, "binary", "ebcdic", "sv")
	for _, column := range pick(r, []int{1, 2}, []int{2, 1}) {
		key := rules
		key.field, key.column, key.descending, key.collate = detail.fields[column], column, r.IntN(2) == 0, naiveCollation(collation)
		key.nullsFirst = key.nullsFirst != key.descending
		keys, written = append(keys, key), append(written, key.name+map[bool]string{true: " DESC"}[key.descending])
	}
	j := newJob(t).source("m", master).source("d", detail)
	for _, side := range []string{"m", "d"} {
		j.node(`"name": "s%s", "type": "sorter", "input": %[1]q, "keys": %q, "caseSensitive": %t, "nullTreatedLow": %t, "collation": %q`,
			side, strings.Join(written, ", "), !rules.foldCase, rules.nullsFirst, collation)
	}
	nodes := map[string]string{
		"join":   fmt.Sprintf(`"type": "joiner", "master": "sm", "detail": "sd", "on": ["a", "b"], "caseSensitive": %t, "joinType": %q`, !rules.foldCase, pick(r, "inner", "left", "right", "full")),
		"lookup": fmt.Sprintf(`"type": "lookup", "lookup": "sm", "input": "sd", "on": ["a", "b"], "caseSensitive": %t, "return": ["m_id"]`, !rules.foldCase),
	}
	if !rules.foldCase {
		nodes["groups"] = `"type": "aggregator", "input": "sd", "groupBy": ["a", "b"], "fields": [{"name": "n", "expression": "SUM(id)"}], "select": ["n", "a", "b"]`
	}
	for name, members := range nodes {
		j.node(`"name": %q, %s`, name, members).node(`"name": "sorted_%s", "sortedInput": true, %s`, name, members).target(name, "sorted_"+name)
	}
	out := j.runAll(everyWay[1:]...)
	for name := range nodes {
		requireSameRows(t, sortedBy(out.rows(name), keys), out.rows("sorted_"+name), "%s in %s", name, j)
	}
}

func TestSortedInputFollowsTheSortUpstream(t *testing.T) {
	eachSeed(t, 0, 100, sortedInputFollowsTheSortUpstream)
}

// A filter leaves some transactions empty. They still end, and pair up, in each node.
func TestEmptyTransactionsAreKept(t *testing.T) {
	const count, size = 12_000, 40
	isKept := func(id int) bool { return id%120 > 50 && (id < 2000 || id > 11_000) && id < 11_900 }
	var want []row
	for start := 1; start <= count; start += size {
		kept := 0
		for id := start; id < start+size; id++ {
			kept += map[bool]int{true: 1}[isKept(id)]
		}
		want = append(want, row{strconv.Itoa(kept)})
	}
	const scoped, lookup = `, "scope": "transaction"`, `"type": "lookup", "input": "some", "lookup": "other", `
	const joiner = `"type": "joiner", "on": ["id"], "masterPrefix": "m_"` + scoped
	nodes := []string{
		`"type": "sorter", "input": "some", "keys": "n DESC"` + scoped,
		`"type": "sorter", "input": "some", "keys": [{"field": "id", "mode": "previouslySorted"}, "n"]` + scoped,
		`"type": "aggregator", "input": "some", "groupBy": ["id"]` + scoped,
		`"type": "aggregator", "input": "some", "groupBy": ["id"], "method": "merge"` + scoped,
		`"type": "aggregator", "input": "some", "groupBy": ["id"], "fields": [{"name": "m", "expression": "MEDIAN(n)"}]` + scoped,
		joiner + `, "master": "in", "detail": "some"`,
		joiner + `, "master": "some", "detail": "in", "sortedInput": true`,
		joiner + `, "master": "other", "detail": "some"`,
		joiner + `, "master": "other", "detail": "some", "sortedInput": true`,
		joiner + `, "master": "other", "detail": "some", "method": "merge"`,
		lookup + `"on": ["id"]`,
		lookup + `"on": ["id"], "sortedInput": true`,
		lookup + `"on": ["id"], "dynamic": {}`,
		lookup + `"on": [{"lookup": "id", "op": ">=", "input": "id"}], "return": [{"field": "n", "as": "m", "default": "0"}]`,
		`"type": "expression", "input": "some", "variables": [{"name": "v", "type": "bigint", "expression": "v + 1"}]`,
	}
	if hasSortProgram() {
		nodes = append(nodes, nodes[0]+`, "utility": "unix"`)
	}
	j := newJob(t).source("in", counting(count), committing(size)...).source("other", counting(count)).
		node(`"name": "some", "type": "filter", "input": "in", "condition": "MOD(id, 120) > 50 AND (id < 2000 OR id > 11000) AND id < 11900"`)
	for i, members := range nodes {
		j.node(`"name": "n%d", %s`, i, members).target(fmt.Sprint("counts", i)).
			node(`"name": "counts%d", "type": "aggregator", "input": "n%[1]d", "fields": [{"name": "n", "expression": "COUNT(*)"}]%s`, i, scoped)
	}
	for _, s := range everyWay {
		out := j.run(s)
		for i, members := range nodes {
			requireSameRows(t, want, out.rows(fmt.Sprint("counts", i)), "%s with %s", members, s)
		}
	}
}

func TestAggregatorRejectsRowsAndGroupsOnEveryPath(t *testing.T) {
	const count, most = 9000, "9223372036854775807"
	data := tableOf("g integer, n bigint", count, func(i int) row { return row{strconv.Itoa(i / 3), "1"} })
	want := tableOf("g integer, total bigint, rows bigint", count/3, func(g int) row { return row{strconv.Itoa(g), "3", "3"} })
	for g := 0; g < count/3; g += 500 {
		data.rows[3*g][1], want.rows[g] = most, nil                                 // The group overflows.
		data.rows[3*g+4][1], want.rows[g+1] = "0", row{want.rows[g+1][0], "2", "2"} // One row fails.
	}
	want.rows = slices.DeleteFunc(want.rows, func(r row) bool { return r == nil })
	sources := newJob(t).source("in", data)
	for _, method := range []string{`"method": "hash"`, `"method": "merge"`, `"sortedInput": true`} {
		j := sources.fresh().node(`"name": "groups", "type": "aggregator", "input": "in", "groupBy": ["g"], %s,
			"fields": [{"name": "total", "expression": "SUM(n)"}, {"name": "rows", "expression": "COUNT(1 / n)"}]`, method).target("groups")
		j.session = `"stopOnErrors": 0`
		out := j.runAll(everyWay...)
		requireSameText(t, want.csv(), out.output("groups"), method)
		assert.EqualValues(t, 12, out.node("groups").Rejected)
	}
}

func TestLongRowsPassThroughEveryCache(t *testing.T) {
	r := seeded(1)
	data := tableOf("id integer, text string", 120, func(i int) row {
		return row{strconv.Itoa(i), strings.Repeat("x", pick(r, 3, 3000, 60_000, 120_000)) + strconv.Itoa(1000+r.IntN(40)*1000+i)}
	})
	sorted := table{data.fields, sortedBy(data.rows, ascendingKeys(data, "text"))}.csv()
	const found = `"return": [{"field": "text", "as": "found"}], "select": ["id", {"field": "found", "as": "text"}]`
	j, want := newJob(t).source("in", data), map[string]string{}
	for name, c := range map[string]struct{ want, members string }{
		"sorted":   {sorted, `"type": "sorter", "input": "in", "keys": "text"`},
		"keyed":    {sorted, `"type": "aggregator", "input": "in", "groupBy": ["text"], "fields": [{"name": "id", "expression": "MIN(id)"}], "select": ["id", "text"]`},
		"kept":     {data.csv(), `"type": "aggregator", "input": "in", "groupBy": ["id"], "fields": [{"name": "text", "expression": "MAX(text)"}]`},
		"joined":   {data.csv(), `"type": "joiner", "master": "in", "detail": "in", "on": ["text"], "masterPrefix": "m_", "drop": ["m_id"]`},
		"found":    {data.csv(), `"type": "lookup", "lookup": "in", "input": "in", "on": ["text"], "multipleMatch": "first", ` + found},
		"ranged":   {data.csv(), `"type": "lookup", "lookup": "in", "input": "in", "on": [{"lookup": "text", "op": ">=", "input": "text"}], "multipleMatch": "first", ` + found},
		"changing": {data.csv(), `"type": "lookup", "lookup": "in", "input": "in", "on": ["id"], "dynamic": {"fields": ["text"]}, ` + found},
	} {
		j.node(`"name": %q, %s`, name, c.members).target(name)
		want[name] = c.want
	}
	const cacheBytes = 1 << 20 // The longest row is the eighth of it that is allowed.
	out := j.run(setting{workers: 3, cacheBytes: cacheBytes})
	for name := range want {
		require.True(t, want[name] == out.output(name), name)
		assert.LessOrEqual(t, out.node(name).PeakBytes, int64(cacheBytes*3/2), name)
	}
}

func TestLookupIsCalledFromAnyExpression(t *testing.T) {
	held := tableOf("k integer, next integer", 3000, func(i int) row { return row{strconv.Itoa(i + 1), strconv.Itoa(i + 2)} })
	j := newJob(t).source("t", held).source("in", counting(5000)).
		node(`"name": "next", "type": "lookup", "lookup": "t", "on": ["k"], "return": ["next"]`).
		node(`"name": "fields", "type": "expression", "input": "in", "select": ["n"], "fields": [{"name": "n", "expression": ":LKP.next(:LKP.next(id - 1))"}]`).
		node(`"name": "mixed", "type": "expression", "input": "in", "select": ["n"],
			"fields": [{"name": "n", "expression": "IIF(ISNULL(:LKP.next(id + 0.5)) AND ISNULL(:LKP.next(NULL)), :LKP.next(id / 1), -1)"}]`).
		node(`"name": "variables", "type": "expression", "input": "in", "select": ["n"],
			"variables": [{"name": "v", "type": "integer", "initial": "1", "expression": ":LKP.next(v)"}], "fields": [{"name": "n", "expression": "v"}]`).
		node(`"name": "arguments", "type": "aggregator", "input": "in", "groupBy": ["id"], "select": ["n"], "fields": [{"name": "n", "expression": "MAX(:LKP.next(n))"}]`).
		node(`"name": "results", "type": "aggregator", "input": "in", "groupBy": ["id"], "select": ["n"], "fields": [{"name": "n", "expression": ":LKP.next(MAX(n))"}]`).
		node(`"name": "defaults", "type": "lookup", "input": "in", "lookup": "t", "on": [{"lookup": "k", "input": "id"}, {"lookup": "next", "input": "id"}],
			"select": [{"field": "next", "as": "n"}], "return": [{"field": "next", "default": ":LKP.next(id)"}]`).
		node(`"name": "kept", "type": "filter", "input": "in", "condition": ":LKP.next(id) > 2999"`)
	callers := []string{"fields", "mixed", "variables", "arguments", "results", "defaults"}
	out := j.target(callers...).target("kept").runAll(everyWay...)
	for _, name := range callers {
		requireSameRows(t, tableOf("n integer", 5000, func(i int) row {
			if i >= 3000 || i == 0 && name == "fields" {
				return row{null}
			}
			return row{strconv.Itoa(i + 2)}
		}).rows, out.rows(name), name)
	}
	assert.Equal(t, []row{{"2999", "2999"}, {"3000", "3000"}}, out.rows("kept"))
}

func TestOneFieldMayServeTwoConditions(t *testing.T) {
	r := seeded(1)
	master, detail := randomTable(r, "m_id integer, a integer", 40, spread{distinct: 9}), randomTable(r, "id integer, x integer, y bigint", 400, spread{distinct: 9})
	db := newOracle(t, map[string]table{"m": master, "d": detail})
	for _, method := range []string{"hash", "merge"} {
		out := newJob(t).source("m", master).source("d", detail).
			node(`"name": "joined", "type": "joiner", "master": "m", "detail": "d", "on": [{"master": "a", "detail": "x"}, {"master": "a", "detail": "y"}], "joinType": "full", "method": %q`, method).
			node(`"name": "out", "type": "sorter", "input": "joined", "keys": "id, m_id"`).target("out").runAll(everyWay...)
		requireSameRows(t, db.query("SELECT d.*, m.* FROM d FULL JOIN m ON a = x AND a = y ORDER BY id NULLS LAST, m_id"), out.rows("out"), method)
	}
}
