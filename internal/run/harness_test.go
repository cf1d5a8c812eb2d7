package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/testkit/sparktest"
	"github.com/riffle/riffle/mapping"
)

// A setting is a way of running that must never change a result. Zero is the default.
type setting struct {
	workers, partitions int
	cacheBytes          int64
	// smallTable, if set, runs it on a simulated Spark that sends tables of that size whole.
	smallTable int64
}

func (s setting) applyTo(o Options) Options {
	o.Host, o.Partitions = host.System(), s.partitions
	o.Tuning = Tuning{Workers: s.workers, CacheBytes: s.cacheBytes, SmallTable: s.smallTable}
	if s.smallTable != 0 {
		o.Spark, o.Tuning.Drive = &Spark{Tasks: s.partitions}, sparktest.Simulate
	}
	return o
}

func (s setting) String() string {
	return fmt.Sprintf("%d workers, %d partitions, caches of %d bytes, small tables of %d", s.workers, s.partitions, s.cacheBytes, s.smallTable)
}

// starved is a cache that a few hundred rows overflow.
const starved = 32 << 10

// everyWay is the settings that most tests try.
var everyWay = []setting{{workers: 1}, {workers: 7}, {workers: 2, cacheBytes: starved}, {workers: 2, partitions: 3}}

// A job is a mapping over files in a folder of its own.
type job struct {
	t   *testing.T
	dir string
	// session holds the members of the mapping's "session", as JSON text.
	session                           string
	sources, transformations, targets []string
}

func newJob(t *testing.T) *job { return &job{t: t, dir: t.TempDir()} }

// source writes a table to name.csv, and adds its source. Each extra is a JSON member.
func (j *job) source(name string, data table, extra ...string) *job {
	require.NoError(j.t, os.WriteFile(filepath.Join(j.dir, name+".csv"), []byte(data.csv()), 0o600))
	var fields []string
	for _, f := range data.fields {
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %q}`, f.name, f.kind))
	}
	members := fmt.Sprintf(`"name": %q, "type": "csv", "path": "%s.csv", "skipBlankRows": false, "fields": [%s]`, name, name, strings.Join(fields, ", "))
	j.sources = append(j.sources, "{"+strings.Join(append([]string{members}, extra...), ", ")+"}")
	return j
}

// node adds a transformation, given as the members of its JSON object.
func (j *job) node(members string, args ...any) *job {
	j.transformations = append(j.transformations, "{"+fmt.Sprintf(members, args...)+"}")
	return j
}

// target adds a CSV target for each input. An outcome's output has it under that name.
func (j *job) target(inputs ...string) *job {
	for _, input := range inputs {
		j.targets = append(j.targets, fmt.Sprintf(`{"name": "to_%s", "type": "csv", "input": %q, "path": "%s.csv"}`, strings.ReplaceAll(input, ".", "_"), input, input))
	}
	return j
}

// fresh returns a job with the same sources, and nothing else.
func (j *job) fresh() *job {
	return &job{t: j.t, dir: j.dir, sources: j.sources[:len(j.sources):len(j.sources)]}
}

func (j *job) String() string {
	return fmt.Sprintf("{\"name\": \"test\", \"session\": {%s},\n\"sources\": [%s],\n\"transformations\": [%s],\n\"targets\": [%s]}",
		j.session, strings.Join(j.sources, ",\n"), strings.Join(j.transformations, ",\n"), strings.Join(j.targets, ",\n"))
}

// options gives a run its own home, work directory and folder of targets.
func (j *job) options(s setting) Options {
	dir, err := os.MkdirTemp(j.dir, "run")
	require.NoError(j.t, err)
	o := s.applyTo(Options{
		Home: filepath.Join(dir, "home"), Given: resolve.Given{
			WorkDirectories: []string{filepath.Join(dir, "work")},
			SourceDirectory: j.dir, TargetDirectory: filepath.Join(dir, "out"), Memory: 1 << 30,
		},
	})
	require.NoError(j.t, os.Mkdir(o.WorkDirectories[0], 0o700))
	require.NoError(j.t, os.Mkdir(o.TargetDirectory, 0o700))
	return o
}

// try runs the job, whatever comes of it.
func (j *job) try(s setting) outcome { return runText(j.t.Context(), j.t, j.String(), j.options(s)) }

// run runs a job that must finish.
func (j *job) run(s setting) outcome {
	j.t.Helper()
	o := j.try(s)
	require.NoError(j.t, o.err, "with %s:\n%s", s, j)
	return o
}

// runAll requires the same bytes under each setting, and returns the first outcome.
func (j *job) runAll(settings ...setting) outcome {
	j.t.Helper()
	first := j.run(settings[0])
	for _, s := range settings[1:] {
		other := j.run(s)
		require.Len(j.t, other.files, len(first.files))
		for name, want := range first.files {
			requireSameText(j.t, want, other.files[name], "%s with %s, against %s:\n%s", name, s, settings[0], j)
		}
	}
	return first
}

// An outcome is all that a run left behind.
type outcome struct {
	*Result
	t   *testing.T
	err error
	// files holds the text of each file in the folder of targets, by name.
	files map[string]string
	log   []logLine
}

// A logLine is one line of a session log, as encoding/json reads it.
type logLine map[string]any

func (l logLine) number(name string) int64 { return int64(l[name].(float64)) }

func parseMapping(t *testing.T, text string) *mapping.Mapping {
	m, err := mapping.Parse("test.json", []byte(text))
	require.NoError(t, err, text)
	return m
}

// runText runs a mapping, and requires that it leaves its budget and its work directories empty.
func runText(ctx context.Context, t *testing.T, text string, options Options) outcome {
	t.Helper()
	o := outcome{t: t}
	var held int64
	options.Tuning.Ended = func(bytes int64) { held = bytes }
	o.Result, o.err = Run(ctx, parseMapping(t, text), options)
	require.Zero(t, held, "the budget is not back to zero, after the error %v", o.err)
	o.files = readFolder(t, options.TargetDirectory)
	for _, dir := range options.WorkDirectories {
		left, _ := os.ReadDir(dir)
		require.Empty(t, left, "scratch files are left, after the error %v", o.err)
	}
	if o.Log != "" {
		data, err := os.ReadFile(o.Log)
		require.NoError(t, err)
		for text := range bytes.Lines(data) {
			var line logLine
			require.NoError(t, json.Unmarshal(text, &line))
			requireDeclared(t, line)
			o.log = append(o.log, line)
		}
	}
	return o
}

func readFolder(t *testing.T, dir string) map[string]string {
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

// output returns the text of the target that job.target made for an input.
func (o outcome) output(input string) string {
	o.t.Helper()
	require.Contains(o.t, o.files, input+".csv")
	return o.files[input+".csv"]
}

// rows returns the rows of output, without the header.
func (o outcome) rows(input string) []row { return parseCSV(o.output(input))[1:] }

func (o outcome) node(name string) NodeResult {
	o.t.Helper()
	for _, n := range o.Nodes {
		if n.Name == name {
			return n
		}
	}
	require.FailNow(o.t, "no such node", name)
	return NodeResult{}
}

// events returns the lines of the log whose event begins with prefix.
func (o outcome) events(prefix string) (lines []logLine) {
	for _, line := range o.log {
		if strings.HasPrefix(line["event"].(string), prefix) {
			lines = append(lines, line)
		}
	}
	return lines
}

// requireSameText shows only the first line that differs.
func requireSameText(t *testing.T, want, got string, message ...any) {
	t.Helper()
	if want == got {
		return
	}
	wanted, found := append(strings.SplitAfter(want, "\n"), ""), append(strings.SplitAfter(got, "\n"), "")
	i := 0
	for wanted[i] == found[i] {
		i++
	}
	require.FailNow(t, fmt.Sprintf("line %d differs (%d lines wanted, %d found)\nwant %q\ngot  %q",
		i+1, len(wanted)-2, len(found)-2, cmp.Or(wanted[i], "the end"), cmp.Or(found[i], "the end")), message...)
}

func requireSameRows(t *testing.T, want, got []row, message ...any) {
	t.Helper()
	requireSameText(t, formatCSV(want), formatCSV(got), message...)
}
