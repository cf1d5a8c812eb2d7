package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
)

var usualDelimiters = []string{",", ";", "\t", "|"}

// checkIsText refuses a file whose first line shows that it is no CSV text.
func (s *source) checkIsText(f *textFile, line []byte) error {
	text := strings.Trim(string(line), "\"\r\n")
	switch {
	case strings.HasPrefix(text, "PK\x03\x04"):
		return errors.New("this is a workbook or a zip archive, not text; save it as CSV")
	case strings.HasPrefix(text, "\x1f\x8b"), strings.HasPrefix(text, "\x28\xb5\x2f\xfd"):
		return errors.New("this is a gzip or zstd archive, not text; give it a name that ends in .gz or .zst, or decompress it")
	case s.Header && strings.Contains(text, "\x00"):
		return fmt.Errorf("the header holds zero bytes, so this is not %s text; "+
			"if it is UTF-16 without a byte-order mark, set %s",
			s.encoding.Name, s.spell.Set("encoding", "UTF-16LE"))
	case s.Header && !utf8.ValidString(text):
		return notation.NotInEncoding(s.spell, text, s.encoding.Name)
	}
	// A spreadsheet that saves the hint again pads it like any row.
	if len(text) >= len("sep=;") && strings.EqualFold(text[:4], "sep=") && strings.Trim(text[5:], noValue) == "" {
		return fmt.Errorf("%q is a spreadsheet's hint, not data; set %s and %s",
			text[:5], s.spell.Set("skipRows", f.line), s.spell.Set("delimiter", text[4:5]))
	}
	return nil
}

// A split is a line as one delimiter cuts it.
type split struct {
	delimiter string
	record
}

// splitAt returns the first record of data as another delimiter cuts it.
func (d *dialect) splitAt(delimiter string, data []byte) (r record) {
	other := *d
	other.delimiter = delimiter
	other.read(&r, data, 0, &column.Arena{})
	return r
}

// findDelimiter returns the delimiter of a file that begins with that line.
func (s *source) findDelimiter(f *textFile, line []byte, wanted []string) (string, error) {
	usual, doubt := s.findUsualDelimiter(f.dialect, line, wanted)
	long, err := s.findLongDelimiter(f, line, usual, wanted)
	switch {
	case long != "" || err != nil:
		return long, err
	case usual != "" || doubt != nil:
		return usual, doubt
	case s.numbers.Point == ",":
		return ";", nil // In a single column, a semicolon or a decimal comma is part of the value.
	}
	return ",", nil
}

// findUsualDelimiter returns the usual delimiter that a file's first line uses, or "".
// Where it holds several, the declared fields, the quotes and a decimal comma may tell.
func (s *source) findUsualDelimiter(d dialect, line []byte, wanted []string) (string, error) {
	var splits []split
	for _, delimiter := range usualDelimiters {
		one := split{delimiter, d.splitAt(delimiter, line)}
		if len(one.cells) > 1 && !errors.Is(one.fault, errAfterQuote) {
			splits = append(splits, one)
		}
	}
	if len(splits) == 0 || len(wanted) == 1 && !s.Header {
		return "", nil
	}
	for _, isLikely := range []func(split) bool{
		func(one split) bool {
			return s.Header && holdsAll(one.record, wanted) || !s.Header && len(one.cells) == len(wanted)
		},
		func(one split) bool { return !slices.ContainsFunc(one.cells, d.hasLooseQuote) },
		func(one split) bool { return one.delimiter != s.numbers.Point },
	} {
		if slices.ContainsFunc(splits, isLikely) {
			splits = slices.DeleteFunc(splits, func(one split) bool { return !isLikely(one) })
		}
	}
	if len(splits) > 1 && (wanted == nil || !s.Header) {
		return "", fmt.Errorf("the line holds both %q and %q; set %s to the one that separates values",
			splits[0].delimiter, splits[1].delimiter, s.spell.Name("delimiter"))
	}
	return splits[0].delimiter, nil
}

func (d *dialect) hasLooseQuote(c cell) bool {
	return !c.quoted && strings.IndexByte(c.text, d.quote) >= 0
}
