package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/testkit/model"
	"github.com/riffle/riffle/mapping"
)

// requireDeclared holds a line of a log against the list of events, from which the manual is made.
func requireDeclared(t *testing.T, line LogLine) {
	i := slices.IndexFunc(sessionlog.Events, func(e *sessionlog.Event) bool { return e.Name == line["event"] })
	require.GreaterOrEqual(t, i, 0, "the event of %v is not declared", line)
	common := []string{"time", "level", "msg", "event", "node", "partition"}
	for name := range line {
		if !slices.Contains(common, name) && !slices.Contains(sessionlog.Events[i].Fields, name) {
			require.FailNow(t, "a field is not declared", "%s in %v", name, line)
		}
	}
}

// An Outcome is all that a run left behind.
type Outcome struct {
	*run.Result
	t   *testing.T
	Err error
	// Files holds the text of each file in the folder of targets, by name.
	Files map[string]string
	Lines []LogLine
}

// A LogLine is one line of a session log, as encoding/json reads it.
type LogLine map[string]any

// Number returns a field that is a whole number.
func (l LogLine) Number(name string) int64 { return int64(l[name].(float64)) }

// ParseMapping requires that the text is well formed.
func ParseMapping(t *testing.T, text string) *mapping.Mapping {
	m, err := mapping.Parse("test.json", []byte(text))
	require.NoError(t, err, text)
	return m
}

// RunText runs a mapping, and requires that it leaves its budget and its work directories empty.
func RunText(ctx context.Context, t *testing.T, text string, options run.Options) Outcome {
	t.Helper()
	o := Outcome{t: t}
	var held int64
	options.Tuning.Ended = func(bytes int64) { held = bytes }
	o.Result, o.Err = run.Run(ctx, ParseMapping(t, text), options)
	require.Zero(t, held, "the budget is not back to zero, after the error %v", o.Err)
	o.Files = ReadFolder(t, options.TargetDirectory)
	for _, dir := range options.WorkDirectories {
		left, _ := os.ReadDir(dir)
		require.Empty(t, left, "scratch files are left, after the error %v", o.Err)
	}
	if o.Log != "" {
		data, err := os.ReadFile(o.Log)
		require.NoError(t, err)
		for text := range bytes.Lines(data) {
			var line LogLine
			require.NoError(t, json.Unmarshal(text, &line))
			requireDeclared(t, line)
			o.Lines = append(o.Lines, line)
		}
	}
	return o
}

// ReadFolder returns the text of each file, by name.
func ReadFolder(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

// Output returns the text of the target that Job.Target made for an input.
func (o Outcome) Output(input string) string {
	o.t.Helper()
	require.Contains(o.t, o.Files, input+".csv")
	return o.Files[input+".csv"]
}

// Rows returns the rows of Output, without the header.
func (o Outcome) Rows(input string) []model.Row { return model.ParseCSV(o.Output(input))[1:] }

// Node returns a node's totals.
func (o Outcome) Node(name string) run.NodeResult {
	o.t.Helper()
	for _, n := range o.Nodes {
		if n.Name == name {
			return n
		}
	}
	require.FailNow(o.t, "no such node", name)
	return run.NodeResult{}
}

// Events returns the lines of the log whose event begins with prefix.
func (o Outcome) Events(prefix string) (lines []LogLine) {
	for _, line := range o.Lines {
		if strings.HasPrefix(line["event"].(string), prefix) {
			lines = append(lines, line)
		}
	}
	return lines
}

// RequireSameText shows only the first line that differs.
func RequireSameText(t *testing.T, want, got string, message ...any) {
	t.Helper()
	if want == got {
		return
	}
	wanted := append(strings.SplitAfter(want, "\n"), "")
	found := append(strings.SplitAfter(got, "\n"), "")
	i := 0
	for wanted[i] == found[i] {
		i++
	}
	require.FailNow(t, fmt.Sprintf("line %d differs (%d lines wanted, %d found)\nwant %q\ngot  %q",
		i+1, len(wanted)-2, len(found)-2, cmp.Or(wanted[i], "the end"), cmp.Or(found[i], "the end")), message...)
}

// RequireSameRows is RequireSameText for rows.
func RequireSameRows(t *testing.T, want, got []model.Row, message ...any) {
	t.Helper()
	RequireSameText(t, model.FormatCSV(want), model.FormatCSV(got), message...)
}

// Tasks returns the number of tasks in each stage on Spark.
func (o Outcome) Tasks() (each []int64) {
	for _, line := range o.Events("spark.stage") {
		each = append(each, line.Number("tasks"))
	}
	return each
}
