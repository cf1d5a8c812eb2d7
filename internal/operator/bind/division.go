package bind

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
)

// Stateless returns the Division of a node that treats each row on its own, unless its expressions keep state.
func Stateless(compilers ...*expression.Compiler) operator.Division {
	if slices.ContainsFunc(compilers, func(c *expression.Compiler) bool { return c.Sequential }) {
		return operator.Division{Why: "its expressions keep state from row to row"}
	}
	return operator.Division{Way: operator.RowByRow}
}

// InRanges returns the Division of a node with one input, which groups rows by the keys and gives
// them in that order. An order that is only promised can be checked only in one task.
func InRanges(in operator.Stream, keys []column.Key, proof operator.OrderProof) operator.Division {
	division := operator.Division{Keys: map[int][]column.Key{0: keys}, Grouping: operator.KeysTogether}
	switch {
	case len(keys) == 0:
		division.Why = "all its rows are one group"
	case proof != operator.Proven && !in.IsSortedBy(keys, false):
		division.Why = "it must check an order that is only promised"
	default:
		division.Way = operator.ByKeyRange
	}
	return division
}
