// Package run is the one pipeline under package session and under every command: resolve a job, bind
// it, cut it for a cluster if need be, and then check it, explain it, or execute it and write its log.
package run

import (
	"context"
	"fmt"
	"io"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Options are session.Options, with what only the commands and tests set. Host is required.
type Options struct {
	resolve.Given
	Host host.Environment
	// Home holds logs, rejects and saved values. Without it there are none.
	Home, LogFile string
	Stdin         io.Reader
	Stdout        io.Writer
	Spark         *Spark
	Progress      func(Progress)

	// IsTransient is for a tool's run, which writes no log and no rejects, and saves no value.
	IsTransient bool
	Spelling    operator.Spelling
	// Warn, if set, is given each warning when the run ends.
	Warn func(sessionlog.NodeWarning)
	// Types are node types beside the catalog's.
	Types []operator.Declaration
	// Bind, if set, binds some of the nodes in place of all.
	Bind   func(*plan.Builder)
	Tuning Tuning
}

// Tuning changes how a run goes about its work, and must never change its result. It is for tests.
type Tuning struct {
	Workers int
	// CacheBytes takes the place of every cache's size, however small it is.
	CacheBytes int64
	FileHook   func(operation, path string) error
	// Ended is told what the budget still holds after the run.
	Ended      func(heldBytes int64)
	SmallTable int64
	// Drive takes the place of spark-submit.
	Drive func(ctx context.Context, wiring, job []byte) error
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
		at := mapping.Position{File: argument}
		findings = append(findings, mapping.Finding{Position: at, Message: fmt.Sprintf(format, args...)})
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
		refuse("Options.Tracing", "%q is not a tracing level; the choices are %s",
			o.Tracing, suggest.List(sessionlog.TracingNames))
	}
	if err := sessionlog.CheckReplaceable(o.LogFile); err != nil {
		refuse("Options.LogFile", "it %v", err)
	}
	return findings
}
