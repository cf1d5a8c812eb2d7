package adhoc

import (
	"cmp"
	"context"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Table is the first rows of a node.
type Table struct {
	Fields column.Schema
	// Rows holds each value as text, or nil for NULL.
	Rows [][]*string
	// HasMore is set if the node has more rows than these.
	HasMore bool
}

// Preview runs only what leads to a node, until it has given so many rows. For a
// target they are the rows that it would be given. After an error the table holds
// the rows that came before.
func Preview(ctx context.Context, m *mapping.Mapping, options run.Options, node string, rows int) (*Table, []string, error) {
	table := &Table{}
	target := func(b *operator.Binder) operator.Binding {
		visible := b.Inputs[0].Schema.Visible()
		table.Fields = column.Pick(b.Inputs[0].Schema, visible)
		return operator.Binding{Run: func(env operator.Env) error {
			// Even a run that reaches its end must publish nothing, such as a source's preSql.
			return cmp.Or(InOrder(func(b *column.Batch) error {
				return table.add(column.Pick(b.Columns, visible), b.Rows, rows, env.Log())
			})(env), ErrEnough)
		}}
	}
	options.Bind = func(b *plan.Builder) { b.BindPreview(node, target) }
	warnings, err := runTransient(ctx, m, options)
	return table, warnings, err
}

func (t *Table) add(columns []*column.Vector, count, most int, log *sessionlog.Logger) error {
	for row := range count {
		t.HasMore = len(t.Rows) == most
		if t.HasMore {
			return ErrEnough
		}
		values := make([]*string, len(columns))
		for c, v := range columns {
			if !v.Nulls[row] {
				values[c] = new(log.Redact(v.Text(row)))
			}
		}
		t.Rows = append(t.Rows, values)
	}
	return nil
}
