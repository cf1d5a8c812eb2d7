package fixed_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/internal/testkit/formattest"
)

func TestEveryTypeComesBack(t *testing.T) {
	for i, options := range []string{
		`"header": true`, `"encoding": "UTF-16", "lineEnd": "none", "header": true`,
		`"widthIn": "bytes", "lineEnd": "crlf", "decimalSeparator": ","`,
		`"encoding": "IBM037", "lineEnd": "nel", "nullCharacter": "*"`,
	} {
		filestest.InFolder(t, nil)
		texts := []string{"a", "é", "a b", `"`, "\x00", "日本", "\U0010ffff"}
		if strings.Contains(options, "IBM") {
			texts = texts[:5]
		}
		table := formattest.Sample{
			Types: formattest.AllTypes, Rows: 1000, Texts: texts, HasEmpty: strings.Contains(options, "nullCharacter"),
		}.Table(uint64(i))
		layout := options + ", " + fieldsWith(table, func(int) string { return `"width": 41` })
		fixed.RoundTrip(t, table, layout, layout)
	}
}

func fieldsWith(table formattest.Table, properties func(column int) string) string {
	columns := slices.Clone(table.Columns)
	for i := range columns {
		columns[i] += " " + properties(i)
	}
	return formattest.Fields(columns...)
}

func TestEveryExactNumberComesBackFromEachStorage(t *testing.T) {
	table := formattest.Sample{Types: formattest.AllTypes[1:9], Rows: 1500}.Table(1)
	for _, storage := range []string{
		`"width": 20, "storage": "packed"`, `"width": 38, "storage": "zoned"`,
		`"width": 39, "impliedDecimals": true, "sign": "trailing"`,
	} {
		filestest.InFolder(t, nil)
		layout := `"encoding": "IBM01140", ` + fieldsWith(table, func(column int) string {
			if column == 0 {
				return `"width": 2, "storage": "binary"`
			}
			return storage
		})
		fixed.RoundTrip(t, table, layout, layout)
	}
	extremes := formattest.Table{Columns: []string{"n bigint"}, Rows: "-9223372036854775808\n9223372036854775807\n-1\n0\n"}
	layout := formattest.Fields(`n bigint "width": 8, "storage": "binary"`)
	fixed.RoundTrip(t, extremes, layout, layout)
}

func TestWrittenForm(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Table{Columns: []string{"code string", "amount decimal(6,1)"}, Rows: "QX,1234.5\n,\n"}
	for options, want := range map[string]string{
		`"header": true`:                          "code  amount  \nQX      1234.5\n              \n",
		`"headerPrefix": "#", "nullValue": "-"`:   "#cod  amount  \nQX      1234.5\n-            -\n",
		`"nullCharacter": "*", "lineEnd": "crlf"`: "code  amount  \r\nQX      1234.5\r\n*     *       \r\n",
		`"nullCharacter": "*", "repeatNullCharacter": true, ` +
			`"lineEnd": "none", "recordLength": 15`: "QX      1234.5 ****  ******** ",
		`"header": false, "thousandsSeparator": "'"`: "QX     1'234.5\n              \n",
	} {
		const fields = `"fields": [{"name": "code", "width": 4}, {"name": "amount", "start": 7, "width": 8}]`
		out := fixed.Write(t, table, options+`, "path": "-", `+fields)
		require.Equal(t, want, out.Rows(t), options)
	}
}

func TestWhatDoesNotFitIsARowError(t *testing.T) {
	filestest.InFolder(t, nil)
	for _, c := range []struct{ kind, value, field, options, cause string }{
		{"string", "abcd", `"width": 3`, "", "set truncateStrings"},
		{"string", "éé", `"width": 3`, `, "widthIn": "bytes"`, "takes 4 bytes"},
		{"string", "\"a\nb\"", `"width": 3`, "", "line break"},
		{"string", "日", `"width": 3`, `, "encoding": "IBM037"`, "IBM037 cannot hold"},
		{"integer", "-100", `"width": 3`, "", "takes 4 characters"},
		{"integer", "1000", `"width": 3, "storage": "zoned"`, "", "the width is 3"},
		{"integer", "-1000", `"width": 2, "storage": "packed"`, "", "-1000 does not fit"},
		{"integer", "128", `"width": 1, "storage": "binary"`, "", "128 does not fit"},
		{"integer", "-1", `"width": 3, "storage": "zoned", "sign": "none"`, "", "is negative"},
		{"integer", "", `"width": 2, "storage": "binary"`, "", "NULL cannot be told from a number"},
		{"integer", "", `"width": 1, "storage": "packed"`, `, "nullCharacter": "*"`, "NULL cannot be told from a number"},
	} {
		table := formattest.Table{Columns: []string{"v " + c.kind}, Rows: "1\n" + c.value + "\n2\n"}
		layout := formattest.Fields("v "+c.kind+" "+c.field) + c.options
		out := fixed.Write(t, table, layout, formattest.NeverStopping)
		require.Contains(t, formattest.Rejections(t, out, "out")[0], c.cause)
		require.Equal(t, "1\n2\n", fixed.Read(t, layout).Rows(t))
	}
}

func TestTruncateStringsCutsOnlyStringsAndWholeCharacters(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Table{Columns: []string{"s string", "n integer"}, Rows: "aéé日本,1\nabcdef,100\n"}
	layout := `"path": "-", "header": false, "widthIn": "bytes", "fields": [{"name": "s", "width": 4}, {"name": "n", "width": 2}]`
	out := fixed.Write(t, table, layout, `"truncateStrings": true`, formattest.NeverStopping)
	require.Equal(t, "aé  1\n", out.Rows(t))
	require.Contains(t, formattest.Rejections(t, out, "out")[0], `"field":"n"`)
}

func TestAppend(t *testing.T) {
	filestest.InFolder(t, map[string]string{"data": "id \n  1", "bare": "é 1"})
	table := formattest.Table{Columns: []string{"id integer"}, Rows: "2\n"}
	id := `"append": true, "fields": [{"name": "id", "width": `
	require.NoError(t, fixed.Write(t, table, id+`3}]`).Err)
	require.Equal(t, "id \n  1\n  2\n", formattest.Content(t, "data"))
	require.ErrorContains(t, fixed.Write(t, table, id+`4}]`).Err, "its header is not")
	require.NoError(t, fixed.Write(t, table, id+`3}], "path": "bare", "lineEnd": "none"`).Err)
	require.Equal(t, "é 1  2", formattest.Content(t, "bare"))
	require.ErrorContains(t, fixed.Write(t, table, id+`4}], "path": "bare", "lineEnd": "none"`).Err, "no whole number of records")
}

func TestFindings(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Table{Columns: []string{"a integer", "b string"}}
	for layout, finding := range map[string]string{
		`"fields": ["a"]`:           `needs "width"`,
		`"fields": [{"name": "a"}]`: `needs "width"`,
		`"fields": [{"name": "a", "width": 9223372036854775807}]`:                         "the limit",
		`"fields": [{"name": "b", "width": 2, "storage": "packed"}]`:                      "are for numbers",
		`"fields": [{"name": "a", "type": "double", "width": 2, "storage": "zoned"}]`:     "has no scale",
		`"fields": [{"name": "a", "width": 9, "storage": "binary"}]`:                      "at most 8 bytes",
		`"fields": [{"name": "a", "width": 2}, {"name": "b", "width": 2, "start": 2}]`:    "do not overlap",
		`"fields": [{"name": "a", "width": 2}], "recordLength": 1`:                        "the fields reach 2",
		`"fields": [{"name": "a", "width": 2}], "nullValue": "NULL"`:                      "cannot be written for NULL",
		`"fields": [{"name": "a", "width": 2}], "nullCharacter": "**"`:                    "one character",
		`"fields": [{"name": "a", "width": 2}], "lineEnd": "x"`:                           "the choices are",
		`"fields": [{"name": "a", "width": 2}], "encoding": "UTF-16", "widthIn": "bytes"`: "count characters",
	} {
		require.ErrorContains(t, fixed.Write(t, table, layout).Err, finding, layout)
	}
}
