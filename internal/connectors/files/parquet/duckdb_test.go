//go:build slow

package parquet_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/internal/testkit/formattest"
)

func duckDB(t *testing.T, sql string) string {
	t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("RIFFLE_REQUIRE_ALL") == "1" {
		t.Fatal("duckdb is not on PATH, and RIFFLE_REQUIRE_ALL is set")
	} else if err != nil {
		t.Skip("duckdb is not on PATH, so Parquet files are not tried against it")
	}
	command := exec.CommandContext(t.Context(), "duckdb", "-init", os.DevNull, "-bail", "-csv", "-noheader", "-c", sql)
	out, err := command.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// loadTable returns a table of every type, and SQL that makes it table t from its text.
func loadTable(t *testing.T, rows, tick int) (formattest.Table, string) {
	t.Helper()
	table := formattest.Sample{
		Types: formattest.AllTypes, Rows: rows, Texts: []string{"a", "é", "日本", " ", `"`, "\n"}, HasEmpty: true, Tick: tick,
	}.Table(1)
	filestest.InFolder(t, map[string]string{"table.csv": table.Rows})
	var texts, values []string
	for _, c := range table.Columns {
		name, kind, _ := strings.Cut(c, " ")
		value := name + "::" + kind
		if kind == "binary" {
			value = "unhex(" + name + ")"
		}
		texts, values = append(texts, name+": 'varchar'"), append(values, value+" AS "+name)
	}
	return table, fmt.Sprintf(`CREATE TABLE t AS SELECT %s FROM read_csv('table.csv', auto_detect = false, escape = '"', `+
		`header = false, allow_quoted_nulls = false, columns = {%s});`,
		strings.Join(values, ", "), strings.Join(texts, ", "))
}

func TestSlowDuckDBReadsOurs(t *testing.T) {
	table, load := loadTable(t, 34_000, 1e6)
	for _, options := range []string{
		"", `"compression": "zstd", "timestampUnit": "int96"`,
		`"compression": "gzip", "timestampUnit": "millis"`, `"compression": "none", "rowGroupSize": "100KB"`,
	} {
		require.NoError(t, parquet.Write(t, table, options).Err)
		sql := load + `CREATE VIEW p AS FROM read_parquet('data');
			SELECT count(*) FROM ((FROM t EXCEPT ALL FROM p) UNION ALL (FROM p EXCEPT ALL FROM t));
			SELECT count(*) FROM (SELECT column_name, column_type FROM (DESCRIBE t)
				EXCEPT SELECT column_name, column_type FROM (DESCRIBE p));`
		// DuckDB skips row groups by their statistics, so wrong ones would lose rows.
		for _, c := range table.Columns {
			for _, test := range []string{"IS NULL", "= (SELECT min(@) FROM t)", "= (SELECT max(@) FROM t)"} {
				where := strings.ReplaceAll(" WHERE @ "+test, "@", strings.Fields(c)[0])
				sql += "SELECT (SELECT count(*) FROM t" + where + ") - (SELECT count(*) FROM p" + where + ");"
			}
		}
		require.Equal(t, strings.Repeat("0\n", 2+3*len(table.Columns)), duckDB(t, sql), options)
	}
	finest := formattest.Table{Columns: []string{"at datetime"}, Rows: "1969-12-31 23:59:59.123456789\n"}
	require.NoError(t, parquet.Write(t, finest, `"timestampUnit": "nanos"`).Err)
	require.Equal(t, "1969-12-31 23:59:59.123456789\n", duckDB(t, `FROM read_parquet('data')`))
	require.NoError(t, parquet.Write(t, formattest.Table{Columns: table.Columns}, "").Err)
	require.Equal(t, "0\n", duckDB(t, `SELECT count(*) FROM read_parquet('data')`))
}

func TestSlowWeReadDuckDBs(t *testing.T) {
	table, load := loadTable(t, 9000, 1000)
	for _, options := range []string{
		"compression snappy", "compression zstd, row_group_size 4096", "compression gzip, parquet_version v2",
		"compression brotli", "compression lz4_raw", "compression uncompressed, parquet_version v2, dictionary_size_limit 1",
	} {
		duckDB(t, load+`COPY t TO 'data' (format parquet, `+options+`)`)
		formattest.SameRows(t, table.Rows, parquet.Read(t, "").Rows(t))
	}
}

func TestSlowDuckDBsOwnTypes(t *testing.T) {
	filestest.InFolder(t, nil)
	for value, want := range map[string]string{
		"255::utinyint": "255", "(-32768)::smallint": "-32768", "4294967295::uinteger": "4294967295",
		"18446744073709551615::ubigint": "18446744073709551615",
		"1.5::float":                    "1.5", "'b'::enum('a', 'b')": "b",
		"'[1]'::json": "[1]", "(-9.9)::decimal(2,1)": "-9.9", "NULL": "",
		"'00112233-4455-6677-8899-aabbccddeeff'::uuid":  "00112233-4455-6677-8899-aabbccddeeff",
		"'10:00:00.25'::time":                           "10:00:00.25",
		"'1969-12-31 23:59:59'::timestamp_s":            "1969-12-31 23:59:59",
		"'1969-12-31 23:59:59.001'::timestamp_ms":       "1969-12-31 23:59:59.001",
		"'1969-12-31 23:59:59.000000001'::timestamp_ns": "1969-12-31 23:59:59.000000001",
		"'2024-01-31 10:00:00+02'::timestamptz":         "2024-01-31 08:00:00",
	} {
		duckDB(t, `COPY (SELECT `+value+` AS v) TO 'data' (format parquet)`)
		require.Equal(t, want+"\n", parquet.Read(t, "").Rows(t), value)
	}
	for value, cause := range map[string]string{
		"'nan'::double": "row 1: NaN is not a finite", "'-inf'::float": "-Inf is not",
		"'infinity'::date": "outside the years", "'10000-01-01'::timestamp": "outside the years",
	} {
		duckDB(t, `COPY (SELECT `+value+` AS v) TO 'data' (format parquet)`)
		require.ErrorContains(t, parquet.Read(t, "").Err, cause)
	}
	duckDB(t, `COPY (SELECT 1 AS a, [{x: 1, y: [2]}] AS items, map {1: 2} AS m, 7 AS z) TO 'data' (format parquet)`)
	require.ErrorContains(t, parquet.Read(t, "").Err, `the column "items" is a list, map or struct`)
	require.Equal(t, "7,1\n", parquet.Read(t, `"fields": ["z", "a"]`).Rows(t))
}

// DuckDB writes no checksums, so this damage reaches the decoders.
func TestSlowDamageToDuckDBsFiles(t *testing.T) {
	filestest.InFolder(t, nil)
	for _, options := range []string{
		"compression uncompressed", "compression uncompressed, parquet_version v2", "compression snappy",
	} {
		duckDB(t, `COPY (SELECT i, nullif(i % 3, 0)::varchar AS few, (i * i)::varchar AS many, `+
			`i % 2 = 0 AS even, i / 7 AS f FROM range(40) r(i)) TO 'data' (format parquet, `+options+`)`)
		requireClearErrors(t, 1000)
	}
}
