package operator

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
)

// Compiler returns a compiler of expressions over those fields.
func (b *Binder) Compiler(fields column.Schema) *expression.Compiler {
	return &expression.Compiler{Environment: b.Expressions, Node: b.Name, Fields: slices.Clone(fields), FindCallee: b.findCallee}
}

func (b *Binder) findCallee(name string, arguments []column.Type) (*expression.Callee, error) {
	callable, err := b.Callable(name)
	if err != nil {
		return nil, err
	}
	return callable.Callee(arguments)
}

// Derived returns the field that an expression, which c has just compiled, computes.
func (b *Binder) Derived(c *expression.Compiler, name property.Text, code property.Code, t column.Type) column.Field {
	origin := &column.Origin{Node: b.Name, Field: name.Value, How: code.Value}
	origin.From, origin.Unknown = c.TakeUsed(), c.TakeUnknown()
	return column.Field{Name: name.Value, Type: t, Origin: origin}
}

// Expression compiles a value of type t or, if t is untyped, of its own type.
func (b *Binder) Expression(c *expression.Compiler, code property.Code, t column.Type) *expression.Expression {
	if t.Kind == column.Untyped {
		return b.compiled(c, code, c.Compile)
	}
	return b.compiled(c, code, func(text string) (*expression.Expression, []*expression.Error) { return c.CompileAs(text, t) })
}

// Computed is one item of a list of computed fields.
type Computed struct {
	Name        property.Text `json:"name,required" help:"The field's name."`
	Expression  property.Code `json:"expression,required" help:"Its value."`
	OnError     property.Code `json:"onError" help:"An expression to use where the first one fails, which is otherwise a row error."`
	Type        property.Text `json:"type" help:"Its type, if not the expression's own."`
	Description property.Code `json:"description" help:"A note for readers."`
}

// Computed compiles a field. One with no type of its own, such as a bare NULL, is a string.
func (b *Binder) Computed(c *expression.Compiler, f Computed) *expression.Expression {
	e := b.Expression(c, f.Expression, b.Type(f.Type))
	if e.Type.Kind == column.Untyped && b.Errors() == 0 && b.Parameters.AllKnown() {
		e = b.Expression(c, f.Expression, column.Of(column.String))
	}
	if f.OnError.Given {
		e = expression.OnError(e, b.Expression(c, f.OnError, e.Type))
	}
	if f.Type.Given {
		c.TakeUnknown() // The type is known from here on.
	}
	return e
}

// Code compiles an expression that gives one of some numbered constants, as an integer.
func (b *Binder) Code(c *expression.Compiler, code property.Code, choices string) *expression.Expression {
	trial := *c
	if e, _ := trial.Compile(code.Value); !e.Type.IsNumber() && e.Type.Kind != column.Boolean && e.Type.Kind != column.Untyped {
		b.Errorf(code.At, "the expression gives %s; it must give %s, written without quotes", e.Type, choices)
		code.Known = false
	}
	return b.Expression(c, code, column.Of(column.Integer))
}

// Condition compiles a condition.
func (b *Binder) Condition(c *expression.Compiler, code property.Code) *expression.Expression {
	return b.compiled(c, code, c.CompileCondition)
}

func (b *Binder) compiled(c *expression.Compiler, code property.Code, compile func(string) (*expression.Expression, []*expression.Error)) *expression.Expression {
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

// Constant evaluates an expression that names no field. what names it in an error.
func Constant(env Env, e *expression.Expression, what string) (*column.Vector, error) {
	frame := expression.NewFrame(env.LongestRow())
	frame.Begin(&column.Batch{Rows: 1})
	value := column.NewVector(e.Type, 1)
	value.Keep(0, frame.Eval(e, frame.All(), ""), 0)
	if failures := frame.Failures(); failures != nil {
		return nil, fmt.Errorf("%s: %w", what, failures[0].Err)
	}
	return value, nil
}
