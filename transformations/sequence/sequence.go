// Package sequence is the transformation that numbers rows.
package sequence

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Declaration declares the Sequence.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "sequence", Help: "Adds a bigint that counts up, and can go on from the last run.",
	New: func() operator.Definition { return &sequence{} },
}

type sequence struct {
	operator.OneInput
	Field     property.Text `json:"field,required" help:"The name of the field to add."`
	Start     int           `json:"start" default:"1" help:"The first value, unless one was saved."`
	Increment int           `json:"increment" default:"1" help:"The step between values. It may be negative."`
	Persist   bool          `json:"persist" default:"false" help:"Save the next value, and go on from it in the next run."`
	Counter   string        `json:"counter" help:"Nodes that name one counter never repeat a value. With persist, neither do jobs."`
}

func (s *sequence) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	if s.Increment == 0 {
		b.Errorf(b.At("increment"), "increment cannot be 0, since every row would get the same value")
	}
	out := in.Keeping(bind.AddField(b, in.Schema, s.Field, column.Of(column.Bigint)), column.Range(len(in.Schema)))
	binding := operator.Binding{Outputs: []operator.Stream{out}}
	if s.Persist {
		binding.Division.LocalOnly = []operator.Obstacle{{
			At: b.At("persist"), Cause: "its tasks cannot save a counter",
			Cure: "give start from a parameter in place of persist",
		}}
	} else if s.Counter != "" {
		binding.Division.LocalOnly = []operator.Obstacle{{
			At: b.At("counter"), Cause: "its tasks cannot share a counter",
			Cure: "give each sequence its own start, and one increment",
		}}
	}
	if p := b.Parameters.Find(b.Name); s.Persist && s.Counter == "" && p != nil && p.Variable != "" {
		b.Errorf(b.At("persist"), "this sequence and the variable %s would be saved under one name; rename one", p.Name)
	}
	var c *counter
	var turn int64
	binding.Link = func(r *operator.Resources) {
		c = s.counterFor(b, r)
		turn = c.join()
	}
	if s.Persist {
		binding.Open = func() error { return c.open() }
		binding.Close = func() error { return c.close() }
	}
	binding.Run = func(env operator.Env) error {
		if turn == 0 {
			c.log = env.Log() // Only the commit reads it.
		}
		if s.Persist {
			env.Enlist(c)
		}
		var numbered int64 // used in InOrder
		return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			values := column.NewVector(column.Of(column.Bigint), 0)
			var out column.Batch
			return func(b *column.Batch) error {
				values.Resize(b.Rows)
				err := lane.InOrder(func() error {
					numbered += int64(b.Rows)
					return c.fill(env, values.Ints, turn, numbered-int64(b.Rows))
				})
				if err != nil {
					return err
				}
				out.Rows, out.Commits = b.Rows, b.Commits
				out.Columns = append(append(out.Columns[:0], b.Columns...), values)
				return lane.Emit(&out)
			}
		})
	}
	return binding
}
