package expression

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

func conversionFunctions() []function {
	return []function{
		{"TO_CHAR(value [, format])", "The value as text. A date follows the format, by default the session's `dateFormat`. " +
			"A double keeps 15 significant digits, a decimal all its decimals; a condition is 1 or 0, and binary is hexadecimal.",
			compileToChar},
		{"TO_DATE(text [, format])", "The datetime written in the text, which must fit the whole format, " +
			"by default the session's `dateFormat`.", compileToDate},
		{"TO_INTEGER(value [, truncate])",
			"The value as an integer: rounded half away from zero, or towards zero if `truncate` is true. " +
				"Text gives the number that it begins with, or 0.", toWhole(integerType)},
		{"TO_BIGINT(value [, truncate])", "The same, as a bigint.", toWhole(bigintType)},
		{"TO_DECIMAL(value [, scale])", "The value as a decimal, rounded to a constant scale from 0 to 38. " +
			"Without one, exact numbers and constants keep their own; other text and doubles get 10 decimals, " +
			"and having more is a row error. Text is read as in TO_INTEGER.", compileToDecimal},
		{"TO_FLOAT(value)", "The nearest double, even if that has fewer digits. Text is read as in TO_INTEGER.", compileToFloat},
		{"IS_NUMBER(text)",
			"Whether the text, outer blanks aside, is a number: a sign, digits with a point, an exponent.",
			func(c *call) *Expression {
				return lift1(booleanType, c.text(0), func(_ *Frame, s string) (int64, error) {
					s = trimBlanks(s)
					_, used := column.ScanNumber(s)
					return truth(used > 0 && used == len(s)), nil
				})
			}},
		{"IS_DATE(text [, format])", "Whether TO_DATE would succeed.", compileIsDate},
		{"IS_SPACES(text)",
			"Whether the text is all spaces, tabs, form feeds and line breaks; false for `''`.", func(c *call) *Expression {
				return lift1(booleanType, c.text(0), func(_ *Frame, s string) (int64, error) {
					return truth(s != "" && trimBlanks(s) == ""), nil
				})
			}},
	}
}

func trimBlanks(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t\n\v\f\r")
}

// defaultDateFormat serves an Environment that sets none.
var defaultDateFormat = column.FixedLayout("MM/DD/YYYY HH24:MI:SS.US")

func (c *Compiler) dateFormat() *column.Layout {
	if c.DateFormat == nil {
		return defaultDateFormat
	}
	return c.DateFormat
}

// layout returns argument i, a date format, and the function that gives its compiled form.
// If the argument is left out, the format is the session's.
func (c *call) layout(i int) (*Expression, func(string) (*column.Layout, error)) {
	layout := c.dateFormat()
	if i >= c.count() {
		return literal(stringType, ""), func(string) (*column.Layout, error) { return layout, nil }
	}
	year := c.Started.Year()
	format, layoutOf := prepared(c, i, func(format string) (*column.Layout, error) { return column.CompileLayout(format, year) })
	if text, isConstant := constantText(format); isConstant {
		if layout, err := layoutOf(text); err == nil && layout.Doubt() != "" {
			c.doubt(c.place(i), "%s", layout.Doubt())
		}
	}
	return format, layoutOf
}

func compileToChar(c *call) *Expression {
	value := c.arg(0)
	if c.count() == 1 && !value.Type.IsTime() {
		return c.asText(value)
	}
	if value.Type.IsNumber() {
		return c.fail(c.place(1), "TO_CHAR takes a format only for a date, and this formats %s; "+
			"shape a number with ROUND, TO_DECIMAL and LPAD", value.Type)
	}
	instant := c.instant(0)
	format, layoutOf := c.layout(1)
	return lift2(stringType, instant, format, func(f *Frame, instant column.Int128, format string) (string, error) {
		layout, err := layoutOf(format)
		if err != nil {
			return "", err
		}
		return f.keep(layout.Append(f.textBuffer(), instant))
	})
}

func compileToDate(c *call) *Expression {
	if c.count() == 1 && c.arg(0).Type.IsTime() {
		return c.instant(0)
	}
	text := c.text(0)
	format, layoutOf := c.layout(1)
	return lift2(datetimeType, text, format, func(_ *Frame, text, format string) (column.Int128, error) {
		layout, err := layoutOf(format)
		if err != nil {
			return column.Int128{}, err
		}
		instant, ok := layout.Parse(text)
		if !ok {
			return instant, fmt.Errorf("%s is not a date in the format %s; "+
				"give TO_DATE the format that it has, or test it with IS_DATE",
				column.Quote(text), column.Quote(layout.String()))
		}
		return instant, nil
	})
}

func compileIsDate(c *call) *Expression {
	text := c.text(0)
	format, layoutOf := c.layout(1)
	return lift2(booleanType, text, format, func(_ *Frame, text, format string) (int64, error) {
		layout, err := layoutOf(format)
		if err != nil {
			return 0, err
		}
		_, ok := layout.Parse(text)
		return truth(ok), nil
	})
}

// textOrNumber returns the first argument of a conversion to a number.
func (c *call) textOrNumber() (e *Expression, isText bool) {
	e = c.arg(0)
	switch {
	case e.Type.Kind == column.String:
		return e, true
	case e.Type.IsTime() || e.Type.Kind == column.Binary:
		c.fail(c.place(0), "%s needs a number or text, and this is %s; write it as digits first, with TO_CHAR", c.name, e.Type)
		return unknown(integerType), false
	}
	return c.anyNumber(0), false
}

// leadingNumber returns the number that text begins with, or zero.
func leadingNumber(text string) column.Number {
	number, _ := column.ScanNumber(trimBlanks(text))
	return number
}

// withoutFraction returns n truncated towards zero.
func withoutFraction(n column.Number) column.Number {
	if n.Exponent < 0 {
		return column.Number{Negative: n.Negative, Whole: n.Whole[:max(len(n.Whole)+n.Exponent, 0)]}
	}
	n.Fraction = n.Fraction[:min(n.Exponent, len(n.Fraction))]
	return n
}

// scaled is Number.Scaled, with a fast path for short numbers that lose nothing.
func scaled(n column.Number, scale int) (digits column.Int128, exact, fits bool) {
	if n.Exponent != 0 || len(n.Fraction) > scale || len(n.Whole)+len(n.Fraction) > 18 {
		return n.Scaled(scale)
	}
	var value int64
	for _, part := range [...]string{n.Whole, n.Fraction} {
		for i := range len(part) {
			value = value*10 + int64(part[i]-'0')
		}
	}
	if n.Negative {
		value = -value
	}
	digits, fits = column.Wide(value).Shift(scale - len(n.Fraction))
	return digits, true, fits && digits.HasDigits(column.MaxPrecision)
}

func toWhole(t column.Type) func(*call) *Expression {
	wider := "TO_DECIMAL or TO_FLOAT"
	if t == integerType {
		wider = "TO_BIGINT"
	}
	return func(c *call) *Expression {
		value, _ := c.textOrNumber()
		lowPrecision := c.LowPrecision
		return liftRow(t, []*Expression{value, c.or(1, c.flag, zero)}, 2, func(_ *Frame, a args) (int64, error) {
			r := halfAway
			if a.whole(1) != 0 {
				r = towardZero
			}
			digits, fits := wholeOf(a.values[0], int(a.row), r, lowPrecision)
			if !fits || !t.Holds(digits) {
				return 0, fmt.Errorf("%s is out of range for %s; use %s", a.values[0].Describe(int(a.row)), t, wider)
			}
			return int64(digits.Lo), nil
		})
	}
}

// wholeOf rounds a row of text or numbers, and reports whether it has few enough digits.
func wholeOf(v *column.Vector, row int, r rounding, lowPrecision bool) (column.Int128, bool) {
	switch v.Type.Kind {
	case column.String:
		number := leadingNumber(v.Strings[row])
		if r == towardZero {
			number = withoutFraction(number)
		}
		digits, _, fits := scaled(number, 0)
		return digits, fits
	case column.Double:
		rounded := r.double(v.Floats[row], 0, lowPrecision)
		return column.Wide(int64(rounded)), rounded >= -1<<63 && rounded < 1<<63
	}
	return r.drop(v.Exact(row), v.Type.Scale), true
}

func compileToFloat(c *call) *Expression {
	value, isText := c.textOrNumber()
	if !isText {
		return c.nearestDouble(value)
	}
	return lift1(doubleType, value, func(_ *Frame, text string) (float64, error) {
		text = trimBlanks(text)
		_, used := column.ScanNumber(text)
		if used == 0 {
			return 0, nil
		}
		x, err := strconv.ParseFloat(text[:used], 64)
		if err != nil {
			return 0, fmt.Errorf("%s is out of range for double, which ends near 1.8e308; keep it as text", column.Quote(text))
		}
		return x, nil
	})
}

func compileToDecimal(c *call) *Expression {
	if c.count() == 1 {
		return c.decimalOfOwnScale()
	}
	value, isText := c.textOrNumber()
	scale := c.setting(1, "scale", 0, column.MaxPrecision)
	t := column.DecimalOf(column.MaxPrecision, scale)
	switch {
	case isText && c.LowPrecision:
		return c.convert(decimalOfText(value, t, true), t.LowPrecision())
	case isText:
		return decimalOfText(value, t, true)
	case c.LowPrecision:
		return c.convert(c.round(halfAway, value, literal(bigintType, int64(scale))), t.LowPrecision())
	case isExact(value.Type):
		carry := int(truth(scale < value.Type.Scale))
		t = column.DecimalOf(value.Type.Digits()-value.Type.Scale+carry+scale, scale)
	}
	return c.convert(value, t)
}

// decimalOfOwnScale compiles TO_DECIMAL without a scale.
func (c *call) decimalOfOwnScale() *Expression {
	if c.LowPrecision {
		return compileToFloat(c)
	}
	value, _ := c.textOrNumber()
	if isExact(value.Type) {
		return c.convert(value, column.DecimalOf(value.Type.Digits(), value.Type.Scale))
	}
	text, t := c.asText(value), column.Quotient(0)
	if written, isConstant := constantText(text); isConstant {
		number := leadingNumber(written)
		t = column.DecimalOf(column.MaxPrecision, max(len(number.Fraction)-number.Exponent, 0))
	}
	return decimalOfText(text, t, false)
}

// decimalOfText reads text as t, a decimal of the greatest precision.
func decimalOfText(text *Expression, t column.Type, mayRound bool) *Expression {
	return lift1(t, text, func(_ *Frame, text string) (column.Int128, error) {
		digits, exact, fits := scaled(leadingNumber(text), t.Scale)
		switch {
		case !fits:
			return digits, fmt.Errorf("%s is out of range for %s; give TO_DECIMAL a smaller scale, or use TO_FLOAT",
				column.Quote(text), t)
		case !exact && !mayRound:
			return digits, fmt.Errorf("%s has more than the %d decimals that TO_DECIMAL keeps without a scale; "+
				"give it one, as in TO_DECIMAL(x, 2)",
				column.Quote(text), t.Scale)
		}
		return digits, nil
	})
}
