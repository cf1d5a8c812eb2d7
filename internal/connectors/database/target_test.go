//go:build cgo

package database_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/session"
)

func TestEveryTypeSurvivesARoundTrip(t *testing.T) {
	const nines = "999999999999999999999999999999999999"
	const rows = "a,b,c,d,e,f,g,h,i,j,k,l,m\n" +
		`"",007,-2147483648,-9223372036854775808,-9999999999999.99,-` + nines + ".99,-0.999999999999999,-9999999999999999," +
		"-1.7976931348623157e+308,0001-01-01,0001-01-01 00:00:00,false,\"\"\n" +
		"1e5,é𝄞\x00,2147483647,9223372036854775807,9999999999999.99," + nines + ".99,0.000000000000001,9999999999999999," +
		"5e-324,9999-12-31,9999-12-31 23:59:59.999999999,true,00ff\n" +
		"x,,,,,,,,,,,,\n,x,0,0,1.00,0.10,0.100000000000000,0,0.30000000000000004,2024-02-29,2024-02-29 10:00:00.1,true,31\n"
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("in.csv", []byte(rows), 0o666))
	job{
		Sources: []object{object{"name": "file", "type": "csv", "path": "in.csv"}.with(fields(
			"a string", "b string(3)", "c integer", "d bigint", "e decimal(15,2)", "f decimal(38,2)",
			"g decimal(15,15)", "h decimal(16,0)", "i double", "j date", "k datetime", "l boolean", "m binary"))},
		Targets: []object{target("src", "file", "in.db")},
	}.succeeds(t)
	assert.Equal(t, rows, printing(object{"table": "src"}).succeeds(t).output)
	assert.Equal(t, "real|text|text|text|blob",
		ask(t, "in.db", "SELECT typeof(e), typeof(f), typeof(j), typeof(k), typeof(m) FROM src LIMIT 1"))
	assert.Empty(t, copying().succeeds(t).Warnings)
	const types = "SELECT type FROM pragma_table_info('%s')"
	assert.Equal(t, ask(t, "in.db", fmt.Sprintf(types, "src")), ask(t, "out.db", fmt.Sprintf(types, "dst")))
}

func TestLowPrecisionDecimalsAreRoundedToTheirScale(t *testing.T) {
	inNewFolder(t, "CREATE TABLE src (a DECIMAL(6,2), b DECIMAL(30,2)); INSERT INTO src VALUES (1.005, 12345678901234567)")
	copying().under(object{"highPrecision": false}).succeeds(t)
	assert.Equal(t, "1.01|12345678901234600.00", ask(t, "out.db", "SELECT * FROM dst"))
}

func TestAnExistingColumnChangesNoValueInSilence(t *testing.T) {
	for _, c := range []struct{ kind, value, column, stored, reason string }{
		{kind: "decimal(38,2)", value: "1234.50", column: "DECIMAL(38,2)", stored: "1234.5"},
		{kind: "decimal(38,2)", value: "1234567890123456789", column: "NUMERIC", stored: "1234567890123456789"},
		{kind: "decimal(38,2)", value: "1234567890123456789.01", column: "DECIMAL(38,2)",
			reason: `would store "1234567890123456789.01" as 1234567890123456800`},
		{kind: "decimal(38,2)", value: "1.5", column: "", stored: "'1.50'"},
		{kind: "decimal(6,2)", value: "1.5", column: "TEXT", stored: "'1.50'"},
		{kind: "bigint", value: "9007199254740993", column: "REAL", reason: "as 9007199254740992"},
		{kind: "double", value: "0.30000000000000004", column: "TEXT", stored: "'0.30000000000000004'"},
		{kind: "string", value: "1.50", column: "REAL", stored: "1.5"},
		{kind: "string", value: "12", column: "STRING", stored: "12"},
		{kind: "string", value: "n/a", column: "INTEGER", stored: "'n/a'"},
		{kind: "string", value: "007", column: "INTEGER", reason: `would store "007" as 7`},
		{kind: "string", value: "1.50", column: "STRING", reason: `would store "1.50" as 1.5`},
		{kind: "string", value: "1.50", column: "ANY", reason: `would store "1.50" as 1.5`},
		{kind: "string", value: "1e999", column: "REAL", reason: "would store"},
		{kind: "string", value: "123456789012345678901", column: "INTEGER", reason: "would store"},
	} {
		t.Run(c.value+" in "+c.column, func(t *testing.T) {
			inNewFolder(t, fmt.Sprintf("CREATE TABLE src (v TEXT); INSERT INTO src VALUES ('%s'); CREATE TABLE dst (v %s)",
				c.value, c.column))
			j := copying(object{"connection": "sqlite:in.db"}, fields("v "+c.kind))
			if c.reason == "" {
				j.succeeds(t)
			} else {
				j.fails(t, c.reason, "declare the column TEXT")
			}
			assert.Equal(t, c.stored, ask(t, "in.db", "SELECT quote(v) FROM dst"))
		})
	}
}

func TestFieldsChooseTheColumns(t *testing.T) {
	inNewFolder(t, "CREATE TABLE src (id INTEGER, day DATE, unused TEXT); INSERT INTO src VALUES (1, '2024-02-01', 'x')")
	columns := object{"fields": []any{"ID", object{"name": "day", "format": "DDMMYYYY"}, "note"}}
	copying(columns, object{"key": "id"}).succeeds(t)
	assert.Equal(t, "CREATE TABLE `dst` (`ID` BIGINT NOT NULL, `day` TEXT, `note` TEXT, PRIMARY KEY (`ID`))",
		ask(t, "out.db", "SELECT sql FROM sqlite_schema WHERE type = 'table'"))
	assert.Equal(t, "1|01022024|NULL", ask(t, "out.db", "SELECT * FROM dst"))

	execute(t, "out.db", "CREATE TABLE old (note DEFAULT 'kept', day TEXT, id, more DEFAULT 5)")
	copying(columns, object{"table": "main.OLD"}).succeeds(t)
	assert.Equal(t, "kept|01022024|1|5", ask(t, "out.db", "SELECT * FROM old"))

	execute(t, "out.db", "CREATE TABLE other (id, days, unused)")
	copying(object{"table": "other"}).fails(t, `table other in out.db has no column "day"; did you mean "days"?`)
}

func TestTruncateAndScriptsRunInOrder(t *testing.T) {
	inNewFolder(t, counting(2))
	j := copying(object{"truncate": true, "preSql": []string{
		"CREATE TABLE dst (id, name); CREATE TABLE log (entry); INSERT INTO dst VALUES (9, 'old;')",
		`CREATE TRIGGER gone AFTER DELETE ON dst BEGIN
			INSERT INTO log VALUES (CASE WHEN 1 THEN old.name END);
				INSERT INTO log SELECT CASE WHEN 1 THEN '$$P' END; END; SELECT 1;`,
	}, "postSql": "INSERT INTO log SELECT count(*) FROM dst; INSERT INTO log VALUES ($$P)"})
	j.Parameters = []object{{"name": "P", "default": "; END;"}}
	j.succeeds(t)
	assert.Equal(t, "old;;; END;;2;; END;", ask(t, "out.db", "SELECT * FROM log"))
}

func TestARefusedRowIsRejectedAlone(t *testing.T) {
	for reason, table := range map[string]string{
		"CHECK constraint failed": "CREATE TABLE dst (id CHECK (id % 3000 <> 0), name)",
		"UNIQUE constraint failed": "CREATE TABLE dst (id UNIQUE ON CONFLICT FAIL, name); " +
			"INSERT INTO dst (id) VALUES (3000), (6000), (9000)",
		"FOREIGN KEY constraint failed": "CREATE TABLE dst (id PRIMARY KEY, name, " +
			"up AS (iif(id % 3000, NULL, id + 1)) REFERENCES dst)",
		"not this one": `CREATE TABLE dst (id, name);
			CREATE TRIGGER picky AFTER INSERT ON dst WHEN new.id % 3000 = 0 BEGIN SELECT RAISE(FAIL, 'not this one'); END`,
	} {
		t.Run(reason, func(t *testing.T) {
			inNewFolder(t, counting(9100)+"UPDATE src SET name = 'far too long' WHERE id IN (2999, 3001)")
			execute(t, "out.db", table)
			o := copying(fields("id bigint", "name string(9)")).under(neverStopping).ends(t, session.Rejected)
			var ids []string
			for _, l := range o.rejects(t, "dst") {
				ids = append(ids, l.Row["id"])
			}
			assert.Equal(t, []string{"2999", "3000", "3001", "6000", "9000"}, ids)
			assert.Contains(t, o.rejects(t, "dst")[1].Reason, reason)
			assert.Equal(t, "9095|0",
				ask(t, "out.db", "SELECT count(*), sum(id <= before) "+
					"FROM (SELECT id, lag(id) OVER (ORDER BY rowid) AS before FROM dst WHERE name NOTNULL)"))
			assert.Equal(t, []string{"dst 9095"}, o.commits(t))
		})
	}
}

func TestOtherErrorsFailTheRun(t *testing.T) {
	inNewFolder(t, counting(5000))
	execute(t, "out.db", "CREATE TABLE dst (id UNIQUE ON CONFLICT ROLLBACK, name); INSERT INTO dst VALUES (4500, 'old')")
	copying().under(neverStopping).fails(t, "UNIQUE constraint failed: dst.id", "rolled the whole transaction back")
	copying(object{"preSql": "PRAGMA max_page_count = 5"}).under(neverStopping).fails(t, "disk is full", "free some space")
	copying(object{"truncate": true, "postSql": "SELECT 1; SELECT * FROM nowhere"}).
		fails(t, "statement 2 of postSql failed", "no such table: nowhere")
	copying(object{"connection": "sqlite:missing/out.db"}).fails(t, "its folder does not exist")
	assert.Equal(t, "4500|old", ask(t, "out.db", "SELECT * FROM dst"))
}

func TestAKeyFindsItsRowInAnySpelling(t *testing.T) {
	for _, c := range []struct{ column, stored, field, value, want string }{
		{"DATETIME", "2024-01-31 00:00:00", "DATE", "2024-01-31", "2024-01-31 00:00:00|new"},
		{"DATE", "2024-01-31", "DATETIME", "2024-01-31 00:00:00", "2024-01-31|new"},
		{"TEXT", "2024-01-31T10:00:00", "DATETIME", "2024-01-31 10:00:00", "2024-01-31T10:00:00|new"},
		{"TEXT", "2024-01-31 10:00", "DATETIME", "2024-01-31 10:00:00", "2024-01-31 10:00|new"},
		{"TEXT", "2024-01-31 10:00:00.500000", "DATETIME", "2024-01-31 10:00:00.5", "2024-01-31 10:00:00.500000|new"},
		{"TEXT", "2024-01-31T10:00:00.123456", "DATETIME", "2024-01-31 10:00:00.123456", "2024-01-31T10:00:00.123456|new"},
		{"TEXT", "2024-01-31", "DATETIME", "2024-01-31 10:00:00", "2024-01-31|old;2024-01-31 10:00:00|new"},
		{"TEXT", "2024-01-31 10:00:00.123", "DATETIME", "2024-01-31 10:00:00.1231",
			"2024-01-31 10:00:00.123|old;2024-01-31 10:00:00.1231|new"},
		{"DECIMAL TEXT(20,2)", "2.50", "DECIMAL TEXT(20,1)", "2.5", "2.50|new"},
		{"DECIMAL TEXT(20,2)", "2.50", "TEXT", "2.5", "2.50|new"},
		{"DECIMAL TEXT(20,2)", "2.50", "REAL", "2.5", "2.50|new"},
		{"DECIMAL TEXT(20,2)", "2.5", "DECIMAL(6,2)", "2.5", "2.5|new"},
		{"DECIMAL TEXT(20,2)", "20", "INTEGER", "20", "20|new"},
		{"DECIMAL TEXT(20,2)", "2", "INTEGER", "20", "2|old;20.00|new"},
		{"TEXT", "2.500", "DECIMAL(6,2)", "2.5", "2.500|new"},
		{"DECIMAL TEXT(20,2)", "20.00", "INTEGER", "20", "20.00|new"},
		{"DECIMAL TEXT(20,0)", "20", "DECIMAL TEXT(20,3)", "20.000", "20|new"},
		{"DECIMAL TEXT(20,1)", "2.5", "DECIMAL TEXT(20,3)", "2.510", "2.5|old;2.51|new"},
	} {
		t.Run(c.value+" in "+c.column, func(t *testing.T) {
			inNewFolder(t, fmt.Sprintf("CREATE TABLE src (id INTEGER, k %s, name TEXT); INSERT INTO src VALUES (1, '%s', 'new')",
				c.field, c.value))
			execute(t, "out.db", fmt.Sprintf("CREATE TABLE dst (id, k %s, name, PRIMARY KEY (k, id)); "+
				"INSERT INTO dst VALUES (1, '%s', 'old')", c.column, c.stored))
			copying(object{"mode": "upsert", "key": "k, id"}).succeeds(t)
			assert.Equal(t, c.want, ask(t, "out.db", "SELECT k || '', name FROM dst ORDER BY k"))
		})
	}
}

func TestUpsert(t *testing.T) {
	const rows = "CREATE TABLE src (id INTEGER, name TEXT); " +
		"INSERT INTO src VALUES (1, 'a'), (3, 'b'), (NULL, 'c'), (3, 'd'), (NULL, 'e')"
	for name, table := range map[string]string{
		"unique":   "CREATE TABLE dst (id UNIQUE, name, more)",
		"no index": "CREATE TABLE dst (id, name, more)",
		"view": `CREATE TABLE base (id, name, more); CREATE VIEW dst AS SELECT * FROM base;
			CREATE TRIGGER i INSTEAD OF INSERT ON dst BEGIN INSERT INTO base VALUES (new.id, new.name, new.more); END;
			CREATE TRIGGER u INSTEAD OF UPDATE ON dst BEGIN UPDATE base SET name = new.name WHERE id IS old.id; END`,
	} {
		t.Run(name, func(t *testing.T) {
			inNewFolder(t, rows)
			execute(t, "out.db", table+"; INSERT INTO dst VALUES (1, 'old', 'kept'), (2, 'old', 'kept')")
			schema := ask(t, "out.db", "SELECT name FROM sqlite_schema")
			o := copying(object{"mode": "upsert", "key": "ID", "fields": []string{"id", "name", "more"}}).succeeds(t)
			assert.Equal(t, "NULL|e|NULL;1|a|kept;2|old|kept;3|d|NULL", ask(t, "out.db", "SELECT * FROM dst ORDER BY id"))
			assert.Equal(t, schema, ask(t, "out.db", "SELECT name FROM sqlite_schema"))
			assert.Equal(t, name == "view", len(o.Warnings) == 1, o.Warnings)
		})
	}
	t.Run("all columns in the key", func(t *testing.T) {
		inNewFolder(t, counting(3))
		j := copying(object{"mode": "upsert", "key": "id, name"})
		j.succeeds(t)
		j.succeeds(t)
		assert.Equal(t, "3", ask(t, "out.db", "SELECT count(*) FROM dst"))
	})
}

func TestDataDrivenInsertsRowsWithoutFlags(t *testing.T) {
	inNewFolder(t, counting(2))
	copying(object{"mode": "dataDriven"}).succeeds(t)
	assert.Equal(t, "1;2", ask(t, "out.db", "SELECT id FROM dst"))
}

func TestFaultsOfATarget(t *testing.T) {
	inNewFolder(t, counting(1))
	for finding, properties := range map[string]object{
		`upsert needs "key"`:       {"mode": "upsert"},
		`did you mean "name"?`:     {"key": "nam"},
		"in the key twice":         {"key": "id, ID"},
		"nothing feeds any column": {"fields": "other"},
		"BEGIN cannot be used":     {"preSql": "BEGIN"},
	} {
		assert.Contains(t, copying(properties).findings(t), finding)
	}
	assert.Empty(t, copying().findings(t))
	assert.NoFileExists(t, "out.db")
}

func TestAFileNameStaysAFileName(t *testing.T) {
	inNewFolder(t, counting(1))
	for _, name := range []string{":memory:", "file:a.db?mode=memory", "50%41 #1 é.db"} {
		copying(object{"connection": "sqlite:" + name}).succeeds(t)
		assert.FileExists(t, name)
		assert.Equal(t, "id,name\n1,name 1\n",
			printing(object{"connection": "sqlite:" + name, "table": "dst"}).succeeds(t).output)
	}
}
