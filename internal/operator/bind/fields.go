// Package bind holds what the Bind methods of nodes share: it reads types, fields, keys and
// expressions from properties, and reports their faults to the operator.Binder.
package bind

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// Rules returns the session's rules for converting values.
func Rules(b *operator.Binder) column.Rules {
	return column.Rules{Truncate: b.Expressions.TruncateStrings, KeepDigits: b.Expressions.KeepsDigits()}
}

// Type reads a declared type. A faulty or missing one is column.Untyped.
func Type(b *operator.Binder, text property.Text) column.Type {
	if !text.Known {
		return column.Type{}
	}
	t, err := column.ParseType(text.Value)
	if err != nil {
		b.Errorf(text.At, "%v", err)
	}
	return InPrecision(b, t)
}

// InPrecision returns t as the session's highPrecision setting has it.
func InPrecision(b *operator.Binder, t column.Type) column.Type {
	if b.Expressions.LowPrecision {
		return t.LowPrecision()
	}
	return t
}

// Column finds a field of a stream, or reports it and returns -1.
func Column(b *operator.Binder, in operator.Stream, name property.Text) int {
	if !name.Known {
		return -1
	}
	i := in.Schema.Index(name.Value)
	if i < 0 {
		b.Errorf(name.At, "%s has no field %q; %s", in.Name, name.Value, suggest.Advice(name.Value, in.Schema.Names(), "fields"))
	}
	return i
}

// Columns finds several fields, leaving out those that it reports. A text that
// is no field's name may list several with commas, as a parameter would.
func Columns(b *operator.Binder, in operator.Stream, names []property.Text) []int {
	var columns []int
	for _, name := range names {
		for _, one := range SplitNames(in.Schema, name) {
			if i := Column(b, in, one); i >= 0 {
				columns = append(columns, i)
			}
		}
	}
	return columns
}

// SplitNames cuts a text at its commas, unless it is the name of a field.
func SplitNames(schema column.Schema, text property.Text) []property.Text {
	if !text.Known || schema.Index(text.Value) >= 0 {
		return []property.Text{text}
	}
	var names []property.Text
	for name := range strings.SplitSeq(text.Value, ",") {
		text.Value = strings.TrimSpace(name)
		names = append(names, text)
	}
	return names
}

// AddField appends a field to a schema, and reports a name that is empty or taken.
func AddField(b *operator.Binder, schema column.Schema, name property.Text, t column.Type) column.Schema {
	switch {
	case !name.Known:
	case strings.TrimSpace(name.Value) == "":
		b.Errorf(name.At, "a field's name cannot be empty")
	case len(schema) > column.MaxFields:
		return schema
	case len(schema) == column.MaxFields:
		b.Errorf(name.At, "%s has more than %d fields, which is the limit; drop those that are not needed",
			b.Name, column.MaxFields)
	case schema.Index(name.Value) >= 0:
		b.Errorf(name.At, "%s would have two fields named %q; rename or drop one", b.Name, name.Value)
	}
	return append(slices.Clip(schema), column.Field{Name: name.Value, Type: t})
}

// CopyField is AddField for a field whose values are those of another.
func CopyField(b *operator.Binder, schema column.Schema, name property.Text, from column.Field) column.Schema {
	schema = AddField(b, schema, name, from.Type)
	schema[len(schema)-1].Origin = from.Origin
	return schema
}

// Merged returns the origin of a field whose values come from any of several.
func Merged(b *operator.Binder, name string, fields ...column.Field) *column.Origin {
	origin := &column.Origin{Node: b.Name, Field: name}
	for _, f := range fields {
		origin.From = append(origin.From, f.Origin)
	}
	return origin
}

// Named returns a name that the engine chose, as if it were written at a place.
func Named(name string, at mapping.Position) property.Text {
	return property.Text{Value: name, At: at, Given: true, Known: true}
}
