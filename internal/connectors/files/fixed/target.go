package fixed

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/records"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Target declares the fixed target.
var Target = operator.Declaration{
	Role: operator.Target, Type: "fixed", Help: "Writes records whose fields have fixed widths.",
	New: func() operator.Definition { return &target{} },
}

type target struct {
	files.Target
	layoutProperties
	HeaderPrefix string `json:"headerPrefix" help:"Text to put before the first name in the header, inside its width."`
	NullValue    string `json:"nullValue" help:"The text to write for NULL, in place of blanks."`

	*layout
	// These are encoded: each field's NULL, which is nil if it has none, the line end and the header.
	nulls           [][]byte
	lineEnd, header []byte
	// blanks would fill a record.
	blanks []byte
}

func (t *target) appendBlanks(dst []byte, n int) []byte {
	return append(dst, t.blanks[:n*len(t.blank)]...)
}

func (t *target) Bind(b *operator.Binder) operator.Binding {
	errorsBefore := b.Errors()
	writer := &records.Target{
		Destination: t.BindFile(b), Input: b.Inputs[0].Schema,
		NewFormatter: func() records.Formatter { return newFormatter(t).appendRecord },
	}
	if len(t.Fields) == 0 {
		return operator.Binding{}
	}
	writer.Columns = bind.TargetColumns(b, t.plainFields())
	var schema column.Schema
	var rules []column.Rules
	for _, c := range writer.Columns {
		schema, rules = append(schema, c.Field), append(rules, c.Rules)
	}
	t.layout = t.bindLayout(b, schema, rules)
	for i, f := range t.slots[1:] {
		if before := t.slots[i]; f.from < before.to {
			b.Errorf(f.At, "%s starts at %d, and %s before it reaches %d; "+
				"a target's fields go in order, and do not overlap",
				f.name, f.from+1, before.name, before.to)
		}
	}
	if t.NullValue != "" && t.NullCharacter.Given {
		b.Errorf(b.At("nullValue"), "nullValue and nullCharacter both say how NULL is written; remove one")
	}
	if b.Errors() > errorsBefore || b.HasFaults {
		return operator.Binding{}
	}
	t.blanks = bytes.Repeat(t.blank, t.length)
	if t.isLines {
		t.lineEnd = t.encoded(cmp.Or(t.end, "\n"))
	}
	t.bindNulls(b)
	t.bindHeader(b)
	writer.Format = files.Format{Header: append(t.encoded(t.Preamble()), t.header...), Continue: t.continueFile}
	return writer.Destination.Binding(b, writer.Columns, writer.Run)
}

// textSlot returns a slot of the same place for a setting's text.
func (s slot) textSlot(isRight, truncate bool) *slot {
	s.field = &field{Width: s.Width, Align: "left"}
	s.typ = column.Of(column.String)
	s.rules.Truncate = truncate
	if isRight {
		s.Align = "right"
	}
	return &s
}

// bindNulls leaves a packed or binary field without a NULL if that would read as a number.
func (t *target) bindNulls(b *operator.Binder) {
	formatter := newFormatter(t)
	t.nulls = make([][]byte, len(t.slots))
	for i, f := range t.slots {
		text := t.NullCharacter.Value
		if t.RepeatNullCharacter {
			text = strings.Repeat(text, f.Width)
		} else if text == "" && !f.isBytes() {
			text = t.NullValue
		}
		null, err := formatter.appendAligned(nil, f.textSlot(f.isRight() && t.NullValue != "", false), text)
		if err != nil {
			b.Errorf(f.At, "%s cannot be written for NULL in %s, whose width is %d in %s; "+
				"widen the field, or choose another",
				column.Quote(text), f.name, f.Width, t.Name)
			continue
		}
		t.nulls[i] = null
		if f.isBytes() {
			if _, isNumber := f.standardise(nil, string(null), t.numbers); isNumber {
				t.nulls[i] = nil
			}
		}
	}
}

// bindHeader cuts each name to its width.
func (t *target) bindHeader(b *operator.Binder) {
	if !t.hasHeader {
		return
	}
	formatter := newFormatter(t)
	at, prefix := 0, t.HeaderPrefix
	for _, f := range t.slots {
		var err error
		t.header, err = formatter.appendAligned(t.appendBlanks(t.header, f.from-at), f.textSlot(false, true), prefix+f.name)
		if err != nil {
			b.Errorf(f.At, "the header cannot be written: %v", err)
		}
		at, prefix = f.to, ""
	}
	t.header = append(t.appendBlanks(t.header, t.length-at), t.lineEnd...)
}

// continueFile holds a file that is appended to to the same header and whole records.
func (t *target) continueFile(existing *io.SectionReader) ([]byte, error) {
	if t.hasHeader {
		header, _ := t.Decode(bytes.NewReader(t.header[:len(t.header)-len(t.lineEnd)]))
		want, _ := io.ReadAll(header)
		text, _ := t.Decode(existing)
		start, err := io.ReadAll(io.LimitReader(text, int64(len(want))))
		// An editor may have taken all the blanks off its end. With only some, the last width differs.
		if end := bytes.IndexAny(start, "\r\n"); end >= 0 {
			start = start[:end]
		}
		if len(start) < len(want) {
			want = bytes.TrimRight(want, " ")
		}
		if err != nil || !bytes.EqualFold(start, want) {
			return nil, cmp.Or(err, fmt.Errorf("its header is not %s; "+
				"write the same fields and widths, or use another file", column.Quote(string(want))))
		}
	}
	if t.isLines {
		return records.MissingEnd(existing, t.lineEnd, t.encoded("\n"), t.encoded("\r")), nil
	}
	size, err := t.sizeOf(existing)
	if err == nil && size%int64(t.length) != 0 {
		err = fmt.Errorf("its %d %s are no whole number of records of %d; write the same widths, or use another file",
			size, t.unit(), t.length)
	}
	return nil, err
}

// sizeOf measures a file in the unit of widths.
func (t *target) sizeOf(file *io.SectionReader) (size int64, err error) {
	if t.inBytes {
		return file.Size() - int64(len(t.Preamble())), nil
	}
	text, _ := t.Decode(io.NewSectionReader(file, 0, file.Size()))
	for characters := bufio.NewReader(text); ; size++ {
		if _, _, err = characters.ReadRune(); errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return 0, err
		}
	}
}
