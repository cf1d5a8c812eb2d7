package expression

import (
	"errors"

	"github.com/riffle/riffle/internal/column"
)

// This file lifts functions of single values to expressions over batches. The Go
// types in each function must be those in which the arguments and the result are
// stored: see column.Vector.

// errNull is returned by a lifted function whose result is NULL.
var errNull = errors.New("NULL")

// A kernel computes those rows of result from the same rows of values, which are its operands'.
type kernel func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32)

// over returns an expression whose kernel is given its operands' vectors. It is
// a constant when they all are, unless the kernel fails.
func over(t column.Type, operands []*Expression, kernel kernel) *Expression {
	return folded(changing(t, operands, kernel), operands...)
}

// changing returns an expression that runs a kernel and is never folded to a constant, for
// a result that may change from row to row even when its operands do not.
func changing(t column.Type, operands []*Expression, kernel kernel) *Expression {
	return &Expression{Type: t, eval: func(f *Frame, rows []int32) *column.Vector {
		bottom, first := f.top, len(f.operands)
		for _, operand := range operands {
			values := operand.eval(f, rows)
			f.operands = append(f.operands, values)
		}
		result := f.Vector(t)
		if f.overflowed {
			setNulls(result, rows)
		} else {
			kernel(f, result, f.operands[first:], rows)
		}
		f.operands = f.operands[:first]
		f.sink(bottom)
		return result
	}}
}

func setNulls(v *column.Vector, rows []int32) {
	for _, row := range rows {
		v.SetNull(int(row))
	}
}

// longestConstant keeps large values out of the plan; they are computed with the rows.
const longestConstant = 4 << 10

// folded returns e, which depends on its operands alone, as a constant if they all are.
func folded(e *Expression, operands ...*Expression) *Expression {
	pending := false
	for _, operand := range operands {
		if operand.constant == nil && !operand.pending {
			return e
		}
		pending = pending || operand.pending
	}
	e.pending = pending
	if pending {
		return e
	}
	f := NewFrame(longestConstant)
	f.Begin(&column.Batch{Rows: 1})
	computed := e.eval(f, f.All())
	if f.failed {
		return e
	}
	value := column.NewVector(e.Type, 1)
	value.Keep(0, computed, 0)
	return constant(value)
}

// eachRow calls compute for every row in which no value is NULL, and makes the
// result NULL in the others.
func eachRow(f *Frame, result *column.Vector, values []*column.Vector, rows []int32, compute func(row int32) error) {
	makesText := result.Type.Storage() == column.InStrings
	for _, row := range rows {
		null := makesText && f.mustStop(rows)
		for _, v := range values {
			null = null || v.Nulls[row]
		}
		result.Nulls[row] = null
		if null {
			continue
		}
		if err := compute(row); errors.Is(err, errNull) {
			result.Nulls[row] = true
		} else if err != nil {
			f.fail(result, row, err)
		}
	}
}

// lift1 lifts a function of one value. A NULL argument gives NULL.
func lift1[A, R column.Element](t column.Type, a *Expression, fn func(*Frame, A) (R, error)) *Expression {
	return over(t, []*Expression{a}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		out, as := column.Values[R](result), column.Values[A](values[0])
		eachRow(f, result, values, rows, func(row int32) (err error) {
			out[row], err = fn(f, as[row])
			return err
		})
	})
}

// lift2 lifts a function of two values. A NULL argument gives NULL.
func lift2[A, B, R column.Element](t column.Type, a, b *Expression, fn func(*Frame, A, B) (R, error)) *Expression {
	return over(t, []*Expression{a, b}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		out, as, bs := column.Values[R](result), column.Values[A](values[0]), column.Values[B](values[1])
		eachRow(f, result, values, rows, func(row int32) (err error) {
			out[row], err = fn(f, as[row], bs[row])
			return err
		})
	})
}

// args is one row of a lifted function's arguments.
type args struct {
	values []*column.Vector
	row    int32
}

func (a args) isNull(i int) bool    { return a.values[i].Nulls[a.row] }
func (a args) text(i int) string    { return a.values[i].Strings[a.row] }
func (a args) whole(i int) int64    { return a.values[i].Ints[a.row] }
func (a args) double(i int) float64 { return a.values[i].Floats[a.row] }

func (a args) instant(i int) column.Int128 { return a.values[i].Wides[a.row] }

func (a args) textOrEmpty(i int) string {
	if a.isNull(i) {
		return ""
	}
	return a.text(i)
}

// liftRow lifts a function of any number of values. A NULL among the first
// strict of them gives NULL; the function itself must look at the others.
func liftRow[R column.Element](t column.Type, operands []*Expression, strict int, fn func(*Frame, args) (R, error)) *Expression {
	return over(t, operands, rowKernel(strict, fn))
}

func rowKernel[R column.Element](strict int, fn func(*Frame, args) (R, error)) kernel {
	return func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		out := column.Values[R](result)
		eachRow(f, result, values[:strict], rows, func(row int32) (err error) {
			out[row], err = fn(f, args{values, row})
			return err
		})
	}
}

// truth returns a condition as it is stored.
func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
