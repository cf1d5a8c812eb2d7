package suggest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A word of a name ends at anything but a letter, and before a capital that follows a small letter.
var word = regexp.MustCompile(`\p{Lu}*[^\P{L}\p{Lu}]+|\p{Lu}+`)

// IsMisspelling reports whether written is name with at most one slip of the keyboard. It is
// stricter than Nearest, so as to tell a slip from the name of a sibling: load_2 is none for
// load_1, nor load_uk for load_us.
func IsMisspelling(written, name string) bool {
	a, b := squash.Replace(strings.ToLower(written)), squash.Replace(strings.ToLower(name))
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
