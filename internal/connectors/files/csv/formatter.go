package csv

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
)

// style is how a target writes its rows.
type style struct {
	dialect
	numbers        notation.Numbers
	quoting        string
	lineEnd, null  string
	escapeFormulas bool
}

// A formatter writes rows as text. It serves one goroutine.
//
// Few values need quotes, and looking at each is slow. So in the usual style it looks
// only at the columns that have needed them before, then counts the special characters
// in all of the text at once: if there are no more than it knows of, that text stands.
type formatter struct {
	style
	columns []operator.TargetColumn
	// special marks the bytes that may make a value need quotes.
	special [256]bool
	isUsual bool
	plans   []columnPlan

	value, standard []byte
	masks           []uint64
}

// A columnPlan is how appendUsual writes one column of the batch in hand.
type columnPlan struct {
	way     way
	scale   int
	nulls   []bool
	ints    []int64
	strings []string
	vector  *column.Vector
}

type way uint8

const (
	asOther way = iota
	asBareText
	asWatchedText
	asNumber
	asDate
)

func newFormatter(s style, columns []operator.TargetColumn) *formatter {
	f := &formatter{style: s, columns: columns, plans: make([]columnPlan, len(columns))}
	for _, c := range []byte{s.delimiter[0], s.quote, s.escape, '\r', '\n'} {
		f.special[c] = c != 0 || s.delimiter[0] == 0
	}
	isUnusual := func(c operator.TargetColumn) bool { return c.Rules.Layout != nil || c.Type.Kind == column.Binary }
	f.isUsual = s.quoting == "needed" && len(s.delimiter) == 1 && s.escape == 0 && s.null == "" &&
		s.numbers.IsStandard() && !s.escapeFormulas && !slices.ContainsFunc(columns, isUnusual)
	return f
}

func (f *formatter) appendRows(dst []byte, columns []*column.Vector, start, end int) []byte {
	for f.isUsual {
		f.plan(columns)
		text, special := f.appendUsual(dst, start, end)
		if f.countSpecial(text[len(dst):]) == special {
			return text
		}
		// If no string is to blame, a number or a date holds the delimiter.
		dst, f.isUsual = text[:len(dst)], f.watchMore(start, end)
	}
	for row := start; row < end; row++ {
		for c, v := range columns {
			if c > 0 {
				dst = append(dst, f.delimiter...)
			}
			dst = f.appendValue(dst, v, row, f.columns[c].Rules.Layout)
		}
		dst = append(dst, f.lineEnd...)
	}
	return dst
}

func (f *formatter) plan(columns []*column.Vector) {
	for c, v := range columns {
		p := columnPlan{scale: v.Type.Scale, nulls: v.Nulls, ints: v.Ints, strings: v.Strings, vector: v}
		switch t := v.Type; {
		case t.Kind == column.String:
			p.way = max(f.plans[c].way, asBareText)
		case t.Kind == column.Date:
			p.way = asDate
		case t.IsNumber() && t.Storage() == column.InInts && t.Scale <= column.MostSlottedScale:
			p.way = asNumber
		}
		f.plans[c] = p
	}
}

// watchMore reports whether it found a column of bare text that has a special character.
func (f *formatter) watchMore(start, end int) (found bool) {
	for c := range f.plans {
		p := &f.plans[c]
		for row := start; row < end && p.way == asBareText; row++ {
			if !p.nulls[row] && f.hasSpecial(p.strings[row]) {
				p.way, found = asWatchedText, true
			}
		}
	}
	return found
}

// appendUsual also returns how many special characters it knows that it has written.
func (f *formatter) appendUsual(dst []byte, start, end int) (_ []byte, special int) {
	const room = len(column.Slot{}) + len("\r\n")
	at, delimiter := len(dst), f.delimiter[0]
	dst = dst[:cap(dst)]
	for row := start; row < end; row++ {
		for c := range f.plans {
			if len(dst)-at < room {
				dst = withRoom(dst[:at], room)
			}
			p, slot := &f.plans[c], (*column.Slot)(dst[at:])
			switch {
			case p.nulls[row]:
			case p.way == asBareText && isPlain(p.strings[row]) && len(p.strings[row]) <= len(dst)-at-room:
				column.Overcopy(dst[at:], p.strings[row])
				at += len(p.strings[row])
			case p.way == asNumber && uint64(p.ints[row]+column.LargestSlotted) <= 2*column.LargestSlotted:
				at += slot.PutNumber(p.ints[row], p.scale)
			case p.way == asDate:
				at += slot.PutDate(p.ints[row])
			default:
				text := f.appendRare(dst[:at], p, row, &special)
				dst, at = withRoom(text, room), len(text)
			}
			dst[at] = delimiter
			at++
		}
		dst[at-1] = f.lineEnd[0]
		if len(f.lineEnd) > 1 {
			dst[at] = f.lineEnd[1]
			at++
		}
	}
	return slices.Grow(dst[:at], markChunk), special + (end-start)*(len(f.plans)-1+len(f.lineEnd))
}

// isPlain reports a text that is not empty, and has no outer blanks.
func isPlain(text string) bool { return text != "" && text[0] > ' ' && text[len(text)-1] > ' ' }

// withRoom returns all the capacity of text, once that is so much more than its length.
func withRoom(text []byte, room int) []byte {
	text = slices.Grow(text, room)
	return text[:cap(text)]
}

// appendRare adds the special characters of a string that it quotes to special.
func (f *formatter) appendRare(dst []byte, p *columnPlan, row int, special *int) []byte {
	if p.vector.Type.Kind != column.String {
		return p.vector.AppendText(dst, row)
	}
	start, text := len(dst), p.strings[row]
	dst = f.appendText(dst, text, false)
	if len(dst)-start > len(text) {
		dst = slices.Grow(dst, markChunk)
		*special += f.countSpecial(dst[start:])
	}
	return dst
}

// hasSpecial looks eight bytes at a time, while none of them can be special.
func (f *formatter) hasSpecial(text string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	delimiters, quotes, escapes := ones*uint64(f.delimiter[0]), ones*uint64(f.quote), ones*uint64(f.escape)
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(column.Bytes(text[i:]))
		a, b, c := word^delimiters, word^quotes, word^escapes
		if ((a-ones)&^a|(b-ones)&^b|(c-ones)&^c|(word-ones*('\r'+1))&^word)&highs != 0 {
			break
		}
	}
	for ; i < len(text); i++ {
		if f.special[text[i]] && f.isSpecialAt(text, i) {
			return true
		}
	}
	return false
}

func (f *formatter) countSpecial(text []byte) (count int) {
	f.masks = maskText(f.masks, text, f.delimiter[0], f.quote)
	for _, mask := range f.masks {
		count += bits.OnesCount64(mask)
	}
	return count
}

func (f *formatter) appendValue(dst []byte, v *column.Vector, row int, layout *column.Layout) []byte {
	isString := v.Type.Kind == column.String
	switch {
	case v.Nulls[row]:
		return append(dst, f.null...)
	case isString && f.escapeFormulas && v.Strings[row] != "" && strings.IndexByte("=+-@\t\r\n", v.Strings[row][0]) >= 0:
		f.value = append(append(f.value[:0], '\''), v.Strings[row]...)
	case isString:
		return f.appendText(dst, v.Strings[row], f.quoting == "strings")
	case layout != nil:
		f.value = layout.Append(f.value[:0], v.Instant(row))
	case v.Type.IsNumber() && !f.numbers.IsStandard():
		f.standard = v.AppendText(f.standard[:0], row)
		f.value = f.numbers.Restyle(f.value[:0], f.standard)
	default:
		f.value = v.AppendText(f.value[:0], row)
	}
	return f.appendText(dst, column.View(f.value), isString && f.quoting == "strings")
}

func (f *formatter) appendText(dst []byte, text string, quoted bool) []byte {
	hasSpecial := f.hasSpecial(text)
	if f.quoting == "none" {
		return f.appendUnquoted(dst, text, hasSpecial)
	}
	if !quoted && !hasSpecial && f.quoting != "all" && text != "" && text != f.null &&
		!isBlank(text[0]) && !isBlank(text[len(text)-1]) {
		return append(dst, text...)
	}
	dst = append(dst, f.quote)
	if !hasSpecial || f.escape == 0 && strings.IndexByte(text, f.quote) < 0 {
		return append(append(dst, text...), f.quote)
	}
	for _, c := range column.Bytes(text) {
		switch {
		case f.escape != 0 && (c == f.quote || c == f.escape):
			dst = append(dst, f.escape)
		case c == f.quote:
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, f.quote)
}

// isSpecialAt rules out a byte that only looks like the start of a long delimiter.
// A value that ends with such a start would run into the real one.
func (f *formatter) isSpecialAt(text string, i int) bool {
	return text[i] != f.delimiter[0] || strings.HasPrefix(text[i:], f.delimiter) || strings.HasPrefix(f.delimiter, text[i:])
}

func (f *formatter) appendUnquoted(dst []byte, text string, hasSpecial bool) []byte {
	if !hasSpecial || f.escape == 0 {
		return append(dst, text...)
	}
	for i, c := range column.Bytes(text) {
		if f.special[c] && (c != f.delimiter[0] || strings.HasPrefix(text[i:], f.delimiter)) {
			dst = append(dst, f.escape)
		}
		dst = append(dst, c)
	}
	return dst
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
