package lookup_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// A lookupCase compares fields 1 and 2 of its table with those of its input, and
// returns the table's field 3, then its id.
type lookupCase struct {
	held, input          model.Table
	ops                  []string
	policy               string
	foldCase, nullsMatch bool
}

func randomLookupCase(r *rand.Rand, seed int, ops []string) lookupCase {
	c := lookupCase{
		ops:        ops,
		policy:     model.Pick(r, "any", "first", "last", "all", "error"),
		foldCase:   r.IntN(3) == 0,
		nullsMatch: r.IntN(2) == 0,
	}
	heldKind, inputKind := model.KeyKinds(r, seed)
	c.held, c.input = model.MatchedTables(r, "t_id integer, a "+heldKind+", b string, text string",
		"id integer, x "+inputKind+", y string, note string", heldKind == inputKind)
	return c
}

func (c lookupCase) keys() []model.Key {
	keys := model.AscendingKeys(c.held, "a", "b")[:len(c.ops)]
	for i := range keys {
		keys[i].FoldCase = c.foldCase
		if keys[i].Kind != c.input.Fields[i+1].Kind {
			keys[i].Kind = "double"
		}
	}
	return keys
}

func (c lookupCase) members() string {
	var on []string
	for i, op := range c.ops {
		on = append(on, fmt.Sprintf(`{"lookup": %q, "op": %q, "input": %q}`,
			c.held.Fields[i+1].Name, op, c.input.Fields[i+1].Name))
	}
	return fmt.Sprintf(`"type": "lookup", "on": [%s], "multipleMatch": %q, "caseSensitive": %t, "nullsMatch": %t`,
		strings.Join(on, ", "), c.policy, !c.foldCase, c.nullsMatch)
}

// ranked replaces the compared values by their places among those of both sides, so
// that trying every pair is cheap. NULL is -1.
func (c lookupCase) ranked(rows []model.Row) map[*string][]int {
	places := map[*string][]int{}
	for _, key := range c.keys() {
		for place, run := range model.RunsOf(model.SortedBy(rows, []model.Key{key}), []model.Key{key}) {
			for _, r := range run {
				places[&r[0]] = append(places[&r[0]], model.Either(r[key.Column] == model.Null, -1, place))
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
func (c lookupCase) lookUp(input []model.Row, fallback func(r model.Row) string) (found []model.Row) {
	places := c.ranked(slices.Concat(c.held.Rows, input))
	held := c.held.Rows
	if c.policy == "first" || c.policy == "last" {
		held = model.SortedBy(held, append(c.keys(), model.AscendingKeys(c.held, "text", "t_id")...))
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
			found = append(found, slices.Concat(r, model.Row{fallback(r), model.Null}))
		case c.policy == "error" && len(matches) > 1:
			matches = nil
		case c.policy == "last":
			matches = matches[len(matches)-1:]
		case c.policy != "all":
			matches = matches[:1]
		}
		for _, i := range matches {
			found = append(found, slices.Concat(r, model.Row{held[i][3], held[i][0]}))
		}
	}
	return found
}

func lookupEqualsNaiveModel(t *testing.T, seed int) {
	r := model.Seeded(seed)
	anyOp := func() string { return model.Pick(r, "=", "!=", "<", "<=", ">", ">=") }
	ops := model.Pick(r, []string{"="}, []string{"=", "="}, []string{anyOp()}, []string{anyOp(), anyOp()})
	c := randomLookupCase(r, seed, ops)
	isEquality := !slices.ContainsFunc(c.ops, func(op string) bool { return op != "=" })
	most := 40_000 / max(len(c.held.Rows), 1)
	if (c.policy == "all" && !isEquality || c.policy == "error") && len(c.input.Rows) > most {
		c.input.Rows = c.input.Rows[:most]
	}
	const returned = `"return": [{"field": "text", "default": "'none for ' || id"}, "t_id"]`
	fallback := func(r model.Row) string { return "none for " + r[0] }
	j := harness.NewJob(t).Source("t", c.held).Source("in", c.input, harness.Committing(model.Pick(r, 0, 7))...)
	want := map[string][]model.Row{"found": c.lookUp(c.input.Rows, fallback)}
	j.Node(`"name": "found", "lookup": "t", "input": "in", %s, %s`, c.members(), returned).Target("found")
	j.Session = `"stopOnErrors": 0`
	if c.policy != "all" {
		arguments := strings.Join([]string{"x", "y"}[:len(c.ops)], ", ")
		j.Node(`"name": "callee", "lookup": "t", %s, "return": [{"field": "text", "default": "'none'"}]`, c.members()).
			Node(`"name": "caller", "type": "expression", "input": "in",
				"fields": [{"name": "text", "expression": ":LKP.callee(%s)"}]`, arguments).
			Target("caller")
		for _, r := range c.lookUp(c.input.Rows, func(model.Row) string { return "none" }) {
			want["caller"] = append(want["caller"], r[:5])
		}
	}
	if isEquality {
		input := c.input.With(model.SortedBy(c.input.Rows, c.keys()))
		j.Source("st", c.held.With(model.SortedBy(c.held.Rows, c.keys()))).Source("sin", input).
			Node(`"name": "streamed", "lookup": "st", "input": "sin", "sortedInput": true, %s, %s`, c.members(), returned).
			Target("streamed")
		want["streamed"] = c.lookUp(input.Rows, fallback)
	}
	out := j.RunAll(harness.EveryWay...)
	for name, rows := range want {
		harness.RequireSameRows(t, rows, out.Rows(name), "%s in %s", name, j)
	}
	assert.EqualValues(t, max(len(c.input.Rows)-len(want["found"]), 0), out.Node("found").Rejected)
}

func TestLookupEqualsNaiveModel(t *testing.T) { harness.EachSeed(t, 0, 30, lookupEqualsNaiveModel) }

func TestRangeLookupEqualsSQLite(t *testing.T) {
	r := model.Seeded(1)
	bands := model.TableOf("band integer, g integer, low integer, high integer", 1200, func(i int) model.Row {
		low := r.IntN(20_000)
		g := model.Spread{Distinct: 3}.Value(r, "integer")
		high := model.Pick(r, model.Null, strconv.Itoa(low+r.IntN(40)), strconv.Itoa(low+r.IntN(400)))
		return model.Row{strconv.Itoa(i), g, strconv.Itoa(low), high}
	})
	points := model.TableOf("id integer, g integer, at integer", 400, func(i int) model.Row {
		return model.Row{strconv.Itoa(i), model.Spread{Distinct: 3}.Value(r, "integer"), strconv.Itoa(r.IntN(20_000))}
	})
	out := harness.NewJob(t).Source("bands", bands).Source("points", points).
		Node(`"name": "found", "type": "lookup", "lookup": "bands", "input": "points",
		"on": ["g", {"lookup": "low", "op": "<=", "input": "at"}, {"lookup": "high", "op": ">", "input": "at"}],
		"multipleMatch": "all", "return": ["band"]`).
		Target("found").RunAll(harness.EveryWay...)
	harness.RequireSameRows(t, model.NewOracle(t, map[string]model.Table{"bands": bands, "points": points}).Query(
		`SELECT p.*, band FROM points p LEFT JOIN bands b ON b.g IS p.g AND low <= at AND high > at ORDER BY id, band`),
		out.Rows("found"))
}

func dynamicLookupEqualsNaiveModel(t *testing.T, seed int) {
	r := model.Seeded(seed)
	kind := model.AllKinds[seed%len(model.AllKinds)]
	values := model.Spread{Distinct: model.Pick(r, 5, 300, 3000), Edges: true}
	held := model.RandomTable(r, "t_id integer, k "+kind+", city string, stamp integer", model.Pick(r, 0, 20, 1500), values)
	input := model.RandomTable(r, "id integer, k "+kind+", town string", model.Pick(r, 1, 300, 6000), values)
	for _, rows := range [][]model.Row{held.Rows, input.Rows} {
		for _, values := range rows {
			values[2] = model.Spread{Distinct: 3}.Value(r, "string")
		}
	}
	key := model.SideKey{Kind: kind, FoldCase: r.IntN(3) == 0}
	nullsMatch := r.IntN(2) == 0
	onMatch := model.Pick(r, "keep", "update", "update")
	stored := map[string]model.Row{}
	compared := model.SideKey{Kind: "string", FoldCase: key.FoldCase}
	for _, h := range slices.Backward(held.Rows) {
		stored[key.Of(h[1])] = model.Row{h[0], h[2], h[3]}
	}
	var want, counts []model.Row
	for _, in := range input.Rows {
		old, isKnown := stored[key.Of(in[1])]
		now, change := old, "0"
		if !isKnown || in[1] == model.Null && !nullsMatch {
			old = model.Row{model.Null, model.Null, model.Null}
			now = model.Row{model.Null, in[2], in[0]}
			change = "1"
		} else if onMatch == "update" && compared.Of(old[1]) != compared.Of(in[2]) {
			now, change = model.Row{old[0], in[2], in[0]}, "2"
		}
		stored[key.Of(in[1])], want = now, append(want, slices.Concat(in, now, old, model.Row{change}))
	}
	interval := model.Pick(r, 0, 1, 7)
	for _, rows := range model.CutEvery(input.Rows, interval) {
		counts = append(counts, model.Row{strconv.Itoa(len(rows))})
	}
	j := harness.NewJob(t).Source("t", held).Source("in", input, harness.Committing(interval)...).
		Node(`"name": "found", "type": "lookup", "lookup": "t", "input": "in", "on": ["k"],
		"return": ["t_id", "city", "stamp"], "caseSensitive": %t, "nullsMatch": %t,
		"dynamic": {"onMatch": %q, "oldPrefix": "old_",
		"fields": [{"lookup": "city", "input": "town"}, {"lookup": "stamp", "input": "id", "compare": false}]}`,
			!key.FoldCase, nullsMatch, onMatch).
		Node(`"name": "counts", "type": "aggregator", "input": "found", "scope": "transaction",
			"fields": [{"name": "n", "expression": "COUNT(*)"}]`)
	out := j.Target("found", "counts").RunAll(harness.EveryWay...)
	harness.RequireSameRows(t, want, out.Rows("found"), j.String())
	harness.RequireSameRows(t, counts, out.Rows("counts"), j.String())
}

func TestDynamicLookupEqualsNaiveModel(t *testing.T) {
	harness.EachSeed(t, 0, 16, dynamicLookupEqualsNaiveModel)
}

func TestLookupSummaryIsTheSameOnEveryPath(t *testing.T) {
	r := model.Seeded(1)
	held := model.RandomTable(r, "k integer, t_id integer", 3000, model.Spread{Distinct: 2000})
	input := model.RandomTable(r, "k integer", 1000, model.Spread{Distinct: 3000})
	db := model.NewOracle(t, map[string]model.Table{"t": held, "i": input})
	want := db.Query(`SELECT (SELECT count(*) FROM t), (SELECT count(*) - count(DISTINCT k) - 1 FROM t),
		sum(k IS NULL OR k IN (SELECT k FROM t WHERE k NOT NULL)),
			sum(k NOT IN (SELECT k FROM t WHERE k NOT NULL)), sum(k IS NULL) FROM i`)[0]
	sources := harness.NewJob(t).
		Source("t", held.With(model.SortedBy(held.Rows, model.AscendingKeys(held, "k")))).
		Source("in", input.With(model.SortedBy(input.Rows, model.AscendingKeys(input, "k"))))
	for _, policy := range []string{"any", "last", "all"} {
		for _, sorted := range []bool{false, true} {
			for _, s := range harness.EveryWay[1:3] {
				line := sources.Fresh().Node(`"name": "found", "type": "lookup", "lookup": "t", "input": "in", "on": ["k"],
					"return": ["t_id"], "multipleMatch": %q, "sortedInput": %t`, policy, sorted).
					Target("found").Run(s).Events("lookup.summary")[0]
				got := []any{line["lookupRows"], line["duplicateKeys"], line["matched"], line["unmatched"], line["nullMatches"]}
				assert.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "%s, sorted %t, with %s", policy, sorted, s)
			}
		}
	}
}

func TestLookupOnAPeriodAndABandEqualsSQLite(t *testing.T) {
	r := model.Seeded(1)
	number := func(first, count int) string { return strconv.Itoa(first + r.IntN(count)) }
	const fields = "n integer, g integer, since integer, until integer, low integer, high integer"
	rates := model.TableOf(fields, 4000, func(i int) model.Row {
		low := r.IntN(20_000)
		return model.Row{strconv.Itoa(i), number(0, 2), number(0, 1000), number(1800, 1000), strconv.Itoa(low), number(low, 40)}
	})
	sales := model.TableOf("id integer, g integer, day integer, amount integer", 500, func(i int) model.Row {
		return model.Row{strconv.Itoa(i), number(0, 2), number(900, 1000), number(0, 20_000)}
	})
	const on = `"type": "lookup", "lookup": "rates", "return": ["n"], "on": ["g",
		{"lookup": "since", "op": "<=", "input": "day"}, {"lookup": "until", "op": ">=", "input": "day"},
		{"lookup": "low", "op": "<=", "input": "amount"}, {"lookup": "high", "op": ">=", "input": "amount"}]`
	const met = `r.g = s.g AND day BETWEEN since AND until AND amount BETWEEN low AND high`
	orders := map[string]string{
		"any": "n", "first": "since, until, low, high, n", "last": "since DESC, until DESC, low DESC, high DESC, n DESC",
	}
	j := harness.NewJob(t).Source("rates", rates).Source("sales", sales)
	for policy := range orders {
		j.Node(`"name": %q, "multipleMatch": %[1]q, "input": "sales", %s`, policy, on).
			Node(`"name": "find_%s", "multipleMatch": %[1]q, %s`, policy, on).
			Node(`"name": "called_%s", "type": "expression", "input": "sales",
				"fields": [{"name": "n", "expression": ":LKP.find_%[1]s(g, day, amount)"}]`, policy).
			Target(policy, "called_"+policy)
	}
	out := j.RunAll(harness.EveryWay[1:3]...)
	oracle := model.NewOracle(t, map[string]model.Table{"rates": rates, "sales": sales})
	for policy, order := range orders {
		want := oracle.Query(
			`SELECT s.*, (SELECT n FROM rates r WHERE %s ORDER BY %s LIMIT 1) FROM sales s ORDER BY id`, met, order)
		harness.RequireSameRows(t, want, out.Rows(policy), policy)
		harness.RequireSameRows(t, want, out.Rows("called_"+policy), "called, "+policy)
	}
}
