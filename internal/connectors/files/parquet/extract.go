package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
)

// An extraction moves one column of a batch from a page to a vector.
type extraction struct {
	to   *column.Vector
	from *values
	// picks gives each row's value, or -1 for NULL. to.Nulls is set already.
	picks []int32
	arena *column.Arena
	fail  func(row int, err error)
}

type extractor func(*extraction)

// each makes an extractor of what sets one row from its bytes.
func each(set func(x *extraction, row int, value []byte)) extractor {
	return func(x *extraction) {
		for row, at := range x.picks {
			if at >= 0 {
				set(x, row, x.from.at(at))
			}
		}
	}
}

func extractInts(x *extraction) {
	ints, from := x.to.Ints[:len(x.picks)], x.from
	for row, at := range x.picks {
		switch {
		case at < 0:
			ints[row] = 0
		case from.width == 4:
			ints[row] = int64(int32(from.uint32(at)))
		default:
			ints[row] = int64(from.uint64(at))
		}
	}
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func setBoolean(x *extraction, row int, value []byte) { x.to.Ints[row] = int64(value[0] & 1) }

func setUint32(x *extraction, row int, value []byte) {
	x.to.Ints[row] = int64(binary.LittleEndian.Uint32(value))
}

func setUint64(x *extraction, row int, value []byte) {
	x.to.Wides[row] = column.Int128{Lo: binary.LittleEndian.Uint64(value)}
}

func (x *extraction) failDecimal(row int, digits *big.Int) {
	t := x.to.Type
	number := new(big.Rat).SetFrac(digits, column.BigPow10(t.Scale)).FloatString(t.Scale)
	x.fail(row, fmt.Errorf("%s has more digits than %s holds; correct it", column.Quote(number), t))
}

func extractShortDecimals(x *extraction) {
	extractInts(x)
	limit, _ := column.Pow10(x.to.Type.Size).Int64()
	for row, n := range x.to.Ints {
		if n >= limit || n <= -limit {
			x.failDecimal(row, big.NewInt(n))
		}
	}
}

func extractDecimals(isWhole bool) extractor {
	return each(func(x *extraction, row int, value []byte) {
		digits, fits := column.Int128{}, true
		if isWhole {
			digits = column.Wide(signed(value))
		} else {
			digits, fits = fromBigEndian(value)
		}
		switch {
		case !fits:
			x.fail(row, fmt.Errorf("the number has more than %d digits, which is the limit; "+
				"correct it, or declare the field binary", column.MaxPrecision))
		case !digits.HasDigits(x.to.Type.Size):
			x.failDecimal(row, digits.Big())
		default:
			x.to.SetExact(row, digits)
		}
	})
}

// fromBigEndian reads a two's complement number of any length.
func fromBigEndian(value []byte) (_ column.Int128, fits bool) {
	var wide [16]byte
	if len(value) > 0 && value[0] >= 0x80 {
		wide = [16]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}
	}
	extension := wide[0]
	for ; len(value) > len(wide); value = value[1:] {
		if value[0] != extension || (value[1]^extension) >= 0x80 {
			return column.Int128{}, false
		}
	}
	copy(wide[len(wide)-len(value):], value)
	return column.Int128{Hi: int64(binary.BigEndian.Uint64(wide[:])), Lo: binary.BigEndian.Uint64(wide[8:])}, true
}

func extractFloats(x *extraction) {
	for row, at := range x.picks {
		switch {
		case at < 0:
		case x.from.width == 4:
			x.setFloat(row, float64(math.Float32frombits(x.from.uint32(at))))
		default:
			x.setFloat(row, math.Float64frombits(x.from.uint64(at)))
		}
	}
}

func (x *extraction) setFloat(row int, f float64) {
	x.to.Floats[row] = f
	if f*0 != 0 {
		x.failFloat(row)
	}
}

func (x *extraction) failFloat(row int) {
	x.fail(row, fmt.Errorf("%v is not a finite number, as a double must be; write NULL in its place", x.to.Floats[row]))
}

func setFloat16(x *extraction, row int, value []byte) {
	half := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(half>>10&0x1f), float64(half&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	x.setFloat(row, math.Copysign(f, float64(int16(half))))
}

const (
	secondsPerDay = 24 * 60 * 60
	// julianEpoch is 1970-01-01 as INT96 counts days.
	julianEpoch = 2440588
)

var (
	firstDay, _ = column.DayOf(1, 1, 1)
	lastDay, _  = column.DayOf(9999, 12, 31)
)

func (x *extraction) failYears(row int, days int64) {
	x.fail(row, fmt.Errorf("the %s is %d days from 1970-01-01, outside the years 1 to 9999; "+
		"correct it, or write NULL in place of infinity", x.to.Type, days))
}

func extractDates(x *extraction) {
	extractInts(x)
	for row, day := range x.to.Ints {
		if day < firstDay || day > lastDay {
			x.failYears(row, day)
		}
	}
}

// setInstant takes nanoseconds of less than a second, of either sign.
func (x *extraction) setInstant(row int, seconds, nanoseconds int64) {
	if nanoseconds < 0 {
		seconds, nanoseconds = seconds-1, nanoseconds+1e9
	}
	x.to.Wides[row] = column.Int128{Hi: seconds, Lo: uint64(nanoseconds)}
	if seconds < firstDay*secondsPerDay || seconds >= (lastDay+1)*secondsPerDay {
		x.failYears(row, seconds/secondsPerDay)
	}
}

func extractTimestamps(unit time.Duration) extractor {
	perSecond := int64(time.Second / unit)
	return func(x *extraction) {
		for row, at := range x.picks {
			if at >= 0 {
				n := int64(x.from.uint64(at))
				x.setInstant(row, n/perSecond, n%perSecond*int64(unit))
			}
		}
	}
}

func setInt96(x *extraction, row int, value []byte) {
	nanoseconds, day := signed(value[:8]), signed(value[8:])-julianEpoch
	x.setInstant(row, day*secondsPerDay+nanoseconds/1e9, nanoseconds%1e9)
}

func setClock(unit time.Duration) func(*extraction, int, []byte) {
	return func(x *extraction, row int, value []byte) {
		n, day := signed(value), int64(24*time.Hour/unit)
		switch {
		case n < 0 || n > day:
			x.fail(row, fmt.Errorf("%d times %s is no time of day; correct it", n, unit))
		case n == day:
			x.to.Strings[row] = "24:00:00"
		default:
			clock := time.Unix(0, n*int64(unit)).UTC()
			x.to.Strings[row] = x.arena.Keep(clock.AppendFormat(x.arena.Buffer(), "15:04:05.999999999"))
		}
	}
}

func setUUID(x *extraction, row int, value []byte) {
	text := hex.AppendEncode(x.arena.Buffer(), value[:4])
	for _, part := range [...][]byte{value[4:6], value[6:8], value[8:10], value[10:]} {
		text = hex.AppendEncode(append(text, '-'), part)
	}
	x.to.Strings[row] = x.arena.Keep(text)
}

func extractBytes(x *extraction) {
	texts, from := x.to.Strings[:len(x.picks)], x.from
	for row, at := range x.picks {
		if at < 0 {
			texts[row] = ""
		} else {
			texts[row] = column.View(from.at(at))
		}
	}
}

func extractText(x *extraction) {
	extractBytes(x)
	if x.from.isText {
		return
	}
	for row, text := range x.to.Strings {
		if !utf8.ValidString(text) {
			x.fail(row, fmt.Errorf("%s is not UTF-8 text; declare the field binary", column.Quote(text)))
		}
	}
}
