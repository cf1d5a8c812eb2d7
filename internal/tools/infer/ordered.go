package infer

import (
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// AppendOrdered appends text whose plain order is that of the numbers, exactly,
// however many digits they have. Equal numbers, such as 1.50 and 15e-1, get equal text.
//
// It is a sign and an exponent in two bytes, then the digits two to a byte. A
// negative number has all these inverted, and ends with a byte above them all.
// Every byte is ASCII. It reports false for an exponent beyond ±3000.
func AppendOrdered(dst []byte, n column.Number) ([]byte, bool) {
	const zero, bias, base, top = 64, 3000, 100, 127
	whole, fraction := strings.TrimLeft(n.Whole, "0"), strings.TrimRight(n.Fraction, "0")
	exponent := n.Exponent + len(whole)
	if whole == "" {
		digits := strings.TrimLeft(fraction, "0")
		exponent, fraction = exponent-(len(fraction)-len(digits)), digits
	} else if fraction == "" {
		whole = strings.TrimRight(whole, "0")
	}
	if whole == "" && fraction == "" {
		return append(dst, zero), true
	}
	exponent += bias
	if exponent < 0 || exponent > 2*bias {
		return dst, false
	}
	start, isHalf := len(dst), false
	dst = append(dst, zero+2+byte(exponent/base), 1+byte(exponent%base))
	for _, digits := range [...]string{whole, fraction} {
		for i := range len(digits) {
			isHalf = !isHalf
			if isHalf {
				dst = append(dst, 1+10*(digits[i]-'0'))
			} else {
				dst[len(dst)-1] += digits[i] - '0'
			}
		}
	}
	if n.Negative {
		for i := start; i < len(dst); i++ {
			dst[i] = top - dst[i]
		}
		dst = append(dst, top)
	}
	return dst, true
}
