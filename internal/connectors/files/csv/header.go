package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
)

// A layout is what the start of a file says about its rows.
type layout struct {
	dialect
	// header is the header as written, and names its values.
	header string
	names  []string
	// fields gives, for each column of the file, the field that it fills, or -1.
	fields []int
	// A row has width values, or else paddedWidth: more, as the file's first lines
	// have, because of trailing delimiters.
	width, paddedWidth int
	// widerHeader is a line below a narrow header that looks like the real one, or 0.
	widerHeader int64
	spell       operator.Spelling
}

const (
	// firstLook is how much is read to find the header, unless that takes more.
	firstLook = 32 << 10
	// longestHeader bounds the header or, in a file with none, the first row.
	longestHeader = 8 << 20
	// sampleLines is how many lines settle what the first leaves open.
	sampleLines = 100
	// titleLines is how far down a misplaced header is sought.
	titleLines = 30
	// widestTitle is the most values that a title line is taken to have.
	widestTitle = 2
)

// readStart takes the lines before the first row off the file, and sets its
// layout. wanted is nil if no fields are declared.
func (s *source) readStart(f *textFile, wanted []string) error {
	for number := 1; ; number++ {
		line, err := f.firstLine()
		if err != nil || len(line) == 0 {
			return err
		}
		hasText := len(bytes.Trim(line, noValue)) > 0
		if number > s.SkipRows && (!s.Header || hasText) {
			break
		}
		f.hasLines = f.hasLines || hasText
		f.unread, f.line = f.unread[len(line):], f.line+1
	}
	if !s.Header {
		return s.usePositions(f, wanted)
	}
	first, err := s.readFirstRow(f, wanted)
	if err != nil {
		return err
	}
	if err := s.useHeader(f, first, wanted); err != nil {
		return f.fault(err)
	}
	f.unread, f.line = f.unread[first.end:], f.line+countLines(f.unread[:first.end])
	if first, err = f.firstRecord(); err == nil && len(first.cells) == f.width+1 && first.cells[f.width].isEmpty() {
		f.paddedWidth = max(f.paddedWidth, f.width+1)
	}
	return nil // A first row that cannot be read is reported as any other is.
}

// readFirstRow settles the delimiter by the first unread row, and leaves it unread.
func (s *source) readFirstRow(f *textFile, wanted []string) (record, error) {
	line, err := f.firstLine()
	if err != nil {
		return record{}, err
	}
	if err = s.checkIsText(f, line); err == nil && f.delimiter == "" {
		f.delimiter, err = s.findDelimiter(f, line, wanted)
	}
	if err != nil {
		return record{}, f.fault(err)
	}
	first, err := f.firstRecord()
	if err == nil && errors.Is(first.fault, errTooWide) {
		err = f.fault(errTooWide)
	}
	return first, err
}

// usePositions lays out a file with no header by its first line that is not empty.
func (s *source) usePositions(f *textFile, wanted []string) error {
	empty := 0
	err := f.readMore(func() bool {
		empty = len(f.unread) - len(bytes.TrimLeft(f.unread, "\r\n"))
		return empty < len(f.unread) || empty >= firstLook
	})
	if err != nil {
		return err
	}
	above, line := slices.Clone(f.unread[:empty]), f.line
	f.unread, f.line = f.unread[empty:], line+countLines(above)
	first, err := s.readFirstRow(f, wanted)
	f.unread, f.line = append(above, f.unread...), line
	f.width = cmp.Or(len(wanted), len(first.cells))
	f.paddedWidth, f.fields = f.width, column.Range(f.width)
	for i := len(first.cells) - 1; i >= f.width && !f.hasText(first.cells[i]); i-- {
		f.paddedWidth++
	}
	f.hasLines = f.hasLines || !first.isBlank()
	return err
}

// readMore extends unread until complete is true or the file ends.
func (f *textFile) readMore(complete func() bool) (err error) {
	for !complete() && !f.atEnd {
		if len(f.unread) >= longestHeader {
			return f.longRow(f.unread, longestHeader, ", as this is the first row")
		}
		if f.unread, err = f.fill(f.unread, max(firstLook, 2*len(f.unread)), len(f.unread) > firstLook); err != nil {
			return err
		}
	}
	return nil
}

// firstLine returns the first unread line with its end.
func (f *textFile) firstLine() (line []byte, err error) {
	err = f.readMore(func() bool {
		line = f.unread
		end := bytes.IndexAny(line, "\r\n")
		if end >= 0 {
			line = line[:afterLineEnd(line, end)]
		}
		return end >= 0 && (len(line) < len(f.unread) || line[len(line)-1] == '\n')
	})
	return line, err
}

// sample returns the first unread lines, the same however the bytes arrive.
func (f *textFile) sample() ([]byte, error) {
	err := f.readMore(func() bool { return len(f.unread) > firstLook || countLines(f.unread) > sampleLines })
	end := 0
	for lines := 0; lines < sampleLines && end < len(f.unread); lines++ {
		next := len(f.unread)
		if length := bytes.IndexAny(f.unread[end:], "\r\n"); length >= 0 {
			next = afterLineEnd(f.unread, end+length)
		}
		if next > firstLook && lines > 0 {
			break
		}
		end = next
	}
	return f.unread[:end], err
}

func (f *textFile) firstRecord() (r record, err error) {
	err = f.readMore(func() bool {
		f.read(&r, f.unread, 0, &column.Arena{})
		return r.ended && (r.end < len(f.unread) || f.unread[r.end-1] == '\n')
	})
	return r, err
}

// names returns the values of a header.
func (r *record) names() []string {
	names := make([]string, len(r.cells))
	for i, c := range r.cells {
		names[i] = strings.Clone(strings.TrimSpace(c.text))
	}
	return names
}

func holdsAll(r record, wanted []string) bool {
	held := map[string]bool{}
	for _, name := range fieldNames(r.names()) {
		held[notation.Loosely(name)] = true
	}
	return !slices.ContainsFunc(wanted, func(name string) bool { return !held[notation.Loosely(name)] })
}

func (s *source) useHeader(f *textFile, header record, wanted []string) error {
	if header.fault != nil && wanted == nil {
		return f.withCure(header.fault)
	}
	f.header = string(f.unread[:header.end])
	f.names, f.paddedWidth = header.names(), len(header.cells)
	f.fields = slices.Repeat([]int{-1}, len(f.names))
	width, err := f.countColumns(header, wanted)
	if err != nil {
		return err
	}
	f.names, f.width = f.names[:width], width
	if wanted == nil {
		for i := range f.names {
			f.fields[i] = i
		}
		if f.width <= widestTitle {
			f.widerHeader = f.findBelow(func(r record) bool {
				return len(r.cells) > f.width && !slices.ContainsFunc(r.cells, isNoName)
			})
		}
		return nil
	}
	return f.findColumns(wanted)
}

// countColumns leaves out the unnamed columns at the header's end, which trailing delimiters make,
// unless a field asks for one or, with no fields, one of the first rows has a value there.
func (f *textFile) countColumns(header record, wanted []string) (int, error) {
	count := len(f.names)
	given := fieldNames(f.names)
	for count > 1 && f.names[count-1] == "" && indexFold(wanted, given[count-1]) < 0 {
		count--
	}
	if wanted != nil || count == len(f.names) {
		return count, nil
	}
	sample, err := f.sample()
	for r := (record{end: header.end}); r.end < len(sample); {
		f.read(&r, sample, r.end, &column.Arena{})
		for i := count; i < len(r.cells) && len(r.cells) == len(f.names); i++ {
			if f.hasText(r.cells[i]) {
				count = i + 1
			}
		}
	}
	return count, err
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func isNoName(c cell) bool { return c.text == "" || c.text[0]-'0' <= 9 }

// findColumns prefers a name that differs only in case to one that is loosely the same.
func (f *textFile) findColumns(wanted []string) error {
	found := make([]bool, len(wanted))
	for i, given := range fieldNames(f.names) {
		if given == f.names[i] {
			continue
		}
		if field := indexFold(wanted, given); field >= 0 {
			f.fields[i], found[field] = field, true
		}
	}
	for _, fold := range []func(string) string{strings.ToLower, notation.Loosely} {
		columns := map[string][]int{}
		for i, name := range f.names {
			if f.fields[i] < 0 {
				columns[fold(name)] = append(columns[fold(name)], i)
			}
		}
		for field, name := range wanted {
			switch matches := columns[fold(name)]; {
			case found[field] || len(matches) == 0 || f.fields[matches[0]] >= 0:
			case len(matches) > 1:
				return fmt.Errorf("columns %d and %d of the header are both %q; rename one", matches[0]+1, matches[1]+1, name)
			default:
				f.fields[matches[0]], found[field] = field, true
			}
		}
	}
	if missing := slices.Index(found, false); missing >= 0 {
		advice := f.adviseOnMissing(wanted, missing, slices.Contains(found, true))
		return fmt.Errorf("the header has no column %q; %s", wanted[missing], advice)
	}
	return nil
}

func (f *textFile) adviseOnMissing(wanted []string, missing int, someFound bool) string {
	if below := f.findBelow(func(r record) bool { return holdsAll(r, wanted) }); below > 0 {
		return fmt.Sprintf("line %d has all the fields, so set %s to skip the lines above it",
			below, f.spell.Set("skipRows", below-1))
	}
	var unused []string
	for i, name := range f.names {
		if f.fields[i] < 0 {
			unused = append(unused, name)
		}
	}
	if nearest := suggest.Nearest(wanted[missing], unused); nearest != "" && (someFound || len(f.names) > 1) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	has := "it has " + column.Truncate(suggest.List(f.names), 400)
	if someFound {
		return has + ", so correct the field's name"
	}
	return fmt.Sprintf("%s; correct the fields' names, set %s if that is wrong, or set %s if the file has none",
		has, f.spell.Name("delimiter"), f.spell.Set("header", false))
}

// findBelow returns the number of the first line after the first that matches under some delimiter, or 0.
func (f *textFile) findBelow(matches func(record) bool) int64 {
	rest := f.unread
	for line := f.line + 1; line < f.line+titleLines; line++ {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			break
		}
		rest = rest[afterLineEnd(rest, end):]
		for _, delimiter := range append([]string{f.delimiter}, usualDelimiters...) {
			if matches(f.splitAt(delimiter, rest)) {
				return line
			}
		}
	}
	return 0
}
