package plan

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// A flow is one output of a node, with an edge for each of its partitions.
type flow struct {
	edges []Edge
	// isApart is set from an explicit partition until a collector, even if there
	// is only one partition, so that findings do not depend on their number.
	isApart bool
	// isEntire is set while every partition has every row.
	isEntire bool
	// repeatedBy is the error for gathering an entire flow that a join has given.
	repeatedBy *mapping.Finding
	// splitGroups lists the nodes upstream whose groups may come in parts.
	splitGroups []splitGroups
}

func (f flow) stream() operator.Stream { return f.edges[0].Stream }

// edge returns the edge into a partition. One stream feeds them all.
func (f flow) edge(partition int) Edge { return f.edges[min(partition, len(f.edges)-1)] }

// bindParts binds a node once for each partition of its inputs, and adds it to the plan.
func (b *builder) bindParts(n *Node, inputs []flow, define func() operator.Definition) {
	count, out := 1, flow{isEntire: true}
	for _, in := range inputs {
		if count = max(count, len(in.edges)); in.isApart && !in.edges[0].IsReference {
			out.isApart, out.isEntire = true, out.isEntire && in.isEntire
		}
	}
	out.isEntire = out.isEntire && out.isApart
	sorts := map[int]*Node{}
	for index := range count {
		p := b.newPlanner(n, inputs, index, count)
		p.sorts = sorts
		p.bind(define())
	}
	out.inheritFaults(n, inputs)
	for i := range n.Parts[0].Leaving {
		n.outputs = append(n.outputs, out)
		for _, part := range n.Parts {
			n.outputs[i].edges = append(n.outputs[i].edges, part.edge(i))
		}
	}
	b.Nodes = append(b.Nodes, n)
}

func (p *Part) edge(output int) Edge {
	return Edge{From: p, Output: output, Selection: Selection{Stream: p.Leaving[output].Stream}}
}

// together learns, from a binding that will not run, which rows a node must see in one partition.
func (b *builder) together(n *Node, inputs []flow) *operator.Together {
	if n.Role == operator.Target {
		return nil
	}
	p := b.newPlanner(n, inputs, 0, 1)
	p.binder.IsTrial = true
	return b.freshDefinition(n).Bind(p.binder).Together
}

// A partPlanner is the operator.Planner of one part.
type partPlanner struct {
	builder *builder
	part    *Part
	binder  *operator.Binder
	// sorts holds the sorts that are inserted before each input, for all the parts.
	sorts map[int]*Node
}

func (b *builder) newPlanner(n *Node, inputs []flow, index, count int) *partPlanner {
	p := &partPlanner{builder: b, part: &Part{Node: n, Index: index}, binder: b.binderOf(n)}
	p.binder.Planner, p.binder.Partition, p.binder.Partitions = p, index, count
	for _, in := range inputs {
		edge := in.edge(index)
		if n.Role == operator.Target {
			edge.Selection = b.selectFrom(p.binder, n, edge.Stream)
		}
		p.part.Inputs, p.binder.Inputs = append(p.part.Inputs, edge), append(p.binder.Inputs, edge.Stream)
	}
	return p
}

func (b *builder) binderOf(n *Node) *operator.Binder {
	binder := &operator.Binder{Session: b.Session, Name: n.Name, Node: n.written, Listed: n.listed, HasFaults: n.hasFaults, Follows: n.follows}
	for _, target := range n.After {
		binder.After = append(binder.After, target.Name)
	}
	return binder
}

func (p *partPlanner) bind(definition operator.Definition) {
	part := p.part
	if part.Parts = append(part.Parts, part); slices.ContainsFunc(p.binder.Inputs, func(in operator.Stream) bool { return in.Schema == nil }) {
		return
	}
	part.Binding = definition.Bind(p.binder)
	part.Written, part.Divider, part.File = p.binder.Written, p.binder.Divider, p.binder.File
	for _, callee := range part.Calls {
		serve, run := callee.Parts[0].Callable.Serve(), part.Run
		part.Run = func(env operator.Env) error { return serve(env, run) }
		part.Interleaves, part.OnlyQueues = true, part.OnlyQueues || part.declaration.LeastCache == 0
	}
	for _, out := range part.Outputs {
		switch {
		case part.Serves != nil:
			out.Name = part.Inputs[0].Name
		case out.Name == "":
			out.Name = part.Name
		default:
			out.Name = part.Name + "." + out.Name
		}
		out.Schema, out.HasCommits = withOrigins(out.Schema, part.Name), out.HasCommits || part.CommitInterval > 0
		selection := Selection{Stream: out}
		if out.Schema != nil {
			selection = p.builder.selectFrom(p.binder, part.Node, out)
		}
		part.Leaving = append(part.Leaving, selection)
	}
}

// withOrigins makes a node the origin of the fields that have none yet.
func withOrigins(schema column.Schema, node string) column.Schema {
	schema = slices.Clone(schema)
	for _, i := range schema.Visible() {
		if schema[i].Origin == nil {
			schema[i].Origin = &column.Origin{Node: node, Field: schema[i].Name}
		}
	}
	return schema
}

func (p *partPlanner) Note(format string, args ...any) {
	if !p.binder.IsTrial {
		p.part.note(format, args...)
	}
}

func (n *Node) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(n.Notes, note) {
		n.Notes = append(n.Notes, note)
	}
}

func (p *partPlanner) Callable(name string) (operator.Callable, error) {
	callee, err := p.builder.called(name)
	if err != nil {
		return nil, err
	}
	if n := p.part.Node; !slices.Contains(n.Calls, callee) {
		n.Calls = append(n.Calls, callee)
		n.follow(callee)
	}
	return callee.Parts[0].Callable, nil
}

func (p *partPlanner) Order(input int, keys []column.Key, perTransaction bool) operator.Assurance {
	b, in := p.builder, p.binder.Inputs[input]
	p.part.listedNode().needsOrder = true
	order := operator.DescribeKeys(in.Schema, keys)
	switch {
	case p.binder.IsTrial || len(keys) == 0:
	case in.IsSortedBy(keys, perTransaction):
		p.Note("needs no sort, since %s is proven to be sorted by %s", in.Name, order)
	case b.settings.SortInsertion == "off":
		p.Note("takes %s as it comes, unchecked, since sortInsertion is off; it needs the order %s", in.Name, order)
		return operator.Unchecked
	case b.settings.SortInsertion == "check":
		p.Note("checks that %s is sorted by %s in place of an inserted sort, since sortInsertion is check", in.Name, order)
		return operator.NotInserted
	default:
		p.insertSort(input, keys, perTransaction)
	}
	return operator.Proven
}

// insertSort puts one part of a sort before an input. A collector's inputs are the
// partitions of one stream, so they share one sort.
func (p *partPlanner) insertSort(input int, keys []column.Key, perTransaction bool) {
	b, edge, shared := p.builder, p.part.Inputs[input], input
	if p.part.Serves != nil {
		shared = 0
	}
	if p.sorts[shared] == nil {
		n := b.newSort(p.part.listedNode(), edge.Name)
		n.note("inserted, since %s needs the order %s and none is proven", p.part.Name, operator.DescribeKeys(edge.Schema, keys))
		p.sorts[shared], b.Nodes = n, append(b.Nodes, n)
	}
	n := p.sorts[shared]
	sort := b.newPlanner(n, []flow{{edges: []Edge{edge}}}, len(n.Parts), p.binder.Partitions)
	sort.bind(sortBy(n, keys, perTransaction))
	p.part.Inputs[input] = sort.part.edge(0)
	p.binder.Inputs[input] = p.part.Inputs[input].Stream
}
