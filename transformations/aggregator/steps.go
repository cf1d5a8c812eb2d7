package aggregator

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// argumentsStep computes the aggregates' arguments, and gives next the input
// with the rows to fold. An argument is NULL where its filter is not met.
func (a *aggregator) argumentsStep(
	env operator.Env, lane operator.Lane, next func(input, folded *column.Batch) error,
) operator.Step {
	evaluator := rowops.NewEvaluator(env, lane, a.rows)
	columns := slices.Clone(a.keys)
	names := make([]string, len(a.aggregates))
	for i, aggregate := range a.aggregates {
		columns = append(columns, len(a.input.Schema)+i)
		names[i] = a.fieldOf(aggregate)
	}
	var folded column.Batch
	var kept []int32
	step := evaluator.Step(&rowops.Work{
		Begin: func() {
			for _, aggregate := range a.aggregates {
				evaluator.Add(aggregate.Value.Type)
			}
		},
		Evaluate: func(rows []int32) {
			for i, aggregate := range a.aggregates {
				values := evaluator.Columns[len(a.input.Schema)+i]
				if aggregate.Filter == nil {
					evaluator.EvalInto(values, aggregate.Value, rows, names[i])
					continue
				}
				for _, row := range rows {
					values.Nulls[row] = true
				}
				kept = evaluator.Select(kept[:0], aggregate.Filter, rows, names[i])
				evaluator.EvalInto(values, aggregate.Value, kept, names[i])
			}
		},
		Pass:  func(b *column.Batch) error { return next(b, folded.Select(b, columns)) },
		Shown: a.input.Schema,
	})
	return rowops.Chained(lane, a.rows, rowops.Chained(lane, a.groups, step))
}

// resultsStep turns the states of finished groups into output rows.
func (a *aggregator) resultsStep(env operator.Env, lane operator.Lane) operator.Step {
	evaluator := rowops.NewEvaluator(env, lane, a.groups)
	var out column.Batch
	var states []*column.Vector
	return evaluator.Step(&rowops.Work{
		Begin: func() {
			states = append(states[:0], evaluator.Columns[len(a.keys):]...)
			evaluator.Columns = evaluator.Columns[:len(a.keys)]
			for _, f := range a.groups.Fields[len(a.keys):] {
				evaluator.Add(f.Type)
			}
		},
		Evaluate: func(rows []int32) {
			for _, aggregate := range a.aggregates {
				result, state := evaluator.Columns[aggregate.Column], states[aggregate.StateAt:]
				for _, row := range rows {
					if err := aggregate.Finish(result, state, int(row)); err != nil {
						result.SetNull(int(row))
						evaluator.Fail(row, a.fieldOf(aggregate), err)
					}
				}
			}
			for _, f := range a.fields {
				evaluator.EvalInto(evaluator.Columns[f.column], f.value, rows, f.name)
			}
		},
		Pass:  func(b *column.Batch) error { return lane.Emit(out.Select(b, a.output)) },
		Shown: a.states[:len(a.keys)],
	})
}

// An output gathers finished groups on one lane.
type output struct {
	lane    operator.Lane
	rows    *rowops.Rows
	results operator.Step
}

func (a *aggregator) newOutput(env operator.Env, lane operator.Lane) *output {
	return &output{lane: lane, rows: rowops.NewRows(a.states.Types()), results: a.resultsStep(env, lane)}
}

// emitLast emits the groups that are left when the input ends.
func (a *aggregator) emitLast(env operator.Env, endTransaction func(out *output, isCommit bool) error) error {
	return rowops.Once(env, func(lane operator.Lane) error {
		out := a.newOutput(env, lane)
		if err := endTransaction(out, false); err != nil {
			return err
		}
		return out.flush()
	})
}

func (o *output) add(state []byte) error {
	o.rows.Add(state)
	return o.rows.FlushIfFull(o.lane, o.results)
}

func (o *output) flush() error {
	if o.rows.IsEmpty() {
		return nil
	}
	return o.rows.Flush(o.results)
}
