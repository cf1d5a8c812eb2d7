package expression

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// MayGive reports whether an expression may give a whole number. It returns false
// only where each branch of IIF and DECODE ends in another constant.
func (c *Compiler) MayGive(text string, value int64) bool {
	parsed, err := syntax.Parser{}.Parse(text)
	if err != nil {
		return true
	}
	trial := *c
	return trial.mayGive(parsed, value)
}

func (c *Compiler) mayGive(t *syntax.Node, value int64) bool {
	if branches := branchesOf(t); branches != nil {
		return slices.ContainsFunc(branches, func(branch *syntax.Node) bool { return c.mayGive(branch, value) })
	}
	if len(t.Operands) > 0 || t.Kind == syntax.Parameter {
		return true
	}
	constant := c.compile(t).constant
	switch {
	case constant == nil:
		return true
	case constant.Nulls[0]:
		return false
	}
	isWhole := constant.Type.IsWhole() || constant.Type.Kind == column.Boolean
	return !isWhole || constant.Ints[0] == value
}

// branchesOf returns the operands among which t chooses its value, or nil if it computes one.
func branchesOf(t *syntax.Node) (branches []*syntax.Node) {
	switch {
	case t.Is("("):
		return t.Operands
	case !t.IsCall || len(t.Operands) < 2:
		return nil
	case strings.EqualFold(t.Text, "IIF"):
		return t.Operands[1:]
	case strings.EqualFold(t.Text, "DECODE"):
		for i, operand := range t.Operands[1:] {
			if i%2 == 1 || i == len(t.Operands)-2 {
				branches = append(branches, operand)
			}
		}
	}
	return branches
}
