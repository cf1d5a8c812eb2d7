package suggest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// A word of a name ends at anything but a letter, and before a capital that follows a small letter.
var word = regexp.MustCompile(`\p{Lu}*[^\P{L}\p{Lu}]+|\p{Lu}+`)

// IsMisspelling reports whether written is name with at most one slip of the keyboard. It is
// stricter than Nearest, so as to tell a slip from the name of a sibling: load_2 is none for
// load_1, nor load_uk for load_us.
func IsMisspelling(written, name string) bool {
	a, b := squash(written), squash(name)
	switch {
	case a == b:
		return true
	case len(a) > longestName || len(b) > longestName || slices.Equal(longWords(written), longWords(name)):
		return false
	}
	return levenshtein.ComputeDistance(a, b) == 1 || isSwap([]rune(a), []rune(b))
}

// longWords leaves out numbers, and words as short as a country's code.
func longWords(name string) []string {
	words := word.FindAllString(name, -1)
	for i, w := range words {
		words[i] = strings.ToLower(w)
	}
	return slices.DeleteFunc(words, func(w string) bool { return len([]rune(w)) <= 2 })
}

// isSwap reports whether two names differ only in the order of two neighbouring characters.
func isSwap(a, b []rune) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && slices.Equal(a[i+2:], b[i+2:])
		}
	}
	return false
}

// IsFieldSlip reports names that differ only in their separators, or inside a word by one letter or two swapped ones.
// It is stricter than IsMisspelling, since short fields such as date and rate often stand together.
func IsFieldSlip(a, b string) bool {
	x, y := []rune(squash(a)), []rune(squash(b))
	same := 0
	for ; len(x) > 0 && len(y) > 0 && x[0] == y[0]; same++ {
		x, y = x[1:], y[1:]
	}
	sameStart := same > 0
	for ; len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1]; same++ {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	differing := slices.Concat(x, y)
	switch {
	case len(differing) == 0:
		return true
	case !sameStart || slices.ContainsFunc(differing, unicode.IsDigit):
		return false
	case len(x) == 2 && len(y) == 2:
		return x[0] == y[1] && x[1] == y[0]
	}
	return same >= 4 && len(x) <= 1 && len(y) <= 1
}
