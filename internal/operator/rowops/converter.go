package rowops

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// Converter turns a target's input into its columns, on one lane.
type Converter struct {
	columns []operator.TargetColumn
	own     []*column.Vector
	out     column.Batch
	arena   column.Arena
	errs    []operator.RowError
}

// NewConverter returns a converter to those columns.
func NewConverter(columns []operator.TargetColumn) *Converter {
	c := &Converter{columns: columns}
	for _, target := range columns {
		c.own = append(c.own, &column.Vector{Type: target.Type})
	}
	return c
}

// Convert returns the input's columns followed by the target's, and the rows that
// do not fit, both ready for PassValid. They last until the next call.
func (c *Converter) Convert(in *column.Batch) (*column.Batch, []operator.RowError) {
	c.out = column.Batch{Rows: in.Rows, Commits: in.Commits, Columns: append(c.out.Columns[:0], in.Columns...)}
	c.arena.Reset()
	c.errs = c.errs[:0]
	for i, target := range c.columns {
		if target.From >= 0 && in.Columns[target.From].Type == target.Type {
			c.out.Columns = append(c.out.Columns, in.Columns[target.From])
			continue
		}
		v := c.own[i]
		v.Resize(in.Rows)
		for row := range in.Rows {
			if target.From < 0 {
				v.SetNull(row)
			} else if err := v.Convert(row, in.Columns[target.From], row, target.Rules, &c.arena); err != nil {
				c.errs = append(c.errs, operator.RowError{Row: row, Field: target.Name, Err: err})
			}
		}
		c.out.Columns = append(c.out.Columns, v)
	}
	return &c.out, FirstOfEachRow(c.errs)
}

// FirstOfEachRow puts errors that were found a column at a time in row order,
// and keeps the first of each row.
func FirstOfEachRow(errs []operator.RowError) []operator.RowError {
	slices.SortStableFunc(errs, func(a, b operator.RowError) int { return a.Row - b.Row })
	return slices.CompactFunc(errs, func(a, b operator.RowError) bool { return a.Row == b.Row })
}
