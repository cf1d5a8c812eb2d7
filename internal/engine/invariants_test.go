//go:build invariants

package engine_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// A scripted node declares that it passes its input on, and runs whatever a test gives it.
type scripted struct {
	operator.OneInput
	run func(operator.Env) error
}

func (s *scripted) Bind(b *operator.Binder) operator.Binding {
	return operator.Binding{Outputs: []operator.Stream{b.Inputs[0].Same()}, Run: s.run, Interleaves: true}
}

func runScripted(t *testing.T, run func(operator.Env) error) harness.Outcome {
	j := harness.NewJob(t).Source("in", model.Counting(10)).Node(`"name": "n", "type": "scripted", "input": "in"`).Target("n")
	j.Session = `"stopOnErrors": 0`
	options := j.Options(harness.Setting{Workers: 2})
	options.Types = []operator.Declaration{{
		Role: operator.Transformation, Type: "scripted", New: func() operator.Definition { return &scripted{run: run} },
	}}
	return harness.RunText(t.Context(), t, j.String(), options)
}

// draining returns a Run that gives each batch to step.
func draining(step func(operator.Lane, *column.Batch) error) func(operator.Env) error {
	return func(env operator.Env) error {
		return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			return func(b *column.Batch) error { return step(lane, b) }
		})
	}
}

// emitting returns a Run that passes on a changed copy of each batch.
func emitting(change func(*column.Batch)) func(operator.Env) error {
	return draining(func(lane operator.Lane, b *column.Batch) error {
		changed := &column.Batch{Rows: b.Rows, Columns: slices.Clone(b.Columns)}
		change(changed)
		return lane.Emit(changed)
	})
}

// rejecting returns a Run that finds those rows of each batch in error.
func rejecting(rows ...int) func(operator.Env) error {
	var errs []operator.RowError
	for _, row := range rows {
		errs = append(errs, operator.RowError{Row: row, Err: errors.New("no")})
	}
	return draining(func(lane operator.Lane, b *column.Batch) error { return lane.PassValid(b, nil, errs, lane.Emit) })
}

// twice returns a Run that acts twice on each batch, the first time inside KeepTurn if keepsTurn is set.
func twice(keepsTurn bool, act func(operator.Lane, *column.Batch) error) func(operator.Env) error {
	return draining(func(lane operator.Lane, b *column.Batch) error {
		once := func() error { return act(lane, b) }
		if keepsTurn {
			return errors.Join(lane.KeepTurn(once), once())
		}
		return errors.Join(once(), once())
	})
}

func inOrder(lane operator.Lane, _ *column.Batch) error {
	return lane.InOrder(func() error { return nil })
}

// afterDraining returns a Run that passes its input on, and then reads it again.
func afterDraining(read func(operator.Input) error) func(operator.Env) error {
	return func(env operator.Env) error {
		if err := env.Input(0).Drain(rowops.Emitting); err != nil {
			return err
		}
		return read(env.Input(0))
	}
}

func TestANodeThatBreaksARuleFailsTheRunWithItsWords(t *testing.T) {
	for rule, ways := range map[string]map[string]func(operator.Env) error{
		"an Emit or InOrder that is not the last must be inside KeepTurn": {
			"two Emits":    twice(false, operator.Lane.Emit),
			"two InOrders": twice(false, inOrder),
		},
		"a batch's commits must ascend, inside its rows": {
			"descending commits": emitting(func(b *column.Batch) { b.Commits = []int{2, 1} }),
			"a late commit":      emitting(func(b *column.Batch) { b.Commits = []int{b.Rows + 1} }),
		},
		"a batch must have a column for each field": {
			"too few columns":  emitting(func(b *column.Batch) { b.Columns = b.Columns[:1] }),
			"too many columns": emitting(func(b *column.Batch) { b.Columns = append(b.Columns, b.Columns[0]) }),
		},
		"each column must hold the batch's rows, stored as its field's type is": {
			"a short column": emitting(func(b *column.Batch) { b.Columns[1] = column.NewVector(b.Columns[1].Type, b.Rows-1) }),
			"another type": emitting(func(b *column.Batch) {
				b.Columns[1] = column.NewVector(column.Of(column.String), b.Rows)
			}),
		},
		"row errors must ascend, one to a row": {
			"descending errors":   rejecting(2, 1),
			"two errors in a row": rejecting(1, 1),
		},
		"an input is read once": {
			"a second Drain": afterDraining(func(in operator.Input) error { return in.Drain(rowops.Emitting) }),
			"a Cursor after Drain": afterDraining(func(in operator.Input) error {
				_, err := in.Cursor()()
				return err
			}),
		},
	} {
		for name, run := range ways {
			t.Run(name, func(t *testing.T) {
				out := runScripted(t, run)
				require.ErrorContains(t, out.Err, "n breaks the contract: "+rule)
				assert.Empty(t, out.Files)
			})
		}
	}
}

func TestANodeThatKeepsTheRulesFinishes(t *testing.T) {
	for name, run := range map[string]func(operator.Env) error{
		"two Emits":           twice(true, operator.Lane.Emit),
		"two InOrders":        twice(true, inOrder),
		"commits at the ends": emitting(func(b *column.Batch) { b.Commits = []int{0, b.Rows, b.Rows} }),
		"ascending errors":    rejecting(1, 2),
	} {
		assert.NoError(t, runScripted(t, run).Err, name)
	}
}
