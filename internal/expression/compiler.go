// Package expression checks and evaluates the transformation language.
//
// Package syntax gives a tree. A Compiler checks its types and
// turns it into closures that each compute one operation for a list of a batch's
// rows. IIF, DECODE, AND and OR narrow that list, so a row meets only the branch
// that it takes. A compiled Expression may be shared by goroutines, each with
// its own Frame, unless its Compiler is Sequential.
package expression

import (
	"strings"
	"time"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// Expression is a checked expression, ready to evaluate.
type Expression struct {
	Type column.Type
	// eval returns a vector of Type: a column of the frame, or one that it pushed.
	eval     func(f *Frame, rows []int32) *column.Vector
	constant *column.Vector // the value, when it is the same for every row
	field    *int           // the column of the frame, when it is no more than that
	pending  bool           // it would be a constant, but rests on a value that is in error or not given yet

	unknownTypes []*column.UnknownType // the fields of unknown type that it may give unchanged
}

// Parameter is what an expression can know of $$Name.
type Parameter struct {
	Name string
	// Value has one row. Known is false while that is a placeholder of the right type.
	Value *column.Vector
	Known bool
	// IsCode marks a parameter of type expression, whose Value is its text.
	IsCode bool
	// IsSecret marks a value that must be shown nowhere.
	IsSecret bool
	// Variable is set for a mapping variable.
	Variable *Variable
}

// Environment is what all the expressions of a run share.
type Environment struct {
	LowPrecision bool
	// RoundToDouble makes a number beside a double the nearest double, with no row error. LowPrecision implies it.
	RoundToDouble   bool
	TruncateStrings bool
	DateFormat      *column.Layout
	Parameters      []Parameter
	Started         time.Time
	// Now gives the time for SYSDATE. It may be nil where expressions are only checked, and never evaluated.
	Now func() time.Time
	// BuiltIns gives the values of $PMMappingName and its like.
	BuiltIns map[string]string
	// Varies is set once an expression may give the same row another value next time.
	Varies bool
	// MadeFromSecrets gathers the constant texts that expressions have computed from secret parameters.
	MadeFromSecrets []string
}

// KeepsDigits reports whether numbers compare exactly with doubles, and must fit a double that they go into.
func (e *Environment) KeepsDigits() bool { return !e.LowPrecision && !e.RoundToDouble }

// Compiler compiles the expressions of one node.
type Compiler struct {
	*Environment
	Node string
	// Fields names the columns of the frame. Of two with one name, the later is meant.
	Fields column.Schema
	// Group, if set, makes these expressions of an Aggregator's groups.
	Group *Group
	// Sequential is set once an expression keeps state. Its node must then
	// evaluate one row at a time, in order.
	Sequential bool

	// FindCallee, if set, binds a call of :LKP.name with arguments of those types.
	FindCallee func(name string, arguments []column.Type) (*Callee, error)

	errors, doubts []*Error
	secretsUsed    int
	used           []*column.Origin
	unknownTypes   []*column.UnknownType
}

// TakeUsed returns the origins of the fields named since the last call.
func (c *Compiler) TakeUsed() (used []*column.Origin) {
	used, c.used = c.used, nil
	if c.Group != nil {
		used = append(used, c.Group.Rows.TakeUsed()...)
	}
	return used
}

// Compile returns an expression and all its faults. One with faults is of no
// type, so that it causes no more.
func (c *Compiler) Compile(text string) (*Expression, []*Error) {
	return c.compileText(text, func(_ syntax.Position, e *Expression) *Expression { return e })
}

// CompileAs is Compile for a value that is assigned to type t.
func (c *Compiler) CompileAs(text string, t column.Type) (*Expression, []*Error) {
	return c.compileText(text, func(at syntax.Position, e *Expression) *Expression {
		if !column.Convertible(e.Type, t) {
			return c.fail(at, "the expression gives %s, which cannot be assigned to %s; "+
				"change the type, or convert with TO_CHAR, TO_DATE or TO_DECIMAL", e.Type, t)
		}
		return c.convert(e, t)
	})
}

// CompileCondition is Compile for a condition.
func (c *Compiler) CompileCondition(text string) (*Expression, []*Error) {
	return c.compileText(text, c.condition)
}

func (c *Compiler) compileText(text string, finish func(syntax.Position, *Expression) *Expression) (*Expression, []*Error) {
	parsed, err := syntax.Parser{Expand: c.parameterCode}.Parse(text)
	if err != nil {
		return unknown(untyped), []*Error{err}
	}
	c.errors, c.doubts = nil, nil
	e := finish(parsed.Start(), c.compile(parsed))
	if len(c.errors) > 0 {
		return unknown(untyped), c.errors
	}
	c.unknownTypes = column.MergeUnknown(c.unknownTypes, e.unknownTypes)
	return e, nil
}

// parameterCode returns the text of a parameter of type expression, once that is known.
func (c *Compiler) parameterCode(name string) (text string, isCode bool) {
	if p := c.findParameter(name); p != nil && p.IsCode && p.Known {
		return p.Value.Strings[0], true
	}
	return "", false
}

const mostErrors = 10

// fail records a fault, and returns a stand-in that fits anywhere.
func (c *Compiler) fail(at syntax.Position, format string, args ...any) *Expression {
	if len(c.errors) < mostErrors {
		c.errors = append(c.errors, syntax.Errorf(at, format, args...))
	}
	return unknown(untyped)
}

func (c *Compiler) compile(t *syntax.Node) *Expression {
	before := c.secretsUsed
	e := c.compileTree(t)
	if text, isConstant := constantText(e); isConstant && c.secretsUsed > before {
		c.MadeFromSecrets = append(c.MadeFromSecrets, text)
	}
	return e
}

func (c *Compiler) compileTree(t *syntax.Node) *Expression {
	switch {
	case t.Kind == syntax.Lookup:
		return c.lookup(t)
	case t.IsCall:
		return c.call(t)
	case t.Kind == syntax.Number:
		return c.number(t)
	case t.Kind == syntax.String:
		c.doubtText(t)
		return literal(stringType, t.Text)
	case t.Kind == syntax.Parameter:
		return c.parameter(t)
	case t.Kind != syntax.Symbol:
		return c.name(t)
	case t.Is("("):
		return c.compile(t.Operands[0])
	case len(t.Operands) == 1:
		return c.unary(t)
	}
	return c.binary(t)
}

func (c *Compiler) name(t *syntax.Node) *Expression {
	if t.Kind == syntax.Name {
		if e := c.builtIn(t.Text); e != nil {
			return e
		}
		if t.Text == "*" {
			return c.fail(t.At, "* stands for every row only in COUNT(*); name a field")
		}
	}
	if c.Group != nil {
		if e := c.Group.field(t.Text); e != nil {
			c.checkLastValue(t)
			return e
		}
	}
	for i := len(c.Fields) - 1; i >= 0; i-- {
		if f := c.Fields[i]; !f.Hidden && strings.EqualFold(f.Name, t.Text) {
			c.used = append(c.used, f.Origin)
			return passing(Field(i, f.Type), f.UnknownTypes())
		}
	}
	known := c.Fields.Names()
	if c.Group != nil {
		known = append(known, c.Group.Rows.Fields.Names()...)
	}
	if p := c.findParameter(strings.TrimPrefix(t.Text, "$")); p != nil {
		return c.fail(t.At, "unknown field %q; the parameter is written $$%s", t.Text, p.Name)
	}
	for _, name := range known {
		beginsSo := len(name) > len(t.Text) && strings.EqualFold(name[:len(t.Text)], t.Text)
		if beginsSo && strings.ContainsAny(name[len(t.Text):][:1], " -/.(") {
			return c.fail(t.At, "unknown field %q; if you mean %q, write it in backticks: %s",
				t.Text, name, syntax.Leaf(syntax.QuotedName, name))
		}
	}
	if nearest := suggest.Nearest(t.Text, c.builtInNames()); nearest != "" && suggest.Nearest(t.Text, known) == "" {
		return c.fail(t.At, "unknown name %q; did you mean %s?", t.Text, nearest)
	}
	return c.fail(t.At, "unknown field %q; %s", t.Text, suggest.Advice(t.Text, known, "fields here"))
}

func (c *Compiler) findParameter(name string) *Parameter {
	for i := range c.Parameters {
		if strings.EqualFold(c.Parameters[i].Name, name) {
			return &c.Parameters[i]
		}
	}
	return nil
}

func (c *Compiler) parameter(t *syntax.Node) *Expression {
	p := c.findParameter(t.Text)
	switch {
	case p == nil:
		names := make([]string, len(c.Parameters))
		for i, declared := range c.Parameters {
			names[i] = declared.Name
		}
		return c.fail(t.At, "parameter %q is not declared; %s", t.Text, suggest.Advice(t.Text, names, "parameters"))
	case p.IsCode:
		return unknown(untyped)
	case !p.Known:
		return unknown(p.Value.Type)
	}
	if p.IsSecret {
		c.secretsUsed++
	}
	return constant(p.Value)
}
