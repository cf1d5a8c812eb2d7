package expression

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

// randomExact returns integers or decimals, among them zeros and the largest of their type.
func randomExact(random *rand.Rand, rows int) *column.Vector {
	precision := 1 + random.IntN(column.MaxPrecision>>random.IntN(3))
	t := column.DecimalOf(precision, random.IntN(precision+1))
	if random.IntN(6) == 0 {
		t, precision = bigintType, 18
	}
	v := column.NewVector(t, rows)
	for row := range rows {
		var digits column.Int128
		length, nines := random.IntN(precision+1), random.IntN(8) == 0
		if random.IntN(3) == 0 {
			length = precision
		}
		for range length {
			digits, _ = digits.Mul(column.Wide(10))
			digits, _ = digits.Add(column.Wide(max(random.Int64N(10), 9*truth(nines))))
		}
		if random.IntN(2) == 0 {
			digits = digits.Neg()
		}
		v.SetExact(row, digits)
	}
	return v
}

func rational(v *column.Vector, row int) *big.Rat {
	return new(big.Rat).SetFrac(v.Exact(row).Big(), column.BigPow10(v.Type.Scale))
}

func truncated(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

func floored(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

// exactResults gives the true value of each expression, or nil where it has none.
var exactResults = map[string]func(a, b *big.Rat) *big.Rat{
	"a + b": func(a, b *big.Rat) *big.Rat { return a.Add(a, b) },
	"a - b": func(a, b *big.Rat) *big.Rat { return a.Sub(a, b) },
	"a * b": func(a, b *big.Rat) *big.Rat { return a.Mul(a, b) },
	"a / b": func(a, b *big.Rat) *big.Rat {
		if b.Sign() == 0 {
			return nil
		}
		return a.Quo(a, b)
	},
	"a % b": func(a, b *big.Rat) *big.Rat {
		if b.Sign() == 0 {
			return nil
		}
		return a.Sub(a, b.Mul(b, truncated(new(big.Rat).Quo(a, b))))
	},
	"-a":               func(a, _ *big.Rat) *big.Rat { return a.Neg(a) },
	"ROUND(a, 3)":      func(a, _ *big.Rat) *big.Rat { return a },
	"TO_DECIMAL(a, 5)": func(a, _ *big.Rat) *big.Rat { return a },
	"TRUNC(a)":         func(a, _ *big.Rat) *big.Rat { return truncated(a) },
	"FLOOR(a)":         func(a, _ *big.Rat) *big.Rat { return floored(a) },
	"CEIL(a)":          func(a, _ *big.Rat) *big.Rat { return a.Neg(floored(a.Neg(a))) },
}

// asWritten rounds x to type t, half away from zero, and reports whether t holds it.
func asWritten(x *big.Rat, t column.Type) (string, bool) {
	text := x.FloatString(t.Scale)
	digits, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	if digits.Sign() == 0 {
		text = strings.TrimPrefix(text, "-")
	}
	if t.IsWhole() {
		return text, digits.IsInt64()
	}
	// Only the greatest precision may overflow: a result type must be wide enough.
	return text, digits.CmpAbs(column.BigPow10(column.MaxPrecision)) < 0
}

func randomOperands(random *rand.Rand) (tb table, a, b *column.Vector) {
	const rows = 16
	tb.batch = &column.Batch{}
	a, b = randomExact(random, rows), randomExact(random, rows)
	tb.add("a", a)
	tb.add("b", b)
	return tb, a, b
}

func TestDecimalArithmeticAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 600 {
		tb, a, b := randomOperands(random)
		for text, compute := range exactResults {
			e := mustCompile(t, tb.compiler(false), text)
			if e.Type.Kind == column.Double {
				continue
			}
			for row, got := range tb.together(e) {
				want, fits := "", false
				if exact := compute(rational(a, row), rational(b, row)); exact != nil {
					want, fits = asWritten(exact, e.Type)
				}
				if fits && got != want || !fits && got[0] != '!' {
					t.Fatalf("%s of %s %s and %s %s gave %s, not %s", text, a.Type, a.Text(row), b.Type, b.Text(row), got, want)
				}
			}
		}
	}
}

func TestDecimalComparisonsAgreeWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 400 {
		tb, a, b := randomOperands(random)
		for text, holds := range map[string][3]bool{
			"a < b": {true, false, false}, "a <= b": {true, true, false},
			"a = b": {false, true, false}, "IN(a, b)": {false, true, false},
			"a <> b": {true, false, true}, "a >= b": {false, true, true}, "a > b": {false, false, true},
		} {
			for row, got := range tb.together(mustCompile(t, tb.compiler(false), text)) {
				want := holds[rational(a, row).Cmp(rational(b, row))+1]
				require.Equal(t, strconv.FormatBool(want), got, "%s of %s and %s", text, a.Text(row), b.Text(row))
			}
		}
	}
}
