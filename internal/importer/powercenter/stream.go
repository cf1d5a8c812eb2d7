package powercenter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// A field is a value in a stream. It keeps its name while links rename their ports.
type field struct {
	name string
	typ  column.Type
	// waiting counts the links and ports that have yet to read it. With none, its name may be reused.
	waiting int
	// hasFraction is set for a datetime that may be finer than a second.
	hasFraction bool
}

// A stream is the rows that leave a node.
type stream struct {
	node *node
	// reference is the text by which nodes name it.
	reference *mapping.Value
	fields    []*field
}

// A node is one of the mapping that is being written.
type node struct {
	compose.Object
	name  string
	role  operator.Role
	reads []*node
	// readers counts the nodes that read it.
	readers int
	// isFlagged is set if its rows may have update flags.
	isFlagged bool
	// hasTransactions is set if commits may divide its rows.
	hasTransactions bool
	// reference is set for a node that only selects, and may be left to the one before it.
	reference *mapping.Value
	// place is the connection or path of a source or target, and order a target's turn.
	place      string
	isDatabase bool
	order      int
}

// names hands out names that differ in more than letter case.
type names map[string]int

func (n names) has(name string) bool { return n[strings.ToLower(name)] > 0 }

// claim takes the first free choice, or else numbers the last.
func (n names) claim(choices ...string) string {
	i := slices.IndexFunc(choices, func(name string) bool { return !n.has(name) })
	name := choices[len(choices)-1]
	if i >= 0 {
		name = choices[i]
	}
	for base := name; n.has(name); {
		n[strings.ToLower(base)]++
		name = fmt.Sprintf("%s_%d", base, n[strings.ToLower(base)])
	}
	n[strings.ToLower(name)] = 1
	return name
}

func (s *stream) names() names {
	taken := names{}
	for _, f := range s.fields {
		taken[strings.ToLower(f.name)] = 1
	}
	return taken
}

// newNode adds a node for an instance. With no suffix it is the instance's own, and has its name.
func (t *translation) newNode(i *instance, suffix, kind string, role operator.Role) *node {
	name := i.name
	if suffix != "" {
		name = t.nodeNames.claim(name + "_" + suffix)
	}
	n := &node{Object: compose.Node(name, kind), name: name, role: role}
	n.Position, t.nodes = i.definition.at, append(t.nodes, n)
	if suffix == "" {
		describe(n.Object, i.description())
		if level := tracing(i.settings, "Tracing Level"); level != "" && !t.overridesTracing {
			n.Text("tracing", level)
		}
	}
	return n
}

func tracing(s *settings, name string) string {
	return s.choice(name, "Normal", "", "None", "", "Terse", "terse", "Verbose Initialization", "verboseInit", "Verbose Data", "verboseData")
}

func describe(o compose.Object, text string) compose.Object {
	if text = strings.TrimSpace(text); text != "" {
		o.Set("description", compose.Code(text))
	}
	return o
}

// step adds a transformation with one input, and returns it with a stream of the same fields.
func (t *translation) step(i *instance, suffix, kind string, in *stream) (*node, *stream) {
	n := t.newNode(i, suffix, kind, operator.Transformation)
	n.Set("input", n.read(in))
	return n, n.output(in.fields)
}

func (n *node) read(in *stream) *mapping.Value {
	n.reads, n.isFlagged = append(n.reads, in.node), n.isFlagged || in.node.isFlagged
	n.hasTransactions = n.hasTransactions || in.node.hasTransactions
	in.node.readers++
	return in.reference
}

func (n *node) output(fields []*field) *stream {
	return &stream{node: n, reference: compose.Text(n.name), fields: slices.Clone(fields)}
}

// A pick is a field that is selected, with its new name.
type pick struct {
	field *field
	as    string
}

// selection returns the property that makes a stream just those fields, which is "" if it is so already.
func selection(in *stream, picks []pick, isOrdered bool) (property string, list *mapping.Value) {
	list = compose.List()
	kept, isPlain := map[*field]bool{}, true
	for _, p := range picks {
		item := compose.Text(p.field.name)
		if !strings.EqualFold(p.as, p.field.name) || strings.Contains(p.as, ",") {
			item, isPlain = compose.NewObject().Text("field", p.field.name).Text("as", p.as).Value, false
		}
		list.Items, kept[p.field] = append(list.Items, item), true
	}
	dropped, next := compose.List(), 0
	for _, f := range in.fields {
		if !kept[f] {
			dropped.Items = append(dropped.Items, compose.Text(f.name))
			continue
		}
		isPlain = isPlain && (!isOrdered || picks[next].field == f)
		next++
	}
	switch {
	case isPlain && len(dropped.Items) == 0:
		return "", nil
	case isPlain && len(dropped.Items) < len(picks):
		return "drop", dropped
	}
	return "select", list
}

// project narrows a stream to the fields of some ports, which take those names.
func (t *translation) project(i *instance, suffix string, in *stream, ports []*port, name func(*port) string) *stream {
	if len(ports) == 0 {
		return in
	}
	picks, fields := make([]pick, len(ports)), make([]*field, len(ports))
	for k, p := range ports {
		picks[k] = pick{p.in, name(p)}
		p.in.waiting--
		p.in = &field{name: picks[k].as, typ: p.in.typ, hasFraction: p.in.hasFraction, waiting: 1}
		fields[k] = p.in
	}
	property, list := selection(in, picks, i.kind == kindSorter && i.yes("Distinct"))
	if property == "" {
		return &stream{node: in.node, reference: in.reference, fields: fields}
	}
	n, out := t.step(i, suffix, "copy", in)
	n.Set(property, list)
	n.reference, out.fields = out.reference, fields
	return out
}

// ownNames returns a naming of ports for project, in which no two are alike.
func ownNames() func(*port) string {
	taken := names{}
	return func(p *port) string { return taken.claim(p.fieldName()) }
}

// foldSelections leaves each selection to the node before it, where nothing else reads that.
func (t *translation) foldSelections() {
	t.nodes = slices.DeleteFunc(t.nodes, func(n *node) bool {
		if n.reference == nil {
			return false
		}
		before, own := n.reads[0], n.Members[len(n.Members)-1]
		if before.readers > 1 || before.reference != nil || before.Get("groups") != nil {
			return false
		}
		before.Set(own.Name, own.Value)
		n.reference.Text = n.Get("input").Text
		return true
	})
}
