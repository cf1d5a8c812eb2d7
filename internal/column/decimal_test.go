package column

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInt128AgreesWithBig(t *testing.T) {
	for seed := range uint64(20_000) {
		r := seeded(seed)
		a, b, places := randomWide(r), randomWide(r), r.IntN(42)
		x, y := a.Big(), b.Big()
		// Whether the lowest Int128 fits is left open: no type holds it.
		expect := func(operation string, want *big.Int) func(Int128, bool) {
			return func(got Int128, fits bool) {
				if fits && got.Big().Cmp(want) != 0 || !fits && want.BitLen() < 128 {
					t.Fatalf("seed %d: %s of %v and %v with %d places is %v, not %v (%v)",
						seed, operation, x, y, places, want, got.Big(), fits)
				}
			}
		}
		expect("Add", new(big.Int).Add(x, y))(a.Add(b))
		expect("Mul", new(big.Int).Mul(x, y))(a.Mul(b))
		expect("Neg", new(big.Int).Neg(x))(a.Neg(), true)
		expect("Abs", new(big.Int).Abs(x))(a.Abs(), true)
		expect("Compare", big.NewInt(int64(x.Cmp(y))))(Wide(int64(a.Compare(b))), true)
		expect("Shift up", new(big.Int).Mul(x, BigPow10(places)))(a.Shift(places))
		expect("Shift down", rounded(new(big.Rat).SetFrac(x, BigPow10(places)), 0))(a.Shift(-places))
		if b.Sign() != 0 {
			expect("Divide", rounded(new(big.Rat).SetFrac(x, y), places))(a.Divide(b, places))
		}
		scale := min(places, MaxPrecision)
		value := new(big.Rat).SetFrac(x, BigPow10(scale))
		nearest, _ := value.Float64()
		_, narrow := a.Int64()
		if a.Float(scale) != nearest || narrow != x.IsInt64() || a.HasDigits(scale) != (x.CmpAbs(BigPow10(scale)) < 0) ||
			string(AppendDecimal([]byte("0"), a, scale)) != "0"+value.FloatString(scale) {
			t.Fatalf("seed %d: %s is misjudged or miswritten", seed, value.FloatString(scale))
		}
	}
}

func TestFromFloatRoundsAsWritten(t *testing.T) {
	for _, c := range []struct {
		f                  float64
		significant, scale int
		want               int64
	}{
		{2.675, -1, 2, 268}, {-0.5, -1, 0, -1}, {5e-324, -1, 38, 0},
		{0.30000000000000004, -1, 17, 30000000000000004}, {0.30000000000000004, FloatDigits, 17, 3e16},
	} {
		got, fits := FromFloat(c.f, c.significant, c.scale)
		assert.True(t, fits)
		assert.Equal(t, Wide(c.want), got, "%v", c)
	}
	_, fits := FromFloat(1e38, -1, 0)
	assert.False(t, fits)
}
