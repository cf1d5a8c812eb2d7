package fixed

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/connectors/files/records"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Source declares the fixed source.
var Source = operator.Declaration{
	Role: operator.Source, Type: "fixed", Help: "Reads records whose fields have fixed widths.",
	New: func() operator.Definition { return &source{} },
}

type source struct {
	files.Source
	layoutProperties
	SkipRows          int      `json:"skipRows" least:"0" help:"Records to skip at the start of each file, above the header."`
	SkipFooterRows    int      `json:"skipFooterRows" least:"0" help:"Records to skip at the end of each file, such as a trailer."`
	NullValues        []string `json:"nullValues" help:"Texts that mean NULL, as a blank field does."`
	Trim              bool     `json:"trim" default:"true" help:"Remove blanks around strings."`
	KeepLeadingBlanks bool     `json:"keepLeadingBlanks" default:"false" help:"Trim only the blanks after a string."`
	SkipBlankRows     bool     `json:"skipBlankRows" default:"true" help:"Skip records with no value at all, with a warning. false reads them as NULLs."`
	AllowEmpty        bool     `json:"allowEmpty" default:"false" help:"Read a file that lacks even its header as no rows. Otherwise it fails the run."`
	RaggedRows        string   `json:"raggedRows" enum:"error,pad" default:"error" help:"What a record that is too short is: a row error, or padded with blanks."`

	*layout
	spell operator.Spelling
	// These are as they stand in the records that are cut.
	blankByte, nullMark string
	spacing             [256]bool
}

func (s *source) Bind(b *operator.Binder) operator.Binding {
	inputs := s.BindFiles(b)
	if len(s.Fields) == 0 {
		return operator.Binding{}
	}
	schema, rules := bind.SourceFields(b, s.plainFields())
	s.spell = b.Spelling
	s.layout = s.bindLayout(b, schema, rules)
	s.blankByte, s.nullMark = string(s.asCut(" ")), string(s.asCut(s.NullCharacter.Value))
	for _, c := range s.asCut(" \t\r\n") {
		s.spacing[c] = true
	}
	reader := &records.Source{
		Inputs: inputs, Schema: schema, Decode: s.content, Cut: s.cut(), Begin: s.begin, FooterRows: s.SkipFooterRows,
		Spelling:       s.spell,
		BlankMayBeNull: len(schema) == 1 && b.Node.Get("skipBlankRows") == nil,
		LongRowAdvice:  `check the encoding, set "lineEnd": "none" if records have no line ends`,
		IsSkipped:      s.isSkipped, SkippedAdvice: `"skipBlankRows": false reads them as NULLs`,
		Show: func(record string) (text, raw string) { return s.show(record), s.ended(record) }, Frame: s.frameAround,
		NewParser: func() records.Parser { return newParser(s).parse },
	}
	return reader.Bind(b)
}

// content returns what records are cut from.
func (s *source) content(file io.Reader) (io.Reader, bool, error) {
	if !s.inBytes {
		text, replaced := s.Decode(file)
		return text, replaced, nil
	}
	const utf8Mark = "\ufeff"
	raw := bufio.NewReaderSize(file, 16)
	switch start, _ := raw.Peek(len(utf8Mark)); { // The next read meets any error again.
	case slices.ContainsFunc(s.slots, func(f slot) bool { return f.Storage == asBinary && f.from < len(utf8Mark) }):
	case string(start) == utf8Mark && s.Codec() == nil:
		_, _ = raw.Discard(len(utf8Mark))
	case string(start) == utf8Mark || bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff}):
		return nil, false, fmt.Errorf(`it begins with a byte-order mark, so it is not %s; `+
			`remove "encoding" and "widthIn", or get the file as it was made`, s.Name)
	}
	return raw, false, nil
}

func (s *source) cut() records.Cut {
	const ebcdicNewLine = 0x15
	switch {
	case !s.isLines && !s.inBytes:
		return s.cutCharacters
	case !s.isLines || s.hasBytes:
		return s.cutBytes(s.asCut(s.end))
	case s.end != "":
		return records.LineEndedBy(s.asCut(s.end))
	case s.isEBCDIC():
		return records.AnyLine(s.ascii['\r'], s.ascii['\n'], ebcdicNewLine)
	}
	return records.AnyLine('\r', '\n')
}

func (s *source) cutCharacters(data []byte, atEnd bool) (int, int, error) {
	at := 0
	for range s.length {
		if !utf8.FullRune(data[at:]) {
			return records.Rest(data, atEnd)
		}
		_, size := utf8.DecodeRune(data[at:])
		at += size
	}
	return at, at, nil
}

func (s *source) cutBytes(end []byte) records.Cut {
	return func(data []byte, atEnd bool) (int, int, error) {
		if len(data) < s.length+len(end) {
			return records.Rest(data, atEnd)
		}
		if !bytes.HasPrefix(data[s.length:], end) {
			return 0, 0, fmt.Errorf("the line end does not follow the record's %d bytes; "+
				"check the widths, recordLength and lineEnd", s.length)
		}
		return s.length, s.length + len(end), nil
	}
}

func (s *source) isBlank(text string) bool {
	for i := range len(text) {
		if !s.spacing[text[i]] {
			return false
		}
	}
	return true
}

// isSkipped keeps a whole record in which the bytes of blanks may be numbers.
func (s *source) isSkipped(text []byte) bool {
	if s.hasBytes && len(text) >= s.used {
		return false
	}
	return s.SkipBlankRows && s.isBlank(column.View(text))
}

// show gives a record that is not text in hexadecimal.
func (s *source) show(record string) string {
	if s.hasBytes {
		return hex.EncodeToString([]byte(record))
	}
	text, _ := s.newCoder().decode(record, &column.Arena{})
	return text
}

// ended gives a record the line end that the last of a file may lack.
func (s *source) ended(record string) string {
	if _, whole, _ := s.cut()([]byte(record+s.blankByte), false); !s.isLines || whole == len(record) {
		return record
	}
	return record + string(s.asCut(cmp.Or(s.end, "\n")))
}

// frameAround has a record in place of each that the source skips.
func (s *source) frameAround(header string) *operator.RejectFormat {
	skipped := s.ended(string(s.asCut(strings.Repeat("-", s.length))))
	frame := &operator.RejectFormat{
		Extension: ".txt",
		Before:    strings.Repeat(skipped, s.SkipRows) + header,
		After:     strings.Repeat(skipped, s.SkipFooterRows),
	}
	if !s.inBytes {
		frame.Before = s.UTF8Mark() + frame.Before
	}
	return frame
}

func (s *source) begin(f *records.File) error {
	for range s.SkipRows {
		if record, err := f.Next(); record.Whole == nil {
			return cmp.Or(err, s.checkEndedEarly(f))
		}
	}
	for s.hasHeader {
		record, err := f.Next()
		switch header := string(record.Text); {
		case record.Whole == nil:
			return cmp.Or(err, s.checkEndedEarly(f))
		case s.isBlank(header):
			continue
		case s.Header == nil && !newParser(s).namesFields(header):
			return fmt.Errorf(`%s line %d: %s does not look like a header that names the fields; `+
				`set "header": false if it is a row, "header": true if it is the header, or "skipRows" if it is a title`,
				f.Name(), record.Line, column.Quote(strings.TrimSpace(s.show(header))))
		}
		f.Header = string(record.Whole)
		break
	}
	return nil
}

// checkEndedEarly judges a file that ends before its header, or the records that skipRows leaves out.
func (s *source) checkEndedEarly(f *records.File) error {
	if s.AllowEmpty {
		return nil
	}
	return notation.MissingHeader(s.spell, f.Name())
}
