// Package updatestrategy is the transformation that flags each row for a
// database target to insert, update or delete.
package updatestrategy

import (
	"errors"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Update Strategy.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "updateStrategy",
	Help: "Flags each row for a dataDriven target to insert, update or delete, or rejects it.",
	New:  func() operator.Definition { return &updateStrategy{} },
}

type updateStrategy struct {
	operator.OneInput
	Expression property.Code `json:"expression,required" help:"Gives DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT. Any other value inserts."`
}

var errRejected = errors.New("the expression gave DD_REJECT")

func (u *updateStrategy) Bind(b *operator.Binder) operator.Binding {
	in := b.Inputs[0]
	compiler := bind.Compiler(b, in.Schema)
	flag := []rowops.Formula{{Value: bind.Code(b, compiler, u.Expression, "DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT")}}
	flags := &operator.Flags{
		Update: compiler.MayGive(u.Expression.Value, expression.DDUpdate),
		Delete: compiler.MayGive(u.Expression.Value, expression.DDDelete),
	}
	columns := slices.DeleteFunc(column.Range(len(in.Schema)), func(c int) bool { return in.Schema[c] == expression.UpdateFlag })
	schema := append(column.Pick(in.Schema, columns), expression.UpdateFlag)
	columns = append(columns, len(in.Schema))
	run := func(env operator.Env) error {
		return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			var out column.Batch
			var rejected []operator.RowError
			return rowops.NewEvaluator(env, lane, compiler).Computing(flag, in.Schema, func(b *column.Batch) error {
				rejected = normalise(b.Columns[len(in.Schema)], rejected[:0])
				return lane.PassValid(out.Select(b, columns), schema, rejected, lane.Emit)
			})
		})
	}
	out := in.Keeping(schema, columns)
	return operator.Binding{Outputs: []operator.Stream{out}, SetsFlags: flags, Run: run, Division: bind.Stateless(compiler)}
}

// normalise makes every flag one of the four, and lists the rows to reject.
func normalise(flags *column.Vector, rejected []operator.RowError) []operator.RowError {
	for row, flag := range flags.Ints {
		if flags.Nulls[row] || flag < expression.DDInsert || flag > expression.DDReject {
			flags.Nulls[row], flags.Ints[row] = false, expression.DDInsert
		} else if flag == expression.DDReject {
			rejected = append(rejected, operator.RowError{Row: row, Err: errRejected, IsMeant: true})
		}
	}
	return rejected
}
