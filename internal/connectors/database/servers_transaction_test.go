//go:build slow && cgo && unix

package database_test

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/servertest"
	"github.com/riffle/riffle/session"
)

func TestSlowAFailedRunChangesNothing(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE TABLE old (id int, name text); INSERT INTO old VALUES (0, 'old'); CREATE TABLE notes (n int)")
		j := job{Sources: []object{numbered(t, 100)}, Targets: []object{
			d.target("old", "file", object{"truncate": true, "preSql": "INSERT INTO notes VALUES (1)"}),
			d.target("made", "file", object{"postSql": "INSERT INTO notes SELECT count(*) FROM made; SELECT * FROM nowhere"}),
		}}
		j.fails(t, "statement 2 of postSql failed", "nowhere")
		assert.Equal(t, "notes;old", d.tables())
		assert.Equal(t, "0|old|0", d.Ask("SELECT id, name, (SELECT count(*) FROM notes) FROM old"))

		j.Targets[1]["postSql"] = "INSERT INTO notes SELECT count(*) FROM made"
		j.succeeds(t)
		assert.Equal(t, "100|101", d.Ask("SELECT count(*), (SELECT sum(n) FROM notes) FROM old"))
	})
}

func TestSlowSourcesSeeTheDataAsBeforeOrAfter(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.loading(numbered(t, many), object{"table": "src"}).succeeds(t)
		respelt := object{"connection": strings.Replace(d.URL, "127.0.0.1", "localhost", 1)}
		job{
			Sources: []object{
				d.source("src"), d.source("before", table, object{"connection": d.URL + "?connect_timeout=9&lock_timeout=9s"}),
				d.source("later", table, object{"after": "again"}), d.source("made", object{"after": "made1", "table": "made1"}),
				d.source("picked", fields("id integer"),
					object{"preSql": "CREATE TEMPORARY TABLE picked AS SELECT id FROM src WHERE id < 4"}),
			},
			Targets: []object{
				d.target("emptied", "src", table, smallCache, object{"truncate": true}),
				d.target("again", "before", table, respelt),
				d.target("made1", "later"), d.target("made2", "made"), d.target("made3", "picked"),
			},
		}.succeeds(t)
		assert.Equal(t, "80000|80000|3",
			d.Ask("SELECT count(*), (SELECT count(*) FROM made2), (SELECT count(*) FROM made3) FROM src"))
	})
}

func TestSlowAFailedRunKeepsExactlyItsCompleteTransactions(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE TABLE dst (id int CHECK (id <> 7500), name text)")
		job{
			Sources: []object{numbered(t, 10000).with(object{"commitInterval": 3000})},
			Targets: []object{d.target("made", "file"), d.target("dst", "file")},
		}.under(byTransaction).fails(t, "refused the row")
		assert.Equal(t, "6000|6000", d.Ask("SELECT count(*), (SELECT count(*) FROM made) FROM dst"))
	})
}

func TestSlowTruncateKeepsForeignKeys(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask(`CREATE TABLE dst (id int PRIMARY KEY, name text);
			CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES dst (id));
			INSERT INTO dst VALUES (9, 'old'); INSERT INTO child VALUES (9)`)
		d.loading(numbered(t, 2), object{"truncate": true}).fails(t, "delete in preSql the rows that refer to it")
		d.loading(numbered(t, 2), object{"truncate": true, "preSql": "DELETE FROM child"}).succeeds(t)
		assert.Equal(t, "1;2", d.Ask("SELECT id FROM dst ORDER BY id"))
	})
}

func TestSlowADeferredConstraintFailsBeforeAnyDatabaseCommits(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		d.Ask("CREATE TABLE parent (id int PRIMARY KEY, name text); " +
			"CREATE TABLE child (id int REFERENCES parent INITIALLY DEFERRED, name text)")
		j := job{
			Sources: []object{numbered(t, 3)},
			Targets: []object{target("dst", "file", "other.db"), d.target("child", "file")},
		}
		j.fails(t, "a deferred constraint fails", "Key (id)=(1)")
		assert.NoFileExists(t, "other.db")
		j.under(byTransaction).fails(t, "refused the commit")
		j.Targets = append(j.Targets, d.target("parent", "file",
			object{"postSql": "DO $$ BEGIN UPDATE child SET name = 'x'; DELETE FROM child WHERE id = 3; END $$"}))
		j.succeeds(t)
		assert.Equal(t, "1|x;2|x", d.Ask("SELECT * FROM child ORDER BY id"))
	})
}

func TestSlowARoutineThatCommitsIsNoticed(t *testing.T) {
	onServers(t, "mysql", func(t *testing.T, d db) {
		d.Ask("CREATE TABLE dst (id int, name text); CREATE PROCEDURE wipe() TRUNCATE dst; " +
			"CREATE PROCEDURE note() BEGIN SELECT 1; INSERT INTO dst VALUES (0, ''); END")
		d.loading(numbered(t, 2), object{"preSql": "CALL wipe()"}).fails(t, "ended the run's transaction")
		d.loading(numbered(t, 2), object{"preSql": "CALL note()"}).succeeds(t)
		assert.Equal(t, "3", d.Ask("SELECT count(*) FROM dst"))
	})
}

// running counts the other sessions that are at work in the database.
func (d db) running() string {
	return d.Ask(d.either("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "+
		"AND application_name = 'riffle' AND wait_event IN ('PgSleep', 'transactionid')",
		"SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() "+
			"AND (info LIKE '%sleep(%' OR info LIKE 'INSERT INTO `dst`%')"))
}

func (d db) awaitRunning(count string) {
	for deadline := time.Now().Add(time.Minute); d.running() != count; time.Sleep(20 * time.Millisecond) {
		require.True(d.t, time.Now().Before(deadline), "there are never %s sessions at work", count)
	}
}

func TestSlowAnInterruptEndsTheWorkOnTheServer(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		sleep := d.either("SELECT pg_sleep(3600)::text AS v", "SELECT sleep(3600) AS v")
		d.Ask("CREATE TABLE dst (id int PRIMARY KEY, name text)")
		holder := d.Another()
		holder.Ask("BEGIN; INSERT INTO dst VALUES (2, 'held')")
		for name, j := range map[string]job{
			"query":   d.query(sleep, fields("v string")),
			"postSql": d.loading(numbered(t, 3), object{"table": "made", "postSql": sleep}),
			"lock":    d.loading(numbered(t, 3), object{"connection": d.URL + "?lock_timeout=3600s"}),
		} {
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan outcome)
			go func() { ended <- j.runUntil(ctx, t) }()
			d.awaitRunning("1")
			cancel()
			assert.Equal(t, session.Interrupted, (<-ended).Status, name)
			d.awaitRunning("0")
			assert.Equal(t, "dst", d.tables(), name)
		}
		d.loading(numbered(t, 3), object{"connection": d.URL + "?lock_timeout=1s"}).under(neverStopping).
			fails(t, "another transaction holds a lock")
		holder.Ask("ROLLBACK")
		assert.Equal(t, "0", d.Ask("SELECT count(*) FROM dst"))
	})
}

func TestSlowRowsAreReadAsTheyCome(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.loading(numbered(t, 1000)).succeeds(t)
		// The run can end only by looking at the first of these million million rows before the rest.
		d.query("SELECT a.name FROM dst a, dst b, dst c, dst e", fields("name bigint")).fails(t, "is not a valid bigint")
	})
}

func TestSlowALostConnectionFailsTheRun(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		kill := d.either("SELECT pg_terminate_backend(pg_backend_pid())", "KILL CONNECTION_ID(); SELECT 1")
		d.loading(numbered(t, 3), object{"postSql": kill}).fails(t, "postSql failed")
		assert.Empty(t, d.tables())
	})
}

func TestSlowFaultsOfAConnectionShowNoPassword(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		u, err := url.Parse(d.URL)
		require.NoError(t, err)
		// It accepts connections, and never answers.
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer func() { assert.NoError(t, silent.Close()) }()
		at := func(password, rest string) object {
			return object{"connection": fmt.Sprintf("%s://riffle:%s@%s", d.Scheme, password, rest)}
		}
		d.loading(numbered(t, 1), at(servertest.Password, u.Host+u.Path)).succeeds(t)
		for cure, connection := range map[string]object{
			"check the user and the password":    at("s3same%21", u.Host+u.Path),
			"correct its name in the connection": at(servertest.Password, u.Host+"/nothing"),
			"check the host and the port":        at(servertest.Password, silent.Addr().String()+"/shop?connect_timeout=1"),
			d.either("sslmode", "check tls"): at(servertest.Password,
				u.Host+u.Path+d.either("?sslmode=require", "?tls=true")),
		} {
			o := d.loading(numbered(t, 1), connection).ends(t, session.Failed)
			assert.Contains(t, o.Error, cure)
			assert.NotContains(t, o.Error, "s3same")
		}
		home := os.DirFS("home")
		require.NoError(t, fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var text []byte
				text, err = fs.ReadFile(home, path)
				assert.NotContains(t, string(text), "s3same")
			}
			return err
		}))
	})
}

func TestSlowAQueryChangesNothing(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.loading(numbered(t, 3)).succeeds(t)
		d.Ask(d.either("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM dst RETURNING 1'",
			"CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM dst; RETURN 1; END"))
		d.query("SELECT wipe() AS v", fields("v integer")).fails(t, "a source's query cannot write")
		assert.Contains(t, d.query("SELECT nam FROM dst").findings(t), "nam")
		assert.Equal(t, "3", d.Ask("SELECT count(*) FROM dst"))
	})
}
