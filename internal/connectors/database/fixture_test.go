//go:build cgo

package database_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

// An object is part of a mapping.
type object map[string]any

// A job is a mapping.
type job struct {
	Parameters      []object `json:"parameters,omitempty"`
	Sources         []object `json:"sources"`
	Transformations []object `json:"transformations,omitempty"`
	Targets         []object `json:"targets,omitempty"`
	Session         object   `json:"session,omitempty"`
}

var (
	neverStopping = object{"stopOnErrors": 0}
	byTransaction = object{"commit": "transaction"}
)

func (o object) with(more ...object) object {
	for _, m := range more {
		maps.Copy(o, m)
	}
	return o
}

func source(name, file string, more ...object) object {
	return object{"name": name, "type": "database", "connection": "sqlite:" + file}.with(more...)
}

// target writes the table of its own name.
func target(name, input, file string, more ...object) object {
	return object{"name": name, "type": "database", "input": input, "connection": "sqlite:" + file, "table": name}.with(more...)
}

// fields reads items such as "id bigint".
func fields(items ...string) object {
	var list []object
	for _, item := range items {
		name, kind, _ := strings.Cut(item, " ")
		list = append(list, object{"name": name, "type": kind})
	}
	return object{"fields": list}
}

// printing is the job that writes a source of in.db to standard output.
func printing(more ...object) job {
	shown := object{"name": "shown", "type": "csv", "input": "src", "path": "-"}
	return job{Sources: []object{source("src", "in.db", more...)}, Targets: []object{shown}}
}

// copying is the job that loads table src of in.db into table dst of out.db.
func copying(more ...object) job {
	from := source("src", "in.db", object{"table": "src"})
	return job{Sources: []object{from}, Targets: []object{target("dst", "src", "out.db", more...)}}
}

func (j job) under(settings object) job {
	j.Session = settings
	return j
}

func (j job) parse(t *testing.T) *mapping.Mapping {
	t.Helper()
	text, err := json.Marshal(j)
	require.NoError(t, err)
	m, err := mapping.Parse("job.json", text)
	require.NoError(t, err)
	return m
}

// An outcome is what a run left.
type outcome struct {
	*session.Result
	output string
}

func (j job) runUntil(ctx context.Context, t *testing.T) outcome {
	t.Helper()
	var output bytes.Buffer
	result, _ := session.Run(ctx, j.parse(t), session.Options{Home: "home", Stdout: &output})
	return outcome{result, output.String()}
}

func (j job) ends(t *testing.T, status session.Status) outcome {
	t.Helper()
	o := j.runUntil(t.Context(), t)
	require.Equal(t, status, o.Status, o.Error)
	return o
}

func (j job) succeeds(t *testing.T) outcome {
	t.Helper()
	return j.ends(t, session.Succeeded)
}

func (j job) fails(t *testing.T, parts ...string) {
	t.Helper()
	o := j.ends(t, session.Failed)
	for _, part := range parts {
		require.Contains(t, o.Error, part)
	}
}

func (j job) findings(t *testing.T) string {
	t.Helper()
	var messages []string
	for _, f := range session.Validate(t.Context(), j.parse(t), session.Options{Home: "home", Stdout: &bytes.Buffer{}}) {
		messages = append(messages, f.Message)
	}
	return strings.Join(messages, "\n")
}

// A line is one of the session log, or of a reject file.
type line struct {
	Event, Node, Field, Reason, Target string
	Rows                               int
	Row                                map[string]string
}

func readLines(t *testing.T, path string) (lines []line) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for one := range bytes.Lines(text) {
		var l line
		require.NoError(t, json.Unmarshal(one, &l))
		lines = append(lines, l)
	}
	return lines
}

func (o outcome) rejects(t *testing.T, node string) []line {
	return readLines(t, o.Rejects+"/"+node+".reasons.jsonl")
}

// commits lists the log's commits, each as "node rows".
func (o outcome) commits(t *testing.T) (commits []string) {
	for _, l := range readLines(t, o.Log) {
		if l.Event == "target.commit" {
			commits = append(commits, fmt.Sprint(l.Node, " ", l.Rows))
		}
	}
	return commits
}

// inNewFolder moves the test to an empty folder, and runs SQL on in.db there.
func inNewFolder(t *testing.T, sql string) {
	t.Chdir(t.TempDir())
	execute(t, "in.db", sql)
}

// counting is SQL that makes a table src with the ids from 1 to n.
func counting(n int) string {
	return fmt.Sprintf(`CREATE TABLE src (id INTEGER, name TEXT);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < %d)
			INSERT INTO src SELECT i, 'name ' || i FROM n;`, n)
}

func connect(t *testing.T, file string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite3", file+"?_sync=0")
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func execute(t *testing.T, file, sql string) {
	t.Helper()
	_, err := connect(t, file).Exec(sql)
	require.NoError(t, err)
}

// ask returns a query's rows, with bars between the values and semicolons between the rows.
func ask(t *testing.T, file, query string) string {
	t.Helper()
	rows, err := connect(t, file).Query(query)
	require.NoError(t, err)
	names, err := rows.Columns()
	require.NoError(t, err)
	var lines []string
	for rows.Next() {
		values, pointers := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			pointers[i] = &values[i]
		}
		require.NoError(t, rows.Scan(pointers...))
		texts := make([]string, len(names))
		for i, v := range values {
			texts[i] = v.String
			if !v.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	require.NoError(t, rows.Err())
	return strings.Join(lines, ";")
}
