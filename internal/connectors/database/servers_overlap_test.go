//go:build slow && cgo && unix

package database_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/session"
)

func TestSlowPlainSourcesSeeOneMoment(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.loading(numbered(t, many), object{"table": "src"}).succeeds(t)
		assert.Equal(t, many, strings.Count(selfJoin(d.URL).succeeds(t).output, "\n"))

		d.Ask("DELETE FROM src")
		writer, other := d.Another(), d.URL+d.either("?timezone=Asia/Tokyo", "?connect_timeout=9")
		assertOneSnapshot(t, func() { writer.Ask("INSERT INTO src (id) VALUES (1)") }, d.URL, d.URL, other)

		j := selfJoin(d.URL)
		j.Sources[0].with(fields("id bigint", "missing string"))
		j.fails(t, "detail", `no column "missing"`)
	})
}

// awaitWaiting returns once so many sessions wait for a lock.
func (d db) awaitWaiting(count int) {
	waiting := d.either(
		"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
		`SELECT count(*) FROM information_schema.processlist
			LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id
			WHERE db = DATABASE() AND (state = 'User lock' OR trx_state = 'LOCK WAIT')`)
	// InnoDB renews its list only when nobody has looked for a tenth of a second.
	deadline := time.Now().Add(time.Minute)
	for ; d.Ask(waiting) != fmt.Sprint(count); time.Sleep(120 * time.Millisecond) {
		require.True(d.t, time.Now().Before(deadline), "there are never %d sessions waiting", count)
	}
}

// inBackground starts a job, and returns what waits for it to end.
func inBackground(t *testing.T, j job) func() outcome {
	ended := make(chan outcome, 1)
	go func() { ended <- j.runUntil(t.Context(), t) }()
	return func() outcome { return <-ended }
}

// closedGate returns SQL that waits until open is called.
func (d db) closedGate() (sql string, open func()) {
	d.Ask("DROP TABLE IF EXISTS gate; CREATE TABLE gate (n int PRIMARY KEY); INSERT INTO gate VALUES (1)")
	keeper := d.Another()
	keeper.Ask("BEGIN; SELECT * FROM gate FOR UPDATE")
	return "SELECT * FROM gate FOR UPDATE", func() { keeper.Ask("ROLLBACK") }
}

func TestSlowOverlappingLoadsLeaveTheRowsOfTheLater(t *testing.T) {
	upsert, truncate := object{"mode": "upsert", "key": "id"}, object{"truncate": true}
	onServers(t, everyServer, func(t *testing.T, d db) {
		if d.isPostgres() {
			d.URL += "?default_transaction_isolation=repeatable%20read"
		}
		for name, c := range map[string]struct {
			columns, ids  string
			load, session object
		}{
			"truncate":          {columns: "id int, name text", ids: "1 2 3", load: truncate},
			"truncate, commits": {columns: "id int, name text", ids: "1 2 3", load: truncate, session: byTransaction},
			"no index":          {columns: "id int, name text", ids: "1 2 3", load: upsert},
			"unique, NULL":      {columns: "id int UNIQUE, name text", ids: "NULL", load: upsert},
			"primary key":       {columns: "id int PRIMARY KEY, name text", ids: "1", load: upsert},
			"two unique":        {columns: "id int PRIMARY KEY, name text, n int UNIQUE", ids: "1", load: upsert},
		} {
			d.Ask("DROP TABLE IF EXISTS dst; CREATE TABLE dst (" + c.columns + ")")
			gate, open := d.closedGate()
			loading := func(label string, more ...object) job {
				var rows []string
				for id := range strings.FieldsSeq(c.ids) {
					rows = append(rows, fmt.Sprintf("SELECT %s AS id, '%s' AS name", id, label))
				}
				from := source("file", "in.db", fields("id integer", "name string"))
				from["query"] = strings.Join(rows, " UNION ALL ")
				if c.session != nil {
					from["commitInterval"] = 1
				}
				return d.loading(from, append(more, c.load)...).under(c.session)
			}
			execute(t, "in.db", "CREATE TABLE IF NOT EXISTS unused (n)")
			first := inBackground(t, loading("first", object{"postSql": gate}))
			d.awaitWaiting(1)
			second := inBackground(t, loading("second"))
			d.awaitWaiting(2)
			open()
			for _, o := range []outcome{first(), second()} {
				require.Equal(t, session.Succeeded, o.Status, "%s: %s", name, o.Error)
			}
			want := slices.Repeat([]string{"second"}, len(strings.Fields(c.ids)))
			assert.Equal(t, strings.Join(want, ";"), d.Ask("SELECT name FROM dst"), name)
		}
	})
}

func TestSlowTruncateLeavesAnOlderSnapshotItsRows(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		d.loading(numbered(t, 3)).succeeds(t)
		reader := d.Another()
		reader.Ask("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
		d.loading(numbered(t, 5), object{"truncate": true}).succeeds(t)
		assert.Equal(t, "3", reader.Ask("SELECT count(*) FROM dst"))
		assert.Equal(t, "5", d.Ask("SELECT count(*) FROM dst"))
	})
}

func TestSlowASnapshotNeverTakesATruncatedTableForEmpty(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		// What a function reads is not locked until it runs.
		d.Ask(`CREATE TABLE src (id int, name text); INSERT INTO src VALUES (1, 'old');
			CREATE FUNCTION hidden() RETURNS TABLE (id int) LANGUAGE plpgsql STABLE
			AS 'BEGIN RETURN QUERY SELECT src.id FROM src; END'`)
		other := d.Another()
		whileReplaced := func(query string) outcome {
			j := selfJoin(d.URL)
			for _, s := range j.Sources {
				delete(s, "table")
				s.with(object{"query": query}, fields("id bigint"))
			}
			other.Ask("BEGIN; TRUNCATE src; INSERT INTO src VALUES (2, 'new')")
			ended := inBackground(t, j)
			d.awaitWaiting(strings.Count(query, "hidden") + 1)
			other.Ask("COMMIT")
			return ended()
		}
		assert.Equal(t, "2\n", whileReplaced("SELECT * FROM src").output)
		assert.Contains(t, whileReplaced("SELECT * FROM hidden()").Error, "table src was truncated or replaced")
	})
}
