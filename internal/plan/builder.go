package plan

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// Options are what binding needs beside the job.
type Options struct {
	// These are as in operator.Settings.
	Stdin        io.Reader
	Stdout       io.Writer
	IsRepeatable bool
	Spelling     operator.Spelling
	// AutoMemory, if set, is the budget where the job states none, or as much more as its caches need.
	AutoMemory int64
}

// Builder makes a plan of a whole job, or of some of its nodes between sources and targets of the caller's own.
type Builder struct {
	*Plan
	ctx      context.Context
	options  Options
	settings *operator.Settings
	decoder  *property.Decoder
	// listed holds the job's nodes in their order.
	listed []*Node
	byName map[string]*Node
	// path lists the nodes that are being bound, each waiting for the next.
	path []*Node
	// helpers holds the names of the nodes that the plan has added.
	helpers map[string]bool
	// feeds and standIns hold the flows that take the place of one input, or of an output for all that read it.
	feeds     map[Feed]Flow
	standIns  map[string]Flow
	isPreview bool
}

// Feed is one input of a listed node.
type Feed struct {
	Node  string
	Input int
}

// NewBuilder reads the properties of a job's nodes. The job must have Expressions.
func NewBuilder(ctx context.Context, job *resolve.Job, options Options) *Builder {
	b := &Builder{
		Plan: &Plan{Job: job}, ctx: ctx, options: options,
		decoder: &property.Decoder{Report: job.Report, Parameters: job.Parameters},
		byName:  map[string]*Node{}, helpers: map[string]bool{}, feeds: map[Feed]Flow{}, standIns: map[string]Flow{},
	}
	unproven := map[string]operator.OrderProof{"off": operator.Unchecked, "check": operator.NotInserted}
	b.settings = &operator.Settings{
		Parameters:          job.Parameters,
		Expressions:         job.Expressions,
		CommitsTransactions: job.Settings.CommitsTransactions(),
		Unproven:            unproven[job.Settings.SortInsertion],
		IsRepeatable:        options.IsRepeatable,
		Spelling:            options.Spelling,
		Stdin:               options.Stdin,
		Stdout:              options.Stdout,
		SourceFolder:        job.Options.SourceDirectory,
		TargetFolder:        job.Options.TargetDirectory,
		Getenv:              job.Options.Host.Getenv,
	}
	b.readNodes()
	return b
}

// BindAll binds every listed node.
func (b *Builder) BindAll() {
	for _, n := range b.listed {
		b.bind(n)
	}
}

// Bind binds one listed node, and those that feed it.
func (b *Builder) Bind(name string) { b.bind(b.byName[strings.ToLower(name)]) }

// Feed has an input of a node that is not yet bound take a flow, in place of the one that it names.
func (b *Builder) Feed(input Feed, flow Flow) { b.feeds[input] = flow }

// StandIn has a flow take the place of an output, for all that are bound later.
func (b *Builder) StandIn(output string, flow Flow) { b.standIns[strings.ToLower(output)] = flow }

// AddSource adds a source that the job does not list, and returns an edge from each of its outputs.
func (b *Builder) AddSource(name string, binding operator.Binding) []Edge {
	n := newAttached(name, operator.Source)
	b.bindAdded(n, nil, func(*operator.Binder) operator.Binding { return binding })
	var edges []Edge
	for i, out := range n.Outputs {
		edges = append(edges, out.Edges[0])
		edges[i].Name = binding.Outputs[i].Name
	}
	return edges
}

// AddTarget adds a target that the job does not list, with a part for each partition of an output.
func (b *Builder) AddTarget(name, output string, bind BindFunc) {
	if in, _ := b.connect(property.Text{Value: output, Known: true}); in.Edges != nil {
		b.bindAdded(newAttached(name, operator.Target), []Flow{in}, bind)
	}
}

func newAttached(name string, role operator.Role) *Node {
	return &Node{
		Name: name, Type: "crossing", Role: role, IsAttached: true,
		written: &mapping.Value{Kind: mapping.Object}, declaration: &operator.Declaration{Role: role},
	}
}

// BindPreview binds only what leads to a node or to one of its outputs, and a target that takes those
// rows. That takes the place of a target which is named.
func (b *Builder) BindPreview(name string, bind BindFunc) {
	for _, n := range b.listed {
		if after := n.common.source.After; len(after) > 0 {
			b.Warnf(after[0].At, "a preview writes no target, so %s does not wait, and sees the data as it is now", n.Name)
			n.common.source.After = nil
		}
	}
	n := b.byName[strings.ToLower(name)]
	if n == nil || n.Role != operator.Target {
		at := mapping.Position{File: "--at"}
		input := mapping.Member{Name: "input", Value: &mapping.Value{Kind: mapping.Text, Text: name, Position: at}}
		written := &mapping.Value{Kind: mapping.Object, Position: at, Members: []mapping.Member{input}}
		n = &Node{Name: "preview", Role: operator.Target, written: written}
	}
	n.declaration = &operator.Declaration{
		Role: operator.Target, Type: "preview", New: func() operator.Definition { return &previewTarget{bind: bind} },
	}
	n.definition = b.freshDefinition(n)
	n.needsOrder = true
	b.isPreview = true
	b.settings.CommitsTransactions = false
	b.bind(n)
}

type previewTarget struct {
	operator.OneInput
	bind BindFunc
}

func (t *previewTarget) Bind(b *operator.Binder) operator.Binding { return t.bind(b) }

// Finish shares out the memory, and returns the plan.
func (b *Builder) Finish() *Plan {
	b.CommitsTransactions = b.settings.CommitsTransactions
	if b.IsBound() {
		b.pruneUnread()
	}
	b.shareMemory()
	return b.Plan
}

// fail records a reason outside the mapping why it cannot run.
func (p *Plan) fail(err error) { p.Failure = cmp.Or(p.Failure, err) }

// IsBound reports whether every node is. A parameter with no value yet may prevent that without an error.
func (p *Plan) IsBound() bool {
	isUnbound := func(n *Node) bool { return len(n.Parts) == 0 || n.Role == operator.Source && len(n.Outputs) == 0 }
	return p.Errors() == 0 && !slices.ContainsFunc(p.Nodes, isUnbound)
}
