package expression

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/riffle/riffle/internal/column"
)

var errDivisionByZero = errors.New("division by zero; guard it, as in IIF(b = 0, NULL, a / b)")

// arithmetic applies + - * / or % to two numbers.
func (c *Compiler) arithmetic(operator string, left, right *Expression) *Expression {
	a, b := left.Type, right.Type
	if a.Kind == column.Double || b.Kind == column.Double || operator == "/" && a.IsWhole() && b.IsWhole() {
		return doubleArithmetic(operator, c.forDoubleArithmetic(left), c.forDoubleArithmetic(right))
	}
	t, compute := exactOperation(operator, a, b)
	if a.IsWhole() && b.IsWhole() {
		t = bigintType
	}
	return over(t, []*Expression{left, right}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		x, y := values[0], values[1]
		for _, row := range rows {
			result.Nulls[row] = x.Nulls[row] || y.Nulls[row]
			if result.Nulls[row] {
				continue
			}
			second := y.Exact(int(row))
			if second == (column.Int128{}) && (operator == "/" || operator == "%") {
				f.fail(result, row, errDivisionByZero)
			} else if digits, fits := compute(x.Exact(int(row)), second); fits && t.Holds(digits) {
				result.SetExact(int(row), digits)
			} else {
				f.fail(result, row, fmt.Errorf("%s %s %s is out of range for %s; widen an operand with TO_DECIMAL or TO_FLOAT",
					x.Text(int(row)), operator, y.Text(int(row)), t))
			}
		}
	})
}

// exactOperation returns the result type of an operator on decimals, and the
// function from the operands' unscaled digits to the result's.
func exactOperation(operator string, a, b column.Type) (column.Type, func(x, y column.Int128) (column.Int128, bool)) {
	scale := max(a.Scale, b.Scale)
	whole := max(a.Digits()-a.Scale, b.Digits()-b.Scale)
	aligned := func(x column.Int128, t column.Type) *big.Int {
		return new(big.Int).Mul(x.Big(), column.BigPow10(scale-t.Scale))
	}
	switch operator {
	case "*":
		t := column.DecimalOf(a.Digits()+b.Digits(), a.Scale+b.Scale)
		if excess := a.Scale + b.Scale - t.Scale; excess > 0 {
			return t, func(x, y column.Int128) (column.Int128, bool) {
				return column.DivideBig(new(big.Int).Mul(x.Big(), y.Big()), column.BigPow10(excess))
			}
		}
		return t, column.Int128.Mul
	case "/":
		t := column.Quotient(scale)
		return t, func(x, y column.Int128) (column.Int128, bool) { return x.Divide(y, t.Scale-a.Scale+b.Scale) }
	case "%":
		return column.DecimalOf(whole+scale, scale), func(x, y column.Int128) (column.Int128, bool) {
			m, mFits := shiftedInt64(x, scale-a.Scale)
			if n, nFits := shiftedInt64(y, scale-b.Scale); mFits && nFits {
				return column.Wide(m % n), true
			}
			return column.FromBig(new(big.Int).Rem(aligned(x, a), aligned(y, b)))
		}
	}
	subtract := operator == "-"
	return column.DecimalOf(whole+scale+1, scale), func(x, y column.Int128) (column.Int128, bool) {
		if subtract {
			y = y.Neg()
		}
		m, mFits := x.Shift(scale - a.Scale)
		if n, nFits := y.Shift(scale - b.Scale); mFits && nFits {
			return m.Add(n)
		}
		return column.FromBig(new(big.Int).Add(aligned(x, a), aligned(y, b)))
	}
}

func shiftedInt64(x column.Int128, places int) (int64, bool) {
	shifted, fits := x.Shift(places)
	n, isNarrow := shifted.Int64()
	return n, fits && isNarrow
}

var doubleOperations = map[string]func(x, y float64) float64{
	"+": func(x, y float64) float64 { return x + y },
	"-": func(x, y float64) float64 { return x - y },
	"*": func(x, y float64) float64 { return x * y },
	"/": func(x, y float64) float64 { return x / y },
	"%": math.Mod,
}

func doubleArithmetic(operator string, left, right *Expression) *Expression {
	compute := doubleOperations[operator]
	return lift2(doubleType, left, right, func(_ *Frame, x, y float64) (float64, error) {
		result := compute(x, y)
		switch {
		case isFinite(result):
			return result, nil
		case y == 0:
			return 0, errDivisionByZero
		}
		return 0, fmt.Errorf("%v %s %v is out of range for double", x, operator, y)
	})
}

func isFinite(n float64) bool { return !math.IsNaN(n - n) }

func (c *Compiler) negate(e *Expression) *Expression {
	switch {
	case e.Type.Kind == column.Double:
		return lift1(e.Type, e, func(_ *Frame, n float64) (float64, error) { return 0 - n, nil })
	case e.Type.Storage() == column.InWides:
		return lift1(e.Type, e, func(_ *Frame, n column.Int128) (column.Int128, error) { return n.Neg(), nil })
	case e.Type.Kind == column.Decimal || e.constant != nil && e.constant.Ints[0] >= 0:
		return lift1(e.Type, e, func(_ *Frame, n int64) (int64, error) { return -n, nil })
	}
	return c.arithmetic("-", literal(integerType, int64(0)), e)
}
