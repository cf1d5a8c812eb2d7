package notation

import (
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

// Numbers is how a file writes numbers.
type Numbers struct{ Point, Thousands string }

// plainBlanks replaces the no-break spaces that may group digits.
var plainBlanks = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

// BindNumbers reads the decimalSeparator and thousandsSeparator properties.
func BindNumbers(b *operator.Binder, point, thousands property.Text) Numbers {
	for _, text := range []property.Text{point, thousands} {
		if text.Known && (utf8.RuneCountInString(text.Value) != 1 || strings.ContainsAny(text.Value, "0123456789+-eE\r\n")) {
			b.Errorf(text.At, `%q cannot separate a number's digits; use one character such as "," or "."`, text.Value)
		}
	}
	if thousands.Known && point.Value == thousands.Value {
		b.Errorf(thousands.At, "thousandsSeparator and decimalSeparator are both %q; set decimalSeparator too", point.Value)
	}
	return Numbers{Point: point.Value, Thousands: thousands.Value}
}

// IsStandard reports whether numbers are written as package column has them.
func (s Numbers) IsStandard() bool { return s.Point == "." && s.Thousands == "" }

// Standardise appends a number written in this style in the standard one, or
// reports that it is not in this style. Groups must have three digits, or two
// before the last, so that a decimal separator is never taken for the other.
func (s Numbers) Standardise(dst []byte, text string) ([]byte, bool) {
	whole, fraction, hasPoint := strings.Cut(text, s.Point)
	if s.Thousands == " " {
		whole = plainBlanks.Replace(whole)
	}
	start := len(dst)
	for first, more := true, true; more; first = false {
		var group string
		if s.Thousands == "" {
			group, more = whole, false
		} else {
			group, whole, more = strings.Cut(whole, s.Thousands)
		}
		digits := strings.TrimLeft(group, "+-")
		if first && more && (digits == "" || len(digits) > 3 || digits[0] == '0') ||
			!first && len(group) != 3 && (!more || len(group) != 2) {
			return dst, false
		}
		dst = append(dst, group...)
	}
	if strings.Contains(column.View(dst[start:]), ".") {
		return dst, false
	}
	if hasPoint {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst, true
}

// Restyle appends a number written in the standard style in this one.
func (s Numbers) Restyle(dst, standard []byte) []byte {
	if standard[0] == '-' {
		dst, standard = append(dst, '-'), standard[1:]
	}
	whole := 0
	for whole < len(standard) && standard[whole]-'0' <= 9 {
		whole++
	}
	for i, c := range standard {
		if i > 0 && i < whole && (whole-i)%3 == 0 {
			dst = append(dst, s.Thousands...)
		}
		if c == '.' {
			dst = append(dst, s.Point...)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
