//go:build slow && cgo && unix

package database_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/servertest"
)

func TestSlowEveryTypeSurvivesARoundTrip(t *testing.T) {
	const nines = "999999999999999999999999999999999999"
	const header = "n,a,b,c,d,e,f,g,i,j,k,l,m\n"
	const rows = `1,"",007,-2147483648,-9223372036854775808,-9999999999999.99,-` + nines + ".99,-0.999999999999999," +
		"-1.7976931348623157e+308,0001-01-01,0001-01-01 00:00:00,false,\"\"\n" +
		"2,\"\\N\t\r\n\\.\n'\"\" \",é𝄞\\,2147483647,9223372036854775807,9999999999999.99," + nines + ".99,0.000000000000001," +
		"5e-324,9999-12-31,9999-12-31 23:59:59.999999,true,00ff5c0a27\n" +
		"3,,,,,,,,,,,,\n" +
		"4,\\N,\"x \",0,0,1.00,0.10,0.100000000000000,0.30000000000000004,1582-10-10,2024-03-31 02:30:00.1,true,31\n"
	items := []string{"n integer", "a string", "b string(3)", "c integer", "d bigint", "e decimal(15,2)",
		"f decimal(38,2)", "g decimal(15,15)", "i double", "j date", "k datetime", "l boolean", "m binary"}
	onServers(t, everyServer, func(t *testing.T, d db) {
		// Upserts take another way to the server than inserts, and the second finds each row by values of every type.
		for i, mode := range []object{{}, {"mode": "upsert", "key": "n"}} {
			name := object{"table": fmt.Sprint("t", i)}
			d.loading(file(t, rows, items...), name, mode).succeeds(t)
			d.loading(file(t, rows, items...), name,
				object{"mode": "upsert", "key": "n, b, c, d, e, f, g, i, j, k, l, m"}).succeeds(t)
			for _, read := range []job{printing(d.at(), name), d.query(fmt.Sprintf("SELECT * FROM t%d ORDER BY n", i))} {
				o := read.succeeds(t)
				assert.Equal(t, header+rows, o.output)
				assert.Empty(t, o.Warnings)
			}
		}
		// So do inserts in which a field is not of its column's type.
		d.loading(file(t, rows, append([]string{"n bigint"}, items[1:]...)...),
			object{"table": "t1", "truncate": true}).succeeds(t)
		assert.Equal(t, header+rows, d.query("SELECT * FROM t1 ORDER BY n").succeeds(t).output)
		assert.Equal(t, "3|5|9999-12-31 23:59:59.999999", d.Ask("SELECT char_length(b), length(m), k FROM t0 WHERE n = 2"))

		job{Sources: []object{d.source("t0")}, Targets: []object{d.target("again", "t0")}}.succeeds(t)
		types := "SELECT data_type, character_maximum_length, numeric_precision, numeric_scale " +
			"FROM information_schema.columns WHERE table_schema = " +
			d.either("'public'", "DATABASE()") + " AND table_name = '%s' ORDER BY ordinal_position"
		assert.Equal(t, d.Ask(fmt.Sprintf(types, "t0")), d.Ask(fmt.Sprintf(types, "again")))
	})
}

func TestSlowNumbersOfEveryLengthSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = "0000123456789"[random.IntN(13)]
		}
		return string(text)
	}
	names, items, rows := []string{"n"}, []string{"n integer"}, ""
	const scales = 14
	for scale := range scales {
		names, items = append(names, fmt.Sprint("d", scale)), append(items, fmt.Sprintf("d%d decimal(38,%[1]d)", scale))
	}
	for length := range 38 - scales {
		rows += fmt.Sprint(length)
		for scale := range scales {
			whole := []string{"0", "7" + digits(length), "-1" + digits(length)}[random.IntN(3)]
			rows += "," + strings.TrimSuffix(whole+"."+digits(scale), ".")
		}
		rows += "\n"
	}
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.loading(file(t, rows, items...)).succeeds(t)
		assert.Equal(t, strings.Join(names, ",")+"\n"+rows, d.query("SELECT * FROM dst ORDER BY n").succeeds(t).output)
	})
}

func TestSlowWhatANewTableCannotHoldIsRefused(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.loading(file(t, "9999-12-31 23:59:59.999999999\n", "v datetime")).
			fails(t, `would round "9999-12-31 23:59:59.999999999"`, "TRUNC(x, 'US')")
		for _, c := range []struct {
			kind, value string
			refuser     *servertest.Server
			reason      string
		}{
			{"string", "a\x00b", servertest.Postgres, "zero byte"},
			{"decimal(38,38)", "0." + strings.Repeat("9", 38), servertest.MySQL, "with fewer decimals"},
		} {
			j := d.loading(file(t, c.value+"\n", "v "+c.kind))
			if d.Server == c.refuser {
				j.fails(t, c.reason)
			} else {
				j.succeeds(t)
				assert.Equal(t, "v\n"+c.value+"\n", d.query("SELECT * FROM dst").succeeds(t).output)
				d.Ask("DROP TABLE dst")
			}
		}
		assert.Empty(t, d.tables())
	})
}

func TestSlowAnExistingColumnChangesNoValueInSilence(t *testing.T) {
	cases := []struct{ scheme, kind, value, column, stored, reason string }{
		{kind: "decimal(8,3)", value: "1.500", column: "decimal(6,2)", stored: "1.50"},
		{kind: "decimal(8,3)", value: "1.505", column: "decimal(6,2)", reason: `would round "1.505"`},
		{kind: "decimal(8,2)", value: "123456", column: "decimal(6,2)", reason: "refused the row"},
		{kind: "decimal(8,2)", value: "12", column: "integer", stored: "12"},
		{kind: "decimal(8,2)", value: "12.5", column: "integer", reason: "would round"},
		{kind: "double", value: "0.30000000000000004", column: "decimal(6,2)", reason: "would round"},
		{kind: "double", value: "1e21", column: "decimal(30,2)", stored: "1000000000000000000000.00"},
		{kind: "double", value: "0.1", column: "float4", stored: "0.1"},
		{kind: "double", value: "0.123456789", column: "float4", reason: "would round"},
		{kind: "double", value: "1e300", column: "float4", reason: "would round"},
		{kind: "bigint", value: "9007199254740993", column: "float8", reason: "would round"},
		{kind: "bigint", value: "40000", column: "smallint", reason: "refused the row"},
		{kind: "boolean", value: "true", column: "integer", stored: "1"},
		{kind: "string", value: "1.2e1", column: "integer", stored: "12"},
		{kind: "string", value: "007", column: "integer", reason: `would drop the start of "007"`},
		{kind: "string", value: "12abc", column: "integer", reason: "is not a number"},
		{kind: "string", value: `""`, column: "float8", reason: "is not a number"},
		{kind: "string", value: "ééé", column: "varchar(3)", stored: "ééé"},
		{kind: "string", value: `"abc "`, column: "varchar(3)", reason: "would cut"},
		{kind: "string", value: "2024-01-31", column: "date", stored: "2024-01-31"},
		{kind: "string", value: "01/02/03", column: "date", reason: "is not a date"},
		{kind: "string", value: "0000-00-00", column: "date", reason: "is not a date"},
		{kind: "string", value: "2024-01-31 10:00:00+02", column: "timestamp(0)", reason: "is not a date"},
		{kind: "bigint", value: "20240131", column: "date", reason: "is not a date"},
		{kind: "date", value: "2024-01-31", column: "integer", reason: "is not a number"},
		{kind: "datetime", value: "2024-01-31 00:00:00", column: "date", stored: "2024-01-31"},
		{kind: "datetime", value: "2024-01-31 00:00:01", column: "date", reason: "would drop the time"},
		{kind: "datetime", value: "2024-01-31 10:00:00.5", column: "timestamp(0)", reason: "TRUNC(x, 'SS')"},
		{kind: "datetime", value: "2024-01-31 10:00:00.123", column: "timestamp(3)", stored: "2024-01-31 10:00:00.123"},
		{kind: "datetime", value: "2024-01-31 10:00:00", column: "time", reason: "would drop the date"},
		{kind: "string", value: "10:00:00.5", column: "time(0)", reason: "would round"},
		{kind: "binary", value: "00ff", column: "text", stored: "00ff"},
		{scheme: "postgres", kind: "string", value: "2024-01-31 10:00:00+02", column: "timestamptz",
			stored: "2024-01-31 08:00:00+00"},
		{scheme: "postgres", kind: "datetime", value: "2024-01-31 10:00:00", column: "timestamptz",
			stored: "2024-01-31 10:00:00+00"},
		{scheme: "postgres", kind: "decimal(8,3)", value: "1.505", column: "numeric", stored: "1.505"},
		{scheme: "postgres", kind: "decimal(8,3)", value: "1.505", column: "cents", reason: "numeric(6,2) would round"},
		{scheme: "postgres", kind: "integer", value: "150", column: "numeric(4,-2)", reason: "would round"},
		{scheme: "postgres", kind: "string", value: `"{1,2}"`, column: "int[]", stored: "{1,2}"},
		{scheme: "postgres", kind: "string", value: "nonsense", column: "uuid", reason: "refused the row"},
		{scheme: "mysql", kind: "string", value: "𝄞", column: "varchar(3) CHARACTER SET latin1", reason: "refused the row"},
		{scheme: "mysql", kind: "string", value: "c", column: "enum('a','b')", reason: "refused the row"},
		{scheme: "mysql", kind: "integer", value: "2", column: "enum('a','b')", reason: "a place in its list"},
		{scheme: "mysql", kind: "integer", value: "24", column: "year", reason: "guess the century"},
		{scheme: "mysql", kind: "integer", value: "65", column: "bit(8)", stored: "A"},
		{scheme: "mysql", kind: "integer", value: "-1", column: "int unsigned", reason: "refused the row"},
		{scheme: "mysql", kind: "binary", value: "41", column: "binary(2)", reason: "would add zeros"},
		{scheme: "mysql", kind: "double", value: "1.005", column: "double(6,2)", reason: "would round"},
		{scheme: "mysql", kind: "date", value: "1960-01-01", column: "timestamp NULL", reason: "refused the row"},
	}
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask(d.either("CREATE DOMAIN cents AS numeric(6,2)", "DO 1"))
		for _, c := range cases {
			if c.scheme == everyServer || c.scheme == d.Scheme {
				d.Ask("DROP TABLE IF EXISTS dst; CREATE TABLE dst (v " + c.column + ")")
				o := d.loading(file(t, c.value+"\n", "v "+c.kind)).runUntil(t.Context(), t)
				assert.Contains(t, o.Error, c.reason, c)
				assert.Equal(t, c.stored, d.Ask("SELECT v FROM dst"), "%v: %s", c, o.Error)
			}
		}
	})
}

func TestSlowTheServersOwnTypesAreRead(t *testing.T) {
	cases := []struct{ scheme, column, value, read, reason string }{
		{column: "float4", value: "1.2345678", read: "1.2345678"},
		{column: "decimal(50,2)", value: strings.Repeat("9", 48), read: strings.Repeat("9", 48) + ".00"},
		{column: "time", value: "'10:11:12'", read: "10:11:12"},
		{scheme: "postgres", column: "timestamptz", value: "'2024-01-31 10:00:00.5+02'", read: "2024-01-31 08:00:00.5"},
		{scheme: "postgres", column: "timestamptz", value: "'0100-01-31 10:00:00 BC'", reason: "BC"},
		{scheme: "postgres", column: "date", value: "'infinity'", reason: "infinity"},
		{scheme: "postgres", column: "date", value: "'10000-01-01'", reason: "10000"},
		{scheme: "postgres", column: "float8", value: "'NaN'", reason: "NaN"},
		{scheme: "postgres", column: "numeric(4,1)", value: "'NaN'", reason: "NaN"},
		{scheme: "postgres", column: "jsonb", value: "'[1]'", read: "[1]"},
		{scheme: "mysql", column: "timestamp(1)", value: "'2024-01-31 10:00:00.5'", read: "2024-01-31 10:00:00.5"},
		{scheme: "mysql", column: "bigint unsigned", value: "18446744073709551615", read: "18446744073709551615"},
		{scheme: "mysql", column: "int unsigned", value: "4294967295", read: "4294967295"},
		{scheme: "mysql", column: "bit(12)", value: "258", read: "258"},
		{scheme: "mysql", column: "boolean", value: "2", reason: `"2"`},
		{scheme: "mysql", column: "date", value: "'0000-00-00'", reason: "0000-00-00"},
		{scheme: "mysql", column: "datetime", value: "'2024-00-10'", reason: "2024-00-10"},
		{scheme: "mysql", column: "varchar(3) CHARACTER SET latin1", value: "'é'", read: "é"},
		{scheme: "mysql", column: "varchar(3) COLLATE utf8mb4_bin", value: "'ab'", read: "ab"},
	}
	onServers(t, everyServer, func(t *testing.T, d db) {
		for _, c := range cases {
			if c.scheme != everyServer && c.scheme != d.Scheme {
				continue
			}
			d.Ask(fmt.Sprintf("DROP TABLE IF EXISTS src; CREATE TABLE src (v %s); INSERT INTO src VALUES (%s)",
				c.column, c.value))
			for _, j := range []job{printing(d.at(), table), d.query("SELECT v FROM src")} {
				o := j.runUntil(t.Context(), t)
				if c.reason == "" {
					assert.Equal(t, "v\n"+c.read+"\n", o.output, "%v: %s", c, o.Error)
				} else {
					assert.Contains(t, o.Error, c.reason, c)
				}
			}
		}
		d.Ask("DROP TABLE src; CREATE TABLE src (v " + d.either("timestamptz", "timestamp") +
			"); INSERT INTO src VALUES ('2024-01-31 10:00:00')")
		zoned := object{"connection": d.URL + "?timezone=" + d.either("Europe/Paris", "+01:00")}
		assert.Equal(t, "v\n2024-01-31 11:00:00\n", printing(zoned, table).succeeds(t).output)
	})
}

func TestSlowParametersStayValues(t *testing.T) {
	const awkward = `x\'; DROP TABLE src; -- */ ? $1 \`
	cases := []struct{ scheme, query, kind, value, want string }{
		{query: "SELECT $$P AS v", kind: "string", value: awkward, want: awkward},
		{query: "SELECT '<$$P>''' AS v /* ' */ -- '", kind: "string", value: awkward, want: "<" + awkward + ">'"},
		{query: "SELECT id AS v FROM src ORDER BY id LIMIT $$P", kind: "bigint", value: "1", want: "1"},
		{query: "SELECT id AS v FROM $$P WHERE id = 2", kind: "identifier", value: "src", want: "2"},
		{query: "SELECT id AS v FROM src WHERE amount = $$P", kind: "decimal(30,2)", value: "12345678901234567890.02", want: "2"},
		{query: "SELECT id AS v FROM src WHERE placed > $$P", kind: "datetime", value: "2024-01-31 00:00:00.000001", want: "2"},
		{query: "SELECT id AS v FROM src WHERE placed < $$P", kind: "date", value: "2024-02-01", want: "1"},
		{query: "SELECT id AS v FROM src WHERE placed < $$P", kind: "string", value: "2024-02-01", want: "1"},
		{query: "SELECT id AS v FROM src WHERE (id = 1) = $$P", kind: "boolean", value: "false", want: "2"},
		{query: "SELECT $$P AS v", kind: "double", value: "0.30000000000000004", want: "0.30000000000000004"},
		{query: "SELECT $$P AS v", kind: "binary", value: "00ff", want: "00ff"},
		{scheme: "postgres", query: `SELECT E'\'\\$$P' AS v`, kind: "string", value: awkward, want: `'\` + awkward},
		{scheme: "postgres", query: `SELECT $a$;'$a$ || $$ ;'$$ || $$P /* /* */ ' */ || ('{"a":1}'::jsonb ? 'a')::text AS v`,
			kind: "string", value: "-", want: ";' ;'-true"},
		{scheme: "mysql", query: `SELECT CONCAT("\"'", '\'\\$$P') AS v # '`, kind: "string", value: "a", want: `"""''\a"`},
		{scheme: "mysql", query: "SELECT 5--# two signs\n$$P AS v", kind: "integer", value: "1", want: "6"},
		{scheme: "mysql", query: "SELECT /*+ NO_ICP(src) */ 5--$$P /*! + 1 */ AS v", kind: "integer", value: "1", want: "7"},
	}
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE TABLE src (id int, amount decimal(30,2), placed " + d.either("timestamp", "datetime(6)") + `);
			INSERT INTO src VALUES (1, 12345678901234567890.01, '2024-01-31 00:00:00.000001'),
				(2, 12345678901234567890.02, '2024-02-01')`)
		ask := func(query, kind, value string) job {
			j := d.query(query)
			j.Parameters = []object{{"name": "P", "type": kind, "default": value}}
			return j
		}
		for _, c := range cases {
			if c.scheme == everyServer || c.scheme == d.Scheme {
				o := ask(c.query, c.kind, c.value).runUntil(t.Context(), t)
				assert.Equal(t, "v\n"+c.want+"\n", o.output, "%s: %s", c.query, o.Error)
			}
		}
		require.Contains(t, ask("SELECT $$P AS v", "datetime", "2024-01-31 00:00:00.0000001").findings(t),
			"round it to microseconds")
	})
}

func TestSlowNamesAreQuoted(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE SCHEMA IF NOT EXISTS " + d.either(`"Other one"`, "`Other one`"))
		name := object{"table": "\"Other one\".\"a.b`\"\"'; c\""}
		renamed := object{"select": []object{{"field": "id", "as": "Order"}, {"field": "name", "as": "x`\"? $1"}},
			"mode": "upsert", "key": "order"}
		d.loading(numbered(t, 1), name, renamed, object{"truncate": true}).succeeds(t)
		d.loading(numbered(t, 2), name, renamed, object{"truncate": true}).succeeds(t)
		assert.Equal(t, "Order,\"x`\"\"? $1\"\n1,name 1\n2,name 2\n", printing(d.at(), name).succeeds(t).output)
		assert.Empty(t, d.tables())

		d.Ask("CREATE TABLE orders (ID int, Name text)")
		d.loading(numbered(t, 1), object{"table": d.either("PUBLIC.Orders", "orders")}).succeeds(t)
		assert.Equal(t, "1|name 1", d.Ask("SELECT * FROM orders"))
		assert.Contains(t, printing(d.at(), object{"table": "order"}).findings(t), `did you mean "orders"?`)
		d.loading(numbered(t, 1), object{"table": strings.Repeat("n", 65)}).
			fails(t, d.either("would cut the name", strings.Repeat("n", 65)))
		d.loading(numbered(t, 1), object{"table": "nowhere.t"}).fails(t, "nowhere", "create")
	})
}
