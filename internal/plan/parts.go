package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// Flow is one output of a node, with an edge for each of its partitions.
type Flow struct {
	Edges []Edge
	// IsApart is set from an explicit partition until a collector, even if there
	// is only one partition, so that findings do not depend on their number.
	IsApart bool
	// IsEntire is set while every partition has every row.
	IsEntire bool
	// repeatedBy is the error for gathering an entire flow that a join has given.
	repeatedBy *mapping.Finding
	// splitGroups lists the nodes upstream whose groups may come in parts.
	splitGroups []splitGroups
}

// Stream describes the rows of each partition.
func (f Flow) Stream() operator.Stream { return f.Edges[0].Stream }

// From returns the node that gives the rows.
func (f Flow) From() *Node { return f.Edges[0].From.Node }

// edge returns the edge into a partition. One stream feeds them all.
func (f Flow) edge(partition int) Edge { return f.Edges[min(partition, len(f.Edges)-1)] }

// bindParts binds a node once for each partition of its inputs, and adds it to the plan.
func (b *Builder) bindParts(n *Node, inputs []Flow, define func() operator.Definition) {
	count, out := 1, Flow{IsEntire: true}
	for _, in := range inputs {
		count = max(count, len(in.Edges))
		if in.IsApart && !in.Edges[0].IsReference {
			out.IsApart = true
			out.IsEntire = out.IsEntire && in.IsEntire
		}
	}
	out.IsEntire = out.IsEntire && out.IsApart
	sorts := map[int]*Node{}
	for index := range count {
		b.bindPart(b.newPart(n, inputs, index, count), define, sorts)
	}
	out.inheritFaults(n, inputs)
	for i := range n.Parts[0].Leaving {
		n.Outputs = append(n.Outputs, out)
		for _, part := range n.Parts {
			n.Outputs[i].Edges = append(n.Outputs[i].Edges, part.edge(i))
		}
	}
	b.Nodes = append(b.Nodes, n)
}

func (p *Part) edge(output int) Edge {
	return Edge{From: p, Output: output, Selection: Selection{Stream: p.Leaving[output].Stream}}
}

// grouping returns how a node's work divides, or nil if it does not care which rows share a partition.
func (b *Builder) grouping(n *Node, inputs []Flow) *operator.Division {
	if n.Role == operator.Target {
		return nil
	}
	division := b.freshDefinition(n).Bind(b.binderOf(b.newPart(n, inputs, 0, 1))).Division
	if division.Grouping == operator.Ungrouped {
		return nil
	}
	return &division
}

func (b *Builder) newPart(n *Node, inputs []Flow, index, count int) *Part {
	p := &Part{Node: n, Index: index, count: count}
	for _, in := range inputs {
		edge := in.edge(index)
		if n.Role == operator.Target {
			edge.Selection = b.selectFrom(n, edge.Stream)
		}
		p.Inputs = append(p.Inputs, edge)
	}
	return p
}

// reporterOf returns a Binder that is good for reading a node's properties, and has no inputs.
func (b *Builder) reporterOf(n *Node) *operator.Binder {
	return &operator.Binder{Settings: b.settings, Report: b.Report, Name: n.Name, Node: n.written, HasFaults: n.hasFaults}
}

func (b *Builder) binderOf(p *Part) *operator.Binder {
	binder := b.reporterOf(p.Node)
	binder.Partition, binder.Partitions = p.Index, p.count
	binder.Listed, binder.Follows = p.listed, p.follows
	binder.FindLookup = func(name string) (operator.Callable, error) { return b.findLookup(p.Node, name) }
	for _, edge := range p.Inputs {
		binder.Inputs = append(binder.Inputs, edge.Stream)
	}
	for _, target := range p.After {
		binder.After = append(binder.After, target.Name)
	}
	if p.Role == operator.Target {
		binder.ArrivingFlags = p.arrivingFlags()
	}
	return binder
}

// arrivingFlags joins the flags of the nearest nodes upstream that set any. If none does, they may be any.
func (p *Part) arrivingFlags() operator.Flags {
	var flags operator.Flags
	isSet, seen := false, map[*Part]bool{}
	for open := []*Part{p}; len(open) > 0; open = open[1:] {
		for _, edge := range open[0].Inputs {
			switch set := edge.From.SetsFlags; {
			case edge.IsReference || seen[edge.From]:
			case set != nil:
				isSet = true
				flags = operator.Flags{Update: flags.Update || set.Update, Delete: flags.Delete || set.Delete}
			default:
				seen[edge.From] = true
				open = append(open, edge.From)
			}
		}
	}
	return operator.Flags{Update: flags.Update || !isSet, Delete: flags.Delete || !isSet}
}

// bindPart takes one partition of a node from Bind to Inspect. sorts holds those that are
// inserted before each input, for all the node's parts.
func (b *Builder) bindPart(p *Part, define func() operator.Definition, sorts map[int]*Node) {
	p.Parts = append(p.Parts, p)
	if slices.ContainsFunc(p.Inputs, func(in Edge) bool { return in.Schema == nil }) {
		return
	}
	p.Binding = define().Bind(b.binderOf(p))
	if b.insertSorts(p, sorts) {
		p.Binding = define().Bind(b.binderOf(p))
	}
	for _, note := range p.Binding.Notes {
		p.note("%s", note)
	}
	if p.Link != nil {
		p.Link(&b.Resources)
	}
	if p.Inspect != nil {
		b.inspect(p)
	}
	for _, callee := range p.Calls {
		serve, run := callee.Parts[0].Callable.Serve(), p.Run
		p.Run = func(env operator.Env) error { return serve(env, run) }
		p.Interleaves = true
		p.OnlyQueues = p.OnlyQueues || p.declaration.LeastCache == 0
	}
	for _, out := range p.Binding.Outputs {
		p.Leaving = append(p.Leaving, b.leaving(p, out))
	}
}

// inspect learns a source's fields. Failing to is a finding for validate, and for a run the failure that it would have met.
func (b *Builder) inspect(p *Part) {
	switch err := p.Inspect.Complete(b.ctx, &p.Binding); {
	case err == nil:
	case errors.Is(err, operator.ErrNotRunning):
		b.Warnf(p.Inspect.At, "the fields of standard input are not known before the run, "+
			"so what uses them is not checked; declare fields")
	case b.Options.Validating:
		b.Errorf(p.Inspect.At, "cannot learn the fields of %s: %v", p.Name, err)
	default:
		b.fail(&operator.NodeError{Node: p.Name, Err: err})
	}
}

// leaving names an output, and applies the node's select and drop to it.
func (b *Builder) leaving(p *Part, out operator.Stream) Selection {
	switch {
	case p.Serves != nil:
		out.Name = p.Inputs[0].Name
	case out.Name == "":
		out.Name = p.Name
	default:
		out.Name = p.Name + "." + out.Name
	}
	out.HasCommits = out.HasCommits || p.CommitInterval > 0
	if out.Schema == nil {
		return Selection{Stream: out}
	}
	out.Schema = slices.Clone(out.Schema)
	for _, i := range out.Schema.Visible() {
		if out.Schema[i].Origin == nil {
			out.Schema[i].Origin = &column.Origin{Node: p.Name, Field: out.Schema[i].Name}
		}
	}
	return b.selectFrom(p.Node, out)
}

func (n *Node) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(n.Notes, note) {
		n.Notes = append(n.Notes, note)
	}
}

// insertSorts gives a part's inputs the orders that it needs, and reports whether that has changed any.
func (b *Builder) insertSorts(p *Part, sorts map[int]*Node) (hasInserted bool) {
	for _, order := range p.Orders {
		p.listedNode().needsOrder = true
		in := p.Inputs[order.Input]
		keys := column.DescribeKeys(in.Schema, order.Keys)
		switch {
		case len(order.Keys) == 0:
		case in.IsSortedBy(order.Keys, order.PerTransaction):
			p.note("needs no sort, since %s is proven to be sorted by %s", in.Name, keys)
		case b.settings.Unproven == operator.Unchecked:
			p.note("takes %s as it comes, unchecked, since sortInsertion is off; it needs the order %s", in.Name, keys)
		case b.settings.Unproven == operator.NotInserted:
			p.note("checks that %s is sorted by %s in place of an inserted sort, since sortInsertion is check", in.Name, keys)
		default:
			b.insertSort(p, order, sorts)
			hasInserted = true
		}
	}
	return hasInserted
}

// insertSort puts one part of a sort before an input. A collector's inputs are the
// partitions of one stream, so they share one sort.
func (b *Builder) insertSort(p *Part, order operator.Order, sorts map[int]*Node) {
	edge, shared := p.Inputs[order.Input], order.Input
	if p.Serves != nil {
		shared = 0
	}
	n := sorts[shared]
	if n == nil {
		n = b.newSort(p.listedNode(), edge.Name)
		n.note("inserted, since %s needs the order %s and none is proven", p.Name, column.DescribeKeys(edge.Schema, order.Keys))
		sorts[shared] = n
		b.Nodes = append(b.Nodes, n)
	}
	sort := b.newPart(n, []Flow{{Edges: []Edge{edge}}}, len(n.Parts), p.count)
	b.bindPart(sort, func() operator.Definition { return sortBy(n, order.Keys, order.PerTransaction) }, nil)
	p.Inputs[order.Input] = sort.edge(0)
}

// BindFunc is the Definition of a node that has no properties, such as a partitioner.
type BindFunc func(*operator.Binder) operator.Binding

// Inputs implements operator.Definition.
func (BindFunc) Inputs() []property.Text { return nil }

// Bind implements operator.Definition.
func (f BindFunc) Bind(b *operator.Binder) operator.Binding { return f(b) }

func (b *Builder) bindAdded(n *Node, inputs []Flow, bind BindFunc) {
	b.bindParts(n, inputs, func() operator.Definition { return bind })
}
