package fixed

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/connectors/files/records"
	"github.com/riffle/riffle/internal/operator"
)

// A parser turns records into columns on one lane. It cuts out each field's bytes,
// and then gives a column at a time its type.
type parser struct {
	*source
	coder *coder
	// starts holds where each character of the record in hand begins, and its end.
	// It is empty where a position is a byte's.
	starts        []int
	cells, values []*column.Vector
	texts         []*column.Vector
	columns       []*column.Vector
	arena         column.Arena
	errs          []operator.RowError
}

func newParser(s *source) *parser {
	texts := slices.Repeat([]column.Type{column.Of(column.String)}, len(s.slots))
	p := &parser{source: s, coder: s.newCoder(), cells: column.NewVectors(texts), texts: column.NewVectors(texts)}
	for _, f := range s.slots {
		p.values = append(p.values, &column.Vector{Type: f.typ})
	}
	return p
}

func (p *parser) parse(b *records.Block) ([]*column.Vector, []operator.RowError) {
	p.arena.Reset()
	p.columns, p.errs = p.columns[:0], p.errs[:0]
	for _, cells := range p.cells {
		cells.Resize(len(b.Texts))
	}
	for row, record := range b.Texts {
		if length := p.measure(record); length != p.length {
			if err := p.checkLength(record, length); err != nil {
				p.errs = append(p.errs, operator.RowError{Row: row, Err: err})
				record = ""
				p.starts = p.starts[:0]
			}
		}
		for i := range p.slots {
			p.cells[i].Strings[row] = p.slice(record, p.slots[i].from, p.slots[i].to)
		}
	}
	for i := range p.slots {
		p.columns = append(p.columns, p.convert(b, i))
	}
	return p.columns, p.errs
}

// measure makes a record the one in hand, and returns its length.
func (p *parser) measure(record string) int {
	p.starts = p.starts[:0]
	if p.inBytes || isASCII(record) {
		return len(record)
	}
	for at := range record {
		p.starts = append(p.starts, at)
		if len(p.starts) > p.length {
			return utf8.RuneCountInString(record)
		}
	}
	p.starts = append(p.starts, len(record))
	return len(p.starts) - 1
}

func (p *parser) offset(record string, position int) int {
	if len(p.starts) == 0 {
		return min(position, len(record))
	}
	return p.starts[min(position, len(p.starts)-1)]
}

func (p *parser) slice(record string, from, to int) string {
	return record[p.offset(record, from):p.offset(record, to)]
}

// checkLength allows a record to gain or lose blanks at its end, as in an editor.
func (p *parser) checkLength(record string, length int) error {
	switch isPadded := p.RaggedRows == "pad"; {
	case length > p.length && !p.isBlank(record[p.offset(record, p.length):]):
		advice := `set "recordLength" if the rest is filler, or "lineEnd": "none" if records have no line ends`
		if p.inBytes && p.page == nil && !isASCII(record) {
			advice = `remove "widthIn" if widths count characters, or ` + advice
		}
		return fmt.Errorf("the record has %d %s, and should have %d; check the widths and the encoding, %s",
			length, p.unit(), p.length, advice)
	case length >= p.used, p.isLines && !p.hasBytes && p.isBlank(record):
		return nil
	case !p.isLines || p.hasBytes:
		return fmt.Errorf("the file ends after %d %s of a record of %d; "+
			"check that it is whole, and that the widths and recordLength are right",
			length, p.unit(), p.length)
	case !p.inBytes && len(record) == p.length && !isPadded:
		return fmt.Errorf(`the record has %d characters in %d bytes; `+
			`set "widthIn": "bytes" if that is what widths count, or else "raggedRows": "pad"`, length, len(record))
	case !isPadded && slices.ContainsFunc(p.slots, func(f slot) bool { return f.from >= length || f.to > length && f.isRight() }):
		return fmt.Errorf(`the record has %d %s, and its fields take %d; `+
			`check the widths, or set "raggedRows": "pad" if it lacks only blanks`, length, p.unit(), p.used)
	}
	for _, f := range p.slots {
		if f.hasNoPoint() && f.from < length && length < f.to && !p.isBlank(p.slice(record, f.from, f.to)) {
			return fmt.Errorf("the record ends inside the digits of %s; check the widths, and that the file is whole", f.name)
		}
	}
	return nil
}

// namesFields reports whether most of a record's fields hold their own names, cut to their widths.
func (p *parser) namesFields(record string) bool {
	p.measure(record)
	named := 0
	for _, f := range p.slots {
		text, _ := p.coder.decode(p.slice(record, f.from, f.to), &p.arena)
		text = notation.Loosely(text)
		if text == notation.Loosely(f.name) || text == notation.Loosely(column.Truncate(f.name, f.Width)) {
			named++
		}
	}
	return 2*named > len(p.slots)
}

func (p *parser) convert(b *records.Block, field int) *column.Vector {
	f := &p.slots[field]
	cells, texts, values := p.cells[field].Strings, p.texts[field], p.values[field]
	fail := func(row int, err error) {
		p.errs = append(p.errs, operator.RowError{Row: row, Field: f.name, Err: err})
	}
	isRestyled := f.typ.IsNumber() && (f.hasNoPoint() || f.Sign != "" || !p.numbers.IsStandard())
	texts.Resize(len(cells))
	for row, cell := range cells {
		text, isNull, err := cell, cell == "", error(nil)
		if !f.isBytes() {
			text, isNull, err = p.text(b, f, cell)
		}
		if isRestyled && !isNull && err == nil {
			text, isNull, err = p.number(f, text)
		}
		texts.Strings[row], texts.Nulls[row] = text, isNull
		if err != nil {
			fail(row, err)
			texts.SetNull(row)
		}
	}
	if f.typ == texts.Type {
		return texts
	}
	values.ParseAll(texts, f.rules, &p.arena, func(row int, err *column.ValueError) { fail(row, advise(f, err)) })
	return values
}

func (p *parser) isMarkedNull(cell string) bool {
	if p.nullMark == "" || !strings.HasPrefix(cell, p.nullMark) {
		return false
	}
	return !p.RepeatNullCharacter || strings.Count(cell, p.nullMark)*len(p.nullMark) == len(cell)
}

func (p *parser) text(b *records.Block, f *slot, cell string) (text string, isNull bool, _ error) {
	if p.isMarkedNull(cell) {
		return "", true, nil
	}
	text, ok := p.coder.decode(cell, &p.arena)
	if !ok || !isASCII(text) && !b.IsInEncoding(text) {
		err := notation.NotInEncoding(p.spell, trimBlanks(cell), p.Name)
		if p.inBytes && p.page == nil {
			err = fmt.Errorf("%w, or check the widths, which may split a character", err)
		}
		return "", false, err
	}
	bare := trimBlanks(text)
	switch {
	case f.typ.Kind != column.String || p.Trim && !p.KeepLeadingBlanks:
		text = bare
	case p.Trim:
		text = strings.TrimRight(text, " \t")
	}
	// Where NULL has a mark of its own, blanks are free to be the empty string.
	isEmpty := text == "" && (p.nullMark == "" || cell == "" || f.typ.Kind != column.String)
	return text, isEmpty || slices.Contains(p.NullValues, bare), nil
}

func trimBlanks(text string) string {
	for text != "" && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// number takes packed bytes for NULL only if they are no number.
func (p *parser) number(f *slot, stored string) (text string, isNull bool, _ error) {
	standard, ok := f.standardise(p.arena.Buffer(), stored, p.numbers)
	switch {
	case ok:
		return p.arena.Keep(standard), false, nil
	case f.Storage == asPacked && (p.isMarkedNull(stored) || strings.Count(stored, p.blankByte) == len(stored)):
		return "", true, nil
	case f.Storage == asPacked:
		return "", false, fmt.Errorf(`the bytes % X are not a packed number%s; `+
			`check the widths and that the file was copied as binary, or set "nullCharacter" if they mean no value`,
			stored, f.signNote())
	case f.Storage == asZoned:
		return "", false, fmt.Errorf(`%s is not a zoned number%s; check the widths, the encoding and "sign"`,
			column.Quote(stored), f.signNote())
	case f.ImpliedDecimals:
		return "", false, fmt.Errorf(`%s is not a number%s in digits alone, as impliedDecimals has it; `+
			`check the widths and "sign"`,
			column.Quote(stored), f.signNote())
	case f.Sign == unsigned && stored[0] == '-':
		return "", false, fmt.Errorf(`%s is negative, and the field has "sign": "none"; remove that`, column.Quote(stored))
	}
	return "", false, advise(f, &column.ValueError{Text: strings.Clone(stored), Type: f.typ, Fault: column.Malformed})
}

func (s *slot) signNote() string {
	if s.Sign == unsigned {
		return " without a sign"
	}
	return ""
}

func advise(f *slot, err *column.ValueError) error {
	if last := len(err.Text) - 1; err.Fault == column.Malformed && f.typ.IsNumber() && last > 0 && err.Text[last-1]-'0' <= 9 {
		if strings.IndexByte("+-", err.Text[last]) >= 0 {
			return fmt.Errorf(`%w; give the field "sign": "trailing"`, err)
		}
		if strings.IndexByte(positivePunches+negativePunches+asciiPunches, err.Text[last]) >= 0 {
			return fmt.Errorf(`%w; if its last character holds the sign, give the field "storage": "zoned"; `+
				`else check the widths`, err)
		}
	}
	return notation.Advise(err, column.Truncate(f.name, f.Width))
}
