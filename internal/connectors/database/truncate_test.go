//go:build cgo

package database_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A site is an empty database of any product.
type site struct {
	connection string
	run        func(sql string)
	ask        func(query string) string
}

// truncating is the job that loads each table, in that order, with rows that refer to row 2 by column up.
func (s site) truncating(t *testing.T, tables ...string) job {
	require.NoError(t, os.WriteFile("tree.csv", []byte("id,up\n2,2\n3,2\n"), 0o666))
	tree := object{"name": "file", "type": "csv", "path": "tree.csv"}
	j := job{Sources: []object{tree.with(fields("id integer", "up integer"))}}
	for _, name := range tables {
		j.Targets = append(j.Targets, target(name, "file", "", object{"connection": s.connection, "truncate": true}))
	}
	return j
}

// chain makes tables that each refer to the one before by a rule, and each hold row 1.
func (s site) chain(rule string, tables ...string) {
	for i, name := range tables {
		key := ""
		if i > 0 {
			key = fmt.Sprintf(", FOREIGN KEY (up) REFERENCES %s (id) ON DELETE %s", tables[i-1], rule)
		}
		s.run(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, up int%s); INSERT INTO %[1]s VALUES (1, 1)", name, key))
	}
}

func (s site) holds(t *testing.T, rows string, tables ...string) {
	t.Helper()
	for _, name := range tables {
		assert.Equal(t, rows, s.ask("SELECT id, up FROM "+name+" ORDER BY id"), name)
	}
}

const oldRows, newRows = "1|1", "2|2;3|2"

var deleteRules = []string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL"}

var truncations = map[string]func(*testing.T, site){
	"chains": func(t *testing.T, s site) {
		for i, rule := range deleteRules {
			tables := strings.Fields(fmt.Sprintf("a%d b%[1]d c%[1]d", i))
			s.chain(rule, tables...)
			for _, settings := range []object{nil, byTransaction} {
				s.truncating(t, tables...).under(settings).succeeds(t)
				s.holds(t, newRows, tables...)
			}
		}
	},
	"child first": func(t *testing.T, s site) {
		for i, rule := range deleteRules {
			parent, child := fmt.Sprint("a", i), fmt.Sprint("b", i)
			s.chain(rule, parent, child)
			for _, settings := range []object{neverStopping, byTransaction} {
				s.truncating(t, child, parent).under(settings).fails(t, "list the target "+parent+" before "+child)
				s.holds(t, oldRows, parent, child)
			}
		}
	},
	"cascade to a loaded table": func(t *testing.T, s site) {
		s.chain("CASCADE", "a", "b")
		s.run(`CREATE TABLE c (id int, up int, b int DEFAULT 1, FOREIGN KEY (b) REFERENCES b (id) ON DELETE CASCADE)`)
		s.truncating(t, "c", "a").fails(t, "list the target a before c")
		s.holds(t, oldRows, "a", "b")
	},
	"cascade to a table that refuses": func(t *testing.T, s site) {
		s.chain("CASCADE", "a", "b")
		s.run(`CREATE TABLE c (id int, up int, b int, FOREIGN KEY (b) REFERENCES b (id));
			INSERT INTO c VALUES (1, 1, 1)`)
		s.truncating(t, "a", "c").succeeds(t)
		s.holds(t, newRows, "a", "c")
	},
	"trees": func(t *testing.T, s site) {
		for i, up := range []string{"int", "int NOT NULL"} {
			for k, rule := range deleteRules[:3] {
				name := fmt.Sprint("tree", i, "_", k)
				rows := "(1, 1)"
				for id := 2; id < 50; id++ {
					rows += fmt.Sprintf("; INSERT INTO %s VALUES (%d, %d)", name, id, id-1)
				}
				s.run(fmt.Sprintf(`CREATE TABLE %s (id int PRIMARY KEY, up %s,
					FOREIGN KEY (up) REFERENCES %[1]s (id) ON DELETE %[3]s);
					INSERT INTO %[1]s VALUES %[4]s`, name, up, rule, rows))
				s.truncating(t, name).succeeds(t)
				s.holds(t, newRows, name)
			}
		}
	},
	"ring": func(t *testing.T, s site) {
		s.chain("NO ACTION", "a", "b")
		if strings.HasPrefix(s.connection, "sqlite") {
			s.run("ALTER TABLE a ADD boss int REFERENCES b (id)")
		} else {
			s.run("ALTER TABLE a ADD boss int, ADD FOREIGN KEY (boss) REFERENCES b (id)")
		}
		s.run("UPDATE a SET boss = 1")
		s.truncating(t, "a", "b").succeeds(t)
		s.holds(t, newRows, "a", "b")
	},
	"two targets on a table": func(t *testing.T, s site) {
		s.chain("NO ACTION", "a", "b")
		j := s.truncating(t, "a", "b", "more")
		j.Transformations = []object{{"name": "moved", "type": "expression", "input": "file",
			"fields": []object{{"name": "id", "expression": "id + 10"}}}}
		j.Targets[2].with(object{"input": "moved", "table": "b", "truncate": false})
		j.succeeds(t)
		s.holds(t, newRows+";12|2;13|2", "b")
	},
	"readers of the old rows": func(t *testing.T, s site) {
		s.chain("NO ACTION", "a", "b")
		s.run("CREATE TABLE kept (id int, up int); CREATE VIEW seen AS SELECT * FROM b")
		const keep = "INSERT INTO kept SELECT * FROM b"
		j := s.truncating(t, "a", "b")
		j.Targets[0]["postSql"] = keep
		j.fails(t, "a may read its old rows")

		j = s.truncating(t, "a", "b")
		j.Targets[1]["preSql"] = "INSERT INTO kept SELECT * FROM seen"
		j.fails(t, "the preSql of b may read its old rows")

		j = s.truncating(t, "a", "b")
		j.Sources = append(j.Sources, source("old", "", object{"connection": s.connection, "table": "b", "after": "a"}))
		j.Targets = append(j.Targets, target("kept", "old", "", object{"connection": s.connection}))
		j.fails(t, "old may read its old rows")
		s.holds(t, oldRows, "a", "b")

		j = s.truncating(t, "a", "b")
		j.Targets[1]["preSql"] = keep
		j.succeeds(t)
		s.holds(t, oldRows, "kept")

		j.Targets[1]["preSql"] = "DELETE FROM b; INSERT INTO kept SELECT * FROM a"
		j.succeeds(t)
		s.holds(t, oldRows+";"+newRows, "kept")
	},
}

func sqliteSite(t *testing.T) site {
	t.Chdir(t.TempDir())
	return site{
		connection: "sqlite:out.db",
		run:        func(sql string) { execute(t, "out.db", sql) },
		ask:        func(query string) string { return ask(t, "out.db", query) },
	}
}

func TestTruncationFollowsForeignKeys(t *testing.T) {
	for name, test := range truncations {
		t.Run(name, func(t *testing.T) { test(t, sqliteSite(t)) })
	}
}

func TestADeferredKeyAllowsEitherOrder(t *testing.T) {
	s := sqliteSite(t)
	s.chain("NO ACTION DEFERRABLE INITIALLY DEFERRED", "a", "b")
	s.truncating(t, "b", "a").succeeds(t)
	s.truncating(t, "a", "b").succeeds(t)

	s.run(`CREATE TABLE c (id int REFERENCES b DEFERRABLE INITIALLY DEFERRED, up int REFERENCES "A");
		INSERT INTO c VALUES (2, 2)`)
	s.truncating(t, "a", "c", "b").succeeds(t)
	s.holds(t, newRows, "a", "b", "c")
}
