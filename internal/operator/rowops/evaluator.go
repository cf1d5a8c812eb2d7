package rowops

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
)

// Evaluator evaluates a node's expressions on one lane. Where they make much
// text it takes a batch in windows, so that memory stays bounded. If they keep
// state it evaluates a row at a time, inside InOrder.
type Evaluator struct {
	*expression.Frame
	lane       operator.Lane
	sequential bool
	most       int // the rows that last fitted the frame together
	errs       []operator.RowError

	window, frameColumns, result column.Batch
}

// NewEvaluator returns an evaluator of what a compiler has compiled.
func NewEvaluator(env operator.Env, lane operator.Lane, c *expression.Compiler) *Evaluator {
	return &Evaluator{Frame: expression.NewFrame(env.LongestRow()), lane: lane, sequential: c.Sequential}
}

// Work is what an Evaluator does with each window of a batch.
type Work struct {
	// Begin adds the columns that Evaluate will fill.
	Begin func()
	// Evaluate computes the listed rows of the frame.
	Evaluate func(rows []int32)
	// End, which may be nil, is told how many rows were evaluated in order, before
	// the next lane's turn.
	End func(rows int)
	// Pass takes the rows without errors, with all the frame's columns.
	Pass operator.Step
	// Shown describes the frame's first columns, for the rows that are rejected.
	Shown column.Schema
}

// Add appends a column to the frame, and returns it.
func (e *Evaluator) Add(t column.Type) *column.Vector {
	v := e.Vector(t)
	e.Columns = append(e.Columns, v)
	return v
}

// Step returns the Step that does the work for each batch.
func (e *Evaluator) Step(work *Work) operator.Step {
	pass := func() error { return e.lane.PassValid(&e.result, work.Shown, e.errs, work.Pass) }
	return func(b *column.Batch) error {
		commits := b.Commits
		for start := 0; ; {
			end, err := e.evaluate(b, start, work)
			if err != nil {
				return err
			}
			commits = e.window.Window(b, start, end, commits)
			e.frameColumns.Columns = e.Columns
			e.result.Window(&e.frameColumns, 0, end-start, e.window.Commits)
			e.errs = e.errs[:0]
			for _, failure := range e.Failures() {
				e.errs = append(e.errs, operator.RowError{Row: failure.Row, Field: failure.Field, Err: failure.Err})
			}
			if end == b.Rows {
				return pass()
			}
			if err := e.lane.KeepTurn(pass); err != nil {
				return err
			}
			start = end
		}
	}
}

func (e *Evaluator) begin(b *column.Batch, start, end int, work *Work) {
	e.window.Window(b, start, end, nil)
	e.Begin(&e.window)
	work.Begin()
}

// evaluate does as many rows from start on as fit the frame, and returns their end.
func (e *Evaluator) evaluate(b *column.Batch, start int, work *Work) (end int, err error) {
	if e.sequential {
		return e.evaluateInOrder(b, start, work)
	}
	rows := b.Rows - start
	if e.most > 0 {
		rows = min(rows, e.most)
		e.most = min(e.most+e.most/8+1, 1<<20)
	}
	for {
		e.begin(b, start, start+rows, work)
		work.Evaluate(e.All())
		if !e.Overflowed() {
			return start + rows, nil
		}
		rows = (rows + 1) / 2
		e.most = rows
	}
}

// evaluateInOrder keeps its turn while it works, since it cannot know that a
// window is the last, and then gives the turn up if it was.
func (e *Evaluator) evaluateInOrder(b *column.Batch, start int, work *Work) (end int, err error) {
	err = e.lane.KeepTurn(func() error {
		return e.lane.InOrder(func() error {
			e.begin(b, start, b.Rows, work)
			all := e.All()
			done := 0
			for ; done < len(all) && !e.IsFull(); done++ {
				work.Evaluate(all[done : done+1])
			}
			end = start + done
			if work.End != nil {
				work.End(done)
			}
			return nil
		})
	})
	if err == nil && end == b.Rows {
		err = e.lane.InOrder(func() error { return nil })
	}
	return end, err
}

// Chained wraps a Step that calls InOrder itself and also evaluates a compiler's expressions.
// If those keep state they call InOrder too, so the lane keeps its turn for the whole Step.
func Chained(lane operator.Lane, c *expression.Compiler, step operator.Step) operator.Step {
	if !c.Sequential {
		return step
	}
	return func(b *column.Batch) error { return lane.KeepTurn(func() error { return step(b) }) }
}

// Picker picks rows out of batches. It serves one goroutine.
type Picker struct {
	rows         []int32
	from, picked column.Batch
}

// Where returns the first columns of those rows of b for which truth is true.
// They last until the next call.
func (p *Picker) Where(b *column.Batch, columns int, truth *column.Vector) *column.Batch {
	p.rows = slices.Grow(p.rows[:0], b.Rows)[:b.Rows]
	kept := 0
	for row, null := range truth.Nulls {
		p.rows[kept] = int32(row)
		if !null {
			kept += int(truth.Ints[row])
		}
	}
	p.from = column.Batch{Rows: b.Rows, Columns: b.Columns[:columns], Commits: b.Commits}
	if kept == b.Rows {
		return &p.from
	}
	p.picked.Filter(&p.from, p.rows[:kept])
	return &p.picked
}

// Formula computes a column. Field names it in row errors, and may be empty.
type Formula struct {
	Field string
	Value *expression.Expression
}

// Computing returns the Step that adds a column for each formula, and gives
// pass the rows for which none failed.
func (e *Evaluator) Computing(formulas []Formula, shown column.Schema, pass operator.Step) operator.Step {
	return e.Step(&Work{
		Begin: func() {
			for _, f := range formulas {
				e.Add(f.Value.Type)
			}
		},
		Evaluate: func(rows []int32) {
			for i, result := range e.Columns[len(e.Columns)-len(formulas):] {
				e.EvalInto(result, formulas[i].Value, rows, formulas[i].Field)
			}
		},
		Pass: pass, Shown: shown,
	})
}

// Constant evaluates an expression that names no field. what names it in an error.
func Constant(env operator.Env, e *expression.Expression, what string) (*column.Vector, error) {
	frame := expression.NewFrame(env.LongestRow())
	frame.Begin(&column.Batch{Rows: 1})
	value := column.NewVector(e.Type, 1)
	value.Keep(0, frame.Eval(e, frame.All(), ""), 0)
	if failures := frame.Failures(); failures != nil {
		return nil, fmt.Errorf("%s: %w", what, failures[0].Err)
	}
	return value, nil
}
