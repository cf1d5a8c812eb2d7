package csv

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
)

// How one large file is read by many tasks.
//
// It is first cut at line ends, any of which may be inside a quoted value. Each range
// is then scanned for both cases. The first range starts outside quotes, so the scans
// in turn tell how each next one starts, and a cut inside quotes moves to the next record.

const (
	// lineSearch is how far a line end is sought after a cut, and a footer before the end.
	lineSearch = 64 << 10
	// longestScanned has room for the longest row that any run takes.
	longestScanned = 65 << 20
)

// Divide implements operator.Divider. A partial range is a range of bytes.
func (s *source) Divide(ctx context.Context, size int64) (ranges []operator.FileRange, err error) {
	wholes, err := s.inputs.Divide(ctx, size)
	for _, whole := range wholes {
		cut := []operator.FileRange{whole}
		if whole.Bytes > size {
			if cut, err = s.cut(ctx, whole, size); err != nil {
				return nil, err
			}
		}
		ranges = append(ranges, cut...)
	}
	return ranges, err
}

func (s *source) cut(ctx context.Context, whole operator.FileRange, size int64) ([]operator.FileRange, error) {
	f, err := s.open(ctx, whole.Path, s.schema.Names())
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // It was only read.
	data := f.Whole()
	if data == nil || !f.isPlain || f.escape != 0 || len(f.delimiter) != 1 {
		return []operator.FileRange{whole}, nil
	}
	tailStart := max(data.Size()-lineSearch, 0)
	tail, err := io.ReadAll(io.NewSectionReader(data, tailStart, lineSearch))
	// The last range holds the footer and the row before it, which may be one of totals.
	lastCut := int64(beforeLastLines(tail, s.SkipFooterRows+1))
	if lastCut == 0 || err != nil {
		return []operator.FileRange{whole}, err
	}
	next := whole
	next.IsPartial, next.IsRough = true, true
	next.Start, next.Line = f.offset(), f.line
	var ranges []operator.FileRange
	for at := next.Start + size; at < tailStart+lastCut; at = max(at, next.Start) + size {
		text, err := io.ReadAll(io.NewSectionReader(data, at, min(lineSearch, tailStart+lastCut-at)))
		if err != nil {
			return nil, err
		}
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 && end+1 < len(text) {
			next.End = at + int64(afterLineEnd(text, end))
			next.Bytes = next.End - next.Start
			ranges = append(ranges, next)
			next.Start = next.End
		}
	}
	next.End, next.Bytes = data.Size(), data.Size()-next.Start
	return append(ranges, next), nil
}

// offset returns where in a plain file the unread text begins.
func (f *textFile) offset() int64 { return f.filled - int64(len(f.unread)) }

// narrow leaves only a range's rows of a file that was just opened.
func (f *textFile) narrow(part operator.FileRange) error {
	data := f.Whole()
	if err := files.CheckUnchanged(part, data); err != nil {
		return err
	}
	f.text, f.unread, f.atEnd = io.NewSectionReader(data, part.Start, part.End-part.Start), nil, false
	f.line, f.endsEarly = part.Line, part.End < data.Size()
	return nil
}

// Scan implements operator.BoundaryScanner.
func (s *source) Scan(ctx context.Context, rough operator.FileRange) (operator.BoundaryScan, error) {
	scan := operator.BoundaryScan{EndsInside: [2]bool{false, true}}
	f, err := s.open(ctx, rough.Path, s.schema.Names())
	if err != nil {
		return scan, err
	}
	defer func() { _ = f.Close() }() // It was only read.
	if err := f.narrow(rough); err != nil {
		return scan, err
	}
	blocks, at := bufio.NewScanner(f.text), rough.Start
	blocks.Buffer(make([]byte, 256<<10), longestScanned)
	blocks.Split(wholeLines)
	for blocks.Scan() && ctx.Err() == nil {
		block, next := blocks.Bytes(), 0
		scan.EndsInside[0], _ = f.followQuotes(block, scan.EndsInside[0])
		scan.EndsInside[1], next = f.followQuotes(block, scan.EndsInside[1])
		if scan.NextRecord == 0 && next > 0 {
			scan.NextRecord, scan.LinesAbove = at+int64(next), scan.Lines+countLines(block[:next])
		}
		at += int64(len(block))
		scan.Lines += countLines(block)
	}
	if errors.Is(blocks.Err(), bufio.ErrTooLong) {
		return scan, fmt.Errorf("%s: the row at byte %d is longer than the limit of 64MB; "+
			"check the line ends and the encoding", f.Name, at)
	}
	return scan, cmp.Or(blocks.Err(), ctx.Err())
}

func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if !atEOF {
		end = lastLineEnd(bytes.TrimSuffix(data, []byte{'\r'})) + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// followQuotes takes whole lines. It reports whether they end inside a quoted value, and
// where the first record to end in them does, or 0.
func (d *dialect) followQuotes(data []byte, inside bool) (endsInside bool, next int) {
	for at := 0; ; inside = true {
		if inside {
			at = d.afterClosingQuote(data, at)
			if at < 0 {
				return true, next
			}
		}
		open := d.nextOpeningQuote(data, at)
		if next == 0 {
			if end := bytes.IndexAny(data[at:open], "\r\n"); end >= 0 {
				next = afterLineEnd(data, at+end)
			}
		}
		if open == len(data) {
			return false, next
		}
		at = open + 1
	}
}

// Align implements operator.BoundaryScanner. A range in which no record begins is left empty.
func (*source) Align(ranges []operator.FileRange, scans []operator.BoundaryScan) []operator.FileRange {
	settled := slices.Clone(ranges)
	var line int64
	var inside bool
	var previous *operator.FileRange
	for i, rough := range ranges {
		if !rough.IsRough {
			continue
		}
		if i == 0 || ranges[i-1].Path != rough.Path || ranges[i-1].End != rough.Start {
			line, inside = rough.Line, false
		}
		scan, current := scans[0], &settled[i]
		scans = scans[1:]
		current.IsRough, current.Line = false, line
		endsInside := scan.EndsInside[0]
		if inside {
			current.Start, current.Line = cmp.Or(scan.NextRecord, current.End), line+scan.LinesAbove
			endsInside = scan.EndsInside[1]
			previous.End = current.Start
		}
		if !inside || scan.NextRecord > 0 {
			previous = current
		}
		line, inside = line+scan.Lines, endsInside
	}
	return settled
}

// Restrict implements operator.Divider.
func (s *source) Restrict(ranges []operator.FileRange) { s.inputs.Restrict(ranges) }
