// Package history answers questions from session logs: what ran, what happened,
// why it was slow and what changed. A log of any size is read as a stream.
//
// All text in a Run may be a user's. Whoever shows it must keep it text.
package history

import (
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/sessionlog"
)

// The statuses of a run whose log has no last line. The others are package session's.
const (
	Running = "running"
	Killed  = "killed"
)

const (
	mostRejects = 100
	// mostEvents is for each kind of event, so that no kind crowds out another.
	mostEvents = 500
	// longestMessage is in characters.
	longestMessage = 2000
)

// Heading is what the first and last lines of a log tell.
type Heading struct {
	ID      string    `json:"run"`
	Name    string    `json:"name"`
	Status  string    `json:"status"`
	Started time.Time `json:"started"`
	// Seconds is, for a run with no end, the time to its last line.
	Seconds     float64 `json:"seconds"`
	RowsRead    int64   `json:"rowsRead"`
	RowsWritten int64   `json:"rowsWritten"`
	Rejected    int64   `json:"rejected"`
	Path        string  `json:"log"`
}

// HasEnded reports whether the log has its last line, and so its totals.
func (h *Heading) HasEnded() bool { return h.Status != Running && h.Status != Killed }

// HasPublished reports whether the rows that were given to targets are all known to be in them.
func (h *Heading) HasPublished() bool { return h.Status == "succeeded" || h.Status == "rejected" }

// Outcome words the status so that "rejected" is not taken for a refusal.
func (h *Heading) Outcome() string {
	if h.Status == "rejected" {
		return "finished with rejected rows"
	}
	return h.Status
}

// Setup is what the first line of a log tells beside the Heading.
type Setup struct {
	File        string `json:"file"`
	Version     string `json:"version"`
	Tracing     string `json:"tracing"`
	MappingHash string `json:"mappingHash"`
	Workers     int    `json:"workers"`
	// MemoryBytes is the budget.
	MemoryBytes int64 `json:"memoryBytes"`
}

// Run is a log, digested.
type Run struct {
	Heading
	Setup
	// PeakBytes is the most that caches and buffers held.
	PeakBytes int64  `json:"peakBytes"`
	Error     string `json:"error,omitempty"`
	// RejectsFolder holds the rejected rows, if there are any.
	RejectsFolder string `json:"rejects,omitempty"`
	// Nodes come after those that feed them. A run with no end has only their
	// outlines, and at the terse level not even those.
	Nodes  []*Node             `json:"nodes"`
	Memory []sessionlog.Sample `json:"-"`
	// Session holds the settings as JSON text. It is nil if the log does not tell the mapping.
	Session    map[string]string `json:"-"`
	Parameters []Value           `json:"parameters"`
	// Settings are those that DataStage's environment variables decided.
	Settings []Value `json:"settings,omitempty"`
	// Rejects, Warnings and Events hold the first of each, in order.
	Rejects  []Reject `json:"firstRejects"`
	Warnings []string `json:"warnings"`
	Events   []Event  `json:"-"`
	// Omitted counts, by event, the lines that Events leaves out.
	Omitted map[string]int64 `json:"-"`
}

// Node is all that a log tells of one node.
type Node struct {
	sessionlog.Totals
	// Properties holds each as JSON text. It is nil at the terse level, and for a node that the plan added.
	Properties map[string]string `json:"-"`

	// These are summed over partitions.
	presortedRows                          int64
	lookupRows, duplicateKeys, nullMatches int64
	multipleMatch                          string
}

// Value is a parameter or setting.
type Value struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

// Reject is a row error. File and Line are set for a row from a text file, and else Excerpt.
type Reject struct {
	Node    string `json:"node"`
	Field   string `json:"field,omitempty"`
	Reason  string `json:"reason"`
	File    string `json:"file,omitempty"`
	Line    int64  `json:"line,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
}

// Event is one line of the log.
type Event struct {
	Time                       time.Time
	Level, Name, Node, Message string
}

// Node returns the node of that name, or nil.
func (r *Run) Node(name string) *Node {
	if i := slices.IndexFunc(r.Nodes, func(n *Node) bool { return strings.EqualFold(n.Name, name) }); i >= 0 {
		return r.Nodes[i]
	}
	return nil
}

// SpillBytes returns what all nodes wrote to their work directories.
func (r *Run) SpillBytes() (bytes int64) {
	for _, n := range r.Nodes {
		bytes += n.SpillBytes
	}
	return bytes
}
