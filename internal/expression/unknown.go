package expression

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// An expression that may give a value of unknown type unchanged carries its column.UnknownType, so that whatever
// compares it can refuse. Any function that makes new text of it, TO_CHAR too, says that text is meant.

// TakeUnknown returns the fields of unknown type that the expressions since the last call may give unchanged.
func (c *Compiler) TakeUnknown() (unknown []*column.UnknownType) {
	unknown, c.unknownTypes = c.unknownTypes, nil
	return unknown
}

// passing returns e as an expression that may also give those values unchanged.
func passing(e *Expression, unknown []*column.UnknownType) *Expression {
	if len(unknown) == 0 || e.Type.Kind != column.String {
		return e
	}
	marked := *e
	marked.unknownTypes = column.MergeUnknown(e.unknownTypes, unknown)
	return &marked
}

// asStated returns e with its type taken as stated.
func asStated(e *Expression) *Expression {
	if e.unknownTypes == nil {
		return e
	}
	stated := *e
	stated.unknownTypes = nil
	return &stated
}

// checkCompared reports operands that must not be ordered or compared.
func (c *Compiler) checkCompared(at syntax.Position, operands ...*Expression) {
	var all []*column.UnknownType
	for _, e := range operands {
		all = column.MergeUnknown(all, e.unknownTypes)
	}
	for _, unknown := range all {
		if err := unknown.Compare(); err != nil {
			c.fail(at, "%v", err)
		}
	}
}

// ordered returns argument i, which the function orders.
func (c *call) ordered(i int) *Expression {
	c.checkCompared(c.place(i), c.arg(i))
	return c.arg(i)
}
