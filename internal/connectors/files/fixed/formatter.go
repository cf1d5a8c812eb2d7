package fixed

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// A formatter writes rows as records on one lane.
type formatter struct {
	*target
	coder *coder
	// breaks holds the characters at which a source would end the record.
	breaks                   string
	standard, styled, signed []byte
}

func newFormatter(t *target) *formatter {
	f := &formatter{target: t, coder: t.newCoder()}
	if t.isLines && !t.hasBytes {
		f.breaks = "\r\n"
		if t.isEBCDIC() || t.end == "\u0085" {
			f.breaks += "\u0085"
		}
	}
	return f
}

func (f *formatter) appendRecord(dst []byte, columns []*column.Vector, row int) (_ []byte, fault *operator.RowError) {
	at := 0
	for i, v := range columns {
		s := &f.slots[i]
		if s.from > at {
			dst = f.appendBlanks(dst, s.from-at)
		}
		var err error
		at = s.to
		switch {
		case v.Nulls[row] && f.nulls[i] == nil:
			err = fmt.Errorf("NULL cannot be told from a number in this %s field; "+
				"give it a value, as with IIF(ISNULL(…), 0, …)", s.Storage)
		case v.Nulls[row]:
			dst = append(dst, f.nulls[i]...)
		case s.typ.Kind == column.String:
			dst, err = f.appendAligned(dst, s, v.Strings[row])
		case s.typ.IsNumber():
			f.standard = v.AppendText(f.standard[:0], row)
			if dst, err = f.appendNumber(dst, s, f.standard); errors.Is(err, errTooWide) {
				err = fmt.Errorf("%s does not fit a width of %d; widen the field", v.Text(row), s.Width)
			}
		case s.rules.Layout != nil:
			f.standard = s.rules.Layout.Append(f.standard[:0], v.Instant(row))
			dst, err = f.appendAligned(dst, s, column.View(f.standard))
		default:
			f.standard = v.AppendText(f.standard[:0], row)
			dst, err = f.appendAligned(dst, s, column.View(f.standard))
		}
		if err != nil {
			return nil, &operator.RowError{Row: row, Field: s.name, Err: err}
		}
	}
	return append(f.appendBlanks(dst, f.length-at), f.lineEnd...), nil
}

var errTooWide = errors.New("the number is too wide")

// appendNumber may overwrite standard.
func (f *formatter) appendNumber(dst []byte, s *slot, standard []byte) ([]byte, error) {
	magnitude, negative := bytes.CutPrefix(standard, []byte{'-'})
	if negative && s.Sign == unsigned {
		return nil, fmt.Errorf(`%s is negative, and the field has "sign": "none"; remove that, or correct the value`, standard)
	}
	fits := true
	if s.hasNoPoint() {
		// A decimal in low precision may have outgrown its digits, and have an exponent.
		magnitude = unscaled(magnitude)
		fits = isDigits(magnitude)
	} else if !f.numbers.IsStandard() {
		f.styled = f.numbers.Restyle(f.styled[:0], magnitude)
		magnitude = f.styled
	}
	switch {
	case !fits:
	case s.Storage == asPacked:
		dst, fits = s.appendPacked(dst, magnitude, negative)
	case s.Storage == asBinary:
		dst, fits = s.appendBinary(dst, magnitude, negative)
	default:
		f.signed = s.appendSigned(f.signed[:0], magnitude, negative)
		return f.appendAligned(dst, s, column.View(f.signed))
	}
	if !fits {
		return nil, errTooWide
	}
	return dst, nil
}

// appendAligned encodes a text, and pads it to the slot's width.
func (f *formatter) appendAligned(dst []byte, s *slot, text string) ([]byte, error) {
	isString := s.typ.Kind == column.String
	start := len(dst)
	if isString && s.rules.Truncate {
		text = column.Truncate(text, s.Width)
	}
	if !s.typ.IsNumber() && f.hasBreak(text) {
		return nil, fmt.Errorf("%s has a line break, which would end the record; replace it, as with REPLACECHR",
			column.Quote(text))
	}
	dst, size, ok := f.coder.encode(dst, text)
	for ok && size > s.Width && isString && s.rules.Truncate {
		// A character takes at most four bytes, so this many must go.
		text = column.Truncate(text, utf8.RuneCountInString(text)-(size-s.Width+3)/4)
		dst, size, ok = f.coder.encode(dst[:start], text)
	}
	switch {
	case !ok:
		return nil, fmt.Errorf("%s has a character that %s cannot hold; replace it, or write UTF-8", column.Quote(text), f.Name)
	case size > s.Width:
		advice := "widen the field"
		if isString {
			advice += ", or set truncateStrings in the session"
		}
		return nil, fmt.Errorf("%s takes %d %s, and the width is %d; %s", column.Quote(text), size, f.unit(), s.Width, advice)
	}
	end := len(dst)
	dst = f.appendBlanks(dst, s.Width-size)
	if s.isRight() {
		copy(dst[len(dst)-(end-start):], dst[start:end])
		f.appendBlanks(dst[:start], s.Width-size)
	}
	return dst, nil
}

func (f *formatter) hasBreak(text string) bool {
	for _, r := range f.breaks {
		if strings.ContainsRune(text, r) {
			return true
		}
	}
	return false
}
