// Package filestest runs small mappings over files, for the tests of connectors.
// It changes the current directory, so those tests cannot be parallel.
package filestest

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

// Copy is a mapping of one csv source and one csv target. Source, Target and
// Session are JSON properties, without the braces. A path left out is in.csv for
// the source, and standard output for the target.
type Copy struct {
	Source, Target, Session string
	Stdin                   io.Reader
	Workers                 int
}

// Outcome is what a run gave.
type Outcome struct {
	*session.Result
	Err    error
	Stdout string
}

// Run runs the mapping in the current directory.
func (c Copy) Run(t testing.TB) Outcome {
	t.Helper()
	if c.Workers > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.Workers))
	}
	return Run(t, `{"session": {`+c.Session+`},
		"sources": [{"name": "in", "type": "csv"`+withPath(c.Source, "in.csv")+`}],
		"targets": [{"name": "out", "type": "csv", "input": "in"`+withPath(c.Target, "-")+`}]}`, c.Stdin)
}

func withPath(properties, path string) string {
	if properties != "" {
		properties = ", " + properties
	}
	if !strings.Contains(properties, `"path":`) {
		properties += `, "path": "` + path + `"`
	}
	return properties
}

// Run runs any mapping in the current directory.
func Run(t testing.TB, text string, stdin io.Reader) Outcome {
	t.Helper()
	m, err := mapping.Parse("mapping.json", []byte(text))
	require.NoError(t, err)
	var stdout bytes.Buffer
	result, err := session.Run(t.Context(), m, session.Options{Home: t.TempDir(), Stdin: stdin, Stdout: &stdout})
	return Outcome{result, err, stdout.String()}
}

// Rows returns the standard output of a run that must have finished.
func (o Outcome) Rows(t testing.TB) string {
	t.Helper()
	require.NoError(t, o.Err)
	return o.Stdout
}

// InFolder moves the test to a new folder that holds those files, by name.
func InFolder(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
	}
}

// Given moves the test to a new folder in which in.csv has that content.
func Given(t testing.TB, content string) {
	t.Helper()
	InFolder(t, map[string]string{"in.csv": content})
}

// Written returns every regular file under the current directory but in.csv, by name.
func Written(t testing.TB) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path == "in.csv" {
			return err
		}
		content, err := os.ReadFile(path)
		files[filepath.ToSlash(path)] = string(content)
		return err
	}))
	return files
}
