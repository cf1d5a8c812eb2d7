// Package plan turns a mapping into a checked graph of bound nodes: it resolves
// parameters, applies a task, binds each node to its inputs' fields, and shares
// out the memory. It reads no rows.
package plan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Options are what a plan needs from outside the mapping.
type Options struct {
	Declarations   []operator.Declaration
	Parameters     map[string]string
	ParameterFiles []string
	SkipCommands   bool
	// Tracing, Memory, Partitions and WorkDirectories win over the mapping's settings, when set.
	Tracing                    string
	Memory                     int64
	Partitions                 int
	WorkDirectories            []string
	SourceFolder, TargetFolder string
	// Home holds the saved state. With KeepsNoState it is only read.
	Home         string
	KeepsNoState bool
	// MachineMemory is what the process may use. Left at 0, the system is asked.
	MachineMemory int64
	Stdin         io.Reader
	Stdout        io.Writer
	Validating    bool
	// Preview is nil for a plan of the whole mapping.
	Preview *Preview
	// Cut is nil for the local engine.
	Cut *CutOptions

	stager *stager
}

// Plan is a mapping, ready to run if it has neither errors nor a Failure.
type Plan struct {
	*operator.Session
	// Name is the task's, or else the mapping's.
	Name         string
	Tracing      sessionlog.Tracing
	StopOnErrors int
	Memory       int64
	// LongestRow is the most bytes that a row may have.
	LongestRow int
	// Partitions is how many an explicit partition makes.
	Partitions int
	// Settings lists what DataStage's environment variables have changed.
	Settings []Setting
	// Nodes come after those that feed them, and otherwise as listed.
	Nodes []*Node
	// WrittenSettings is the session as it was written, the task's over the mapping's.
	WrittenSettings *mapping.Value
	// Cut and Settled are set on a plan for a cluster.
	Cut     *Cut
	Settled *Settled
}

// Node is a node that the mapping lists, or a sort, partitioner or collector
// that serves one.
type Node struct {
	Name, Type string
	Role       operator.Role
	Tracing    sessionlog.Tracing
	// Serves is nil for a node that is listed.
	Serves *Node
	// IsCrossing marks, in the plan of one stage, a node that stands for another stage.
	IsCrossing bool
	// Notes says what the plan decided here, and why.
	Notes []string
	// Parts has one item, unless the rows are partitioned.
	Parts []*Part
	// After lists the targets that a source waits for, and Calls the lookups that expressions call.
	After, Calls []*Node
	// CommitInterval is the rows in each of a source's transactions, or 0.
	CommitInterval int
	// CacheBytes is for all the parts. It is 0, and WorkDirectories empty, for a node that holds no rows.
	CacheBytes      int64
	WorkDirectories []string

	written        *mapping.Value
	declaration    *operator.Declaration
	definition     operator.Definition
	common         commonProperties
	input          inputProperties
	cache          cacheProperties
	visit          visitState
	hasFaults      bool
	needsOrder     bool
	takesCacheSize bool // from the node that it serves
	listed         int
	follows        []string
	feeds, outputs []flow
	sortKeys       []column.Key // of the inline sort
}

// Properties returns the node's properties after a task's overrides, or nil if the plan added it.
func (n *Node) Properties() *mapping.Value {
	if n.Serves != nil {
		return nil
	}
	return n.written
}

// Part is a node, bound for one partition.
type Part struct {
	*Node
	operator.Binding
	// Index counts from 0.
	Index  int
	Inputs []Edge
	// Leaving describes each output after select and drop.
	Leaving []Selection
	// Written lists a target's columns.
	Written []operator.TargetColumn
	// Divider and File are as in operator.Binder.
	Divider operator.Divider
	File    operator.TargetFile
}

// Edge leads into a part from one output of another.
type Edge struct {
	From   *Part
	Output int
	// IsReference is set for rows that are looked into, and do not flow through.
	IsReference bool
	// Selection is what the part takes of it, which on a target is its own select.
	Selection
}

// Selection is some columns of a stream.
type Selection struct {
	operator.Stream
	// Columns is nil when all are taken as they are.
	Columns []int
}

// builder holds what is needed only while a plan is made.
type builder struct {
	*Plan
	options  Options
	decoder  *property.Decoder
	document document
	task     task
	settings settings
	byName   map[string]*Node
	names    []string // of the nodes, as listed
	// path lists the nodes that are being bound, each waiting for the next.
	path []*Node
	// helpers holds the names of the nodes that the plan has added.
	helpers map[string]bool
}

// Build makes a plan, with every finding in its Report. Close it after use.
func Build(ctx context.Context, m *mapping.Mapping, options Options) *Plan {
	options.Home, options.MachineMemory = cmp.Or(options.Home, host.Home()), cmp.Or(options.MachineMemory, host.Memory())
	session := &operator.Session{
		Report: &property.Report{}, Context: ctx, Parameters: &property.Parameters{},
		Stdin: options.Stdin, Stdout: options.Stdout, Validating: options.Validating,
		SourceFolder: options.SourceFolder, TargetFolder: options.TargetFolder,
	}
	b := &builder{Plan: &Plan{Session: session}, options: options, helpers: map[string]bool{}, decoder: &property.Decoder{Report: session.Report}}
	if !b.readDocuments(m) {
		return b.Plan
	}
	b.openState(m)
	b.DefinitionFiles = []string{JobOf(m).File, MappingOf(m).File}
	b.checkRequirements()
	b.resolveParameters()
	b.decoder.Parameters = b.Parameters
	b.readSettings()
	b.Expressions = b.environment()
	b.bindAll(b.readNodes(m.Root.Position))
	b.warnOfState(m)
	if b.isBound() {
		b.spareUnread()
	}
	if b.shareMemory(); options.Cut != nil && b.isBound() {
		b.cut()
		b.settle(m)
	}
	return b.Plan
}

func (b *builder) bindAll(nodes []*Node) {
	switch {
	case b.options.stager != nil:
		b.options.stager.bind(b)
		return
	case b.options.Preview != nil:
		nodes = []*Node{b.previewed(nodes)}
	case b.options.Cut != nil:
		b.Cluster = &operator.Cluster{}
		b.refuseOnCluster(nodes)
	}
	for _, node := range nodes {
		b.bind(node)
	}
}

// isBound reports whether every node is, which a parameter with no value yet may prevent.
func (b *builder) isBound() bool {
	return b.Errors() == 0 && !slices.ContainsFunc(b.Nodes, func(n *Node) bool { return len(n.Parts) == 0 || n.Role == operator.Source && len(n.outputs) == 0 })
}

// Close releases what was opened to make the plan.
func (p *Plan) Close() error {
	var errs []error
	for _, closer := range p.Closers {
		errs = append(errs, closer.Close())
	}
	p.Closers = nil
	return errors.Join(errs...)
}

func (b *builder) environment() *expression.Environment {
	started := time.Now()
	layout, err := column.CompileLayout(b.settings.DateFormat.Value, started.Year())
	if err != nil {
		b.Errorf(b.settings.DateFormat.At, "%v", err)
		layout = &column.Layout{}
	}
	env := &expression.Environment{
		LowPrecision: !b.settings.HighPrecision, TruncateStrings: b.settings.TruncateStrings,
		RoundToDouble: b.settings.RoundToDouble,
		DateFormat:    layout, Started: started, Now: time.Now,
		BuiltIns: map[string]string{"$PMMappingName": b.document.Name, "$PMSessionName": b.Name, "$PMWorkflowName": b.workflowName()},
	}
	for _, p := range b.Parameters.List {
		value := p.Value
		if env.LowPrecision && value.Type.Kind == column.Decimal {
			value = column.NewVector(value.Type.LowPrecision(), 1)
			value.Floats[0] = p.Value.Float(0)
		}
		e := expression.Parameter{Name: p.Name, Value: value, Known: p.Known, IsCode: p.Use == property.AsExpression, IsSecret: p.Secret}
		if p.Variable != "" {
			e.Variable = &expression.Variable{Aggregation: p.Variable, Start: value}
		}
		env.Parameters = append(env.Parameters, e)
	}
	return env
}
