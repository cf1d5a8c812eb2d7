package csv

import (
	"bytes"

	"github.com/riffle/riffle/internal/column"
)

// wholeRecords returns the length of the complete records that data begins with,
// when more may follow. Only quotes need a look, and most data has none.
func (d *dialect) wholeRecords(data []byte) int {
	// A last CR may be half of a CRLF.
	data = bytes.TrimSuffix(data, []byte{'\r'})
	if d.escape != 0 && bytes.IndexByte(data, d.escape) >= 0 || len(d.delimiter) > 1 && d.quote != 0 && bytes.IndexByte(data, d.quote) >= 0 {
		return d.wholeRecordsPlainly(data)
	}
	whole := 0
	for outside := 0; ; {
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
		if outside = d.afterClosingQuote(data, open+1); outside < 0 {
			return whole
		}
	}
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
		if at += next + 1; at == len(data) || data[at] != d.quote {
			return at
		}
		at++
	}
}

func (d *dialect) wholeRecordsPlainly(data []byte) (whole int) {
	var r record
	var arena column.Arena
	for ; ; whole = r.end {
		if d.read(&r, data, whole, &arena); !r.ended {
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
