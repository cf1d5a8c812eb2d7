package sqlite

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// encoder hands SQLite each value in the form that its column will keep, so that
// no affinity has anything left to change.
func (s *sqlite) encoder(c operator.TargetColumn, declared string) dialect.Encoder {
	t, stored := c.Type, storage{declared: declared, affinity: affinityOf(declared)}
	readAs, stated := s.FieldType(declared)
	isBareNumber := !stated && !strings.EqualFold(declared, "ANY")
	stored.holdsNumbers = readAs.IsNumber() || readAs.Kind == column.Boolean || isBareNumber
	isDecimalText := stored.affinity == textAffinity && readAs.Kind == column.Decimal
	switch {
	case t.Kind == column.Binary:
		return encodeBinary
	case isDecimalText && (t.IsWhole() || t.Kind == column.Decimal) && t.Scale != readAs.Scale:
		return func(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
			return store.Text(store.Keep(withScale(v.AppendText(store.Buffer(), row), t.Scale, readAs.Scale))), nil
		}
	case isDecimalText && (t.Kind == column.String || t.Kind == column.Double):
		return decimalTextEncoder(readAs.Scale)
	case t.IsWhole(), t.Kind == column.Boolean:
		return stored.encodeWhole
	case t.Kind == column.String:
		return func(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
			return stored.text(v.Strings[row], store)
		}
	case t.IsTime() && c.Rules.Layout != nil:
		return func(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
			return stored.text(store.Keep(c.Rules.Layout.Append(store.Buffer(), v.Instant(row))), store)
		}
	case t.IsTime(), stored.affinity == textAffinity, stored.affinity == noAffinity && t.Size > column.FloatDigits:
		return encodeText
	case t.Kind == column.Decimal && t.Size <= column.FloatDigits && t.Scale == 0:
		return stored.encodeWhole
	case t.Kind == column.Decimal && t.Size <= column.FloatDigits, !dialect.IsDecimal(t):
		return encodeFloat
	}
	return stored.encodeDecimal
}

// decimalTextEncoder is withScale for strings and doubles. A text that is no plain number stays as it is.
func decimalTextEncoder(scale int) dialect.Encoder {
	return func(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
		text := v.AppendText(store.Buffer(), row)
		written := column.View(text)
		n, used := column.ScanNumber(written)
		isNumber := used == len(text) && n.Whole != ""
		if isNumber && !strings.ContainsAny(written, "eE") && !dialect.IsCode(written, n) {
			text = withScale(bytes.TrimSuffix(text, []byte(".")), len(n.Fraction), scale)
		}
		return store.Text(store.Keep(text)), nil
	}
}

// withScale gives a number's text a column's decimals, so that equal values are equal texts. Only zeros are cut.
func withScale(text []byte, scale, wanted int) []byte {
	if scale == 0 {
		text = append(text, '.')
	}
	for ; scale < wanted; scale++ {
		text = append(text, '0')
	}
	for ; scale > wanted && text[len(text)-1] == '0'; scale-- {
		text = text[:len(text)-1]
	}
	return bytes.TrimSuffix(text, []byte("."))
}

func encodeText(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
	return store.Text(store.Keep(v.AppendText(store.Buffer(), row))), nil
}

func encodeFloat(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
	return store.Float(v.Float(row)), nil
}

func encodeBinary(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
	return store.Blob(v.Strings[row]), nil
}

// A storage is a column of a table, as far as that decides what becomes of a value.
type storage struct {
	declared string
	affinity affinity
	// holdsNumbers is unset for a column such as STRING, whose affinity is numeric by default.
	holdsNumbers bool
}

func (s storage) encodeWhole(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
	const largestExact = 1 << 53
	if n := v.Ints[row]; s.affinity != realAffinity || -largestExact <= n && n <= largestExact {
		return store.Int(n), nil
	}
	return s.number(v.Text(row), store)
}

func (s storage) encodeDecimal(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
	return s.number(store.Keep(v.AppendText(store.Buffer(), row)), store)
}

// number returns a number as the column stores it, unless that would lose digits.
func (s storage) number(text string, store *dialect.Store) (driver.Value, error) {
	n, _ := column.ScanNumber(text)
	if s.affinity != realAffinity {
		if digits, exact, fits := n.Scaled(0); exact && fits {
			if whole, narrow := digits.Int64(); narrow {
				return store.Int(whole), nil
			}
		}
	}
	f, _ := strconv.ParseFloat(text, 64) // Out of range is infinite, which is caught below.
	if n.Exponent == 0 && len(n.Whole)+len(n.Fraction) <= column.FloatDigits {
		return store.Float(f), nil
	}
	if stored := string(column.AppendDouble(nil, f)); math.IsInf(f, 0) || dialect.CompareNumbers(text, stored) != 0 {
		return nil, s.changes(text, stored, "round the value to 15 digits")
	}
	return store.Float(f), nil
}

// text passes a text on, unless the column would take it for a number. Then it
// must be that number and nothing more: a code such as 007 is refused.
func (s storage) text(text string, store *dialect.Store) (driver.Value, error) {
	if s.affinity == textAffinity || s.affinity == noAffinity {
		return store.Text(text), nil
	}
	trimmed := strings.Trim(text, " \t\n\v\f\r")
	n, used := column.ScanNumber(trimmed)
	if used == 0 || used < len(trimmed) {
		return store.Text(text), nil
	}
	value, err := s.number(trimmed, store)
	isCode := dialect.IsCode(trimmed, n)
	if err != nil || s.holdsNumbers && !isCode {
		return value, err
	}
	if stored := dialect.AsText(value); stored != text {
		return nil, s.changes(text, stored, "give the field a numeric type if it is a number")
	}
	return value, nil
}

func (s storage) changes(text, stored, cure string) error {
	return fmt.Errorf("a column declared %s would store %s as %s; declare the column TEXT, or %s",
		s.declared, column.Quote(text), stored, cure)
}

// Collations that let a bound value compare by value with a text in another form.
const (
	numberCollation = "riffle_number"
	timeCollation   = "riffle_time"
)

// The placeholders of values that compare by value.
const (
	boundNumber  = "CAST(? AS NUMERIC)"
	boundDecimal = "CAST(? AS TEXT) COLLATE " + numberCollation
	boundTime    = "? COLLATE " + timeCollation
)

func (syntax) Bind(v *column.Vector, _ int) (string, driver.Value, error) {
	placeholder, value := bind(v)
	return placeholder, value, nil
}

// bind makes a value compare by value with whatever the target stores. The cast of
// a number changes nothing in it, but has SQLite read a decimal stored as text as
// a number too. One moment has many texts, which are equal only under the collation.
func bind(v *column.Vector) (string, driver.Value) {
	switch t := v.Type; {
	case v.Nulls[0]:
		return "?", nil
	case t.Kind == column.Binary:
		return "?", []byte(v.Strings[0])
	case t.Kind == column.Boolean:
		return "?", v.Ints[0]
	case t.IsWhole():
		return boundNumber, v.Ints[0]
	case t.Kind == column.Decimal && dialect.SignificantDigits(v.Text(0)) > column.FloatDigits:
		return boundDecimal, v.Text(0)
	case t.Kind == column.Decimal && t.Scale == 0:
		if whole, narrow := v.Exact(0).Int64(); narrow {
			return boundNumber, whole
		}
		return boundNumber, v.Float(0)
	case t.IsNumber():
		return boundNumber, v.Float(0)
	case t.IsTime():
		return boundTime, v.Text(0)
	}
	return "?", v.Text(0)
}

func compareTimes(a, b string) int {
	dayA, clockA := splitTime(a)
	dayB, clockB := splitTime(b)
	return cmp.Or(strings.Compare(dayA, dayB), strings.Compare(clockA, clockB))
}

// splitTime leaves out what may differ between texts of one moment: a T or a blank
// before the clock, and the zeros that end it.
func splitTime(text string) (day, clock string) {
	const at = len("2024-01-31")
	if len(text) <= at || text[at] != ' ' && text[at] != 'T' {
		return text, ""
	}
	return text[:at], strings.TrimRight(text[at+1:], "0:.")
}
