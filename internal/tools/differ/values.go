package differ

import (
	"encoding/binary"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/tools/infer"
)

// The kinds of value, in the order that keys sort in.
const (
	isNumber byte = iota + 1
	isInstant
	isText
	isNull
)

// A normaliser gives equal values equal bytes, however they are written. It serves one goroutine.
type normaliser struct {
	*comparison
	instant, truth *column.Vector
	encoded, plain []byte
}

func (c *comparison) newNormaliser() *normaliser {
	return &normaliser{
		comparison: c,
		instant:    column.NewVector(column.Of(column.Datetime), 1),
		truth:      column.NewVector(column.Of(column.Boolean), 1),
	}
}

// appendValue appends bytes that are no prefix of another value's, and that put numbers and dates in order.
func (n *normaliser) appendValue(dst []byte, side, col int, text string, null bool) []byte {
	if null || text == "" && n.emptyIsNull {
		return append(dst, isNull)
	}
	if n.isBoolean[col] && !n.Exact && n.truth.Parse(0, text, column.Rules{}, nil) == nil {
		return append(dst, isNumber, byte(n.truth.Ints[0]))
	}
	if number, isQuantity := n.quantity(side, text); isQuantity {
		if ordered, fits := infer.AppendOrdered(append(dst, isNumber), number); fits {
			return n.appendSpelling(append(ordered, 0), text)
		}
	}
	if mayBeDate(text) && n.instant.Parse(0, text, column.Rules{}, nil) == nil {
		at := n.instant.Wides[0]
		dst = binary.BigEndian.AppendUint64(append(dst, isInstant), uint64(at.Hi)^1<<63)
		return n.appendSpelling(binary.BigEndian.AppendUint32(dst, uint32(at.Lo)), text)
	}
	return appendText(append(dst, isText), text)
}

func (n *normaliser) quantity(side int, text string) (_ column.Number, fits bool) {
	if style := n.styles[side]; !style.IsStandard() {
		n.plain, fits = style.Standardise(n.plain[:0], text)
		if !fits {
			return column.Number{}, false
		}
		text = column.View(n.plain)
	}
	return infer.Quantity(text)
}

func (n *normaliser) appendSpelling(dst []byte, text string) []byte {
	if n.Exact {
		return appendText(dst, text)
	}
	return dst
}

// mayBeDate spares most texts the slow attempt: every form of date begins or ends with a digit, and has a year.
func mayBeDate(text string) bool {
	const shortest, longest = len("2024/1/1"), len("September 30, 2024 00:00:00.000000000")
	return len(text) >= shortest && len(text) <= longest &&
		text[len(text)-1]-'0' <= 9 && (text[0]-'0' <= 9 || strings.Count(text, " ") >= 2)
}

// appendText ends a text with a byte below all of its own, which are UTF-8 and so can be raised by one.
func appendText(dst []byte, text string) []byte {
	for i := range len(text) {
		dst = append(dst, text[i]+1)
	}
	return append(dst, 0)
}

// A row's payload is, for each value, a varint that is 0 for NULL and else its length plus one, then its text.

func appendStored(dst, text []byte, null bool) []byte {
	if null {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(text))+1), text...)
}

type stored struct {
	text string
	null bool
}

func readStored(dst []stored, payload []byte) []stored {
	for len(payload) > 0 {
		size, used := binary.Uvarint(payload)
		end := used + int(max(size, 1)-1)
		dst, payload = append(dst, stored{column.View(payload[used:end]), size == 0}), payload[end:]
	}
	return dst
}

func (s stored) kept() *string {
	if s.null {
		return nil
	}
	return new(strings.Clone(s.text))
}
