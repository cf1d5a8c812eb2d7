package joiner_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// A joinCase joins tables whose fields are an id, one or two keys, and a text.
type joinCase struct {
	master, detail         model.Table
	keys                   int
	foldCase               bool
	keepDetail, keepMaster bool
}

func (c joinCase) key(side model.Table, r model.Row) (key string, isNull bool) {
	for i := 1; i <= c.keys; i++ {
		key = key + "\x02" + model.SideKey{Kind: side.Fields[i].Kind, FoldCase: c.foldCase}.Of(r[i])
		isNull = isNull || r[i] == model.Null
	}
	return key, isNull
}

// join follows the detail's order, then gives the masters that are left.
func (c joinCase) join(masters, details []model.Row) (joined []model.Row) {
	none := model.Row{model.Null, model.Null, model.Null, model.Null}
	byKey := map[string][]model.Row{}
	matched := map[string]bool{}
	for _, m := range masters {
		if key, isNull := c.key(c.master, m); !isNull {
			byKey[key] = append(byKey[key], m)
		}
	}
	for _, d := range details {
		key, _ := c.key(c.detail, d)
		for _, m := range byKey[key] {
			joined = append(joined, slices.Concat(d, m))
			matched[m[0]] = true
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
func (c joinCase) inKeyOrder(joined []model.Row) []model.Row {
	keys := c.order(c.detail)
	for i := range keys {
		if keys[i].Kind != c.master.Fields[i+1].Kind {
			keys[i].Kind = "double"
		}
	}
	side := func(r model.Row) model.Row {
		if r[0] == model.Null {
			return r[4:]
		}
		return r
	}
	return slices.SortedStableFunc(slices.Values(joined), func(a, b model.Row) int {
		return model.ByKeys(keys)(side(a), side(b))
	})
}

func (c joinCase) order(side model.Table) []model.Key {
	keys := model.AscendingKeys(side, side.Fields[1].Name, side.Fields[2].Name)[:c.keys]
	for i := range keys {
		keys[i].FoldCase = c.foldCase
	}
	return keys
}

func joinerEqualsNaiveModel(t *testing.T, seed int) {
	r := model.Seeded(seed)
	joinType := model.Pick(r, "normal", "masterOuter", "detailOuter", "fullOuter")
	c := joinCase{
		keys:       1 + r.IntN(2),
		foldCase:   r.IntN(3) == 0,
		keepDetail: joinType == "masterOuter" || joinType == "fullOuter",
		keepMaster: joinType == "detailOuter" || joinType == "fullOuter",
	}
	masterKind, detailKind := model.KeyKinds(r, seed)
	c.master, c.detail = model.MatchedTables(r, "id integer, a "+masterKind+", b string, text string",
		"id integer, x "+detailKind+", y string, text string", masterKind == detailKind)
	scope := model.Pick(r, "allInput", "allInput", "transaction")
	intervals := model.Pick(r, [2]int{0, 0}, [2]int{0, 7}, [2]int{7, 11}, [2]int{700, 800})
	masters := [][]model.Row{c.master.Rows}
	details := [][]model.Row{c.detail.Rows}
	if scope == "transaction" && intervals[0] > 0 {
		masters = model.CutEvery(c.master.Rows, intervals[0])
		details = model.CutEvery(c.detail.Rows, intervals[1])
	}
	var want, wantSorted []model.Row
	sortedMaster := model.Table{Fields: c.master.Fields}
	sortedDetail := model.Table{Fields: c.detail.Fields}
	for i := range max(len(masters), len(details)) {
		masters, details = append(masters, nil), append(details, nil)
		joined := c.join(masters[i], details[i])
		want = append(want, joined...)
		wantSorted = append(wantSorted, c.inKeyOrder(joined)...)
		sortedMaster.Rows = append(sortedMaster.Rows, model.SortedBy(masters[i], c.order(c.master))...)
		sortedDetail.Rows = append(sortedDetail.Rows, model.SortedBy(details[i], c.order(c.detail))...)
	}
	j := harness.NewJob(t).
		Source("m", c.master, harness.Committing(intervals[0])...).
		Source("d", c.detail, harness.Committing(intervals[1])...).
		Source("sm", sortedMaster, harness.Committing(intervals[0])...).
		Source("sd", sortedDetail, harness.Committing(intervals[1])...)
	on := strings.Join([]string{`{"master": "a", "detail": "x"}`, `{"master": "b", "detail": "y"}`}[:c.keys], ", ")
	for name, members := range map[string]string{
		"hashed":   `"master": "m", "detail": "d"`,
		"merged":   `"master": "m", "detail": "d", "method": "merge"`,
		"streamed": `"master": "sm", "detail": "sd", "sortedInput": true`,
	} {
		j.Node(`"name": %q, "type": "joiner", %s, "on": [%s], "joinType": %q,
			"caseSensitive": %t, "scope": %q, "masterPrefix": "m_"`, name, members, on, joinType, !c.foldCase, scope).Target(name)
	}
	out := j.RunAll(harness.EveryWay...)
	assert.Equal(t, model.Row{"id", "x", "y", "text", "m_id", "m_a", "m_b", "m_text"}, model.ParseCSV(out.Output("hashed"))[0])
	harness.RequireSameRows(t, want, out.Rows("hashed"), "hashed in %s", j)
	harness.RequireSameRows(t, wantSorted, out.Rows("streamed"), "streamed in %s", j)
	if scope == "transaction" && intervals[0] == 0 && intervals[1] > 0 {
		var eachSorted []model.Row
		for _, transaction := range model.CutEvery(c.detail.Rows, intervals[1]) {
			eachSorted = append(eachSorted, model.SortedBy(transaction, c.order(c.detail))...)
		}
		wantSorted = c.join(sortedMaster.Rows, eachSorted)
	}
	harness.RequireSameRows(t, wantSorted, out.Rows("merged"), "merged in %s", j)
}

func TestJoinerEqualsNaiveModel(t *testing.T) { harness.EachSeed(t, 0, 24, joinerEqualsNaiveModel) }

func TestJoinerEqualsSQLite(t *testing.T) {
	r := model.Seeded(1)
	master := model.RandomTable(r, "m_id integer, k bigint, s string", 900, model.Spread{Distinct: 900})
	detail := model.RandomTable(r, "k integer, d_id integer", 900, model.Spread{Distinct: 1200})
	j := harness.NewJob(t).Source("m", master).Source("d", detail)
	db := model.NewOracle(t, map[string]model.Table{"m": master, "d": detail})
	for _, joinType := range []string{"inner", "left", "right", "full"} {
		out := j.Fresh().
			Node(`"name": "joined", "type": "joiner", "master": "m", "detail": "d", "on": ["k"], "joinType": %q`, joinType).
			Target("joined").RunAll(harness.EveryWay...)
		want := db.Query(`SELECT k, d_id, m_id, s FROM d %s JOIN m USING (k) ORDER BY d_id NULLS LAST, m_id`, joinType)
		harness.RequireSameRows(t, want, out.Rows("joined"), joinType)
	}
}

func TestKeysOfDifferentTypesCompareByValue(t *testing.T) {
	for _, c := range []struct{ masterKind, master, detailKind, equal, near string }{
		{"bigint", "9007199254740993", "decimal(20,2)", "9007199254740993.00", "9007199254740992.99"},
		{"bigint", "9007199254740992", "double", "9007199254740992", "9007199254740994"},
		{"decimal(38,0)", strings.Repeat("9", 20), "decimal(38,18)",
			strings.Repeat("9", 20) + "." + strings.Repeat("0", 18), "1." + strings.Repeat("0", 18)},
		{"decimal(9,2)", "0.10", "double", "0.1", "0.10000000000000002"},
		{"double", "-0", "integer", "0", "1"},
		{"date", "2024-01-31", "datetime", "2024-01-31 00:00:00", "2024-01-31 00:00:00.000000001"},
	} {
		out := harness.NewJob(t).Source("m", model.NewTable("k "+c.masterKind, model.Row{c.master})).
			Source("d", model.NewTable("k "+c.detailKind, model.Row{c.near}, model.Row{c.equal})).
			Node(`"name": "joined", "type": "joiner", "master": "m", "detail": "d", "on": ["k"]`).
			Target("joined").Run(harness.Setting{})
		assert.Equal(t, []model.Row{{c.equal}}, out.Rows("joined"), c)
	}
}

func TestOneFieldMayServeTwoConditions(t *testing.T) {
	r := model.Seeded(1)
	master := model.RandomTable(r, "m_id integer, a integer", 40, model.Spread{Distinct: 9})
	detail := model.RandomTable(r, "id integer, x integer, y bigint", 400, model.Spread{Distinct: 9})
	db := model.NewOracle(t, map[string]model.Table{"m": master, "d": detail})
	for _, method := range []string{"hash", "merge"} {
		out := harness.NewJob(t).Source("m", master).Source("d", detail).
			Node(`"name": "joined", "type": "joiner", "master": "m", "detail": "d",
				"on": [{"master": "a", "detail": "x"}, {"master": "a", "detail": "y"}],
				"joinType": "full", "method": %q`, method).
			Node(`"name": "out", "type": "sorter", "input": "joined", "keys": "id, m_id"`).
			Target("out").RunAll(harness.EveryWay...)
		want := db.Query("SELECT d.*, m.* FROM d FULL JOIN m ON a = x AND a = y ORDER BY id NULLS LAST, m_id")
		harness.RequireSameRows(t, want, out.Rows("out"), method)
	}
}
