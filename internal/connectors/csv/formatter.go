package csv

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/notation"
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
// Few values need quotes, and looking at each is slow. So in the usual style it
// first writes the rows bare, then counts the special characters in all of the
// text at once: if there are no more than it put there itself, that text stands.
type formatter struct {
	style
	columns []operator.TargetColumn
	// special marks the bytes that may make a value need quotes.
	special [256]bool
	isUsual bool
	// careful is how many more calls skip the bare attempt, after one has failed.
	careful   int
	unguarded int

	value, standard []byte
	masks           []uint64
}

func newFormatter(s style, columns []operator.TargetColumn) *formatter {
	f := &formatter{style: s, columns: columns}
	for _, c := range []byte{s.delimiter[0], s.quote, s.escape, '\r', '\n'} {
		f.special[c] = c != 0 || s.delimiter[0] == 0
	}
	f.isUsual = s.quoting == "needed" && len(s.delimiter) == 1 && s.escape == 0 && s.null == "" && s.numbers.IsStandard() && !s.escapeFormulas &&
		!slices.ContainsFunc(columns, func(c operator.TargetColumn) bool { return c.Rules.Layout != nil || c.Type.Kind == column.Binary })
	return f
}

func (f *formatter) appendRows(dst []byte, columns []*column.Vector, start, end int) []byte {
	if f.careful > 0 {
		f.careful--
	} else if f.isUsual {
		bare, ok := f.appendBare(dst, columns, start, end)
		if ok && f.countSpecial(bare[len(dst):]) == (end-start)*(len(columns)-1+len(f.lineEnd)) {
			return bare
		}
		dst, f.careful = bare[:len(dst)], 16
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

// appendBare gives up at a string that is empty or has outer blanks.
func (f *formatter) appendBare(dst []byte, columns []*column.Vector, start, end int) ([]byte, bool) {
	delimiter := f.delimiter[0]
	for row := start; row < end; row++ {
		for _, v := range columns {
			switch kind := v.Type.Kind; {
			case v.Nulls[row]:
			case kind == column.String:
				text := v.Strings[row]
				if text == "" || min(text[0], text[len(text)-1]) <= ' ' {
					return dst, false
				}
				dst = append(dst, text...)
			case kind == column.Integer || kind == column.Bigint:
				dst = column.AppendInt(dst, v.Ints[row])
			case kind == column.Date:
				dst = column.AppendDate(dst, v.Ints[row])
			default:
				dst = v.AppendText(dst, row)
			}
			dst = append(dst, delimiter)
		}
		if dst[len(dst)-1] = f.lineEnd[0]; len(f.lineEnd) > 1 {
			dst = append(dst, f.lineEnd[1])
		}
	}
	return slices.Grow(dst, markChunk), true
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
	hasSpecial := false
	for i := 0; i < len(text) && !hasSpecial; i++ {
		hasSpecial = f.special[text[i]] && f.isSpecialAt(text, i)
	}
	if f.quoting == "none" {
		return f.appendUnquoted(dst, text, hasSpecial)
	}
	if !quoted && !hasSpecial && f.quoting != "all" && text != "" && text != f.null && !isBlank(text[0]) && !isBlank(text[len(text)-1]) {
		return append(dst, text...)
	}
	if dst = append(dst, f.quote); !hasSpecial {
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
		if hasSpecial && (strings.Contains(text, f.delimiter) || strings.ContainsAny(text, "\r\n")) {
			f.unguarded++
		}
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
