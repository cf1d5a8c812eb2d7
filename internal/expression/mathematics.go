package expression

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/riffle/riffle/internal/column"
)

func mathematicalFunctions() []function {
	const tooLarge = "the result is too large for a double"
	return []function{
		{"POWER(base, exponent)", "The base to that power. With a negative base, the exponent is rounded first.",
			ofDoubles(tooLarge, power)},
		{"SQRT(number)", "The square root; a negative number is a row error.",
			ofDouble("the number must not be negative", math.Sqrt)},
		{"EXP(number)", "e to that power.", ofDouble(tooLarge, math.Exp)},
		{"LN(number)", "The natural logarithm of a positive number.", ofDouble("the number must be positive", math.Log)},
		{"LOG(base, number)", "The logarithm of a positive number, to a positive base other than 1.",
			ofDoubles("both must be positive, and the base, which comes first, must not be 1", logarithm)},
		{"SIN(radians)", "The sine.", ofDouble(tooLarge, math.Sin)},
		{"COS(radians)", "The cosine.", ofDouble(tooLarge, math.Cos)},
		{"TAN(radians)", "The tangent.", ofDouble(tooLarge, math.Tan)},
		{"SINH(number)", "The hyperbolic sine.", ofDouble(tooLarge, math.Sinh)},
		{"COSH(number)", "The hyperbolic cosine.", ofDouble(tooLarge, math.Cosh)},
		{"TANH(number)", "The hyperbolic tangent.", ofDouble(tooLarge, math.Tanh)},
		{"RAND([seed])", "A random double from 0 up to 1. " +
			"With a seed, the first row's starts a sequence that is the same in every run.", compileRand},
	}
}

// doubles holds a function's arguments, with 0 for those left out.
type doubles [5]float64

// ofDoubles compiles a function of doubles. A result that is not
// finite is a row error, for the reason given.
func ofDoubles(reason string, compute func(doubles) float64) func(*call) *Expression {
	return func(c *call) *Expression {
		name, operands := c.name, make([]*Expression, c.count())
		for i := range operands {
			operands[i] = c.double(i)
		}
		return liftRow(doubleType, operands, len(operands), func(_ *Frame, a args) (float64, error) {
			var x doubles
			for i := range a.values {
				x[i] = a.double(i)
			}
			if result := compute(x); isFinite(result) {
				return result, nil
			}
			return 0, fmt.Errorf("%s%s has no value: %s; guard the call with IIF",
				name, column.Describe(a.values, int(a.row)), reason)
		})
	}
}

func ofDouble(reason string, compute func(float64) float64) func(*call) *Expression {
	return ofDoubles(reason, func(x doubles) float64 { return compute(x[0]) })
}

func power(x doubles) float64 {
	base, exponent := x[0], x[1]
	if base < 0 {
		exponent = math.Round(exponent)
	}
	return math.Pow(base, exponent)
}

func logarithm(x doubles) float64 {
	base, number := x[0], x[1]
	if base <= 0 || base == 1 || number <= 0 {
		return math.NaN()
	}
	quotient := math.Log(number) / math.Log(base)
	// The quotient alone makes LOG(10, 1000) a little less than 3.
	if whole := math.Round(quotient); math.Pow(base, whole) == number {
		return whole
	}
	return quotient
}

func compileRand(c *call) *Expression {
	if c.count() == 0 {
		c.Varies = true
		return changing(doubleType, nil, rowKernel(0, func(*Frame, args) (float64, error) { return rand.Float64(), nil }))
	}
	c.Sequential = true
	var sequence *rand.Rand
	return changing(doubleType, []*Expression{c.double(0)}, rowKernel(1, func(f *Frame, a args) (float64, error) {
		if f.HasFailed(a.row) {
			return 0, errNull
		}
		if sequence == nil {
			sequence = rand.New(rand.NewPCG(math.Float64bits(a.double(0)), 0))
		}
		return sequence.Float64(), nil
	}))
}
