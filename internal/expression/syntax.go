package expression

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// A tree is a parsed expression: a value, an operator or a call, with its operands.
type tree struct {
	token
	operands []*tree
	isCall   bool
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
	tokens []token
	text   strings.Builder
	starts []int
	end    place
}

func parse(text string, code func(string) (string, bool)) (*tree, *Error) {
	l := lexer{code: code}
	if err := l.scan(text); err != nil {
		return nil, err
	}
	s := &skeleton{tokens: l.tokens, end: place{&text, len(strings.TrimRight(text, " \t\r\n"))}}
	if err := s.spell(); err != nil {
		return nil, err
	}
	config := conf.CreateNew()
	config.MaxNodes = 0
	parsed, err := parser.ParseWithConfig(s.text.String(), config)
	if err != nil {
		return nil, s.explain(err)
	}
	return s.convert(parsed.Node, 0)
}

func (s *skeleton) spell() *Error {
	var open []place
	afterValue, signs := false, 0
	for i := range s.tokens {
		t := &s.tokens[i]
		if t.is("*") && i > 0 && s.tokens[i-1].is("(") {
			t.kind = nameToken // the star of COUNT(*)
		}
		isCall := t.is("(") && i > 0 && (s.tokens[i-1].kind == nameToken || s.tokens[i-1].kind == lookupToken)
		word := standIns[t.text]
		switch {
		case afterValue && !isCall && (t.kind != symbolToken || t.is("(") || t.is("NOT")):
			return s.unexpected(i)
		case t.is(")") && len(open) == 0:
			return errorAt(t.at, "this ) closes nothing; remove it, or add the missing (")
		case t.is(")") && s.tokens[i-1].is(","):
			return s.unexpected(i)
		case t.kind != symbolToken:
			word = "x"
		case t.is(")"):
			open = open[:len(open)-1]
		case t.is("("):
			if open = append(open, t.at); !isCall {
				word = "x(" // As a call, the grouping stays visible in the tree.
			}
		}
		if afterValue = t.kind != symbolToken || t.is(")"); afterValue {
			signs = 0
		} else if signs++; len(open)+signs > 2*maxDepth {
			return tooDeep(t.at)
		}
		s.starts = append(s.starts, s.text.Len())
		s.text.WriteString(word + " ")
	}
	switch {
	case len(s.tokens) == 0:
		return errorAt(s.end, "the expression is empty; write a value, a field or a function")
	case !afterValue:
		return errorAt(s.end, "the expression ends too early; a value must follow %s", s.tokens[len(s.tokens)-1].text)
	case len(open) > 0:
		return errorAt(open[len(open)-1], "this ( is not closed; add the missing )")
	}
	return nil
}

func tooDeep(at place) *Error {
	return errorAt(at, "the expression is nested more than %d deep, which is the limit; split it over several fields, or use DECODE or IN", maxDepth)
}

// sqlHabits gives our way to write what SQL writes with these words.
var sqlHabits = map[string]string{
	"IS": "write ISNULL(x) or NOT ISNULL(x)", "IN": "write IN(x, a, b)", "LIKE": "write REG_MATCH(x, pattern) or INSTR(x, text) > 0",
	"BETWEEN": "write x >= a AND x <= b", "WHEN": "write IIF(condition, a, b) or DECODE(TRUE, condition, a, …)",
	"AS":  "convert with TO_CHAR, TO_DECIMAL or TO_DATE, and name a field with its \"name\" property",
	"NOT": "NOT stands before a condition, as in NOT IN(x, a, b)",
}

func (s *skeleton) unexpected(i int) *Error {
	t := s.tokens[i]
	advice := "a value is missing before it"
	if habit := sqlHabits[strings.ToUpper(t.text)]; habit != "" && t.kind != stringToken {
		advice = habit
	} else if t.kind != symbolToken || t.is("(") {
		advice = "an operator or a comma is missing before it"
	} else if t.is(",") && i > 0 && (s.tokens[i-1].kind != symbolToken || s.tokens[i-1].is(")")) {
		advice = "commas separate only a function's arguments, and a decimal has a point"
	}
	return errorAt(t.at, "%q is not expected here; %s", t.text, advice)
}

func (s *skeleton) explain(err error) *Error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return s.unexpected(s.tokenAt(located.From))
	}
	return errorAt(s.end, "%v", err)
}

func (s *skeleton) tokenAt(offset int) int {
	after, _ := slices.BinarySearch(s.starts, offset+1)
	return max(after-1, 0)
}

func (s *skeleton) convert(node ast.Node, depth int) (*tree, *Error) {
	index := s.tokenAt(node.Location().From)
	t := &tree{token: s.tokens[index]}
	if depth > maxDepth {
		return nil, tooDeep(t.at)
	}
	var operands []ast.Node
	switch n := node.(type) {
	case *ast.IdentifierNode:
	case *ast.UnaryNode:
		operands = []ast.Node{n.Node}
	case *ast.BinaryNode:
		operands = []ast.Node{n.Left, n.Right}
	case *ast.CallNode:
		operands, t.isCall = n.Arguments, !t.is("(")
		if t.is("(") && len(operands) != 1 {
			return nil, errorAt(t.at, "these parentheses must hold one value; a list goes to a function, as in IN(x, a, b)")
		}
	default:
		return nil, s.unexpected(index)
	}
	for _, operand := range operands {
		converted, err := s.convert(operand, depth+1)
		if err != nil {
			return nil, err
		}
		t.operands = append(t.operands, converted)
	}
	return regroup(t), nil
}

// regroup turns (a = b) < c, which expr makes of a = b < c, into a = (b < c).
func regroup(t *tree) *tree {
	if !t.is("<") && !t.is("<=") && !t.is(">") && !t.is(">=") {
		return t
	}
	left := t.operands[0]
	if !left.is("=") && !left.is("<>") {
		return t
	}
	t.operands[0], left.operands[1] = left.operands[1], t
	return left
}

// start returns where the tree's text begins.
func (t *tree) start() place {
	for t.kind == symbolToken && len(t.operands) == 2 {
		t = t.operands[0]
	}
	return t.at
}
