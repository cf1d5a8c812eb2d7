package sorter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// A sortCase is a Sorter's properties, and what they mean.
type sortCase struct {
	members []string
	// leading are in order already, and arranged is an order that satisfies them.
	leading, arranged, keys []model.Key
	keep                    string
	keyChange, clusterStart bool
}

func (c *sortCase) set(format string, args ...any) {
	c.members = append(c.members, fmt.Sprintf(format, args...))
}

func randomSortCase(r *rand.Rand, data model.Table) *sortCase {
	c := &sortCase{keep: model.Pick(r, "keep", "keep", "first", "last"), keyChange: r.IntN(3) == 0}
	rules := model.Key{FoldCase: r.IntN(3) == 0, NullsFirst: r.IntN(2) == 0}
	collation := model.Pick(r, "binary", "binary", "binary", "ebcdic", "de", "sv")
	rules.Collate = model.Collation(collation)
	c.set(`"caseSensitive": %t, "nullTreatedLow": %t, "collation": %q, "duplicates": %q`,
		!rules.FoldCase, rules.NullsFirst, collation, c.keep)
	columns, count := r.Perm(len(data.Fields)), 1+r.IntN(3)
	leading := min(model.Pick(r, 0, 0, 0, 1, 2), count)
	var keys []string
	for i, column := range columns[:count] {
		key, members := randomKey(r, rules, data, column)
		if i >= leading {
			c.keys = append(c.keys, key)
			keys = append(keys, "{"+members+"}")
			continue
		}
		mode := model.Pick(r, "previouslySorted", "previouslyGrouped")
		c.leading = append(c.leading, key)
		keys = append(keys, fmt.Sprintf(`{%s, "mode": %q}`, members, mode))
		key.Descending = key.Descending != (mode == "previouslyGrouped")
		c.arranged = append(c.arranged, key)
	}
	c.set(`"keys": [%s]`, strings.Join(keys, ", "))
	if c.keep == "keep" && r.IntN(3) == 0 {
		c.set(`"distinct": true`)
		for _, column := range slices.Sorted(slices.Values(columns[count:])) {
			rules.Field, rules.Column = data.Fields[column], column
			c.keys = append(c.keys, rules)
		}
		c.keep = "first"
	}
	if c.keyChange {
		c.set(`"keyChangeField": "changed"`)
	}
	c.clusterStart = leading > 0 && r.IntN(2) == 0
	if c.clusterStart {
		c.set(`"clusterKeyChangeField": "starts"`)
	}
	return c
}

func randomKey(r *rand.Rand, rules model.Key, data model.Table, column int) (key model.Key, members string) {
	key = rules
	key.Field = data.Fields[column]
	key.Column = column
	key.Descending = r.IntN(2) == 0
	key.NullsFirst = rules.NullsFirst != key.Descending
	members = fmt.Sprintf(`"field": %q, "order": %q`, key.Name, model.Either(key.Descending, "desc", "asc"))
	if r.IntN(3) == 0 {
		nulls := model.Pick(r, "first", "last")
		key.NullsFirst = nulls == "first"
		members = members + fmt.Sprintf(`, "nulls": %q`, nulls)
	}
	if key.Kind == "string" && r.IntN(3) == 0 {
		collation := model.Pick(r, "binary", "ebcdic", "de", "sv")
		key.FoldCase = r.IntN(2) == 0
		key.Collate = model.Collation(collation)
		members += fmt.Sprintf(`, "caseSensitive": %t, "collation": %q`, !key.FoldCase, collation)
	}
	return key, members
}

func (c *sortCase) sort(rows []model.Row) (sorted []model.Row) {
	flag := func(r model.Row, wanted, set bool) model.Row {
		if !wanted {
			return r
		}
		return append(slices.Clip(r), model.Either(set, "1", "0"))
	}
	for _, cluster := range model.RunsOf(rows, c.leading) {
		for i, ties := range model.RunsOf(model.SortedBy(cluster, c.keys), c.keys) {
			for j, r := range map[string][]model.Row{"keep": ties, "first": ties[:1], "last": ties[len(ties)-1:]}[c.keep] {
				sorted = append(sorted, flag(flag(r, c.keyChange, j == 0), c.clusterStart, i+j == 0))
			}
		}
	}
	return sorted
}

func sorterEqualsNaiveSort(t *testing.T, seed int) {
	r := model.Seeded(seed)
	fields := fmt.Sprintf("a %s, b string, c %s", model.AllKinds[seed%len(model.AllKinds)], model.Pick(r, model.AllKinds...))
	fields += model.Pick(r, "", ", id integer", ", id integer")
	count := model.Pick(r, 0, 1, 40, 700, 2000, 2000, 9000)
	values := model.Spread{Distinct: model.Pick(r, 3, 40, 5000), Edges: true}
	data := model.RandomTable(r, fields, count, values)
	c := randomSortCase(r, data)
	interval := model.Pick(r, 0, 0, 1, 7, 1500)
	scope := model.Pick(r, "allInput", "transaction")
	var arranged, want, counts []model.Row
	for _, rows := range model.CutEvery(data.Rows, model.Either(scope == "transaction", interval, 0)) {
		rows = model.SortedBy(rows, c.arranged)
		sorted := c.sort(rows)
		arranged = append(arranged, rows...)
		want = append(want, sorted...)
		counts = append(counts, model.Row{strconv.Itoa(len(sorted))})
	}
	data.Rows = arranged
	sources := harness.NewJob(t).Source("in", data, harness.Committing(interval)...)
	utilities := map[string][]harness.Setting{"builtin": harness.EveryWay, "unix": {model.Pick(r, harness.EveryWay...)}}
	for utility, settings := range utilities {
		if utility == "unix" && !harness.HasSortProgram() {
			continue
		}
		j := sources.Fresh().Node(`"name": "sorted", "type": "sorter", "input": "in", "scope": %q, "utility": %q, %s`,
			scope, utility, strings.Join(c.members, ", ")).
			Node(`"name": "counts", "type": "aggregator", "input": "sorted", "scope": "transaction",
				"fields": [{"name": "n", "expression": "COUNT(*)"}]`)
		out := j.Target("sorted", "counts").RunAll(settings...)
		harness.RequireSameRows(t, want, out.Rows("sorted"), j.String())
		if len(counts) > 0 {
			harness.RequireSameRows(t, counts, out.Rows("counts"), j.String())
		}
	}
}

func TestSorterEqualsNaiveSort(t *testing.T) { harness.EachSeed(t, 0, 40, sorterEqualsNaiveSort) }

func TestSorterIsRightInOneRunManyRunsAndSeveralPasses(t *testing.T) {
	data := model.RandomTable(model.Seeded(1), model.EveryType(), 9000, model.Spread{Distinct: 300, Edges: true})
	j := harness.NewJob(t).Source("in", data).
		Node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "f0, f5"`).Target("sorted")
	want := model.SortedBy(data.Rows, model.AscendingKeys(data, "f0", "f5"))
	sortIn := func(cacheBytes int64) []harness.LogLine {
		out := j.Run(harness.Setting{Workers: 2, CacheBytes: cacheBytes})
		harness.RequireSameRows(t, want, out.Rows("sorted"))
		assert.LessOrEqual(t, out.Node("sorted").PeakBytes, cacheBytes)
		return out.Events("sorter.spill")
	}
	assert.Empty(t, sortIn(16<<20))
	manyRuns := sortIn(256 << 10)[0]
	manyPasses := sortIn(8 << 10)[0]
	assert.Greater(t, manyRuns.Number("runs"), int64(5))
	assert.EqualValues(t, 2, manyRuns.Number("passes"))
	assert.Greater(t, manyPasses.Number("passes"), int64(2))
	assert.Empty(t, sortIn(manyRuns.Number("cacheToAvoidSpill")), "the log's advice does not hold")
}

func TestCollationsOrderAsTheirUsersExpect(t *testing.T) {
	words := strings.Fields("z ä B 1 a Z A ö")
	data := model.TableOf("word string", len(words), func(i int) model.Row { return model.Row{words[i]} })
	j := harness.NewJob(t).Source("in", data)
	orders := map[string]string{
		"binary": "1 A B Z a z ä ö", "ebcdic": "ä a z A B ö Z 1", "de": "1 a A ä B ö z Z", "sv": "1 a A B z Z ä ö",
	}
	for collation, want := range orders {
		out := j.Fresh().Node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "word", "collation": %q`, collation).
			Target("sorted").Run(harness.Setting{})
		assert.Equal(t, strings.Fields(want), slices.Concat(out.Rows("sorted")...), collation)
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
		out := harness.NewJob(t).Source("in", model.NewTable("A integer, B integer, C string", model.ParseCSV(c.in)...)).
			Node(`"name": "sorted", "type": "sorter", "input": "in", %s`, c.members).Target("sorted").RunAll(harness.EveryWay...)
		assert.Equal(t, "A,B,C,flag\n"+c.want, out.Output("sorted"))
	}
}

// sortsSmallGroupsInMemory sorts groups of that size, as clusters and as transactions.
func sortsSmallGroupsInMemory(t *testing.T, count, size int, cacheBytes int64) {
	rowAt := func(i, place int) model.Row { return model.Row{strconv.Itoa(i / size), strconv.Itoa(place)} }
	data := model.TableOf("g integer, n integer", count, func(i int) model.Row { return rowAt(i, size-1-i%size) })
	want := model.TableOf("g integer, n integer", count, func(i int) model.Row { return rowAt(i, i%size) }).CSV()
	out := harness.NewJob(t).Source("in", data, harness.Committing(size)...).
		Node(`"name": "clusters", "type": "sorter", "input": "in", "keys": [{"field": "g", "mode": "previouslySorted"}, "n"]`).
		Node(`"name": "transactions", "type": "sorter", "input": "in", "keys": "n", "scope": "transaction"`).
		Target("clusters", "transactions").Run(harness.Setting{CacheBytes: cacheBytes})
	for _, name := range []string{"clusters", "transactions"} {
		harness.RequireSameText(t, want, out.Output(name))
		assert.Zero(t, out.Node(name).SpillBytes)
		assert.Less(t, out.Node(name).PeakBytes, int64(256<<10))
	}
	require.Less(t, len(out.Lines), 30, "the log grows with the groups")
}

func TestSmallGroupsNeedNoSpill(t *testing.T) {
	sortsSmallGroupsInMemory(t, 40_000, 10, harness.Starved)
}

func TestOneRowTransactions(t *testing.T) { sortsSmallGroupsInMemory(t, 40_000, 1, harness.Starved) }
