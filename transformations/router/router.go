// Package router is the transformation that sends each row to every group whose
// condition it meets.
package router

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Router.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "router",
	Help: "Sends each row to every group whose condition it meets, as node.group, or else to node.default.",
	New:  func() operator.Definition { return &router{} },
}

const defaultGroup = "default"

type router struct {
	operator.OneInput
	Groups []group `json:"groups,required" help:"The outputs, each with a name and a condition."`

	compiler   *expression.Compiler
	conditions []rowops.Formula
}

type group struct {
	Name        property.Text `json:"name,required" help:"Other nodes read the group as node.name."`
	Condition   property.Code `json:"condition,required" help:"The condition that the group's rows meet."`
	Description property.Code `json:"description" help:"A note for readers."`
}

func (r *router) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	r.compiler = bind.Compiler(b, in.Schema)
	binding := operator.Binding{Run: r.run}
	names := []string{defaultGroup}
	for _, g := range r.Groups {
		name := g.Name.Value
		isTaken := slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
		if g.Name.Known && (strings.TrimSpace(name) == "" || strings.Contains(name, ".") || isTaken) {
			b.Errorf(g.Name.At, "a group cannot be named %q; give each a name of its own, with no dot, "+
				"and leave %q for the rows that meet no condition", name, defaultGroup)
		}
		r.conditions = append(r.conditions, rowops.Formula{Field: name, Value: bind.Condition(b, r.compiler, g.Condition)})
		names = append(names, name)
	}
	binding.Division = bind.Stateless(r.compiler)
	for _, in.Name = range append(names[1:], defaultGroup) {
		binding.Outputs = append(binding.Outputs, in)
	}
	return binding
}

func (r *router) run(env operator.Env) error {
	fields := len(r.compiler.Fields)
	return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		var picker rowops.Picker
		unmet, unsent := column.NewVector(column.Of(column.Boolean), 0), column.NewVector(column.Of(column.Boolean), 0)
		send := func(output int, b *column.Batch, truth *column.Vector) error {
			if !env.IsRead(output) {
				return nil
			}
			clearWhere(unsent, truth)
			return lane.EmitTo(output, picker.Where(b, fields, truth))
		}
		return rowops.NewEvaluator(env, lane, r.compiler).Computing(r.conditions, r.compiler.Fields, func(b *column.Batch) error {
			setAll(unmet, b.Rows)
			setAll(unsent, b.Rows)
			for output, truth := range b.Columns[fields:] {
				clearWhere(unmet, truth)
				if err := send(output, b, truth); err != nil {
					return err
				}
			}
			err := send(len(r.conditions), b, unmet)
			env.ReportDropped(countSet(unsent))
			return err
		})
	})
}

func setAll(flags *column.Vector, rows int) {
	flags.Resize(rows)
	for row := range flags.Ints {
		flags.Ints[row] = 1
	}
}

func clearWhere(flags, truth *column.Vector) {
	for row, null := range truth.Nulls {
		if !null {
			flags.Ints[row] &^= truth.Ints[row]
		}
	}
}

func countSet(flags *column.Vector) (count int) {
	for _, flag := range flags.Ints {
		count += int(flag)
	}
	return count
}
