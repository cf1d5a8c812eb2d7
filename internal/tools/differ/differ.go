// Package differ compares two files or tables by key. Both are sorted inside the
// cache and then merged, so they may be larger than memory.
package differ

import (
	"context"
	"slices"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/tools/adhoc"
	"github.com/riffle/riffle/internal/tools/infer"
	"github.com/riffle/riffle/mapping"
)

// Request is one comparison.
type Request struct {
	A, B infer.Data
	// Keys and Ignored list columns, perhaps several to a text.
	Keys, Ignored []string
	// Exact counts values that are equal but written differently as changed.
	Exact bool
	// Examples is how many differences of each kind to keep.
	Examples int
	Options  run.Options
}

// Report is what differs. Missing rows and columns are only in A, and extra ones only in B.
type Report struct {
	A       string `json:"a"`
	B       string `json:"b"`
	RowsInA int64  `json:"rowsInA"`
	RowsInB int64  `json:"rowsInB"`
	Same    int64  `json:"same"`
	Changed int64  `json:"changed"`
	Missing int64  `json:"missing"`
	Extra   int64  `json:"extra"`
	// RepeatedKeys counts the rows whose key an earlier row of the same side has.
	RepeatedKeys int64 `json:"duplicateKeys"`
	// Respelled counts the values that are equal but written differently.
	Respelled      int64    `json:"respelled"`
	MissingColumns []string `json:"missingColumns"`
	ExtraColumns   []string `json:"extraColumns"`
	Keys           []string `json:"keys"`
	// The examples are the first in key order.
	MissingKeys []Values `json:"missingKeys"`
	ExtraKeys   []Values `json:"extraKeys"`
	// Columns lists those in which something changed.
	Columns []Column `json:"columns"`
}

// Values are texts, with nil for NULL.
type Values []*string

// Column is the changes in one column.
type Column struct {
	Name     string   `json:"name"`
	Changed  int64    `json:"changed"`
	Examples []Change `json:"examples"`
}

// Change is one value that differs.
type Change struct {
	Key Values  `json:"key"`
	A   *string `json:"a"`
	B   *string `json:"b"`
}

// Differs reports whether any row or column does.
func (r *Report) Differs() bool {
	return r.Changed+r.Missing+r.Extra > 0 || len(r.MissingColumns)+len(r.ExtraColumns) > 0
}

// Run compares, and returns the warnings too.
func Run(ctx context.Context, request Request) (*Report, []string, error) {
	c := &comparison{Request: request, report: &Report{
		A: request.A.Name, B: request.B.Name,
		MissingColumns: []string{}, ExtraColumns: []string{}, MissingKeys: []Values{}, ExtraKeys: []Values{},
	}}
	for i, side := range []*infer.Data{&request.A, &request.B} {
		c.styles[i] = infer.StatedStyle(side.Properties)
		if request.Exact && side.Type == "csv" {
			side.Properties.Set("exact", compose.Bool(true))
		}
		if err := side.LearnKeys(ctx, request.Options, 0); err != nil {
			return nil, nil, err
		}
	}
	job := adhoc.Job{Sources: []compose.Object{request.A.Source("A"), request.B.Source("B")}, Options: request.Options}
	job.Add(operator.Target, "diff", 4*operator.SmallestCache, c.bind, "A", "B")
	warnings, err := job.Run(ctx)
	return c.report, warnings, err
}

type comparison struct {
	Request
	report *Report
	// columns lists, for each side, the keys and then the other columns that both have.
	columns [2][]int
	names   []string
	keys    int
	// isBoolean marks the columns that one side declares so.
	isBoolean []bool
	// emptyIsNull is set where a side is text, in which the two are hard to tell apart.
	emptyIsNull bool
	// styles says how each side writes its numbers.
	styles [2]notation.Numbers
}

func (c *comparison) bind(b *operator.Binder) operator.Binding {
	a, other := b.Inputs[0].Schema, b.Inputs[1].Schema
	c.emptyIsNull = !c.Exact && (c.A.Type == "csv" || c.B.Type == "csv")
	for _, name := range split(c.Keys, a) {
		i, j := c.find(b, a, name, c.A), c.find(b, other, name, c.B)
		if i >= 0 && j >= 0 && !slices.Contains(c.columns[0], i) {
			c.add(a[i], other[j], i, j)
		}
	}
	c.keys, c.report.Keys = len(c.names), slices.Clone(c.names)
	ignored := split(c.Ignored, a)
	for _, name := range ignored {
		if index(other, name) < 0 {
			c.find(b, a, name, c.A)
		}
	}
	isIgnored := func(f column.Field) bool {
		return slices.ContainsFunc(ignored, func(name string) bool { return notation.Alike(name, f.Name) })
	}
	for i, f := range a {
		switch j := index(other, f.Name); {
		case slices.Contains(c.columns[0], i) || isIgnored(f):
		case j < 0 || slices.Contains(c.columns[1], j):
			c.report.MissingColumns = append(c.report.MissingColumns, f.Name)
		default:
			c.add(f, other[j], i, j)
		}
	}
	for j, f := range other {
		if !slices.Contains(c.columns[1], j) && !isIgnored(f) {
			c.report.ExtraColumns = append(c.report.ExtraColumns, f.Name)
		}
	}
	return operator.Binding{Run: c.run}
}

func (c *comparison) add(a, b column.Field, i, j int) {
	c.columns[0], c.columns[1] = append(c.columns[0], i), append(c.columns[1], j)
	c.names = append(c.names, a.Name)
	c.isBoolean = append(c.isBoolean, a.Type.Kind == column.Boolean || b.Type.Kind == column.Boolean)
}

func split(lists []string, schema column.Schema) (names []string) {
	for _, list := range lists {
		for _, name := range bind.SplitNames(schema, bind.Named(list, mapping.Position{})) {
			names = append(names, name.Value)
		}
	}
	return names
}

func index(schema column.Schema, name string) int {
	if i := schema.Index(name); i >= 0 {
		return i
	}
	return slices.IndexFunc(schema, func(f column.Field) bool { return notation.Alike(f.Name, name) })
}

func (c *comparison) find(b *operator.Binder, schema column.Schema, name string, data infer.Data) int {
	i := index(schema, name)
	if i < 0 {
		advice := suggest.Advice(name, schema.Names(), "columns")
		if len(schema) == 1 && data.Type == "csv" {
			advice = infer.OneColumn
		}
		b.Errorf(mapping.Position{}, "%s has no column %q; %s", data.Name, name, advice)
	}
	return i
}
