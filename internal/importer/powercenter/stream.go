package powercenter

import (
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
)

// newNode adds a node for an instance. With no suffix it is the instance's own, and has its name.
func (t *translation) newNode(i *instance, suffix, kind string, role operator.Role) *emit.Node {
	name := i.name
	if suffix != "" {
		name = t.graph.Names.Claim(name + "_" + suffix)
	}
	n := t.graph.Add(name, kind, role)
	n.Position = i.definition.at
	if suffix == "" {
		emit.Describe(n.Object, i.description())
		if level := tracing(i.settings, "Tracing Level"); level != "" && !t.overridesTracing {
			n.Text("tracing", level)
		}
	}
	return n
}

func tracing(s *settings, name string) string {
	return s.choice(name, "Normal", "", "None", "",
		"Terse", "terse", "Verbose Initialization", "verboseInit", "Verbose Data", "verboseData")
}

// step adds a transformation with one input, and returns it with a stream of the same fields.
func (t *translation) step(i *instance, suffix, kind string, in *emit.Stream) (*emit.Node, *emit.Stream) {
	n := t.newNode(i, suffix, kind, operator.Transformation)
	n.Set("input", n.Read(in))
	return n, n.Output(in.Fields)
}

// project narrows a stream to the fields of some ports, which take those names.
func (t *translation) project(i *instance, suffix string, in *emit.Stream, ports []*port, name func(*port) string) *emit.Stream {
	if len(ports) == 0 {
		return in
	}
	picks, fields := make([]emit.Pick, len(ports)), make([]*emit.Field, len(ports))
	for k, p := range ports {
		picks[k] = emit.Pick{Field: p.in, As: name(p)}
		p.in.Waiting--
		p.in = &emit.Field{Name: picks[k].As, Type: p.in.Type, HasFraction: p.in.HasFraction, Waiting: 1}
		fields[k] = p.in
	}
	property, list := emit.Selection(in, picks, i.kind == kindSorter && i.yes("Distinct"))
	if property == "" {
		return &emit.Stream{Node: in.Node, Reference: in.Reference, Fields: fields}
	}
	n, out := t.step(i, suffix, "copy", in)
	n.SetSelection(property, list, out)
	out.Fields = fields
	return out
}

// ownNames returns a naming of ports for project, in which no two are alike.
func ownNames() func(*port) string {
	taken := emit.Names{}
	return func(p *port) string { return taken.Claim(p.fieldName()) }
}
