// Package formattest tests a file format against CSV. Like package filestest, it
// works in the current directory.
package formattest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

// Format is a type of source and target. Its methods take JSON properties without
// the braces, and a path left out is "data".
type Format string

// NeverStopping is the session in which row errors do not end the run.
const NeverStopping = `"stopOnErrors": 0`

func (f Format) node(properties string) string {
	node := []string{fmt.Sprintf(`"type": %q`, f)}
	if properties != "" {
		node = append(node, properties)
	}
	if !strings.Contains(properties, `"path":`) {
		node = append(node, `"path": "data"`)
	}
	return strings.Join(node, ", ")
}

func run(t testing.TB, source, target, stdin string, session []string) filestest.Outcome {
	t.Helper()
	const text = `{"session": {%s}, "sources": [{"name": "in", %s}], "targets": [{"name": "out", "input": "in", %s}]}`
	return filestest.Run(t, fmt.Sprintf(text,
		strings.Join(session, ", "), source, target), strings.NewReader(stdin))
}

// Read prints a source's rows as CSV without a header.
func (f Format) Read(t testing.TB, properties string, session ...string) filestest.Outcome {
	t.Helper()
	return run(t, f.node(properties), `"type": "csv", "path": "-", "header": false`, "", session)
}

// ReadText is Read in a new folder, whose file "data" has that content.
func (f Format) ReadText(t testing.TB, content, properties string, session ...string) filestest.Outcome {
	t.Helper()
	filestest.InFolder(t, map[string]string{"data": content})
	return f.Read(t, properties, session...)
}

// Write gives a table to a target.
func (f Format) Write(t testing.TB, table Table, properties string, session ...string) filestest.Outcome {
	t.Helper()
	source := `"type": "csv", "path": "-", "header": false, "delimiter": ",", "skipBlankRows": false, ` + table.Fields()
	return run(t, source, f.node(properties), table.Rows, session)
}

// RoundTrip requires a table to come back from a file, and the file to be the same
// for any number of workers. The folder must be the test's own.
func (f Format) RoundTrip(t testing.TB, table Table, target, source string) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first map[string]string
	for _, workers := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(workers)
		require.NoError(t, f.Write(t, table, target).Err)
		if first == nil {
			first = filestest.Written(t)
		}
		require.True(t, maps.Equal(first, filestest.Written(t)), "%d workers write other bytes than one", workers)
		SameRows(t, table.Rows, f.Read(t, source).Rows(t))
	}
}

// SameRows requires two texts to be equal, and shows only the first line that differs.
func SameRows(t testing.TB, want, got string) {
	t.Helper()
	wanted, found := strings.Split(want, "\n"), strings.Split(got, "\n")
	for i := range min(len(wanted), len(found)) {
		if wanted[i] != found[i] {
			require.Equal(t, wanted[i], found[i], "line %d", i+1)
		}
	}
	require.Equal(t, len(wanted), len(found), "lines")
}

// Rejections returns the lines of a node's reject file.
func Rejections(t testing.TB, o filestest.Outcome, node string) []string {
	t.Helper()
	require.NotEmpty(t, o.Rejects, "nothing was rejected")
	text, err := os.ReadFile(filepath.Join(o.Rejects, node+".reasons.jsonl"))
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// Content returns what a file holds.
func Content(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
