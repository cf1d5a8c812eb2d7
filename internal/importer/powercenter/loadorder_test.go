package powercenter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// twoTargets runs a mapping in which two instances of one table each get every row.
func twoTargets(t *testing.T, changes ...string) *trial {
	t.Helper()
	return try(t, fixture(t, "two-targets.xml", changes...), nil).connect(`
		CREATE TABLE members (id INTEGER, active BOOLEAN, tag TEXT);
		INSERT INTO members VALUES (1, 1, 'a'), (2, 0, 'b'), (3, NULL, NULL);
		CREATE TABLE copies (id INTEGER, flag TEXT, active BOOLEAN, tag TEXT, spare TEXT);
		INSERT INTO copies (id) VALUES (9)`, "Club")
}

func TestTargetsOfOneTurnArePreparedBeforeAnyRows(t *testing.T) {
	const first, second = `<ATTRIBUTE NAME="first" VALUE=""/>`, `<ATTRIBUTE NAME="second" VALUE=""/>`
	with := func(name, value string) string { return `<ATTRIBUTE ` + attribute(name, value) + `/>` }
	truncate := with("Truncate target table option", "YES")
	for _, c := range []struct {
		changes []string
		want    string
	}{
		{nil, "9 1 2 3 1 2 3"},
		{[]string{first, truncate, second, truncate}, "1 2 3 1 2 3"},
		{[]string{second, truncate}, "1 2 3 1 2 3"},
		{[]string{first, with("Pre SQL", "INSERT INTO copies (id) VALUES (7)"),
			second, with("Pre SQL", "UPDATE copies SET id = -id")}, "-9 -7 1 2 3 1 2 3"},
		{[]string{first, with("Post SQL", "DELETE FROM copies WHERE id = 2")}, "9 1 3 1 3"},
		{[]string{second, truncate, `ORDER="1" TARGETINSTANCE="second"`, `ORDER="2" TARGETINSTANCE="second"`}, "1 2 3"},
	} {
		x := twoTargets(t, c.changes...).run(0)
		assert.Equal(t, c.want, x.ask("SELECT group_concat(id, ' ' ORDER BY rowid) FROM copies"), c.changes)
	}
	x := twoTargets(t, second, with("Target Table Name", "main.copies2")+with("Pre SQL", "DROP TABLE IF EXISTS copies2"))
	assert.Regexp(t, `"main.copies2",\s+"preSql"`, x.read("jobs/"+x.imported().Mappings[0].File),
		"what concerns one target stays with it")
	warnings := func(changes ...string) string {
		return strings.Join(twoTargets(t, changes...).imported().Mappings[0].Warnings, "\n")
	}
	assert.Empty(t, warnings(second, truncate))
	assert.Contains(t, warnings(second, with("Pre SQL", "DELETE FROM club.Members;")),
		"members reads members as it was before the truncation or pre SQL of second")
	assert.Contains(t, warnings(second, with("Pre SQL", "DROP TABLE old"),
		"</SESSION>", with("On Pre-Post SQL error", "Continue")+"</SESSION>"),
		"an error in the Pre SQL of second fails the run")
}

func TestColumnTypesOfAVendor(t *testing.T) {
	const rows = "SELECT group_concat(format('%s/%s/%s', flag, active, tag), ' ' ORDER BY id) " +
		"FROM copies WHERE rowid BETWEEN 2 AND 4"
	assert.Equal(t, "T/1/a F/0/b //", twoTargets(t).run(0).ask(rows), "a bit is T or F, and an unknown type is its port's")
	x := twoTargets(t, `NAME="tag" DATATYPE="sql_variant"`, `NAME="tag" DATATYPE="time"`,
		`NAME="tag" DATATYPE="string"`, `NAME="tag" DATATYPE="date/time"`)
	assert.Contains(t, x.refusal(), `data type "time" (members.tag)`)
}
