package csv_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

// randomRecords returns a header and rows whose first value is never empty. A
// value holds no CRLF, which encoding/csv would change.
func randomRecords(r *rand.Rand, rows int) [][]string {
	special := []string{",", ";", `"`, `""`, "\n", "\n\n", " ", "\t", "é", "漢", "'", `\`}
	width, often := r.IntN(6)+1, []float64{0, 0.002, 0.4}[r.IntN(3)]
	records := [][]string{strings.Fields("a b c d e f")[:width]}
	for row := range rows {
		record := make([]string, width)
		for c := range record {
			for record[c] = strings.Repeat("x", r.IntN(9)); r.Float64() < often; {
				record[c] += special[r.IntN(len(special))] + "y"[:r.IntN(2)]
			}
		}
		record[0] += fmt.Sprint(row)
		if r.IntN(3000) == 0 {
			record[0] += strings.Repeat("longer\" than a block\n", 12_000)
		}
		records = append(records, record)
	}
	return records
}

func TestReadsAndWritesAsEncodingCSVDoes(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 5))
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = []rune(",;\t|")[r.IntN(4)], r.IntN(2) == 0
		records := randomRecords(r, []int{1, 3, 9000}[min(seed, 2)])
		if len(records[0]) == 1 {
			w.Comma = ','
		}
		require.NoError(t, w.WriteAll(records))
		filestest.Given(t, []string{"", "\ufeff"}[r.IntN(2)]+text.String())
		var first string
		for _, workers := range []int{1, 2, 7} {
			out := filestest.Copy{Source: `"trim": false`, Workers: workers}.Run(t).Rows(t)
			if workers == 1 {
				got, err := csv.NewReader(strings.NewReader(out)).ReadAll()
				require.NoError(t, err)
				require.True(t, assert.ObjectsAreEqual(records, got), "seed %d", seed)
				first = out
			}
			require.True(t, first == out, "seed %d with %d workers", seed, workers)
		}
	}
}

const (
	everyType = `"fields": [{"name": "n", "type": "integer"}, {"name": "s"},
		{"name": "i", "type": "integer"}, {"name": "l", "type": "bigint"},
		{"name": "m", "type": "decimal(12,2)"}, {"name": "w", "type": "decimal(38,10)"},
			{"name": "f", "type": "double"}, {"name": "d", "type": "date"},
		{"name": "t", "type": "datetime"}, {"name": "b", "type": "boolean"}, {"name": "x", "type": "binary"}]`
	everyTypeHeader = "n,s,i,l,m,w,f,d,t,b,x\n"
)

// extremes has values for each field of everyType after the first, as a target writes them.
var extremes = [][]string{
	{
		"a", `""`, `" a"`, "\"a\t\"", `"a,b"`, `""""`, "\"\r\"", "\"a\r\nb\"", `\`, `\N`, "NULL",
		"a|", "||", ";", "'", "\x00", "😀", "\ufffd", "=1",
	},
	{"0", "-2147483648", "2147483647"},
	{"-1", "-9223372036854775808", "9223372036854775807"},
	{"0.00", "-0.01", "9999999999.99", "-9999999999.99", "-100.00"},
	{"0.0000000001", "9999999999999999999999999999.9999999999", "-9999999999999999999999999999.9999999999"},
	{"0", "0.1", "-1234.5", "1.7976931348623157e+308", "5e-324"},
	{"0001-01-01", "9999-12-31", "2024-02-29"},
	{"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999999", "1969-12-31 23:59:59.000000001"},
	{"true", "false"},
	{`""`, "00", "0a0d2c22"},
}

func TestEveryTypeSurvivesEveryStyle(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 7))
	want := everyTypeHeader
	for row := range 300 {
		want += fmt.Sprint(row)
		for _, values := range extremes {
			want += ","
			if r.IntN(5) > 0 {
				want += values[r.IntN(len(values))]
			}
		}
		want += "\n"
	}
	for _, style := range []struct{ both, target, source string }{
		{both: `"header": true`},
		{both: `"header": false`, target: `"lineEnd": "crlf"`},
		{both: `"delimiter": "\t"`, target: `"lineEnd": "\r", "quoting": "all"`},
		{both: `"delimiter": "||", "quote": "'"`, target: `"quoting": "strings"`},
		{both: `"delimiter": " "`},
		{both: `"delimiter": "-"`},
		{both: `"delimiter": "¦", "encoding": "UTF-16"`},
		{both: `"escape": "\\"`},
		{both: `"encoding": "UTF-8-BOM"`, target: `"nullValue": "NULL"`, source: `"nullValues": ["NULL"]`},
		{both: `"delimiter": ";", "decimalSeparator": ",", "thousandsSeparator": "."`},
		{both: `"thousandsSeparator": ","`, target: `"headerPrefix": "#"`},
	} {
		t.Run(style.both, func(t *testing.T) {
			filestest.Given(t, want)
			with := func(more string) string {
				return strings.TrimSuffix(`"path": "styled.csv", `+style.both+", "+more, ", ")
			}
			filestest.Copy{Source: everyType, Target: with(style.target)}.Run(t).Rows(t)
			require.NoError(t, os.Remove("in.csv"))
			require.Equal(t, want, filestest.Copy{Source: with(style.source) + ", " + everyType}.Run(t).Rows(t))
		})
	}
}
