package expression

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// MayGive reports whether an expression may give a whole number. It is sure of the opposite
// only where each branch of IIF and DECODE ends in another constant.
func (c *Compiler) MayGive(text string, value int64) bool {
	parsed, err := parse(text, func(string) (string, bool) { return "", false })
	if err != nil {
		return true
	}
	trial := *c
	return trial.mayGive(parsed, value)
}

func (c *Compiler) mayGive(t *tree, value int64) bool {
	if branches := branchesOf(t); branches != nil {
		return slices.ContainsFunc(branches, func(branch *tree) bool { return c.mayGive(branch, value) })
	}
	if len(t.operands) > 0 || t.kind == parameterToken {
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
func branchesOf(t *tree) (branches []*tree) {
	switch {
	case t.is("("):
		return t.operands
	case !t.isCall || len(t.operands) < 2:
		return nil
	case strings.EqualFold(t.text, "IIF"):
		return t.operands[1:]
	case strings.EqualFold(t.text, "DECODE"):
		for i, operand := range t.operands[1:] {
			if i%2 == 1 || i == len(t.operands)-2 {
				branches = append(branches, operand)
			}
		}
	}
	return branches
}
