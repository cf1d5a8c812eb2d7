package csv

import (
	"bytes"
	"math/bits"

	"github.com/riffle/riffle/internal/column"
)

// wholeRecords returns the length of the complete records that data begins with,
// when more may follow. Only quotes need a look, and most data has none.
func (d *dialect) wholeRecords(data []byte) int {
	// A last CR may be half of a CRLF.
	data = bytes.TrimSuffix(data, []byte{'\r'})
	if d.escape != 0 && bytes.IndexByte(data, d.escape) >= 0 ||
		len(d.delimiter) > 1 && d.quote != 0 && bytes.IndexByte(data, d.quote) >= 0 {
		return d.wholeRecordsPlainly(data)
	}
	whole := 0
	if d.quote != 0 && bytes.IndexByte(data[:min(len(data), maskStretch)], d.quote) >= 0 {
		whole = d.wholeRecordsByParity(data)
	}
	for outside := whole; ; {
		open := d.nextOpeningQuote(data, outside)
		// Between quoted values there is mostly just a delimiter.
		if open-outside > 1 || open > outside && isLineEnd(data[outside]) {
			if last := lastLineEnd(data[outside:open]); last >= 0 {
				whole = outside + last + 1
			}
		}
		if open == len(data) {
			return whole
		}
		outside = d.afterClosingQuote(data, open+1)
		if outside < 0 {
			return whole
		}
	}
}

// maskStretch is how many bytes wholeRecordsByParity masks at once.
const maskStretch = 64 * markChunk

// wholeRecordsByParity passes quickly over the records in which every opening quote begins
// a value or doubles a quote. There, a byte is inside quotes if an odd number come before it.
func (d *dialect) wholeRecordsByParity(data []byte) (whole int) {
	var quotes, ends, marks [maskStretch / markChunk]uint64
	inside, afterMark := uint64(0), uint64(1)
	for at := 0; at+maskStretch <= len(data); at += maskStretch {
		stretch := data[at : at+maskStretch]
		maskChunks(quotes[:], stretch, [4]byte{d.quote, d.quote, d.quote, d.quote})
		maskChunks(ends[:], stretch, [4]byte{'\r', '\n', '\r', '\n'})
		maskChunks(marks[:], stretch, [4]byte{d.delimiter[0], d.quote, '\r', '\n'})
		for i, quote := range quotes {
			inside = runningParity(quote) ^ -(inside >> 63)
			if quote&inside&^(marks[i]<<1|afterMark) != 0 {
				return afterCRLF(data, whole)
			}
			afterMark = marks[i] >> 63
			if ends[i]&^inside != 0 {
				whole = at + i*markChunk + bits.Len64(ends[i]&^inside)
			}
		}
	}
	return afterCRLF(data, whole)
}

// runningParity sets each bit that has an odd number of set bits at or below it.
func runningParity(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}

// afterCRLF moves on from between the two halves of a line end.
func afterCRLF(data []byte, at int) int {
	if at == 0 {
		return 0
	}
	return afterLineEnd(data, at-1)
}

func lastLineEnd(data []byte) int {
	i := len(data) - 1
	for i >= 0 && !isLineEnd(data[i]) {
		i--
	}
	return i
}

// nextOpeningQuote returns len(data) if there is none.
func (d *dialect) nextOpeningQuote(data []byte, at int) int {
	for ; d.quote != 0; at++ {
		if at+1 < len(data) && data[at] == d.delimiter[0] && data[at+1] == d.quote {
			return at + 1
		}
		next := bytes.IndexByte(data[at:], d.quote)
		if next < 0 {
			break
		}
		at += next
		before := at - 1
		for before >= 0 && d.trims(data[before]) {
			before--
		}
		if before < 0 || isLineEnd(data[before]) || data[before] == d.delimiter[0] {
			return at
		}
	}
	return len(data)
}

// afterClosingQuote returns -1 if the value does not close.
func (d *dialect) afterClosingQuote(data []byte, at int) int {
	for {
		next := bytes.IndexByte(data[at:], d.quote)
		if next < 0 {
			return -1
		}
		at += next + 1
		if at == len(data) || data[at] != d.quote {
			return at
		}
		at++
	}
}

func (d *dialect) wholeRecordsPlainly(data []byte) (whole int) {
	var r record
	var arena column.Arena
	for ; ; whole = r.end {
		d.read(&r, data, whole, &arena)
		if !r.ended {
			return whole
		}
		arena.Reset()
	}
}

// noValue is what a line with no value at all is made of.
const noValue = " \t\r\n,;|"

// beforeLastLines returns where the last n lines of data that are not blank start.
func beforeLastLines(data []byte, n int) int {
	for ; n > 0 && len(data) > 0; n-- {
		data = bytes.TrimRight(data, noValue)
		data = data[:lastLineEnd(data)+1]
	}
	return len(data)
}
