package history

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A loader digests lines into a Run.
type loader struct {
	*Run
	pid    int
	last   time.Time
	seen   map[string]int
	byName map[string]*Node
}

// Load reads a whole log.
func Load(path string) (*Run, error) {
	return load(path, func(l *loader, file *os.File) error {
		return sessionlog.Read(file, l.skips, l.add)
	})
}

var errEnough = errors.New("enough")

// ReadHeading reads only the first and last lines of a log.
func ReadHeading(path string) (*Heading, error) {
	run, err := load(path, func(l *loader, file *os.File) error {
		err := sessionlog.Read(file, nil, func(line *sessionlog.Line) error {
			if err := l.add(line); err != nil {
				return err
			}
			return errEnough
		})
		if !errors.Is(err, errEnough) {
			return err
		}
		last, err := sessionlog.Last(file)
		if last == nil {
			return err
		}
		return l.add(last)
	})
	if err != nil {
		return nil, err
	}
	return &run.Heading, nil
}

func load(path string, read func(*loader, *os.File) error) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	run := &Run{Nodes: []*Node{}, Parameters: []Value{}, Rejects: []Reject{}, Warnings: []string{}, Omitted: map[string]int64{}}
	l := &loader{Run: run, seen: map[string]int{}, byName: map[string]*Node{}}
	size := sizeOf(file)
	if err := read(l, file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l.Path = path
	if l.ID == "" {
		return nil, fmt.Errorf("%s is empty; its run was killed as it began, or has only just begun", path)
	}
	if l.Status != "" {
		return run, nil
	}
	l.Status = Killed
	l.Seconds = l.last.Sub(l.Started).Seconds()
	// A log that grew while it was read may have ended since, and was not killed.
	if sessionlog.IsLive(file, l.pid) || sizeOf(file) > size {
		l.Status = Running
	}
	return run, nil
}

func sizeOf(file *os.File) int64 {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// skips passes over the rows of a verboseData log, once enough are kept, without parsing them.
func (l *loader) skips(raw []byte) bool {
	skips := sessionlog.IsRow(raw) && l.seen[sessionlog.Row.Name] >= mostEvents
	if skips {
		l.Omitted[sessionlog.Row.Name]++
	}
	return skips
}

func (l *loader) add(line *sessionlog.Line) error {
	l.last = line.Time
	l.seen[line.Event]++
	if l.seen[line.Event] > mostEvents {
		l.Omitted[line.Event]++
	} else {
		l.Events = append(l.Events, Event{line.Time, line.Level, line.Event, line.Node, shortened(line.Message)})
	}
	if err := l.digest(line); err != nil {
		return fmt.Errorf("its %s event is not as Riffle writes it: %w; use the log as it was written", line.Event, err)
	}
	return nil
}

func shortened(text string) string {
	if short := column.Truncate(text, longestMessage); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func (l *loader) digest(line *sessionlog.Line) error {
	switch line.Event {
	case sessionlog.SessionStart.Name:
		return l.start(line)
	case sessionlog.SessionEnd.Name:
		return l.end(line)
	case sessionlog.Mapping.Name:
		return l.mapping(line)
	case sessionlog.Progress.Name:
		return l.progress(line)
	case sessionlog.Parameter.Name:
		return appendDecoded(&l.Parameters, line)
	case sessionlog.Setting.Name:
		return appendDecoded(&l.Settings, line)
	case sessionlog.RowRejected.Name:
		l.Rejected++
		if len(l.Rejects) < mostRejects {
			return appendDecoded(&l.Rejects, line)
		}
	case sessionlog.Warning.Name:
		if len(l.Warnings) < mostEvents {
			l.Warnings = append(l.Warnings, Message(line))
		}
	case sessionlog.SorterPresorted.Name, sessionlog.LookupSummary.Name:
		return l.findings(line)
	}
	return nil
}

// Message returns a line's message, after the name of its node.
func Message(line *sessionlog.Line) string {
	switch {
	case line.Node == "" || strings.HasPrefix(line.Message, line.Node+": "):
		return line.Message
	case line.Partition != nil:
		return fmt.Sprintf("%s, partition %d: %s", line.Node, *line.Partition, line.Message)
	}
	return line.Node + ": " + line.Message
}

func appendDecoded[T Value | Reject](list *[]T, line *sessionlog.Line) error {
	var item T
	err := line.Decode(&item)
	*list = append(*list, item)
	return err
}

func (l *loader) start(line *sessionlog.Line) error {
	if l.ID != "" {
		return nil
	}
	fields := struct {
		*Heading `json:",inline"`
		*Setup   `json:",inline"`
		PID      int `json:"pid"`
	}{Heading: &l.Heading, Setup: &l.Setup}
	err := line.Decode(&fields)
	l.Started = line.Time
	l.pid = fields.PID
	return err
}

func (l *loader) node(name string) *Node {
	if l.byName[name] == nil {
		l.byName[name] = &Node{}
	}
	return l.byName[name]
}

func (l *loader) mapping(line *sessionlog.Line) error {
	var fields struct {
		Nodes   []sessionlog.Definition `json:"nodes"`
		Session map[string]string       `json:"session"`
	}
	err := line.Decode(&fields)
	l.Session = fields.Session
	l.Nodes = l.Nodes[:0]
	for _, d := range fields.Nodes {
		n := l.node(d.Name)
		n.Outline, n.Properties = d.Outline, d.Properties
		l.Nodes = append(l.Nodes, n)
	}
	return err
}

func (l *loader) progress(line *sessionlog.Line) error {
	fields := struct {
		*Heading  `json:",inline"`
		UsedBytes int64 `json:"usedBytes"`
	}{Heading: &l.Heading}
	err := line.Decode(&fields)
	l.PeakBytes = max(l.PeakBytes, fields.UsedBytes)
	l.Memory = append(l.Memory, sessionlog.Sample{At: line.Time.Sub(l.Started).Seconds(), Bytes: fields.UsedBytes})
	return err
}

func (l *loader) findings(line *sessionlog.Line) error {
	var fields struct {
		Rows          int64  `json:"rows"`
		LookupRows    int64  `json:"lookupRows"`
		DuplicateKeys int64  `json:"duplicateKeys"`
		NullMatches   int64  `json:"nullMatches"`
		MultipleMatch string `json:"multipleMatch"`
	}
	err := line.Decode(&fields)
	n := l.node(line.Node)
	n.presortedRows += fields.Rows
	n.nullMatches += fields.NullMatches
	n.multipleMatch = fields.MultipleMatch
	// Every partition looks into the same rows.
	n.lookupRows = max(n.lookupRows, fields.LookupRows)
	n.duplicateKeys = max(n.duplicateKeys, fields.DuplicateKeys)
	return err
}

func (l *loader) end(line *sessionlog.Line) error {
	fields := struct {
		*Run   `json:",inline"`
		Nodes  []sessionlog.Totals `json:"nodes"`
		Memory []sessionlog.Sample `json:"memory"`
	}{Run: l.Run}
	err := line.Decode(&fields)
	l.Memory = fields.Memory
	if len(fields.Nodes) > 0 {
		l.Nodes = l.Nodes[:0]
	}
	for _, totals := range fields.Nodes {
		n := l.node(totals.Name)
		n.Totals = totals
		l.Nodes = append(l.Nodes, n)
	}
	return err
}
