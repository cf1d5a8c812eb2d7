// Package emit builds the mappings and files that an importer writes, whatever it reads.
//
// An importer adds nodes to a Graph in the order that rows flow, and follows each
// field through the Streams between them. Names keeps nodes and fields apart, and
// Files writes the finished documents to a folder.
package emit

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// A Field is a value in a stream. It keeps its name, whatever the imported job calls it along the way.
type Field struct {
	Name string
	Type column.Type
	// Waiting counts the uses that are yet to come. With none, its name may be reused.
	Waiting int
	// HasFraction is set for a datetime that may be finer than a second.
	HasFraction bool
}

// A Stream is the rows that leave a node.
type Stream struct {
	Node *Node
	// Reference is the text by which nodes name it.
	Reference *mapping.Value
	Fields    []*Field
}

// A Node is one of the mapping that is being written.
type Node struct {
	compose.Object
	Name  string
	Role  operator.Role
	Reads []*Node
	// readers counts the nodes that read it.
	readers int
	// IsFlagged is set if its rows may have update flags.
	IsFlagged bool
	// HasTransactions is set if commits may divide its rows.
	HasTransactions bool
	// selected is set for a node that only selects, and is the reference to its output.
	selected *mapping.Value
	// Place is the connection or path of a source or target, and Order a target's turn.
	Place      string
	IsDatabase bool
	Order      int
}

// A Graph is the nodes of the mapping that is being written.
type Graph struct {
	Nodes []*Node
	Names Names
}

// NewGraph returns a graph without nodes.
func NewGraph() *Graph { return &Graph{Names: Names{}} }

// Add adds a node, under a name that the caller has claimed from Names.
func (g *Graph) Add(name, kind string, role operator.Role) *Node {
	n := &Node{Object: compose.Node(name, kind), Name: name, Role: role}
	g.Nodes = append(g.Nodes, n)
	return n
}

// Document returns the whole mapping.
func (g *Graph) Document(name, description string, parameters []compose.Object, session compose.Object) compose.Object {
	root := Describe(compose.NewObject().Set("version", compose.Number(1)).Text("name", name), description)
	if parameters != nil {
		root.Objects("parameters", parameters...)
	}
	sections := []string{operator.Source: "sources", operator.Transformation: "transformations", operator.Target: "targets"}
	for role, section := range sections {
		var nodes []compose.Object
		for _, n := range g.Nodes {
			if n.Role == operator.Role(role) {
				nodes = append(nodes, n.Object)
			}
		}
		if nodes != nil {
			root.Objects(section, nodes...)
		}
	}
	return root.Set("session", session.Value)
}

// Names returns the names of the stream's fields, from which to claim more.
func (s *Stream) Names() Names {
	taken := Names{}
	for _, f := range s.Fields {
		taken.Reserve(f.Name)
	}
	return taken
}

// Read records that the node reads a stream, and returns the value that names it.
func (n *Node) Read(in *Stream) *mapping.Value {
	n.Reads = append(n.Reads, in.Node)
	n.IsFlagged = n.IsFlagged || in.Node.IsFlagged
	n.HasTransactions = n.HasTransactions || in.Node.HasTransactions
	in.Node.readers++
	return in.Reference
}

// Output returns the node's rows, with those fields.
func (n *Node) Output(fields []*Field) *Stream {
	return &Stream{Node: n, Reference: compose.Text(n.Name), Fields: slices.Clone(fields)}
}

// Describe sets a description, unless it is blank.
func Describe(o compose.Object, text string) compose.Object {
	text = strings.TrimSpace(text)
	if text != "" {
		o.Set("description", compose.Code(text))
	}
	return o
}

// Place gives values the position of what they were made from, so that findings point into the export.
func Place(v *mapping.Value, at mapping.Position) {
	if v.Position.File == "" {
		v.Position = at
	}
	for _, item := range v.Items {
		Place(item, v.Position)
	}
	for k, m := range v.Members {
		v.Members[k].Position = v.Position
		Place(m.Value, v.Position)
	}
}

// Declare begins the declaration of a field.
func Declare(name string, typ column.Type) compose.Object {
	return compose.NewObject().Text("name", name).Text("type", typ.String())
}
