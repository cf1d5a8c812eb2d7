package column

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Fault says why a value does not fit a type.
type Fault uint8

// The faults.
const (
	Malformed  Fault = iota + 1 // it is not written as that type is
	OutOfRange                  // it is too large
	TooLong                     // it has too many characters
	Inexact                     // it has a fraction, or a time of day, that would be lost
	TooPrecise                  // it has digits that a double would lose
)

// ValueError reports a value that does not fit a type.
type ValueError struct {
	Text   string
	Type   Type
	Fault  Fault
	Layout *Layout
}

func (e *ValueError) Error() string {
	text := Quote(e.Text)
	switch {
	case e.Fault == TooLong:
		n := utf8.RuneCountInString(e.Text)
		return fmt.Sprintf("%s has %d characters, too many for %s; declare string(%d), or set truncateStrings in the session",
			text, n, e.Type, n)
	case e.Fault == OutOfRange:
		return fmt.Sprintf("%s is out of range for %s; declare %s", text, e.Type, widerThan(e.Type))
	case e.Fault == TooPrecise:
		return fmt.Sprintf("%s has more digits than a double holds; "+
			"use bigint or decimal(p,s) in place of the double, or round this value with TO_FLOAT", text)
	case e.Fault == Inexact && e.Type.Kind == Date:
		return fmt.Sprintf("%s has a time of day, which a date cannot hold; declare datetime", text)
	case e.Fault == Inexact:
		return fmt.Sprintf("%s has a fraction, which %s cannot hold; declare decimal(p,s) or double", text, e.Type)
	case e.Layout != nil:
		return fmt.Sprintf("%s is not a valid %s in the format %q", text, e.Type, e.Layout)
	}
	return fmt.Sprintf("%s is not a valid %s", text, e.Type)
}

func widerThan(t Type) string {
	switch {
	case t.Kind == Integer:
		return "bigint"
	case t.Kind == Bigint:
		return "decimal(38,0)"
	case t.Kind == Decimal && t.Size < MaxPrecision:
		return fmt.Sprintf("more digits, up to decimal(38,%d)", t.Scale)
	case t.Kind == Decimal:
		return "double, or a smaller scale"
	}
	return "string"
}

// Rules are the choices that converting a value leaves open.
type Rules struct {
	// Layout is the format of dates as text; nil is the standard form.
	Layout *Layout
	// Truncate cuts a string that is too long, which is otherwise an error.
	Truncate bool
	// KeepDigits makes it an error to lose digits on the way into a double, which is otherwise the nearest one.
	// Only the decimals of a text are still rounded.
	KeepDigits bool
}

// ParseAll sets v to the values written in texts, a string vector. A row that
// does not fit becomes NULL, and is given to fail.
func (v *Vector) ParseAll(texts *Vector, rules Rules, arena *Arena, fail func(row int, err *ValueError)) {
	v.Resize(texts.Len())
	copy(v.Nulls, texts.Nulls)
	general := func(i int) {
		if err := v.Parse(i, texts.Strings[i], rules, arena); err != nil {
			fail(i, err)
		}
	}
	nulls, ints := v.Nulls, v.Ints
	switch t := v.Type; {
	case t.IsNumber() && t.Storage() == InInts:
		limit := plainLimit(t)
		for i, usual := 0, t.Scale < 7; i < len(ints); i++ {
			if usual {
				taken := parseUsual(ints[i:], texts.Strings[i:], nulls[i:], t.Scale, limit)
				// A column that is not written that way is not tried again.
				usual = taken > 0 || i == 0
				i += taken
				if i == len(ints) {
					break
				}
			}
			if n, ok := parsePlain(texts.Strings[i], t.Scale); ok && n < limit && n > -limit {
				ints[i] = n
			} else if !nulls[i] {
				general(i)
			}
		}
	case t.Kind == Date && rules.Layout == nil:
		for i, text := range texts.Strings {
			if day, ok := parseISODate(text); ok {
				ints[i] = day
			} else if !nulls[i] {
				general(i)
			}
		}
	default:
		for i, null := range nulls {
			if !null {
				general(i)
			}
		}
	}
}

// plainLimit returns a magnitude below which every number is in t's range.
func plainLimit(t Type) int64 {
	if t.Kind == Integer {
		return 1 << 31
	}
	return int64(powersOfTen[min(t.Digits(), narrowPrecision)].Lo)
}

// Parse sets row i from text, or makes it NULL and says why it cannot. A string
// shares text; a binary value is kept in arena.
func (v *Vector) Parse(i int, text string, rules Rules, arena *Arena) *ValueError {
	var fault Fault
	switch v.Type.Kind {
	case String:
		v.Strings[i], fault = fitString(text, v.Type.Size, rules.Truncate)
	case Integer, Bigint, Decimal:
		fault = v.parseExact(i, text)
	case Double:
		v.Floats[i], fault = parseDouble(text, rules.KeepDigits)
	case Date, Datetime:
		fault = v.parseTime(i, text, rules.Layout)
	case Boolean:
		v.Ints[i], fault = parseBoolean(text)
	case Binary:
		decoded, err := hex.AppendDecode(arena.Buffer(), Bytes(text))
		v.Strings[i] = arena.Keep(decoded)
		if err != nil {
			fault = Malformed
		}
	case Untyped:
		v.Nulls[i] = true
		return nil
	}
	v.Nulls[i] = fault != 0
	if fault == 0 {
		return nil
	}
	err := &ValueError{Text: strings.Clone(text), Type: v.Type, Fault: fault}
	if v.Type.IsTime() {
		err.Layout = rules.Layout
	}
	return err
}

func fitString(text string, size int, truncate bool) (string, Fault) {
	if size == 0 {
		return text, 0
	}
	short := Truncate(text, size)
	if len(short) < len(text) && !truncate {
		return "", TooLong
	}
	return short, 0
}

func (v *Vector) parseExact(i int, text string) Fault {
	if n, ok := parsePlain(text, v.Type.Scale); ok && v.Type.Holds(Wide(n)) {
		v.SetExact(i, Wide(n))
		return 0
	}
	number, used := ScanNumber(text)
	if used == 0 || used < len(text) {
		return Malformed
	}
	digits, exact, fits := number.Scaled(v.Type.Scale)
	switch {
	case !fits || !v.Type.Holds(digits):
		return OutOfRange
	case !exact && v.Type.IsWhole():
		return Inexact
	}
	v.SetExact(i, digits)
	return 0
}

func parseDouble(text string, keepDigits bool) (float64, Fault) {
	if _, used := ScanNumber(text); used == 0 || used < len(text) {
		return 0, Malformed
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, OutOfRange
	}
	if keepDigits && math.Abs(f) >= wholeLimit && losesWholeDigits(text, f) {
		return 0, TooPrecise
	}
	return f, 0
}

// losesWholeDigits reports a number without an exponent whose digits before the point are not those of its nearest
// double f, written in full or as briefly as can be.
func losesWholeDigits(text string, f float64) bool {
	if strings.ContainsAny(text, "eE") {
		return false
	}
	number, _ := ScanNumber(text)
	whole, size := strings.TrimLeft(number.Whole, "0"), math.Abs(f)
	return whole != strconv.FormatFloat(size, 'f', -1, 64) && whole != strconv.FormatFloat(size, 'f', 0, 64)
}

func parseBoolean(text string) (int64, Fault) {
	for i, word := range [...]string{"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"} {
		if strings.EqualFold(text, word) {
			return int64(i % 2), 0
		}
	}
	return 0, Malformed
}

func (v *Vector) parseTime(i int, text string, layout *Layout) Fault {
	parse := parseInstant
	if layout != nil {
		parse = layout.Parse
	}
	instant, ok := parse(text)
	day, seconds := SplitDay(instant)
	switch {
	case !ok:
		return Malformed
	case v.Type.Kind == Datetime:
		v.Wides[i] = instant
	case seconds != 0 || instant.Lo != 0:
		return Inexact
	default:
		v.Ints[i] = day
	}
	return 0
}

// parseISODate reads exactly YYYY-MM-DD, checking its eight digits at once.
func parseISODate(text string) (int64, bool) {
	if len(text) != 10 || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	head := binary.LittleEndian.Uint64(Bytes(text))
	digits := (head&0xffffffff | head>>40&0xffff<<32 | uint64(text[8])<<48 | uint64(text[9])<<56) ^ asciiZeros
	if notDigits(digits) != 0 {
		return 0, false
	}
	pairs := digits*10 + digits>>8
	return DayOf(int(pairs&0xff*100+pairs>>16&0xff), int(pairs>>32&0xff), int(pairs>>48&0xff))
}

// plainDateLayouts are the ways to write a date that can mean only one thing.
var plainDateLayouts = func() (layouts []*Layout) {
	for _, format := range []string{
		"YYYY-MM-DD", "YYYY/MM/DD", "YYYY.MM.DD", "DD MON YYYY", "DD-MON-YYYY", "DD MONTH YYYY",
		"MON DD, YYYY", "MONTH DD, YYYY", "MON DD YYYY", "MONTH DD YYYY",
	} {
		layouts = append(layouts, FixedLayout(format))
	}
	return layouts
}()

// parseInstant reads an unambiguous date, then optionally a blank or T and a time.
func parseInstant(text string) (Int128, bool) {
	var clock Int128
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		gap := strings.LastIndexAny(text[:colon], " T")
		var ok bool
		clock, ok = parseClock(text[gap+1:])
		if !ok || gap < 0 {
			return Int128{}, false
		}
		text = text[:gap]
	}
	if day, ok := parseISODate(text); ok {
		return Midnight(day).Add(clock)
	}
	for _, layout := range plainDateLayouts {
		if midnight, ok := layout.Parse(text); ok {
			return midnight.Add(clock)
		}
	}
	return Int128{}, false
}

// parseClock reads H:MM, with optional seconds and a fraction of up to nine digits.
func parseClock(text string) (clock Int128, ok bool) {
	at, read := 0, 0
	for _, unit := range [...]struct{ seconds, limit int64 }{{3600, 24}, {60, 60}, {1, 60}} {
		if read > 0 {
			if at == len(text) || text[at] != ':' {
				break
			}
			at++
		}
		digits := scanDigits(text, &at)
		n, ok := parsePlain(digits, 0)
		if !ok || n >= unit.limit || len(digits) > 2 || read > 0 && len(digits) < 2 {
			return Int128{}, false
		}
		clock.Hi += n * unit.seconds
		read++
	}
	if read == 3 && at < len(text) && text[at] == '.' {
		at++
		digits := scanDigits(text, &at)
		n, ok := parsePlain(digits, 0)
		if !ok || len(digits) > 9 {
			return Int128{}, false
		}
		clock.Lo = uint64(n) * powersOfTen[9-len(digits)].Lo
	}
	return clock, at == len(text)
}
