package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

const byteOrderMark = "\ufeff"

// Encoding is how a file's bytes stand for text.
type Encoding struct {
	Name   string
	codec  encoding.Encoding // nil for UTF-8
	marked bool              // whether a target begins with a byte-order mark
}

// BindEncoding reads an encoding property.
func BindEncoding(b *operator.Binder, name property.Text) Encoding {
	e := Encoding{Name: "UTF-8"}
	if !name.Known {
		return e
	}
	e.Name = name.Value
	switch strings.ToLower(strings.ReplaceAll(name.Value, "-", "")) {
	case "utf8":
	case "utf8bom", "utf8sig":
		e.marked = true
	case "utf16":
		e.codec, e.marked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true
	default:
		e.codec, _ = ianaindex.IANA.Encoding(name.Value)
		if e.codec == nil {
			e.codec, _ = htmlindex.Get(name.Value)
		}
		if e.codec == nil {
			b.Errorf(name.At, "unknown encoding %q; "+
				"use a name such as UTF-8, UTF-16, windows-1252, ISO-8859-1, Shift_JIS or IBM037", name.Value)
		}
	}
	return e
}

// Codec returns the encoding for a format that decodes a value at a time. It is nil for UTF-8.
func (e Encoding) Codec() encoding.Encoding { return e.codec }

// Decode returns a file's text as UTF-8, without its byte-order mark, which wins
// over the encoding. Bytes that are not in the encoding come through as they are
// or, if replaced is set, as U+FFFD.
func (e Encoding) Decode(file io.Reader) (text io.Reader, replaced bool) {
	// Reads larger than this small buffer pass it by.
	peekable := bufio.NewReaderSize(file, 16)
	start, _ := peekable.Peek(len(byteOrderMark)) // The next read meets any error again.
	isUTF16 := bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff})
	if string(start) == byteOrderMark {
		_, _ = peekable.Discard(len(byteOrderMark))
		return peekable, false
	}
	if e.codec == nil && !isUTF16 {
		return peekable, false
	}
	decoder := transform.Transformer(transform.Nop)
	if e.codec != nil {
		decoder = e.codec.NewDecoder()
	}
	text = transform.NewReader(bufio.NewReaderSize(peekable, 64<<10), unicode.BOMOverride(decoder))
	return text, !isUTF16 && !e.NewEncoder().Holds("\ufffd")
}

// UTF8Mark returns what must begin UTF-8 text for Decode to read it as that.
func (e Encoding) UTF8Mark() string {
	if e.codec == nil {
		return ""
	}
	return byteOrderMark
}

// CheckMark refuses to append to a file whose byte-order mark is another encoding's.
func (e Encoding) CheckMark(existing io.ReaderAt) error {
	start, err := io.ReadAll(io.NewSectionReader(existing, 0, 4))
	own, unmarked := e.NewEncoder().Encode([]byte(byteOrderMark))
	for mark, name := range map[string]string{byteOrderMark: "UTF-8", "\xff\xfe": "UTF-16LE", "\xfe\xff": "UTF-16BE"} {
		if bytes.HasPrefix(start, []byte(mark)) && (unmarked != nil || string(own) != mark) {
			return fmt.Errorf(`its byte-order mark says that it is %s, and the target writes %s; set "encoding": %q`, name,
				e.Name, name)
		}
	}
	return err
}

// Encoder writes text in an Encoding. It serves one goroutine.
type Encoder struct {
	encoder *encoding.Encoder
	buffer  []byte
}

// NewEncoder returns an Encoder.
func (e Encoding) NewEncoder() *Encoder {
	if e.codec == nil {
		return &Encoder{}
	}
	return &Encoder{encoder: e.codec.NewEncoder()}
}

// Preamble returns the text that a new file begins with.
func (e Encoding) Preamble() string {
	if e.marked {
		return byteOrderMark
	}
	return ""
}

// HoldsAll reports whether the encoding is UTF-8, in which any text can be written.
func (e *Encoder) HoldsAll() bool { return e.encoder == nil }

// Holds reports whether text can be written.
func (e *Encoder) Holds(text string) bool {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return true
	}
	_, err := e.Encode([]byte(text))
	return err == nil
}

// Encode returns text's bytes, which last until the next call.
func (e *Encoder) Encode(text []byte) (encoded []byte, err error) {
	if e.encoder == nil {
		return text, nil
	}
	e.buffer, _, err = transform.Append(e.encoder, e.buffer[:0], text)
	return e.buffer, err
}
