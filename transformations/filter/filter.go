// Package filter is the transformation that keeps the rows which meet a condition.
package filter

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Filter.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "filter", Help: "Keeps the rows for which a condition is true.",
	New: func() operator.Definition { return &filter{} },
}

type filter struct {
	operator.OneInput
	Condition property.Code `json:"condition,required" help:"The condition that a row must meet. False and NULL drop it."`
}

func (f *filter) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	compiler := bind.Compiler(b, in.Schema)
	condition := []rowops.Formula{{Value: bind.Condition(b, compiler, f.Condition)}}
	run := func(env operator.Env) error {
		return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			var kept rowops.Picker
			return rowops.NewEvaluator(env, lane, compiler).Computing(condition, in.Schema, func(b *column.Batch) error {
				return lane.Emit(kept.Where(b, len(in.Schema), b.Columns[len(in.Schema)]))
			})
		})
	}
	return operator.Binding{Outputs: []operator.Stream{in.Same()}, Run: run, Division: bind.Stateless(compiler)}
}
