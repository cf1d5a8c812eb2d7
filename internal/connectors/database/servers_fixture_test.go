//go:build slow && cgo && unix

package database_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/servertest"
)

func TestMain(m *testing.M) {
	defer servertest.StopAll()
	m.Run()
}

// A db is a database on a server, as the tests use it.
type db struct {
	*servertest.Database
	t *testing.T
}

func (d db) isPostgres() bool { return d.Server == servertest.Postgres }

// either picks what is written differently for PostgreSQL and for MySQL.
func (d db) either(postgres, mysql string) string {
	if d.isPostgres() {
		return postgres
	}
	return mysql
}

// onServers runs a test in a new folder, with a new database, on each server of that scheme or on all.
func onServers(t *testing.T, scheme string, test func(t *testing.T, d db)) {
	for _, s := range servertest.All() {
		if scheme == everyServer || scheme == s.Scheme {
			t.Run(s.Name, func(t *testing.T) {
				t.Chdir(t.TempDir())
				test(t, db{s.NewDatabase(t), t})
			})
		}
	}
}

const everyServer = ""

func (d db) at() object { return object{"connection": d.URL} }

func (d db) source(name string, more ...object) object {
	return source(name, "", d.at(), object{"table": name}).with(more...)
}

func (d db) query(sql string, more ...object) job {
	return printing(append([]object{d.at(), {"query": sql}}, more...)...)
}

func (d db) target(name, input string, more ...object) object {
	return target(name, input, "", d.at()).with(more...)
}

// file writes a CSV file, whose header is made of the fields, and returns its source.
func file(t *testing.T, rows string, items ...string) object {
	var names []string
	for _, item := range items {
		names = append(names, strings.Fields(item)[0])
	}
	require.NoError(t, os.WriteFile("in.csv", []byte(strings.Join(names, ",")+"\n"+rows), 0o666))
	return object{"name": "file", "type": "csv", "path": "in.csv"}.with(fields(items...))
}

// numbered is a file with the ids from 1 to n, and a name for each.
func numbered(t *testing.T, n int) object {
	var rows strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&rows, "%d,name %[1]d\n", i)
	}
	return file(t, rows.String(), "id integer", "name string")
}

// loading is the job that loads a file into table dst.
func (d db) loading(from object, more ...object) job {
	return job{Sources: []object{from}, Targets: []object{d.target("dst", "file", more...)}}
}

func (d db) tables() string {
	schema := d.either("'public'", "DATABASE()")
	return d.Ask("SELECT table_name FROM information_schema.tables WHERE table_schema = " + schema + " ORDER BY 1")
}

func rejectedIDs(t *testing.T, o outcome) (ids []string) {
	for _, l := range o.rejects(t, "dst") {
		ids = append(ids, l.Row["id"])
	}
	return ids
}
