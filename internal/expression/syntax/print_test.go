package syntax

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrintingAddsOnlyWhatIsNeeded(t *testing.T) {
	a, b := Field("a"), Field("b")
	for want, tree := range map[string]*Node{
		"a - b - (a - b)":  Operator("-", Operator("-", a, b), Operator("-", a, b)),
		"(a + b) * - -1":   Operator("*", Operator("+", a, b), Operator("-", Integer(-1))),
		"NOT (a = b) OR a": Operator("OR", Operator("NOT", Operator("=", a, b)), a),
		"f(`null`, `1``st`, 'it''s', $${a b})": Call("f", Field("null"), Field("1`st"),
			Leaf(String, "it's"), Leaf(Parameter, "a b")),
	} {
		assert.Equal(t, want, tree.String())
	}
}

func TestChangedTreeKeepsItsLayout(t *testing.T) {
	tree, err := Parser{}.Parse("f (a)and -- why\n\t'b' // end")
	require.Nil(t, err)
	tree.ReplaceOperand(1, Operator("OR", Field("c"), Field("d")))
	assert.Equal(t, "g(f (a)and -- why\n\t(c OR d) // end\n)", Call("g", tree).String())
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) leaf() *Node {
	text := g.pick("a", "größe", "e1", "a b", "or", "NULL", "1st", "$x", "x#", "it's", "`", "*", "--", "\n", "")
	leaves := []*Node{
		Field(text), Leaf(String, text), Leaf(Parameter, text), Integer(g.IntN(9) - 4), Leaf(Number, g.pick(".5", "1e+3")),
	}
	return leaves[g.IntN(len(leaves))]
}

func (g generator) tree(depth int) *Node {
	if depth == 0 {
		return g.leaf()
	}
	operands := []*Node{g.tree(depth - 1), g.tree(g.IntN(depth))}
	switch g.IntN(8) {
	case 0:
		return Call("f", operands[:g.IntN(3)]...)
	case 1:
		return CallLookup("rates", operands...)
	case 2, 3:
		return Operator(g.pick("-", "+", "NOT", "("), operands[0])
	}
	g.Shuffle(2, func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
	return Operator(g.pick(slices.Sorted(maps.Keys(binaryPrecedence))...), operands...)
}

// scatter puts blanks and comments, or none, around the nodes of a parsed tree, and replaces some nodes.
func (g generator) scatter(n *Node) {
	n.Before, n.After = g.pick("", "", " ", "-- c\n"), g.pick("", "", "\t", "// c")
	for i, operand := range n.Operands {
		g.scatter(operand)
		if g.IntN(4) == 0 {
			n.ReplaceOperand(i, g.tree(1))
		}
	}
}

// meaning describes a tree without its layout and parentheses.
func meaning(n *Node) string {
	if n.Is("(") {
		return meaning(n.Operands[0])
	}
	text := fmt.Sprintf("[%d %q %t", n.Kind, n.Text, n.IsCall)
	for _, operand := range n.Operands {
		text += meaning(operand)
	}
	return text + "]"
}

func TestPrintedTreesParseToThemselves(t *testing.T) {
	for seed := range uint64(3000) {
		reparse := func(tree *Node) *Node {
			text := tree.String()
			parsed, err := Parser{}.Parse(text)
			require.Nil(t, err, "seed %d: %s", seed, text)
			require.Equal(t, meaning(tree), meaning(parsed), "seed %d: %s", seed, text)
			require.Equal(t, text, parsed.String(), "seed %d", seed)
			return parsed
		}
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		parsed := reparse(g.tree(g.IntN(6)))
		g.scatter(parsed)
		reparse(parsed)
	}
}
