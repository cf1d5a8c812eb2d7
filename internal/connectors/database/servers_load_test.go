//go:build slow && cgo && unix

package database_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/session"
)

func TestSlowARefusedRowIsRejectedAlone(t *testing.T) {
	const plain = "CREATE TABLE dst (id int, name text)"
	onServers(t, everyServer, func(t *testing.T, d db) {
		for name, table := range map[string]string{
			"check":  "CREATE TABLE dst (id int CHECK (id % 3000 <> 0), name text)",
			"unique": "CREATE TABLE dst (id int PRIMARY KEY, name text); INSERT INTO dst (id) VALUES (3000), (6000), (9000)",
			"foreign key": "CREATE TABLE dst (id int PRIMARY KEY, name text, " +
				"up int GENERATED ALWAYS AS (CASE WHEN id % 3000 = 0 THEN id + 1 END) STORED, " +
				"FOREIGN KEY (up) REFERENCES dst (id))",
			"trigger": plain + d.either(`; CREATE OR REPLACE FUNCTION picky() RETURNS trigger LANGUAGE plpgsql
				AS $$ BEGIN RAISE 'not this one'; END $$;
				CREATE TRIGGER picky AFTER INSERT ON dst FOR EACH ROW WHEN (new.id % 3000 = 0) EXECUTE FUNCTION picky()`,
				"; CREATE TRIGGER picky AFTER INSERT ON dst FOR EACH ROW "+
					"IF new.id % 3000 = 0 THEN SIGNAL SQLSTATE '45000'; END IF"),
		} {
			d.Ask("DROP TABLE IF EXISTS dst; " + table)
			var rows strings.Builder
			for id := 1; id <= 9100; id++ {
				fmt.Fprintf(&rows, "%d,%s\n", id, map[bool]string{true: "far too long", false: "short"}[id == 2999 || id == 3001])
			}
			o := d.loading(file(t, rows.String(), "id integer", "name string"), fields("id integer", "name string(9)")).
				under(neverStopping).ends(t, session.Rejected)
			assert.Equal(t, []string{"2999", "3000", "3001", "6000", "9000"}, rejectedIDs(t, o), name)
			assert.Equal(t, "9095|9095", d.Ask("SELECT count(*), count(DISTINCT id) FROM dst WHERE name IS NOT NULL"), name)
			assert.Equal(t, []string{"dst 9095"}, o.commits(t))
		}
	})
}

// SQLite, which applies each row by itself, is the oracle for the servers' bulk ways.
func TestSlowAllModesGiveWhatSQLiteGives(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		for seed, table := range []string{
			"k int NOT NULL, j varchar(5) NOT NULL, v int CHECK (v <> 7), id int, kept int DEFAULT 5, PRIMARY KEY (k, j)",
			"k int NOT NULL, j varchar(5) NOT NULL, v int UNIQUE, id int, kept int NOT NULL DEFAULT 5, PRIMARY KEY (k, j)",
			"k int, j varchar(5), v int CHECK (v % 50 <> 7), id int, kept int DEFAULT 5",
		} {
			for _, mode := range []string{"insert", "upsert", "dataDriven"} {
				random := rand.New(rand.NewPCG(uint64(seed), 1))
				var rows strings.Builder
				for id, flag := 0, 0; id < 1200; id++ {
					if random.IntN(12) == 0 {
						flag = random.IntN(3)
					}
					texts := []string{"a", `b\`, `""`, "a", "c", ""}
					fmt.Fprintf(&rows, "%d,%s,%d,%d,%d\n", random.IntN(150), texts[random.IntN(6)], random.IntN(400), id, flag)
				}
				j := job{
					Sources: []object{file(t, rows.String(), "k integer", "j string", "v integer", "id integer", "flag integer")},
					Transformations: []object{
						{"name": "flagged", "type": "updateStrategy", "input": "file", "expression": "flag", "drop": "flag"},
					},
				}.under(neverStopping)
				properties := object{"mode": mode, "key": "k, j"}
				create := "DROP TABLE IF EXISTS dst; CREATE TABLE dst (" + table + ")"
				d.Ask(create)
				execute(t, "oracle.db", create)
				j.Targets = []object{target("dst", "flagged", "oracle.db", properties)}
				want := j.ends(t, session.Rejected)
				j.Targets = []object{d.target("dst", "flagged", properties)}
				got := j.ends(t, session.Rejected)
				const all = "SELECT * FROM dst ORDER BY id, v"
				require.Equal(t, ask(t, "oracle.db", all), d.Ask(all), "%s into %s", mode, table)
				require.Equal(t, rejectedIDs(t, want), rejectedIDs(t, got))
				assert.Equal(t, misses(want), misses(got))
				warnsOfNoIndex := strings.Contains(fmt.Sprint(got.Warnings), "has no index on k, j")
				assert.Equal(t, seed == 2 && mode != "insert", warnsOfNoIndex, got.Warnings)
			}
		}
	})
}

func TestSlowAnUpdateThatChangesNothingHasMatched(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE TABLE dst (id int PRIMARY KEY, name text); INSERT INTO dst VALUES (1, 'name 1'), (3, 'old')")
		j := d.loading(numbered(t, 3), object{"input": "flagged", "mode": "dataDriven", "key": "id"})
		j.Session = neverStopping
		j.Transformations = []object{{"name": "flagged", "type": "updateStrategy", "input": "file", "expression": "1"}}
		assert.Equal(t, []string{"2"}, rejectedIDs(t, j.ends(t, session.Rejected)))
		if d.isPostgres() {
			d.Ask("CREATE TRIGGER skip BEFORE UPDATE ON dst FOR EACH ROW " +
				"EXECUTE FUNCTION suppress_redundant_updates_trigger()")
			assert.Equal(t, []string{"2"}, rejectedIDs(t, j.ends(t, session.Rejected)))
		}
		assert.Equal(t, "1|name 1;3|name 3", d.Ask("SELECT * FROM dst ORDER BY id"))
	})
}

func misses(o outcome) []string {
	return slices.DeleteFunc(slices.Clone(o.Warnings), func(warning string) bool {
		return !strings.Contains(warning, "matched no row")
	})
}

func TestSlowANewTableKeepsDifferentKeysApart(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		j := d.loading(file(t, "a,1\nA,2\n\"a \",3\ná,4\na,5\n", "k string", "v integer"), object{"mode": "upsert", "key": "k"})
		assert.Empty(t, j.succeeds(t).Warnings)
		assert.Equal(t, "A|2;a |3;á|4;a|5", d.Ask("SELECT * FROM dst ORDER BY v"))
	})
}

func TestSlowViewsAreWritten(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		d.Ask("CREATE TABLE base (id int PRIMARY KEY, name text); " +
			"CREATE VIEW dst AS SELECT * FROM base WHERE id <> 20 WITH CHECK OPTION; INSERT INTO base VALUES (99, 'old')")
		for _, properties := range []object{{"truncate": true}, {"mode": "upsert", "key": "id"}} {
			o := d.loading(numbered(t, 40), properties).under(neverStopping).ends(t, session.Rejected)
			assert.Equal(t, []string{"20"}, rejectedIDs(t, o))
			assert.Equal(t, "39|40", d.Ask("SELECT count(*), max(id) FROM base"))
		}
	})
}

func TestSlowWideRowsAreWritten(t *testing.T) {
	onServers(t, everyServer, func(t *testing.T, d db) {
		var items []string
		for i := range 900 {
			items = append(items, fmt.Sprintf("c%d integer", i))
		}
		for i := range 8 {
			items = append(items, fmt.Sprintf("s%d string(4000)", i))
		}
		d.loading(file(t, strings.Repeat(strings.Repeat("1,", 907)+"1\n", 200), items...)).succeeds(t)
		assert.Equal(t, "200", d.Ask("SELECT sum(c899) FROM dst WHERE s7 = '1'"))
	})
}

func TestSlowPacketsStayWithinTheServersLimit(t *testing.T) {
	onServers(t, "mysql", func(t *testing.T, d db) {
		j := d.loading(numbered(t, 40), object{"input": "long"}).under(neverStopping)
		j.Transformations = []object{{"name": "long", "type": "expression", "input": "file",
			"fields": []object{{"name": "name", "expression": "RPAD('x', DECODE(id, 20, 1048576, 21, 1048400, 300000), 'x')"}}}}
		o := j.ends(t, session.Rejected)
		assert.Equal(t, []string{"20"}, rejectedIDs(t, o))
		assert.Contains(t, o.rejects(t, "dst")[0].Reason, "max_allowed_packet")
		assert.Equal(t, fmt.Sprint(38*300000+1048400), d.Ask("SELECT sum(length(name)) FROM dst"))
	})
}

func TestSlowATableThatCannotRollBackIsWrittenOnlyOnRequest(t *testing.T) {
	onServers(t, "mysql", func(t *testing.T, d db) {
		d.Ask(`CREATE TABLE dst (id int CHECK (id <> 50), name text) ENGINE = MyISAM; INSERT INTO dst VALUES (0, 'old');
			CREATE VIEW inner_view AS SELECT * FROM dst; CREATE VIEW outer_view AS SELECT * FROM inner_view`)
		for _, properties := range []object{{}, {"truncate": true}, {"table": "outer_view"}} {
			d.loading(numbered(t, 3), properties).fails(t, "dst is a MyISAM table", "rollback=optional")
		}
		assert.Equal(t, "0|old", d.Ask("SELECT * FROM dst"))
		willing := object{"connection": d.URL + "?rollback=optional"}
		d.loading(numbered(t, 100), willing).under(neverStopping).ends(t, session.Rejected)
		assert.Equal(t, "100", d.Ask("SELECT count(*) FROM dst"))
	})
}
