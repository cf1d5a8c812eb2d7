// Package union is the transformation that makes one stream of several.
package union

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/exchange"
	"github.com/riffle/riffle/mapping"
)

// Declaration declares the Union.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "union", Help: "Gives the rows of all its inputs, whose fields are matched by name.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &union{} },
}

type union struct {
	From []property.Text `json:"inputs,required" help:"The names of the nodes that feed this one."`
	Mode string          `json:"mode" enum:"sequence,continuous,sortMerge" default:"sequence" help:"sequence gives each input in turn, continuous whatever is ready, and sortMerge all in the order of keys."`
	Keys []bind.Key      `json:"keys" help:"The order of a sortMerge, written as a sorter's keys are."`
}

func (u *union) Inputs() []property.Text { return u.From }

func (u *union) Bind(b *operator.Binder) operator.Binding {
	if len(b.Inputs) == 0 {
		return operator.Binding{}
	}
	funnel := &exchange.Funnel{Method: exchange.Method(u.Mode), Schema: u.bindFields(b)}
	funnel.Keys, _ = bind.Keys(b, operator.Stream{Name: b.Name, Schema: funnel.Schema}, u.Keys, bind.KeyRules{})
	if u.Mode == "sequence" || u.Mode == "continuous" && b.IsRepeatable {
		funnel.Method = exchange.Ordered
	}
	switch merges := u.Mode == "sortMerge"; {
	case b.HasFaults:
	case merges && len(u.Keys) == 0:
		b.Errorf(b.At("mode"), `sortMerge needs "keys": the order in which to merge the inputs`)
	case !merges && len(u.Keys) > 0:
		b.Errorf(b.At("keys"), `the mode %s takes no keys; remove them, or set "mode" to sortMerge`, u.Mode)
	}
	return funnel.Bind(b, false)
}

// bindFields returns the first input's fields, each in a type that holds it from every input.
func (u *union) bindFields(b *operator.Binder) column.Schema {
	first := b.Inputs[0]
	schema := slices.Clone(first.Schema)
	for _, c := range first.Schema.Visible() {
		schema[c].Origin = bind.Merged(b, schema[c].Name, schema[c])
	}
	for i, in := range b.Inputs[1:] {
		at := u.From[i+1].At
		for _, f := range in.Schema {
			c := first.Schema.Index(f.Name)
			switch {
			case f.Hidden && !slices.Contains(schema, f):
				schema = append(schema, f)
			case f.Hidden:
			case c < 0:
				reportMissing(b, at, f.Name, in, first)
			default:
				common, ok := column.Common(schema[c].Type, f.Type)
				if !ok {
					b.Errorf(at, "%s is %s in %s, and %s in %s; give both one type",
						f.Name, f.Type, in.Name, first.Schema[c].Type, first.Name)
				}
				schema[c].Type = common
				schema[c].Origin.From = append(schema[c].Origin.From, f.Origin)
			}
		}
		for _, name := range first.Schema.Names() {
			if in.Schema.Index(name) < 0 {
				reportMissing(b, at, name, first, in)
			}
		}
	}
	return schema
}

func reportMissing(b *operator.Binder, at mapping.Position, name string, has, lacks operator.Stream) {
	advice := "drop it, or add it to " + lacks.Name + " with an expression, as NULL if need be"
	others := slices.DeleteFunc(lacks.Schema.Names(), func(other string) bool { return has.Schema.Index(other) >= 0 })
	if nearest := suggest.Nearest(name, others); nearest != "" {
		advice = fmt.Sprintf("if it is %q there, rename one with select", nearest)
	}
	b.Errorf(at, "%s has a field %q, and %s has none; %s", has.Name, name, lacks.Name, advice)
}
