package run

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An aggregateCase is an expression, and its value for a group's rows, which have
// the fields a, b, v (of any type), n (an integer), d (a decimal) and x (a double).
type aggregateCase struct {
	expression string
	value      func(rows []row) string
}

func valuesOf(rows []row, column int) (values []string) {
	for _, r := range rows {
		if r[column] != null {
			values = append(values, r[column])
		}
	}
	return values
}

func exactly(text string) *big.Rat {
	value, _ := new(big.Rat).SetString(text)
	return value
}

func exactSum(values []string) *big.Rat {
	sum := new(big.Rat)
	for _, value := range values {
		sum.Add(sum, exactly(value))
	}
	return sum
}

func exactMean(values []string) *big.Rat {
	return new(big.Rat).Quo(exactSum(values), big.NewRat(int64(len(values)), 1))
}

func exactPercentile(values []string, percent int) *big.Rat {
	values = slices.SortedFunc(slices.Values(values), func(a, b string) int { return compareValues("double", a, b) })
	hundredths := min(max((len(values)+1)*percent, 100), 100*len(values)) - 100
	low, high := exactly(values[hundredths/100]), exactly(values[min(hundredths/100+1, len(values)-1)])
	return low.Add(low, high.Mul(high.Sub(high, low), big.NewRat(int64(hundredths%100), 100)))
}

func doubleText(value *big.Rat) string {
	nearest, _ := value.Float64()
	return strconv.FormatFloat(nearest, 'f', -1, 64)
}

func aggregateCases(kind string, ranked bool) []aggregateCase {
	const v, n, d, x = 2, 3, 4, 5
	compare := func(a, b string) int { return compareValues(kind, a, b) }
	cases := []aggregateCase{
		{"COUNT(*)", func(rows []row) string { return strconv.Itoa(len(rows)) }},
		{"v", func(rows []row) string { return append([]row{{v: null}}, rows...)[len(rows)][v] }},
	}
	add := func(call string, column int, ofNone string, value func(values []string) string) {
		of := func(rows []row) string {
			if values := valuesOf(rows, column); len(values) > 0 {
				return value(values)
			}
			return ofNone
		}
		cases = append(cases, aggregateCase{call + ")", of}, aggregateCase{call + ", n < 0)", func(rows []row) string {
			return of(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[n][0] != '-' }))
		}})
	}
	add("COUNT(v", v, "0", func(values []string) string { return strconv.Itoa(len(values)) })
	add("MIN(v", v, null, func(values []string) string { return slices.MinFunc(values, compare) })
	add("MAX(v", v, null, func(values []string) string { return slices.MaxFunc(values, compare) })
	add("FIRST(v", v, null, func(values []string) string { return values[0] })
	add("LAST(v", v, null, func(values []string) string { return values[len(values)-1] })
	add("SUM(n", n, null, func(values []string) string { return exactSum(values).FloatString(0) })
	add("SUM(d", d, null, func(values []string) string { return exactSum(values).FloatString(2) })
	add("AVG(n", n, null, func(values []string) string { return doubleText(exactMean(values)) })
	add("AVG(d", d, null, func(values []string) string { return exactMean(values).FloatString(10) })
	add("SUM(x / 10", x, null, func(values []string) string {
		sum := 0.0 // Tenths round, so any other order gives another sum.
		for _, value := range values {
			number, _ := strconv.ParseFloat(value, 64)
			sum += number / 10
		}
		return strconv.FormatFloat(sum, map[bool]byte{false: 'f', true: 'e'}[sum != 0 && math.Abs(sum) < 1e-6], -1, 64)
	})
	if ranked {
		add("MEDIAN(d", d, null, func(values []string) string { return exactPercentile(values, 50).FloatString(10) })
		add("PERCENTILE(n, 90", n, null, func(values []string) string { return doubleText(exactPercentile(values, 90)) })
		add("PERCENTILE(x, 5", x, null, func(values []string) string { return doubleText(exactPercentile(values, 5)) })
	}
	return cases
}

func aggregatorEqualsNaiveModel(t *testing.T, seed int) {
	r, kind := seeded(seed), allKinds[seed%len(allKinds)]
	fields := fmt.Sprintf("a %s, b %s, v %s, n integer, d decimal(9,2), x double", pick(r, allKinds...), pick(r, allKinds...), kind)
	data := randomTable(r, fields, pick(r, 0, 1, 40, 1500, 1500, 6000), spread{distinct: pick(r, 3, 30, 600), edges: true})
	isSkewed := r.IntN(3) == 0
	for _, values := range data.rows {
		if values[5] = (spread{distinct: 1000}).value(r, "double"); isSkewed && r.IntN(5) > 0 {
			copy(values, data.rows[0][:2])
		}
	}
	groupBy, cases := pick(r, []string{}, []string{"a"}, []string{"a"}, []string{"b", "a"}), aggregateCases(kind, r.IntN(3) == 0)
	interval, scope := pick(r, 0, 0, 3, 1000), pick(r, "allInput", "transaction")
	transactions := cutEvery(data.rows, map[string]int{"transaction": interval}[scope])
	var groups [][]row
	sorted, keys := newTable(fields), ascendingKeys(data, groupBy...)
	for _, rows := range transactions {
		rows = sortedBy(rows, keys)
		groups, sorted.rows = append(groups, runsOf(rows, keys)...), append(sorted.rows, rows...)
	}
	if len(groups)+len(keys) == 0 {
		groups = [][]row{nil}
	}
	want := make([]row, len(groups))
	for i, group := range groups {
		for _, key := range keys {
			want[i] = append(want[i], group[0][key.column])
		}
		for _, c := range cases {
			want[i] = append(want[i], c.value(group))
		}
	}
	var computed []string
	for i, c := range cases {
		computed = append(computed, fmt.Sprintf(`{"name": "f%d", "expression": %q}`, i, c.expression))
	}
	j := newJob(t).source("in", data, committing(interval)...).source("sorted", sorted, committing(interval)...)
	methods := map[string]string{"hashed": `"input": "in"`, "merged": `"input": "in", "method": "merge"`, "streamed": `"input": "sorted", "sortedInput": true`}
	for name, members := range methods {
		j.node(`"name": %q, "type": "aggregator", %s, "scope": %q, "groupBy": %s, "fields": [%s]`, name, members, scope, jsonList(groupBy), strings.Join(computed, ", ")).target(name)
	}
	out := j.runAll(everyWay...)
	for name := range methods {
		requireSameRows(t, want, out.rows(name), "%s in %s", name, j)
	}
}

func TestAggregatorEqualsNaiveModel(t *testing.T) { eachSeed(t, 0, 20, aggregatorEqualsNaiveModel) }

func TestAggregatorEqualsSQLite(t *testing.T) {
	data := randomTable(seeded(1), "a string, b integer, n integer, s string", 6000, spread{distinct: 60, edges: true})
	out := newJob(t).source("in", data).node(`"name": "groups", "type": "aggregator", "input": "in", "groupBy": ["a", "b"], "fields": [
		{"name": "rows", "expression": "COUNT(*)"}, {"name": "total", "expression": "SUM(n, s > 'a')"},
		{"name": "least", "expression": "MIN(s)"}, {"name": "width", "expression": "MAX(n) - MIN(n)"}]`).target("groups").runAll(everyWay...)
	requireSameRows(t, newOracle(t, map[string]table{"data": data}).query(`SELECT a, b, count(*), sum(n) FILTER (WHERE s > 'a'), min(s), max(n) - min(n)
		FROM data GROUP BY a, b ORDER BY a NULLS LAST, b NULLS LAST`), out.rows("groups"))
}

// statisticsOfAHugeGroup takes them of the numbers 1 to count, shuffled, on top of a billion.
func statisticsOfAHugeGroup(t *testing.T, count int, cacheBytes int64) {
	order := seeded(1).Perm(count)
	j := newJob(t).source("in", tableOf("n bigint", count, func(i int) row { return row{strconv.Itoa(1e9 + 1 + order[i])} })).
		node(`"name": "all", "type": "aggregator", "input": "in", "fields": [
			{"name": "median", "expression": "MEDIAN(n)"}, {"name": "quartile", "expression": "PERCENTILE(n, 25)"},
			{"name": "variance", "expression": "VARIANCE(n)"}, {"name": "deviation", "expression": "STDDEV(n)"}]`).target("all")
	out, n := j.runAll(setting{workers: 2, cacheBytes: cacheBytes}, setting{workers: 7}), float64(count)
	for i, want := range []float64{1e9 + (n+1)/2, 1e9 + (n+1)/4, n * (n + 1) / 12, math.Sqrt(n * (n + 1) / 12)} {
		got, err := strconv.ParseFloat(out.rows("all")[0][i], 64)
		require.NoError(t, err)
		assert.InDelta(t, want, got, []float64{0, 0, want * 1e-9, want * 1e-9}[i])
	}
	assert.Positive(t, out.node("all").SpillBytes)
	assert.LessOrEqual(t, out.node("all").PeakBytes, cacheBytes)
}

func TestStatisticsOfAHugeGroup(t *testing.T) { statisticsOfAHugeGroup(t, 30_000, 4*starved) }
