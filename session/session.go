// Package session validates, explains and runs mappings. docs/go.md lists all that programs may rely on.
//
// Load a mapping or task with package mapping, then give it to Validate or Run.
// Several runs may go on at once in one process, also of one Mapping. They share only
// what separate processes would: files, databases, and a job's saved values.
package session

import (
	"cmp"
	"context"
	"io"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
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
}

type (
	// Result describes a run.
	Result = run.Result
	// NodeResult is one node's totals.
	NodeResult = run.NodeResult
	// Status is how a run ended.
	Status = run.Status
	// Progress says how far a run has come.
	Progress = run.Progress
	// Spark has Apache Spark run a mapping. See docs/spark.md.
	Spark = run.Spark
)

// The statuses.
const (
	Succeeded = run.Succeeded
	// Rejected is a run that finished, and left some rows in its reject files.
	Rejected    = run.Rejected
	Failed      = run.Failed
	Interrupted = run.Interrupted
	// Invalid is a mapping, task or parameter with findings. Nothing was run.
	Invalid = run.Invalid
)

// onThisHost adds the process's environment and clock.
func (o Options) onThisHost() run.Options {
	return run.Options{
		Given: resolve.Given{
			Parameters: o.Parameters, ParameterFiles: o.ParameterFiles, SkipCommands: o.SkipCommands,
			Tracing: o.Tracing, Memory: o.Memory, Partitions: o.Partitions, WorkDirectories: o.WorkDirectories,
			SourceDirectory: o.SourceDirectory, TargetDirectory: o.TargetDirectory,
		},
		Host: host.System(), Home: cmp.Or(o.Home, host.Home()), LogFile: o.LogFile,
		Stdin: o.Stdin, Stdout: o.Stdout, Spark: o.Spark, Progress: o.Progress,
	}
}

// Run runs a mapping until it ends or ctx is done. The Result is never nil. The
// error is nil for the statuses Succeeded and Rejected, and for Invalid it is of
// type mapping.Findings.
func Run(ctx context.Context, m *mapping.Mapping, options Options) (*Result, error) {
	return run.Run(ctx, m, options.onThisHost())
}

// Validate returns every finding in a mapping, warnings included. It reads no
// rows, and opens a source only to learn fields that are not declared.
func Validate(ctx context.Context, m *mapping.Mapping, options Options) mapping.Findings {
	return run.Validate(ctx, m, options.onThisHost())
}

// Explain writes a mapping's plan to w, as "text", "mermaid" or "json". It returns
// Validate's findings. If those include an error, they are its error too, and nothing is written.
func Explain(ctx context.Context, m *mapping.Mapping, options Options, w io.Writer, format string) (mapping.Findings, error) {
	return run.Explain(ctx, m, options.onThisHost(), w, format)
}

// Schema returns the JSON Schema of mappings and tasks.
func Schema() ([]byte, error) { return run.Schema() }
