package column

import (
	"math"
	"math/big"
	"strconv"
)

// powersOfTen[n] is 10 to the nth power.
var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Wide(1)
	for n := 1; n <= MaxPrecision; n++ {
		powers[n], _ = powers[n-1].Mul(Wide(10))
	}
	return powers
}()

// Pow10 returns 10 to the nth power, for n from 0 to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// BigPow10 returns 10 to the nth power, for any n from 0.
func BigPow10(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// HasDigits reports whether a has at most that many digits.
func (a Int128) HasDigits(digits int) bool {
	a = a.Abs()
	return a.Hi >= 0 && a.Compare(powersOfTen[digits]) < 0
}

// Shift multiplies a by 10 to the power of places, rounding half away from zero
// when places is negative, and reports whether the result fits.
func (a Int128) Shift(places int) (Int128, bool) {
	switch {
	case places == 0 || a == Int128{}:
		return a, true
	case places > MaxPrecision:
		return Int128{}, false
	case places > 0:
		return a.Mul(powersOfTen[places])
	case places < -MaxPrecision:
		return Int128{}, true
	}
	return a.Divide(powersOfTen[-places], 0)
}

// Divide returns a times 10 to the power of places, over b, rounded half away
// from zero, and whether that fits. b is not zero and places is not negative.
func (a Int128) Divide(b Int128, places int) (Int128, bool) {
	scaled, fits := a.Shift(places)
	if divisor := b.Abs(); fits && divisor.Hi == 0 {
		quotient, rest := scaled.Abs().quoRem(divisor.Lo)
		if rest >= divisor.Lo-rest {
			quotient, fits = quotient.Add(Wide(1))
		}
		if a.Hi^b.Hi < 0 {
			quotient = quotient.Neg()
		}
		return quotient, fits
	}
	return DivideBig(new(big.Int).Mul(a.Big(), BigPow10(places)), b.Big())
}

// DivideBig returns a over b, rounded half away from zero, and whether that fits.
func DivideBig(a, b *big.Int) (Int128, bool) {
	quotient, rest := new(big.Int).QuoRem(a, b, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(b) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return FromBig(quotient)
}

// Float returns the double nearest to the decimal with digits a and that scale.
func (a Int128) Float(scale int) float64 {
	// Both operands are exact, so the one division rounds correctly.
	if n, fits := a.Int64(); fits && n > -1<<53 && n < 1<<53 && scale <= 22 {
		return float64(n) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(View(AppendDecimal(buffer[:0], a, scale)), 64)
	return f
}

// FloatDigits is how many significant digits of a double are taken to be meant
// when it stands for a decimal.
const FloatDigits = 15

// FromFloat rounds f to a decimal of that scale, and reports whether it fits. It
// first takes f to the given significant digits, or with -1 to the shortest that
// read back as f, so that 2.675 rounds as it is written.
func FromFloat(f float64, significant, scale int) (Int128, bool) {
	var buffer [32]byte
	n, _ := ScanNumber(View(strconv.AppendFloat(buffer[:0], f, 'e', max(significant-1, -1), 64)))
	digits, _, fits := n.Scaled(scale)
	return digits, fits
}

// Holds reports whether the unscaled digits a are in the range of t, an integer
// or decimal type.
func (t Type) Holds(a Int128) bool {
	n, fits := a.Int64()
	switch t.Kind {
	case Integer:
		return fits && n == int64(int32(n))
	case Bigint:
		return fits
	default:
		return a.HasDigits(t.Size)
	}
}

// SetExact stores unscaled digits, which the vector's type holds, in row i.
func (v *Vector) SetExact(i int, a Int128) {
	if v.Type.Storage() == InWides {
		v.Wides[i] = a
	} else {
		v.Ints[i] = int64(a.Lo)
	}
}
