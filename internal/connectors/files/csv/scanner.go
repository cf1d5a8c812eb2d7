package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// A scanner finds the values in a block, and gives them as a string vector for
// each field. It serves one lane.
//
// It has three ways. A stretch of rows with no quotes and the right number of
// delimiters is taken a column at a time, straight from the list of marks. A row
// with plainly quoted values is taken from the marks too. Any other row goes to
// dialect.read.
type scanner struct {
	*layout
	keepBlankRows, padRows, cutRows bool

	data  []byte
	masks []uint64
	marks []uint32 // empty if the dialect is beyond them
	at    int      // the next row's offset in data
	mark  int      // the first mark from there on

	texts []*column.Vector
	// quoted tells, for each field, the rows whose value was. It is kept only if
	// tracksQuotes is set.
	quoted       [][]bool
	tracksQuotes bool
	rows         int
	starts       []int32 // of each row in data
	errs         []operator.RowError
	blankRows    int
	firstBlank   int // its offset in data
	record       record
	// runaway is the fault of the row at which scanning had to stop; see runsAway.
	runaway error
	arena   column.Arena
	// plainRows is how many rows to take singly before trying whole columns again.
	plainRows int
}

// longestMarked bounds the marks, which may take four times the block's memory.
const longestMarked = 4 << 20

func (s *scanner) start(l *layout, data []byte) {
	s.layout, s.data, s.marks = l, data, s.marks[:0]
	s.at, s.mark, s.plainRows = 0, 0, 0
	s.runaway = nil
	if len(data) <= longestMarked && len(l.delimiter) == 1 && (l.escape == 0 || bytes.IndexByte(data, l.escape) < 0) {
		s.masks = maskText(s.masks, data, l.delimiter[0], cmp.Or(l.quote, '\n'))
		s.marks = listMarks(s.marks, s.masks, len(data))
	}
}

func (s *scanner) isDone() bool { return s.at == len(s.data) }

// scan takes up to most rows.
func (s *scanner) scan(most int) {
	most = min(most, len(s.data)-s.at)
	if len(s.marks) > 0 && !s.padRows && !s.keepBlankRows {
		most = min(most, (len(s.marks)-s.mark)/s.width+1)
	}
	s.resize(most)
	s.rows, s.errs, s.blankRows = 0, s.errs[:0], 0
	s.arena.Reset()
	for s.rows < most && !s.isDone() {
		if s.plainRows == 0 && len(s.marks) > 0 {
			s.takeColumns(s.countSimpleRows(most - s.rows))
			continue
		}
		s.plainRows = max(s.plainRows-1, 0)
		if len(s.marks) == 0 || !s.takeMarkedRow() {
			s.takeAnyRow()
		}
	}
	s.resize(s.rows)
}

func (s *scanner) resize(rows int) {
	s.starts = column.Resized(s.starts, rows)
	for i, v := range s.texts {
		v.Resize(rows)
		if s.tracksQuotes {
			s.quoted[i] = column.Resized(s.quoted[i], rows)
		}
	}
}

// countSimpleRows returns how many of the next rows are simple, and how many
// marks each has. A simple row has no quote, the file's number of delimiters, a
// first value that is surely not empty, and the line end of the first of them.
func (s *scanner) countSimpleRows(most int) (rows, stride int) {
	data, marks, width, delimiter := s.data, s.marks[s.mark:len(s.marks)-1], s.width, s.delimiter[0]
	stride = width
	if len(marks) > width && data[marks[width-1]] == '\r' {
		stride++
	}
	starts := s.starts[s.rows : s.rows+most]
	for at := s.at; rows < most && len(marks) >= stride; rows++ {
		row := marks[:stride]
		last := row[stride-1]
		differ := data[last] ^ '\n'
		for _, mark := range row[:width-1] {
			differ |= data[mark] ^ delimiter
		}
		if stride > width && (data[last-1] != '\r' || row[width-1] != last-1) ||
			differ != 0 || data[at] <= ' ' || data[at] == delimiter {
			break
		}
		starts[rows], at, marks = int32(at), int(last)+1, marks[stride:]
	}
	return rows, stride
}

func (s *scanner) takeColumns(rows, stride int) {
	const worthwhile = 16
	if rows < worthwhile {
		s.plainRows = 4 * worthwhile
	}
	if rows == 0 {
		return
	}
	marks := s.marks[s.mark : s.mark+rows*stride]
	for c, field := range s.fields[:s.width] {
		if field >= 0 {
			s.takeColumn(field, marks, c, stride)
		}
	}
	s.rows, s.mark, s.at = s.rows+rows, s.mark+len(marks), int(marks[len(marks)-1])+1
}

func (s *scanner) takeColumn(field int, marks []uint32, c, stride int) {
	rows, data := len(marks)/stride, column.View(s.data)
	values, nulls := s.texts[field].Strings[s.rows:][:rows], s.texts[field].Nulls[s.rows:][:rows]
	if s.tracksQuotes {
		clear(s.quoted[field][s.rows:][:rows])
	}
	if c == 0 {
		values[0] = s.trimmed(data[s.at:marks[0]])
		nulls[0], values, nulls, c = values[0] == "", values[1:], nulls[1:], stride
	}
	if cutValues(values, nulls, data, marks[c-1:], stride) {
		for row, text := range values {
			values[row] = s.trimmed(text)
			nulls[row] = values[row] == ""
		}
	}
}

// cutValues takes the text between the first two of every so many marks. It reports
// whether any may have outer blanks. It has no call and no branch on the data, and
// relies on marks being in order and inside data.
func cutValues(values []string, nulls []bool, data string, marks []uint32, stride int) (mayHaveBlanks bool) {
	base, next, blanks := unsafe.Pointer(unsafe.StringData(data)), 0, 0
	nulls = nulls[:len(values)]
	for row := range values {
		start, end := marks[next]+1, marks[next+1]
		first, last := *(*byte)(unsafe.Add(base, start)), *(*byte)(unsafe.Add(base, end-1))
		// The sign is set if the text is not empty, and begins or ends at or below a blank.
		blanks |= ((int(first) - '!') | (int(last) - '!')) & (int(start) - int(end))
		values[row], nulls[row] = unsafe.String((*byte)(unsafe.Add(base, start)), end-start), start == end
		next += stride
	}
	return blanks < 0
}

// takeMarkedRow takes a row that ends in a line end, has the file's number of
// values and quotes them plainly, or reports false having taken nothing.
func (s *scanner) takeMarkedRow() bool {
	data, marks, last := column.View(s.data), s.marks, len(s.marks)-1
	at, next, hasValue := s.at, s.mark, false
	for c, field := range s.fields[:s.width] {
		if next == last {
			return false
		}
		end := int(marks[next])
		value := cell{text: data[at:end]}
		if data[end] == s.quote && s.quote != 0 {
			value.text, next = s.takeQuoted(next)
			if end != at || next < 0 {
				return false
			}
			value.quoted, end = true, int(marks[next])
		} else if text := value.text; !isPlain(text) {
			value.text = s.trimmed(text)
		}
		if isLineEnd(data[end]) != (c == s.width-1) {
			return false
		}
		hasValue = hasValue || !value.isEmpty()
		if field >= 0 {
			s.set(field, value)
		}
		at, next = end+1, next+1
	}
	if !hasValue {
		return false
	}
	if after := afterLineEnd(s.data, at-1); after > at {
		at, next = after, next+1
	}
	s.starts[s.rows] = int32(s.at)
	s.rows, s.at, s.mark = s.rows+1, at, next
	return true
}

// takeQuoted returns the value whose opening quote is that mark, and the mark
// right after its closing quote, or -1 if no mark stands there.
func (s *scanner) takeQuoted(open int) (text string, next int) {
	data, marks, last, doubled := column.View(s.data), s.marks, len(s.marks)-1, false
	for next = open + 1; next+1 < last; next++ {
		if data[marks[next]] != s.quote {
			continue
		}
		if marks[next+1] != marks[next]+1 {
			break
		}
		if data[marks[next+1]] == s.quote {
			doubled, next = true, next+1
			continue
		}
		text = data[marks[open]+1 : marks[next]]
		if doubled {
			text, _ = s.readQuoted(&s.record, s.data, int(marks[open])+1, &s.arena)
		}
		return text, next + 1
	}
	return "", -1
}

func (s *scanner) set(field int, c cell) {
	v := s.texts[field]
	v.Strings[s.rows], v.Nulls[s.rows] = c.text, c.isEmpty()
	if s.tracksQuotes {
		s.quoted[field][s.rows] = c.quoted
	}
}

func (s *scanner) takeAnyRow() {
	r, start := &s.record, s.at
	s.read(r, s.data, start, &s.arena)
	if r.runsAway(s.data[start:r.end]) {
		s.runaway, s.data = r.fault, s.data[:start]
		if errors.Is(r.fault, errAfterQuote) {
			s.runaway = errStrayQuote
		}
		return
	}
	s.at = r.end
	for len(s.marks) > 0 && int(s.marks[s.mark]) < s.at {
		s.mark++
	}
	blank := r.isBlank() || s.keepsBlanks && s.width > 1 && len(bytes.TrimSpace(s.data[start:r.end])) == 0
	if blank && !s.keepBlankRows {
		s.blankRows++
		if s.blankRows == 1 {
			s.firstBlank = start
		}
		return
	}
	fault := r.fault
	if fault == nil && !blank {
		fault = s.checkWidth(r.cells)
	}
	if fault != nil {
		s.errs = append(s.errs, operator.RowError{Row: s.rows, Err: s.withCure(fault)})
		r.cells = r.cells[:0]
	}
	for c, field := range s.fields[:s.width] {
		if field >= 0 && c < len(r.cells) {
			s.set(field, r.cells[c])
		} else if field >= 0 {
			s.set(field, cell{})
		}
	}
	s.starts[s.rows] = int32(start)
	s.rows++
}

func (s *scanner) checkWidth(cells []cell) error {
	has := "the header has"
	if s.header == "" {
		has = "there should be"
	}
	n := len(cells)
	switch {
	case n == s.width, n < s.width && s.padRows, s.cutRows:
		return nil
	case n < s.width:
		return fmt.Errorf("the row has %d of the %d values that %s: %s; mend it, or set %s to read the missing ones as NULL",
			n, s.width, has, s.show(cells), s.spell.Set("raggedRows", "pad"))
	case (n <= s.paddedWidth || s.padRows) && !slices.ContainsFunc(cells[s.width:], s.hasText):
		return nil
	}
	width, cure := strconv.Itoa(s.width), fmt.Sprintf("quote a value that holds %q", s.delimiter)
	switch {
	case s.header == "":
		cure += fmt.Sprintf(", set %s if that is wrong, or set %s to drop the last values",
			s.spell.Name("delimiter"), s.spell.Set("raggedRows", "fit"))
	case s.widerHeader > 0:
		cure = fmt.Sprintf("if line %d is the real header, set %s, or else %s",
			s.widerHeader, s.spell.Set("skipRows", s.widerHeader-1), cure)
	case s.width == 1:
		width = "one"
		cure += ", or set " + s.spell.Name("skipRows") + " if the first line is a title"
	}
	return fmt.Errorf("the row has %d values, and %s %s: %s; %s", n, has, width, s.show(cells), cure)
}

func (d *dialect) hasText(c cell) bool {
	return c.quoted && c.text != "" || d.withoutBlanks(c.text) != ""
}

func (s *scanner) show(cells []cell) string {
	texts := make([]string, min(len(cells), column.LongestQuote))
	for i := range texts {
		texts[i] = cells[i].text
	}
	return column.Quote(strings.Join(texts, s.delimiter))
}

// textOf returns one of the scanned rows as it was written.
func (s *scanner) textOf(row int) string {
	var r record
	start := int(s.starts[row])
	s.read(&r, s.data, start, &column.Arena{})
	return string(s.data[start:r.end])
}
