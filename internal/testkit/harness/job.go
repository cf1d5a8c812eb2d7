// Package harness runs a job under settings that must all give the same bytes: any number of workers,
// caches that spill, partitions, and a simulated Spark. Every run must also leave its memory budget
// at zero and its work directories empty, and log only events that are declared.
//
// A node's test, in an external test package, builds a job and holds its rows against package model's:
//
//	data := model.Keyed(1, 9000, 40)
//	out := harness.NewJob(t).Source("in", data).
//		Node(`"name": "kept", "type": "filter", "input": "in", "condition": "v > 5"`).
//		Target("kept").RunAll(harness.EveryWay...)
//	db := model.NewOracle(t, map[string]model.Table{"data": data})
//	harness.RequireSameRows(t, db.Query("SELECT * FROM data WHERE v > 5"), out.Rows("kept"))
//
// Job.RunAsLocal does the same for the settings in OnSpark. For a run with other options, such as
// a node type of the test's own, change what Job.Options returns and call RunText.
package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/model"
	"github.com/riffle/riffle/mapping"
)

// A Job is a mapping over files in a folder of its own.
type Job struct {
	T   *testing.T
	Dir string
	// Session holds the members of the mapping's "session", as JSON text.
	Session                           string
	Sources, Transformations, Targets []string
}

// NewJob returns a job with no nodes.
func NewJob(t *testing.T) *Job { return &Job{T: t, Dir: t.TempDir()} }

// Source writes a table to name.csv, and adds its source. Each extra is a JSON member.
func (j *Job) Source(name string, data model.Table, extra ...string) *Job {
	require.NoError(j.T, os.WriteFile(filepath.Join(j.Dir, name+".csv"), []byte(data.CSV()), 0o600))
	var fields []string
	for _, f := range data.Fields {
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %q}`, f.Name, f.Kind))
	}
	members := fmt.Sprintf(`"name": %q, "type": "csv", "path": "%s.csv", "skipBlankRows": false, "fields": [%s]`,
		name, name, strings.Join(fields, ", "))
	j.Sources = append(j.Sources, "{"+strings.Join(append([]string{members}, extra...), ", ")+"}")
	return j
}

// Node adds a transformation, given as the members of its JSON object.
func (j *Job) Node(members string, args ...any) *Job {
	j.Transformations = append(j.Transformations, "{"+fmt.Sprintf(members, args...)+"}")
	return j
}

// Target adds a CSV target for each input. Outcome.Output has it under that name.
func (j *Job) Target(inputs ...string) *Job {
	for _, input := range inputs {
		j.Targets = append(j.Targets, fmt.Sprintf(`{"name": "to_%s", "type": "csv", "input": %q, "path": "%s.csv"}`,
			strings.ReplaceAll(input, ".", "_"), input, input))
	}
	return j
}

// Fresh returns a job with the same sources, and nothing else.
func (j *Job) Fresh() *Job {
	return &Job{T: j.T, Dir: j.Dir, Sources: j.Sources[:len(j.Sources):len(j.Sources)]}
}

func (j *Job) String() string {
	const layout = `{"name": "test", "session": {%s},
"sources": [%s],
"transformations": [%s],
"targets": [%s]}`
	return fmt.Sprintf(layout,
		j.Session, strings.Join(j.Sources, ",\n"), strings.Join(j.Transformations, ",\n"), strings.Join(j.Targets, ",\n"))
}

// Options gives a run its own home, work directory and folder of targets.
func (j *Job) Options(s Setting) run.Options {
	dir, err := os.MkdirTemp(j.Dir, "run")
	require.NoError(j.T, err)
	o := s.ApplyTo(run.Options{
		Home: filepath.Join(dir, "home"), Given: resolve.Given{
			WorkDirectories: []string{filepath.Join(dir, "work")},
			SourceDirectory: j.Dir, TargetDirectory: filepath.Join(dir, "out"), Memory: 1 << 30,
		},
	})
	require.NoError(j.T, os.Mkdir(o.WorkDirectories[0], 0o700))
	require.NoError(j.T, os.Mkdir(o.TargetDirectory, 0o700))
	return o
}

// Bind validates the job, and returns its plan, which is closed.
func (j *Job) Bind(s Setting) (p *plan.Plan, findings mapping.Findings) {
	options := j.Options(s)
	options.Bind = func(b *plan.Builder) {
		b.BindAll()
		p = b.Plan
	}
	findings = run.Validate(j.T.Context(), ParseMapping(j.T, j.String()), options)
	return p, findings
}

// Try runs the job, whatever comes of it.
func (j *Job) Try(s Setting) Outcome { return RunText(j.T.Context(), j.T, j.String(), j.Options(s)) }

// Run runs a job that must finish.
func (j *Job) Run(s Setting) Outcome {
	j.T.Helper()
	o := j.Try(s)
	require.NoError(j.T, o.Err, "with %s:\n%s", s, j)
	return o
}

// RunAll requires the same bytes under each setting, and returns the first outcome.
func (j *Job) RunAll(settings ...Setting) Outcome {
	j.T.Helper()
	first := j.Run(settings[0])
	for _, s := range settings[1:] {
		other := j.Run(s)
		require.Len(j.T, other.Files, len(first.Files))
		for name, want := range first.Files {
			RequireSameText(j.T, want, other.Files[name], "%s with %s, against %s:\n%s", name, s, settings[0], j)
		}
	}
	return first
}

// Committing returns the member that gives a source that commitInterval, if it is not 0.
func Committing(interval int) []string {
	if interval == 0 {
		return nil
	}
	return []string{fmt.Sprintf(`"commitInterval": %d`, interval)}
}

// JSONList writes names as a JSON array.
func JSONList(names []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", names), `" "`, `", "`)
}

func counts(o Outcome) map[string][3]int64 {
	all := map[string][3]int64{}
	for _, n := range o.Nodes {
		all[n.Name] = [3]int64{n.RowsIn, n.RowsOut, n.Rejected}
	}
	return all
}

// RunAsLocal requires the local engine's bytes, counts and rejects under each setting for Spark, and
// returns the last outcome.
func (j *Job) RunAsLocal(settings ...Setting) (got Outcome) {
	j.T.Helper()
	for _, s := range settings {
		want := j.Run(Setting{Partitions: s.Partitions})
		got = j.Run(s)
		require.Len(j.T, got.Files, len(want.Files))
		for name, text := range want.Files {
			RequireSameText(j.T, text, got.Files[name], "%s with %s:\n%s", name, s, j)
		}
		require.Equal(j.T, counts(want), counts(got), "with %s:\n%s", s, j)
		require.Equal(j.T, want.Status, got.Status)
		if want.Rejects != "" {
			require.Equal(j.T, ReadFolder(j.T, want.Rejects), ReadFolder(j.T, got.Rejects), "with %s", s)
		}
		require.Empty(j.T, ReadFolder(j.T, filepath.Join(filepath.Dir(got.Log), "../spark")), "scratch files are left")
	}
	return got
}
