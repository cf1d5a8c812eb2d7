// Package csv reads and writes delimited text.
//
// A source cuts its file into blocks of whole records, one worker at a time, and
// parses the blocks on all workers. A target formats batches on all workers, and
// writes them in order.
package csv

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

// syntaxProperties are those that sources and targets share.
type syntaxProperties struct {
	Header             bool          `json:"header" default:"true" help:"Whether the first line names the columns."`
	Delimiter          property.Text `json:"delimiter" help:"What separates values. A source finds which of comma, semicolon, tab and bar its header uses; a target writes commas."`
	Quote              property.Text `json:"quote" default:"\"" help:"The character that encloses a value, or \"\" for none. Doubled, it stands for itself."`
	Escape             property.Text `json:"escape" help:"A character that makes a following delimiter, quote, line break or escape part of the value."`
	Encoding           property.Text `json:"encoding" help:"The file's encoding, such as windows-1252. By default it is UTF-8."`
	DecimalSeparator   property.Text `json:"decimalSeparator" default:"." help:"The character before a number's decimals."`
	ThousandsSeparator property.Text `json:"thousandsSeparator" help:"The character between a number's groups of digits."`
}

// A dialect is the grammar of one file.
//
// A record ends at LF, CRLF or CR. A quote opens a value only as its first
// character, after any blanks that are trimmed.
type dialect struct {
	delimiter     string
	quote, escape byte // 0 for none
	trim          bool
	// keepsBlanks leaves trim only the blanks around a quoted value.
	keepsBlanks bool
}

// bindDialect leaves the delimiter empty if none is given.
func (p *syntaxProperties) bindDialect(b *operator.Binder) dialect {
	d := dialect{delimiter: p.Delimiter.Value, quote: symbol(b, "quote", p.Quote), escape: symbol(b, "escape", p.Escape)}
	if d.delimiter == `\t` || strings.EqualFold(d.delimiter, "tab") {
		d.delimiter = "\t"
	}
	if d.escape == d.quote {
		d.escape = 0
	}
	reserved := strings.ReplaceAll(string([]byte{'\r', '\n', d.quote, d.escape}), "\x00", "")
	if p.Delimiter.Known && (d.delimiter == "" || strings.ContainsAny(d.delimiter, reserved)) {
		b.Errorf(p.Delimiter.At, "the delimiter %q is empty, or holds a line break, the quote or the escape; choose another",
			d.delimiter)
	}
	return d
}

func symbol(b *operator.Binder, name string, text property.Text) byte {
	if text.Value == "" {
		return 0
	}
	if c := rune(text.Value[0]); len(text.Value) > 1 || !unicode.IsPunct(c) && !unicode.IsSymbol(c) {
		b.Errorf(text.At, `%s must be one ASCII punctuation character, or "" for none, and %q is not`, name, text.Value)
		return 0
	}
	return text.Value[0]
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// trims reports a character that trim removes.
func (d *dialect) trims(c byte) bool {
	return d.trim && isBlank(c) && (len(d.delimiter) > 1 || d.delimiter[0] != c)
}

func (d *dialect) delimits(data []byte, at int) bool {
	return data[at] == d.delimiter[0] && bytes.HasPrefix(data[at:], []byte(d.delimiter))
}

// afterLineEnd returns where the line after the line end at data[at] starts.
func afterLineEnd(data []byte, at int) int {
	if data[at] == '\r' && at+1 < len(data) && data[at+1] == '\n' {
		return at + 2
	}
	return at + 1
}

// countLines counts the line ends in data.
func countLines(data []byte) int64 {
	lines := bytes.Count(data, []byte{'\n'})
	if returns := bytes.Count(data, []byte{'\r'}); returns > 0 {
		lines += returns - bytes.Count(data, []byte("\r\n"))
	}
	return int64(lines)
}
