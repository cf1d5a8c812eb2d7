package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
)

// A cell is one value as it was written.
type cell struct {
	text   string
	quoted bool
}

func (c cell) isEmpty() bool { return c.text == "" && !c.quoted }

// A record is one row as it was written.
type record struct {
	cells []cell
	// end is where the next record starts. ended is false if the data ran out
	// before a line end.
	end   int
	ended bool
	fault error
}

func (r *record) isBlank() bool {
	return r.fault == nil && !slices.ContainsFunc(r.cells, func(c cell) bool { return !c.isEmpty() })
}

// runsAway reports a record, written as text, whose faulty quotes take in other
// lines. There is then no telling where the next row starts.
func (r *record) runsAway(text []byte) bool {
	return r.fault != nil && !errors.Is(r.fault, errTooWide) && bytes.ContainsAny(bytes.TrimRight(text, " \t\r\n"), "\r\n")
}

var (
	errUnclosedQuote = errors.New("a quote opens a value here and is never closed")
	errAfterQuote    = errors.New("text follows the quote that closes a value")
	errStrayQuote    = errors.New("a quote opens a value here, and the next quote, on a later line, has text after it")
	errTooWide       = fmt.Errorf("the row has more than %d values, which is the limit; check the delimiter and the line ends",
		column.MaxFields)
)

// withCure adds the cure to a fault of quoting, and returns any other as it is.
func (l *layout) withCure(fault error) error {
	const innerQuotes = "double the quotes inside a value, or set %s or %s to suit the file"
	switch {
	case errors.Is(fault, errUnclosedQuote):
		return fmt.Errorf("%w; %s", fault, l.unclosedQuoteCure())
	case errors.Is(fault, errAfterQuote):
		return fmt.Errorf("%w; "+innerQuotes, fault, l.spell.Set("escape", `\`), l.spell.Set("quote", ""))
	case errors.Is(fault, errStrayQuote):
		return fmt.Errorf("%w; close the first, "+innerQuotes, fault, l.spell.Set("escape", `\`), l.spell.Set("quote", ""))
	}
	return fault
}

func (l *layout) unclosedQuoteCure() string {
	return "close it, or set " + l.spell.Set("quote", "") + " if quotes are plain text in this file"
}

// read takes the record at data[at:] a byte at a time. It defines the grammar,
// which the faster ways of reading and splitting must agree with. Values are
// views of data, or are kept in arena.
func (d *dialect) read(r *record, data []byte, at int, arena *column.Arena) {
	r.cells, r.fault = r.cells[:0], nil
	for {
		start := at
		for at < len(data) && d.trims(data[at]) && !d.delimits(data, at) {
			at++
		}
		var c cell
		c.quoted = at < len(data) && d.quote != 0 && data[at] == d.quote
		if c.quoted {
			c.text, at = d.readQuoted(r, data, at+1, arena)
		} else if d.keepsBlanks {
			at = start
		}
		rest, end := d.readBare(data, at, arena)
		if !c.quoted {
			c.text = d.trimmed(rest)
		} else if d.withoutBlanks(rest) != "" && r.fault == nil {
			r.fault = errAfterQuote
		}
		if len(r.cells) < column.MaxFields {
			r.cells = append(r.cells, c)
		} else if r.fault == nil && (!c.isEmpty() || end < len(data) && !isLineEnd(data[end])) {
			r.fault = errTooWide // A trailing delimiter does not count.
		}
		switch {
		case end == len(data):
			r.end, r.ended = end, false
			return
		case isLineEnd(data[end]):
			r.end, r.ended = afterLineEnd(data, end), true
			return
		}
		at = end + len(d.delimiter)
	}
}

// escapes reports whether data[at] is an escape that acts on the next character.
func (d *dialect) escapes(data []byte, at int) bool {
	if d.escape == 0 || data[at] != d.escape || at+1 == len(data) {
		return false
	}
	next := data[at+1]
	return next == d.escape || next == d.quote && d.quote != 0 || isLineEnd(next) || d.delimits(data, at+1)
}

func (d *dialect) readQuoted(r *record, data []byte, start int, arena *column.Arena) (text string, end int) {
	built, from := arena.Buffer(), start
	for end = start; end < len(data); end++ {
		if d.escapes(data, end) || data[end] == d.quote && end+1 < len(data) && data[end+1] == d.quote {
			built, from = append(built, data[from:end]...), end+1
			end++
		} else if data[end] == d.quote {
			break
		}
	}
	text = column.View(data[start:end])
	if from > start {
		text = arena.Keep(append(built, data[from:end]...))
	}
	if end == len(data) {
		r.fault = errUnclosedQuote
		return text, end
	}
	return text, end + 1
}

func (d *dialect) readBare(data []byte, start int, arena *column.Arena) (text string, end int) {
	built, from := arena.Buffer(), start
	for end = start; end < len(data) && !isLineEnd(data[end]) && !d.delimits(data, end); end++ {
		if d.escapes(data, end) {
			built, from = append(built, data[from:end]...), end+1
			end++
		}
	}
	text = column.View(data[start:end])
	if from > start {
		text = arena.Keep(append(built, data[from:end]...))
	}
	return text, end
}

// trimmed returns the value of a text that is not quoted.
func (d *dialect) trimmed(text string) string {
	if d.keepsBlanks {
		return text
	}
	return d.withoutBlanks(text)
}

func (d *dialect) withoutKeptBlanks(text string) string {
	if d.keepsBlanks {
		return d.withoutBlanks(text)
	}
	return text
}

func (d *dialect) withoutBlanks(text string) string {
	for text != "" && d.trims(text[0]) {
		text = text[1:]
	}
	for text != "" && d.trims(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}
