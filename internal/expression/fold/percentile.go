package fold

import (
	"fmt"
	"math/big"

	"github.com/riffle/riffle/internal/column"
)

// Percentile interpolates among numbers of type t at rank (n+1)·share, held to
// the first and the last. Its state is a count and the two values around that
// rank, which the Aggregator fills in.
func Percentile(t column.Type, share *big.Rat) Fold {
	// rank returns the lower place, from 0, and how far it is from there to the next.
	rank := func(count int64) (int64, *big.Rat) {
		exact := new(big.Rat).Mul(big.NewRat(count+1, 1), share)
		whole := new(big.Int).Quo(exact.Num(), exact.Denom()).Int64()
		if whole < 1 || whole >= count {
			return min(max(whole, 1), count) - 1, new(big.Rat)
		}
		return whole - 1, exact.Sub(exact, big.NewRat(whole, 1))
	}
	f := Count()
	f.State = []column.Type{bigint, t, t}
	f.Result = double
	if t.Kind == column.Decimal {
		f.Result = column.Quotient(t.Scale)
	}
	f.Place = func(count int64) int64 {
		place, _ := rank(count)
		return place
	}
	f.Finish = func(result *column.Vector, state []*column.Vector, i int) error {
		result.Nulls[i] = state[0].Ints[i] == 0
		if result.Nulls[i] {
			return nil
		}
		_, fraction := rank(state[0].Ints[i])
		value := rational(state[1], i)
		if fraction.Sign() != 0 {
			step := new(big.Rat).Sub(rational(state[2], i), value)
			value.Add(value, step.Mul(step, fraction))
		}
		if t.Kind != column.Decimal {
			result.Floats[i], _ = value.Float64()
			return nil
		}
		digits, fits := column.DivideBig(new(big.Int).Mul(value.Num(), column.BigPow10(result.Type.Scale)), value.Denom())
		result.Wides[i] = digits
		if !fits || !result.Type.Holds(digits) {
			return fmt.Errorf("the result is out of range for %s; use TO_FLOAT of the value", result.Type)
		}
		return nil
	}
	return f
}

func rational(v *column.Vector, i int) *big.Rat {
	if v.Type.Kind == column.Double {
		return new(big.Rat).SetFloat64(v.Floats[i])
	}
	return new(big.Rat).SetFrac(v.Exact(i).Big(), column.BigPow10(v.Type.Scale))
}
