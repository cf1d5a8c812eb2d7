package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A longDelimiter is a usual delimiter, its part, repeated or joined to rareMarks.
// A file that was split at the part alone would have its values shifted or soiled.
type longDelimiter struct {
	text, part string
	shape      shape
}

// rareMarks are the only characters that may be taken from beside a usual delimiter.
// Any other, such as a sign, slash or bracket, may begin or end a value.
const rareMarks = "~^¬¦"

// The shapes, from the one that values are least likely to imitate.
type shape int

const (
	enclosed shape = iota // ~|~
	doubled               // ;; and |~|, which a column of empty or like values imitates
	lopsided              // ~|, beside a bar only
)

const longestDelimiter = 5

// findLongDelimiter returns the long delimiter that the file's first lines use, or "", or an error if they leave that open.
// usual is the delimiter that the first line has otherwise, or "" if that is open.
func (s *source) findLongDelimiter(f *textFile, line []byte, usual string, wanted []string) (string, error) {
	if len(wanted) == 1 && !s.Header {
		return "", nil
	}
	var doubt error
	for _, long := range f.longDelimitersIn(strings.TrimSpace(f.withoutQuoted(line))) {
		isRival := usual != "" && long.part != usual
		fits, partFits := s.fits(f, line, long.text, wanted), s.fits(f, line, long.part, wanted)
		if !fits && (isRival || partFits || s.Header && wanted != nil) {
			continue
		}
		sample, err := f.sample()
		if err != nil {
			return "", err
		}
		lines := linesWithValues(f.withoutQuoted(sample))
		if isRival && slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(line, long.text) }) {
			continue
		}
		values := long.mostValues(lines)
		// One empty column between two others is more likely than any long delimiter but ||.
		mayBeEmptyColumn := values == 2 && long.shape != enclosed && long.part != "|"
		onlyLongFits := fits && !partFits
		switch {
		case values < 2:
		case s.Header && mayBeEmptyColumn && long.part != ";": // A spreadsheet has left a column free.
		case s.Header:
			return long.text, nil
		case mayBeEmptyColumn && !onlyLongFits:
		case !isRival && (long.shape == enclosed || onlyLongFits && !mayBeEmptyColumn && s.RaggedRows != "fit"):
			return long.text, nil
		case doubt == nil:
			short := cmp.Or(usual, long.part)
			doubt = fmt.Errorf("the values may be separated by %q or by %q; set %s or %s",
				long.text, short, s.spell.Set("delimiter", long.text), s.spell.Set("delimiter", short))
		}
	}
	return "", doubt
}

// fits reports whether a delimiter gives the first line the declared fields.
func (s *source) fits(f *textFile, line []byte, delimiter string, wanted []string) bool {
	if wanted == nil {
		return false
	}
	r := f.splitAt(delimiter, line)
	if s.Header {
		return holdsAll(r, wanted)
	}
	return len(r.cells) == len(wanted) || len(r.cells) == len(wanted)+1 && r.cells[len(wanted)].isEmpty()
}

func linesWithValues(text string) []string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Trim(line, noValue) == "" })
}

// mostValues returns the most values that the delimiter gives one line, or 0 if the lines speak against it.
func (l longDelimiter) mostValues(lines []string) (most int) {
	agreeing := 0
	partsOfAgreeing, partsOfOthers := map[int]bool{}, map[int]bool{}
	for _, line := range lines {
		parts := strings.Count(line, l.part)
		if !l.explains(line) {
			partsOfOthers[parts] = true
			continue
		}
		agreeing++
		partsOfAgreeing[parts] = true
		values := strings.Split(line, l.text)
		values = slices.DeleteFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" })
		most = max(most, len(values))
	}
	for parts := range partsOfOthers {
		if partsOfAgreeing[parts] {
			return 0 // The part alone gives both lines the same columns.
		}
	}
	// The other lines may have the part inside a value.
	if agreeing == 0 || agreeing < len(lines)/4 {
		return 0
	}
	return most
}

// explains reports whether a line has the part only inside the whole.
func (l longDelimiter) explains(line string) bool {
	rest := strings.ReplaceAll(line, l.text, "x")
	if l.shape == enclosed && strings.HasPrefix(rest, l.text[:1]) && strings.HasSuffix(rest, l.text[:1]) {
		return false // The mark encloses the values, as a quote does.
	}
	return rest != line && !strings.Contains(rest, l.part)
}

// longDelimitersIn lists those that the line's usual delimiters may be parts of, the likeliest first.
func (d *dialect) longDelimitersIn(line string) (found []longDelimiter) {
	for _, part := range usualDelimiters {
		before, after, has := strings.Cut(line, part)
		if !has {
			continue
		}
		if part == "|" && strings.HasSuffix(before, "<") && strings.HasPrefix(after, ">") {
			found = append(found, longDelimiter{"<|>", part, enclosed}) // No values end and begin so.
		}
		left := []rune(before[len(strings.TrimRight(before, rareMarks)):])
		right := []rune(after[:len(after)-len(strings.TrimLeft(after, rareMarks+part))])
		for i := range min(len(left)+1, longestDelimiter) {
			for j := range min(len(right)+1, longestDelimiter-i) {
				text := string(left[len(left)-i:]) + part + string(right[:j])
				long := longDelimiter{text: text, part: part, shape: shapeOf(text, part)}
				isReserved := strings.ContainsAny(text, string([]byte{d.quote, d.escape}))
				if text == part || isReserved || long.shape == lopsided && part != "|" {
					continue
				}
				if long.shape == enclosed || long.explains(line) {
					found = append(found, long)
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b longDelimiter) int {
		return cmp.Or(cmp.Compare(a.shape, b.shape), cmp.Compare(len(b.text), len(a.text)))
	})
	return found
}

func shapeOf(text, part string) shape {
	if strings.HasPrefix(text, part) && strings.HasSuffix(text, part) {
		return doubled
	}
	mirrored := []rune(text)
	slices.Reverse(mirrored)
	if text == string(mirrored) {
		return enclosed
	}
	return lopsided
}

// withoutQuoted puts a letter in place of each quoted text.
func (d *dialect) withoutQuoted(text []byte) string {
	if d.quote == 0 {
		return string(text)
	}
	stretches := bytes.Split(text, []byte{d.quote})
	for i := 1; i < len(stretches); i += 2 {
		stretches[i] = []byte("x")
	}
	return string(bytes.Join(stretches, nil))
}
