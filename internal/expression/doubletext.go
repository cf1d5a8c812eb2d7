package expression

import (
	"bytes"
	"strconv"

	"github.com/riffle/riffle/internal/column"
)

// appendDoubleText writes a double as the language does: 15 significant digits,
// plainly from 1e-16 to 1e16, and otherwise with an exponent of three digits.
func appendDoubleText(dst []byte, n float64) []byte {
	if n == 0 {
		return append(dst, '0')
	}
	var buffer [32]byte
	scientific := strconv.AppendFloat(buffer[:0], n, 'e', column.FloatDigits-1, 64)
	parts, _ := column.ScanNumber(column.View(scientific))
	if parts.Exponent >= -16 && parts.Exponent < 16 {
		scale := max(column.FloatDigits-1-parts.Exponent, 1)
		digits, _, _ := parts.Scaled(scale)
		return trimFraction(column.AppendDecimal(dst, digits, scale))
	}
	e := bytes.IndexByte(scientific, 'e')
	dst = append(trimFraction(append(dst, scientific[:e]...)), scientific[e:e+2]...)
	if len(scientific) == e+4 {
		dst = append(dst, '0') // An exponent has three digits.
	}
	return append(dst, scientific[e+2:]...)
}

// trimFraction drops the trailing zeros of a number that has a point, and a point left bare.
func trimFraction(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}
