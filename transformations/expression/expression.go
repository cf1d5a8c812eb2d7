// Package expression is the transformation that computes fields.
package expression

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	language "github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Expression.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "expression", Help: "Adds or replaces fields, row by row.",
	New: func() operator.Definition { return &expression{} },
}

type expression struct {
	operator.OneInput
	Variables []variable      `json:"variables" help:"Values that are computed top down on each row, and kept for the next."`
	Fields    []bind.Computed `json:"fields" help:"The fields to add, or to replace. Each may use the variables, and the fields above it."`

	input column.Schema
	// The frame holds the input's columns, then the variables, then the fields.
	variables, fields []rowops.Formula
	initial           []*language.Expression
	output            []int
	// stateful compiles what must see the rows in order, and plain the rest.
	stateful, plain *language.Compiler
}

type variable struct {
	Name        property.Text `json:"name,required" help:"The variable's name."`
	Type        property.Text `json:"type,required" help:"The variable's type."`
	Expression  property.Code `json:"expression,required" help:"Its value on each row. A variable that is not yet computed gives its value from the row before."`
	Initial     property.Code `json:"initial" help:"An expression for its value before the first row. By default that is 0, '' or 0001-01-01."`
	Description property.Code `json:"description" help:"A note for readers."`
}

func (e *expression) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	e.input = in.Schema
	e.stateful = bind.Compiler(b, in.Schema)
	if len(e.Variables)+len(e.Fields) == 0 && b.Node.Get("fields") == nil && !b.HasFaults {
		b.Errorf(b.Node.Position, `the expression %q needs "fields": the fields to add, or to replace`, b.Name)
	}
	e.bindVariables(b)
	e.plain = bind.Compiler(b, e.stateful.Fields)
	schema := slices.Clone(in.Schema)
	e.output = column.Range(len(schema))
	var added column.Schema
	for _, f := range e.Fields {
		value := bind.ComputedValue(b, e.plain, f)
		added = bind.AddField(b, added, f.Name, value.Type)
		computed := bind.Derived(b, e.plain, f.Name, f.Expression, value.Type)
		if i := schema.Index(computed.Name); i >= 0 {
			schema[i].Type, schema[i].Origin = computed.Type, computed.Origin
			e.output[i] = len(e.plain.Fields)
		} else {
			schema = bind.CopyField(b, schema, f.Name, computed)
			e.output = append(e.output, len(e.plain.Fields))
		}
		e.plain.Fields = append(e.plain.Fields, computed)
		e.fields = append(e.fields, rowops.Formula{Field: computed.Name, Value: value})
	}
	out := in.Keeping(schema, e.output)
	return operator.Binding{Outputs: []operator.Stream{out}, Run: e.run, Division: bind.Stateless(e.stateful, e.plain)}
}

func (e *expression) bindVariables(b *operator.Binder) {
	e.stateful.Sequential = len(e.Variables) > 0
	for _, v := range e.Variables {
		field := bind.Derived(b, e.stateful, v.Name, v.Expression, bind.Type(b, v.Type))
		e.stateful.Fields = bind.CopyField(b, e.stateful.Fields, v.Name, field)
	}
	e.initial = make([]*language.Expression, len(e.Variables))
	for i, v := range e.Variables {
		field := e.stateful.Fields[min(len(e.input)+i, len(e.stateful.Fields)-1)]
		value := bind.Expression(b, e.stateful, v.Expression, field.Type)
		e.variables = append(e.variables, rowops.Formula{Field: v.Name.Value, Value: value})
		field.Origin.From = e.stateful.TakeUsed()
		if v.Initial.Given {
			e.initial[i] = bind.Expression(b, bind.Compiler(b, nil), v.Initial, field.Type)
		}
	}
}

func (e *expression) run(env operator.Env) error {
	carried, err := e.initialValues(env)
	if err != nil {
		return err
	}
	return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		var out column.Batch
		fields := rowops.NewEvaluator(env, lane, e.plain).Computing(e.fields, e.input, func(b *column.Batch) error {
			return lane.Emit(out.Select(b, e.output))
		})
		if len(e.variables) == 0 {
			return fields
		}
		return rowops.Chained(lane, e.plain, e.variablesStep(env, lane, carried, fields))
	})
}

func (e *expression) initialValues(env operator.Env) (values []*column.Vector, err error) {
	values = make([]*column.Vector, len(e.variables))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i] = language.Zero(e.variables[i].Value.Type)
		if e.initial[i] != nil {
			values[i], err = rowops.Constant(env, e.initial[i], "the initial value of "+e.variables[i].Field)
		}
	}
	return values, err
}

// variablesStep adds a column for each variable. carried holds their values
// between batches. A row in error leaves them as it found them.
func (e *expression) variablesStep(
	env operator.Env, lane operator.Lane, carried []*column.Vector, next operator.Step,
) operator.Step {
	evaluator := rowops.NewEvaluator(env, lane, e.stateful)
	values := make([]*column.Vector, len(e.variables))
	inherit := func(row int) {
		for i, v := range values {
			if row == 0 {
				v.Set(0, carried[i], 0)
			} else {
				v.Set(row, v, row-1)
			}
		}
	}
	return evaluator.Step(&rowops.Work{
		Begin: func() {
			for i, v := range e.variables {
				values[i] = evaluator.Add(v.Value.Type)
			}
		},
		Evaluate: func(rows []int32) {
			inherit(int(rows[0]))
			for i := 0; i < len(values) && !evaluator.HasFailed(rows[0]); i++ {
				evaluator.EvalInto(values[i], e.variables[i].Value, rows, e.variables[i].Field)
			}
			if evaluator.HasFailed(rows[0]) {
				inherit(int(rows[0]))
			}
		},
		End: func(rows int) {
			for i := 0; rows > 0 && i < len(values); i++ {
				carried[i].Keep(0, values[i], rows-1)
			}
		},
		Pass: next, Shown: e.input,
	})
}
