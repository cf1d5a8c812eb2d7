package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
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
	// isPlain is set if the text is the file's own bytes, of which filled have been read.
	isPlain bool
	filled  int64
	// endsEarly is set if the text is a range that ends before the file does.
	endsEarly bool
	// line is the number of the first line not yet parsed.
	line int64
	// hasLines is set if a line that was skipped, or the first row, is not blank.
	hasLines bool
	// firstBlank is the line of the first blank row that was skipped, or 0.
	firstBlank int64
	// endsInTotals is set if the last line of the last block is labelled as totals.
	endsInTotals bool
	// lastIsRejected is set once a row of totals has been a row error.
	lastIsRejected atomic.Bool
	// frame returns what must stand around the file's rejected rows.
	frame func() *operator.RejectFormat
	layout
}

// fill reads until buffer holds size bytes or the file ends. From a stream it
// takes only what has come, unless mustFill is set.
func (f *textFile) fill(buffer []byte, size int, mustFill bool) ([]byte, error) {
	if f.atEnd || len(buffer) >= size {
		return buffer, nil
	}
	buffer = slices.Grow(buffer, size-len(buffer)+markChunk)
	least := size - len(buffer)
	if f.IsStream && !mustFill {
		least = 1
	}
	for least > 0 && !f.atEnd {
		n, err := f.text.Read(buffer[len(buffer):size])
		f.atEnd = errors.Is(err, io.EOF)
		if err != nil && !f.atEnd {
			return buffer[:len(buffer)+n], err
		}
		buffer = buffer[:len(buffer)+n]
		least -= n
		f.filled += int64(n)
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
	if f.endsEarly {
		footer = 0
	}
	if len(f.unread) > limit {
		// The look at the first row went past the limit, which holds for that row too.
		f.text, f.unread, f.atEnd = io.MultiReader(bytes.NewReader(f.unread), f.text), nil, false
	}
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

// longRow explains a row that begins with start and is past a limit.
func (f *textFile) longRow(start []byte, limit int, cure string) error {
	cure = "check the line ends and the encoding" + cure
	if f.quote != 0 && bytes.ContainsAny(start, "\r\n") {
		cure = "if a quote in it is never closed, " + f.unclosedQuoteCure() + "; else " + cure
	}
	return f.fault(fmt.Errorf("the row is longer than the limit of %s; %s", property.Size(limit), cure))
}

// fault places an error at the first line not yet parsed.
func (f *textFile) fault(err error) error { return fmt.Errorf("%s line %d: %w", f.Name, f.line, err) }
