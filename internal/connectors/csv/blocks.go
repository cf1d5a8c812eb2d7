package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/property"
)

// A textFile is one open file, cut into blocks of whole records.
type textFile struct {
	*files.Input
	text io.Reader
	// replaced is set if U+FFFD in the text stands for bytes outside the encoding.
	replaced bool
	// unread is what has been read from the file, and is in no block yet.
	unread []byte
	atEnd  bool
	// line is the number of the first line not yet parsed.
	line int64
	layout
}

// fill reads until buffer holds size bytes or the file ends. From a stream it
// takes what has come, unless it is patient.
func (f *textFile) fill(buffer []byte, size int, patient bool) ([]byte, error) {
	if f.atEnd || len(buffer) >= size {
		return buffer, nil
	}
	buffer = slices.Grow(buffer, size-len(buffer)+markChunk)
	least := size - len(buffer)
	if f.IsStream && !patient {
		least = 1
	}
	for least > 0 && !f.atEnd {
		n, err := f.text.Read(buffer[len(buffer):size])
		if f.atEnd = errors.Is(err, io.EOF); err != nil && !f.atEnd {
			return nil, err
		}
		buffer, least = buffer[:len(buffer)+n], least-n
	}
	return buffer, nil
}

// errLongRow is returned with the start of the row in place of a block.
var errLongRow = errors.New("the row is too long")

// nextBlock returns about size bytes of whole records in buffer's memory, or none
// at the end. The last footer lines of the file are left out.
func (f *textFile) nextBlock(buffer []byte, size, longestRow, footer int) ([]byte, error) {
	const lineEndRoom = 3
	limit := longestRow + lineEndRoom
	buffer = append(buffer[:0], f.unread...)
	for size = min(size, limit); ; {
		var err error
		if buffer, err = f.fill(buffer, size, len(buffer) > firstLook); err != nil {
			return nil, err
		}
		if f.atEnd {
			f.unread = nil
			return buffer[:beforeLastLines(buffer, footer)], nil
		}
		held := len(buffer)
		if footer > 0 {
			held = beforeLastLines(buffer, footer+1)
		}
		if whole := f.wholeRecords(buffer[:held]); whole > 0 {
			f.unread = append(f.unread[:0], buffer[whole:]...)
			return buffer[:whole], nil
		}
		if len(buffer) >= limit {
			f.unread, f.atEnd = nil, true
			return buffer, errLongRow
		}
		if len(buffer) >= size {
			size = min(2*len(buffer), limit)
		}
	}
}

// longRow explains errLongRow.
func (f *textFile) longRow(start []byte, line int64, longestRow int) error {
	cause := "check the line ends and the encoding, or raise memory and the smallest cacheSize, of which that is an eighth (at most 64MB)"
	if f.quote != 0 && bytes.ContainsAny(start, "\r\n") {
		cause = `a quote in it is never closed, so close it, or set "quote": "" if quotes are plain text in this file`
	}
	return fmt.Errorf("%s line %d: the row is longer than the limit of %s; %s", f.Name, line, property.Size(longestRow), cause)
}
