package expression

import (
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// The plain types.
var (
	untyped      = column.Of(column.Untyped)
	stringType   = column.Of(column.String)
	integerType  = column.Of(column.Integer)
	bigintType   = column.Of(column.Bigint)
	doubleType   = column.Of(column.Double)
	datetimeType = column.Of(column.Datetime)
	booleanType  = column.Of(column.Boolean)
	binaryType   = column.Of(column.Binary)
)

// The usual values of arguments that are left out.
var zero, one = literal(integerType, int64(0)), literal(integerType, int64(1))

// constant returns the expression that is always the one row of value.
func constant(value *column.Vector) *Expression {
	return &Expression{Type: value.Type, constant: value, eval: func(f *Frame, rows []int32) *column.Vector {
		result := f.Vector(value.Type)
		fill(result.Nulls, value.Nulls[0], rows)
		switch value.Type.Storage() {
		case column.InInts:
			fill(result.Ints, value.Ints[0], rows)
		case column.InWides:
			fill(result.Wides, value.Wides[0], rows)
		case column.InFloats:
			fill(result.Floats, value.Floats[0], rows)
		case column.InStrings:
			fill(result.Strings, value.Strings[0], rows)
		}
		return result
	}}
}

func fill[E any](values []E, value E, rows []int32) {
	for _, row := range rows {
		values[row] = value
	}
}

func literal[E column.Element](t column.Type, value E) *Expression {
	v := column.NewVector(t, 1)
	column.Values[E](v)[0] = value
	return constant(v)
}

func null(t column.Type) *Expression {
	v := column.NewVector(t, 1)
	v.Nulls[0] = true
	return constant(v)
}

// unknown stands for a value that is in error or not given yet. It is no
// constant, so nothing is concluded from it.
func unknown(t column.Type) *Expression {
	return &Expression{Type: t, eval: null(t).eval, pending: true}
}

// constantWhole returns the value of an integer or bigint that is a constant, and not NULL.
func constantWhole(e *Expression) (int64, bool) {
	if e.constant == nil || e.constant.Nulls[0] {
		return 0, false
	}
	return e.constant.Ints[0], true
}

// constantText returns the value of a string that is a constant, and not NULL.
func constantText(e *Expression) (string, bool) {
	if e.constant == nil || e.constant.Nulls[0] || e.Type.Kind != column.String {
		return "", false
	}
	return e.constant.Strings[0], true
}

// Field returns the expression that reads column i of a frame.
func Field(i int, t column.Type) *Expression {
	return &Expression{Type: t, field: &i, eval: func(f *Frame, _ []int32) *column.Vector { return f.Columns[i] }}
}

// Zero returns the value that a variable starts at: 0, an empty string, false
// or 0001-01-01.
func Zero(t column.Type) *column.Vector {
	v := column.NewVector(t, 1)
	first, _ := column.DayOf(1, 1, 1)
	switch t.Kind {
	case column.Date:
		v.Ints[0] = first
	case column.Datetime:
		v.Wides[0] = column.Midnight(first)
	}
	return v
}

// number types a literal: the narrowest of integer, bigint and decimal that holds
// it exactly, or double if it has an exponent or too many digits.
func (c *Compiler) number(t *syntax.Node) *Expression {
	parts, _ := column.ScanNumber(t.Text)
	digits := len(strings.TrimLeft(parts.Whole, "0")) + len(parts.Fraction)
	var candidates []column.Type
	if !strings.ContainsAny(t.Text, ".eE") {
		candidates = append(candidates, integerType, bigintType)
	}
	if !strings.ContainsAny(t.Text, "eE") && digits <= column.MaxPrecision && !c.LowPrecision {
		candidates = append(candidates, column.DecimalOf(digits, len(parts.Fraction)))
	}
	for _, candidate := range append(candidates, doubleType) {
		if v := column.NewVector(candidate, 1); v.Parse(0, t.Text, column.Rules{}, nil) == nil {
			return constant(v)
		}
	}
	return c.fail(t.At, "%s is too large for any type of number", t.Text)
}

// convert returns e as type t, to which it is column.Convertible.
func (c *Compiler) convert(e *Expression, t column.Type) *Expression {
	return passing(c.convertBy(c.rules(), e, t), e.unknownTypes)
}

func (c *Compiler) rules() column.Rules {
	return column.Rules{Truncate: c.TruncateStrings, KeepDigits: c.KeepsDigits()}
}

// nearestDouble returns a number as a double, even if that loses digits.
func (c *Compiler) nearestDouble(e *Expression) *Expression {
	return c.convertBy(column.Rules{}, e, doubleType)
}

// forDoubleArithmetic is nearestDouble for an operand, whose own type may stay if that is a double.
func (c *Compiler) forDoubleArithmetic(e *Expression) *Expression {
	if e.Type.Kind == column.Double {
		return e
	}
	return c.nearestDouble(e)
}

func (c *Compiler) convertBy(rules column.Rules, e *Expression, t column.Type) *Expression {
	if e.Type == t || t.Kind == column.Untyped {
		return e
	}
	if t.Includes(e.Type) {
		return relabel(e, t)
	}
	if t.Kind == column.String {
		rules.Layout = c.dateFormat()
	}
	return over(t, []*Expression{e}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		if rescale(result, values[0], rows) {
			return
		}
		for _, row := range rows {
			err := result.Convert(int(row), values[0], int(row), rules, &f.arena)
			if err != nil && t.IsTime() && err.Fault == column.Malformed {
				// Text that is not a standard date may be in the session's format.
				err = result.Convert(int(row), values[0], int(row), column.Rules{Layout: c.dateFormat()}, &f.arena)
			}
			if err != nil {
				f.fail(result, row, err)
			}
		}
	})
}

// rescale is the fast path of conversion between exact numbers that gain no
// rounding. It reports false, having done nothing useful, if any does not fit.
func rescale(result, from *column.Vector, rows []int32) bool {
	places := result.Type.Scale - from.Type.Scale
	if !isExact(result.Type) || !isExact(from.Type) || places < 0 {
		return false
	}
	for _, row := range rows {
		result.Nulls[row] = from.Nulls[row]
		if from.Nulls[row] {
			continue
		}
		digits, fits := from.Exact(int(row)).Shift(places)
		if !fits || !result.Type.Holds(digits) {
			return false
		}
		result.SetExact(int(row), digits)
	}
	return true
}

func isExact(t column.Type) bool { return t.IsWhole() || t.Kind == column.Decimal }

// relabel gives e's values a type that stores them alike.
func relabel(e *Expression, t column.Type) *Expression {
	return over(t, []*Expression{e}, func(_ *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		for _, row := range rows {
			result.Set(int(row), values[0], int(row))
		}
	})
}

// storedAs converts an operand whose values are only read. It keeps its own
// type when that stores values as t does.
func (c *Compiler) storedAs(e *Expression, t column.Type) *Expression {
	if t.Includes(e.Type) {
		return e
	}
	return c.convert(e, t)
}

// counted returns a condition as the integer 1 or 0, and anything else as it is.
func (c *Compiler) counted(e *Expression) *Expression {
	if e.Type.Kind == column.Boolean {
		return relabel(e, integerType)
	}
	return e
}

// asText converts any value to a string as TO_CHAR does.
func (c *Compiler) asText(e *Expression) *Expression {
	if e.Type.Kind == column.Double {
		return lift1(stringType, e, func(f *Frame, n float64) (string, error) {
			return f.keep(appendDoubleText(f.textBuffer(), n))
		})
	}
	return asStated(c.storedAs(c.counted(e), stringType))
}
