package exchange_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// divide returns the rows of each partition. A sequence tells them apart, since
// partitions take its values in turn.
func divide(t *testing.T, data model.Table, partition string, settings ...harness.Setting) [][]model.Row {
	t.Helper()
	out := harness.NewJob(t).Source("in", data).
		Node(`"name": "p", "type": "sequence", "input": "in", "field": "n", "start": 0, "partition": %s`, partition).
		Target("p").RunAll(settings...)
	parts := make([][]model.Row, settings[0].Partitions)
	for _, r := range out.Rows("p") {
		to := model.Atoi(r[len(r)-1]) % len(parts)
		parts[to] = append(parts[to], r[:len(r)-1])
	}
	return parts
}

func dealt(rows []model.Row, count int, partitionOf func(i int, r model.Row) int) [][]model.Row {
	parts := make([][]model.Row, count)
	for i, r := range rows {
		parts[partitionOf(i, r)] = append(parts[partitionOf(i, r)], r)
	}
	return parts
}

func TestPartitionersThatFollowARule(t *testing.T) {
	data := model.Keyed(1, 9000, 50)
	for partition, want := range map[string][][]model.Row{
		`"roundRobin"`: dealt(data.Rows, 7, func(i int, _ model.Row) int { return i % 7 }),
		`{"method": "modulus", "keys": "v"}`: dealt(data.Rows, 7, func(_ int, r model.Row) int {
			return (model.Atoi(r[2])%7 + 7) % 7
		}),
		`"entire"`: {data.Rows, data.Rows},
	} {
		for i, got := range divide(t, data, partition, harness.InPartitions(len(want))...) {
			harness.RequireSameRows(t, want[i], got, "partition %d of %s", i, partition)
		}
	}
}

func TestPartitionersSpreadRowsEvenlyAndKeepTheirOrder(t *testing.T) {
	data := model.Keyed(1, 10_000, 2000)
	data.Rows = slices.DeleteFunc(data.Rows, func(r model.Row) bool { return r[1] == model.Null })
	for _, method := range []string{`"random"`, `"hash", "keys": "g"`, `"range", "keys": "g"`} {
		parts := divide(t, data, `{"method": `+method+`}`, harness.InPartitions(4)...)
		homes := map[string]int{}
		harness.RequireSameRows(t, model.AsBag(data.Rows), model.AsBag(slices.Concat(parts...)), method)
		for i, part := range parts {
			assert.InEpsilon(t, len(data.Rows)/4, len(part), 0.15, method)
			assert.True(t, slices.IsSortedFunc(part, model.ByColumn("integer", 0)), method)
			for _, r := range part {
				home, seen := homes[r[1]]
				require.False(t, seen && home != i && method != `"random"`, "%s splits the key %s", method, r[1])
				homes[r[1]] = i
			}
			byKey := model.ByColumn("string", 1)
			if i > 0 && strings.HasPrefix(method, `"range"`) {
				assert.Negative(t, byKey(slices.MaxFunc(parts[i-1], byKey), slices.MinFunc(part, byKey)))
			}
		}
	}
}

func TestRangeIsNotMisledByKeysThatRepeat(t *testing.T) {
	data := model.TableOf("k integer", 40_000, func(i int) model.Row { return model.Row{strconv.Itoa(i % 16)} })
	for _, part := range divide(t, data, `{"method": "range", "keys": "k"}`, harness.Setting{Partitions: 4}) {
		assert.InEpsilon(t, 10_000, len(part), 0.26)
	}
}

// Users' files may depend on where a key goes, so these places hold for every
// machine and release.
func TestPlacesNeverChange(t *testing.T) {
	for _, c := range []struct{ kind, method, want string }{
		{"integer", "hash", "4422354016366035"}, {"bigint", "hash", "4422354016366035"}, {"string", "hash", "0034405011561515"},
		{"decimal(9,2)", "hash", "4434055015603455"}, {"decimal(30,2)", "hash", "4434055015603455"},
		{"decimal(38,6)", "hash", "4431316436225565"},
		{"double", "hash", "4450254250034415"}, {"date", "hash", "4233520544366235"}, {"datetime", "hash", "3252156042313325"},
		{"boolean", "hash", "2424242424242425"}, {"binary", "hash", "0442046614502615"},
		{"integer", "random", "2124221215541126"},
	} {
		data := model.TableOf("id integer, k "+c.kind, 16, func(i int) model.Row {
			return model.Row{strconv.Itoa(i), model.OrdinaryValue(c.kind, i)}
		})
		data.Rows[15][1] = model.Null
		partition := map[string]string{"hash": `{"method": "hash", "keys": "k"}`, "random": `"random"`}[c.method]
		places := make([]byte, 16)
		for i, part := range divide(t, data, partition, harness.Setting{Partitions: 7}) {
			for _, r := range part {
				places[model.Atoi(r[0])] = byte('0' + i)
			}
		}
		assert.Equal(t, c.want, string(places), "%s of %s", c.method, c.kind)
	}
}

func takeInTurn(parts [][]model.Row) (rows []model.Row) {
	for i, total := 0, len(slices.Concat(parts...)); len(rows) < total; i++ {
		for _, part := range parts {
			if i < len(part) {
				rows = append(rows, part[i])
			}
		}
	}
	return rows
}

func TestCollectorsAndInlineSorts(t *testing.T) {
	byText := model.ByColumn("string", 1)
	cases := []struct{ rows, partitions, interval int }{
		{6000, 3, 0}, {6000, 2, 4500}, {300, 4, 3}, {2, 7, 0}, {0, 2, 5},
	}
	for _, c := range cases {
		data := model.Keyed(c.rows, c.rows, 30)
		j := harness.NewJob(t).Source("in", data, fmt.Sprintf(`"commitInterval": %d`, c.interval)).
			Node(`"name": "p", "type": "copy", "input": "in", "partition": {"method": "modulus", "keys": "v"}`)
		for name, properties := range map[string]string{
			"ordered": `"type": "copy", "collect": "ordered"`, "turns": `"type": "copy", "collect": "roundRobin"`,
			"merged": `"type": "copy", "collect": {"method": "sortMerge", "keys": "g"}`,
			"each":   `"type": "sorter", "keys": "g", "scope": "transaction"`,
			"inline": `"type": "copy", "partition": "same", "sort": "g"`,
			"whole":  `"type": "copy", "execution": "sequential", "sort": "g"`,
		} {
			j.Node(`"name": %q, "input": "p", %s`, name, properties).Target(name)
		}
		modulus := func(_ int, r model.Row) int { return (model.Atoi(r[2])%c.partitions + c.partitions) % c.partitions }
		want, size := map[string][]model.Row{}, c.interval
		if size == 0 {
			size = c.rows
		}
		// A collector gathers one transaction at a time, and an inline sort drops their boundaries.
		for transaction := range slices.Chunk(data.Rows, size) {
			parts := dealt(transaction, c.partitions, modulus)
			want["ordered"] = append(want["ordered"], slices.Concat(parts...)...)
			want["turns"] = append(want["turns"], takeInTurn(parts)...)
			want["merged"] = append(want["merged"], model.StablySorted(slices.Concat(parts...), byText)...)
			for _, part := range parts {
				want["each"] = append(want["each"], model.StablySorted(part, byText)...)
			}
		}
		for _, part := range dealt(data.Rows, c.partitions, modulus) {
			want["inline"] = append(want["inline"], model.StablySorted(part, byText)...)
		}
		want["whole"] = model.StablySorted(want["ordered"], byText)
		out := j.RunAll(harness.InPartitions(c.partitions)...)
		for name, rows := range want {
			harness.RequireSameRows(t, rows, out.Rows(name), "%s, with %+v", name, c)
		}
	}
}

func TestRangeOnASortersOwnKeysGivesATotalOrder(t *testing.T) {
	harness.NewJob(t).Source("in", model.Keyed(1, 6000, 500)).
		Node(`"name": "s", "type": "sorter", "input": "in", "keys": "g DESC, v",
			"caseSensitive": false, "nullTreatedLow": true, "partition": "range"`).
		Target("s").RunAll(harness.Setting{Partitions: 1}, harness.Setting{Partitions: 5})
}

func TestRangeOnAJoinerGivesBothSidesTheSameRanges(t *testing.T) {
	for _, kinds := range [][2]string{
		{"bigint", "bigint"}, {"integer", "decimal(12,3)"}, {"double", "bigint"}, {"decimal(9,2)", "double"},
		{"string", "string"},
	} {
		side := func(fields, kind, letter string, first, count int) model.Table {
			if kind != "string" {
				letter = ""
			}
			return model.TableOf(fields+kind, count, func(i int) model.Row {
				if i%97 == 0 {
					return model.Row{strconv.Itoa(i), model.Null}
				}
				return model.Row{strconv.Itoa(i), letter + strconv.Itoa(first+i*7%count/2)}
			})
		}
		j := harness.NewJob(t).Source("m", side("m_id integer, k ", kinds[0], "K", 400, 500)).
			Source("d", side("id integer, v ", kinds[1], "k", 0, 1200))
		var names []string
		for _, joinType := range []string{"inner", "left", "right", "full"} {
			for _, way := range []string{
				`"partition": "range"`,
				`"partition": "range", "method": "merge"`,
				`"partition": {"method": "range", "keys": "k DESC"}`,
				`"partition": "range", "sortedInput": true, "sort": [{"field": "v", "caseSensitive": false}]`,
			} {
				names = append(names, fmt.Sprintf("n%d", len(names)))
				j.Node(`"name": %q, "type": "joiner", "master": "m", "detail": "d", "caseSensitive": false,
					"on": [{"master": "k", "detail": "v"}], "joinType": %q, %s`, names[len(names)-1], joinType, way)
			}
		}
		one := j.Target(names...).Run(harness.Setting{Partitions: 1})
		many := j.RunAll(harness.InPartitions(4)...)
		assert.Empty(t, many.Warnings)
		for _, name := range names {
			require.Greater(t, len(one.Rows(name)), 700)
			harness.RequireSameRows(t, model.AsBag(one.Rows(name)), model.AsBag(many.Rows(name)), "%s of %s", name, kinds)
		}
	}
}

func TestRangeOnAUnionGivesATotalOrder(t *testing.T) {
	harness.NewJob(t).Source("a", model.TableOf("k integer", 900, func(i int) model.Row { return model.Row{strconv.Itoa(i)} })).
		Source("b", model.TableOf("k decimal(9,2)", 300, func(i int) model.Row { return model.Row{strconv.Itoa(i) + ".50"} })).
		Node(`"name": "u", "type": "union", "inputs": ["a", "b"], "mode": "sortMerge", "keys": "k",
			"partition": {"method": "range", "keys": "k"}`).
		Target("u").RunAll(harness.Setting{Partitions: 1}, harness.Setting{Partitions: 4})
}

func TestAFailingSideEndsARangeJoin(t *testing.T) {
	good := model.TableOf("k integer", 5000, func(i int) model.Row { return model.Row{strconv.Itoa(i)} })
	for _, sides := range []string{`"master": "good", "detail": "bad"`, `"master": "bad", "detail": "good"`} {
		j := harness.NewJob(t).Source("good", good).Source("bad", model.NewTable("k integer", model.Row{"x"})).
			Node(`"name": "j", "type": "joiner", "on": "k", "partition": "range", %s`, sides).Target("j")
		j.Session = `"commit": "transaction", "stopOnErrors": 1`
		assert.ErrorContains(t, j.Try(harness.Setting{Partitions: 3}).Err, "bad")
	}
}
