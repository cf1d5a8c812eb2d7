// Package removeduplicates is the transformation that keeps one row of each run
// of equal keys.
package removeduplicates

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares Remove Duplicates.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "removeDuplicates",
	Help: "Keeps one row of each run of equal keys. A sort is inserted unless that order is proven.",
	New:  func() operator.Definition { return &removeDuplicates{} },
}

type removeDuplicates struct {
	operator.OneInput
	Keys []bind.Key `json:"keys,required" help:"The keys, written as a sorter's are."`
	Keep string     `json:"keep" enum:"first,last" default:"first" help:"Which row of a run is kept."`

	input operator.Stream
	keys  []column.Key
	check *rowops.OrderCheck
	// held is the latest row, while it may be the last of its run. heldCommits came after it.
	held        []byte
	heldCommits int
}

func (r *removeDuplicates) Bind(b *operator.Binder) operator.Binding {
	r.input = b.Inputs[0]
	keys, ok := bind.Keys(b, r.input, r.Keys, bind.KeyRules{})
	r.keys = keys
	// A sort by only some of the keys would cause false findings downstream.
	var order operator.Order
	if ok {
		order.Keys = keys
	}
	r.check = rowops.NewOrderCheck(r.input, r.keys, b.Proof(order))
	division := bind.InRanges(r.input, r.keys, b.Proof(order))
	division.GivesEachKeyOnce = true
	return operator.Binding{
		Outputs: []operator.Stream{r.input.Same()}, Orders: []operator.Order{order}, Division: division, Run: r.run,
	}
}

func (r *removeDuplicates) run(env operator.Env) error {
	if err := env.Input(0).Drain(r.newStep); err != nil {
		return err
	}
	return rowops.Once(env, func(lane operator.Lane) error {
		rows := rowops.NewRows(r.input.Schema.Types())
		r.release(rows, true)
		return rows.Flush(lane.Emit)
	})
}

func (r *removeDuplicates) newStep(lane operator.Lane) operator.Step {
	schema := r.input.Schema
	encoder := column.NewEncoder(schema, r.keys, column.Range(len(schema)))
	rows := rowops.NewRows(schema.Types())
	add := func(start, end int, commit bool) error {
		for row := start; row < end; row++ {
			starts, err := r.check.Next(encoder, row)
			switch {
			case err != nil:
				return err
			case r.Keep == "last":
				r.release(rows, starts)
				r.held = append(r.held, encoder.Payload(row)...)
			case starts:
				rows.Add(encoder.Payload(row))
			}
		}
		if commit && len(r.held) > 0 {
			r.heldCommits++
		} else if commit {
			rows.Commit()
		}
		return nil
	}
	return func(b *column.Batch) error {
		encoder.Encode(b)
		if err := lane.InOrder(func() error { return b.Transactions(add) }); err != nil {
			return err
		}
		return rows.Flush(lane.Emit)
	}
}

// release lets go of the held row, and passes it on if it was the last of its run.
func (r *removeDuplicates) release(rows *rowops.Rows, wasLast bool) {
	if wasLast && len(r.held) > 0 {
		rows.Add(r.held)
	}
	r.held = r.held[:0]
	for ; r.heldCommits > 0; r.heldCommits-- {
		rows.Commit()
	}
}
