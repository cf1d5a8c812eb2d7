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
	switch strings.ToLower(name) {
	case "standard":
		return Normal, true
	case "verbose":
		return VerboseInit, true
	}
	i := slices.IndexFunc(TracingNames, func(known string) bool { return strings.EqualFold(known, name) })
	return Tracing(i), i >= 0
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

// usualLevels gives, by tracing level, the level of an event that reports no fault.
var usualLevels = []logrus.Level{logrus.InfoLevel, logrus.InfoLevel, logrus.DebugLevel, logrus.TraceLevel}

func event(name string, tracing Tracing, fields, help string) *Event {
	e := &Event{name, tracing, usualLevels[tracing], strings.Fields(fields), help}
	Events = append(Events, e)
	return e
}

func (e *Event) withLevel(level logrus.Level) *Event {
	e.Level = level
	return e
}

// The events.
var (
	SessionStart = event("session.start", Terse,
		"format run name file version tracing memoryBytes workers pid mappingHash",
		"The first line. `format` is the version of this layout, and `name` the task's or else the mapping's. "+
			"`mappingHash` changes with what `mapping` holds.")
	SessionEnd = event("session.end", Terse,
		"status seconds rowsRead rowsWritten rejected peakBytes rejects nodes memory error",
		"The last line. "+
			"`nodes` holds each node's totals, `memory` the memory over time, and `rejects` the folder of rejected rows. "+
			"`rowsWritten` counts the rows given to targets, which keep them only if the run finishes.")
	Warning = event("warning", Terse, "count",
		"Something that may not be meant, such as skipped blank rows.").withLevel(logrus.WarnLevel)
	Error = event("error", Terse, "stack",
		"Why the run failed. `stack` is given for a fault in Riffle itself.").withLevel(logrus.ErrorLevel)
	Mapping = event("mapping", Normal, "nodes session",
		"The nodes and settings as written, after a task's overrides.")
	Progress = event("progress", Normal, "rowsRead rowsWritten usedBytes spillBytes",
		"How far a long run has come, every 30 seconds.")
	Parameter = event("parameter", Normal, "name value origin",
		"A parameter's value, and where it came from.")
	Setting = event("setting", Normal, "name value origin",
		"A session setting that one of DataStage's environment variables decided.")
	RowRejected = event("row.rejected", Normal, "field reason file line excerpt",
		"A row error. `excerpt` shows the first values of a row that has no `file` and `line`.").withLevel(logrus.WarnLevel)
	NodeSummary = event("node.summary", Normal,
		"type rowsIn rowsOut filtered rejected seconds waitSeconds cacheBytes peakBytes spillBytes cacheToAvoidSpill",
		"A node's totals. `seconds` is its work, summed over cores, and `waitSeconds` the time in which no core worked for it.")
	TargetCommit  = event("target.commit", Normal, "rows target", "A target's rows became visible.")
	VariableSaved = event("variable.saved", Normal, "name value", "A value was saved for the next run.")
	LookupSummary = event("lookup.summary", Normal,
		"lookupRows duplicateKeys multipleMatch matched unmatched nullMatches",
		"What a Lookup held and found. `nullMatches` counts rows that matched on a NULL key.")
	SorterCache = event("sorter.cache", Normal, "cacheBytes rowBytes",
		"The cache's size, and that of a row in it, from the first rows.")
	SorterFirstInput = event("sorter.firstInput", Normal, "", "The first row arrived.")
	SorterLastInput  = event("sorter.lastInput", Normal, "rows bytes", "The last row arrived.")
	SorterPresorted  = event("sorter.presorted", Normal, "rows", "The input was in order already.")
	SorterMemory     = event("sorter.memory", Normal, "peakBytes", "The most memory that the sort held.")
	SorterSpill      = event("sorter.spill", Normal, "runs passes spillBytes cacheToAvoidSpill",
		"The sort used the disk. `passes` counts the sorting and each merge.")
	SparkStart = event("spark.start", Normal, "master stages output",
		"The job was handed to Spark. `output` is the file of Spark's own messages, which is kept only if Spark fails.")
	SparkStage = event("spark.stage", Normal, "stage nodes tasks shuffleBytes",
		"A stage ended. Its tasks' lines stand above, each with the task as its `partition`.")
	Plan = event("plan", VerboseInit, "type inputs fields cacheBytes partitions notes",
		"One node of the plan. `notes` says what was inserted or dropped, and why.")
	SorterFile    = event("sorter.file", VerboseInit, "path", "A Sorter made a spill file.")
	CacheFile     = event("cache.file", VerboseInit, "path", "Another node made a spill file.")
	SorterDone    = event("sorter.done", VerboseInit, "", "The last row was handed on.")
	SorterFreed   = event("sorter.freed", VerboseInit, "", "The cache was freed.")
	SorterCleaned = event("sorter.cleaned", VerboseInit, "", "The spill files were deleted.")
	Row           = event("row", VerboseData, "number values",
		"A row left the node. `values` holds each field as text, or null.")
)
