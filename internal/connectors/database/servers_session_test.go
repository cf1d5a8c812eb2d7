//go:build slow && cgo && unix

package database_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/servertest"
	"github.com/riffle/riffle/session"
)

func TestSlowRunsWorkBehindATransactionPool(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, direct db) {
		direct.Ask("CREATE SCHEMA other; CREATE TABLE other.dst (id int, name text); CREATE TABLE src (id int)")
		d := db{direct.Pooled(1), t}
		const state = `SELECT current_setting('search_path'), current_setting('lock_timeout'),
			current_setting('bytea_output'), (SELECT count(*) FROM pg_prepared_statements),
			(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')`
		before := d.Ask(state)
		properties := object{
			"connection": d.URL + "?search_path=other&lock_timeout=9s", "mode": "upsert", "key": "id", "truncate": true,
			"preSql": "CREATE TEMPORARY TABLE scratch (n int)", "postSql": "INSERT INTO scratch VALUES (1)",
		}
		for _, settings := range []object{nil, nil, byTransaction, byTransaction} {
			d.loading(numbered(t, 5).with(object{"commitInterval": 2}), properties).under(settings).succeeds(t)
			assert.Equal(t, "5", d.Ask("SELECT count(*) FROM other.dst"))
			assert.Equal(t, before, d.Ask(state))
		}
		selfJoin(d.URL+"?connect_timeout=1").fails(t, "give the pool a session for each")

		wide := direct.Pooled(2).URL
		assertOneSnapshot(t, func() { direct.Ask("INSERT INTO src VALUES (1)") }, wide, wide)
	})
}

func TestSlowLibpqsOwnOptionsAreTaken(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		named := strings.Replace(d.URL, "127.0.0.1", "db.invalid", 1) + "?hostaddr=127.0.0.1&gssencmode=disable" +
			"&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000" +
			"&sslcompression=0&load_balance_hosts=random&fallback_application_name=nightly" +
			"&ssl_min_protocol_version=TLSv1.2"
		j := d.query("SELECT current_setting('application_name') AS v", object{"connection": named})
		assert.Equal(t, "v\nnightly\n", j.succeeds(t).output)
	})
}

func TestSlowAServerThatLogsStatementsIsWritten(t *testing.T) {
	onServers(t, "mysql", func(t *testing.T, d db) {
		d.Ask("SET GLOBAL binlog_format = STATEMENT")
		defer d.Ask("SET GLOBAL binlog_format = ROW")
		d.Ask("CREATE TABLE dst (id int, name text)")
		upsert := object{"mode": "upsert", "key": "id"}
		d.loading(numbered(t, 3)).succeeds(t)
		d.loading(numbered(t, 4), object{"truncate": true}).succeeds(t)
		// The table made is read in a transaction that has read before it was there.
		j := job{
			Sources: []object{numbered(t, 5), d.source("later", object{"table": "made", "after": "made"})},
			Targets: []object{
				d.target("dst", "file", upsert, object{"postSql": "SELECT count(*) FROM dst"}),
				d.target("made", "file", upsert), d.target("again", "later"),
			},
		}
		if d.Server == servertest.MySQL {
			j.fails(t, "create a new table first")
			d.Ask("CREATE TABLE made LIKE dst; CREATE TABLE again LIKE dst")
		}
		j.succeeds(t)
		assert.Equal(t, "5|5", d.Ask("SELECT count(*), (SELECT count(*) FROM again) FROM dst"))
	})
}

func TestSlowPadBlanksAreNoPartOfAValue(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE TABLE src (c char(4), v varchar(4)); INSERT INTO src VALUES (' a', 'a ')")
		for _, j := range []job{printing(d.at(), table), d.query("SELECT * FROM src", fields("c string", "v string"))} {
			j.Transformations = []object{{"name": "marked", "type": "expression", "input": "src",
				"fields": []object{{"name": "both", "expression": "'<' || c || '|' || v || '>'"}}}}
			j.Targets[0].with(object{"input": "marked", "select": "both"})
			assert.Equal(t, "both\n< a|a >\n", j.succeeds(t).output)
			j.Sources[0]["keepPadding"] = true
			assert.Equal(t, d.either("both\n< a  |a >\n", "both\n< a|a >\n"), j.succeeds(t).output)
		}
	})
}

func TestSlowAZeroDateCanMeanNull(t *testing.T) {
	onServers(t, "mysql", func(t *testing.T, d db) {
		d.Ask("CREATE TABLE src (n int, a date, b datetime(3), c timestamp NULL); INSERT INTO src VALUES (1, 0, 0, 0)")
		printing(d.at(), table).fails(t, `set "nullValues": ["0000-00-00"]`)
		j := printing(d.at(), table, object{"nullValues": "0000-00-00"})
		assert.Equal(t, "n,a,b,c\n1,,,\n", j.succeeds(t).output)
	})
}

// centralEurope gives MySQL a zone with the clock changes of 2024.
const centralEurope = `
	INSERT IGNORE INTO mysql.time_zone VALUES (1, 'N');
	INSERT IGNORE INTO mysql.time_zone_name VALUES ('Europe/Paris', 1);
	INSERT IGNORE INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
	INSERT IGNORE INTO mysql.time_zone_transition VALUES (1, 1711846800, 1), (1, 1729990800, 0)`

func TestSlowALocalTimeMustNameOneInstant(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask(d.either("SELECT 1", centralEurope))
		columns := "(id int, at " + d.either("timestamptz", "timestamp NULL") + ")"
		d.Ask("CREATE TABLE dst " + columns + "; CREATE TABLE src " + columns + `; INSERT INTO src VALUES
			(1, '2024-10-26 23:59:59'), (2, '2024-10-27 00:00:00'),
			(3, '2024-10-27 01:59:59'), (4, '2024-10-27 02:00:00')`)
		zoned := object{"connection": d.URL + "?timezone=Europe/Paris"}
		bySQL := object{"connection": d.URL, "preSql": d.either("SET timezone", "SET time_zone") + " = 'Europe/Paris'"}
		for _, how := range []object{zoned, bySQL} {
			o := printing(how, table).under(neverStopping).ends(t, session.Rejected)
			assert.Equal(t, "id,at\n1,2024-10-27 01:59:59\n4,2024-10-27 03:00:00\n", o.output)
			assert.Contains(t, o.rejects(t, "src")[0].Reason, "02:00:00 happens twice in time zone Europe/Paris")
		}

		rows := "1,2024-03-31 01:59:59\n2,2024-03-31 02:00:00\n3,2024-03-31 03:00:00\n4,2024-10-27 02:30:00\n"
		for _, kind := range []string{"datetime", "string"} {
			j := d.loading(file(t, rows, "id integer", "at "+kind), zoned, object{"truncate": true})
			o := j.under(neverStopping).ends(t, session.Rejected)
			assert.Equal(t, []string{"2", "4"}, rejectedIDs(t, o))
			assert.Contains(t, o.rejects(t, "dst")[0].Reason, "never happens")
			assert.Equal(t, "2024-03-31 00:59:59;2024-03-31 01:00:00",
				strings.ReplaceAll(d.Ask("SELECT at FROM dst ORDER BY id"), "+00", ""))
		}
		if !d.isPostgres() {
			return
		}
		d.loading(file(t, "1,9024-10-31 02:30:00\n", "id integer", "at datetime"), zoned).fails(t, "happens twice")
		job{
			Sources: []object{d.source("src", zoned, fields("id integer", "at string"))},
			Targets: []object{d.target("dst", "src", zoned, object{"truncate": true})},
		}.succeeds(t)
		assert.Equal(t, d.Ask("TABLE src"), d.Ask("TABLE dst"))
	})
}

func TestSlowASequenceIsMovedPastTheIDsThatAreLoaded(t *testing.T) {
	const drawing = "CREATE TABLE dst (id bigint DEFAULT nextval('s'), name text)"
	const identity = "CREATE TABLE dst (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text)"
	const view = "CREATE TABLE base (id serial, name text); CREATE VIEW dst AS TABLE base"
	const automatic = "CREATE TABLE dst (id int AUTO_INCREMENT PRIMARY KEY, name text)"
	cases := []struct{ scheme, table, ids, next string }{
		{table: "CREATE SEQUENCE s;" + drawing, ids: "1", next: "2"},
		{table: "CREATE SEQUENCE s;" + drawing, ids: "7 9000000000000000000 3", next: "9000000000000000001"},
		{table: "CREATE SEQUENCE s START WITH 100;" + drawing, ids: "7", next: "100"},
		{table: "CREATE SEQUENCE s INCREMENT BY -1;" + drawing, ids: "-3 5 -70000 -4", next: "-70001"},
		{table: "CREATE SEQUENCE s INCREMENT BY 10 MAXVALUE 999;" + drawing, ids: "25 5000", next: "31"},
		{scheme: "postgres", table: identity, ids: "1 2", next: "3"},
		{scheme: "postgres", table: identity + "; ALTER TABLE dst ALTER id RESTART WITH 50", ids: "7", next: "50"},
		{scheme: "postgres", table: "CREATE TABLE dst (id serial CHECK (id <> 9), name text)", ids: "4 9", next: "5"},
		{scheme: "postgres", table: view, ids: "4", next: "5"},
		{scheme: "mysql", table: automatic, ids: "4", next: "5"},
	}
	onServers(t, everyServer, func(t *testing.T, first db) {
		for _, c := range cases {
			hasNoSequences := first.Server == servertest.MySQL && c.scheme == everyServer
			if hasNoSequences || c.scheme != everyServer && c.scheme != first.Scheme {
				continue
			}
			for kind, mode := range map[string]object{"bigint": {}, "string": {"mode": "upsert", "key": "id"}} {
				d := db{first.NewDatabase(t), t}
				d.Ask(d.either(c.table, strings.ReplaceAll(c.table, "'s'", "s")))
				rows := strings.ReplaceAll(c.ids+" ", " ", ",loaded\n")
				j := d.loading(file(t, rows, "id "+kind, "name string"), mode)
				o := j.under(neverStopping).runUntil(t.Context(), t)
				d.Ask("INSERT INTO dst (name) VALUES ('next')")
				assert.Equal(t, c.next, d.Ask("SELECT id FROM dst WHERE name = 'next'"), "%v: %s", c, o.Error)
			}
		}
	})
}

func TestSlowASequenceKeepsUpWithEachCommit(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		d.Ask("CREATE TABLE dst (id serial CHECK (id <> 6), name text)")
		d.loading(numbered(t, 9).with(object{"commitInterval": 2})).under(byTransaction).fails(t, "refused the row")
		assert.Equal(t, "4|5", d.Ask("SELECT max(id), nextval('dst_id_seq') FROM dst"))
	})
}

func TestSlowASequenceThatMayNotBeMovedFailsTheRun(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		d.Ask(fmt.Sprintf("CREATE USER clerk PASSWORD '%s'", servertest.Password))
		defer d.Ask("DROP OWNED BY clerk; DROP USER clerk")
		d.Ask("CREATE TABLE dst (id serial, name text); GRANT INSERT ON dst TO clerk")
		j := d.loading(numbered(t, 3), object{"connection": strings.Replace(d.URL, "riffle", "clerk", 1)})
		j.fails(t, "GRANT SELECT, UPDATE ON SEQUENCE dst_id_seq")
		assert.Equal(t, "0", d.Ask("SELECT count(*) FROM dst"))

		d.Ask("GRANT USAGE ON dst_id_seq TO clerk")
		j.succeeds(t)
		assert.Equal(t, "4", d.Ask("SELECT nextval('dst_id_seq')"))

		d.Ask("REVOKE USAGE ON dst_id_seq FROM clerk; GRANT SELECT ON dst_id_seq TO clerk")
		j.succeeds(t)
	})
}
