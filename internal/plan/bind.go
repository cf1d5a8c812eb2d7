package plan

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/internal/suggest"
)

type visitState uint8

const (
	unvisited visitState = iota
	visiting
	visited
)

// bind binds a node after those that feed it. path lists the nodes that wait for it.
func (b *builder) bind(n *Node, path []*Node) {
	if n.visit != unvisited || n.definition == nil {
		return
	}
	n.visit = visiting
	defer func() { n.visit = visited }()
	binder := &operator.Binder{Session: b.Session, Name: n.Name, Node: n.written, Listed: n.listed, HasFaults: n.hasFaults}
	complete := true
	for _, name := range n.common.source.After {
		if target := b.awaited(name, append(path, n)); target != nil {
			n.After, binder.After = append(n.After, target), append(binder.After, target.Name)
			n.follows = append(append(n.follows, target.Name), target.follows...)
		}
	}
	for _, name := range n.definition.Inputs() {
		edge, found := b.connect(name, append(path, n))
		if found && n.Role == operator.Target {
			edge.Selection = b.selectFrom(binder, n, edge.Stream)
		}
		if found {
			n.follows = append(n.follows, edge.From.follows...)
		}
		n.Inputs, binder.Inputs, complete = append(n.Inputs, edge), append(binder.Inputs, edge.Stream), complete && found
	}
	b.Nodes, n.follows = append(b.Nodes, n), slices.Compact(slices.Sorted(slices.Values(n.follows)))
	binder.Follows = n.follows
	if !complete {
		return
	}
	n.Binding = n.definition.Bind(binder)
	for _, out := range n.Outputs {
		if out.Name == "" {
			out.Name = n.Name
		} else {
			out.Name = n.Name + "." + out.Name
		}
		out.HasCommits = out.HasCommits || n.CommitInterval > 0
		n.Leaving = append(n.Leaving, b.selectFrom(binder, n, out))
	}
}

// connect finds the stream of that name. It is not found if the name is faulty,
// which is reported, or if its fields cannot be known.
func (b *builder) connect(name property.Text, path []*Node) (Edge, bool) {
	if !name.Known {
		return Edge{}, false
	}
	from := b.byName[strings.ToLower(name.Value)]
	if dot := strings.LastIndexByte(name.Value, '.'); from == nil && dot > 0 {
		from = b.byName[strings.ToLower(name.Value[:dot])]
	}
	switch {
	case from == nil:
		b.Errorf(name.At, "there is no node %q; %s", name.Value, suggest.Advice(name.Value, b.names, "nodes"))
		return Edge{}, false
	case from.Role == operator.Target:
		b.Errorf(name.At, "%s is a target, which passes no rows on; name the node that feeds it", from.Name)
		return Edge{}, false
	case from.visit == visiting:
		b.Errorf(name.At, "these nodes form a cycle: %s; change one of their inputs", describeCycle(from, path))
		return Edge{}, false
	}
	b.bind(from, path)
	var outputs []string
	for i, out := range from.Leaving {
		if outputs = append(outputs, out.Name); strings.EqualFold(out.Name, name.Value) {
			return Edge{From: from, Output: i, Selection: Selection{Stream: out.Stream}}, out.Schema != nil
		}
	}
	if outputs != nil {
		b.Errorf(name.At, "%q is not an output of %s; its outputs are %s", name.Value, from.Name, suggest.List(outputs))
	}
	return Edge{}, false
}

// awaited finds and binds a target that a source names in after, or reports why not.
func (b *builder) awaited(name property.Text, path []*Node) *Node {
	switch target := b.byName[strings.ToLower(name.Value)]; {
	case !name.Known:
	case target == nil:
		b.Errorf(name.At, "there is no target %q; %s", name.Value, suggest.Advice(name.Value, b.names, "nodes"))
	case target.Role != operator.Target:
		b.Errorf(name.At, "%s is a %s, and a source can wait only for targets; name a target", target.Name, target.Role)
	case target.visit == visiting:
		b.Errorf(name.At, "these nodes wait for each other in a cycle: %s; read the rows that feed %s through another source", describeCycle(target, path), target.Name)
	default:
		b.bind(target, path)
		return target
	}
	return nil
}

// describeCycle names the nodes in the direction that rows would flow.
func describeCycle(start *Node, path []*Node) string {
	names := []string{start.Name}
	for _, n := range slices.Backward(path[slices.Index(path, start):]) {
		names = append(names, n.Name)
	}
	return strings.Join(names, " → ")
}

type selected struct {
	Field property.Text `json:"field,required" short:"true" help:"The field to keep."`
	As    property.Text `json:"as" help:"Its new name."`
}

// selectFrom applies a node's select and drop. A field that is not found stays,
// untyped, so that it causes no more findings downstream.
func (b *builder) selectFrom(binder *operator.Binder, n *Node, in operator.Stream) Selection {
	if n.common.Select == nil && n.common.Drop == nil {
		return Selection{Stream: in}
	}
	dropped := binder.Columns(in, n.common.Drop)
	var schema column.Schema
	var columns []int
	for _, item := range n.common.Select {
		for _, name := range operator.SplitNames(in.Schema, item.Field) {
			i, t := binder.Column(in, name), column.Type{}
			if !name.Known {
				return Selection{Stream: operator.Stream{Name: in.Name}}
			}
			if slices.Contains(dropped, i) {
				continue
			}
			if i >= 0 {
				name.Value, t = in.Schema[i].Name, in.Schema[i].Type
			}
			if item.As.Given {
				name = item.As
			}
			schema, columns = binder.AddField(schema, name, t), append(columns, i)
		}
	}
	for i, f := range in.Schema {
		if f.Hidden || n.common.Select == nil && !slices.Contains(dropped, i) {
			schema, columns = append(schema, f), append(columns, i)
		}
	}
	if len(schema.Visible()) == 0 {
		b.Errorf(n.written.Position, "select and drop leave %s no field; keep at least one", n.Name)
	}
	out := in.Keeping(schema, columns)
	out.Name = in.Name
	return Selection{Stream: out, Columns: columns}
}
