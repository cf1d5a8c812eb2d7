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

// inPartitions is the ways of running that must agree for one number of partitions.
func inPartitions(count int) []setting {
	return []setting{{workers: 1, partitions: count}, {workers: 7, partitions: count, cacheBytes: int64(count) * starved}}
}

// divide returns the rows of each partition. A sequence tells them apart, since
// partitions take its values in turn.
func divide(t *testing.T, data table, partition string, settings ...setting) [][]row {
	t.Helper()
	out := newJob(t).source("in", data).node(`"name": "p", "type": "sequence", "input": "in", "field": "n", "start": 0, "partition": %s`, partition).
		target("p").runAll(settings...)
	parts := make([][]row, settings[0].partitions)
	for _, r := range out.rows("p") {
		to := atoi(r[len(r)-1]) % len(parts)
		parts[to] = append(parts[to], r[:len(r)-1])
	}
	return parts
}

func dealt(rows []row, count int, partitionOf func(i int, r row) int) [][]row {
	parts := make([][]row, count)
	for i, r := range rows {
		parts[partitionOf(i, r)] = append(parts[partitionOf(i, r)], r)
	}
	return parts
}

func TestPartitionersThatFollowARule(t *testing.T) {
	data := keyed(1, 9000, 50)
	for partition, want := range map[string][][]row{
		`"roundRobin"`:                       dealt(data.rows, 7, func(i int, _ row) int { return i % 7 }),
		`{"method": "modulus", "keys": "v"}`: dealt(data.rows, 7, func(_ int, r row) int { return (atoi(r[2])%7 + 7) % 7 }),
		`"entire"`:                           {data.rows, data.rows},
	} {
		for i, got := range divide(t, data, partition, inPartitions(len(want))...) {
			requireSameRows(t, want[i], got, "partition %d of %s", i, partition)
		}
	}
}

func TestPartitionersSpreadRowsEvenlyAndKeepTheirOrder(t *testing.T) {
	data := keyed(1, 10_000, 2000)
	data.rows = slices.DeleteFunc(data.rows, func(r row) bool { return r[1] == null })
	for _, method := range []string{`"random"`, `"hash", "keys": "g"`, `"range", "keys": "g"`} {
		parts, homes := divide(t, data, `{"method": `+method+`}`, inPartitions(4)...), map[string]int{}
		requireSameRows(t, asBag(data.rows), asBag(slices.Concat(parts...)), method)
		for i, part := range parts {
			assert.InEpsilon(t, len(data.rows)/4, len(part), 0.15, method)
			assert.True(t, slices.IsSortedFunc(part, byColumn("integer", 0)), method)
			for _, r := range part {
				home, seen := homes[r[1]]
				require.False(t, seen && home != i && method != `"random"`, "%s splits the key %s", method, r[1])
				homes[r[1]] = i
			}
			if byKey := byColumn("string", 1); i > 0 && strings.HasPrefix(method, `"range"`) {
				assert.Negative(t, byKey(slices.MaxFunc(parts[i-1], byKey), slices.MinFunc(part, byKey)))
			}
		}
	}
}

func TestRangeIsNotMisledByKeysThatRepeat(t *testing.T) {
	data := tableOf("k integer", 40_000, func(i int) row { return row{strconv.Itoa(i % 16)} })
	for _, part := range divide(t, data, `{"method": "range", "keys": "k"}`, setting{partitions: 4}) {
		assert.InEpsilon(t, 10_000, len(part), 0.26)
	}
}

// Users' files may depend on where a key goes, so these places hold for every
// machine and release.
func TestPlacesNeverChange(t *testing.T) {
	for _, c := range []struct{ kind, method, want string }{
		{"integer", "hash", "4422354016366035"}, {"bigint", "hash", "4422354016366035"}, {"string", "hash", "0034405011561515"},
		{"decimal(9,2)", "hash", "4434055015603455"}, {"decimal(30,2)", "hash", "4434055015603455"}, {"decimal(38,6)", "hash", "4431316436225565"},
		{"double", "hash", "4450254250034415"}, {"date", "hash", "4233520544366235"}, {"datetime", "hash", "3252156042313325"},
		{"boolean", "hash", "2424242424242425"}, {"binary", "hash", "0442046614502615"}, {"integer", "random", "2124221215541126"},
	} {
		data := tableOf("id integer, k "+c.kind, 16, func(i int) row { return row{strconv.Itoa(i), ordinaryValue(c.kind, i)} })
		data.rows[15][1] = null
		partition, places := map[string]string{"hash": `{"method": "hash", "keys": "k"}`, "random": `"random"`}[c.method], make([]byte, 16)
		for i, part := range divide(t, data, partition, setting{partitions: 7}) {
			for _, r := range part {
				places[atoi(r[0])] = byte('0' + i)
			}
		}
		assert.Equal(t, c.want, string(places), "%s of %s", c.method, c.kind)
	}
}

func takeInTurn(parts [][]row) (rows []row) {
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
	byText := byColumn("string", 1)
	for _, c := range []struct{ rows, partitions, interval int }{{6000, 3, 0}, {6000, 2, 4500}, {300, 4, 3}, {2, 7, 0}, {0, 2, 5}} {
		data := keyed(c.rows, c.rows, 30)
		j := newJob(t).source("in", data, fmt.Sprintf(`"commitInterval": %d`, c.interval)).
			node(`"name": "p", "type": "copy", "input": "in", "partition": {"method": "modulus", "keys": "v"}`)
		for name, properties := range map[string]string{
			"ordered": `"type": "copy", "collect": "ordered"`, "turns": `"type": "copy", "collect": "roundRobin"`,
			"merged": `"type": "copy", "collect": {"method": "sortMerge", "keys": "g"}`, "each": `"type": "sorter", "keys": "g", "scope": "transaction"`,
			"inline": `"type": "copy", "partition": "same", "sort": "g"`, "whole": `"type": "copy", "execution": "sequential", "sort": "g"`,
		} {
			j.node(`"name": %q, "input": "p", %s`, name, properties).target(name)
		}
		modulus := func(_ int, r row) int { return (atoi(r[2])%c.partitions + c.partitions) % c.partitions }
		want, size := map[string][]row{}, c.interval
		if size == 0 {
			size = c.rows
		}
		// A collector gathers one transaction at a time, and an inline sort drops their boundaries.
		for transaction := range slices.Chunk(data.rows, size) {
			parts := dealt(transaction, c.partitions, modulus)
			want["ordered"], want["turns"] = append(want["ordered"], slices.Concat(parts...)...), append(want["turns"], takeInTurn(parts)...)
			want["merged"] = append(want["merged"], stablySorted(slices.Concat(parts...), byText)...)
			for _, part := range parts {
				want["each"] = append(want["each"], stablySorted(part, byText)...)
			}
		}
		for _, part := range dealt(data.rows, c.partitions, modulus) {
			want["inline"] = append(want["inline"], stablySorted(part, byText)...)
		}
		want["whole"] = stablySorted(want["ordered"], byText)
		out := j.runAll(inPartitions(c.partitions)...)
		for name, rows := range want {
			requireSameRows(t, rows, out.rows(name), "%s, with %+v", name, c)
		}
	}
}

func TestRangeOnASortersOwnKeysGivesATotalOrder(t *testing.T) {
	newJob(t).source("in", keyed(1, 6000, 500)).
		node(`"name": "s", "type": "sorter", "input": "in", "keys": "g DESC, v", "caseSensitive": false, "nullTreatedLow": true, "partition": "range"`).
		target("s").runAll(setting{partitions: 1}, setting{partitions: 5})
}

func TestPartitionedNodesGiveTheRowsOfOnePartition(t *testing.T) {
	const (
		sum  = `"type": "aggregator", "groupBy": ["g"], "fields": [{"name": "s", "expression": "SUM(v)"}]`
		join = `"type": "joiner", "on": [{"master": "k", "detail": "v"}]`
		find = `"type": "lookup", "on": [{"lookup": "k", "input": "v"}], "return": ["w"]`
	)
	masters := tableOf("k decimal(9,2), w integer", 300, func(i int) row { return row{ordinaryValue("decimal(9,2)", i), strconv.Itoa(i)} })
	j := newJob(t).source("in", keyed(1, 5000, 120)).source("m", masters).
		node(`"name": "dealt", "type": "copy", "input": "in", "partition": "roundRobin"`).
		node(`"name": "by_v", "type": "copy", "input": "in", "partition": {"method": "hash", "keys": "v"}, "sort": "v"`).
		node(`"name": "dealt_sorted", "type": "sorter", "input": "dealt", "keys": "g"`).
		node(`"name": "m_by_k", "type": "copy", "input": "m", "partition": {"method": "hash", "keys": "k"}, "sort": "k"`).
		node(`"name": "m_entire", "type": "copy", "input": "m", "partition": "entire"`).
		node(`"name": "called", "type": "lookup", "lookup": "m_by_k", "on": ["k"], "return": ["w"]`)
	nodes := []string{
		`"type": "sorter", "input": "dealt", "distinct": true, "keys": "g", "select": ["id"]`,
		`"type": "sorter", "input": "in", "keys": "g", "caseSensitive": false, "duplicates": "last", "partition": {"method": "hash", "keys": "g"}`,
		`"type": "sorter", "input": "dealt", "keys": "g", "keyChangeField": "first", "select": ["g", "first"]`,
		sum + `, "input": "in", "partition": "hash"`,
		sum + `, "input": "in", "partition": "range", "method": "merge"`,
		sum + `, "input": "by_v"`,
		sum + `, "input": "dealt_sorted", "sortedInput": true`,
		`"type": "aggregator", "input": "dealt", "fields": [{"name": "s", "expression": "SUM(v)"}]`,
		join + `, "master": "m", "detail": "in", "joinType": "full", "partition": {"method": "hash", "keys": "k"}`,
		join + `, "master": "m", "detail": "in", "joinType": "right", "partition": "hash", "method": "merge"`,
		join + `, "master": "m_by_k", "detail": "by_v", "joinType": "full", "sortedInput": true`,
		join + `, "master": "m_by_k", "detail": "in"`,
		join + `, "master": "m_entire", "detail": "dealt", "partition": "hash"`,
		join + `, "master": "m_entire", "detail": "dealt", "joinType": "full", "execution": "sequential"`,
		`"type": "joiner", "master": "m", "detail": "in", "partition": "hash",
			"on": [{"master": "w", "detail": "v"}, {"master": "k", "detail": "v"}]`,
		join + `, "master": "m", "detail": "dealt", "joinType": "left"`,
		join + `, "master": "m_entire", "detail": "dealt", "joinType": "left"`,
		join + `, "master": "m_entire", "detail": "in"`,
		find + `, "lookup": "m", "input": "dealt"`,
		find + `, "lookup": "m_entire", "input": "dealt"`,
		find + `, "lookup": "m_entire", "input": "in"`,
		find + `, "lookup": "m_by_k", "input": "by_v", "sortedInput": true`,
		find + `, "lookup": "m", "input": "in", "partition": "hash", "dynamic": {"fields": [{"lookup": "w", "input": "id"}], "onMatch": "update"}`,
		`"type": "expression", "input": "dealt", "fields": [{"name": "w", "expression": ":LKP.called(v)"}]`,
		`"type": "rank", "input": "dealt", "groupBy": ["g"], "keys": "v, id", "count": 2`,
		`"type": "rank", "input": "dealt", "keys": "v, id", "count": 2`,
		`"type": "removeDuplicates", "input": "dealt", "keys": "g", "select": ["g"]`,
		`"type": "union", "inputs": ["dealt", "in", "by_v"]`,
		`"type": "union", "inputs": ["dealt", "in"], "mode": "sortMerge", "keys": "v", "partition": {"method": "modulus", "keys": "id"}`,
	}
	for i, node := range nodes {
		j.node(`"name": "n%d", %s`, i, node).target(fmt.Sprintf("n%d", i))
	}
	one := j.run(setting{partitions: 1})
	for _, many := range []outcome{j.runAll(inPartitions(3)...), j.run(setting{workers: 2, partitions: 4})} {
		assert.Empty(t, many.Warnings)
		for i, node := range nodes {
			name := fmt.Sprintf("n%d", i)
			require.NotEmpty(t, one.rows(name), node)
			requireSameRows(t, asBag(one.rows(name)), asBag(many.rows(name)), node)
		}
	}
}

func TestRangeOnAJoinerGivesBothSidesTheSameRanges(t *testing.T) {
	for _, kinds := range [][2]string{
		{"bigint", "bigint"}, {"integer", "decimal(12,3)"}, {"double", "bigint"}, {"decimal(9,2)", "double"},
		{"string", "string"},
	} {
		side := func(fields, kind, letter string, first, count int) table {
			if kind != "string" {
				letter = ""
			}
			return tableOf(fields+kind, count, func(i int) row {
				if i%97 == 0 {
					return row{strconv.Itoa(i), null}
				}
				return row{strconv.Itoa(i), letter + strconv.Itoa(first+i*7%count/2)}
			})
		}
		j := newJob(t).source("m", side("m_id integer, k ", kinds[0], "K", 400, 500)).
			source("d", side("id integer, v ", kinds[1], "k", 0, 1200))
		var names []string
		for _, joinType := range []string{"inner", "left", "right", "full"} {
			for _, way := range []string{
				`"partition": "range"`,
				`"partition": "range", "method": "merge"`,
				`"partition": {"method": "range", "keys": "k DESC"}`,
				`"partition": "range", "sortedInput": true, "sort": [{"field": "v", "caseSensitive": false}]`,
			} {
				names = append(names, fmt.Sprintf("n%d", len(names)))
				j.node(`"name": %q, "type": "joiner", "master": "m", "detail": "d", "caseSensitive": false,
					"on": [{"master": "k", "detail": "v"}], "joinType": %q, %s`, names[len(names)-1], joinType, way)
			}
		}
		one, many := j.target(names...).run(setting{partitions: 1}), j.runAll(inPartitions(4)...)
		assert.Empty(t, many.Warnings)
		for _, name := range names {
			require.Greater(t, len(one.rows(name)), 700)
			requireSameRows(t, asBag(one.rows(name)), asBag(many.rows(name)), "%s of %s", name, kinds)
		}
	}
}

func TestRangeOnAUnionGivesATotalOrder(t *testing.T) {
	newJob(t).source("a", tableOf("k integer", 900, func(i int) row { return row{strconv.Itoa(i)} })).
		source("b", tableOf("k decimal(9,2)", 300, func(i int) row { return row{strconv.Itoa(i) + ".50"} })).
		node(`"name": "u", "type": "union", "inputs": ["a", "b"], "mode": "sortMerge", "keys": "k",
			"partition": {"method": "range", "keys": "k"}`).
		target("u").runAll(setting{partitions: 1}, setting{partitions: 4})
}

func TestAFailingSideEndsARangeJoin(t *testing.T) {
	good := tableOf("k integer", 5000, func(i int) row { return row{strconv.Itoa(i)} })
	for _, sides := range []string{`"master": "good", "detail": "bad"`, `"master": "bad", "detail": "good"`} {
		j := newJob(t).source("good", good).source("bad", newTable("k integer", row{"x"})).
			node(`"name": "j", "type": "joiner", "on": "k", "partition": "range", %s`, sides).target("j")
		j.session = `"commit": "transaction", "stopOnErrors": 1`
		assert.ErrorContains(t, j.try(setting{partitions: 3}).err, "bad")
	}
}
