package column

import (
	"fmt"
	"strings"
)

// Layout is a compiled date format, such as "DD.MM.YYYY HH24:MI".
type Layout struct {
	source      string
	pieces      []layoutPiece
	currentYear int
}

// A layoutPiece is a token, or else literal text.
type layoutPiece struct {
	token   *layoutToken
	literal string
}

// A datePart is one of the values that a layout reads or writes.
type datePart uint8

const (
	partYear datePart = iota
	partWindowedYear
	partMonth
	partDay
	partDayOfYear
	partWeekday
	partHour12
	partHour
	partHalf
	partMinute
	partSecond
	partSecondOfDay
	partFraction
	partJulian
	partQuarter
	partWeekOfMonth
	partWeekOfYear
	partCount
)

// A layoutToken writes a part in so many digits, or else as one of names, which
// count from 1.
type layoutToken struct {
	text   string
	part   datePart
	digits int
	names  []string
}

// julianEpoch is the day number that token J gives 1970-01-01.
const julianEpoch = 2440588

var (
	monthNames = strings.Fields("January February March April May June July August September October November December")
	dayNames   = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

func abbreviated(names []string) []string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = name[:3]
	}
	return short
}

// layoutTokens lists longer spellings before those that they begin with.
var layoutTokens = []layoutToken{
	{"YYYY", partYear, 4, nil}, {"YYY", partYear, 3, nil}, {"YY", partYear, 2, nil}, {"Y", partYear, 1, nil},
	{"RR", partWindowedYear, 2, nil},
	{"MONTH", partMonth, 0, monthNames}, {"MON", partMonth, 0, abbreviated(monthNames)}, {"MM", partMonth, 2, nil},
	{"DDD", partDayOfYear, 3, nil}, {"DD", partDay, 2, nil},
	{"DAY", partWeekday, 0, dayNames}, {"DY", partWeekday, 0, abbreviated(dayNames)}, {"D", partWeekday, 1, nil},
	{"HH24", partHour, 2, nil}, {"HH12", partHour12, 2, nil}, {"HH", partHour12, 2, nil},
	{"AM", partHalf, 0, []string{"AM", "PM"}}, {"PM", partHalf, 0, []string{"AM", "PM"}},
	{"A.M.", partHalf, 0, []string{"A.M.", "P.M."}}, {"P.M.", partHalf, 0, []string{"A.M.", "P.M."}},
	{"MI", partMinute, 2, nil}, {"SSSSS", partSecondOfDay, 5, nil}, {"SS", partSecond, 2, nil},
	{"MS", partFraction, 3, nil}, {"US", partFraction, 6, nil}, {"NS", partFraction, 9, nil},
	{"J", partJulian, 7, nil}, {"Q", partQuarter, 1, nil}, {"WW", partWeekOfYear, 2, nil}, {"W", partWeekOfMonth, 1, nil},
}

// CompileLayout reads a date format. Tokens ignore letter case; punctuation, a
// T and double-quoted text stand for themselves. currentYear completes the
// dates that are read with part of a year, or with none.
func CompileLayout(format string, currentYear int) (*Layout, error) {
	layout := &Layout{source: format, currentYear: currentYear}
	for rest := format; rest != ""; {
		piece, used := layoutPiece{literal: rest[:1]}, 1
		if token := tokenAt(rest); token != nil {
			piece, used = layoutPiece{token: token}, len(token.text)
		} else if rest[0] == '"' {
			quoted, _, closed := strings.Cut(rest[1:], `"`)
			if !closed {
				return nil, fmt.Errorf("date format %q has a quote that is not closed", format)
			}
			piece, used = layoutPiece{literal: quoted}, len(quoted)+2
		} else if lower := rest[0] | 0x20; lower >= 'a' && lower <= 'z' && lower != 't' {
			return nil, fmt.Errorf("date format %q has no token at %q; use tokens such as YYYY, MM, MON, DD, HH24, MI and SS, "+
				"and put other letters in double quotes", format, rest)
		}
		layout.pieces = append(layout.pieces, piece)
		rest = rest[used:]
	}
	return layout, nil
}

// FixedLayout compiles a format from the program's own source, which must be valid and have YYYY.
func FixedLayout(format string) *Layout {
	layout, err := CompileLayout(format, 0)
	if err != nil {
		panic(err)
	}
	return layout
}

func tokenAt(text string) *layoutToken {
	for i := range layoutTokens {
		if hasPrefixFold(text, layoutTokens[i].text) {
			return &layoutTokens[i]
		}
	}
	return nil
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func (l *Layout) String() string { return l.source }

// Doubt returns a warning if the layout has a month where its writer must mean minutes, or else "".
func (l *Layout) Doubt() string {
	for i := 2; i < len(l.pieces); i++ {
		hour, month := l.pieces[i-2].token, l.pieces[i].token
		followsHour := hour != nil && strings.HasPrefix(hour.text, "HH") && l.pieces[i-1].literal == ":"
		if followsHour && month != nil && month.text == "MM" {
			return fmt.Sprintf("in the date format %q, MM is the month; minutes are MI, and the hour of the day is HH24",
				l.source)
		}
	}
	return ""
}

// Append writes a datetime in this layout.
func (l *Layout) Append(dst []byte, instant Int128) []byte {
	parts := partsOf(instant)
	for _, piece := range l.pieces {
		switch token := piece.token; {
		case token == nil:
			dst = append(dst, piece.literal...)
		case token.names != nil:
			dst = append(dst, token.names[parts[token.part]-1]...)
		case token.part == partFraction:
			dst = appendPadded(dst, uint64(parts[partFraction])/powersOfTen[9-token.digits].Lo, token.digits)
		default:
			dst = appendPadded(dst, uint64(parts[token.part]), token.digits)
		}
	}
	return dst
}

func partsOf(instant Int128) [partCount]int {
	t := Time(instant)
	year, month, day := t.Date()
	days, seconds := SplitDay(instant)
	hour := int(seconds / 3600)
	return [partCount]int{
		partYear: year, partWindowedYear: year, partMonth: int(month), partDay: day,
		partDayOfYear: t.YearDay(), partWeekday: int(t.Weekday()) + 1,
		partHour12: (hour+11)%12 + 1, partHour: hour, partHalf: hour/12 + 1,
		partMinute: int(seconds / 60 % 60), partSecond: int(seconds % 60), partSecondOfDay: int(seconds),
		partFraction: int(instant.Lo), partJulian: int(days) + julianEpoch, partQuarter: (int(month) + 2) / 3,
		partWeekOfMonth: (day + 6) / 7, partWeekOfYear: (t.YearDay() + 6) / 7,
	}
}

// Parse reads text that fits the whole layout and names a moment that exists.
// A missing year is the current one; a missing month or day is the first.
func (l *Layout) Parse(text string) (Int128, bool) {
	var parts [partCount]int
	var seen [partCount]bool
	for i, piece := range l.pieces {
		var ok bool
		if piece.token == nil {
			text, ok = strings.CutPrefix(text, piece.literal)
		} else {
			part, earlier := piece.token.part, parts[piece.token.part]
			parts[part], text, ok = piece.token.read(text, l.isNumber(i-1) || l.isNumber(i+1), l.currentYear)
			ok = ok && (!seen[part] || parts[part] == earlier)
			seen[part] = true
		}
		if !ok {
			return Int128{}, false
		}
	}
	instant, ok := l.assemble(parts, seen)
	if !ok || text != "" {
		return Int128{}, false
	}
	// Whatever was read must be true of the result: this refuses hour 25, day
	// 366 of a common year, and a weekday that contradicts the date.
	actual := partsOf(instant)
	for part := range partCount {
		if seen[part] && parts[part] != actual[part] {
			return Int128{}, false
		}
	}
	return instant, true
}

func (l *Layout) isNumber(i int) bool {
	return i >= 0 && i < len(l.pieces) && l.pieces[i].token != nil && l.pieces[i].token.names == nil
}

// read takes the token's value off text. A number may be short of digits unless
// it is a year or touches another number.
func (t *layoutToken) read(text string, touching bool, currentYear int) (value int, rest string, ok bool) {
	for i, name := range t.names {
		if hasPrefixFold(text, name) {
			return i + 1, text[len(name):], true
		}
	}
	n := 0
	for ; n < t.digits && n < len(text) && text[n]-'0' <= 9; n++ {
		value = value*10 + int(text[n]-'0')
	}
	isYear := t.part == partYear || t.part == partWindowedYear
	if n == 0 || n < t.digits && (touching || isYear) {
		return 0, text, false
	}
	switch {
	case t.part == partFraction:
		value *= int(powersOfTen[9-n].Lo)
	case isYear && n < 4:
		value = completeYear(value, int(powersOfTen[n].Lo), t.part == partWindowedYear, currentYear)
	}
	return value, text[n:], true
}

// completeYear gives a year's last digits the leading digits of the current
// year; windowed (token RR) moves it to the neighbouring century when the two
// lie in different halves of theirs.
func completeYear(last, modulus int, windowed bool, now int) int {
	year := now - now%modulus + last
	if windowed {
		year += 100 * (now%100/50 - last/50)
	}
	return year
}

func (l *Layout) assemble(parts [partCount]int, seen [partCount]bool) (Int128, bool) {
	year := max(parts[partYear], parts[partWindowedYear])
	if !seen[partYear] && !seen[partWindowedYear] {
		year = l.currentYear
	}
	day, ok := DayOf(year, max(parts[partMonth], 1), max(parts[partDay], 1))
	switch {
	case seen[partJulian]:
		day, ok = int64(parts[partJulian]-julianEpoch), true
	case seen[partDayOfYear]:
		day, ok = DayOf(year, 1, 1)
		day += int64(parts[partDayOfYear] - 1)
	}
	hour := parts[partHour]
	if seen[partHour12] {
		hour = parts[partHour12]%12 + 12*max(parts[partHalf]-1, 0)
	}
	seconds := hour*3600 + parts[partMinute]*60 + parts[partSecond]
	if seen[partSecondOfDay] {
		seconds = parts[partSecondOfDay]
	}
	return Int128{Hi: day*secondsPerDay + int64(seconds), Lo: uint64(parts[partFraction])},
		ok && day >= firstDay && day <= lastDay && seconds < secondsPerDay
}
