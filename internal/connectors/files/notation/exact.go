package notation

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// IsCode reports whether n, which was scanned from text, is a code: it has a leading zero,
// as 007 has, or a plus before many whole digits, as a telephone number has.
func IsCode(text string, n column.Number) bool {
	return len(n.Whole) > 1 && n.Whole[0] == '0' || strings.HasPrefix(text, "+") && len(n.Whole) > 6 && n.Fraction == ""
}

// DoubleHolds reports whether a number, read as a double, is written with the same digits again.
func DoubleHolds(text string, n column.Number) bool {
	const alwaysHeld = 15
	if len(n.Whole)+len(n.Fraction) <= alwaysHeld && max(n.Exponent, -n.Exponent) < 280 {
		return true
	}
	f, err := strconv.ParseFloat(text, 64)
	held, _ := column.ScanNumber(strconv.FormatFloat(f, 'e', -1, 64))
	return err == nil && strings.Trim(n.Whole+n.Fraction, "0") == strings.Trim(held.Whole+held.Fraction, "0")
}

// CheckExact gives fail each row whose text, in the standard style, became another value.
// It passes over the rows that are NULL in values.
func CheckExact(texts, values *column.Vector, fail func(row int, err error)) {
	if !values.Type.IsNumber() && values.Type.Kind != column.Boolean {
		return
	}
	for row, text := range texts.Strings {
		if values.Nulls[row] {
			continue
		}
		if change := changeTo(strings.TrimSpace(text), values.Type); change != "" {
			fail(row, fmt.Errorf(`%s %s, or remove "exact" to allow that`, column.Quote(text), change))
		}
	}
}

// changeTo says what a type that accepts the text does to it, with the cure, or returns "".
func changeTo(text string, t column.Type) string {
	if t.Kind == column.Boolean {
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			return ""
		}
		return "would become true or false; declare the field a string"
	}
	n, _ := column.ScanNumber(text)
	switch {
	case IsCode(text, n):
		first := strings.TrimPrefix(text, "-")[0]
		return fmt.Sprintf("would lose its leading %c as %s; declare the field a string", first, t)
	case t.Kind == column.Double:
		if !DoubleHolds(text, n) {
			return "would lose digits as a double; declare the field a decimal or a string"
		}
	case strings.ContainsAny(text, "eE"):
		return fmt.Sprintf("would lose its exponent as %s; declare the field a double or a string", t)
	case len(strings.TrimRight(n.Fraction, "0")) > t.Scale:
		return fmt.Sprintf("would be rounded as %s; declare %d decimals", t, len(strings.TrimRight(n.Fraction, "0")))
	}
	return ""
}
