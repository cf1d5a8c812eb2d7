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

// A sortCase is a Sorter's properties, and what they mean.
type sortCase struct {
	members []string
	// leading are in order already, and arranged is an order that satisfies them.
	leading, arranged, keys []naiveKey
	keep                    string
	keyChange, clusterStart bool
}

func (c *sortCase) set(format string, args ...any) {
	c.members = append(c.members, fmt.Sprintf(format, args...))
}

func randomSortCase(r *rand.Rand, data table) *sortCase {
	c := &sortCase{keep: pick(r, "keep", "keep", "first", "last"), keyChange: r.IntN(3) == 0}
	rules := naiveKey{foldCase: r.IntN(3) == 0, nullsFirst: r.IntN(2) == 0}
	collation := pick(r, "binary", "binary", "binary", "ebcdic", "de", "sv")
	rules.collate = naiveCollation(collation)
	c.set(`"caseSensitive": %t, "nullTreatedLow": %t, "collation": %q, "duplicates": %q`, !rules.foldCase, rules.nullsFirst, collation, c.keep)
	columns, count := r.Perm(len(data.fields)), 1+r.IntN(3)
	leading := min(pick(r, 0, 0, 0, 1, 2), count)
	var keys []string
	for i, column := range columns[:count] {
		key, members := randomKey(r, rules, data, column)
		if i >= leading {
			c.keys, keys = append(c.keys, key), append(keys, "{"+members+"}")
			continue
		}
		mode := pick(r, "previouslySorted", "previouslyGrouped")
		c.leading, keys = append(c.leading, key), append(keys, fmt.Sprintf(`{%s, "mode": %q}`, members, mode))
		key.descending = key.descending != (mode == "previouslyGrouped")
		c.arranged = append(c.arranged, key)
	}
	c.set(`"keys": [%s]`, strings.Join(keys, ", "))
	if c.keep == "keep" && r.IntN(3) == 0 {
		c.set(`"distinct": true`)
		for _, column := range slices.Sorted(slices.Values(columns[count:])) {
			rules.field, rules.column = data.fields[column], column
			c.keys = append(c.keys, rules)
		}
		c.keep = "first"
	}
	if c.keyChange {
		c.set(`"keyChangeField": "changed"`)
	}
	if c.clusterStart = leading > 0 && r.IntN(2) == 0; c.clusterStart {
		c.set(`"clusterKeyChangeField": "starts"`)
	}
	return c
}

func randomKey(r *rand.Rand, rules naiveKey, data table, column int) (key naiveKey, members string) {
	key = rules
	key.field, key.column, key.descending = data.fields[column], column, r.IntN(2) == 0
	key.nullsFirst = rules.nullsFirst != key.descending
	members = fmt.Sprintf(`"field": %q, "order": %q`, key.name, map[bool]string{false: "asc", true: "desc"}[key.descending])
	if r.IntN(3) == 0 {
		nulls := pick(r, "first", "last")
		key.nullsFirst, members = nulls == "first", members+fmt.Sprintf(`, "nulls": %q`, nulls)
	}
	if key.kind == "string" && r.IntN(3) == 0 {
		collation := pick(r, "binary", "ebcdic", "de", "sv")
		key.foldCase, key.collate = r.IntN(2) == 0, naiveCollation(collation)
		members += fmt.Sprintf(`, "caseSensitive": %t, "collation": %q`, !key.foldCase, collation)
	}
	return key, members
}

func (c *sortCase) sort(rows []row) (sorted []row) {
	flag := func(r row, wanted, set bool) row {
		if !wanted {
			return r
		}
		return append(slices.Clip(r), map[bool]string{false: "0", true: "1"}[set])
	}
	for _, cluster := range runsOf(rows, c.leading) {
		for i, ties := range runsOf(sortedBy(cluster, c.keys), c.keys) {
			for j, r := range map[string][]row{"keep": ties, "first": ties[:1], "last": ties[len(ties)-1:]}[c.keep] {
				sorted = append(sorted, flag(flag(r, c.keyChange, j == 0), c.clusterStart, i+j == 0))
			}
		}
	}
	return sorted
}

func sorterEqualsNaiveSort(t *testing.T, seed int) {
	r := seeded(seed)
	fields := fmt.Sprintf("a %s, b string, c %s", allKinds[seed%len(allKinds)], pick(r, allKinds...)) + pick(r, "", ", id integer", ", id integer")
	data := randomTable(r, fields, pick(r, 0, 1, 40, 700, 2000, 2000, 9000), spread{distinct: pick(r, 3, 40, 5000), edges: true})
	c, interval, scope := randomSortCase(r, data), pick(r, 0, 0, 1, 7, 1500), pick(r, "allInput", "transaction")
	var arranged, want, counts []row
	for _, rows := range cutEvery(data.rows, map[string]int{"transaction": interval}[scope]) {
		rows = sortedBy(rows, c.arranged)
		sorted := c.sort(rows)
		arranged, want, counts = append(arranged, rows...), append(want, sorted...), append(counts, row{strconv.Itoa(len(sorted))})
	}
	data.rows = arranged
	sources := newJob(t).source("in", data, committing(interval)...)
	for utility, settings := range map[string][]setting{"builtin": everyWay, "unix": {pick(r, everyWay...)}} {
		if utility == "unix" && !hasSortProgram() {
			continue
		}
		j := sources.fresh().node(`"name": "sorted", "type": "sorter", "input": "in", "scope": %q, "utility": %q, %s`, scope, utility, strings.Join(c.members, ", ")).
			node(`"name": "counts", "type": "aggregator", "input": "sorted", "scope": "transaction", "fields": [{"name": "n", "expression": "COUNT(*)"}]`)
		out := j.target("sorted", "counts").runAll(settings...)
		requireSameRows(t, want, out.rows("sorted"), j.String())
		if len(counts) > 0 {
			requireSameRows(t, counts, out.rows("counts"), j.String())
		}
	}
}

func TestSorterEqualsNaiveSort(t *testing.T) { eachSeed(t, 0, 40, sorterEqualsNaiveSort) }

func TestSorterIsRightInOneRunManyRunsAndSeveralPasses(t *testing.T) {
	data := randomTable(seeded(1), everyType(), 9000, spread{distinct: 300, edges: true})
	j := newJob(t).source("in", data).node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "f0, f5"`).target("sorted")
	want := sortedBy(data.rows, ascendingKeys(data, "f0", "f5"))
	sortIn := func(cacheBytes int64) []logLine {
		out := j.run(setting{workers: 2, cacheBytes: cacheBytes})
		requireSameRows(t, want, out.rows("sorted"))
		assert.LessOrEqual(t, out.node("sorted").PeakBytes, cacheBytes)
		return out.events("sorter.spill")
	}
	assert.Empty(t, sortIn(16<<20))
	manyRuns, manyPasses := sortIn(256 << 10)[0], sortIn(8 << 10)[0]
	assert.Greater(t, manyRuns.number("runs"), int64(5))
	assert.EqualValues(t, 2, manyRuns.number("passes"))
	assert.Greater(t, manyPasses.number("passes"), int64(2))
	assert.Empty(t, sortIn(manyRuns.number("cacheToAvoidSpill")), "the log's advice does not hold")
}

func TestCollationsOrderAsTheirUsersExpect(t *testing.T) {
	words := strings.Fields("z ä B 1 a Z A ö")
	j := newJob(t).source("in", tableOf("word string", len(words), func(i int) row { return row{words[i]} }))
	for collation, want := range map[string]string{"binary": "1 A B Z a z ä ö", "ebcdic": "ä a z A B ö Z 1", "de": "1 a A ä B ö z Z", "sv": "1 a A B z Z ä ö"} {
		out := j.fresh().node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "word", "collation": %q`, collation).target("sorted").run(setting{})
		assert.Equal(t, strings.Fields(want), slices.Concat(out.rows("sorted")...), collation)
	}
}

func TestSortInsideGroups(t *testing.T) {
	const ones, twos = "1,127,AAA\n1,124,BBB\n1,156,CCC\n", "2,9,DDD\n2,540,EEE\n"
	const grouped = `"keys": [{"field": "A", "mode": "previouslyGrouped"}, "B"], "clusterKeyChangeField": "flag"`
	for _, c := range []struct{ in, members, want string }{
		{ones + twos, grouped, "1,124,BBB,1\n1,127,AAA,0\n1,156,CCC,0\n2,9,DDD,1\n2,540,EEE,0\n"},
		{twos + ones, grouped, "2,9,DDD,1\n2,540,EEE,0\n1,124,BBB,1\n1,127,AAA,0\n1,156,CCC,0\n"},
		{ones + twos, `"keys": "A", "keyChangeField": "flag"`, "1,127,AAA,1\n1,124,BBB,0\n1,156,CCC,0\n2,9,DDD,1\n2,540,EEE,0\n"},
	} {
		out := newJob(t).source("in", newTable("A integer, B integer, C string", parseCSV(c.in)...)).
			node(`"name": "sorted", "type": "sorter", "input": "in", %s`, c.members).target("sorted").runAll(everyWay...)
		assert.Equal(t, "A,B,C,flag\n"+c.want, out.output("sorted"))
	}
}

// sortsSmallGroupsInMemory sorts groups of that size, as clusters and as transactions.
func sortsSmallGroupsInMemory(t *testing.T, count, size int, cacheBytes int64) {
	rowAt := func(i, place int) row { return row{strconv.Itoa(i / size), strconv.Itoa(place)} }
	data := tableOf("g integer, n integer", count, func(i int) row { return rowAt(i, size-1-i%size) })
	want := tableOf("g integer, n integer", count, func(i int) row { return rowAt(i, i%size) }).csv()
	out := newJob(t).source("in", data, committing(size)...).
		node(`"name": "clusters", "type": "sorter", "input": "in", "keys": [{"field": "g", "mode": "previouslySorted"}, "n"]`).
		node(`"name": "transactions", "type": "sorter", "input": "in", "keys": "n", "scope": "transaction"`).
		target("clusters", "transactions").run(setting{cacheBytes: cacheBytes})
	for _, name := range []string{"clusters", "transactions"} {
		requireSameText(t, want, out.output(name))
		assert.Zero(t, out.node(name).SpillBytes)
		assert.Less(t, out.node(name).PeakBytes, int64(256<<10))
	}
	require.Less(t, len(out.log), 30, "the log grows with the groups")
}

func TestSmallGroupsNeedNoSpill(t *testing.T) { sortsSmallGroupsInMemory(t, 40_000, 10, starved) }

func TestOneRowTransactions(t *testing.T) { sortsSmallGroupsInMemory(t, 40_000, 1, starved) }
