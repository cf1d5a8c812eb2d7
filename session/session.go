// Package session validates and runs mappings.
//
// Load a mapping or task with package mapping, then give it to Validate or Run.
// Several runs may go on at once in one process, also of one Mapping. They share only
// what separate processes would: files, databases, and a job's saved values.
package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/explain"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Options are what a run is given from outside its files. The zero value is usable.
type Options struct {
	// Parameters gives values by name, written as in a mapping. They win over all others.
	Parameters map[string]string
	// ParameterFiles are read in place of a task's own. A later one wins over an earlier.
	ParameterFiles []string
	// SkipCommands lets a task run without the shell commands that it requires, which Riffle never runs.
	SkipCommands bool
	// Tracing, Memory (in bytes), Partitions and WorkDirectories win over the session's settings.
	Tracing         string
	Memory          int64
	Partitions      int
	WorkDirectories []string
	// SourceDirectory and TargetDirectory replace the folder of every file that is read or written.
	SourceDirectory, TargetDirectory string
	// Home holds logs, rejects and saved values. By default it is $RIFFLE_HOME, or
	// else .riffle in the current directory.
	Home string
	// LogFile is where the session log goes, in place of a new file under Home. It
	// replaces the log of a run that is over, and no other file.
	LogFile string
	// Stdin and Stdout are what the path "-" stands for. While one is nil, a
	// mapping that uses it is refused. A run that is cancelled or fails does not wait for a
	// Read or Write that blocks, so that one call may end after Run has returned.
	Stdin  io.Reader
	Stdout io.Writer
	// Spark is nil for the local engine.
	Spark *Spark
	// Progress, if set, is called before the first row is read, then several times
	// a second and once at the end, always from one goroutine at a time.
	Progress func(Progress)

	// tuning is for tests.
	tuning tuning
}

// tuning changes how a run goes about its work, and must never change its result.
type tuning struct {
	workers    int
	cacheBytes int64 // in place of every cache's size, however small
	fileHook   func(operation, path string) error
	ended      func(heldBytes int64) // told what the budget still holds after the run
	smallTable int64
	drive      func(ctx context.Context, wiring, job []byte) error
}

// Progress says how far a run has come.
type Progress struct {
	// BytesTotal is the size of the source files, or 0 when that is unknown.
	BytesRead, BytesTotal int64
	RowsRead, RowsWritten int64
	// MemoryBytes is what the run's caches and buffers may take together.
	MemoryBytes int64
}

// checkCall returns what is wrong with the arguments themselves.
func checkCall(m *mapping.Mapping, o Options) (findings mapping.Findings) {
	refuse := func(argument, format string, args ...any) {
		findings = append(findings, mapping.Finding{Position: mapping.Position{File: argument}, Message: fmt.Sprintf(format, args...)})
	}
	if m == nil || m.Root == nil {
		refuse("Mapping", "there is none; give one that Load or Parse returned without an error")
	}
	if o.Memory < 0 {
		refuse("Options.Memory", "it is %d; give bytes, or 0 for the session's own setting", o.Memory)
	}
	if o.Partitions < 0 {
		refuse("Options.Partitions", "it is %d; give 1 or more, or 0 for the session's own setting", o.Partitions)
	}
	if _, known := sessionlog.ParseTracing(o.Tracing); !known && o.Tracing != "" {
		refuse("Options.Tracing", "%q is not a tracing level; the choices are %s", o.Tracing, suggest.List(sessionlog.TracingNames))
	}
	if err := sessionlog.CheckReplaceable(o.LogFile); err != nil {
		refuse("Options.LogFile", "it %v", err)
	}
	return findings
}

// buildPlan returns an error only for a fault in Riffle itself.
func buildPlan(ctx context.Context, m *mapping.Mapping, o Options, validating bool) (p *plan.Plan, err error) {
	err = engine.Guarded(func() error {
		p = plan.Build(ctx, m, plan.Options{
			Declarations: catalog.All(), Parameters: o.Parameters, ParameterFiles: o.ParameterFiles, SkipCommands: o.SkipCommands,
			Tracing: o.Tracing, Memory: o.Memory, Partitions: o.Partitions, WorkDirectories: o.WorkDirectories,
			SourceFolder: o.SourceDirectory, TargetFolder: o.TargetDirectory,
			Home: o.Home, Stdin: o.Stdin, Stdout: o.Stdout, Validating: validating, Cut: o.cut(),
		})
		return nil
	})
	return p, err
}

// Validate returns every finding in a mapping, warnings included. It reads no
// rows, and opens a source only to learn fields that are not declared.
func Validate(ctx context.Context, m *mapping.Mapping, options Options) mapping.Findings {
	_, findings := validate(ctx, m, options)
	return findings
}

// validate returns a plan that is closed, and good only for describing.
func validate(ctx context.Context, m *mapping.Mapping, options Options) (*plan.Plan, mapping.Findings) {
	if findings := checkCall(m, options); findings != nil {
		return nil, findings
	}
	p, err := buildPlan(ctx, m, options, true)
	if err != nil {
		return nil, mapping.Findings{{Position: m.Root.Position, Message: err.Error()}}
	}
	if err = cmp.Or(p.Failure, p.Close()); err == nil || p.Errors() > 0 {
		return p, p.MaskedFindings()
	}
	return p, append(p.MaskedFindings(), mapping.Finding{Position: m.Root.Position, Message: p.Redactor()(err.Error())})
}

// Explain writes a mapping's plan to w, as "text", "mermaid" or "json". It returns
// Validate's findings. If those include an error, they are its error too, and nothing is written.
func Explain(ctx context.Context, m *mapping.Mapping, options Options, w io.Writer, format string) (mapping.Findings, error) {
	if !slices.Contains(explain.Formats, format) {
		return nil, fmt.Errorf("there is no format %q; the formats are %s", format, suggest.List(explain.Formats))
	}
	p, findings := validate(ctx, m, options)
	if findings.HasErrors() {
		return findings, findings
	}
	return findings, explain.Write(w, p, format)
}

// Schema returns the JSON Schema of mappings and tasks.
func Schema() ([]byte, error) { return json.MarshalIndent(plan.Schema(catalog.All()), "", "  ") }
