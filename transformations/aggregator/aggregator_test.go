package aggregator_test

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

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// An aggregateCase is an expression, and its value for a group's rows, which have
// the fields a, b, v (of any type), n (an integer), d (a decimal) and x (a double).
type aggregateCase struct {
	expression string
	value      func(rows []model.Row) string
}

func valuesOf(rows []model.Row, column int) (values []string) {
	for _, r := range rows {
		if r[column] != model.Null {
			values = append(values, r[column])
		}
	}
	return values
}

func exactSum(values []string) *big.Rat {
	sum := new(big.Rat)
	for _, value := range values {
		sum.Add(sum, model.Exactly(value))
	}
	return sum
}

func exactMean(values []string) *big.Rat {
	return new(big.Rat).Quo(exactSum(values), big.NewRat(int64(len(values)), 1))
}

func exactPercentile(values []string, percent int) *big.Rat {
	values = slices.SortedFunc(slices.Values(values), func(a, b string) int { return model.CompareValues("double", a, b) })
	hundredths := min(max((len(values)+1)*percent, 100), 100*len(values)) - 100
	low := model.Exactly(values[hundredths/100])
	high := model.Exactly(values[min(hundredths/100+1, len(values)-1)])
	return low.Add(low, high.Mul(high.Sub(high, low), big.NewRat(int64(hundredths%100), 100)))
}

func doubleText(value *big.Rat) string {
	nearest, _ := value.Float64()
	return strconv.FormatFloat(nearest, 'f', -1, 64)
}

func aggregateCases(kind string, ranked bool) []aggregateCase {
	const v, n, d, x = 2, 3, 4, 5
	compare := func(a, b string) int { return model.CompareValues(kind, a, b) }
	cases := []aggregateCase{
		{"COUNT(*)", func(rows []model.Row) string { return strconv.Itoa(len(rows)) }},
		{"v", func(rows []model.Row) string { return append([]model.Row{{v: model.Null}}, rows...)[len(rows)][v] }},
	}
	add := func(call string, column int, ofNone string, value func(values []string) string) {
		of := func(rows []model.Row) string {
			if values := valuesOf(rows, column); len(values) > 0 {
				return value(values)
			}
			return ofNone
		}
		cases = append(cases, aggregateCase{call + ")", of}, aggregateCase{call + ", n < 0)", func(rows []model.Row) string {
			return of(slices.DeleteFunc(slices.Clone(rows), func(r model.Row) bool { return r[n][0] != '-' }))
		}})
	}
	add("COUNT(v", v, "0", func(values []string) string { return strconv.Itoa(len(values)) })
	add("MIN(v", v, model.Null, func(values []string) string { return slices.MinFunc(values, compare) })
	add("MAX(v", v, model.Null, func(values []string) string { return slices.MaxFunc(values, compare) })
	add("FIRST(v", v, model.Null, func(values []string) string { return values[0] })
	add("LAST(v", v, model.Null, func(values []string) string { return values[len(values)-1] })
	add("SUM(n", n, model.Null, func(values []string) string { return exactSum(values).FloatString(0) })
	add("SUM(d", d, model.Null, func(values []string) string { return exactSum(values).FloatString(2) })
	add("AVG(n", n, model.Null, func(values []string) string { return doubleText(exactMean(values)) })
	add("AVG(d", d, model.Null, func(values []string) string { return exactMean(values).FloatString(10) })
	add("SUM(x / 10", x, model.Null, func(values []string) string {
		sum := 0.0 // Tenths round, so any other order gives another sum.
		for _, value := range values {
			number, _ := strconv.ParseFloat(value, 64)
			sum += number / 10
		}
		return strconv.FormatFloat(sum, model.Either[byte](sum != 0 && math.Abs(sum) < 1e-6, 'e', 'f'), -1, 64)
	})
	if ranked {
		add("MEDIAN(d", d, model.Null, func(values []string) string { return exactPercentile(values, 50).FloatString(10) })
		add("PERCENTILE(n, 90", n, model.Null, func(values []string) string { return doubleText(exactPercentile(values, 90)) })
		add("PERCENTILE(x, 5", x, model.Null, func(values []string) string { return doubleText(exactPercentile(values, 5)) })
	}
	return cases
}

func aggregatorEqualsNaiveModel(t *testing.T, seed int) {
	r := model.Seeded(seed)
	kind := model.AllKinds[seed%len(model.AllKinds)]
	fields := fmt.Sprintf("a %s, b %s, v %s, n integer, d decimal(9,2), x double",
		model.Pick(r, model.AllKinds...), model.Pick(r, model.AllKinds...), kind)
	count := model.Pick(r, 0, 1, 40, 1500, 1500, 6000)
	values := model.Spread{Distinct: model.Pick(r, 3, 30, 600), Edges: true}
	data := model.RandomTable(r, fields, count, values)
	isSkewed := r.IntN(3) == 0
	for _, values := range data.Rows {
		values[5] = (model.Spread{Distinct: 1000}).Value(r, "double")
		if isSkewed && r.IntN(5) > 0 {
			copy(values, data.Rows[0][:2])
		}
	}
	groupBy := model.Pick(r, []string{}, []string{"a"}, []string{"a"}, []string{"b", "a"})
	cases := aggregateCases(kind, r.IntN(3) == 0)
	interval := model.Pick(r, 0, 0, 3, 1000)
	scope := model.Pick(r, "allInput", "transaction")
	transactions := model.CutEvery(data.Rows, model.Either(scope == "transaction", interval, 0))
	var groups [][]model.Row
	sorted := model.NewTable(fields)
	keys := model.AscendingKeys(data, groupBy...)
	for _, rows := range transactions {
		rows = model.SortedBy(rows, keys)
		groups = append(groups, model.RunsOf(rows, keys)...)
		sorted.Rows = append(sorted.Rows, rows...)
	}
	if len(groups)+len(keys) == 0 {
		groups = [][]model.Row{nil}
	}
	want := make([]model.Row, len(groups))
	for i, group := range groups {
		for _, key := range keys {
			want[i] = append(want[i], group[0][key.Column])
		}
		for _, c := range cases {
			want[i] = append(want[i], c.value(group))
		}
	}
	var computed []string
	for i, c := range cases {
		computed = append(computed, fmt.Sprintf(`{"name": "f%d", "expression": %q}`, i, c.expression))
	}
	j := harness.NewJob(t).
		Source("in", data, harness.Committing(interval)...).
		Source("sorted", sorted, harness.Committing(interval)...)
	methods := map[string]string{
		"hashed":   `"input": "in"`,
		"merged":   `"input": "in", "method": "merge"`,
		"streamed": `"input": "sorted", "sortedInput": true`,
	}
	for name, members := range methods {
		j.Node(`"name": %q, "type": "aggregator", %s, "scope": %q, "groupBy": %s, "fields": [%s]`,
			name, members, scope, harness.JSONList(groupBy), strings.Join(computed, ", ")).Target(name)
	}
	out := j.RunAll(harness.EveryWay...)
	for name := range methods {
		harness.RequireSameRows(t, want, out.Rows(name), "%s in %s", name, j)
	}
}

func TestAggregatorEqualsNaiveModel(t *testing.T) {
	harness.EachSeed(t, 0, 20, aggregatorEqualsNaiveModel)
}

func TestAggregatorEqualsSQLite(t *testing.T) {
	data := model.RandomTable(model.Seeded(1), "a string, b integer, n integer, s string", 6000,
		model.Spread{Distinct: 60, Edges: true})
	out := harness.NewJob(t).Source("in", data).
		Node(`"name": "groups", "type": "aggregator", "input": "in", "groupBy": ["a", "b"], "fields": [
		{"name": "rows", "expression": "COUNT(*)"}, {"name": "total", "expression": "SUM(n, s > 'a')"},
		{"name": "least", "expression": "MIN(s)"}, {"name": "width", "expression": "MAX(n) - MIN(n)"}]`).
		Target("groups").RunAll(harness.EveryWay...)
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	harness.RequireSameRows(t, db.Query(`SELECT a, b, count(*), sum(n) FILTER (WHERE s > 'a'), min(s), max(n) - min(n)
		FROM data GROUP BY a, b ORDER BY a NULLS LAST, b NULLS LAST`), out.Rows("groups"))
}

// statisticsOfAHugeGroup takes them of the numbers 1 to count, shuffled, on top of a billion.
func statisticsOfAHugeGroup(t *testing.T, count int, cacheBytes int64) {
	order := model.Seeded(1).Perm(count)
	data := model.TableOf("n bigint", count, func(i int) model.Row { return model.Row{strconv.Itoa(1e9 + 1 + order[i])} })
	j := harness.NewJob(t).Source("in", data).
		Node(`"name": "all", "type": "aggregator", "input": "in", "fields": [
			{"name": "median", "expression": "MEDIAN(n)"}, {"name": "quartile", "expression": "PERCENTILE(n, 25)"},
			{"name": "variance", "expression": "VARIANCE(n)"}, {"name": "deviation", "expression": "STDDEV(n)"}]`).Target("all")
	out := j.RunAll(harness.Setting{Workers: 2, CacheBytes: cacheBytes}, harness.Setting{Workers: 7})
	n := float64(count)
	for i, want := range []float64{1e9 + (n+1)/2, 1e9 + (n+1)/4, n * (n + 1) / 12, math.Sqrt(n * (n + 1) / 12)} {
		got, err := strconv.ParseFloat(out.Rows("all")[0][i], 64)
		require.NoError(t, err)
		assert.InDelta(t, want, got, []float64{0, 0, want * 1e-9, want * 1e-9}[i])
	}
	assert.Positive(t, out.Node("all").SpillBytes)
	assert.LessOrEqual(t, out.Node("all").PeakBytes, cacheBytes)
}

func TestStatisticsOfAHugeGroup(t *testing.T) { statisticsOfAHugeGroup(t, 30_000, 4*harness.Starved) }

func TestAggregatorRejectsRowsAndGroupsOnEveryPath(t *testing.T) {
	const count, most = 9000, "9223372036854775807"
	data := model.TableOf("g integer, n bigint", count, func(i int) model.Row { return model.Row{strconv.Itoa(i / 3), "1"} })
	want := model.TableOf("g integer, total bigint, rows bigint", count/3, func(g int) model.Row {
		return model.Row{strconv.Itoa(g), "3", "3"}
	})
	for g := 0; g < count/3; g += 500 {
		data.Rows[3*g][1], want.Rows[g] = most, nil                                       // The group overflows.
		data.Rows[3*g+4][1], want.Rows[g+1] = "0", model.Row{want.Rows[g+1][0], "2", "2"} // One row fails.
	}
	want.Rows = slices.DeleteFunc(want.Rows, func(r model.Row) bool { return r == nil })
	sources := harness.NewJob(t).Source("in", data)
	for _, method := range []string{`"method": "hash"`, `"method": "merge"`, `"sortedInput": true`} {
		j := sources.Fresh().Node(`"name": "groups", "type": "aggregator", "input": "in", "groupBy": ["g"], %s,
			"fields": [{"name": "total", "expression": "SUM(n)"}, {"name": "rows", "expression": "COUNT(1 / n)"}]`, method).
			Target("groups")
		j.Session = `"stopOnErrors": 0`
		out := j.RunAll(harness.EveryWay...)
		harness.RequireSameText(t, want.CSV(), out.Output("groups"), method)
		assert.EqualValues(t, 12, out.Node("groups").Rejected)
	}
}
