//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// patience only ends a test that would otherwise hang.
	patience = time.Minute
	tick     = 5 * time.Millisecond
)

// A site is a folder in which the command runs, with a work directory and an old target.
type site struct {
	*testing.T
	folder string
}

// sortInput sorts standard input, so that a test decides how far the run comes.
const sortInput = `{
 "parameters": [{"name": "Out", "default": "out/sorted.csv"}],
 "sources": [{"name": "in", "type": "csv", "path": "-", "fields": [{"name": "n", "type": "integer"}, "note"]}],
 "transformations": [{"name": "sorted", "type": "sorter", "input": "in", "keys": "n DESC", "cacheSize": "16MB"}],
 "targets": [{"name": "out", "type": "csv", "input": "sorted", "path": "$$Out"}],
 "session": {"workDirectory": "work"}}`

const oldTarget = "the earlier result\n"

func newSite(t *testing.T) site {
	t.Parallel()
	s := site{t, t.TempDir()}
	require.NoError(t, os.Mkdir(s.path("work"), 0o700))
	s.write("out/sorted.csv", oldTarget)
	s.write("sort.json", sortInput)
	return s
}

func (s site) path(name string) string { return filepath.Join(s.folder, name) }

func (s site) write(name, text string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	require.NoError(s, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s site) read(name string) string {
	data, err := os.ReadFile(s.path(name))
	require.NoError(s, err)
	return string(data)
}

func (s site) glob(pattern string) []string {
	names, err := fs.Glob(os.DirFS(s.folder), pattern)
	require.NoError(s, err)
	return names
}

func (s site) await(pattern string) {
	require.Eventually(s, func() bool { return len(s.glob(pattern)) > 0 }, patience, tick, pattern)
}

func (s site) requireUntouched() {
	require.Equal(s, oldTarget, s.read("out/sorted.csv"))
	require.Equal(s, []string{"out/sorted.csv"}, s.glob("out/*"))
	require.Empty(s, s.glob("work/*"))
}

// A process is the command, with its standard input held open.
type process struct {
	site
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr bytes.Buffer
}

// command prepares a shell line, which should end by exec of the command.
func (s site) command(line string) *process {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	p := &process{site: s, cmd: exec.CommandContext(ctx, "sh", "-c", line)}
	p.cmd.Dir, p.cmd.Stderr = s.folder, &p.stderr
	p.cmd.Env = append(p.cmd.Environ(), "RIFFLE_HOME=")
	var err error
	p.stdin, err = p.cmd.StdinPipe()
	require.NoError(s, err)
	return p
}

func (p *process) start() *process {
	require.NoError(p, p.cmd.Start())
	return p
}

// spillingRows is a count of rows that a 16 MB cache cannot hold.
const spillingRows = 24_000

var note = strings.Repeat("x", 1000)

// feed ignores a closed pipe, since some runs are meant to fail on the way.
func (p *process) feed(rows int) *process {
	data := []byte("n,note\n")
	for n := range rows {
		data = fmt.Appendf(data, "%d,%s\n", n, note)
	}
	_, _ = p.stdin.Write(data)
	return p
}

func (p *process) exitCode() int {
	_ = p.cmd.Wait() // The code says it all.
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) finish(code int) {
	_ = p.stdin.Close()
	require.Equal(p, code, p.exitCode(), p.stderr.String())
}

// requireFailure requires exit code 1 and one line, which matches the pattern.
func (p *process) requireFailure(pattern string) {
	p.finish(exitFailed)
	require.Regexp(p, `\Ariffle: .*`+pattern+`.*\n\z`, p.stderr.String())
}

func (s site) requireSorted(name string, rows int) {
	want := []byte("n,note\n")
	for n := rows - 1; n >= 0; n-- {
		want = fmt.Appendf(want, "%d,%s\n", n, note)
	}
	require.True(s, string(want) == s.read(name), "%s is not the sorted input", name)
}
