package records

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
)

// A Record is one record as it was written. Its bytes last until the next is read.
type Record struct {
	// Whole is Text with its line end.
	Text, Whole []byte
	Line        int64
}

// A File is one open file, read a record at a time.
type File struct {
	// Header is the record that names the fields. Source.Begin may set it.
	Header string

	frame   func() *operator.RejectFormat
	source  *Source
	input   *files.Input
	content io.Reader
	// replaced is set if U+FFFD in the content stands for bytes outside the encoding.
	replaced bool
	scanner  *bufio.Scanner
	longest  int
	line     int64
	// firstBlank is the line of the first record that was skipped as blank, or 0.
	firstBlank int64
	// text is the length of the last record's text, and ahead that of the data after it.
	text, ahead int
	// held is the records that may yet turn out to be the footer.
	held []Record
}

const readSize = 64 << 10

func (f *File) start() {
	const lineEndRoom = 3
	f.scanner = bufio.NewScanner(fillingReader{f})
	f.scanner.Buffer(make([]byte, min(readSize, f.longest)), f.longest+lineEndRoom)
	f.scanner.Split(func(data []byte, atEnd bool) (whole int, record []byte, err error) {
		if len(data) == 0 {
			return 0, nil, nil
		}
		if f.text, whole, err = f.source.Cut(data, atEnd); err != nil {
			return 0, nil, fmt.Errorf("%s line %d: %w", f.Name(), f.line+1, err)
		}
		f.ahead = len(data) - whole
		if whole == 0 {
			return 0, nil, nil
		}
		return whole, data[:whole], nil
	})
}

// A fillingReader fills the whole buffer during a long record, whose end is sought anew
// after every read.
type fillingReader struct{ *File }

func (p fillingReader) Read(buffer []byte) (n int, err error) {
	n, err = p.content.Read(buffer)
	for more := 0; err == nil && p.ahead >= readSize && n < len(buffer); n += more {
		more, err = p.content.Read(buffer[n:])
	}
	return n, err
}

// Next returns a Record without a Whole at the end of the file.
func (f *File) Next() (Record, error) {
	found := f.scanner.Scan()
	switch err := f.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Record{}, fmt.Errorf("%s line %d: the row is longer than the limit of %s; %s, "+
			"or raise memory and the smallest cacheSize, of which that is an eighth (at most 64MB)",
			f.input.Name, f.line+1, property.Size(f.longest), f.source.LongRowAdvice)
	case err != nil || !found:
		return Record{}, err
	}
	f.line++
	return Record{Text: f.scanner.Bytes()[:f.text], Whole: f.scanner.Bytes(), Line: f.line}, nil
}

// Name returns what messages call the file.
func (f *File) Name() string { return f.input.Name }

// delay holds a record back until the footer's length of others has followed it,
// and returns the one whose turn has come, if any has.
func (f *File) delay(r Record) (due Record) {
	r.Whole = slices.Clone(r.Whole)
	r.Text = r.Whole[:len(r.Text)]
	f.held = append(f.held, r)
	if len(f.held) > f.source.FooterRows {
		due, f.held = f.held[0], f.held[1:]
	}
	return due
}
