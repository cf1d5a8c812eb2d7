package database

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// encoder hands SQLite each value in the form that its column will keep, so that
// no affinity has anything left to change.
func (s *sqlite) encoder(c operator.TargetColumn, declared string) encoder {
	t, stored := c.Type, storage{declared: declared, affinity: affinityOf(declared)}
	readAs, stated := s.fieldType(declared)
	stored.holdsNumbers = readAs.IsNumber() || readAs.Kind == column.Boolean || !stated
	switch {
	case t.Kind == column.Binary:
		return encodeBinary
	case t.IsWhole(), t.Kind == column.Boolean:
		return stored.encodeWhole
	case t.Kind == column.String:
		return func(v *column.Vector, row int, _ *column.Arena) (driver.Value, error) {
			return stored.text(v.Strings[row])
		}
	case t.IsTime() && c.Rules.Layout != nil:
		return func(v *column.Vector, row int, arena *column.Arena) (driver.Value, error) {
			return stored.text(arena.Keep(c.Rules.Layout.Append(arena.Spare(), v.Instant(row))))
		}
	case t.IsTime(), stored.affinity == textAffinity, stored.affinity == noAffinity && t.Size > column.FloatDigits:
		return encodeText
	case t.Kind == column.Decimal && t.Size <= column.FloatDigits && t.Scale == 0:
		return stored.encodeWhole
	case t.Kind == column.Decimal && t.Size <= column.FloatDigits, !isDecimal(t):
		return encodeFloat
	}
	return stored.encodeDecimal
}

func encodeText(v *column.Vector, row int, arena *column.Arena) (driver.Value, error) {
	return arena.Keep(v.AppendText(arena.Spare(), row)), nil
}

func encodeFloat(v *column.Vector, row int, _ *column.Arena) (driver.Value, error) {
	return v.Float(row), nil
}

func encodeBinary(v *column.Vector, row int, _ *column.Arena) (driver.Value, error) {
	return blob(v.Strings[row]), nil
}

// blob is never nil, which the driver would take for NULL.
func blob(value string) []byte {
	if value == "" {
		return []byte{}
	}
	return column.Bytes(value)
}

// A storage is a column of a table, as far as that decides what becomes of a value.
type storage struct {
	declared string
	affinity affinity
	// holdsNumbers is unset for a column such as STRING, whose affinity is numeric by default.
	holdsNumbers bool
}

func (s storage) encodeWhole(v *column.Vector, row int, _ *column.Arena) (driver.Value, error) {
	const largestExact = 1 << 53
	if n := v.Ints[row]; s.affinity != realAffinity || -largestExact <= n && n <= largestExact {
		return n, nil
	}
	return s.number(v.Text(row))
}

func (s storage) encodeDecimal(v *column.Vector, row int, arena *column.Arena) (driver.Value, error) {
	return s.number(arena.Keep(v.AppendText(arena.Spare(), row)))
}

// number returns a number as the column stores it, unless that would lose digits.
func (s storage) number(text string) (driver.Value, error) {
	n, _ := column.ScanNumber(text)
	if s.affinity != realAffinity {
		if digits, exact, fits := n.Scaled(0); exact && fits {
			if whole, narrow := digits.Int64(); narrow {
				return whole, nil
			}
		}
	}
	f, _ := strconv.ParseFloat(text, 64) // Out of range is infinite, which is caught below.
	if n.Exponent == 0 && len(n.Whole)+len(n.Fraction) <= column.FloatDigits {
		return f, nil
	}
	if stored := string(column.AppendDouble(nil, f)); math.IsInf(f, 0) || compareNumbers(text, stored) != 0 {
		return nil, s.changes(text, stored, "round the value to 15 digits")
	}
	return f, nil
}

// text passes a text on, unless the column would take it for a number. Then it
// must be that number and nothing more: a code such as 007 is refused.
func (s storage) text(text string) (driver.Value, error) {
	if s.affinity == textAffinity || s.affinity == noAffinity {
		return text, nil
	}
	trimmed := strings.Trim(text, " \t\n\v\f\r")
	n, used := column.ScanNumber(trimmed)
	if used == 0 || used < len(trimmed) {
		return text, nil
	}
	value, err := s.number(trimmed)
	isCode := trimmed[0] == '+' || len(n.Whole) > 1 && n.Whole[0] == '0'
	if err != nil || s.holdsNumbers && !isCode {
		return value, err
	}
	if stored := asText(value); stored != text {
		return nil, s.changes(text, stored, "give the field a numeric type if it is a number")
	}
	return value, nil
}

func (s storage) changes(text, stored, cure string) error {
	return fmt.Errorf("a column declared %s would store %s as %s; declare the column TEXT, or %s", s.declared, column.Quote(text), stored, cure)
}

// Collations that let a bound value compare by value with a text in another form.
const (
	numberCollation = "riffle_number"
	timeCollation   = "riffle_time"
	midnight        = " 00:00:00"
)

// bind makes a value compare by value with whatever the target stores. The cast of
// a number changes nothing in it, but has SQLite read a decimal stored as text as
// a number too. A date and the datetime of its midnight are different texts, and
// equal only under the collation.
func (sqliteSyntax) bind(v *column.Vector) (string, driver.Value) {
	const asNumber = "CAST(? AS NUMERIC)"
	switch t := v.Type; {
	case v.Nulls[0]:
		return "?", nil
	case t.Kind == column.Binary:
		return "?", blob(v.Strings[0])
	case t.Kind == column.Boolean:
		return "?", v.Ints[0]
	case t.IsWhole():
		return asNumber, v.Ints[0]
	case t.Kind == column.Decimal && len(significant(v.Text(0)).digits) > column.FloatDigits:
		return "CAST(? AS TEXT) COLLATE " + numberCollation, v.Text(0)
	case t.Kind == column.Decimal && t.Scale == 0:
		if whole, narrow := v.Exact(0).Int64(); narrow {
			return asNumber, whole
		}
		return asNumber, v.Float(0)
	case t.IsNumber():
		return asNumber, v.Float(0)
	case t.Kind == column.Date, t.Kind == column.Datetime && strings.HasSuffix(v.Text(0), midnight):
		return "? COLLATE " + timeCollation, v.Text(0)
	}
	return "?", v.Text(0)
}

func compareTimes(a, b string) int {
	return strings.Compare(strings.TrimSuffix(a, midnight), strings.TrimSuffix(b, midnight))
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

// compareNumbers orders the texts of two numbers exactly.
func compareNumbers(a, b string) int {
	x, y := significant(a), significant(b)
	return cmp.Or(cmp.Compare(x.sign, y.sign), x.sign*cmp.Or(cmp.Compare(x.point, y.point), strings.Compare(x.digits, y.digits)))
}
