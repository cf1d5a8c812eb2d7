// Package transactioncontrol is the transformation that decides where
// transactions end, and which are rolled back.
//
// It holds the open transaction until that ends, so no other node ever
// sees a row that is rolled back.
package transactioncontrol

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Transaction Control.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "transactionControl",
	Help:       "Commits or rolls back before or after a row. It replaces the boundaries that arrive.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &transactionControl{} },
}

const choices = "TC_CONTINUE_TRANSACTION, TC_COMMIT_BEFORE, TC_COMMIT_AFTER, TC_ROLLBACK_BEFORE or TC_ROLLBACK_AFTER"

var errInvalid = errors.New("it must give " + choices)

type transactionControl struct {
	operator.OneInput
	Expression property.Code `json:"expression,required" help:"Gives TC_CONTINUE_TRANSACTION, TC_COMMIT_BEFORE, TC_COMMIT_AFTER, TC_ROLLBACK_BEFORE or TC_ROLLBACK_AFTER."`

	schema   column.Schema
	compiler *expression.Compiler
	action   []rowops.Formula
	// held is the open transaction's rows from earlier batches.
	held *spill.Queue
}

func (t *transactionControl) Bind(b *operator.Binder) operator.Binding {
	out := b.Inputs[0].Same().WithoutCommits()
	out.HasCommits = true
	t.schema = out.Schema
	t.compiler = bind.Compiler(b, out.Schema)
	t.action = []rowops.Formula{{Value: bind.Code(b, t.compiler, t.Expression, choices)}}
	return operator.Binding{Outputs: []operator.Stream{out}, Run: t.run}
}

func (t *transactionControl) run(env operator.Env) (err error) {
	t.held = spill.NewQueue(env.Memory())
	defer func() { err = errors.Join(err, t.held.Close()) }()
	err = env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		step := rowops.NewEvaluator(env, lane, t.compiler).Computing(t.action, t.schema, t.newController(lane).step)
		return rowops.Chained(lane, t.compiler, step)
	})
	if err != nil {
		return err
	}
	return rowops.Once(env, func(lane operator.Lane) error { return t.newController(lane).emitHeld() })
}

// A controller is one lane.
type controller struct {
	*transactionControl
	lane     operator.Lane
	packer   *rowops.Packer
	unpacker *rowops.Unpacker
	message  []byte

	// kept lists the batch's rows that are committed, and commits where those end.
	kept              []int32
	commits           []int
	rows, window, out column.Batch
}

func (t *transactionControl) newController(lane operator.Lane) *controller {
	return &controller{
		transactionControl: t, lane: lane, packer: rowops.NewPacker(t.schema), unpacker: rowops.NewUnpacker(t.schema),
	}
}

func (c *controller) step(b *column.Batch) error {
	c.rows = column.Batch{Rows: b.Rows, Columns: b.Columns[:len(c.schema)]}
	c.kept, c.commits = c.kept[:0], c.commits[:0]
	err := c.lane.InOrder(func() error {
		err := c.decide(b.Columns[len(c.schema)])
		if errors.Is(err, errInvalid) {
			// The transactions before the faulty row are complete.
			emitErr := c.lane.KeepTurn(c.emitKept)
			return cmp.Or(emitErr, err)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.emitKept()
}

func (c *controller) emitKept() error {
	c.out.Filter(&c.rows, c.kept)
	c.out.Commits = append(c.out.Commits, c.commits...)
	return c.lane.Emit(&c.out)
}

// decide ends the transactions that end in this batch, and holds the rows after them.
func (c *controller) decide(actions *column.Vector) (err error) {
	start := 0
	for row, action := range actions.Ints {
		end := row
		switch {
		case actions.Nulls[row] || action < expression.TCContinue || action > expression.TCRollbackAfter:
			return fmt.Errorf("the expression gave %s for the row %s; %w",
				actions.Describe(row), column.Describe(c.rows.Columns, row), errInvalid)
		case action == expression.TCContinue:
			continue
		case action == expression.TCCommitAfter || action == expression.TCRollbackAfter:
			end++
		}
		if action == expression.TCRollbackBefore || action == expression.TCRollbackAfter {
			err = c.held.Close()
		} else {
			err = c.commit(start, end)
		}
		if err != nil {
			return err
		}
		start = end
	}
	if start == c.rows.Rows {
		return nil
	}
	c.window.Window(&c.rows, start, c.rows.Rows, nil)
	return c.held.Push(c.packer.Pack(&c.window))
}

func (c *controller) commit(start, end int) error {
	if start == end && c.held.IsEmpty() {
		return nil
	}
	for row := start; row < end; row++ {
		c.kept = append(c.kept, int32(row))
	}
	c.commits = append(c.commits, len(c.kept))
	return c.lane.KeepTurn(c.emitHeld)
}

func (c *controller) emitHeld() (err error) {
	for err == nil && !c.held.IsEmpty() {
		if c.message, err = c.held.Pop(c.message); err == nil {
			err = c.lane.Emit(c.unpacker.Unpack(c.message))
		}
	}
	return err
}
