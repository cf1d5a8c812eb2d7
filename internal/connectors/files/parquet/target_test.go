package parquet_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/internal/testkit/formattest"
)

const parquet formattest.Format = "parquet"

func everyType(rows, tick int) formattest.Table {
	return formattest.Sample{
		Types: formattest.AllTypes, Rows: rows, Texts: formattest.AwkwardTexts, HasEmpty: true, Tick: tick,
	}.Table(uint64(rows))
}

func TestEveryTypeComesBack(t *testing.T) {
	for options, table := range map[string]formattest.Table{
		`"rowGroupSize": "200KB"`:                          everyType(5000, 1000),
		`"compression": "zstd", "timestampUnit": "int96"`:  everyType(2500, 1),
		`"compression": "gzip", "timestampUnit": "millis"`: everyType(1, 1e6),
		`"compression": "none", "rowGroupSize": "1KB"`:     everyType(50, 1000),
		``: everyType(0, 1000),
	} {
		filestest.InFolder(t, nil)
		parquet.RoundTrip(t, table, options, "")
	}
}

func TestChunksOfManyPagesComeBack(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Sample{Types: []string{"boolean", "string"}, Rows: 70_000, Texts: []string{"a", "b"}}.Table(1)
	parquet.RoundTrip(t, table, "", "")
	long := []string{strings.Repeat("x", 100_000), strings.Repeat("y", 40_001), "z", "0", "1"}
	parquet.RoundTrip(t, formattest.Sample{Types: []string{"string"}, Rows: 60, Texts: long}.Table(1), "", "")
}

func TestBytesDoNotDependOnBatches(t *testing.T) {
	table := everyType(3000, 1000)
	for _, path := range []string{"data", "by/{c12}.parquet"} {
		var written []map[string]string
		// A rejected row splits its batch, and moves the ends of the later ones.
		for _, rows := range []string{table.Rows, "bad\n" + strings.ReplaceAll(table.Rows, "\n1000,", "\nbad\n1000,")} {
			filestest.InFolder(t, nil)
			out := parquet.Write(t, formattest.Table{Columns: table.Columns, Rows: rows},
				`"rowGroupSize": "40KB", "path": "`+path+`"`, formattest.NeverStopping)
			require.EqualValues(t, 3000, out.Nodes[1].RowsOut, out.Err)
			written = append(written, filestest.Written(t))
		}
		require.True(t, maps.Equal(written[0], written[1]), path)
	}
}

func TestAFileForEachValue(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Table{Columns: []string{"id integer", "part integer"}}
	var parts [3]string
	for id := range 600 {
		row := fmt.Sprintf("%d,%d\n", id, id*id%5%3)
		table.Rows, parts[id*id%5%3] = table.Rows+row, parts[id*id%5%3]+row
	}
	require.NoError(t, parquet.Write(t, table, `"path": "p{part}.parquet", "rowGroupSize": "1KB"`).Err)
	formattest.SameRows(t, strings.Join(parts[:], ""), parquet.Read(t, `"path": "p*.parquet"`).Rows(t))
}

func TestStandardOutput(t *testing.T) {
	filestest.InFolder(t, nil)
	require.NoError(t, parquet.Write(t, everyType(20, 1000), "").Err)
	require.Equal(t, formattest.Content(t, "data"), parquet.Write(t, everyType(20, 1000), `"path": "-"`).Rows(t))
}

func TestNoDigitOfADatetimeIsLost(t *testing.T) {
	filestest.InFolder(t, nil)
	values := []string{
		"0001-01-01 00:00:00", "1677-09-21 00:12:43.145224194", "1969-12-31 23:59:59.999999",
		"2262-04-11 23:47:16.854775806", "9999-12-31 23:59:59.999",
	}
	table := formattest.Table{Columns: []string{"at datetime"}, Rows: strings.Join(values, "\n") + "\n"}
	for unit, kept := range map[string][]int{"millis": {0, 4}, "micros": {0, 2, 4}, "nanos": {1, 2, 3}} {
		out := parquet.Write(t, table, `"timestampUnit": "`+unit+`"`, formattest.NeverStopping)
		require.Len(t, formattest.Rejections(t, out, "out"), len(values)-len(kept))
		require.Contains(t, formattest.Rejections(t, out, "out")[0], "timestampUnit")
		require.Equal(t, strings.Join(column.Pick(values, kept), "\n")+"\n", parquet.Read(t, "").Rows(t), unit)
	}
}

func TestLowPrecisionIsWrittenAsDecimals(t *testing.T) {
	filestest.InFolder(t, nil)
	out := parquet.Write(t, formattest.Table{Columns: []string{"n decimal(4,2)"}, Rows: "2.675\n100\n"}, "",
		`"highPrecision": false`, formattest.NeverStopping)
	require.Contains(t, formattest.Rejections(t, out, "out")[0], "out of range")
	require.Equal(t, "2.68\n", parquet.Read(t, "").Rows(t))
	require.Equal(t, "2.68\n", parquet.Read(t, "", `"highPrecision": false`).Rows(t))
}

func TestFindings(t *testing.T) {
	filestest.InFolder(t, nil)
	for options, finding := range map[string]string{
		`"append": true`:                              "cannot be appended to",
		`"path": "a.parquet.gz"`:                      `set "compression"`,
		`"rowGroupSize": "2GB"`:                       "rowGroupSize must be",
		`"fields": [{"name": "d", "format": "YYYY"}]`: "without a format",
	} {
		require.ErrorContains(t, parquet.Write(t, formattest.Table{Columns: []string{"d date"}}, options).Err, finding)
	}
	require.ErrorContains(t, parquet.Read(t, `"path": "-"`).Err, "cannot be a pipe")
	out := filestest.Run(t, `{"session": {"commit": "transaction"},
		"sources": [{"name": "in", "type": "csv", "path": "a", "fields": ["a"], "commitInterval": 5}],
		"targets": [{"name": "out", "type": "parquet", "input": "in", "path": "b"}]}`, nil)
	require.ErrorContains(t, out.Err, "valid only once it is finished")
}
