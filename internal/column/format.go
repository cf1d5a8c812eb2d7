package column

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// AppendText writes row i, which is not NULL, in its type's standard text form.
func (v *Vector) AppendText(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case Integer, Bigint:
		return AppendInt(dst, v.Ints[i])
	case Decimal:
		return AppendDecimal(dst, v.Exact(i), v.Type.Scale)
	case Double:
		if v.Type.Size > 0 {
			return appendLowPrecision(dst, v.Floats[i], v.Type.Scale)
		}
		return AppendDouble(dst, v.Floats[i])
	case Date:
		return AppendDate(dst, v.Ints[i])
	case Datetime:
		return appendDatetime(dst, v.Wides[i])
	case Boolean:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case Binary:
		return hex.AppendEncode(dst, Bytes(v.Strings[i]))
	default:
		return append(dst, v.Strings[i]...)
	}
}

// Text returns row i, which is not NULL, as a string of its own.
func (v *Vector) Text(i int) string { return string(v.AppendText(nil, i)) }

// Describe returns row i for a message: NULL, a quoted string, or its text.
func (v *Vector) Describe(i int) string {
	switch {
	case v.Nulls[i]:
		return "NULL"
	case v.Type.Storage() == InStrings:
		return Quote(v.Text(i))
	}
	return v.Text(i)
}

// Describe returns row i of several vectors for a message.
func Describe(vectors []*Vector, i int) string {
	values := make([]string, len(vectors))
	for c, v := range vectors {
		values[c] = v.Describe(i)
	}
	return "(" + strings.Join(values, ", ") + ")"
}

// LongestQuote is the most characters of a value that a message shows.
const LongestQuote = 80

// Quote returns text quoted for a message, cut short when it is long.
func Quote(text string) string {
	if short := Truncate(text, LongestQuote); len(short) < len(text) {
		return strconv.Quote(short) + "…"
	}
	return strconv.Quote(text)
}

// Truncate returns the first n characters of text.
func Truncate(text string, n int) string {
	if len(text) <= n {
		return text
	}
	end := 0
	for ; n > 0 && end < len(text); n-- {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return text[:end]
}

const asciiZeros = 0x3030303030303030

// spreadDigits returns the eight digits of n < 1e8, one to a byte, first digit
// lowest. It halves the number three times, dividing all halves at once.
func spreadDigits(n uint64) uint64 {
	high := n * 109951163 >> 40 // n/10000
	return spreadHalves(high | (n-10000*high)<<32)
}

// spreadHalves is spreadDigits for two numbers of four digits, the first in the low half.
func spreadHalves(fours uint64) uint64 {
	hundreds := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}

// appendPadded writes the last width digits of n, with leading zeros.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if width > 8 {
		dst, width = appendPadded(dst, n/1e8, width-8), 8
	}
	digits := (spreadDigits(n%1e8) | asciiZeros) >> (8 * (8 - width))
	return binary.LittleEndian.AppendUint64(dst, digits)[:len(dst)+width]
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendUint(dst, n/1e8), spreadDigits(n%1e8)|asciiZeros)
	}
	digits := spreadDigits(n)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros))[:len(dst)+8-zeros]
}

// AppendInt writes n. Like the other writers here, it may overwrite up to eight
// bytes of dst's spare capacity past what it adds.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return appendUint(append(dst, '-'), -uint64(n))
	}
	return appendUint(dst, uint64(n))
}

// A Slot is room for the text of a number or a date, and for writes that run past it.
type Slot [overcopyRoom]byte

// The largest digits and scale that PutNumber takes.
const (
	LargestSlotted   = 1e16 - 1
	MostSlottedScale = 7
)

// PutNumber is AppendDecimal with no loop or division by a variable. It returns the length.
func (s *Slot) PutNumber(digits int64, scale int) int {
	s[0] = '-'
	at, n := uint64(digits)>>63, uint64(max(digits, -digits))
	// The digit before the point is written even if it is zero.
	low, keep := uint64(0), uint64(1)<<(8*(7-scale)&63)
	if n < 1e8 {
		low = spreadDigits(n)
		zeros := uint64(bits.TrailingZeros64(low|keep)) & 56
		binary.LittleEndian.PutUint64(s[at:], (low|asciiZeros)>>zeros)
		at += 8 - zeros/8
	} else {
		high := spreadDigits(n / 1e8)
		zeros := uint64(bits.TrailingZeros64(high)) & 56
		binary.LittleEndian.PutUint64(s[at:], (high|asciiZeros)>>zeros)
		at += 8 - zeros/8
		low = spreadDigits(n % 1e8)
		binary.LittleEndian.PutUint64(s[at&15:], low|asciiZeros)
		at += 8
	}
	if scale > 0 {
		binary.LittleEndian.PutUint64(s[at-uint64(scale):], (low|asciiZeros)>>(8*(7-scale)&63)&^0xff|'.')
		at++
	}
	return int(at)
}

// PutDate writes a day number as YYYY-MM-DD, and returns the length.
func (s *Slot) PutDate(days int64) int {
	year, month, day := civil(days)
	digits := spreadHalves(uint64(year)|uint64(month*100+day)<<32) | asciiZeros
	binary.LittleEndian.PutUint64(s[:], digits&0xffffffff|'-'<<32|digits>>32&0xffff<<40|'-'<<56)
	binary.LittleEndian.PutUint16(s[8:], uint16(digits>>48))
	return len(time.DateOnly)
}

// AppendDecimal writes unscaled digits with scale decimals.
func AppendDecimal(dst []byte, digits Int128, scale int) []byte {
	if digits.Hi < 0 {
		dst, digits = append(dst, '-'), digits.Neg()
	}
	start := len(dst)
	if digits.Hi != 0 || scale > narrowPrecision {
		high, low := digits.quoRem(1e19)
		dst = appendPadded(appendPadded(dst, high.Lo, 20), low, 19)
		zeros := min(len(dst)-start-len(bytes.TrimLeft(dst[start:], "0")), len(dst)-start-scale-1)
		dst = append(dst[:start], dst[start+zeros:]...)
		if scale > 0 {
			dst = append(dst, 0)
			point := len(dst) - scale - 1
			copy(dst[point+1:], dst[point:])
			dst[point] = '.'
		}
		return dst
	}
	if scale == 0 {
		return appendUint(dst, digits.Lo)
	}
	unit := powersOfTen[scale].Lo
	whole := digits.Lo / unit
	return appendPadded(append(appendUint(dst, whole), '.'), digits.Lo-whole*unit, scale)
}

// AppendDouble writes the shortest digits that read back as f, with an exponent
// only for very large and very small magnitudes.
func AppendDouble(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case size == 0:
		return append(dst, '0')
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

func appendLowPrecision(dst []byte, f float64, scale int) []byte {
	if digits, fits := FromFloat(f, FloatDigits, scale); fits {
		return AppendDecimal(dst, digits, scale)
	}
	return AppendDouble(dst, f)
}

// AppendDate writes a day number as YYYY-MM-DD.
func AppendDate(dst []byte, days int64) []byte {
	var s Slot
	return append(dst, s[:s.PutDate(days)]...)
}

func appendDatetime(dst []byte, instant Int128) []byte {
	day, seconds := SplitDay(instant)
	dst = appendPadded(append(AppendDate(dst, day), ' '), uint64(seconds/3600), 2)
	dst = appendPadded(append(dst, ':'), uint64(seconds/60%60), 2)
	dst = appendPadded(append(dst, ':'), uint64(seconds%60), 2)
	if instant.Lo == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), instant.Lo, 9), "0")
}
