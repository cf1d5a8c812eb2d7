package run

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A lookupCase compares fields 1 and 2 of its table with those of its input, and
// returns the table's field 3, then its id.
type lookupCase struct {
	held, input          table
	ops                  []string
	policy               string
	foldCase, nullsMatch bool
}

func randomLookupCase(r *rand.Rand, seed int, ops []string) lookupCase {
	c := lookupCase{ops: ops, policy: pick(r, "any", "first", "last", "all", "error"), foldCase: r.IntN(3) == 0, nullsMatch: r.IntN(2) == 0}
	heldKind, inputKind := keyKinds(r, seed)
	c.held, c.input = matchedTables(r, "t_id integer, a "+heldKind+", b string, text string", "id integer, x "+inputKind+", y string, note string", heldKind == inputKind)
	return c
}

func (c lookupCase) keys() []naiveKey {
	keys := ascendingKeys(c.held, "a", "b")[:len(c.ops)]
	for i := range keys {
		if keys[i].foldCase = c.foldCase; keys[i].kind != c.input.fields[i+1].kind {
			keys[i].kind = "double"
		}
	}
	return keys
}

func (c lookupCase) members() string {
	var on []string
	for i, op := range c.ops {
		on = append(on, fmt.Sprintf(`{"lookup": %q, "op": %q, "input": %q}`, c.held.fields[i+1].name, op, c.input.fields[i+1].name))
	}
	return fmt.Sprintf(`"type": "lookup", "on": [%s], "multipleMatch": %q, "caseSensitive": %t, "nullsMatch": %t`, strings.Join(on, ", "), c.policy, !c.foldCase, c.nullsMatch)
}

// ranked replaces the compared values by their places among those of both sides, so
// that trying every pair is cheap. NULL is -1.
func (c lookupCase) ranked(rows []row) map[*string][]int {
	places := map[*string][]int{}
	for _, key := range c.keys() {
		for place, run := range runsOf(sortedBy(rows, []naiveKey{key}), []naiveKey{key}) {
			for _, r := range run {
				places[&r[0]] = append(places[&r[0]], map[bool]int{false: place, true: -1}[r[key.column] == null])
			}
		}
	}
	return places
}

func (c lookupCase) meets(held, sought []int) bool {
	for i, op := range c.ops {
		order := cmp.Compare(held[i], sought[i])
		if min(held[i], sought[i]) < 0 && (op != "=" || !c.nullsMatch) {
			return false
		}
		if op == "!=" && order == 0 || op != "!=" && strings.IndexByte(op, "<=>"[order+1]) < 0 {
			return false
		}
	}
	return true
}

// lookUp tries every pair. A row with no match gets fallback.
func (c lookupCase) lookUp(input []row, fallback func(r row) string) (found []row) {
	places, held := c.ranked(slices.Concat(c.held.rows, input)), c.held.rows
	if c.policy == "first" || c.policy == "last" {
		held = sortedBy(held, append(c.keys(), ascendingKeys(c.held, "text", "t_id")...))
	}
	var heldPlaces [][]int
	for _, h := range held {
		heldPlaces = append(heldPlaces, places[&h[0]])
	}
	for _, r := range input {
		var matches []int
		for i, sought := 0, places[&r[0]]; i < len(held); i++ {
			if c.meets(heldPlaces[i], sought) {
				matches = append(matches, i)
			}
		}
		switch {
		case len(matches) == 0:
			found = append(found, slices.Concat(r, row{fallback(r), null}))
		case c.policy == "error" && len(matches) > 1:
			matches = nil
		case c.policy == "last":
			matches = matches[len(matches)-1:]
		case c.policy != "all":
			matches = matches[:1]
		}
		for _, i := range matches {
			found = append(found, slices.Concat(r, row{held[i][3], held[i][0]}))
		}
	}
	return found
}

func lookupEqualsNaiveModel(t *testing.T, seed int) {
	r := seeded(seed)
	anyOp := func() string { return pick(r, "=", "!=", "<", "<=", ">", ">=") }
	c := randomLookupCase(r, seed, pick(r, []string{"="}, []string{"=", "="}, []string{anyOp()}, []string{anyOp(), anyOp()}))
	isEquality := !slices.ContainsFunc(c.ops, func(op string) bool { return op != "=" })
	if most := 40_000 / max(len(c.held.rows), 1); (c.policy == "all" && !isEquality || c.policy == "error") && len(c.input.rows) > most {
		c.input.rows = c.input.rows[:most]
	}
	const returned = `"return": [{"field": "text", "default": "'none for ' || id"}, "t_id"]`
	fallback := func(r row) string { return "none for " + r[0] }
	j, want := newJob(t).source("t", c.held).source("in", c.input, committing(pick(r, 0, 7))...), map[string][]row{"found": c.lookUp(c.input.rows, fallback)}
	j.node(`"name": "found", "lookup": "t", "input": "in", %s, %s`, c.members(), returned).target("found").session = `"stopOnErrors": 0`
	if c.policy != "all" {
		j.node(`"name": "callee", "lookup": "t", %s, "return": [{"field": "text", "default": "'none'"}]`, c.members()).
			node(`"name": "caller", "type": "expression", "input": "in", "fields": [{"name": "text", "expression": ":LKP.callee(%s)"}]`, strings.Join([]string{"x", "y"}[:len(c.ops)], ", ")).target("caller")
		for _, r := range c.lookUp(c.input.rows, func(row) string { return "none" }) {
			want["caller"] = append(want["caller"], r[:5])
		}
	}
	if isEquality {
		input := table{c.input.fields, sortedBy(c.input.rows, c.keys())}
		j.source("st", table{c.held.fields, sortedBy(c.held.rows, c.keys())}).source("sin", input).
			node(`"name": "streamed", "lookup": "st", "input": "sin", "sortedInput": true, %s, %s`, c.members(), returned).target("streamed")
		want["streamed"] = c.lookUp(input.rows, fallback)
	}
	out := j.runAll(everyWay...)
	for name, rows := range want {
		requireSameRows(t, rows, out.rows(name), "%s in %s", name, j)
	}
	assert.EqualValues(t, max(len(c.input.rows)-len(want["found"]), 0), out.node("found").Rejected)
}

func TestLookupEqualsNaiveModel(t *testing.T) { eachSeed(t, 0, 30, lookupEqualsNaiveModel) }

func TestRangeLookupEqualsSQLite(t *testing.T) {
	r := seeded(1)
	bands := tableOf("band integer, g integer, low integer, high integer", 1200, func(i int) row {
		low := r.IntN(20_000)
		return row{strconv.Itoa(i), spread{distinct: 3}.value(r, "integer"), strconv.Itoa(low), pick(r, null, strconv.Itoa(low+r.IntN(40)), strconv.Itoa(low+r.IntN(400)))}
	})
	points := tableOf("id integer, g integer, at integer", 400, func(i int) row {
		return row{strconv.Itoa(i), spread{distinct: 3}.value(r, "integer"), strconv.Itoa(r.IntN(20_000))}
	})
	out := newJob(t).source("bands", bands).source("points", points).node(`"name": "found", "type": "lookup", "lookup": "bands", "input": "points",
		"on": ["g", {"lookup": "low", "op": "<=", "input": "at"}, {"lookup": "high", "op": ">", "input": "at"}], "multipleMatch": "all", "return": ["band"]`).
		target("found").runAll(everyWay...)
	requireSameRows(t, newOracle(t, map[string]table{"bands": bands, "points": points}).query(
		`SELECT p.*, band FROM points p LEFT JOIN bands b ON b.g IS p.g AND low <= at AND high > at ORDER BY id, band`), out.rows("found"))
}

func dynamicLookupEqualsNaiveModel(t *testing.T, seed int) {
	r := seeded(seed)
	kind, values := allKinds[seed%len(allKinds)], spread{distinct: pick(r, 5, 300, 3000), edges: true}
	held := randomTable(r, "t_id integer, k "+kind+", city string, stamp integer", pick(r, 0, 20, 1500), values)
	input := randomTable(r, "id integer, k "+kind+", town string", pick(r, 1, 300, 6000), values)
	for _, rows := range [][]row{held.rows, input.rows} {
		for _, values := range rows {
			values[2] = spread{distinct: 3}.value(r, "string")
		}
	}
	key, nullsMatch, onMatch := sideKey{kind, r.IntN(3) == 0}, r.IntN(2) == 0, pick(r, "keep", "update", "update")
	stored, compared := map[string]row{}, sideKey{"string", key.foldCase}
	for _, h := range slices.Backward(held.rows) {
		stored[key.of(h[1])] = row{h[0], h[2], h[3]}
	}
	var want, counts []row
	for _, in := range input.rows {
		old, isKnown := stored[key.of(in[1])]
		now, change := old, "0"
		if !isKnown || in[1] == null && !nullsMatch {
			old, now, change = row{null, null, null}, row{null, in[2], in[0]}, "1"
		} else if onMatch == "update" && compared.of(old[1]) != compared.of(in[2]) {
			now, change = row{old[0], in[2], in[0]}, "2"
		}
		stored[key.of(in[1])], want = now, append(want, slices.Concat(in, now, old, row{change}))
	}
	interval := pick(r, 0, 1, 7)
	for _, rows := range cutEvery(input.rows, interval) {
		counts = append(counts, row{strconv.Itoa(len(rows))})
	}
	j := newJob(t).source("t", held).source("in", input, committing(interval)...).node(`"name": "found", "type": "lookup", "lookup": "t", "input": "in", "on": ["k"],
		"return": ["t_id", "city", "stamp"], "caseSensitive": %t, "nullsMatch": %t, "dynamic": {"onMatch": %q, "oldPrefix": "old_",
		"fields": [{"lookup": "city", "input": "town"}, {"lookup": "stamp", "input": "id", "compare": false}]}`, !key.foldCase, nullsMatch, onMatch).
		node(`"name": "counts", "type": "aggregator", "input": "found", "scope": "transaction", "fields": [{"name": "n", "expression": "COUNT(*)"}]`)
	out := j.target("found", "counts").runAll(everyWay...)
	requireSameRows(t, want, out.rows("found"), j.String())
	requireSameRows(t, counts, out.rows("counts"), j.String())
}

func TestDynamicLookupEqualsNaiveModel(t *testing.T) {
	eachSeed(t, 0, 16, dynamicLookupEqualsNaiveModel)
}

func TestLookupSummaryIsTheSameOnEveryPath(t *testing.T) {
	r := seeded(1)
	held, input := randomTable(r, "k integer, t_id integer", 3000, spread{distinct: 2000}), randomTable(r, "k integer", 1000, spread{distinct: 3000})
	want := newOracle(t, map[string]table{"t": held, "i": input}).query(`SELECT (SELECT count(*) FROM t), (SELECT count(*) - count(DISTINCT k) - 1 FROM t),
		sum(k IS NULL OR k IN (SELECT k FROM t WHERE k NOT NULL)), sum(k NOT IN (SELECT k FROM t WHERE k NOT NULL)), sum(k IS NULL) FROM i`)[0]
	sources := newJob(t).source("t", table{held.fields, sortedBy(held.rows, ascendingKeys(held, "k"))}).source("in", table{input.fields, sortedBy(input.rows, ascendingKeys(input, "k"))})
	for _, policy := range []string{"any", "last", "all"} {
		for _, sorted := range []bool{false, true} {
			for _, s := range everyWay[1:3] {
				line := sources.fresh().node(`"name": "found", "type": "lookup", "lookup": "t", "input": "in", "on": ["k"], "return": ["t_id"], "multipleMatch": %q, "sortedInput": %t`, policy, sorted).
					target("found").run(s).events("lookup.summary")[0]
				assert.Equal(t, fmt.Sprint(want), fmt.Sprint([]any{line["lookupRows"], line["duplicateKeys"], line["matched"], line["unmatched"], line["nullMatches"]}), "%s, sorted %t, with %s", policy, sorted, s)
			}
		}
	}
}

func TestLookupOnAPeriodAndABandEqualsSQLite(t *testing.T) {
	r := seeded(1)
	number := func(first, count int) string { return strconv.Itoa(first + r.IntN(count)) }
	rates := tableOf("n integer, g integer, since integer, until integer, low integer, high integer", 4000, func(i int) row {
		low := r.IntN(20_000)
		return row{strconv.Itoa(i), number(0, 2), number(0, 1000), number(1800, 1000), strconv.Itoa(low), number(low, 40)}
	})
	sales := tableOf("id integer, g integer, day integer, amount integer", 500, func(i int) row {
		return row{strconv.Itoa(i), number(0, 2), number(900, 1000), number(0, 20_000)}
	})
	const on = `"type": "lookup", "lookup": "rates", "return": ["n"], "on": ["g",
		{"lookup": "since", "op": "<=", "input": "day"}, {"lookup": "until", "op": ">=", "input": "day"},
		{"lookup": "low", "op": "<=", "input": "amount"}, {"lookup": "high", "op": ">=", "input": "amount"}]`
	const met = `r.g = s.g AND day BETWEEN since AND until AND amount BETWEEN low AND high`
	orders := map[string]string{
		"any": "n", "first": "since, until, low, high, n", "last": "since DESC, until DESC, low DESC, high DESC, n DESC",
	}
	j := newJob(t).source("rates", rates).source("sales", sales)
	for policy := range orders {
		j.node(`"name": %q, "multipleMatch": %[1]q, "input": "sales", %s`, policy, on).
			node(`"name": "find_%s", "multipleMatch": %[1]q, %s`, policy, on).
			node(`"name": "called_%s", "type": "expression", "input": "sales",
				"fields": [{"name": "n", "expression": ":LKP.find_%[1]s(g, day, amount)"}]`, policy).
			target(policy, "called_"+policy)
	}
	out, oracle := j.runAll(everyWay[1:3]...), newOracle(t, map[string]table{"rates": rates, "sales": sales})
	for policy, order := range orders {
		want := oracle.query(
			`SELECT s.*, (SELECT n FROM rates r WHERE %s ORDER BY %s LIMIT 1) FROM sales s ORDER BY id`, met, order)
		requireSameRows(t, want, out.rows(policy), policy)
		requireSameRows(t, want, out.rows("called_"+policy), "called, "+policy)
	}
}
