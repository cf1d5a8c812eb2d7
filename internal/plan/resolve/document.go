package resolve

import (
	"cmp"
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

// MaxPartitions is the most partitions that a session may have.
const MaxPartitions = 256

// Settings are the session's.
type Settings struct {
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
	// Written is the session as it was written, the task's over the mapping's.
	Written *mapping.Value
}

// CommitsTransactions reports whether targets commit at each boundary.
func (s *Settings) CommitsTransactions() bool { return s.Commit == "transaction" }

// At returns where a setting is written, or else where the session is.
func (s *Settings) At(name string) mapping.Position {
	return cmp.Or(s.Written.Get(name), s.Written).Position
}

// readDocuments reports whether the files are of a format that can be read on.
func (r *resolver) readDocuments(m *mapping.Mapping) bool {
	for _, root := range []*mapping.Value{m.Task, m.Root} {
		if v := root.Get("version"); v != nil {
			if version, _ := strconv.ParseFloat(v.Text, 64); version > formatVersion {
				r.Errorf(v.Position, "version %s is newer than this Riffle, which reads version %d; use a newer Riffle",
					v.Text, formatVersion)
				return false
			}
		}
	}
	r.decoder.Decode(m.Root, "the mapping", &r.document)
	r.Name, r.document.Name = JobOf(m).Name, mappingOf(m).Name
	if m.Task != nil {
		r.decoder.Decode(m.Task, "the task", &r.task)
	}
	r.Settings.Written = &mapping.Value{Kind: mapping.Object, Position: m.Root.Position}
	return true
}

func (r *resolver) readSettings() {
	for _, own := range []*mapping.Value{r.document.Session, r.task.Session} {
		if r.isObject(own, `"session"`) {
			r.Settings.Written = overlay(r.Settings.Written, own)
		}
	}
	r.decoder.Decode(r.Settings.Written, "the session", &r.Settings)
	r.Tracing, _ = sessionlog.ParseTracing(cmp.Or(r.Options.Tracing, r.Settings.Tracing)) // Both have been checked.
	if len(r.Options.WorkDirectories) > 0 {
		r.Settings.WorkDirectory = r.Options.WorkDirectories
	}
	r.Settings.Partitions = cmp.Or(r.Options.Partitions, r.Settings.Partitions)
	r.applyDataStageDefaults()
	if len(r.Settings.WorkDirectory) == 0 {
		r.Settings.WorkDirectory = []string{r.Options.Host.TempDir}
	}
	r.Settings.Partitions = max(r.Settings.Partitions, 1)
	if r.Settings.Partitions > MaxPartitions {
		r.Errorf(r.Settings.At("partitions"), "there would be %d partitions, and the limit is %d; "+
			"lower partitions, since even one uses every core", r.Settings.Partitions, MaxPartitions)
		r.Settings.Partitions = 1
	}
}

// isObject reports a value that is there and is no object.
func (r *resolver) isObject(v *mapping.Value, what string) bool {
	if v != nil && v.Kind != mapping.Object {
		r.Errorf(v.Position, "%s must be an object, written {…}", what)
	}
	return v != nil && v.Kind == mapping.Object
}

// Schemas describes mappings, tasks and the session, without the nodes.
func Schemas() (mapping, taskFile, session *property.Schema) {
	return property.Describe(&document{}), property.Describe(&task{}), property.Describe(&Settings{})
}
