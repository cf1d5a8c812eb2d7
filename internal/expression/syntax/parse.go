package syntax

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// A Parser reads expressions. Its zero value reads the language as it is.
type Parser struct {
	// Expand, if set, returns the text of a parameter of type expression, which then
	// stands in parentheses in the parameter's place.
	Expand func(name string) (text string, isCode bool)
	// ForeignName, if set, returns the name that text begins with in an importer's
	// language, or "". Whatever its characters, that becomes one Name.
	ForeignName func(text string) string
}

// standIns gives, for each of our binary operators, one of expr's that binds as
// tightly. All comparisons become ==, which expr does not chain as it does <;
// regroup then tells their two levels apart.
var standIns = map[string]string{
	"OR": "or", "AND": "and", "=": "==", "<>": "==", "<": "==", "<=": "==", ">": "==", ">=": "==",
	"||": "..", "+": "+", "-": "-", "*": "*", "/": "/", "%": "%", "(": "(", ")": ")", ",": ",",
	"NOT": "-", // binds as tightly as a sign does
}

// A skeleton is what expr parses: the tokens, with x for every value and name.
// Each of expr's nodes leads back to its token by its offset, so literals stay
// exact and errors point into the user's own text.
type skeleton struct {
	tokens []Token
	text   strings.Builder
	starts []int
	end    Position
}

// Parse returns the tree of an expression, or its first fault.
func (p Parser) Parse(text string) (*Node, *Error) {
	l := lexer{Parser: p}
	if err := l.scan(text); err != nil {
		return nil, err
	}
	s := &skeleton{tokens: l.tokens, end: Position{&text, len(strings.TrimRight(text, " \t\r\n"))}}
	if err := s.spell(); err != nil {
		return nil, err
	}
	config := conf.CreateNew()
	config.MaxNodes = 0
	parsed, err := parser.ParseWithConfig(s.text.String(), config)
	if err != nil {
		return nil, s.explain(err)
	}
	root, fault := s.convert(parsed.Node, 0)
	if fault == nil {
		(&layout{tokens: s.tokens, last: l.lastBlanks}).enclosed(root)
	}
	return root, fault
}

// spell writes the skeleton's text, and finds the faults that expr would accept or explain badly.
func (s *skeleton) spell() *Error {
	var open []Position
	afterValue, signs := false, 0
	for i := range s.tokens {
		t := &s.tokens[i]
		if t.Is("*") && i > 0 && s.tokens[i-1].Is("(") {
			t.Kind = Name // the star of COUNT(*)
		}
		isCall := t.Is("(") && i > 0 && (s.tokens[i-1].Kind == Name || s.tokens[i-1].Kind == Lookup)
		word := standIns[t.Text]
		switch {
		case afterValue && !isCall && (t.Kind != Symbol || t.Is("(") || t.Is("NOT")):
			return s.unexpected(i)
		case t.Is(")") && len(open) == 0:
			return Errorf(t.At, "this ) closes nothing; remove it, or add the missing (")
		case t.Is(")") && s.tokens[i-1].Is(","):
			return s.unexpected(i)
		case t.Kind != Symbol:
			word = "x"
		case t.Is(")"):
			open = open[:len(open)-1]
		case t.Is("("):
			open = append(open, t.At)
			if !isCall {
				word = "x(" // As a call, the grouping stays visible in the tree.
			}
		}
		afterValue = t.Kind != Symbol || t.Is(")")
		signs++
		if afterValue {
			signs = 0
		} else if len(open)+signs > 2*maxDepth {
			return tooDeep(t.At)
		}
		s.starts = append(s.starts, s.text.Len())
		s.text.WriteString(word + " ")
	}
	switch {
	case len(s.tokens) == 0:
		return Errorf(s.end, "the expression is empty; write a value, a field or a function")
	case !afterValue:
		return Errorf(s.end, "the expression ends too early; a value must follow %s", s.tokens[len(s.tokens)-1].Text)
	case len(open) > 0:
		return Errorf(open[len(open)-1], "this ( is not closed; add the missing )")
	}
	return nil
}

func tooDeep(at Position) *Error {
	return Errorf(at, "the expression is nested more than %d deep, which is the limit; "+
		"split it over several fields, or use DECODE or IN", maxDepth)
}

// sqlHabits gives our way to write what SQL writes with these words.
var sqlHabits = map[string]string{
	"IS": "write ISNULL(x) or NOT ISNULL(x)", "IN": "write IN(x, a, b)",
	"LIKE":    "write REG_MATCH(x, pattern) or INSTR(x, text) > 0",
	"BETWEEN": "write x >= a AND x <= b", "WHEN": "write IIF(condition, a, b) or DECODE(TRUE, condition, a, …)",
	"AS":  "convert with TO_CHAR, TO_DECIMAL or TO_DATE, and name a field with its \"name\" property",
	"NOT": "NOT stands before a condition, as in NOT IN(x, a, b)",
}

func (s *skeleton) unexpected(i int) *Error {
	t := s.tokens[i]
	advice := "a value is missing before it"
	if habit := sqlHabits[strings.ToUpper(t.Text)]; habit != "" && t.Kind != String {
		advice = habit
	} else if t.Kind != Symbol || t.Is("(") {
		advice = "an operator or a comma is missing before it"
	} else if t.Is(",") && i > 0 && (s.tokens[i-1].Kind != Symbol || s.tokens[i-1].Is(")")) {
		advice = "commas separate only a function's arguments, and a decimal has a point"
	}
	return Errorf(t.At, "%q is not expected here; %s", t.Text, advice)
}

func (s *skeleton) explain(err error) *Error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return s.unexpected(s.tokenAt(located.From))
	}
	return Errorf(s.end, "%v", err)
}

func (s *skeleton) tokenAt(offset int) int {
	after, _ := slices.BinarySearch(s.starts, offset+1)
	return max(after-1, 0)
}

func (s *skeleton) convert(node ast.Node, depth int) (*Node, *Error) {
	index := s.tokenAt(node.Location().From)
	t := &Node{Token: s.tokens[index]}
	if depth > maxDepth {
		return nil, tooDeep(t.At)
	}
	var operands []ast.Node
	switch n := node.(type) {
	case *ast.IdentifierNode:
	case *ast.UnaryNode:
		operands = []ast.Node{n.Node}
	case *ast.BinaryNode:
		operands = []ast.Node{n.Left, n.Right}
	case *ast.CallNode:
		operands = n.Arguments
		t.IsCall = !t.Is("(")
		if t.Is("(") && len(operands) != 1 {
			return nil, Errorf(t.At, "these parentheses must hold one value; a list goes to a function, as in IN(x, a, b)")
		}
	default:
		return nil, s.unexpected(index)
	}
	for _, operand := range operands {
		converted, err := s.convert(operand, depth+1)
		if err != nil {
			return nil, err
		}
		t.Operands = append(t.Operands, converted)
	}
	return regroup(t), nil
}

// regroup turns (a = b) < c, which expr makes of a = b < c, into a = (b < c).
func regroup(t *Node) *Node {
	if !t.Is("<") && !t.Is("<=") && !t.Is(">") && !t.Is(">=") {
		return t
	}
	left := t.Operands[0]
	if !left.Is("=") && !left.Is("<>") {
		return t
	}
	t.Operands[0], left.Operands[1] = left.Operands[1], t
	return left
}
