package bind

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
)

// Compiler returns a compiler of expressions over those fields.
func Compiler(b *operator.Binder, fields column.Schema) *expression.Compiler {
	findCallee := func(name string, arguments []column.Type) (*expression.Callee, error) {
		callable, err := b.FindLookup(name)
		if err != nil {
			return nil, err
		}
		return callable.Callee(arguments)
	}
	return &expression.Compiler{Environment: b.Expressions, Node: b.Name, Fields: slices.Clone(fields), FindCallee: findCallee}
}

// Derived returns the field that an expression, which c has just compiled, computes.
func Derived(b *operator.Binder, c *expression.Compiler, name property.Text, code property.Code, t column.Type) column.Field {
	origin := &column.Origin{Node: b.Name, Field: name.Value, How: code.Value, From: c.TakeUsed(), Unknown: c.TakeUnknown()}
	return column.Field{Name: name.Value, Type: t, Origin: origin}
}

// Expression compiles a value of type t or, if t is untyped, of its own type.
func Expression(b *operator.Binder, c *expression.Compiler, code property.Code, t column.Type) *expression.Expression {
	if t.Kind == column.Untyped {
		return compiled(b, c, code, c.Compile)
	}
	return compiled(b, c, code, func(text string) (*expression.Expression, []*expression.Error) { return c.CompileAs(text, t) })
}

// Computed is one item of a list of computed fields.
type Computed struct {
	Name        property.Text `json:"name,required" help:"The field's name."`
	Expression  property.Code `json:"expression,required" help:"Its value."`
	OnError     property.Code `json:"onError" help:"An expression to use where the first one fails, which is otherwise a row error."`
	Type        property.Text `json:"type" help:"Its type, if not the expression's own."`
	Description property.Code `json:"description" help:"A note for readers."`
}

// ComputedValue compiles a field. One with no type of its own, such as a bare NULL, is a string.
func ComputedValue(b *operator.Binder, c *expression.Compiler, f Computed) *expression.Expression {
	e := Expression(b, c, f.Expression, Type(b, f.Type))
	if e.Type.Kind == column.Untyped && b.Errors() == 0 && b.Parameters.AllKnown() {
		e = Expression(b, c, f.Expression, column.Of(column.String))
	}
	if f.OnError.Given {
		e = expression.OnError(e, Expression(b, c, f.OnError, e.Type))
	}
	if f.Type.Given {
		c.TakeUnknown() // The type is known from here on.
	}
	return e
}

// Code compiles an expression that gives one of some numbered constants, as an integer.
func Code(b *operator.Binder, c *expression.Compiler, code property.Code, choices string) *expression.Expression {
	trial := *c
	if e, _ := trial.Compile(code.Value); !e.Type.IsNumber() && e.Type.Kind != column.Boolean && e.Type.Kind != column.Untyped {
		b.Errorf(code.At, "the expression gives %s; it must give %s, written without quotes", e.Type, choices)
		code.Known = false
	}
	return Expression(b, c, code, column.Of(column.Integer))
}

// Condition compiles a condition.
func Condition(b *operator.Binder, c *expression.Compiler, code property.Code) *expression.Expression {
	return compiled(b, c, code, c.CompileCondition)
}

type compileFunc func(text string) (*expression.Expression, []*expression.Error)

func compiled(b *operator.Binder, c *expression.Compiler, code property.Code, compile compileFunc) *expression.Expression {
	if !code.Known {
		code.Value = "NULL"
	}
	e, errs := compile(code.Value)
	for _, err := range errs {
		b.Errorf(code.At, "%v", err)
	}
	for _, doubt := range c.TakeDoubts() {
		b.Warnf(code.At, "%v", doubt)
	}
	return e
}
