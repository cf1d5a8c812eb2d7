package fixed

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
)

// A zoned number's sign shares a character with a digit. These are EBCDIC's zones
// C and D read as text, and the negative digits of COBOL compilers on ASCII.
const positivePunches, negativePunches, asciiPunches = "{ABCDEFGHI", "}JKLMNOPQR", "pqrstuvwxy"

// The half bytes that end a packed number. A, B and E are read too.
const packedPlus, packedMinus, packedUnsigned = 0xc, 0xd, 0xf

// standardise appends a stored number as standard text, or reports that it is not
// stored as the slot says. Text and zoned numbers come decoded and without blanks.
func (s *slot) standardise(dst []byte, stored string, style notation.Numbers) (_ []byte, ok bool) {
	start, negative := len(dst), false
	switch s.Storage {
	case asPacked:
		dst, negative, ok = unpack(dst, stored)
	case asZoned:
		dst, negative, ok = unpunch(dst, stored, s.Sign == leading)
	case asBinary:
		dst, negative = appendBinaryDigits(dst, stored, s.Sign != unsigned)
		ok = true
	default:
		stored, negative = cutSign(stored, s.Sign == trailing)
		if s.ImpliedDecimals {
			dst, ok = append(dst, stored...), true
		} else if stored != "" && stored[0] != '+' && stored[0] != '-' {
			dst, ok = style.Standardise(dst, stored)
		}
	}
	if !ok || s.hasNoPoint() && !isDigits(dst[start:]) || negative && s.Sign == unsigned {
		return dst, false
	}
	if scale := s.typ.Scale; s.hasNoPoint() && scale > 0 {
		for len(dst)-start <= scale {
			dst = slices.Insert(dst, start, '0')
		}
		dst = slices.Insert(dst, len(dst)-scale, '.')
	}
	if negative {
		dst = slices.Insert(dst, start, '-')
	}
	return dst, true
}

func isDigits(text []byte) bool {
	return len(text) > 0 && !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

// cutSign allows blanks between the sign and the digits.
func cutSign(text string, atEnd bool) (rest string, negative bool) {
	sign, rest := text[0], text[1:]
	if atEnd {
		sign, rest = text[len(text)-1], text[:len(text)-1]
	}
	if sign != '+' && sign != '-' {
		return text, false
	}
	return trimBlanks(rest), sign == '-'
}

func unpack(dst []byte, packed string) (_ []byte, negative, ok bool) {
	start := len(dst)
	for _, pair := range column.Bytes(packed) {
		dst = append(dst, '0'+pair>>4, '0'+pair&0xf)
	}
	dst, sign := dst[:len(dst)-1], packed[len(packed)-1]&0xf
	return dst, sign == packedMinus || sign == 0xb, sign > 9 && isDigits(dst[start:])
}

func unpunch(dst []byte, zoned string, atStart bool) (_ []byte, negative, ok bool) {
	at := len(dst)
	dst = append(dst, zoned...)
	if !atStart {
		at = len(dst) - 1
	}
	punch := strings.IndexByte("0123456789"+positivePunches+negativePunches+asciiPunches, dst[at])
	dst[at] = '0' + byte(punch%10)
	return dst, punch >= 20, punch >= 0
}

func appendBinaryDigits(dst []byte, stored string, signed bool) (_ []byte, negative bool) {
	var n uint64
	negative = signed && stored[0] >= 0x80
	if negative {
		n = math.MaxUint64
	}
	for _, next := range column.Bytes(stored) {
		n = n<<8 | uint64(next)
	}
	if negative {
		n = -n
	}
	return strconv.AppendUint(dst, n, 10), negative
}

// unscaled turns a number's standard text without its sign into its digits, in place.
func unscaled(magnitude []byte) []byte {
	digits := slices.DeleteFunc(magnitude, func(c byte) bool { return c == '.' })
	for len(digits) > 1 && digits[0] == '0' {
		digits = digits[1:]
	}
	return digits
}

// appendPacked reports false if the digits do not fit.
func (s *slot) appendPacked(dst, digits []byte, negative bool) ([]byte, bool) {
	if len(digits) >= 2*s.Width {
		return dst, false
	}
	dst = append(dst, make([]byte, s.Width)...)
	last := &dst[len(dst)-1]
	switch {
	case negative:
		*last = packedMinus
	case s.Sign == unsigned:
		*last = packedUnsigned
	default:
		*last = packedPlus
	}
	for i, digit := range digits {
		fromEnd := len(digits) - i
		dst[len(dst)-1-fromEnd/2] |= (digit - '0') << (fromEnd % 2 * 4)
	}
	return dst, true
}

// appendBinary reports false if the digits do not fit.
func (s *slot) appendBinary(dst, digits []byte, negative bool) ([]byte, bool) {
	n, err := strconv.ParseUint(column.View(digits), 10, 64)
	needed := bits.Len64(n)
	if negative {
		needed, n = bits.Len64(n-1), -n
	}
	if s.Sign != unsigned {
		needed++
	}
	for i := s.Width - 1; i >= 0; i-- {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst, err == nil && needed <= 8*s.Width
}

// appendSigned appends a text or zoned number: its magnitude, which is styled
// already, with its sign and any zeros that fill it.
func (s *slot) appendSigned(dst, magnitude []byte, negative bool) []byte {
	sign := ""
	switch {
	case s.Storage == asZoned:
	case negative:
		sign = "-"
	case s.Sign == leading || s.Sign == trailing:
		sign = "+"
	}
	start := len(dst)
	if s.Sign != trailing {
		dst = append(dst, sign...)
	}
	if s.ZeroFill || s.Storage == asZoned {
		for range s.Width - len(sign) - utf8.RuneCount(magnitude) {
			dst = append(dst, '0')
		}
	}
	dst = append(dst, magnitude...)
	if s.Sign == trailing {
		dst = append(dst, sign...)
	}
	if s.Storage == asZoned && s.Sign != unsigned {
		at, punches := len(dst)-1, positivePunches
		if s.Sign == leading {
			at = start
		}
		if negative {
			punches = negativePunches
		}
		dst[at] = punches[dst[at]-'0']
	}
	return dst
}
