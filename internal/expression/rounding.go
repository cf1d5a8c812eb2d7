package expression

import (
	"fmt"
	"math"
	"strconv"

	"github.com/riffle/riffle/internal/column"
)

// A rounding says where a number goes when digits are dropped.
type rounding uint8

const (
	halfAway rounding = iota
	towardZero
	upward
	downward
)

// mostPlaces lies beyond the digits of every number, on either side of the point.
const mostPlaces = 400

func clampPlaces(places int64) int { return int(min(max(places, -mostPlaces), mostPlaces)) }

// drop takes the last n digits off a.
func (r rounding) drop(a column.Int128, n int) column.Int128 {
	nearest, _ := a.Shift(-n)
	if r == halfAway {
		return nearest
	}
	restored, _ := nearest.Shift(n)
	overshoot := restored.Compare(a)
	if r == towardZero && overshoot == a.Sign() || r == upward && overshoot < 0 || r == downward && overshoot > 0 {
		nearest, _ = nearest.Add(column.Wide(int64(-overshoot)))
	}
	return nearest
}

// double rounds the decimal that x stands for: the shortest that reads back as x,
// or under low precision its first 15 digits. The result may be infinite.
func (r rounding) double(x float64, places int, lowPrecision bool) float64 {
	if rounded, sure := r.doubleQuickly(x, places); sure {
		return rounded
	}
	var buffer [48]byte
	parts, _ := column.ScanNumber(column.View(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64)))
	const longest = 17 // digits of a double
	kept := parts.Exponent + 1 + places
	if kept >= longest {
		return x
	}
	digits, _, _ := parts.Scaled(longest - 1 - parts.Exponent)
	held := longest
	if lowPrecision && kept < column.FloatDigits {
		digits, held = halfAway.drop(digits, longest-column.FloatDigits), column.FloatDigits
	}
	text := column.AppendDecimal(buffer[:0], r.drop(digits, held-kept), 0)
	rounded, _ := strconv.ParseFloat(column.View(column.AppendInt(append(text, 'e'), int64(-places))), 64)
	return rounded
}

// doubleQuickly rounds in binary, and reports whether x is far enough from where
// the result changes for that to be right.
func (r rounding) doubleQuickly(x float64, places int) (float64, bool) {
	if places < 0 || places > 22 {
		return 0, false
	}
	unit := math.Pow10(places)
	scaled := x * unit
	if math.Abs(scaled) >= 1e13 {
		return 0, false
	}
	nearest, margin := math.Round(scaled), math.Abs(scaled)*2e-14
	distance := math.Abs(scaled - nearest)
	switch {
	case r == halfAway:
		return nearest / unit, 0.5-distance > margin
	case distance <= margin:
		return x, nearest/unit == x
	case r == upward || r == towardZero && x < 0:
		return math.Ceil(scaled) / unit, true
	}
	return math.Floor(scaled) / unit, true
}

// roundedType returns the type of a number of type t once it is rounded. With a
// constant number of places it needs no more decimals than that.
func roundedType(t column.Type, r rounding, places *Expression) column.Type {
	kept, isConstant := constantWhole(places)
	if isConstant && kept >= int64(t.Scale) || t.Kind == column.Double && t.Size == 0 {
		return t
	}
	if t.IsWhole() {
		return bigintType
	}
	scale := t.Scale
	if isConstant {
		scale = int(max(kept, 0))
	}
	carry := int(truth(r != towardZero))
	rounded := column.DecimalOf(t.Size-t.Scale+carry+scale, scale)
	rounded.Kind = t.Kind
	return rounded
}

// round rounds a number to a bigint number of places after the point.
func (c *Compiler) round(r rounding, number, places *Expression) *Expression {
	t, lowPrecision := roundedType(number.Type, r, places), c.LowPrecision
	if t.Kind == column.Double {
		return lift2(t, number, places, func(_ *Frame, x float64, places int64) (float64, error) {
			if rounded := r.double(x, clampPlaces(places), lowPrecision); isFinite(rounded) {
				return rounded, nil
			}
			return 0, fmt.Errorf("%v rounded to %d places is out of range for double; use TRUNC", x, places)
		})
	}
	scale := number.Type.Scale
	return over(t, []*Expression{number, places}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		eachRow(f, result, values, rows, func(row int32) error {
			kept := min(clampPlaces(values[1].Ints[row]), scale)
			digits, fits := r.drop(values[0].Exact(int(row)), scale-kept).Shift(t.Scale - kept)
			if !fits || !t.Holds(digits) {
				return fmt.Errorf("%s rounded to %d places is out of range for %s; convert it with TO_FLOAT first",
					values[0].Text(int(row)), kept, t)
			}
			result.SetExact(int(row), digits)
			return nil
		})
	})
}
