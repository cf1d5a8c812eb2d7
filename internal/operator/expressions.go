package operator

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/property"
)

// Compiler returns a compiler of expressions over those fields.
func (b *Binder) Compiler(fields column.Schema) *expression.Compiler {
	return &expression.Compiler{Environment: b.Expressions, Fields: slices.Clone(fields)}
}

// Expression compiles a value of type t or, if t is untyped, of its own type.
func (b *Binder) Expression(c *expression.Compiler, code property.Code, t column.Type) *expression.Expression {
	if t.Kind == column.Untyped {
		return b.compiled(code, c.Compile)
	}
	return b.compiled(code, func(text string) (*expression.Expression, []*expression.Error) { return c.CompileAs(text, t) })
}

// Computed is one item of a list of computed fields.
type Computed struct {
	Name        property.Text `json:"name,required" help:"The field's name."`
	Expression  property.Code `json:"expression,required" help:"Its value."`
	Type        property.Text `json:"type" help:"Its type, if not the expression's own."`
	Description property.Code `json:"description" help:"A note for readers."`
}

// Computed compiles a field. One with no type of its own, such as a bare NULL, is a string.
func (b *Binder) Computed(c *expression.Compiler, f Computed) *expression.Expression {
	e := b.Expression(c, f.Expression, b.Type(f.Type))
	if e.Type.Kind == column.Untyped && b.Errors() == 0 && b.Parameters.AllKnown() {
		return b.Expression(c, f.Expression, column.Of(column.String))
	}
	return e
}

// Condition compiles a condition.
func (b *Binder) Condition(c *expression.Compiler, code property.Code) *expression.Expression {
	return b.compiled(code, c.CompileCondition)
}

func (b *Binder) compiled(code property.Code, compile func(string) (*expression.Expression, []*expression.Error)) *expression.Expression {
	if !code.Known {
		code.Value = "NULL"
	}
	e, errs := compile(code.Value)
	for _, err := range errs {
		b.Errorf(code.At, "%v", err)
	}
	return e
}
