package sessionlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"
)

// Fields are what one line holds beside its message.
type Fields = logrus.Fields

// Logger writes one node's events, or the session's. It is safe for concurrent use.
type Logger struct {
	out     *output
	node    string
	tracing Tracing
	// partition is nil unless the node has several.
	partition *int
	isTask    bool
}

// output is the log that all Loggers of a run share.
type output struct {
	logrus *logrus.Logger
	redact func(string) string

	mu       sync.Mutex
	buffer   *bufio.Writer // keeps its first error, for Flush
	warnings []NodeWarning
}

// New returns the session's Logger. Every text passes through redact.
func New(w io.Writer, tracing Tracing, redact func(string) string) *Logger {
	out := &output{logrus: logrus.New(), redact: redact, buffer: bufio.NewWriterSize(w, 32<<10)}
	out.logrus.SetOutput(out)
	out.logrus.SetLevel(logrus.TraceLevel)
	out.logrus.SetFormatter(&logrus.JSONFormatter{TimestampFormat: timeLayout, DisableHTMLEscape: true})
	return &Logger{out: out, tracing: tracing}
}

// timeLayout is RFC 3339 with microseconds, always of one length.
const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

// Write hides errors from logrus, which would print one for every line.
func (o *output) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.buffer.Write(line)
	return len(line), nil
}

// Node returns the Logger of a node.
func (l *Logger) Node(name string, tracing Tracing) *Logger {
	return &Logger{out: l.out, node: name, tracing: tracing, partition: l.partition, isTask: l.isTask}
}

// Partition returns the Logger of one of a node's partitions.
func (l *Logger) Partition(index int) *Logger {
	return &Logger{out: l.out, node: l.node, tracing: l.tracing, partition: &index, isTask: l.isTask}
}

// Task returns the Logger of one task of a cluster's stage. Its lines give the task as
// their partition, and tell of no commit, since nothing that a task writes is published yet.
func (l *Logger) Task(index int) *Logger {
	return &Logger{out: l.out, tracing: l.tracing, partition: &index, isTask: true}
}

// Adopt adds the lines and warnings of a task's Logger.
func (l *Logger) Adopt(lines io.Reader, warnings []NodeWarning) error {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(l.out.warnings, warning) {
			l.out.warnings = append(l.out.warnings, warning)
		}
	}
	_, err := l.out.buffer.ReadFrom(lines)
	return err
}

// Wants reports whether the tracing level includes an event.
func (l *Logger) Wants(e *Event) bool {
	return e.Tracing <= l.tracing && (e != TargetCommit || !l.isTask)
}

// Log writes an event, if the tracing level includes it. It takes over fields.
func (l *Logger) Log(e *Event, fields Fields, format string, args ...any) {
	if !l.Wants(e) {
		return
	}
	if fields == nil {
		fields = Fields{}
	}
	for name, value := range fields {
		if text, isText := value.(string); isText {
			fields[name] = l.Redact(text)
		}
	}
	fields["event"] = e.Name
	if l.node != "" {
		fields["node"] = l.node
	}
	if l.partition != nil {
		fields["partition"] = *l.partition
	}
	l.out.logrus.WithFields(fields).Log(e.Level, l.Redact(fmt.Sprintf(format, args...)))
	if e != Row && e != RowRejected {
		_ = l.Flush() // An error stays, for the Flush that ends the run.
	}
}

// NodeWarning is a warning's masked text, with the node that gave it, or "" for the session.
type NodeWarning struct{ Node, Text string }

func (w NodeWarning) String() string {
	if w.Node == "" {
		return w.Text
	}
	return w.Node + ": " + w.Text
}

// Warn logs a warning, and keeps it to be shown when the run ends.
func (l *Logger) Warn(fields Fields, format string, args ...any) {
	l.Log(Warning, fields, format, args...)
	warning := NodeWarning{Node: l.node, Text: l.Redact(fmt.Sprintf(format, args...))}
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	l.out.warnings = append(l.out.warnings, warning)
}

// Warnings returns the run's warnings so far.
func (l *Logger) Warnings() []NodeWarning {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	return l.out.warnings
}

// Redact masks the run's secrets in text.
func (l *Logger) Redact(text string) string { return l.out.redact(text) }

// RedactError returns an error whose text shows no secret, or nil for nil.
func (l *Logger) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return &redacted{l.Redact(err.Error()), err}
}

type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }

func (e *redacted) Is(target error) bool { return errors.Is(e.cause, target) }

// Flush writes what is buffered, and returns the first error that the log met.
func (l *Logger) Flush() error {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	return l.out.buffer.Flush()
}
