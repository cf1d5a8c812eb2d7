package plan

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

type selected struct {
	Field property.Text `json:"field,required" short:"true" help:"The field to keep."`
	As    property.Text `json:"as" help:"Its new name."`
}

// selectFrom applies a node's select and drop. A field that is not found stays,
// untyped, so that it causes no more findings downstream.
func (b *Builder) selectFrom(n *Node, in operator.Stream) Selection {
	if n.common.Select == nil && n.common.Drop == nil {
		return Selection{Stream: in}
	}
	binder := b.reporterOf(n)
	dropped := bind.Columns(binder, in, n.common.Drop)
	var schema column.Schema
	var columns []int
	for _, item := range n.common.Select {
		for _, name := range bind.SplitNames(in.Schema, item.Field) {
			i, field := bind.Column(binder, in, name), column.Field{}
			if !name.Known {
				return Selection{Stream: operator.Stream{Name: in.Name}}
			}
			if slices.Contains(dropped, i) {
				continue
			}
			if i >= 0 {
				name.Value, field = in.Schema[i].Name, in.Schema[i]
			}
			if item.As.Given {
				name = item.As
			}
			schema, columns = bind.CopyField(binder, schema, name, field), append(columns, i)
		}
	}
	for i, f := range in.Schema {
		if f.Hidden || n.common.Select == nil && !slices.Contains(dropped, i) {
			schema, columns = append(schema, f), append(columns, i)
		}
	}
	if len(schema.Visible()) == 0 {
		b.Errorf(n.written.Position, "select and drop leave %s no field; keep at least one", n.Name)
	}
	out := in.Keeping(schema, columns)
	out.Name = in.Name
	return Selection{Stream: out, Columns: columns}
}
