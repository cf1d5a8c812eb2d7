package expression

import (
	"fmt"

	"github.com/riffle/riffle/internal/column"
)

// frameBytes is how much text a frame may make before it asks for fewer rows.
const frameBytes = 8 * column.BatchBytes

// Frame is the working space in which one goroutine evaluates expressions over
// a batch. Results last until the next Begin.
type Frame struct {
	// Columns are the values of the fields that expressions were compiled for.
	Columns []*column.Vector

	size       int
	all        []int32
	stack      []*column.Vector
	top        int
	operands   []*column.Vector // the arguments of the calls under way
	selections [][]int32        // spare lists of rows
	arena      column.Arena
	longest    int // the most bytes in one value
	overflowed bool
	callings   map[*Callee]*calling

	field    string
	failures []Failure // one for each row; Err is nil where there is none
	failed   bool
}

// Failure is the first error that a row met, and the field being computed.
type Failure struct {
	Row   int
	Field string
	Err   error
}

// NewFrame returns a frame in which no value may be longer than that many bytes.
func NewFrame(longest int) *Frame { return &Frame{longest: longest} }

// Begin starts work on a batch.
func (f *Frame) Begin(b *column.Batch) {
	f.Columns = append(f.Columns[:0], b.Columns...)
	for len(f.all) < b.Rows {
		f.all = append(f.all, int32(len(f.all)))
	}
	if f.failed {
		clear(f.failures)
	}
	f.failures = column.Resized(f.failures, b.Rows)
	f.size, f.top = b.Rows, 0
	f.overflowed, f.failed = false, false
	f.arena.Reset()
}

// All lists every row of the batch.
func (f *Frame) All() []int32 { return f.all[:f.size] }

// Eval computes an expression for the listed rows; the others hold leftovers. A
// row that fails is NULL, and its Failure names the field. The value of a row
// that had failed before means nothing.
func (f *Frame) Eval(e *Expression, rows []int32, field string) *column.Vector {
	f.field = field
	top := f.top
	result := e.eval(f, rows)
	// ISNULL, || and their like make a value of a failed operand. A column of the
	// batch is not ours to change.
	if isOurs := f.top > top; isOurs {
		f.voidFailed(result, rows)
	}
	return result
}

func (f *Frame) voidFailed(v *column.Vector, rows []int32) {
	for i := 0; f.failed && i < len(rows); i++ {
		if f.HasFailed(rows[i]) {
			v.SetNull(int(rows[i]))
		}
	}
}

// EvalInto is Eval, with the result stored in the same rows of dst.
func (f *Frame) EvalInto(dst *column.Vector, e *Expression, rows []int32, field string) {
	f.field = field
	f.evalInto(dst, e, rows)
	f.voidFailed(dst, rows)
}

func (f *Frame) evalInto(dst *column.Vector, e *Expression, rows []int32) {
	if len(rows) == 0 {
		return
	}
	top := f.top
	dst.SetRows(e.eval(f, rows), rows)
	f.top = top
}

// Select adds to dst those of the rows for which a condition is true.
func (f *Frame) Select(dst []int32, condition *Expression, rows []int32, field string) []int32 {
	top := f.top
	truth := f.Eval(condition, rows, field)
	for _, row := range rows {
		if truth.Ints[row] != 0 && !truth.Nulls[row] {
			dst = append(dst, row)
		}
	}
	f.top = top
	return dst
}

// Failures lists the rows that have failed since Begin, in order.
func (f *Frame) Failures() []Failure {
	var failures []Failure
	for i := 0; f.failed && i < f.size; i++ {
		if f.failures[i].Err != nil {
			failures = append(failures, f.failures[i])
		}
	}
	return failures
}

// HasFailed reports whether a row has failed since Begin.
func (f *Frame) HasFailed(row int32) bool { return f.failed && f.failures[row].Err != nil }

// IsFull reports whether the frame has made as much text as it should hold.
func (f *Frame) IsFull() bool { return f.arena.Size() > frameBytes }

// Overflowed reports that the frame filled while several rows were evaluated
// together, and gave up. Its results are void: begin again with fewer rows.
func (f *Frame) Overflowed() bool { return f.overflowed }

// Fail records an error for a row, unless it has one.
func (f *Frame) Fail(row int32, field string, err error) {
	if f.failures[row].Err == nil {
		f.failures[row] = Failure{int(row), field, err}
		f.failed = true
	}
}

func (f *Frame) fail(result *column.Vector, row int32, err error) {
	result.SetNull(int(row))
	f.Fail(row, f.field, err)
}

// mustStop reports whether the frame has overflowed. Whatever makes text calls it before each row.
func (f *Frame) mustStop(rows []int32) bool {
	f.overflowed = f.overflowed || len(rows) > 1 && f.IsFull()
	return f.overflowed
}

// Vector returns a vector with a row for each of the batch's. It is popped, with
// all above it, when top is set back.
func (f *Frame) Vector(t column.Type) *column.Vector {
	if f.top == len(f.stack) {
		f.stack = append(f.stack, &column.Vector{})
	}
	v := f.stack[f.top]
	f.top++
	if v.Type != t || v.Len() != f.size {
		v.Type = t
		v.Resize(f.size)
	}
	return v
}

// sink moves the top vector down to that height, and pops the rest above it. A
// result that is pushed after its operands and then sunk lets a long chain, such
// as a OR b OR c, work in a few vectors.
func (f *Frame) sink(bottom int) {
	f.stack[bottom], f.stack[f.top-1] = f.stack[f.top-1], f.stack[bottom]
	f.top = bottom + 1
}

func (f *Frame) borrowRows() []int32 {
	if len(f.selections) == 0 {
		return nil
	}
	rows := f.selections[len(f.selections)-1]
	f.selections = f.selections[:len(f.selections)-1]
	return rows[:0]
}

func (f *Frame) returnRows(lists ...[]int32) { f.selections = append(f.selections, lists...) }

// textBuffer returns an empty buffer in which to build one string, to be passed to keep.
func (f *Frame) textBuffer() []byte { return f.arena.Buffer() }

// keep returns text as a string that lasts until the next Begin.
func (f *Frame) keep(text []byte) (string, error) {
	if err := f.checkLength(len(text)); err != nil {
		return "", err
	}
	return f.arena.Keep(text), nil
}

// checkLength refuses a value of that many bytes, so that it need not be built.
func (f *Frame) checkLength(bytes int) error {
	if bytes > f.longest {
		return fmt.Errorf("the result is longer than the %d bytes that a row may have; "+
			"raise memory and the smallest cacheSize, of which that is an eighth", f.longest)
	}
	return nil
}
