package expression

import (
	"errors"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// Callee is one use of something that :LKP.name(…) calls.
type Callee struct {
	Type column.Type
	// Origin is that of the field which it returns.
	Origin *column.Origin
	// NewCaller returns the Caller of one goroutine.
	NewCaller func() Caller
}

// Caller answers each row of a batch of arguments, in any order. An answer is one
// row of a vector, which lasts for the call, or a row error. An error from the
// Caller itself fails the run.
type Caller func(arguments *column.Batch, answer func(row int, values *column.Vector, at int, err error)) error

// ErrReported is returned for a Callee whose own faults have been reported.
var ErrReported = errors.New("reported")

// A calling is what one frame keeps for one Callee.
type calling struct {
	call      Caller
	arguments column.Batch
	rows      []int32
}

func (c *Compiler) lookup(t *syntax.Node) *Expression {
	if !t.IsCall {
		return c.fail(t.At, "a Lookup is called with its arguments, as in :LKP.%s(id)", t.Text)
	}
	if c.FindCallee == nil {
		return c.fail(t.At, "no Lookup can be called here; call %s in a field of an expression node", t.Text)
	}
	operands, types := make([]*Expression, len(t.Operands)), make([]column.Type, len(t.Operands))
	for i, operand := range t.Operands {
		operands[i] = c.compile(operand)
		types[i] = operands[i].Type
	}
	callee, err := c.FindCallee(t.Text, types)
	if errors.Is(err, ErrReported) {
		return unknown(untyped)
	} else if err != nil {
		return c.fail(t.At, "%v", err)
	}
	c.used = append(c.used, callee.Origin)
	c.checkCompared(t.At, operands...)
	kernel := func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		own := f.callingOf(callee, types)
		own.rows = own.rows[:0]
		for _, row := range rows {
			result.SetNull(int(row))
			if !f.HasFailed(row) {
				own.rows = append(own.rows, row)
			}
		}
		own.arguments.Rows = len(own.rows)
		for i, v := range own.arguments.Columns {
			v.Gather(values[i], own.rows)
		}
		err := own.call(&own.arguments, func(i int, answers *column.Vector, at int, err error) {
			f.takeAnswer(result, own.rows[i], answers, at, err, rows)
		})
		for i := 0; err != nil && i < len(own.rows); i++ {
			f.fail(result, own.rows[i], &AbortError{Cause: err})
		}
	}
	returned := column.Field{Type: callee.Type, Origin: callee.Origin}
	return passing(changing(callee.Type, operands, kernel), returned.UnknownTypes())
}

func (f *Frame) callingOf(callee *Callee, types []column.Type) *calling {
	if f.callings == nil {
		f.callings = map[*Callee]*calling{}
	}
	if f.callings[callee] == nil {
		f.callings[callee] = &calling{call: callee.NewCaller(), arguments: *column.NewBatch(types)}
	}
	return f.callings[callee]
}

func (f *Frame) takeAnswer(result *column.Vector, row int32, answers *column.Vector, at int, err error, rows []int32) {
	isText := result.Type.Storage() == column.InStrings
	switch {
	case err != nil:
		f.fail(result, row, err)
	case answers.Nulls[at], isText && f.mustStop(rows):
	case isText:
		result.Nulls[row], result.Strings[row] = false, f.arena.Keep(column.Bytes(answers.Strings[at]))
	default:
		result.Set(int(row), answers, at)
	}
}
