//go:build cgo

package database_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// comparingForms compare column x with the parameter in the ways that SQL has.
var comparingForms = []string{
	"x = $$P", "x > $$P", "$$P >= x", "x IS $$P", "x IS NOT DISTINCT FROM $$P", "NOT x<>$$P", "t.x = (($$P))",
	"x IN ($$P)", "x NOT IN ($$P)", "x IN (NULL, $$P)", "(x)IN($$P,$$P)", "$$P IN (x)", "$$P IN (x, NULL)",
	"x IN (SELECT $$P)", "x IN (VALUES (NULL), ($$P))", "x IN (SELECT $$P UNION SELECT NULL)", "$$P IN (SELECT x)",
	"x = (SELECT $$P)", "x < (SELECT max($$P) FROM t)", "x IN (SELECT x FROM t WHERE x IN ($$P))",
	"EXISTS (SELECT 1 WHERE x IN ($$P))",
	"x = (SELECT p FROM (SELECT $$P AS p))", "x IN (SELECT p FROM (SELECT $$P p))",
	"x IN (WITH w(p) AS (VALUES ($$P)) SELECT p FROM w)", "(WITH w AS (SELECT $$P) SELECT x IN w)",
	"EXISTS (SELECT 1 FROM (SELECT $$P AS x) w WHERE t.x = w.x)", "x IN (SELECT column1 FROM (VALUES ($$P)))",
	"x BETWEEN $$P AND $$P", "x NOT BETWEEN (SELECT $$P) AND (SELECT $$P)", "$$P BETWEEN x AND x",
	"CASE x WHEN $$P THEN 1 END", "CASE x WHEN (SELECT $$P) THEN 1 END", "x = CASE WHEN v > 0 THEN $$P END",
	"x = coalesce($$P, x)", "coalesce(x, $$P) IN ($$P)", "x >= iif(v, $$P, NULL)", "nullif(x, $$P) IS NULL",
	"max(x, $$P) = $$P", "(x, 1) = ($$P, 1)", "(1, x) IN ((1, $$P), (2, $$P))", "(x, 1) IN (VALUES ($$P, 1))",
	"(x, 1) > (SELECT $$P, 1)", "(x, 1) IN (SELECT $$P, 1)", "(SELECT max(x) FROM t u WHERE u.v = t.v) IN ($$P)",
	"v IN (SELECT v FROM (SELECT v, x AS end FROM t) WHERE CASE WHEN end IN ($$P) THEN 1 END)",
	"(SELECT count(*) FILTER (WHERE x IN ($$P)) FROM t) = v",
}

// selected returns the values of v that a query gives.
func selected(t *testing.T, query, kind, value string) string {
	return strings.Join(strings.Fields(asking(query, kind, value).succeeds(t).output), ";")
}

// The oracle is SQLite on a table that has each value's rank in its place.
func TestParametersCompareByValueInEveryForm(t *testing.T) {
	const long = "12345678901234567890"
	for _, c := range []struct{ column, kind, value, below, same, respelt, above string }{
		{"DATETIME", "date", "2024-01-31", "2024-01-30T23:00",
			"2024-01-31 00:00:00", "2024-01-31T00:00", "2024-01-31 00:00:01"},
		{"TEXT", "datetime", "2024-01-31 10:00:00", "2024-01-31T09:00",
			"2024-01-31T10:00:00", "2024-01-31 10:00", "2024-02-01"},
		{"DECIMAL TEXT(38,20)", "decimal(9,1)", "9.1", "-10.00", "9.10", "9.100", "9.10000000000000000001"},
		{"DECIMAL TEXT(38,2)", "decimal(38,3)", long + ".01", "9.00", long + ".01", long + ".0100", long + ".02"},
		{"TEXT", "integer", "20", "3", "20.0", "20.00", "100"},
		{"", "double", "0.3", "0.04", "0.30", "0.300", "10"},
		{"REAL", "decimal(9,1)", "0.3", "0.04", "0.30", "0.300", "10"},
	} {
		t.Run(c.kind+" in "+c.column, func(t *testing.T) {
			inNewFolder(t, "CREATE TABLE t (v INTEGER, x "+c.column+"); INSERT INTO t VALUES (1, '"+c.below+"'), "+
				"(2, '"+c.same+"'), (3, '"+c.respelt+"'), (4, '"+c.above+"'), (5, NULL)")
			execute(t, "ranks.db", "CREATE TABLE t (v, x);"+
				"INSERT INTO t VALUES (1, 1), (2, 2), (3, 2), (4, 3), (5, NULL)")
			for _, form := range comparingForms {
				if c.column == "" && (strings.HasPrefix(form, "max") || strings.HasPrefix(form, "nullif")) {
					continue // These give a value of the column, whose type must stay.
				}
				query := "SELECT v FROM t WHERE " + form + " ORDER BY v"
				want := ask(t, "ranks.db", strings.ReplaceAll(query, "$$P", "2"))
				assert.Equal(t, want, selected(t, query, c.kind, c.value), form)
			}
		})
	}
}

const amounts = `CREATE TABLE t (v INTEGER, x DECIMAL TEXT(20,2), y DECIMAL TEXT(20,1), r REAL);
	INSERT INTO t VALUES (1, '9.00', '10.0', 0.3), (2, '100.00', '100.0', 2),
		(3, '-2.50', '9.0', 3), (4, '0.30', NULL, 4);
	CREATE TABLE codes (v INTEGER, x TEXT); INSERT INTO codes VALUES (1, '007'), (2, '7');
	CREATE VIEW w AS SELECT * FROM t;`

// The oracle is SQLite on the same values in columns of numbers.
func TestDecimalsStoredAsTextCompareByValue(t *testing.T) {
	inNewFolder(t, amounts)
	execute(t, "numbers.db", strings.ReplaceAll(amounts, "DECIMAL TEXT", "DECIMAL"))
	for _, query := range []string{
		"SELECT v FROM t WHERE x > 10", "SELECT v FROM w WHERE `x` IN (9, 0.3)", "SELECT v FROM t WHERE x < y",
		"WITH a AS (SELECT v, x AS k FROM t), b AS (SELECT coalesce(y, 0.3) AS j FROM t) " +
			"SELECT v FROM a, b WHERE k = j ORDER BY v",
		"SELECT v FROM t WHERE NOT x = y", "SELECT v FROM t WHERE x = r", "SELECT v FROM t WHERE x = -v + 0.5",
		"SELECT v FROM t WHERE x BETWEEN -3 AND 10",
		"SELECT v FROM t WHERE x > $$P + 1",
		"SELECT v FROM t WHERE x > -$$P",
		"SELECT * FROM t ORDER BY 2",
		"SELECT count(*) AS v FROM (SELECT x FROM t UNION ALL SELECT y FROM t) GROUP BY x",
		"SELECT v FROM t ORDER BY x DESC", "SELECT v, x FROM t ORDER BY 2", "SELECT v FROM t ORDER BY coalesce(y, 50)",
		"SELECT v, x AS z FROM t UNION ALL SELECT v, x FROM t ORDER BY z",
		"SELECT v FROM t WHERE x IN (SELECT y FROM t)",
		"SELECT v FROM t WHERE x = (SELECT max(x) FROM t)", "SELECT v FROM t GROUP BY v HAVING min(x) > 10",
		"SELECT v FROM (SELECT v, x AS z FROM t) WHERE z > 10",
		"SELECT a.v FROM t a JOIN t AS b ON a.x = b.y ORDER BY 1",
		"SELECT rank() OVER (ORDER BY x) AS v FROM t ORDER BY t.v", "SELECT a.v FROM t a, t b WHERE a.x IN (b.r)",
		"SELECT c.v FROM t, codes c WHERE c.x = '7' AND t.x > 10",
		"SELECT v FROM t WHERE x IS NOT NULL AND nullif(x, 9) > 1",
		"SELECT v FROM codes WHERE x = '00' || ($$P - 2)",
		"SELECT v FROM codes WHERE x = (SELECT x FROM codes WHERE v < $$P)",
		"SELECT v FROM codes WHERE x < $$P - 1",
		"SELECT v FROM t WHERE x * 2 > 10",
		"SELECT v FROM t WHERE x LIKE '1%'",
	} {
		oracle := strings.NewReplacer("$$P - 1", "CAST(8 AS NUMERIC)", "$$P", "9").Replace(query)
		assert.Equal(t, ask(t, "numbers.db", "SELECT v FROM ("+oracle+")"), selected(t, query, "integer", "9"), query)
	}
	o := printing(object{"query": "SELECT max(x) FROM t"}, fields("max(x) decimal(20,2)")).succeeds(t)
	assert.Equal(t, "max(x)\n100.00\n", o.output)
}

// A join that found no index would take hours.
func TestJoinsOnDecimalTextsUseTheirIndexes(t *testing.T) {
	inNewFolder(t, counting(50_000)+`
		CREATE TABLE a (x DECIMAL TEXT(20,0) PRIMARY KEY); INSERT INTO a SELECT id - 100 FROM src;
		CREATE TABLE b (y DECIMAL TEXT(20,2) PRIMARY KEY); INSERT INTO b SELECT x || '.00' FROM a`)
	for _, join := range []string{
		"a JOIN a c ON a.x = c.x", "b LEFT JOIN a ON x = y WHERE x NOTNULL", "a JOIN b ON y = x * $$P",
		"(SELECT x AS k FROM a) JOIN (SELECT y AS j FROM b) ON k = j",
	} {
		assert.Equal(t, "50000", selected(t, "SELECT count(*) AS v FROM "+join, "integer", "1"), join)
	}
}

func TestADateInAnotherFormIsNotCompared(t *testing.T) {
	for _, stored := range []string{"'31/01/2024'", "20240131", "1706659200", "'31-JAN-24'", "'2024-1-5'"} {
		inNewFolder(t, "CREATE TABLE t (v INTEGER, x DATE); INSERT INTO t VALUES (1, "+stored+")")
		asking("SELECT v FROM t WHERE x > $$P", "date", "2024-01-01").fails(t, "not written as in 2024-01-31")
	}
}

func TestScriptsCompareByValue(t *testing.T) {
	inNewFolder(t, counting(1)+amounts)
	j := copying(object{"connection": "sqlite:in.db", "preSql": `
		CREATE TABLE large AS SELECT v FROM t WHERE x > 10;
		CREATE VIEW plain AS SELECT v FROM t WHERE x > 10;
		DELETE FROM t WHERE x IN ($$P);
		UPDATE t SET y = x, x = '1.00' WHERE x < 0.5 AND x >= 0;
		INSERT INTO large (v) SELECT v FROM t ORDER BY x LIMIT 1`})
	j.Parameters = []object{{"name": "P", "type": "integer", "default": "9"}}
	j.succeeds(t)
	assert.Equal(t, "2|100.00|100.0;3|-2.50|9.0;4|1.00|0.30", ask(t, "in.db", "SELECT v, x, y FROM t"))
	assert.Equal(t, "2;3", ask(t, "in.db", "SELECT v FROM large"))
	assert.NotContains(t, ask(t, "in.db", "SELECT sql FROM sqlite_schema"), "riffle")
}
