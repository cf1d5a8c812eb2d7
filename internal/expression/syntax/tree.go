// Package syntax reads and writes the transformation language.
//
// Parse gives a tree that keeps the text's spelling, blanks and comments, so that
// an importer can replace some nodes and print the rest as they were written. A
// tree may also be built from nothing: printing adds the parentheses and quotes
// that it needs. The package knows nothing of types or of particular functions.
package syntax

import (
	"slices"
	"strconv"
	"strings"
)

// A Node is a value, an operator, a pair of parentheses or a call, with its operands.
type Node struct {
	Token
	Operands []*Node
	IsCall   bool
	// Before and After are the blanks and comments around it.
	Before, After string
}

func (n *Node) isBinary() bool { return n.Kind == Symbol && len(n.Operands) == 2 }

// Start returns where the node's text begins.
func (n *Node) Start() Position {
	for n.isBinary() {
		n = n.Operands[0]
	}
	return n.At
}

// ReplaceOperand puts another node in the place of operand i, between the same blanks and comments.
func (n *Node) ReplaceOperand(i int, with *Node) {
	n.Operands[i] = with.InPlaceOf(n.Operands[i])
}

// InPlaceOf returns a copy of n that has the blanks and comments around old.
func (n *Node) InPlaceOf(old *Node) *Node {
	placed := *n
	placed.Before, placed.After = old.Before, old.After
	return &placed
}

// Leaf returns a node without operands. The text is as in Token, without quotes or prefix.
func Leaf(kind Kind, text string) *Node { return &Node{Token: Token{Kind: kind, Text: text}} }

// reserved holds the words that are a field's name only in backticks.
var reserved = strings.Fields(`AND OR NOT NULL TRUE FALSE SYSDATE SESSSTARTTIME WORKFLOWSTARTTIME
	DD_INSERT DD_UPDATE DD_DELETE DD_REJECT
	TC_CONTINUE_TRANSACTION TC_COMMIT_BEFORE TC_COMMIT_AFTER TC_ROLLBACK_BEFORE TC_ROLLBACK_AFTER`)

// Field returns a reference to a field of any name.
func Field(name string) *Node {
	if beginsWord(name) && nameAt(name, nameMarks) == name && !slices.Contains(reserved, strings.ToUpper(name)) {
		return Leaf(Name, name)
	}
	return Leaf(QuotedName, name)
}

// Integer returns a whole number, under a minus sign if it is negative.
func Integer(value int) *Node {
	digits, isNegative := strings.CutPrefix(strconv.Itoa(value), "-")
	if isNegative {
		return Operator("-", Leaf(Number, digits))
	}
	return Leaf(Number, digits)
}

// Operator applies a symbol, in its standard spelling, to one operand or two. The
// symbol "(" puts one in parentheses, whether or not it needs them.
func Operator(symbol string, operands ...*Node) *Node {
	return &Node{Token: Token{Kind: Symbol, Text: symbol}, Operands: operands}
}

// Call returns the call of a function.
func Call(function string, arguments ...*Node) *Node {
	return &Node{Token: Token{Kind: Name, Text: function}, Operands: arguments, IsCall: true}
}

// CallLookup returns :LKP.name(arguments).
func CallLookup(name string, arguments ...*Node) *Node {
	return &Node{Token: Token{Kind: Lookup, Text: name}, Operands: arguments, IsCall: true}
}
