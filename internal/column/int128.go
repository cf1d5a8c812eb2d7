package column

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// Int128 is a two's complement integer. It has the few operations that must be
// fast; anything else goes through math/big.
type Int128 struct {
	Hi int64
	Lo uint64
}

// Wide widens n.
func Wide(n int64) Int128 { return Int128{Hi: n >> 63, Lo: uint64(n)} }

// Int64 narrows a, and reports whether it fits.
func (a Int128) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Sign returns -1, 0 or 1.
func (a Int128) Sign() int { return a.Compare(Int128{}) }

// Compare returns -1, 0 or 1 as a is less than, equal to or more than b.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Neg returns -a.
func (a Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, a.Lo, 0)
	return Int128{Hi: -a.Hi - int64(borrow), Lo: lo}
}

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Add returns a+b, and whether it fits.
func (a Int128) Add(b Int128) (Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return Int128{Hi: hi, Lo: lo}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Mul returns a*b, and whether it fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, upper := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, carry := bits.Add64(hi, upper, 0)
	product := Int128{Hi: int64(hi), Lo: lo}
	if a.Hi^b.Hi < 0 {
		product = product.Neg()
	}
	return product, y.Hi == 0 && over|carry == 0 && hi <= math.MaxInt64
}

// quoRem divides a, which is not negative, by d.
func (a Int128) quoRem(d uint64) (Int128, uint64) {
	hi, rest := uint64(a.Hi)/d, uint64(a.Hi)%d
	lo, rest := bits.Div64(rest, a.Lo, d)
	return Int128{Hi: int64(hi), Lo: lo}, rest
}

// Big returns a as a new big.Int.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

// FromBig narrows n, and reports whether it fits.
func FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var b [16]byte
	n.FillBytes(b[:])
	a := Int128{Hi: int64(binary.BigEndian.Uint64(b[:8])), Lo: binary.BigEndian.Uint64(b[8:])}
	if n.Sign() < 0 {
		a = a.Neg()
	}
	return a, true
}
