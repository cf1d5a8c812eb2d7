package plan

import (
	"strings"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// Preview asks for a plan of only what leads to one node, with no target of the mapping's.
type Preview struct {
	// Node names a node, or one of its outputs.
	Node string
	// Bind binds the target that takes the rows.
	Bind func(*operator.Binder) operator.Binding
}

type previewTarget struct {
	operator.OneInput
	bind func(*operator.Binder) operator.Binding
}

func (t *previewTarget) Bind(b *operator.Binder) operator.Binding { return t.bind(b) }

// previewed returns the one target of a preview. It takes the place of a target that is named.
func (b *builder) previewed(nodes []*Node) *Node {
	preview := b.options.Preview
	for _, n := range nodes {
		if len(n.common.source.After) > 0 {
			b.Warnf(n.common.source.After[0].At, "a preview writes no target, so %s does not wait, and sees the data as it is now", n.Name)
			n.common.source.After = nil
		}
	}
	n := b.byName[strings.ToLower(preview.Node)]
	if n == nil || n.Role != operator.Target {
		at := mapping.Position{File: "--at"}
		input := &mapping.Value{Kind: mapping.Text, Text: preview.Node, Position: at}
		n = &Node{Name: "preview", Role: operator.Target, written: &mapping.Value{Kind: mapping.Object, Position: at, Members: []mapping.Member{{Name: "input", Value: input}}}}
	}
	n.declaration = &operator.Declaration{Role: operator.Target, Type: "preview", New: func() operator.Definition { return &previewTarget{bind: preview.Bind} }}
	n.definition, n.needsOrder, b.CommitsTransactions = b.freshDefinition(n), true, false
	return n
}
