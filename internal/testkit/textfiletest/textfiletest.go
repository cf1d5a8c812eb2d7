// Package textfiletest saves text in the ways that people do.
package textfiletest

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// InUTF16 encodes text, and adds no byte-order mark.
func InUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// Spellings returns text with each kind of line end, in each encoding.
func Spellings(text string) (all []string) {
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		plain := strings.ReplaceAll(text, "\n", lineEnd)
		marked := "\ufeff" + plain
		all = append(all, plain, marked, InUTF16(binary.LittleEndian, marked), InUTF16(binary.BigEndian, marked))
	}
	return all
}
