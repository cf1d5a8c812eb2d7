package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The smaller transformations, each against a model of a few lines or against SQL.

// keyed has a few batches of rows: id counts them, and g and v repeat.
func keyed(seed, rows, distinct int) table {
	return randomTable(seeded(seed), "id integer, g string, v integer", rows, spread{distinct: distinct})
}

func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// byColumn orders rows by one column, with NULL last.
func byColumn(kind string, c int) func(a, b row) int {
	return func(a, b row) int {
		switch {
		case a[c] == b[c]:
			return 0
		case a[c] == null:
			return 1
		case b[c] == null:
			return -1
		}
		return compareValues(kind, a[c], b[c])
	}
}

func stablySorted(rows []row, compare func(a, b row) int) []row {
	return slices.SortedStableFunc(slices.Values(rows), compare)
}

// asBag puts rows in an order that does not depend on the one they came in.
func asBag(rows []row) []row { return stablySorted(rows, slices.Compare) }

func TestRouterSendsRowsToEveryGroupThatTheyMeet(t *testing.T) {
	data := keyed(1, 10_000, 40)
	out := newJob(t).source("in", data).
		node(`"name": "r", "type": "router", "input": "in", "groups": [{"name": "big", "condition": "v > 5"},
			{"name": "text", "condition": "g >= 'k'"}, {"name": "number", "condition": "v - 3"}, {"name": "none", "condition": "NULL"}]`).
		target("r.big", "r.text", "r.number", "r.none", "r.default").runAll(everyWay...)
	db := newOracle(t, map[string]table{"data": data})
	for group, condition := range map[string]string{
		"big": "v > 5", "text": "g >= 'k'", "number": "v <> 3", "none": "0", "default": "NOT coalesce(g >= 'k', 0) AND NOT coalesce(v <> 3, 0)",
	} {
		requireSameRows(t, db.query("SELECT * FROM data WHERE %s ORDER BY id", condition), out.rows("r."+group), group)
	}
}

func TestUnionModes(t *testing.T) {
	a, b := keyed(1, 9000, 300), keyed(2, 5000, 300)
	j := newJob(t).source("a", a).source("b", b, `"select": ["v", "g", "id"]`, `"commitInterval": 7`).source("none", keyed(3, 0, 1))
	all, inputs := slices.Concat(a.rows, b.rows, a.rows), `"type": "union", "inputs": ["a", "none", "b", "a"]`
	out := j.fresh().node(`"name": "sequence", %s`, inputs).node(`"name": "merged", %s, "mode": "sortMerge", "keys": "v DESC"`, inputs).
		target("sequence", "merged").runAll(everyWay...)
	requireSameRows(t, all, out.rows("sequence"))
	requireSameRows(t, stablySorted(all, func(x, y row) int { return byColumn("integer", 2)(y, x) }), out.rows("merged"))
	for _, s := range everyWay[:3] {
		out := j.fresh().node(`"name": "u", %s, "mode": "continuous"`, inputs).target("u").run(s)
		requireSameRows(t, asBag(all), asBag(out.rows("u")), s)
	}
}

func TestSortMergeOrdersByTheTypeThatItGives(t *testing.T) {
	// In low precision the two bigints are one double, so the second key decides between them.
	j := newJob(t)
	j.session = `"highPrecision": false`
	out := j.source("a", newTable("k bigint, v integer", row{"9007199254740992", "3"}, row{"9007199254740993", "1"})).
		source("b", newTable("k double, v integer", row{"9007199254740992", "2"})).
		node(`"name": "s", "type": "sorter", "input": "a", "keys": "k, v"`).
		node(`"name": "u", "type": "union", "inputs": ["s", "b"], "mode": "sortMerge", "keys": "k, v", "select": ["v"]`).target("u").run(setting{})
	assert.Equal(t, "v\n1\n2\n3\n", out.output("u"))
}

func TestRankAgreesWithWindowFunctions(t *testing.T) {
	for seed, distinct := range []int{3, 60, 4000} {
		r, data := seeded(seed), keyed(seed, 6000, distinct)
		j, db := newJob(t).source("in", data), newOracle(t, map[string]table{"data": data})
		want := map[string][]row{}
		for i := range 4 {
			count, ties, group := pick(r, 1, 2, 7, 900), []string{"cut", "keep"}[i%2], []string{"g", ""}[i/2]
			keys := pick(r, "v NULLS LAST", "v DESC NULLS FIRST", "v DESC NULLS LAST")
			name := fmt.Sprintf("r%d", i)
			j.node(`"name": %q, "type": "rank", "input": "in", "groupBy": [%s], "keys": %q, "count": %d, "ties": %q`,
				name, map[string]string{"g": `"g"`}[group], keys, count, ties).target(name)
			want[name] = db.query(`SELECT id, g, v, keep FROM (SELECT *, rank() OVER (PARTITION BY %[1]s ORDER BY %[2]s) keep,
				row_number() OVER (PARTITION BY %[1]s ORDER BY %[2]s, id) cut FROM data) WHERE %[3]s <= %[4]d ORDER BY %[1]s NULLS LAST, cut`,
				cmp.Or(group, "NULL"), keys, ties, count)
		}
		out := j.runAll(everyWay[:3]...)
		for name, rows := range want {
			requireSameRows(t, rows, out.rows(name), "%s of\n%s", name, j)
		}
	}
}

func TestRankHoldsOnlyRowsThatMayBeAmongTheFirst(t *testing.T) {
	data := tableOf("g integer, v integer", 30_000, func(i int) row { return row{strconv.Itoa(i % 5), strconv.Itoa(i * 7919 % 30_011)} })
	out := newJob(t).source("in", data).node(`"name": "top", "type": "rank", "input": "in", "groupBy": ["g"], "keys": "v", "count": 3`).
		target("top").run(setting{cacheBytes: 2 * starved})
	assert.Len(t, out.rows("top"), 15)
	assert.Zero(t, out.node("top").SpillBytes)
}

func TestNormalizerGivesARowForEachPosition(t *testing.T) {
	data := randomTable(seeded(1), "a1 string, id integer, a2 string, a3 string, n1 integer, n2 bigint, n3 integer", 6000, spread{distinct: 50, edges: true})
	var want []row
	for i, r := range data.rows {
		for position, a := range []string{r[0], r[2], r[3]} {
			want = append(want, row{a, r[1], r[4+position], strconv.Itoa(position + 1), strconv.Itoa(i + 1)})
		}
	}
	const normalizer = `"type": "normalizer", "input": "in", "indexField": "at", "keyField": "key",
		"occurs": [{"name": "n", "fields": ["n1", "n2", "n3"]}, {"name": "a", "fields": ["a1", "a2", "a3"]}]`
	out := newJob(t).source("in", data).node(`"name": "whole", %s`, normalizer).
		node(`"name": "apart", %s, "partition": "roundRobin"`, normalizer).node(`"name": "gathered", "type": "sorter", "input": "apart", "keys": "key", "execution": "sequential"`).
		target("whole", "gathered").runAll(everyWay...)
	requireSameRows(t, want, out.rows("whole"))
	requireSameRows(t, want, out.rows("gathered"))
}

func TestRemoveDuplicatesKeepsOneRowOfEachRun(t *testing.T) {
	data := keyed(1, 9000, 12)
	onePerRun := func(rows []row, keep string) []row {
		var kept []row
		for i, r := range rows {
			neighbour := i + map[string]int{"first": -1, "last": 1}[keep]
			if neighbour < 0 || neighbour == len(rows) || rows[neighbour][1] != r[1] {
				kept = append(kept, r)
			}
		}
		return kept
	}
	for insertion, arriving := range map[string][]row{"on": stablySorted(data.rows, byColumn("string", 1)), "off": data.rows} {
		j := newJob(t).source("in", data, `"commitInterval": 3`).target("first", "last")
		j.session = fmt.Sprintf(`"sortInsertion": %q`, insertion)
		for _, keep := range []string{"first", "last"} {
			j.node(`"name": %q, "type": "removeDuplicates", "input": "in", "keys": "g", "keep": %[1]q`, keep)
		}
		out := j.runAll(everyWay[:3]...)
		for _, keep := range []string{"first", "last"} {
			requireSameRows(t, onePerRun(arriving, keep), out.rows(keep), "%s, with sortInsertion %s", keep, insertion)
		}
	}
}

// transactionsOf applies the action in each row's last column.
func transactionsOf(rows []row) (all [][]row) {
	var open []row
	for _, r := range rows {
		action := atoi(r[len(r)-1])
		isAfter := action == 2 || action == 4
		if isAfter {
			open = append(open, r)
		}
		if (action == 1 || action == 2) && len(open) > 0 {
			all = append(all, open)
		}
		if action != 0 {
			open = nil
		}
		if !isAfter {
			open = append(open, r)
		}
	}
	if len(open) > 0 {
		all = append(all, open)
	}
	return all
}

func TestTransactionControlFeedsNodesThatWorkOnEachTransaction(t *testing.T) {
	for seed, length := range []int{3, 200, 3000} {
		r := seeded(seed)
		data := tableOf("id integer, v integer, action integer", min(400*length, 12_000), func(i int) row {
			if r.IntN(length) > 0 {
				return row{strconv.Itoa(i), strconv.Itoa(r.IntN(9)), "0"}
			}
			return row{strconv.Itoa(i), strconv.Itoa(r.IntN(9)), strconv.Itoa(1 + r.IntN(4))}
		})
		want := map[string][]row{}
		for _, rows := range transactionsOf(data.rows) {
			sorted := stablySorted(rows, byColumn("integer", 1))
			want["tc"], want["sorted"] = append(want["tc"], rows...), append(want["sorted"], sorted...)
			want["counted"] = append(want["counted"], row{strconv.Itoa(len(rows))})
			want["least"] = append(want["least"], append(slices.Clone(sorted[0]), "1"))
		}
		for _, commit := range []string{"end", "transaction"}[:min(seed+1, 2)] {
			j := newJob(t).source("in", data, `"commitInterval": 50`).
				node(`"name": "tc", "type": "transactionControl", "input": "in", "expression":
					"DECODE(action, 1, TC_COMMIT_BEFORE, 2, TC_COMMIT_AFTER, 3, TC_ROLLBACK_BEFORE, 4, TC_ROLLBACK_AFTER, TC_CONTINUE_TRANSACTION)"`).
				node(`"name": "sorted", "type": "sorter", "input": "tc", "keys": "v", "scope": "transaction"`).
				node(`"name": "counted", "type": "aggregator", "input": "tc", "fields": [{"name": "n", "expression": "COUNT(*)"}], "scope": "transaction"`).
				node(`"name": "least", "type": "rank", "input": "tc", "keys": "v", "count": 1, "scope": "transaction"`).
				target("tc", "sorted", "counted", "least")
			j.session = fmt.Sprintf(`"commit": %q`, commit)
			out := j.runAll(everyWay[:3]...)
			for name, rows := range want {
				requireSameRows(t, rows, out.rows(name), "%s, with commit %s and transactions of about %d rows", name, commit, length)
			}
		}
	}
}

func TestSequencesThatShareACounterNeverRepeat(t *testing.T) {
	const sequence = `"type": "sequence", "field": "n", "start": 10, "increment": -3, "select": ["n"]`
	j := newJob(t).source("in", keyed(1, 9000, 9)).node(`"name": "alone", "input": "in", %s`, sequence).
		node(`"name": "a", "input": "in", "counter": "c", %s`, sequence).
		node(`"name": "b", "input": "in", "counter": "C", "partition": {"method": "hash", "keys": "g"}, %s`, sequence).target("alone", "a", "b")
	for _, partitions := range []int{1, 3} {
		out := j.runAll(setting{workers: 1, partitions: partitions}, setting{workers: 7, partitions: partitions})
		for i, r := range out.rows("alone") {
			require.Equal(t, 10-3*i, atoi(r[0]))
		}
		shared := strings.Fields(formatCSV(slices.Concat(out.rows("a"), out.rows("b"))))
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(shared))), 18_000)
	}
}
