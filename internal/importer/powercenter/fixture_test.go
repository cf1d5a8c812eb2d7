package powercenter

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/session"
)

var fixtures, _ = filepath.Abs("../../../testdata/powercenter")

type texts = map[string]string

// fixture returns an export's text, with each pair of an old and a new text replaced once.
func fixture(t testing.TB, name string, changes ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(fixtures, name))
	require.NoError(t, err)
	text := string(content)
	for i := 0; i < len(changes); i += 2 {
		require.Contains(t, text, changes[i])
		text = strings.Replace(text, changes[i], changes[i+1], 1)
	}
	return text
}

// A trial runs exports in a folder of its own.
type trial struct {
	*testing.T
	exports []string
	Session string
	session.Options
}

// try moves the test to a new folder that holds the files, and the export as export.xml.
func try(t *testing.T, export string, files texts) *trial {
	t.Helper()
	filestest.InFolder(t, files)
	x := &trial{T: t, exports: []string{"export.xml"}, Options: session.Options{Home: t.TempDir()}}
	x.write("export.xml", export)
	return x
}

func (x *trial) write(name, content string) {
	x.Helper()
	require.NoError(x, os.WriteFile(name, []byte(content), 0o666))
}

func (x *trial) read(name string) string {
	x.Helper()
	content, err := os.ReadFile(name)
	require.NoError(x, err)
	return string(content)
}

func (x *trial) load(wanted jobfile.Selection) []jobfile.Job {
	return jobfile.Load(x.Context(), x.exports, wanted, []jobfile.Importer{Importer{}})
}

// attempt runs the jobs until one cannot be, and counts the rejected rows.
func (x *trial) attempt() (rejected int64, err error) {
	for _, j := range x.load(jobfile.Selection{Session: x.Session}) {
		if j.Err != nil {
			return rejected, j.Err
		}
		options := x.Options
		options.Parameters = texts{}
		for name, value := range x.Parameters {
			if resolve.Declares(j.Mapping, name) {
				options.Parameters[name] = value
			}
		}
		result, err := session.Run(x.Context(), j.Mapping, options)
		if err != nil {
			return rejected, err
		}
		for _, n := range result.Nodes {
			rejected += n.Rejected
		}
	}
	return rejected, nil
}

func (x *trial) run(rejects int64) *trial {
	x.Helper()
	rejected, err := x.attempt()
	require.NoError(x, err)
	require.Equal(x, rejects, rejected, "rejected rows")
	return x
}

func (x *trial) refusal() string {
	x.Helper()
	_, err := x.attempt()
	require.Error(x, err)
	return err.Error()
}

// imported returns the assessment, and writes what is ready to jobs.
func (x *trial) imported() *Project {
	x.Helper()
	project, err := Import(x.Context(), x.exports, "jobs")
	require.NoError(x, err)
	require.NoError(x, project.Write("jobs", true))
	return project
}

// connect has those connections stand for test.db, which it fills.
func (x *trial) connect(statements string, connections ...string) *trial {
	x.Helper()
	x.Parameters = texts{}
	for _, name := range connections {
		x.Parameters[name] = "sqlite:test.db"
	}
	db, err := sql.Open("sqlite3", "test.db")
	require.NoError(x, err)
	_, err = db.ExecContext(x.Context(), statements)
	require.NoError(x, err)
	require.NoError(x, db.Close())
	return x
}

// ask returns the one text that a query of test.db gives.
func (x *trial) ask(query string) (answer string) {
	x.Helper()
	db, err := sql.Open("sqlite3", "test.db")
	require.NoError(x, err)
	require.NoError(x, db.QueryRowContext(x.Context(), query).Scan(&answer))
	require.NoError(x, db.Close())
	return answer
}
