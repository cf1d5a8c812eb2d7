package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/notation"
	"github.com/riffle/riffle/internal/suggest"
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
	// have, because of a trailing delimiter or undeclared columns.
	width, paddedWidth int
}

const (
	// firstLook is how much is read to find the header, unless that takes more.
	firstLook = 32 << 10
	// longestHeader bounds the header and the first row together.
	longestHeader = 8 << 20
	// titleLines is how far down a misplaced header is sought.
	titleLines = 30
)

var usualDelimiters = []string{",", ";", "\t", "|"}

// readStart takes the lines before the first row off the file, and sets its
// layout. wanted is nil if no fields are declared.
func (s *source) readStart(f *textFile, wanted []string) error {
	f.line, f.dialect = 1, s.dialect
	for skipped := 0; ; {
		line, err := f.firstLine()
		if err != nil || len(line) == 0 {
			return err
		}
		if skipped++; skipped > s.SkipRows && (!s.Header || len(bytes.Trim(line, " \t\r\n,;|")) > 0) {
			break
		}
		f.unread, f.line = f.unread[len(line):], f.line+1
	}
	if err := s.checkFirstLine(f, wanted); err != nil {
		return fmt.Errorf("%s line %d: %w", f.Name, f.line, err)
	}
	first, err := f.firstRecord()
	if err != nil {
		return err
	}
	if !s.Header {
		f.width = len(wanted)
		if wanted == nil {
			f.width = len(first.cells)
		}
		f.paddedWidth = max(f.width, len(first.cells))
		for i := range f.paddedWidth {
			if f.fields = append(f.fields, i); i >= f.width {
				f.fields[i] = -1
			}
		}
		return nil
	}
	if err := s.useHeader(f, first, wanted); err != nil {
		return fmt.Errorf("%s line %d: %w", f.Name, f.line, err)
	}
	f.unread, f.line = f.unread[first.end:], f.line+countLines(f.unread[:first.end])
	if first, err = f.firstRecord(); err == nil && len(first.cells) == f.width+1 && first.cells[f.width].isEmpty() {
		f.paddedWidth = max(f.paddedWidth, f.width+1)
	}
	return nil // A first row that cannot be read is reported as any other is.
}

// readMore extends unread until complete is true or the file ends.
func (f *textFile) readMore(complete func() bool) (err error) {
	for !complete() && !f.atEnd {
		if len(f.unread) >= longestHeader {
			return f.longRow(f.unread, f.line, longestHeader)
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

func (f *textFile) firstRecord() (r record, err error) {
	err = f.readMore(func() bool {
		f.read(&r, f.unread, 0, &column.Arena{})
		return r.ended && (r.end < len(f.unread) || f.unread[r.end-1] == '\n')
	})
	return r, err
}

// checkFirstLine refuses what is no CSV text, and settles the delimiter.
func (s *source) checkFirstLine(f *textFile, wanted []string) error {
	line, _ := f.firstLine()
	text := strings.Trim(string(line), "\"\r\n")
	switch {
	case strings.HasPrefix(text, "PK\x03\x04"):
		return fmt.Errorf("this is a workbook or a zip archive, not text; save it as CSV")
	case strings.HasPrefix(text, "\x1f\x8b"), strings.HasPrefix(text, "\x28\xb5\x2f\xfd"):
		return fmt.Errorf("this is a gzip or zstd archive, not text; give it a name that ends in .gz or .zst, or decompress it")
	case s.Header && strings.Contains(text, "\x00"):
		return fmt.Errorf(`the header holds zero bytes, so this is not %s text; if it is UTF-16 without a byte-order mark, set "encoding": "UTF-16LE"`, s.encoding.Name)
	case s.Header && !utf8.ValidString(text):
		return notation.NotInEncoding(text, s.encoding.Name)
	case len(text) == len("sep=;") && strings.EqualFold(text[:4], "sep="):
		return fmt.Errorf(`%q is a spreadsheet's hint, not data; set "skipRows": %d and "delimiter": %q`, text, f.line, text[4:])
	case f.delimiter != "":
		return nil
	}
	var used, fitting []string
	for _, f.delimiter = range usualDelimiters {
		var r record
		if f.read(&r, line, 0, &column.Arena{}); len(r.cells) > 1 && (r.fault == nil || !r.ended) {
			used = append(used, f.delimiter)
		}
		if wanted != nil && (s.Header && holdsAll(r, wanted) || !s.Header && len(r.cells) == len(wanted)) {
			fitting = append(fitting, f.delimiter)
		}
	}
	if len(used) == 0 && s.numbers.Point == "," {
		used = []string{";"}
	} else if len(fitting) > 0 && (len(used) > 1 || !s.Header) {
		used = fitting[:1]
	}
	if f.delimiter = append(used, ",")[0]; len(used) > 1 && (wanted == nil || !s.Header) {
		return fmt.Errorf(`the line holds both %q and %q; set "delimiter" to the one that separates values`, used[0], used[1])
	}
	return nil
}

func holdsAll(r record, wanted []string) bool {
	held := map[string]bool{}
	for _, c := range r.cells {
		held[notation.Loosely(c.text)] = true
	}
	return !slices.ContainsFunc(wanted, func(name string) bool { return !held[notation.Loosely(name)] })
}

func (s *source) useHeader(f *textFile, header record, wanted []string) error {
	if header.fault != nil && wanted == nil {
		return header.fault
	}
	if len(header.cells) > column.MaxFields {
		return fmt.Errorf("the header has %d columns, and the limit is %d; check the delimiter and the line ends", len(header.cells), column.MaxFields)
	}
	f.header = string(f.unread[:header.end])
	for _, c := range header.cells {
		f.names, f.fields = append(f.names, strings.Clone(strings.TrimSpace(c.text))), append(f.fields, -1)
	}
	f.paddedWidth = len(f.names)
	for len(f.names) > 1 && f.names[len(f.names)-1] == "" {
		f.names = f.names[:len(f.names)-1]
	}
	if f.width = len(f.names); wanted == nil {
		for i := range f.names {
			f.fields[i] = i
		}
		return nil
	}
	return f.findColumns(wanted)
}

// findColumns prefers a name that differs only in case to one that is loosely the same.
func (f *textFile) findColumns(wanted []string) error {
	found := make([]bool, len(wanted))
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
		return fmt.Errorf("the header has no column %q; %s", wanted[missing], f.adviseOnMissing(wanted, missing, slices.Contains(found, true)))
	}
	return nil
}

func (f *textFile) adviseOnMissing(wanted []string, missing int, someFound bool) string {
	if below := f.findBelow(func(r record) bool { return holdsAll(r, wanted) }); below > 0 {
		return fmt.Sprintf(`line %d has all the fields, so set "skipRows": %d to skip the lines above it`, below, below-1)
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
	return has + `; correct the fields' names, set "delimiter" if that is wrong, or set "header": false if the file has none`
}

// findBelow returns the number of the first line after the first for which is
// holds under some delimiter, or 0.
func (f *textFile) findBelow(is func(record) bool) int64 {
	rest := f.unread
	for line := f.line + 1; line < f.line+titleLines; line++ {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			break
		}
		rest = rest[afterLineEnd(rest, end):]
		for _, delimiter := range append([]string{f.delimiter}, usualDelimiters...) {
			var r record
			d := f.dialect
			d.delimiter = delimiter
			if d.read(&r, rest, 0, &column.Arena{}); is(r) {
				return line
			}
		}
	}
	return 0
}
