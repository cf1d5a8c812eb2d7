package operator

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/property"
)

// Compiler returns a compiler of expressions over those fields.
func (b *Binder) Compiler(fields column.Schema) *expression.Compiler {
	return &expression.Compiler{Environment: b.Expressions, Fields: slices.Clone(fields)}
}

// Expression compiles a value of type t or, if t is untyped, of its own type.
func (b *Binder) Expression(c *expression.Compiler, code property.Code, t column.Type) *expression.Expression {
	if t.Kind == column.Untyped {
		return b.compiled(code, c.Compile)
	}
	return b.compiled(code, func(text string) (*expression.Expression, []*expression.Error) { return c.CompileAs(text, t) })
}

// Condition compiles a condition.
func (b *Binder) Condition(c *expression.Compiler, code property.Code) *expression.Expression {
	return b.compiled(code, c.CompileCondition)
}

func (b *Binder) compiled(code property.Code, compile func(string) (*expression.Expression, []*expression.Error)) *expression.Expression {
	if !code.Known {
		code.Value = "NULL"
	}
	e, errs := compile(code.Value)
	for _, err := range errs {
		b.Errorf(code.At, "%v", err)
	}
	return e
}

// Evaluator evaluates a node's expressions on one lane. Where they make much
// text it takes a batch in windows, so that memory stays bounded.
type Evaluator struct {
	*expression.Frame
	lane       Lane
	sequential bool
	window     column.Batch
	most       int // the rows that last fitted the frame together
	errs       []RowError
}

// NewEvaluator returns an evaluator for one lane. If sequential, it evaluates a
// row at a time, inside InOrder.
func NewEvaluator(env Env, lane Lane, sequential bool) *Evaluator {
	return &Evaluator{Frame: expression.NewFrame(env.LongestRow()), lane: lane, sequential: sequential}
}

// Work is what an Evaluator does with each window of a batch.
type Work struct {
	// Begin, which may be nil, follows the frame's own.
	Begin func()
	// Evaluate computes the listed rows of the frame.
	Evaluate func(rows []int32)
	// End, which may be nil, is told how many rows were evaluated, before the next
	// lane's turn.
	End func(rows int)
	// Pass takes the evaluated rows and their errors. The frame's vectors may be
	// longer than the window.
	Pass func(window *column.Batch, errs []RowError) error
}

// Run does the work for all of a batch.
func (e *Evaluator) Run(b *column.Batch, work *Work) error {
	commits := b.Commits
	for start := 0; ; {
		var end int
		if !e.sequential {
			end = e.evaluateTogether(b, start, work)
		} else if err := e.evaluateInOrder(b, start, &end, work); err != nil {
			return err
		}
		commits = e.window.Window(b, start, end, commits)
		e.errs = e.errs[:0]
		for _, failure := range e.Failures() {
			e.errs = append(e.errs, RowError{Row: failure.Row, Field: failure.Field, Err: failure.Err})
		}
		if end == b.Rows {
			return work.Pass(&e.window, e.errs)
		}
		if err := e.lane.Part(func() error { return work.Pass(&e.window, e.errs) }); err != nil {
			return err
		}
		start = end
	}
}

func (e *Evaluator) begin(b *column.Batch, start, end int, work *Work) {
	e.window.Window(b, start, end, nil)
	if e.Begin(&e.window); work.Begin != nil {
		work.Begin()
	}
}

func (e *Evaluator) evaluateTogether(b *column.Batch, start int, work *Work) (end int) {
	rows := b.Rows - start
	if e.most > 0 {
		rows, e.most = min(rows, e.most), min(e.most+e.most/8+1, 1<<20)
	}
	for ; ; rows, e.most = (rows+1)/2, (rows+1)/2 {
		e.begin(b, start, start+rows, work)
		if work.Evaluate(e.All()); !e.Overflowed() {
			return start + rows
		}
	}
}

// evaluateInOrder keeps its turn while it works, since it cannot know that a
// window is the last, and then gives it up if it was.
func (e *Evaluator) evaluateInOrder(b *column.Batch, start int, end *int, work *Work) error {
	err := e.lane.Part(func() error {
		return e.lane.InOrder(func() error {
			e.begin(b, start, b.Rows, work)
			all, done := e.All(), 0
			for ; done < len(all) && !e.IsFull(); done++ {
				work.Evaluate(all[done : done+1])
			}
			if *end = start + done; work.End != nil {
				work.End(done)
			}
			return nil
		})
	})
	if err != nil || *end < b.Rows {
		return err
	}
	return e.lane.InOrder(func() error { return nil })
}
