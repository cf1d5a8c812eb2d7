package server

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A Formatter appends a value that is not NULL as the text that its column takes,
// or says why the column would change it. For a column of Bytes it appends those.
//
// Servers refuse what is out of range, but round, cut and guess in silence.
type Formatter func(dst []byte, v *column.Vector, row int) ([]byte, error)

// A check is given a value's text, which follows dst in its buffer. It returns dst
// with the text that is to be sent.
type check func(dst []byte, text string) ([]byte, error)

// NewFormatter returns what writes field f to a column of type t.
func NewFormatter(f operator.TargetColumn, t Type) Formatter {
	from := f.Type
	write := func(v *column.Vector, dst []byte, row int) []byte { return v.AppendText(dst, row) }
	switch {
	case from.IsTime() && (t.Class == Day || t.Class == Moment):
		return t.appendTime
	case from.IsTime() && f.Rules.Layout != nil:
		write = func(v *column.Vector, dst []byte, row int) []byte { return f.Rules.Layout.Append(dst, v.Instant(row)) }
	case from.Kind == column.Boolean && (t.Class == Exact || t.Class == Float):
		write = func(v *column.Vector, dst []byte, row int) []byte { return append(dst, '0'+byte(v.Ints[row])) }
	case from.Kind == column.Binary && t.Class == Bytes:
		write = func(v *column.Vector, dst []byte, row int) []byte { return append(dst, v.Strings[row]...) }
	}
	checked := t.checkFor(from)
	return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
		start := len(dst)
		dst = write(v, dst, row)
		if checked == nil {
			return dst, nil
		}
		return checked(dst[:start], column.View(dst[start:]))
	}
}

// checkFor returns nil if the column can change no value of that type.
func (t Type) checkFor(from column.Type) check {
	exact := from.IsWhole() || from.Kind == column.Decimal
	switch t.Class {
	case Text:
		if t.Size > 0 {
			return t.checkLength
		}
	case Bytes:
		if t.Size > 0 {
			return t.checkPadding
		}
	case Exact:
		if !exact || from.Scale > t.Scale {
			return t.checkExact
		}
	case Float:
		fitsDouble := from == column.Of(column.Double) || exact && from.Digits() <= column.FloatDigits
		if t.Size < 64 || t.Scale != AnyScale || !fitsDouble {
			return t.checkFloat
		}
	case Day, Moment:
		return t.checkTime
	case Clock:
		return t.checkClock
	}
	return nil
}

func unchanged(dst []byte, text string) ([]byte, error) { return dst[:len(dst)+len(text)], nil }

func (t Type) would(harm, text, cure string) ([]byte, error) {
	return nil, fmt.Errorf("a column declared %s would %s %s; %s", t.Declared, harm, column.Quote(text), cure)
}

func (t Type) checkLength(dst []byte, text string) ([]byte, error) {
	if len(text) > t.Size && utf8.RuneCountInString(text) > t.Size {
		const cure = "widen the column, or give the target's field the type string(%d) and set truncateStrings"
		return t.would("cut", text, fmt.Sprintf(cure, t.Size))
	}
	return unchanged(dst, text)
}

func (t Type) checkPadding(dst []byte, text string) ([]byte, error) {
	if len(text) < t.Size {
		return nil, fmt.Errorf("a column declared %s would add zeros to a value of %d bytes; declare the column VARBINARY",
			t.Declared, len(text))
	}
	return unchanged(dst, text)
}

// number takes a text apart, and refuses a code such as 007, and a number that would be rounded.
func (t Type) number(text string) (n column.Number, err error) {
	n, used := column.ScanNumber(text)
	switch {
	case used == 0 || used < len(text):
		err = fmt.Errorf("%s is not a number, which a column declared %s needs; convert it in an expression",
			column.Quote(text), t.Declared)
	case dialect.IsCode(text, n):
		_, err = t.would("drop the start of", text,
			"declare the column as text, or give the field a numeric type if it is a number")
	case t.Scale != AnyScale && len(n.Fraction)-n.Exponent > t.Scale && dialect.Decimals(text) > t.Scale:
		_, err = t.would("round", text,
			"give the column more decimals, or give the target's field the column's type to have it rounded")
	}
	return n, err
}

func (t Type) checkExact(dst []byte, text string) ([]byte, error) {
	n, err := t.number(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	// A column of integers takes neither 12.0 nor 1.2e1.
	if t.Scale == 0 {
		if digits, _, fits := n.Scaled(0); fits {
			return column.AppendDecimal(dst, digits, 0), nil
		}
	}
	return unchanged(dst, text)
}

func (t Type) checkFloat(dst []byte, text string) ([]byte, error) {
	number := strings.TrimSpace(text)
	if _, err := t.number(number); err != nil {
		return nil, err
	}
	var room [32]byte
	f, _ := strconv.ParseFloat(number, t.Size) // Out of range is infinite, which is no number's text.
	stored := strconv.AppendFloat(room[:0], f, 'g', -1, t.Size)
	if dialect.CompareNumbers(number, column.View(stored)) != 0 {
		return t.would("round", text, "declare the column as a decimal or a double, or round the value in an expression")
	}
	return unchanged(dst, text)
}

// appendTime writes a date or a datetime.
func (t Type) appendTime(dst []byte, v *column.Vector, row int) ([]byte, error) {
	if t.Zone != nil {
		if err := t.Zone.checkWritten(v, row); err != nil {
			return nil, err
		}
	}
	if v.Type.Kind == column.Date {
		return v.AppendText(dst, row), nil
	}
	instant := v.Wides[row]
	if t.Class == Day {
		day, _ := column.SplitDay(instant)
		if instant != column.Midnight(day) {
			return t.would("drop the time of", v.Text(row), "give the target's field the type date to have it dropped")
		}
		return column.AppendDate(dst, day), nil
	}
	if !keepsFraction(instant, t.Scale) {
		unit := [...]string{"SS", "MS", "US"}[t.Scale/3]
		return t.would("round", v.Text(row),
			fmt.Sprintf("cut it first with TRUNC(x, '%s'), or write it to a column of text", unit))
	}
	return v.AppendText(dst, row), nil
}

func keepsFraction(instant column.Int128, scale int) bool {
	return instant.Lo == 0 || instant.Lo%column.Pow10(9-scale).Lo == 0
}

var offset = regexp.MustCompile(`:\d\d(?:\.\d+)?( ?(?:Z|[+-]\d\d(?::?\d\d)?))$`)

// checkTime reads a text as Riffle does, because a server would guess at its form.
func (t Type) checkTime(dst []byte, text string) ([]byte, error) {
	var nulls [1]bool
	var wides [1]column.Int128
	v := column.Vector{Type: column.Of(column.Datetime), Nulls: nulls[:], Wides: wides[:]}
	trimmed, zone := strings.TrimSpace(text), ""
	if t.Zoned {
		if found := offset.FindStringSubmatchIndex(trimmed); found != nil {
			trimmed, zone = trimmed[:found[2]], strings.Clone(trimmed[found[2]:])
			t.Zone = nil
		}
	}
	if v.Parse(0, trimmed, column.Rules{}, nil) != nil {
		return nil, fmt.Errorf("%s is not a date as in 2024-01-31 10:00:00, which a column declared %s needs; "+
			"give the source's field the type date or datetime, with its format", column.Quote(text), t.Declared)
	}
	dst, err := t.appendTime(dst, &v, 0)
	return append(dst, zone...), err
}

var leadingDate = regexp.MustCompile(`^\s*\d{4}-\d\d-\d\d`)

func (t Type) checkClock(dst []byte, text string) ([]byte, error) {
	if leadingDate.MatchString(text) {
		return t.would("drop the date of", text, `give the target's field a format such as "HH24:MI:SS" to have it dropped`)
	}
	_, fraction, _ := strings.Cut(text[strings.LastIndexByte(text, ':')+1:], ".")
	digits := fraction[:len(fraction)-len(strings.TrimLeft(fraction, "0123456789"))]
	if len(strings.TrimRight(digits, "0")) > t.Scale {
		return t.would("round", text, "write fewer decimals")
	}
	return unchanged(dst, text)
}

// CheckParameter refuses a value that a server would round when it is bound.
func CheckParameter(v *column.Vector) error {
	if v.Type.Kind == column.Datetime && !v.Nulls[0] && !keepsFraction(v.Wides[0], Microseconds) {
		return errors.New("the server would round it to microseconds; give it at most six decimals")
	}
	return nil
}
