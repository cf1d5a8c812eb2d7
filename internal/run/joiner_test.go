package run

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// keyKinds returns the types of a key on two sides, which may be different numbers.
func keyKinds(r *rand.Rand, seed int) (left, right string) {
	if numbers := []string{"integer", "bigint", "decimal(9,2)", "decimal(20,6)", "double"}; r.IntN(3) == 0 {
		return pick(r, numbers...), pick(r, numbers...)
	}
	return allKinds[seed%len(allKinds)], allKinds[seed%len(allKinds)]
}

// A sideKey gives the rows of one side a text that is equal where their keys are.
type sideKey struct {
	kind     string
	foldCase bool
}

func (k sideKey) of(value string) string {
	switch {
	case value == null:
	case k.kind == "string" && k.foldCase:
		return strings.ToLower(value)
	case slices.Contains([]string{"integer", "bigint", "double"}, k.kind) || strings.HasPrefix(k.kind, "decimal"):
		return exactly(value).RatString()
	}
	return value
}

// A joinCase joins tables whose fields are an id, one or two keys, and a text.
type joinCase struct {
	master, detail         table
	keys                   int
	foldCase               bool
	keepDetail, keepMaster bool
}

func (c joinCase) key(side table, r row) (key string, isNull bool) {
	for i := 1; i <= c.keys; i++ {
		key, isNull = key+"\x02"+sideKey{side.fields[i].kind, c.foldCase}.of(r[i]), isNull || r[i] == null
	}
	return key, isNull
}

// join follows the detail's order, then gives the masters that are left.
func (c joinCase) join(masters, details []row) (joined []row) {
	none, byKey, matched := row{null, null, null, null}, map[string][]row{}, map[string]bool{}
	for _, m := range masters {
		if key, isNull := c.key(c.master, m); !isNull {
			byKey[key] = append(byKey[key], m)
		}
	}
	for _, d := range details {
		key, _ := c.key(c.detail, d)
		for _, m := range byKey[key] {
			joined, matched[m[0]] = append(joined, slices.Concat(d, m)), true
		}
		if byKey[key] == nil && c.keepDetail {
			joined = append(joined, slices.Concat(d, none))
		}
	}
	for _, m := range masters {
		if !matched[m[0]] && c.keepMaster {
			joined = append(joined, slices.Concat(none, m))
		}
	}
	return joined
}

// inKeyOrder sorts joined rows by the key of whichever side they have.
func (c joinCase) inKeyOrder(joined []row) []row {
	keys := c.order(c.detail)
	for i := range keys {
		if keys[i].kind != c.master.fields[i+1].kind {
			keys[i].kind = "double"
		}
	}
	side := func(r row) row {
		if r[0] == null {
			return r[4:]
		}
		return r
	}
	return slices.SortedStableFunc(slices.Values(joined), func(a, b row) int { return naiveOrder(keys)(side(a), side(b)) })
}

func (c joinCase) order(side table) []naiveKey {
	keys := ascendingKeys(side, side.fields[1].name, side.fields[2].name)[:c.keys]
	for i := range keys {
		keys[i].foldCase = c.foldCase
	}
	return keys
}

// matchedTables returns two tables whose keys meet often, and in few enough pairs.
// In some, one key holds most rows of one side.
func matchedTables(r *rand.Rand, leftFields, rightFields string, edges bool) (left, right table) {
	sizes := pick(r, [2]int{0, 30}, [2]int{30, 0}, [2]int{30, 30}, [2]int{1500, 20}, [2]int{20, 5000}, [2]int{900, 900}, [2]int{1500, 5000})
	left = randomTable(r, leftFields, sizes[0], spread{distinct: max(sizes[0], 8), edges: edges && min(sizes[0], sizes[1]) < 100})
	right = randomTable(r, rightFields, sizes[1], spread{distinct: max(sizes[0], 8), edges: edges && min(sizes[0], sizes[1]) < 100})
	if left.fields[1].kind == "boolean" && min(sizes[0], sizes[1]) > 100 {
		right.rows = right.rows[:20]
	}
	isSkewed := r.IntN(3) == 0
	for _, side := range []table{left, right} {
		for i, values := range side.rows {
			if values[2] = (spread{distinct: 2}).value(r, side.fields[2].kind); isSkewed && len(side.rows) == len(left.rows) && i%4 > 0 && len(left.rows) != len(right.rows) {
				values[1] = ordinaryValue(side.fields[1].kind, 0)
			}
		}
	}
	return left, right
}

func joinerEqualsNaiveModel(t *testing.T, seed int) {
	r := seeded(seed)
	joinType := pick(r, "normal", "masterOuter", "detailOuter", "fullOuter")
	c := joinCase{keys: 1 + r.IntN(2), foldCase: r.IntN(3) == 0, keepDetail: joinType == "masterOuter" || joinType == "fullOuter", keepMaster: joinType == "detailOuter" || joinType == "fullOuter"}
	masterKind, detailKind := keyKinds(r, seed)
	c.master, c.detail = matchedTables(r, "id integer, a "+masterKind+", b string, text string", "id integer, x "+detailKind+", y string, text string", masterKind == detailKind)
	scope, intervals := pick(r, "allInput", "allInput", "transaction"), pick(r, [2]int{0, 0}, [2]int{0, 7}, [2]int{7, 11}, [2]int{700, 800})
	masters, details := [][]row{c.master.rows}, [][]row{c.detail.rows}
	if scope == "transaction" && intervals[0] > 0 {
		masters, details = cutEvery(c.master.rows, intervals[0]), cutEvery(c.detail.rows, intervals[1])
	}
	var want, wantSorted []row
	sortedMaster, sortedDetail := table{fields: c.master.fields}, table{fields: c.detail.fields}
	for i := range max(len(masters), len(details)) {
		masters, details = append(masters, nil), append(details, nil)
		joined := c.join(masters[i], details[i])
		want, wantSorted = append(want, joined...), append(wantSorted, c.inKeyOrder(joined)...)
		sortedMaster.rows = append(sortedMaster.rows, sortedBy(masters[i], c.order(c.master))...)
		sortedDetail.rows = append(sortedDetail.rows, sortedBy(details[i], c.order(c.detail))...)
	}
	j := newJob(t).source("m", c.master, committing(intervals[0])...).source("d", c.detail, committing(intervals[1])...).
		source("sm", sortedMaster, committing(intervals[0])...).source("sd", sortedDetail, committing(intervals[1])...)
	on := strings.Join([]string{`{"master": "a", "detail": "x"}`, `{"master": "b", "detail": "y"}`}[:c.keys], ", ")
	for name, members := range map[string]string{
		"hashed": `"master": "m", "detail": "d"`, "merged": `"master": "m", "detail": "d", "method": "merge"`, "streamed": `"master": "sm", "detail": "sd", "sortedInput": true`,
	} {
		j.node(`"name": %q, "type": "joiner", %s, "on": [%s], "joinType": %q, "caseSensitive": %t, "scope": %q, "masterPrefix": "m_"`, name, members, on, joinType, !c.foldCase, scope).target(name)
	}
	out := j.runAll(everyWay...)
	assert.Equal(t, row{"id", "x", "y", "text", "m_id", "m_a", "m_b", "m_text"}, parseCSV(out.output("hashed"))[0])
	requireSameRows(t, want, out.rows("hashed"), "hashed in %s", j)
	requireSameRows(t, wantSorted, out.rows("streamed"), "streamed in %s", j)
	if scope == "transaction" && intervals[0] == 0 && intervals[1] > 0 {
		var eachSorted []row
		for _, transaction := range cutEvery(c.detail.rows, intervals[1]) {
			eachSorted = append(eachSorted, sortedBy(transaction, c.order(c.detail))...)
		}
		wantSorted = c.join(sortedMaster.rows, eachSorted)
	}
	requireSameRows(t, wantSorted, out.rows("merged"), "merged in %s", j)
}

func TestJoinerEqualsNaiveModel(t *testing.T) { eachSeed(t, 0, 24, joinerEqualsNaiveModel) }

func TestJoinerEqualsSQLite(t *testing.T) {
	r := seeded(1)
	master, detail := randomTable(r, "m_id integer, k bigint, s string", 900, spread{distinct: 900}), randomTable(r, "k integer, d_id integer", 900, spread{distinct: 1200})
	j, db := newJob(t).source("m", master).source("d", detail), newOracle(t, map[string]table{"m": master, "d": detail})
	for _, joinType := range []string{"inner", "left", "right", "full"} {
		out := j.fresh().node(`"name": "joined", "type": "joiner", "master": "m", "detail": "d", "on": ["k"], "joinType": %q`, joinType).target("joined").runAll(everyWay...)
		requireSameRows(t, db.query(`SELECT k, d_id, m_id, s FROM d %s JOIN m USING (k) ORDER BY d_id NULLS LAST, m_id`, joinType), out.rows("joined"), joinType)
	}
}

func TestKeysOfDifferentTypesCompareByValue(t *testing.T) {
	for _, c := range []struct{ masterKind, master, detailKind, equal, near string }{
		{"bigint", "9007199254740993", "decimal(20,2)", "9007199254740993.00", "9007199254740992.99"},
		{"bigint", "9007199254740992", "double", "9007199254740992", "9007199254740994"},
		{"decimal(38,0)", strings.Repeat("9", 20), "decimal(38,18)", strings.Repeat("9", 20) + "." + strings.Repeat("0", 18), "1." + strings.Repeat("0", 18)},
		{"decimal(9,2)", "0.10", "double", "0.1", "0.10000000000000002"},
		{"double", "-0", "integer", "0", "1"},
		{"date", "2024-01-31", "datetime", "2024-01-31 00:00:00", "2024-01-31 00:00:00.000000001"},
	} {
		out := newJob(t).source("m", newTable("k "+c.masterKind, row{c.master})).source("d", newTable("k "+c.detailKind, row{c.near}, row{c.equal})).
			node(`"name": "joined", "type": "joiner", "master": "m", "detail": "d", "on": ["k"]`).target("joined").run(setting{})
		assert.Equal(t, []row{{c.equal}}, out.rows("joined"), c)
	}
}

// cachesHoldTheirSize has each node that holds rows work on many times its cache,
// with distinct keys and with one key in most rows.
func cachesHoldTheirSize(t *testing.T, count int, cacheBytes int64) {
	order := seeded(1).Perm(count)
	j := newJob(t).source("in", tableOf("k integer, hot integer, s string", count, func(i int) row {
		return row{strconv.Itoa(order[i]), strconv.Itoa(max(order[i]-count+100, 0)), fmt.Sprint("some text of row ", i)}
	})).source("few", newTable("hot integer", row{"0"}, row{"5"}, row{"0"}, row{"-1"}))
	nodes := map[string]string{
		"grouped":  `"type": "aggregator", "input": "in", "groupBy": ["k"], "fields": [{"name": "s", "expression": "MAX(s)"}]`,
		"joined":   `"type": "joiner", "master": "in", "detail": "in", "on": ["k"], "masterPrefix": "m_", "joinType": "full"`,
		"skewed":   `"type": "joiner", "master": "in", "detail": "few", "on": ["hot"]`,
		"found":    `"type": "lookup", "lookup": "in", "input": "in", "on": ["k"], "return": [{"field": "s", "as": "t"}]`,
		"ranged":   `"type": "lookup", "lookup": "in", "input": "in", "on": [{"lookup": "k", "op": "<", "input": "k"}], "multipleMatch": "last", "return": [{"field": "s", "as": "t"}]`,
		"changing": `"type": "lookup", "lookup": "few", "input": "in", "on": [{"lookup": "hot", "input": "k"}], "dynamic": {}`,
	}
	for name, members := range nodes {
		j.node(`"name": %q, %s`, name, members).target(name)
	}
	out := j.runAll(setting{workers: 2, cacheBytes: cacheBytes}, setting{workers: 7})
	for name := range nodes {
		assert.Positive(t, out.node(name).SpillBytes, name)
		assert.LessOrEqual(t, out.node(name).PeakBytes, cacheBytes, name)
	}
	assert.EqualValues(t, 2*(count-99)+1, out.node("skewed").RowsOut)
}

func TestCachesHoldTheirSize(t *testing.T) { cachesHoldTheirSize(t, 30_000, 1<<20) }

func TestBrokenPromiseOfOrderFailsClearly(t *testing.T) {
	numbers := func(swapAt int) table {
		data := tableOf("k integer", 9000, func(i int) row { return row{strconv.Itoa(i)} })
		data.rows[swapAt], data.rows[swapAt-1] = data.rows[swapAt-1], data.rows[swapAt]
		return data
	}
	for _, at := range []int{1, 4096, 8999} {
		sources := newJob(t).source("bad", numbers(at)).source("good", newTable("k integer", row{"1"}))
		for _, members := range []string{
			`"type": "aggregator", "input": "bad", "groupBy": ["k"], "sortedInput": true`,
			`"type": "joiner", "master": "bad", "detail": "good", "on": ["k"], "sortedInput": true`,
			`"type": "joiner", "master": "good", "detail": "bad", "on": ["k"], "sortedInput": true`,
			`"type": "lookup", "lookup": "bad", "input": "good", "on": ["k"], "sortedInput": true`,
			`"type": "lookup", "lookup": "good", "input": "bad", "on": ["k"], "sortedInput": true`,
			`"type": "sorter", "input": "bad", "keys": [{"field": "k", "mode": "previouslySorted"}]`,
		} {
			for _, s := range everyWay {
				out := sources.fresh().node(`"name": "trusting", %s`, members).target("trusting").try(s)
				require.Contains(t, out.Error, fmt.Sprintf("trusting: bad is not sorted by k as promised: its row %d has (%d), after (%d); sort it first", at+1, at-1, at), "%s with %s", members, s)
				assert.Empty(t, out.files)
			}
		}
	}
}
