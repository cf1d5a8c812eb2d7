package bind

import (
	"slices"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

// Field is one item of a source's or target's fields.
type Field struct {
	Name        property.Text `json:"name,required" short:"true" help:"The field's name."`
	Type        property.Text `json:"type" help:"string, string(n), integer, bigint, decimal(p,s), double, date, datetime, boolean or binary. Left out, it is the type that arrives, or string."`
	Format      property.Text `json:"format" help:"How a date is written as text, as in \"DD.MM.YYYY\"."`
	Description string        `json:"description" help:"A note for readers."`
}

// FieldRules returns the rules for a field of type t, with its date format.
func FieldRules(b *operator.Binder, f Field, t column.Type) column.Rules {
	rules := Rules(b)
	if !f.Format.Known {
		return rules
	}
	var err error
	if rules.Layout, err = column.CompileLayout(f.Format.Value, b.Expressions.Started.Year()); err != nil {
		b.Errorf(f.Format.At, "%v", err)
	} else if !t.IsTime() && t.Kind != column.Untyped {
		b.Errorf(f.Format.At, "format is for date and datetime fields, and %s is %s; remove it, or change the type",
			f.Name.Value, t)
	} else if doubt := rules.Layout.Doubt(); doubt != "" {
		b.Errorf(f.Format.At, "%s", doubt)
	}
	return rules
}

// AreTyped reports whether there are fields, and each has a type, so that nothing need be learnt from the data.
func AreTyped(fields []Field) bool {
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(f Field) bool { return !f.Type.Given })
}

// SourceFields binds a source's declared fields. Those without a type are strings.
func SourceFields(b *operator.Binder, fields []Field) (schema column.Schema, rules []column.Rules) {
	for _, f := range fields {
		t := Type(b, f.Type)
		if !f.Type.Given {
			t = column.Of(column.String)
		}
		schema = AddField(b, schema, f.Name, t)
		rules = append(rules, FieldRules(b, f, t))
	}
	return schema, rules
}

// TargetColumns binds a target's fields to its input, by name. Without fields,
// the columns are the input's.
func TargetColumns(b *operator.Binder, fields []Field) (columns []operator.TargetColumn) {
	in := b.Inputs[0].Schema
	if len(fields) == 0 {
		for _, i := range in.Visible() {
			columns = append(columns, operator.TargetColumn{Field: in[i], From: i, Rules: Rules(b)})
		}
		return columns
	}
	var schema column.Schema
	for _, f := range fields {
		c := operator.TargetColumn{Field: column.Field{Name: f.Name.Value, Type: Type(b, f.Type)}, From: in.Index(f.Name.Value)}
		switch {
		case c.From >= 0 && !f.Type.Given:
			c.Type = in[c.From].Type
		case c.From >= 0 && !column.Convertible(in[c.From].Type, c.Type):
			b.Errorf(f.Type.At, "%s arrives as %s, which cannot be written as %s; "+
				"change the type, or convert it in an expression", c.Name, in[c.From].Type, c.Type)
		case !f.Type.Given:
			c.Type = column.Of(column.String)
		}
		c.Rules = FieldRules(b, f, c.Type)
		schema = AddField(b, schema, f.Name, c.Type)
		columns = append(columns, c)
	}
	checkMisspelt(b, fields, schema)
	return columns
}

// checkMisspelt finds columns that nothing feeds while a like-named field goes unwritten.
// Names that are only a slip apart are an error, and those that merely resemble each other a warning.
func checkMisspelt(b *operator.Binder, fields []Field, schema column.Schema) {
	in := b.Inputs[0].Schema
	unwritten := slices.DeleteFunc(in.Names(), func(name string) bool { return schema.Index(name) >= 0 })
	for _, f := range fields {
		if !f.Name.Known || in.Index(f.Name.Value) >= 0 {
			continue
		}
		const finding = "nothing feeds the column %q, and the field %q is not written; " +
			"if they are one, rename it with select, and if not, drop it before the target"
		isSlip := func(name string) bool { return suggest.IsFieldSlip(f.Name.Value, name) }
		if slip := slices.IndexFunc(unwritten, isSlip); slip >= 0 {
			b.Errorf(f.Name.At, finding, f.Name.Value, unwritten[slip])
		} else if nearest := suggest.Nearest(f.Name.Value, unwritten); nearest != "" {
			b.Warnf(f.Name.At, finding, f.Name.Value, nearest)
		}
	}
}
