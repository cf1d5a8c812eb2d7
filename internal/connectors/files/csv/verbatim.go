package csv

import (
	"cmp"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
)

// VerbatimType is the type of the source that Verbatim declares.
const VerbatimType = "verbatim"

// Opening is how a file begins.
type Opening struct {
	File string
	// Header is as it was written, and Names its values. Both are empty if there is none.
	Header string
	Names  []string
	// Encoding is named as a target would need it, to write the same byte-order mark.
	Encoding           string
	Delimiter, LineEnd string

	dialect dialect
}

// A Splitter finds the values of rows as they were typed, blanks included. It serves one goroutine.
type Splitter struct {
	dialect dialect
	record  record
	arena   column.Arena
	values  []string
}

// NewSplitter returns one for the rows of this file.
func (o Opening) NewSplitter() *Splitter {
	s := &Splitter{dialect: o.dialect}
	s.dialect.keepsBlanks = true
	return s
}

// Split returns a row's values, which last until the next call.
func (s *Splitter) Split(row string) []string {
	s.arena.Reset()
	s.dialect.read(&s.record, column.Bytes(row), 0, &s.arena)
	s.values = s.values[:0]
	for _, c := range s.record.cells {
		s.values = append(s.values, c.text)
	}
	return s.values
}

// Verbatim declares a csv source whose rows also hold their own text, line and
// file, in hidden columns. opened is told of each file that is not empty.
// Columns that repeat a name are numbered, as in amount_2.
func Verbatim(opened func(Opening) error) operator.Declaration {
	return operator.Declaration{
		Role: operator.Source, Type: VerbatimType,
		New: func() operator.Definition { return &source{onOpen: opened} },
	}
}

var verbatimFields = column.Schema{
	{Name: "text", Type: column.Of(column.String), Hidden: true},
	{Name: "line", Type: column.Of(column.Bigint), Hidden: true},
	{Name: "file", Type: column.Of(column.String), Hidden: true},
}

// VerbatimColumns returns the hidden columns of such a source's batch. A text has its line end, if it had one.
func VerbatimColumns(b *column.Batch) (texts, lines, files *column.Vector) {
	hidden := b.Columns[len(b.Columns)-len(verbatimFields):]
	return hidden[0], hidden[1], hidden[2]
}

// A head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), len("\ufeff")-len(*h))]...)
	return len(p), nil
}

// markedEncoding names the encoding that writes the byte-order mark which a file begins with, or returns "".
func (h head) markedEncoding() string {
	switch mark := string(h); {
	case mark == "\ufeff":
		return "UTF-8-BOM"
	case strings.HasPrefix(mark, "\xff\xfe"), strings.HasPrefix(mark, "\xfe\xff"):
		return "UTF-16"
	}
	return ""
}

func (s *source) describe(f *textFile, start head) Opening {
	o := Opening{File: f.Name, Header: f.header, Names: f.names, Delimiter: f.delimiter, dialect: f.dialect}
	o.Encoding = cmp.Or(start.markedEncoding(), s.encoding.Name)
	line := f.header
	if line == "" {
		first, _ := f.firstLine() // It has been read already.
		line = string(first)
	}
	o.LineEnd = line[len(strings.TrimRight(line, "\r\n")):]
	return o
}

// addVerbatim adds the hidden columns to the rows that were scanned from that offset and line.
func (p *parser) addVerbatim(start int, line, lines int64) {
	s := &p.scanner
	if p.verbatim == nil {
		p.verbatim = column.NewVectors(verbatimFields.Types())
	}
	for _, v := range p.verbatim {
		v.Resize(s.rows)
	}
	p.batch.Columns = append(p.batch.Columns, p.verbatim...)
	texts, numbers, names := VerbatimColumns(&p.batch)
	isOneToALine := s.blankRows == 0 && lines == int64(s.rows) && s.rows > 0 && isLineEnd(p.block[s.at-1])
	for row, at := range s.starts {
		end := s.at
		if row+1 < s.rows {
			end = int(s.starts[row+1])
		}
		texts.Strings[row] = column.View(p.block[at:end])
		numbers.Ints[row], names.Strings[row] = line+int64(row), p.from.Name
		if !isOneToALine {
			line, start = line+countLines(p.block[start:at]), int(at)
			numbers.Ints[row] = line
		}
		if s.blankRows > 0 {
			texts.Strings[row] = s.textOf(row)
		}
		if !p.isValid && !p.isInEncoding(texts.Strings[row]) {
			err := notation.NotInEncoding(p.spell, texts.Strings[row], p.encoding.Name)
			s.errs = append(s.errs, operator.RowError{Row: row, Err: err})
		}
	}
}
