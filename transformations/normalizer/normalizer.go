// Package normalizer is the transformation that turns repeated fields into rows.
package normalizer

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Normalizer.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "normalizer", Help: "Gives one row for each position in some lists of fields.",
	New: func() operator.Definition { return &normalizer{} },
}

type normalizer struct {
	operator.OneInput
	Occurs     []occurs      `json:"occurs,required" help:"The lists of fields, all of one length. Each gives way to one field."`
	IndexField property.Text `json:"indexField" help:"Adds an integer: the position, from 1."`
	KeyField   property.Text `json:"keyField" help:"Adds a bigint that counts the input rows, from 1."`

	input, output column.Schema
	rules         column.Rules
	// sources gives, for each output field but the last two, its column at each position.
	sources   [][]int
	positions int
	counted   rowops.RowCounter
	// Partitions take the keys in turn, so that none is given twice.
	partition, partitions int64
}

type occurs struct {
	Name   property.Text   `json:"name,required" help:"The field that takes the list's place."`
	Fields []property.Text `json:"fields,required" help:"The fields that give its value at each position."`
}

func (n *normalizer) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	n.input = in.Schema
	n.partition, n.partitions = int64(b.Partition), int64(b.Partitions)
	n.rules.KeepDigits = b.Expressions.KeepsDigits()
	lists := n.bindLists(b)
	var kept []int
	for c, f := range in.Schema {
		isListed := false
		for i, list := range lists {
			isListed = isListed || slices.Contains(list, c)
			if len(list) > 0 && list[0] == c {
				n.addList(b, n.Occurs[i].Name, list, lists)
				kept = append(kept, -1)
			}
		}
		if !isListed {
			n.output = append(n.output, f)
			n.sources = append(n.sources, slices.Repeat([]int{c}, n.positions))
			kept = append(kept, c)
		}
	}
	for i, o := range n.Occurs {
		if len(lists[i]) == 0 {
			// Its fields are reported. Adding it keeps that the only finding.
			n.output = bind.AddField(b, n.output, o.Name, column.Type{})
		}
	}
	if n.IndexField.Given {
		n.output = bind.AddField(b, n.output, n.IndexField, column.Of(column.Integer))
	}
	division := bind.Stateless()
	if n.KeyField.Given {
		n.output = bind.AddField(b, n.output, n.KeyField, column.Of(column.Bigint))
		division = operator.Division{}
	}
	return operator.Binding{Outputs: []operator.Stream{in.Keeping(n.output, kept)}, Run: n.run, Division: division}
}

func (n *normalizer) bindLists(b *operator.Binder) (lists [][]int) {
	errorsBefore := b.Errors()
	for i, o := range n.Occurs {
		lists = append(lists, bind.Columns(b, b.Inputs[0], o.Fields))
		if i == 0 {
			n.positions = len(lists[0])
		} else if len(lists[i]) != n.positions && b.Errors() == errorsBefore {
			b.Errorf(o.Name.At, "the list of %s has length %d, and that of %s %d; "+
				"make the lists one length, filling a gap with a NULL field",
				o.Name.Value, len(lists[i]), n.Occurs[0].Name.Value, n.positions)
		}
	}
	return lists
}

func (n *normalizer) addList(b *operator.Binder, name property.Text, list []int, all [][]int) {
	fields := column.Pick(n.input, list)
	merged := column.Field{Origin: bind.Merged(b, name.Value, fields...)}
	for _, f := range fields {
		common, ok := column.Common(merged.Type, f.Type)
		if !ok {
			b.Errorf(name.At, "%s is %s, and the fields before it in the list are %s; give them one type",
				f.Name, f.Type, merged.Type)
			break
		}
		merged.Type = common
	}
	if c := n.input.Index(name.Value); c >= 0 && !slices.Contains(slices.Concat(all...), c) {
		b.Errorf(name.At, "%s already has a field %q; choose another name", b.Inputs[0].Name, name.Value)
		name.Known = false
	}
	n.output = bind.CopyField(b, n.output, name, merged)
	n.sources = append(n.sources, list)
}

func (n *normalizer) run(env operator.Env) error {
	return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		out := column.NewBatch(n.output.Types())
		var window column.Batch
		return func(b *column.Batch) error {
			before, err := n.counted.Add(lane, b.Rows)
			for start, end, commits := 0, 0, b.Commits; err == nil; start = end {
				end = n.windowEnd(b, start)
				commits = window.Window(b, start, end, commits)
				emit := func() error {
					return lane.PassValid(out, n.output, n.expand(out, &window, before+int64(start)), lane.Emit)
				}
				if end == b.Rows {
					return emit()
				}
				err = lane.KeepTurn(emit)
			}
			return err
		}
	})
}

// windowEnd takes as many rows as make a batch once they are repeated.
func (n *normalizer) windowEnd(b *column.Batch, start int) (end int) {
	most := start + max(column.BatchRows(len(n.output))/n.positions, 1)
	for bytes := 0; start < min(b.Rows, most) && bytes < 4*column.BatchBytes; start++ {
		bytes += b.TextBytes(start) * n.positions
	}
	return start
}

func (n *normalizer) expand(out, in *column.Batch, before int64) (errs []operator.RowError) {
	out.Resize(in.Rows * n.positions)
	out.Commits = out.Commits[:0]
	for _, commit := range in.Commits {
		out.Commits = append(out.Commits, commit*n.positions)
	}
	for c, sources := range n.sources {
		v := out.Columns[c]
		for position, source := range sources {
			from := in.Columns[source]
			alike := v.Type.Includes(from.Type)
			for row := range in.Rows {
				at := row*n.positions + position
				if alike {
					v.Set(at, from, row)
				} else if err := v.Convert(at, from, row, n.rules, nil); err != nil {
					errs = append(errs, operator.RowError{Row: at, Field: n.input[source].Name, Err: err})
				}
			}
		}
	}
	for at := range out.Rows {
		if n.IndexField.Given {
			out.Columns[len(n.sources)].Ints[at] = int64(at%n.positions) + 1
		}
		if n.KeyField.Given {
			out.Columns[len(out.Columns)-1].Ints[at] = (before+int64(at/n.positions))*n.partitions + n.partition + 1
		}
	}
	return rowops.FirstOfEachRow(errs)
}
