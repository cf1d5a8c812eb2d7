package fixed

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
)

// A charset is an encoding, and what widths count in it.
type charset struct {
	files.Encoding
	inBytes bool
	blank   []byte
	// page is set for an encoding of one byte to a character. runes and ascii are its tables.
	page  *charmap.Charmap
	runes [256]rune
	ascii [utf8.RuneSelf]byte
}

func (p *layoutProperties) bindCharset(b *operator.Binder, hasBytes bool) *charset {
	c := &charset{Encoding: files.BindEncoding(b, p.Encoding), inBytes: p.WidthIn == "bytes" || hasBytes}
	c.page, _ = c.Codec().(*charmap.Charmap)
	if c.page != nil {
		c.inBytes = true
		for i := range c.runes {
			c.runes[i] = c.page.DecodeByte(byte(i))
		}
		for i := range c.ascii {
			c.ascii[i], _ = c.page.EncodeRune(rune(i))
		}
	}
	c.blank = c.encoded(" ")
	switch {
	case c.inBytes && len(c.blank) != 1:
		b.Errorf(p.Encoding.At, "widths in %s count characters, so it cannot have widthIn bytes, or packed or binary fields; "+
			"choose another encoding", c.Name)
	case hasBytes && p.WidthIn == "characters" && c.page == nil:
		b.Errorf(b.At("widthIn"), "a record with packed or binary fields is measured in bytes; remove widthIn")
	}
	return c
}

func (c *charset) unit() string {
	if c.inBytes {
		return "bytes"
	}
	return "characters"
}

func (c *charset) isEBCDIC() bool { return c.page != nil && c.ascii[' '] != ' ' }

// encoded returns a setting's bytes in the file, or none if it cannot be written.
func (c *charset) encoded(text string) []byte {
	encoded, err := c.NewEncoder().Encode([]byte(text))
	if err != nil {
		return nil
	}
	return encoded
}

// asCut returns a setting as it stands in the records that a source cuts.
func (c *charset) asCut(text string) []byte {
	if c.inBytes {
		return c.encoded(text)
	}
	return []byte(text)
}

// A coder converts fields on one lane.
type coder struct {
	*charset
	encoder *files.Encoder
	decoder *encoding.Decoder // nil if records are cut from UTF-8
}

func (c *charset) newCoder() *coder {
	own := &coder{charset: c, encoder: c.NewEncoder()}
	if c.inBytes && c.Codec() != nil {
		own.decoder = c.Codec().NewDecoder()
	}
	return own
}

// decode returns part of a record as UTF-8, and false if it is found to hold
// bytes outside the encoding.
func (c *coder) decode(cell string, arena *column.Arena) (string, bool) {
	if c.decoder == nil || !c.isEBCDIC() && isASCII(cell) && (c.page != nil || !strings.Contains(cell, "\x1b")) {
		return cell, true
	}
	text, ok := arena.Buffer(), true
	if c.page == nil {
		text, _, err := transform.Append(c.decoder, text, column.Bytes(cell))
		return arena.Keep(text), err == nil && !bytes.ContainsRune(text, utf8.RuneError)
	}
	for _, code := range column.Bytes(cell) {
		text = utf8.AppendRune(text, c.runes[code])
		ok = ok && c.runes[code] != utf8.RuneError
	}
	return arena.Keep(text), ok
}

// encode appends text, and returns how much of a width it takes.
func (c *coder) encode(dst []byte, text string) (_ []byte, size int, ok bool) {
	if c.page != nil && isASCII(text) {
		for _, char := range column.Bytes(text) {
			dst = append(dst, c.ascii[char])
		}
		return dst, len(text), true
	}
	encoded, err := c.encoder.Encode(column.Bytes(text))
	size = len(encoded)
	if !c.inBytes {
		size = utf8.RuneCountInString(text)
	}
	return append(dst, encoded...), size, err == nil
}

func isASCII(text string) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(column.Bytes(text))
	}
	for i := range len(text) {
		all |= uint64(text[i])
	}
	return all&0x8080808080808080 == 0
}
