//go:build cgo

package database_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/connectors/database/sqlite"
	"github.com/riffle/riffle/session"
)

// many is more rows than a small cache queues in memory.
const many = 40_000

var (
	table      = object{"table": "src"}
	smallCache = object{"cacheSize": "1MB"}
)

func counts(t *testing.T, file string, tables ...string) (all []string) {
	for _, name := range tables {
		all = append(all, ask(t, file, "SELECT count(*) FROM "+name))
	}
	return all
}

func TestAFailedRunChangesNothing(t *testing.T) {
	inNewFolder(t, counting(10)+"CREATE TABLE old (id, name); INSERT INTO old VALUES (0, 'old')")
	before, err := os.ReadFile("in.db")
	require.NoError(t, err)
	job{
		Sources: []object{source("src", "in.db", table,
			object{"preSql": "UPDATE src SET name = 'changed'", "postSql": "DELETE FROM src; SELECT nothing_()"})},
		Targets: []object{
			target("old", "src", "in.db", object{"truncate": true}), target("new", "src", "in.db"),
			target("dst", "src", "out.db"),
		},
	}.fails(t, "src: statement 2 of postSql failed")
	after, err := os.ReadFile("in.db")
	require.NoError(t, err)
	assert.Equal(t, before, after)
	assert.NoFileExists(t, "out.db")
	assert.NoFileExists(t, "out.db-journal")
}

func TestAFailedRunLeavesANewFileToTheRunThatSharesIt(t *testing.T) {
	inNewFolder(t, counting(10))
	for round := range 100 {
		file := fmt.Sprintf("out%d.db", round)
		loading := func(name string, more object) job {
			return job{Sources: []object{source("src", "in.db", table)}, Targets: []object{target(name, "src", file, more)}}
		}
		failing, home := loading("lost", object{"postSql": "SELECT nothing_()"}).parse(t), t.TempDir()
		var failure error
		var other sync.WaitGroup
		other.Go(func() { _, failure = session.Run(t.Context(), failing, session.Options{Home: home}) })
		time.Sleep(time.Duration(round%10) * 200 * time.Microsecond)
		loading("kept", nil).succeeds(t)
		other.Wait()
		require.ErrorContains(t, failure, "postSql")
		require.Equal(t, []string{"10"}, counts(t, file, "kept"))
	}
}

func TestTargetsOfOneFileAreAppliedAsListed(t *testing.T) {
	inNewFolder(t, counting(many))
	require.NoError(t, os.Symlink("out.db", "link.db"))
	note := func(name string) object {
		return object{"table": "dst", "postSql": fmt.Sprintf("INSERT INTO log SELECT '%s', count(*) FROM dst", name)}
	}
	o := job{Sources: []object{source("src", "in.db", table)}, Targets: []object{
		target("c", "src", "out.db", note("c"), object{"preSql": "CREATE TABLE log (name, n)"}),
		target("a", "src", "./out.db", note("a"), smallCache),
		target("b", "src", "link.db", note("b"), smallCache),
	}}.succeeds(t)
	assert.Equal(t, "c|40000;a|80000;b|120000", ask(t, "out.db", "SELECT * FROM log"))
	assert.Equal(t, []string{"c 40000", "a 40000", "b 40000"}, o.commits(t))
}

func TestATargetMayBeTheTableThatIsRead(t *testing.T) {
	for name, settings := range map[string]object{"end": nil, "transaction": byTransaction} {
		t.Run(name, func(t *testing.T) {
			inNewFolder(t, counting(many))
			require.NoError(t, os.Link("in.db", "same.db"))
			job{
				Sources: []object{source("first", "in.db", table, object{"commitInterval": 15000}),
					source("second", "same.db", table)},
				Targets: []object{target("src", "first", "in.db", smallCache, object{"truncate": true}),
					target("again", "second", "in.db", table)},
			}.under(settings).succeeds(t)
			assert.Equal(t, "80000|40000", ask(t, "in.db", "SELECT count(*), count(DISTINCT id) FROM src"))
		})
	}
}

func TestSourcesThatTakeTurnsMayFeedOneJoiner(t *testing.T) {
	inNewFolder(t, counting(many))
	scripted := object{"table": "src", "preSql": "SELECT 1"}
	job{
		Sources: []object{source("detail", "in.db", scripted),
			source("master", "in.db", scripted, object{"select": "id"})},
		Transformations: []object{{"name": "joined", "type": "joiner", "master": "master", "detail": "detail", "on": "id"}},
		Targets:         []object{target("src", "joined", "in.db", smallCache)},
	}.succeeds(t)
	assert.Equal(t, []string{"80000"}, counts(t, "in.db", "src"))
}

func TestASourcesSQLSharesTheTransaction(t *testing.T) {
	inNewFolder(t, counting(4))
	job{
		Sources: []object{
			source("picked", "in.db", fields("id bigint"), object{"table": "picked",
				"preSql":  "CREATE TEMP TABLE picked AS SELECT id FROM src WHERE id > 1; DELETE FROM src WHERE id = 1",
				"postSql": "DELETE FROM src WHERE id IN (SELECT id FROM moved)"}),
			source("plain", "in.db", table),
		},
		Targets: []object{target("moved", "picked", "in.db"), target("seen", "plain", "in.db")},
	}.succeeds(t)
	assert.Equal(t, []string{"0", "3", "4"}, counts(t, "in.db", "src", "moved", "seen"))
}

func TestASourceWithAfterSeesOnlyTheTargetsUpToThose(t *testing.T) {
	for name, settings := range map[string]object{"end": nil, "transaction": byTransaction} {
		t.Run(name, func(t *testing.T) {
			inNewFolder(t, counting(many))
			job{
				Sources: []object{
					source("src", "in.db", table, object{"commitInterval": 15000}),
					source("back", "out.db", object{"table": "stage", "after": "stage"}),
					source("too", "out.db", object{"table": "stage", "after": "stage"}),
				},
				Targets: []object{
					target("stage", "src", "out.db"), target("more", "src", "out.db", object{"table": "stage"}),
					target("dst", "back", "out.db", smallCache), target("other", "too", "out.db"),
				},
			}.under(settings).succeeds(t)
			assert.Equal(t, []string{"80000", "40000", "40000"}, counts(t, "out.db", "stage", "dst", "other"))
		})
	}
}

func TestAnOrderThatCouldNeverFinishIsReported(t *testing.T) {
	inNewFolder(t, counting(1))
	waiting := func(name, file, after string) object {
		return source(name, file, table, fields("id bigint"), object{"after": after})
	}
	assert.Contains(t, job{
		Sources: []object{source("src", "in.db", table), waiting("late", "in.db", "second")},
		Targets: []object{target("first", "late", "out.db"), target("second", "src", "out.db")},
	}.findings(t), "could never finish: first waits for second, which waits for first")
	assert.Contains(t, job{
		Sources: []object{source("src", "in.db", table), waiting("a", "a.db", "toB"), waiting("b", "b.db", "toA")},
		Targets: []object{target("toA", "src", "a.db"), target("toB", "src", "b.db")},
	}.findings(t), "could never finish")
}

func TestADeferredForeignKeyFailsBeforeAnyDatabaseCommits(t *testing.T) {
	inNewFolder(t, counting(3))
	execute(t, "out.db", `CREATE TABLE parent (id INTEGER PRIMARY KEY, name);
		CREATE TABLE child (id REFERENCES parent DEFERRABLE INITIALLY DEFERRED, name);
			INSERT INTO child VALUES (99, 'an old orphan')`)
	j := job{
		Sources: []object{source("src", "in.db", table)},
		Targets: []object{target("dst", "src", "other.db"), target("child", "src", "out.db")},
	}
	j.fails(t, "a deferred FOREIGN KEY of child fails for 3 rows")
	assert.NoFileExists(t, "other.db")
	j.under(byTransaction).fails(t, "out.db refused the commit: FOREIGN KEY constraint failed")
	j.Targets = append(j.Targets, target("parent", "src", "out.db"))
	j.succeeds(t)
	assert.Equal(t, []string{"3", "4"}, counts(t, "out.db", "parent", "child"))
}

func TestTargetsTakeTurnsAndCommitTogether(t *testing.T) {
	inNewFolder(t, counting(5))
	into := object{"table": "dst"}
	o := job{
		Sources: []object{
			source("long", "in.db", table, object{"commitInterval": 2}),
			source("short", "in.db", object{"query": "SELECT -id AS id FROM src LIMIT 1", "commitInterval": 1},
				fields("id bigint")),
		},
		Targets: []object{target("a", "long", "out.db", into), target("b", "short", "out.db", into),
			target("c", "long", "out.db", into)},
	}.under(byTransaction).succeeds(t)
	assert.Equal(t, "1;2;-1;1;2;3;4;3;4;5;5", ask(t, "out.db", "SELECT id FROM dst"))
	assert.Equal(t, []string{"a 2", "b 1", "c 2", "a 2", "c 2", "a 1", "c 1"}, o.commits(t))
}

func TestAFailedRunKeepsExactlyItsCompleteTransactions(t *testing.T) {
	for _, bad := range []int{6001, 7500, 9000} {
		for _, failing := range []string{"src", "a", "b", "c"} {
			t.Run(fmt.Sprint(failing, " at ", bad), func(t *testing.T) {
				inNewFolder(t, counting(10000))
				j := job{Sources: []object{source("src", "in.db", table, object{"commitInterval": 3000})}}
				for _, name := range []string{"a", "b", "c"} {
					j.Targets = append(j.Targets, target(name, "src", "in.db"))
				}
				if failing == "src" {
					execute(t, "in.db", fmt.Sprintf("UPDATE src SET id = 'bad' WHERE id = %d", bad))
				} else {
					execute(t, "in.db", fmt.Sprintf("CREATE TABLE %s (id CHECK (id <> %d), name)", failing, bad))
				}
				j.under(byTransaction).fails(t, failing+": ")
				assert.Equal(t, []string{"6000", "6000", "6000"}, counts(t, "in.db", "a", "b", "c"))
			})
		}
	}
}

func TestNoTargetWaitsForASourceThatNeverStarts(t *testing.T) {
	inNewFolder(t, counting(5)+"UPDATE src SET id = 'bad' WHERE id = 4")
	job{
		Sources: []object{source("src", "in.db", table, object{"commitInterval": 2}),
			source("late", "in.db", table, object{"after": "file"})},
		Targets: []object{{"name": "file", "type": "csv", "input": "src", "path": "out.csv"}, target("dst", "src", "in.db")},
	}.under(byTransaction).fails(t, `"bad" is not a valid bigint`)
	assert.Equal(t, "1;2", ask(t, "in.db", "SELECT id FROM dst"))
}

func TestALockIsWaitedForAndThenReported(t *testing.T) {
	inNewFolder(t, counting(1))
	holder := connect(t, "out.db")
	hold := func(sql string) {
		_, err := holder.Exec(sql)
		assert.NoError(t, err)
	}
	hold("CREATE TABLE dst (id, name); BEGIN EXCLUSIVE")
	released := make(chan struct{})
	time.AfterFunc(50*time.Millisecond, func() {
		hold("COMMIT")
		close(released)
	})
	copying().succeeds(t)
	<-released

	setLockWait(t, 10*time.Millisecond)
	hold("BEGIN IMMEDIATE")
	copying().fails(t, "database is locked; another program has held it")
	hold("COMMIT; BEGIN; SELECT * FROM dst")
	copying().fails(t, "cannot commit", "database is locked")
	hold("COMMIT")
	assert.Equal(t, []string{"1"}, counts(t, "out.db", "dst"))
}

func TestCancellingInterruptsWhatWouldNeverEnd(t *testing.T) {
	inNewFolder(t, counting(1))
	setLockWait(t, time.Hour)
	execute(t, "locked.db", "BEGIN EXCLUSIVE")
	for name, j := range map[string]job{
		"query":            printing(object{"query": endless}, fields("i bigint")),
		"source's postSql": printing(table, object{"postSql": endless}),
		"target's postSql": copying(object{"postSql": "CREATE TABLE never AS " + endless}),
		"target's lock":    copying(object{"connection": "sqlite:locked.db"}),
		"lock at bind":     printing(table, object{"connection": "sqlite:locked.db"}),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(60*time.Millisecond, cancel)
		assert.Equal(t, session.Interrupted, j.runUntil(ctx, t).Status, name)
		assert.NoFileExists(t, "out.db")
	}
}

// setLockWait changes, for one test, how long SQLite's locks are waited for.
func setLockWait(t *testing.T, wait time.Duration) {
	old := sqlite.LockWait
	sqlite.LockWait = wait
	t.Cleanup(func() { sqlite.LockWait = old })
}
