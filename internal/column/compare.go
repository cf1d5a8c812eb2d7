package column

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// Numbers of different types compare by value. A double stands for its shortest decimal text, so that 0.1 is the
// decimal 0.1. A whole double in the range of bigint stands for just that whole number, as it does in databases.

// Compared returns the type in which values of the given types are compared, or false if they cannot be.
// With rounds, a number beside a double is compared as a double.
func Compared(rounds bool, types ...Type) (Type, bool) {
	var common Type
	for _, t := range types {
		var ok bool
		common, ok = Common(common, t)
		if !ok {
			return Type{}, false
		}
	}
	if common.Kind == Double && !rounds && slices.ContainsFunc(types, Type.ExceedsDouble) {
		return Of(AnyNumber), true
	}
	// Widen gives one value to all that a decimal cannot hold, which is right only while they are on one side.
	overflowing := 0
	for _, t := range types {
		if common.Kind == Decimal && t.IsNumber() && t.Digits()-t.Scale > common.Size-common.Scale {
			overflowing++
		}
	}
	if overflowing > 1 {
		return Of(AnyNumber), true
	}
	return common, true
}

// ExceedsDouble reports whether t is an exact number with more digits than a double always keeps.
func (t Type) ExceedsDouble() bool { return t.Digits() > FloatDigits }

// CompareNumbers orders row i of a against row j of b, which are numbers of any types. Neither may be NULL.
func CompareNumbers(a *Vector, i int, b *Vector, j int) int {
	x, y := a.Float(i), b.Float(j)
	if x != y || a.isDouble(i, x) && b.isDouble(j, y) {
		return cmp.Compare(x, y)
	}
	return a.rational(i).Cmp(b.rational(j))
}

// wholeLimit is the magnitude from which a double no longer has every whole number.
const wholeLimit = 1 << 53

// isLongWhole reports a double that stands for its binary value, which its shortest text may not spell.
func isLongWhole(f float64) bool { return math.Abs(f) >= wholeLimit && math.Abs(f) <= 1<<63 }

// wholeDigits returns a double that isLongWhole as an integer.
func wholeDigits(f float64) Int128 {
	digits := Int128{Lo: uint64(math.Abs(f))}
	if f < 0 {
		return digits.Neg()
	}
	return digits
}

// isDouble reports whether row i is the number that f, its nearest double, stands for.
func (v *Vector) isDouble(i int, f float64) bool {
	switch {
	case v.Type.Kind == Double, v.Exact(i).HasDigits(FloatDigits):
		return true
	case isLongWhole(f):
		digits, fits := wholeDigits(f).Shift(v.Type.Scale)
		return fits && digits == v.Exact(i)
	}
	return v.isShortestText(i, f)
}

// isShortestText reports whether row i of an exact vector is the number that f is written as.
func (v *Vector) isShortestText(i int, f float64) bool {
	var buffer [32]byte
	written, _ := ScanNumber(View(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)))
	digits, exact, fits := written.Scaled(v.Type.Scale)
	return exact && fits && digits == v.Exact(i)
}

// survivesAs reports whether row i, as its nearest double f, is still the same number and is written as such.
func (v *Vector) survivesAs(i int, f float64) bool {
	return v.isDouble(i, f) && (v.Type.Kind == Double || !isLongWhole(f) || v.isShortestText(i, f))
}

// rational returns the number that row i stands for.
func (v *Vector) rational(i int) *big.Rat {
	if v.Type.Kind == Double {
		return rationalOf(v.Floats[i])
	}
	return new(big.Rat).SetFrac(v.Exact(i).Big(), BigPow10(v.Type.Scale))
}

func rationalOf(f float64) *big.Rat {
	if isLongWhole(f) {
		return new(big.Rat).SetFloat64(f)
	}
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return r
}

// appendAnyNumber appends row i as a value of kind AnyNumber: the nearest double, then whether the number is below,
// at or above it, and unless it is at it, the number itself in fixed point.
func (v *Vector) appendAnyNumber(dst []byte, i int) []byte {
	const at = 2
	f := v.Float(i)
	dst = binary.BigEndian.AppendUint64(dst, uint64(orderedBits(f))^1<<63)
	if v.isDouble(i, f) {
		return append(dst, at)
	}
	dst = append(dst, byte(at+v.rational(i).Cmp(rationalOf(f))))
	var fixed [32]byte
	new(big.Int).Mul(v.Exact(i).Big(), powersOfTen[MaxPrecision-v.Type.Scale].Big()).FillBytes(fixed[:])
	for k := 0; f < 0 && k < len(fixed); k++ {
		fixed[k] = ^fixed[k]
	}
	return append(dst, fixed[:]...)
}
