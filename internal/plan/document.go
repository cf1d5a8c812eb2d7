package plan

import (
	"cmp"
	"os"
	"strconv"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// formatVersion is the newest format of mappings and tasks that is understood.
const formatVersion = 1

// heading is what mappings and tasks both begin with.
type heading struct {
	Schema      string         `json:"$schema" help:"Where an editor finds this schema."`
	Version     int            `json:"version" default:"1" least:"1" help:"The version of the format."`
	Name        string         `json:"name" help:"Names the job in logs, saved state and parameter files. By default it is the file's name."`
	Description string         `json:"description" help:"A note for readers."`
	Session     *mapping.Value `json:"session" help:"The session's settings."`
}

type document struct {
	heading
	Parameters      []parameterDeclaration `json:"parameters" help:"The values that a run can be given."`
	Sources         []*mapping.Value       `json:"sources,required" help:"The nodes that read rows."`
	Transformations []*mapping.Value       `json:"transformations" help:"The nodes that change rows."`
	Targets         []*mapping.Value       `json:"targets" help:"The nodes that write rows."`
}

// nodes lists them by role.
func (d *document) nodes() [][]*mapping.Value {
	return [][]*mapping.Value{operator.Source: d.Sources, operator.Transformation: d.Transformations, operator.Target: d.Targets}
}

type task struct {
	heading
	Mapping       string         `json:"mapping,required" help:"The mapping to run, relative to this file."`
	Parameters    *mapping.Value `json:"parameters" help:"Values for the mapping's parameters, by name."`
	ParameterFile *mapping.Value `json:"parameterFile" help:"A parameter file, relative to this file."`
	Workflow      property.Code  `json:"workflow" help:"The workflow that the job belongs to, then its worklets after dots. Their headings in a parameter file apply."`
	Requires      *requirements  `json:"requires" help:"What must be settled before the job may run."`
	Overrides     *mapping.Value `json:"overrides" help:"Properties to set on the mapping's nodes, by node name. null removes one."`
}

type settings struct {
	Tracing            string        `json:"tracing" enum:"terse,normal|standard,verboseInit|verbose,verboseData" default:"normal" help:"How much is logged."`
	StopOnErrors       int           `json:"stopOnErrors" default:"1" least:"0" help:"Fail at this many row errors; 0 never stops. Rows in error go to the reject files."`
	Memory             property.Size `json:"memory" default:"auto" help:"The budget for all caches. auto is a quarter of what the process may use."`
	WorkDirectory      []string      `json:"workDirectory" help:"The folder, or folders in turn, that caches spill to. By default $TMPDIR, else /tmp."`
	Commit             string        `json:"commit" enum:"end,transaction" default:"end" help:"end changes targets only when the whole run succeeds. transaction commits at each boundary."`
	HighPrecision      bool          `json:"highPrecision" default:"true" help:"false computes decimals as doubles, as PowerCenter does by default."`
	RoundToDouble      bool          `json:"roundToDouble" default:"false" help:"A bigint or decimal beside a double becomes the nearest one, as in PowerCenter."`
	TruncateStrings    bool          `json:"truncateStrings" default:"false" help:"Cut a string that is too long for its type, which is otherwise a row error."`
	DateFormat         property.Text `json:"dateFormat" default:"MM/DD/YYYY HH24:MI:SS.US" help:"The format of TO_CHAR and TO_DATE when they are given none."`
	Partitions         int           `json:"partitions" least:"1" help:"How many partitions an explicit partition makes. By default 1, or the nodes in APT_CONFIG_FILE."`
	SortInsertion      string        `json:"sortInsertion" enum:"on|true,off|false,check" help:"Where a node needs an order that is not proven: on (the default) inserts a sort, check fails the run on disorder, and off takes rows as they come."`
	PartitionInsertion string        `json:"partitionInsertion" enum:"on|true,off|false" help:"on (the default) inserts a hash partitioner where partitions could split a node's key."`
	written            *mapping.Value
}

// at returns where a setting is written, or else where the session is.
func (s *settings) at(name string) mapping.Position {
	return cmp.Or(s.written.Get(name), s.written).Position
}

// readDocuments reports whether the files are of a format that can be read on.
func (b *builder) readDocuments(m *mapping.Mapping) bool {
	for _, root := range []*mapping.Value{m.Task, m.Root} {
		if v := root.Get("version"); v != nil {
			if version, _ := strconv.ParseFloat(v.Text, 64); version > formatVersion {
				b.Errorf(v.Position, "version %s is newer than this Riffle, which reads version %d; use a newer Riffle", v.Text, formatVersion)
				return false
			}
		}
	}
	b.decoder.Decode(m.Root, "the mapping", &b.document)
	b.Name, b.document.Name = JobOf(m).Name, MappingOf(m).Name
	if m.Task != nil {
		b.decoder.Decode(m.Task, "the task", &b.task)
	}
	b.settings.written = &mapping.Value{Kind: mapping.Object, Position: m.Root.Position}
	return true
}

func (b *builder) readSettings() {
	for _, own := range []*mapping.Value{b.document.Session, b.task.Session} {
		if b.isObject(own, `"session"`) {
			b.settings.written = overlay(b.settings.written, own)
		}
	}
	b.WrittenSettings = b.settings.written
	b.decoder.Decode(b.settings.written, "the session", &b.settings)
	b.Tracing, _ = sessionlog.ParseTracing(cmp.Or(b.options.Tracing, b.settings.Tracing)) // Both have been checked.
	if len(b.options.WorkDirectories) > 0 {
		b.settings.WorkDirectory = b.options.WorkDirectories
	}
	b.settings.Partitions = cmp.Or(b.options.Partitions, b.settings.Partitions)
	if s := b.options.stager; s != nil {
		b.settings.SortInsertion, b.settings.PartitionInsertion = s.SortInsertion, s.PartitionInsertion
	} else {
		b.applyDataStageDefaults()
	}
	if len(b.settings.WorkDirectory) == 0 {
		b.settings.WorkDirectory = []string{os.TempDir()}
	}
	if b.Partitions = max(b.settings.Partitions, 1); b.Partitions > MaxPartitions {
		b.Errorf(b.settings.at("partitions"), "there would be %d partitions, and the limit is %d; lower partitions, since even one uses every core", b.Partitions, MaxPartitions)
		b.Partitions = 1
	}
	b.StopOnErrors, b.CommitsTransactions = b.settings.StopOnErrors, b.settings.Commit == "transaction"
}

// isObject reports a value that is there and is no object.
func (b *builder) isObject(v *mapping.Value, what string) bool {
	if v != nil && v.Kind != mapping.Object {
		b.Errorf(v.Position, "%s must be an object, written {…}", what)
	}
	return v != nil && v.Kind == mapping.Object
}
