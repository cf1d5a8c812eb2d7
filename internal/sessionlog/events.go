// Package sessionlog writes and reads the log of a run: JSON Lines, each with
// time, level, msg, event and, where there is one, node.
package sessionlog

import (
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
)

// Format is the version of the log's layout, which its first line gives.
const Format = 1

// Tracing says how much is logged.
type Tracing uint8

// The tracing levels, each of which includes those before it.
const (
	Terse Tracing = iota
	Normal
	VerboseInit
	VerboseData
)

// TracingNames spells the levels.
var TracingNames = []string{"terse", "normal", "verboseInit", "verboseData"}

func (t Tracing) String() string { return TracingNames[t] }

// ParseTracing reads a level's name or alias, in any letter case.
func ParseTracing(name string) (Tracing, bool) {
	i := slices.Index([]string{"terse", "normal", "verboseinit", "verbosedata", "", "standard", "verbose"}, strings.ToLower(name))
	return Tracing(i % len(TracingNames)), i >= 0 && name != ""
}

// Event is one kind of line.
type Event struct {
	Name    string
	Tracing Tracing
	Level   logrus.Level
	// Fields names what the line holds beside the common fields.
	Fields []string
	Help   string
}

// Events lists every event.
var Events []*Event

func event(name string, tracing Tracing, level logrus.Level, fields, help string) *Event {
	e := &Event{name, tracing, level, strings.Fields(fields), help}
	Events = append(Events, e)
	return e
}

// The events.
var (
	SessionStart = event("session.start", Terse, logrus.InfoLevel, "format run name file version tracing memoryBytes workers pid mappingHash",
		"The first line. `format` is the version of this layout, and `name` the task's or else the mapping's. `mappingHash` changes with what `mapping` holds.")
	SessionEnd = event("session.end", Terse, logrus.InfoLevel, "status seconds rowsRead rowsWritten rejected peakBytes rejects nodes memory error",
		"The last line. `nodes` holds each node's totals, `memory` the memory over time, and `rejects` the folder of rejected rows. "+
			"`rowsWritten` counts the rows given to targets, which keep them only if the run finishes.")
	Warning     = event("warning", Terse, logrus.WarnLevel, "count", "Something that may not be meant, such as skipped blank rows.")
	Error       = event("error", Terse, logrus.ErrorLevel, "stack", "Why the run failed. `stack` is given for a fault in Riffle itself.")
	Mapping     = event("mapping", Normal, logrus.InfoLevel, "nodes session", "The nodes and settings as written, after a task's overrides.")
	Progress    = event("progress", Normal, logrus.InfoLevel, "rowsRead rowsWritten usedBytes spillBytes", "How far a long run has come, every 30 seconds.")
	Parameter   = event("parameter", Normal, logrus.InfoLevel, "name value origin", "A parameter's value, and where it came from.")
	Setting     = event("setting", Normal, logrus.InfoLevel, "name value origin", "A session setting that one of DataStage's environment variables decided.")
	RowRejected = event("row.rejected", Normal, logrus.WarnLevel, "field reason file line excerpt", "A row error. `excerpt` shows the first values of a row that has no `file` and `line`.")
	NodeSummary = event("node.summary", Normal, logrus.InfoLevel, "type rowsIn rowsOut filtered rejected seconds waitSeconds cacheBytes peakBytes spillBytes cacheToAvoidSpill",
		"A node's totals. `seconds` is its work, summed over cores, and `waitSeconds` the time in which no core worked for it.")
	TargetCommit  = event("target.commit", Normal, logrus.InfoLevel, "rows target", "A target's rows became visible.")
	VariableSaved = event("variable.saved", Normal, logrus.InfoLevel, "name value", "A value was saved for the next run.")
	LookupSummary = event("lookup.summary", Normal, logrus.InfoLevel, "lookupRows duplicateKeys multipleMatch matched unmatched nullMatches",
		"What a Lookup held and found. `nullMatches` counts rows that matched on a NULL key.")
	SorterCache      = event("sorter.cache", Normal, logrus.InfoLevel, "cacheBytes rowBytes", "The cache's size, and that of a row in it, from the first rows.")
	SorterFirstInput = event("sorter.firstInput", Normal, logrus.InfoLevel, "", "The first row arrived.")
	SorterLastInput  = event("sorter.lastInput", Normal, logrus.InfoLevel, "rows bytes", "The last row arrived.")
	SorterPresorted  = event("sorter.presorted", Normal, logrus.InfoLevel, "rows", "The input was in order already.")
	SorterMemory     = event("sorter.memory", Normal, logrus.InfoLevel, "peakBytes", "The most memory that the sort held.")
	SorterSpill      = event("sorter.spill", Normal, logrus.InfoLevel, "runs passes spillBytes cacheToAvoidSpill",
		"The sort used the disk. `passes` counts the sorting and each merge.")
	SparkStart    = event("spark.start", Normal, logrus.InfoLevel, "master stages output", "The job was handed to Spark. `output` is the file of Spark's own messages, which is kept only if Spark fails.")
	SparkStage    = event("spark.stage", Normal, logrus.InfoLevel, "stage nodes tasks shuffleBytes", "A stage ended. Its tasks' lines stand above, each with the task as its `partition`.")
	Plan          = event("plan", VerboseInit, logrus.DebugLevel, "type inputs fields cacheBytes partitions notes", "One node of the plan. `notes` says what was inserted or dropped, and why.")
	SorterFile    = event("sorter.file", VerboseInit, logrus.DebugLevel, "path", "A Sorter made a spill file.")
	CacheFile     = event("cache.file", VerboseInit, logrus.DebugLevel, "path", "Another node made a spill file.")
	SorterDone    = event("sorter.done", VerboseInit, logrus.DebugLevel, "", "The last row was handed on.")
	SorterFreed   = event("sorter.freed", VerboseInit, logrus.DebugLevel, "", "The cache was freed.")
	SorterCleaned = event("sorter.cleaned", VerboseInit, logrus.DebugLevel, "", "The spill files were deleted.")
	Row           = event("row", VerboseData, logrus.TraceLevel, "number values", "A row left the node. `values` holds each field as text, or null.")
)
