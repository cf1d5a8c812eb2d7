//go:build cgo

package database_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const nineTenHundred = "CREATE TABLE src (n INTEGER, name TEXT); INSERT INTO src VALUES (9, 'b'), (10, 'c'), (100, 'a')"

// through puts nodes between a job's source and its target. Each reads the one before, unless it names its inputs.
func (j job) through(nodes ...object) job {
	last := "src"
	for i, node := range nodes {
		node = object{"name": string(rune('a' + i))}.with(node)
		if node["inputs"] == nil && node["master"] == nil {
			node["input"] = last
		}
		j.Transformations, last = append(j.Transformations, node), node["name"].(string)
	}
	j.Targets = []object{{"name": "shown", "type": "csv", "input": last, "path": "-"}}
	return j
}

func computing(kind, expression string, more ...object) object {
	return object{"type": kind, "fields": []object{object{"name": "y", "expression": expression}.with(more...)}}
}

// comparisonsOfX lists ways to order or compare the field x.
func comparisonsOfX() map[string][]object {
	byY := object{"type": "sorter", "keys": "y"}
	return map[string][]object{
		"sort":       {{"type": "sorter", "keys": "x"}},
		"distinct":   {{"type": "sorter", "distinct": true}},
		"duplicates": {{"type": "removeDuplicates", "keys": "x"}},
		"group":      {{"type": "aggregator", "groupBy": "x"}},
		"rank":       {{"type": "rank", "keys": "x", "count": 1}},
		"rank group": {{"type": "rank", "groupBy": "x", "keys": "n", "count": 1}},
		"join":       {{"type": "joiner", "master": "src", "detail": "src", "on": "x", "masterPrefix": "m"}},
		"lookup":     {{"type": "lookup", "lookup": "src", "on": "x"}},
		"last match": {{"type": "lookup", "lookup": "src", "on": "n", "multipleMatch": "last",
			"return": []object{{"field": "x", "as": "y"}}}},
		"partition":  {{"type": "copy", "partition": object{"method": "range", "keys": "x"}}},
		"merge":      {{"type": "union", "inputs": []string{"src", "src"}, "mode": "sortMerge", "keys": "x"}},
		"filter":     {{"type": "filter", "condition": "x > '5'"}},
		"MAX":        {computing("aggregator", "MAX(IIF(n > 0, x))")},
		"IN":         {computing("expression", "IN(x, '9')")},
		"LEAST":      {computing("expression", "LEAST('9', x)")},
		"FIRST":      {computing("aggregator", "FIRST(x)"), byY},
		"last value": {computing("aggregator", "x"), byY},
		"DECODE":     {computing("expression", "DECODE(n, 1, 'one', x)"), byY},
		"onError":    {computing("expression", "TO_CHAR(1 / n)", object{"onError": "x"}), byY},
		"union":      {computing("expression", "x"), {"type": "union", "inputs": []string{"a", "a"}}, byY},
	}
}

func TestAColumnOfUnknownTypeIsComparedOnlyIfItHoldsText(t *testing.T) {
	inNewFolder(t, nineTenHundred)
	for name, nodes := range comparisonsOfX() {
		t.Run(name, func(t *testing.T) {
			numbers := object{"query": "SELECT n, n + 0 AS x FROM src"}
			printing(numbers).through(nodes...).under(neverStopping).fails(t, "x holds the number 9", `"fields" of src`)
			printing(numbers, fields("n bigint", "x string")).through(nodes...).succeeds(t)
			printing(object{"query": "SELECT n, upper(name) AS x FROM src"}).through(nodes...).succeeds(t)
		})
	}
}

func TestAColumnOfUnknownTypeIsCopiedAndConverted(t *testing.T) {
	inNewFolder(t, nineTenHundred)
	j := printing(object{"query": "SELECT n, n + 0 AS x FROM src"})
	for want, nodes := range map[string][]object{
		"n,x\n100,100\n10,10\n9,9\n": {{"type": "sorter", "keys": "n desc"}},
		"y\n100\n":                   {computing("aggregator", "MAX(TO_BIGINT(x))")},
		"y\n9\n":                     {computing("aggregator", "MAX(TO_CHAR(x))")},
		"y\n3\n":                     {computing("aggregator", "COUNT(x)")},
		"n,x,y\n10,10,10\n100,100,100\n9,9,9\n": {
			computing("expression", "x", object{"type": "string"}), {"type": "sorter", "keys": "y"},
		},
	} {
		assert.Equal(t, want, j.through(nodes...).succeeds(t).output)
	}
}
