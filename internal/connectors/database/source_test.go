//go:build cgo

package database_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/session"
)

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT max(i) AS i FROM n"

func TestUndeclaredFieldsTakeTheDatabasesTypes(t *testing.T) {
	inNewFolder(t, `CREATE TABLE src (a INTEGER, b SMALLINT, c decimal( 10, 2 ), d NUMERIC(20), e DATE, f DATETIME,
		g TIMESTAMP(6), h BOOLEAN, i BLOB, j REAL, k DOUBLE PRECISION, l TEXT, m VARCHAR(2), n POINT, o NUMERIC, p)`)
	o := copying().succeeds(t)
	assert.Equal(t, "BIGINT;BIGINT;DECIMAL(10,2);DECIMAL TEXT(20,0);DATE;DATETIME;DATETIME;"+
		"BOOLEAN;BLOB;REAL;REAL;TEXT;TEXT;TEXT;TEXT;TEXT",
		ask(t, "out.db", "SELECT type FROM pragma_table_info('dst')"))
	assert.Empty(t, o.Warnings)
}

func TestColumnsWithoutATypeLoseNothing(t *testing.T) {
	inNewFolder(t, `CREATE TABLE src (v NUMERIC);
		INSERT INTO src VALUES (5), (5.0625), (9007199254740993), ('22_11_3'), (0.1+0.2)`)
	assert.Equal(t, "v\n5\n5.0625\n9007199254740993\n22_11_3\n0.30000000000000004\n",
		printing(object{"table": "src"}).succeeds(t).output)
}

func TestDeclaredFieldsAreFoundByNameAndWin(t *testing.T) {
	inNewFolder(t, `CREATE TABLE "odd ""t"".x" (Id TEXT, unread BLOB, "the day" INTEGER, price DECIMAL(5,1));
		INSERT INTO "odd ""t"".x" VALUES ('07', x'ff', 20240131, 2), ('03', NULL, NULL, 2.5);
		CREATE INDEX sorted ON "odd ""t"".x" (Id, "the day", price)`)
	j := printing(object{"table": `main."odd ""t"".x"`, "fields": []any{
		object{"name": "THE DAY", "type": "date", "format": "YYYYMMDD"}, object{"name": "id", "type": "integer"}, "price"}})
	assert.Equal(t, "THE DAY,id,price\n2024-01-31,7,2.0\n,3,2.5\n", j.succeeds(t).output)
}

func TestViewsAndQueriesKeepTypesAndOrder(t *testing.T) {
	inNewFolder(t, `CREATE TABLE src (d DECIMAL(6,2)); INSERT INTO src VALUES (9), (10.5);
		CREATE VIEW v AS SELECT d FROM src ORDER BY d DESC`)
	assert.Equal(t, "d\n10.50\n9.00\n", printing(object{"table": "v"}).succeeds(t).output)
	assert.Equal(t, "e\n10.50\n9.00\n",
		printing(object{"query": "SELECT d AS e FROM src ORDER BY 1 DESC; -- last"}).succeeds(t).output)
}

func TestAValueThatDoesNotFitIsARowError(t *testing.T) {
	for _, c := range []struct{ column, value, reason string }{
		{"DATE", "'soon'", `"soon" is not a valid date; give the field the format`},
		{"DATE", "''", `set "nullValues": [""]`},
		{"DATE", "'0000-00-00'", `set "nullValues": ["0000-00-00"]`},
		{"DATE", "'2024-01-31 10:00:00'", "declare datetime"},
		{"DATETIME", "'2024-01-31 10:00:00+02:00'", "has a time zone"},
		{"TIMESTAMP", "'2024-01-31T10:00:00.5Z'", "has a time zone"},
		{"DATETIME", "1706695200", "1706695200 is a number"},
		{"BOOLEAN", "2", `"2" is not a valid boolean`},
		{"INTEGER", "1.5", "has a fraction"},
		{"INT4", "2147483648", "declare bigint"},
		{"DECIMAL(4,2)", "100.5", "out of range"},
		{"REAL", "9e999", "is not a valid double"},
		{"TEXT", "CAST(x'41ff' AS TEXT)", `"A\xff" is not text in UTF-8`},
		{"BLOB", "7", "not binary"},
	} {
		t.Run(c.column+" "+c.value, func(t *testing.T) {
			const rows = "CREATE TABLE src (id INTEGER, v %s); INSERT INTO src VALUES (1, NULL), (2, %s), (3, NULL)"
			inNewFolder(t, fmt.Sprintf(rows, c.column, c.value))
			o := printing(object{"table": "src"}).under(neverStopping).ends(t, session.Rejected)
			assert.Equal(t, "id,v\n1,\n3,\n", o.output)
			rejects := o.rejects(t, "src")
			require.Len(t, rejects, 1)
			assert.Equal(t, "v", rejects[0].Field)
			assert.Contains(t, rejects[0].Reason, c.reason)
		})
	}
}

func TestNullValuesAreReadAsNull(t *testing.T) {
	inNewFolder(t, `CREATE TABLE src (d DATE, m DATETIME, n INTEGER, s TEXT, b BLOB); INSERT INTO src VALUES
		('0000-00-00', '0000-00-00 00:00:00.000', -1, 'n/a', CAST('n/a' AS BLOB)),
		('', '1900-01-01 00:00:00', ' n/a ', ' n/a', NULL),
		('2024-01-31', '1900-01-01 00:00:01', -11, '-1.0', NULL)`)
	j := printing(object{"table": "src", "nullValues": []string{"0000-00-00", "1900-01-01", "", "-1", "n/a"}})
	j.Targets = []object{target("dst", "src", "out.db")}
	j.succeeds(t)
	assert.Equal(t, "NULL|NULL|NULL|NULL|n/a;NULL|NULL|NULL| n/a|NULL;2024-01-31|1900-01-01 00:00:01|-11|-1.0|NULL",
		ask(t, "out.db", "SELECT d || '', m || '', n, s, b FROM dst"))
}

func TestARejectedRowKeepsItsStoredValues(t *testing.T) {
	inNewFolder(t, "CREATE TABLE src (id INTEGER, v DATE); INSERT INTO src VALUES (2, 'soon')")
	o := printing(object{"table": "src"}).under(neverStopping).ends(t, session.Rejected)
	assert.Equal(t, map[string]string{"id": "2", "v": "soon"}, o.rejects(t, "src")[0].Row)
}

func TestARowOverTheLimitIsRefused(t *testing.T) {
	inNewFolder(t, "CREATE TABLE src (v BLOB); INSERT INTO src VALUES (x'00'), (zeroblob(300000))")
	copying().under(object{"memory": "2MB"}).fails(t, "row 2 has 300000 bytes, and the limit is 262144")
}

func TestValidateReadsNoRows(t *testing.T) {
	inNewFolder(t, counting(1))
	assert.Empty(t, printing(object{"query": endless}).findings(t))
}

func TestASourceNeverCreatesItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	declared := printing(object{"table": "src"}, fields("id bigint"))
	assert.Empty(t, declared.findings(t))
	declared.fails(t, "there is no database file in.db")
	printing(object{"table": "src", "preSql": "CREATE TABLE src (id)"}, fields("id bigint")).
		fails(t, "there is no database file in.db")
	assert.Contains(t, printing(object{"table": "src"}).findings(t), "cannot learn the fields of src: there is no database file")
	assert.NoFileExists(t, "in.db")
}

func TestFaultsOfASource(t *testing.T) {
	inNewFolder(t, counting(1))
	require.NoError(t, os.WriteFile("text.db", []byte(strings.Repeat("no database\n", 100)), 0o666))
	for finding, properties := range map[string]object{
		`needs "table" or "query"`: {},
		"keep one":                 {"table": "src", "query": "SELECT 1"},
		`has no table "srcs"; did you mean "src"?`: {"table": "srcs"},
		"put the name in double quotes":            {"table": "my.src"},
		"is not the name of a table":               {"table": "main."},
		`no column "nam"; did you mean "name"?`:    {"table": "src", "fields": []string{"nam"}},
		"no such column: label":                    {"query": `SELECT "label" FROM src`},
		`two columns named "id"`:                   {"query": "SELECT * FROM src a, src b"},
		"holds 2 statements":                       {"query": "SELECT 1; SELECT 2"},
		"must begin with SELECT":                   {"query": "DELETE FROM src RETURNING id"},
		"not a plain SELECT":                       {"query": "WITH a AS (SELECT 1) DELETE FROM src RETURNING id"},
		"COMMIT cannot be used":                    {"table": "src", "preSql": "/* now */ commit"},
		"cannot be turned off":                     {"table": "src", "preSql": "PRAGMA foreign_keys = OFF"},
		"PRAGMA journal_mode cannot":               {"table": "src", "postSql": "PRAGMA main.journal_mode = OFF"},
		`declare "fields" with their types`:        {"table": "later", "preSql": "CREATE TABLE later (a)"},
		"file is not a database":                   {"table": "src", "connection": "sqlite:text.db"},
		"is not a plain file":                      {"table": "src", "connection": "sqlite:."},
		"names no file":                            {"table": "src", "connection": "sqlite:"},
		"does not say what kind":                   {"table": "src", "connection": "in.db"},
		`"oracle:" are not supported`:              {"table": "src", "connection": "oracle://host/shop"},
	} {
		assert.Contains(t, printing(properties).findings(t), finding)
	}
	printing(object{"table": "src"}, fields("nam string")).fails(t, `table src has no column "nam"; did you mean "name"?`)
	assert.Equal(t, "1", ask(t, "in.db", "SELECT count(*) FROM src"))
}

func TestAPasswordIsShownNowhere(t *testing.T) {
	inNewFolder(t, counting(1))
	faulty := object{"table": "src", "connection": "mysql://me:open%20sesame@localhost/shop", "open sesame": 1}
	findings := printing(fields("id bigint"), faulty).findings(t)
	assert.Contains(t, findings, `unknown property "***"`)
	assert.NotContains(t, findings, "sesame")
}

func TestAParameterWithoutAValueCausesNoFurtherFinding(t *testing.T) {
	inNewFolder(t, counting(1))
	for _, properties := range []object{{"connection": "$$P", "table": "src"}, {"query": "SELECT * FROM $$P"}, {"table": "$$P"}} {
		j := printing(properties)
		j.Parameters, j.Targets[0]["select"] = []object{{"name": "P"}}, "missing"
		findings := j.findings(t)
		assert.Contains(t, findings, "P")
		assert.NotContains(t, findings, "\n")
	}
}
