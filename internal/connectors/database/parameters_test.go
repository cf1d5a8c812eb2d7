//go:build cgo

package database_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/session"
)

func asking(query, kind, value string) job {
	j := printing(object{"query": query}, fields("v string"))
	j.Parameters = []object{{"name": "P", "type": kind, "default": value}}
	j.Targets[0]["header"] = false
	j.Targets[0]["quoting"] = "none"
	return j
}

func TestParametersInSQL(t *testing.T) {
	inNewFolder(t, counting(3)+"CREATE TABLE \"a`b 2\" (v); INSERT INTO \"a`b 2\" VALUES ('found')")
	const awkward = "x'; DROP TABLE src; -- */ ]"
	for _, c := range []struct{ query, kind, value, want string }{
		{"SELECT $$P AS v", "string", awkward, awkward},
		{"SELECT '<$$P>' AS v", "string", awkward, "<" + awkward + ">"},
		{"SELECT '<$$P>' AS v", "sql", awkward, "<" + awkward + ">"},
		{"SELECT /* $$P $$Gone */ 'a''$$$$' AS v -- it's $$P", "string", awkward + "\n", "a'$$"},
		{"SELECT v FROM $$P", "identifier", "a`b 2", "found"},
		{`SELECT v FROM "$${P} 2"`, "string", "a`b", "found"},
		{"SELECT v FROM [a`b $$P]", "integer", "2", "found"},
		{"SELECT name AS v FROM src WHERE $$P ORDER BY id DESC", "sql", "id < 3 -- small", "name 2\nname 1"},
		{"SELECT 5-$$P AS v", "sql", "-1", "6"},
		{"SELECT 5-$$P AS v", "integer", "-1", "6"},
		{"SELECT id AS v FROM src LIMIT $$P", "bigint", "1", "1"},
		{"SELECT 5/$$P AS v", "decimal(4,1)", "2", "2.5"},
		{"SELECT $$P + $$P AS v", "boolean", "true", "2"},
		{"SELECT typeof($$P) || hex(x'$$P') AS v", "binary", "00ff", "blob00FF"},
		{"SELECT date($$P, '+1 day') AS v", "date", "2024-01-31", "2024-02-01"},
	} {
		assert.Equal(t, c.want+"\n", asking(c.query, c.kind, c.value).succeeds(t).output, c.query)
	}
	asking("SELECT $$P AS v FROM src", "identifier", "label").fails(t, "no such column: label")
	for _, c := range []struct{ query, kind, value, finding string }{
		{"SELECT v FROM sales_$$P", "identifier", "x", "touches the word beside it"},
		{"SELECT $${P}1", "integer", "1", "touches the word beside it"},
		{"SELECT x'$$P'", "string", "00' || '", "only hexadecimal"},
		{"SELECT $$P' AS v", "sql", "'a", "never closed"},
		{"SELECT $$P AS v", "sql", "'a", "in the value of P, the quote"},
		{"SELECT :id, $$P", "string", "", "placeholder that nothing would fill"},
		{"SELECT $$Q", "string", "", `parameter "Q" is not declared`},
	} {
		assert.Contains(t, asking(c.query, c.kind, c.value).findings(t), c.finding)
	}
}

func TestBoundValuesCompareWithWhatTheTargetStores(t *testing.T) {
	inNewFolder(t, `CREATE TABLE src (v INTEGER, day DATE, at DATETIME, small DECIMAL(6,2), large DECIMAL TEXT(38,2));
		INSERT INTO src VALUES (1, '2024-01-30', '2024-01-31 00:00:00', 0.1, '9'),
			(2, '2024-01-31', '2024-01-31 10:00:00.1234567', 0.3, '12345678901234567890.01'),
			(3, '2024-02-01', '2024-01-31 10:00:00.123456701', 10, '12345678901234567890.02')`)
	copying(object{"connection": "sqlite:in.db"}).succeeds(t)
	for _, c := range []struct{ condition, kind, value, want string }{
		{"at > $$P", "datetime", "2024-01-31 10:00:00.1234567", "3"},
		{"at = $$P", "datetime", "2024-01-31 10:00:00.123456700", "2"},
		{"at > '$$P'", "datetime", "2024-01-31 10:00:00", "2 3"},
		{"at > $$P", "date", "2024-01-31", "2 3"},
		{"at = $$P", "date", "2024-01-31", "1"},
		{"day >= $$P", "datetime", "2024-01-31 00:00:00", "2 3"},
		{"day >= $$P", "datetime", "2024-01-31 00:00:00.1", "3"},
		{"small = $$P", "decimal(38,10)", "0.3", "2"},
		{"large > $$P", "integer", "10", "2 3"},
		{"large = $$P", "decimal(5,1)", "9", "1"},
		{"large > $$P", "decimal(38,3)", "12345678901234567890.01", "3"},
		{"small + 1 < $$P", "decimal(38,20)", "1.20000000000000000001", "1"},
	} {
		output := asking("SELECT v FROM dst WHERE "+c.condition, c.kind, c.value).succeeds(t).output
		assert.Equal(t, c.want, strings.Join(strings.Fields(output), " "), c.condition+" "+c.value)
	}
}

func TestBoundTimesCompareWithEachOfSQLitesForms(t *testing.T) {
	inNewFolder(t, `CREATE TABLE src (v INTEGER, at DATETIME);
		INSERT INTO src VALUES (1, '2024-01-31'), (2, '2024-01-31T09:59:59.999'), (3, '2024-01-31T10:00:00'),
			(4, '2024-01-31 10:00'), (5, '2024-01-31 10:00:00.000'), (6, '2024-01-31T10:00:00.010'),
				(7, '2024-01-31T10:30'), (8, '2024-02-01T00:00:00')`)
	for _, clock := range []string{"00:00:00", "10:00:00", "10:00:00.01", "23:59:59"} {
		value := "2024-01-31 " + clock
		for _, operator := range []string{"<", "=", ">"} {
			ask := func(condition string) string {
				j := asking("SELECT v FROM src WHERE "+condition, "datetime", value)
				j.Sources[0]["connection"] = "sqlite:in.db"
				return j.succeeds(t).output
			}
			assert.Equal(t, ask("julianday(at) "+operator+" julianday($$P)"), ask("at "+operator+" $$P"), operator+value)
		}
	}
}

func TestAWatermarkLoadsARowOnce(t *testing.T) {
	inNewFolder(t, "CREATE TABLE src (at DATETIME); INSERT INTO src VALUES ('2024-01-31 10:00:00.1234567')")
	j := job{
		Parameters: []object{{"name": "Last", "type": "datetime", "variable": "max", "default": "2000-01-01"}},
		Sources:    []object{source("src", "in.db", object{"query": "SELECT * FROM src WHERE at > $$Last"})},
		Transformations: []object{{"name": "marked", "type": "expression", "input": "src",
			"fields": []object{{"name": "mark", "expression": "SETMAXVARIABLE($$Last, at)"}}}},
		Targets: []object{target("dst", "marked", "out.db")},
	}
	assert.Equal(t, []string{"dst 1"}, j.ends(t, session.Succeeded).commits(t))
	assert.Equal(t, []string{"dst 0"}, j.ends(t, session.Succeeded).commits(t))
}
