package dialect

import (
	"cmp"
	"math"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// IsDecimal reports whether t is a decimal, under highPrecision: false too.
func IsDecimal(t column.Type) bool {
	return t.Kind == column.Decimal || t.Kind == column.Double && t.Size > 0
}

// A significand is a number as sign times 0.digits times ten to the power of point.
// Its digits neither begin nor end with 0.
type significand struct {
	sign, point int
	digits      string
}

// significant takes a number apart. Any other text comes after all numbers.
func significant(text string) significand {
	n, used := column.ScanNumber(text)
	if used == 0 || used < len(text) {
		return significand{sign: 2, digits: text}
	}
	digits := strings.TrimLeft(n.Whole+n.Fraction, "0")
	if digits == "" {
		return significand{}
	}
	s := significand{sign: 1, point: len(digits) - len(n.Fraction) + n.Exponent, digits: strings.TrimRight(digits, "0")}
	if n.Negative {
		s.sign = -1
	}
	return s
}

// CompareNumbers orders the texts of two numbers exactly.
func CompareNumbers(a, b string) int {
	x, y := significant(a), significant(b)
	return cmp.Or(cmp.Compare(x.sign, y.sign), x.sign*cmp.Or(cmp.Compare(x.point, y.point), strings.Compare(x.digits, y.digits)))
}

// SignificantDigits counts the digits of a number, from its first to its last that is not 0.
func SignificantDigits(number string) int { return len(significant(number).digits) }

// IsCode reports whether the text of number n has a plus sign or a leading zero,
// which a column of numbers would drop.
func IsCode(text string, n column.Number) bool {
	return text[0] == '+' || len(n.Whole) > 1 && n.Whole[0] == '0'
}

// Decimals returns the smallest scale that holds a number. It is negative for 100.
func Decimals(number string) int {
	s := significant(number)
	if s.sign == 0 {
		return math.MinInt
	}
	return len(s.digits) - s.point
}
