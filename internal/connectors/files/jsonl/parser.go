package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/connectors/files/records"
	"github.com/riffle/riffle/internal/operator"
)

// A parser turns lines into columns on one lane. It gathers each field's values as
// text, and then gives a column at a time its type.
type parser struct {
	*source
	keys    *keys
	line    bytes.Buffer
	decoder jsontext.Decoder
	// fillers holds the keys that gave the fields their values in this line.
	fillers       []filler
	texts, values []*column.Vector
	columns       []*column.Vector
	arena         column.Arena
	errs          []operator.RowError
}

type filler struct {
	match
	rival string // another key that is as good
}

// Only the keys that are read must be unique, and the parser checks those itself.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

func newParser(s *source) *parser {
	return &parser{
		source: s, keys: newKeys(s.schema, &s.unread), fillers: make([]filler, len(s.schema)),
		texts:  column.NewVectors(slices.Repeat([]column.Type{column.Of(column.String)}, len(s.schema))),
		values: column.NewVectors(s.schema.Types()),
	}
}

func (p *parser) parse(b *records.Block) ([]*column.Vector, []operator.RowError) {
	p.arena.Reset()
	p.columns, p.errs = p.columns[:0], p.errs[:0]
	for _, texts := range p.texts {
		texts.Resize(len(b.Texts))
	}
	for row, line := range b.Texts {
		clear(p.fillers)
		if err := p.readObject(row, line); err != nil {
			p.errs = append(p.errs, operator.RowError{Row: row, Err: explain(err, line)})
		} else if !p.hasObjects.Load() {
			p.hasObjects.Store(true)
		}
		for field := range p.fillers {
			p.finishField(field, row)
		}
	}
	for field := range p.schema {
		p.columns = append(p.columns, p.convert(field))
	}
	return p.columns, p.errs
}

var (
	errNoObject    = errors.New("the line is not a JSON object; write one {…} to a line")
	errArray       = errors.New("the line begins a JSON array; write one object to a line, as jq -c '.[]' does")
	errAfterObject = errors.New("text follows the object; write one object to a line, with no comma after it")
)

func (p *parser) readObject(row int, line string) error {
	p.line = *bytes.NewBuffer(column.Bytes(line))
	d := &p.decoder
	d.Reset(&p.line, lenient...)
	switch d.PeekKind() {
	case '{':
		_, _ = d.ReadToken() // It has been seen.
	case '[':
		return errArray
	default:
		return errNoObject
	}
	for place := 0; d.PeekKind() != '}'; place++ {
		key, err := d.ReadValue()
		if err != nil {
			return err
		}
		m := p.keys.find(key, place)
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		if m.field >= 0 {
			end := int(d.InputOffset())
			p.fill(m, row, line[end-len(value):end])
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if strings.TrimSpace(line[d.InputOffset():]) != "" {
		return errAfterObject
	}
	return nil
}

// fill takes a value as it is written. An object or an array stays JSON text.
func (p *parser) fill(m match, row int, value string) {
	f, texts := &p.fillers[m.field], p.texts[m.field]
	if f.key != "" && (f.isClose || !m.isClose) {
		if f.isClose == m.isClose {
			f.rival = m.key
		}
		return
	}
	*f = filler{match: m}
	texts.Nulls[row] = value[0] == 'n'
	if value[0] == '"' {
		if strings.IndexByte(value, '\\') < 0 {
			value = value[1 : len(value)-1]
		} else {
			text, _ := jsontext.AppendUnquote(p.arena.Buffer(), value) // The decoder has checked it.
			value = p.arena.Keep(text)
		}
		texts.Nulls[row] = slices.Contains(p.NullValues, value)
	}
	texts.Strings[row] = value
}

// finishField makes a field NULL if the line had no key for it, and an error if it had two.
func (p *parser) finishField(field, row int) {
	switch f := &p.fillers[field]; {
	case f.key == "":
		p.texts[field].SetNull(row)
	case f.rival != "":
		p.fail(field, row, fmt.Errorf("the keys %s and %s both name this field; remove or rename one", f.key, f.rival))
	case !p.seen[field].Load():
		p.seen[field].Store(true)
	}
}

func (p *parser) convert(field int) *column.Vector {
	texts, values, rules := p.texts[field], p.values[field], p.rules[field]
	if values.Type == texts.Type {
		return texts
	}
	values.ParseAll(texts, rules, &p.arena, func(row int, err *column.ValueError) {
		text := strings.TrimSpace(err.Text)
		if values.Type.Kind != column.String && (text == "" || values.Parse(row, text, rules, &p.arena) == nil) {
			return
		}
		err.Text = text
		p.fail(field, row, advise(err, p.schema[field].Name))
	})
	if p.Exact {
		notation.CheckExact(texts, values, func(row int, err error) { p.fail(field, row, err) })
	}
	return values
}

func (p *parser) fail(field, row int, err error) {
	p.errs = append(p.errs, operator.RowError{Row: row, Field: p.schema[field].Name, Err: err})
}

func advise(err *column.ValueError, field string) error {
	switch {
	case err.Fault != column.Malformed:
		return err
	case err.Text[0] == '{' || err.Text[0] == '[':
		return fmt.Errorf("%w; declare the field a string to keep a nested value as JSON text", err)
	case err.Type.IsTime():
		return notation.Advise(err, field)
	}
	return fmt.Errorf(`%w; if it means no value, set "nullValues": [%s]; else correct it, or declare the field a string`,
		err, column.Quote(err.Text))
}

var nonFinite = regexp.MustCompile(`^-?(NaN|Infinity)`)

func explain(err error, line string) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !utf8.ValidString(line) || strings.HasPrefix(line, "{\x00"):
		return errors.New("the line is not UTF-8 text; " +
			"save the file as UTF-8, or if it is compressed, give it a name that ends in .gz or .zst")
	case isSyntax && nonFinite.MatchString(line[min(int(syntax.ByteOffset), len(line)):]):
		return errors.New("the line has NaN or Infinity, which are neither JSON nor values of a double; " +
			"write null in their place")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the line ends inside its object; " +
			"if the file is not cut short, put each object on one line, as jq -c does")
	case isSyntax:
		at := utf8.RuneCountInString(line[:min(int(syntax.ByteOffset), len(line))]) + 1
		return fmt.Errorf("the line is not valid JSON at character %d: %w; correct it", at, syntax.Err)
	}
	return err
}
