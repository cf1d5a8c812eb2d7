package expression

import (
	"cmp"
	"fmt"
	"math"

	"github.com/riffle/riffle/internal/column"
)

func numberFunctions() []function {
	return []function{
		{"ROUND(value [, precision])", "A number rounded half away from zero to that many decimals (0); " +
			"a negative precision rounds left of the point. A date rounded to a unit (`'DD'`): " +
			"up from July, from day 16, and otherwise from the half.", roundingEither(halfAway, roundInstant)},
		{"TRUNC(value [, precision])", "A number without the digits past that many decimals (0). " +
			"A date at the start of its unit (`'DD'`).", roundingEither(towardZero, truncateInstant)},
		{"CEIL(number)", "The least whole number that is not below it.", func(c *call) *Expression {
			return c.round(upward, c.anyNumber(0), zero)
		}},
		{"FLOOR(number)", "The greatest whole number that is not above it.", func(c *call) *Expression {
			return c.round(downward, c.anyNumber(0), zero)
		}},
		{"ABS(number)", "The magnitude, of the same type.", compileAbs},
		{"SIGN(number)", "-1, 0 or 1.", func(c *call) *Expression {
			return lift1(integerType, c.double(0), func(_ *Frame, x float64) (int64, error) {
				return int64(cmp.Compare(x, 0)), nil
			})
		}},
		{"MOD(number, divisor)",
			"The same as `number % divisor`: the remainder, with the sign of the number.", func(c *call) *Expression {
				return c.arithmetic("%", c.anyNumber(0), c.anyNumber(1))
			}},
	}
}

// roundingEither compiles a function that takes a number or a date.
func roundingEither(r rounding, ofInstant func(column.Int128, unit) (column.Int128, error)) func(*call) *Expression {
	return func(c *call) *Expression {
		t := c.arg(0).Type
		if t.IsTime() || t.Kind == column.Untyped && c.or(1, c.arg, zero).Type.Kind == column.String {
			return c.roundDate(ofInstant)
		}
		if t.Kind == column.Untyped && c.count() == 1 {
			return c.arg(0) // It may stand for either.
		}
		return c.round(r, c.anyNumber(0), c.or(1, c.whole, zero))
	}
}

func compileAbs(c *call) *Expression {
	number := c.anyNumber(0)
	t := number.Type
	switch t.Storage() {
	case column.InFloats:
		return lift1(t, number, func(_ *Frame, x float64) (float64, error) { return math.Abs(x), nil })
	case column.InWides:
		return lift1(t, number, func(_ *Frame, n column.Int128) (column.Int128, error) { return n.Abs(), nil })
	}
	return lift1(t, number, func(_ *Frame, n int64) (int64, error) {
		if n < 0 && !t.Holds(column.Wide(n).Neg()) {
			return 0, fmt.Errorf("ABS(%d) is out of range for %s; widen it with TO_DECIMAL", n, t)
		}
		return max(n, -n), nil
	})
}
