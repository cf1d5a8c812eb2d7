// Package fixed reads and writes records whose fields have fixed widths, in text
// or as mainframes store numbers.
//
// Where widths count characters, a source decodes its file and then cuts it. Where
// they count bytes, it cuts first and decodes each field, so that packed and binary
// numbers are never taken for text.
package fixed

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/mapping"
)

// longestRecord bounds widths and positions.
const longestRecord = 1 << 20

// layoutProperties are those that sources and targets share.
type layoutProperties struct {
	Fields              []field       `json:"fields,required" help:"The fields of a record in order, each with its width."`
	Header              *bool         `json:"header" help:"Whether the first record names the fields. By default it does if records are lines."`
	Encoding            property.Text `json:"encoding" help:"The file's encoding, such as windows-1252, or IBM037 for EBCDIC. By default it is UTF-8."`
	WidthIn             string        `json:"widthIn" enum:"characters,bytes" help:"What widths count. By default characters, or bytes if a field is packed or binary."`
	LineEnd             property.Text `json:"lineEnd" help:"What ends a record: lf, crlf, cr, nel or none. By default a source takes any and a target writes lf; with a packed or binary field, it is none."`
	RecordLength        int           `json:"recordLength" least:"1" help:"The length of a record without its line end, if filler follows the last field."`
	NullCharacter       property.Text `json:"nullCharacter" help:"A field that begins with this character is NULL."`
	RepeatNullCharacter bool          `json:"repeatNullCharacter" default:"false" help:"nullCharacter fills the whole of a field that is NULL."`
	DecimalSeparator    property.Text `json:"decimalSeparator" default:"." help:"The character before a number's decimals."`
	ThousandsSeparator  property.Text `json:"thousandsSeparator" help:"The character between a number's groups of digits."`
}

type field struct {
	bind.Field
	At              mapping.Position
	Width           int    `json:"width,required" least:"1" help:"How many characters or bytes the field takes."`
	Start           int    `json:"start" least:"1" help:"Where the field begins, counting from 1. Left out, it follows the field before it."`
	Align           string `json:"align" enum:"left,right" help:"The side that the value keeps to. By default numbers go right, and the rest left."`
	Storage         string `json:"storage" enum:"text,zoned,packed|comp-3,binary|comp" default:"text" help:"How a number is stored. All but text take their decimals from the type's scale."`
	Sign            string `json:"sign" enum:"leading,trailing,none" help:"Where a number's sign is. By default text has a leading minus, and zoned and packed numbers a trailing sign."`
	ImpliedDecimals bool   `json:"impliedDecimals" default:"false" help:"The number has no decimal point: its last digits are the type's decimals."`
	ZeroFill        bool   `json:"zeroFill" default:"false" help:"A target pads the number with zeros in place of blanks."`
}

// The storages and signs.
const (
	asText, asZoned, asPacked, asBinary = "text", "zoned", "packed", "binary"
	leading, trailing, unsigned         = "leading", "trailing", "none"
)

func (f *field) isBytes() bool { return f.Storage == asPacked || f.Storage == asBinary }

// hasNoPoint reports a number that is stored as its unscaled digits.
func (f *field) hasNoPoint() bool { return f.Storage != asText || f.ImpliedDecimals }

// A slot is a field with its place in the record, counted from 0, and its type.
type slot struct {
	*field
	from, to int
	name     string
	typ      column.Type
	rules    column.Rules
}

func (s *slot) isRight() bool { return s.Align == "right" || s.Align == "" && s.typ.IsNumber() }

// A layout is the grammar of a file.
type layout struct {
	*charset
	slots []slot
	// used is where the last field ends, and length where the record does.
	used, length int
	// hasBytes is set if a field is packed or binary, and so may hold a line end's bytes.
	hasBytes bool
	// isLines is set if records have line ends, and end if only that one will do.
	isLines   bool
	end       string
	hasHeader bool
	numbers   notation.Numbers
}

func (p *layoutProperties) plainFields() []bind.Field {
	fields := make([]bind.Field, len(p.Fields))
	for i, f := range p.Fields {
		fields[i] = f.Field
	}
	return fields
}

// bindLayout takes the type and rules of each field.
func (p *layoutProperties) bindLayout(b *operator.Binder, schema column.Schema, rules []column.Rules) *layout {
	l := &layout{numbers: notation.BindNumbers(b, p.DecimalSeparator, p.ThousandsSeparator)}
	next := 0
	for i, typed := range schema {
		f := &p.Fields[i]
		if f.Start > 0 {
			next = min(f.Start-1, longestRecord)
		}
		s := slot{
			field: f, from: next, to: next + min(f.Width, longestRecord+1),
			name: typed.Name, typ: typed.Type, rules: rules[i],
		}
		s.check(b)
		l.slots = append(l.slots, s)
		l.used = max(l.used, s.to)
		l.hasBytes = l.hasBytes || f.isBytes()
		next = s.to
	}
	l.length = cmp.Or(p.RecordLength, l.used)
	switch {
	case l.length > longestRecord:
		b.Errorf(b.At("fields"), "a record would be longer than %d, which is the limit; "+
			"check each width, start and recordLength", longestRecord)
	case l.length < l.used:
		b.Errorf(b.At("recordLength"), "recordLength is %d, and the fields reach %d; raise it, or leave it out", l.length, l.used)
	}
	l.charset = p.bindCharset(b, l.hasBytes)
	p.bindLineEnd(b, l)
	l.hasHeader = l.isLines
	if p.Header != nil {
		l.hasHeader = *p.Header
	}
	switch null := p.NullCharacter; {
	case p.RepeatNullCharacter && !null.Given:
		b.Errorf(b.At("repeatNullCharacter"), "repeatNullCharacter needs a nullCharacter; set one, or remove this")
	case null.Known && (utf8.RuneCountInString(null.Value) != 1 || len(l.encoded(null.Value)) != len(l.blank)):
		b.Errorf(null.At, `nullCharacter must be one character that is as long as a blank in %s, such as "*", and %q is not`,
			l.Name, null.Value)
	}
	return l
}

func (p *layoutProperties) bindLineEnd(b *operator.Binder, l *layout) {
	switch name := strings.ToLower(p.LineEnd.Value); {
	case !p.LineEnd.Known:
		l.isLines = !l.hasBytes
		return
	case name == "none" || name == "":
		return
	case name == "nel":
		l.end = "\u0085"
	default:
		l.end = notation.LineEnd(name)
	}
	l.isLines = true
	if len(l.encoded(l.end)) == 0 {
		b.Errorf(p.LineEnd.At, "lineEnd cannot be %q in %s; the choices are lf, crlf, cr, none and, for EBCDIC, nel",
			p.LineEnd.Value, l.Name)
	}
}

func (s *slot) check(b *operator.Binder) {
	const widestBinary = 8
	switch isExact := s.typ.IsNumber() && s.typ != column.Of(column.Double); {
	case s.Width == 0 && !b.HasFaults:
		b.Errorf(s.At, `the field %s needs "width"; write it as {"name": %q, "width": 10}`, s.name, s.name)
	case s.typ.Kind == column.Untyped:
	case !s.typ.IsNumber() && (s.hasNoPoint() || s.Sign != "" || s.ZeroFill):
		b.Errorf(s.At, "storage, sign, impliedDecimals and zeroFill are for numbers, and %s is %s; "+
			"give it a type such as decimal(9,2)", s.name, s.typ)
	case s.hasNoPoint() && !isExact:
		b.Errorf(s.At, "%s is stored without a decimal point, and double has no scale to say where that is; "+
			"declare decimal(p,s)", s.name)
	case s.isBytes() && s.Sign == leading:
		b.Errorf(s.At, `a %s number has no leading sign; remove sign, or write "none"`, s.Storage)
	case s.Storage == asBinary && s.Width > widestBinary:
		b.Errorf(s.At, "a binary number takes at most %d bytes, and %s has %d; lower its width", widestBinary, s.name, s.Width)
	case s.Align == "left" && (s.ZeroFill || s.Storage != asText):
		b.Errorf(s.At, "%s fills its width with digits, so it cannot be aligned left; remove align", s.name)
	}
}
