// Package suggest finds what a user may have meant by a name that is unknown.
package suggest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	longestName = 200
	mostListed  = 16
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// squash returns a name in lower case, without its separators.
func squash(name string) string { return separators.Replace(strings.ToLower(name)) }

// Nearest returns the known name that name is most likely a slip for, or "".
func Nearest(name string, known []string) string {
	if len(name) > longestName {
		return ""
	}
	name = squash(name)
	best, least := "", unlikely
	for _, candidate := range known {
		if cost := slip(name, squash(candidate)); cost < least {
			best, least = candidate, cost
		}
	}
	return best
}

const unlikely = math.MaxInt

// slip returns how far name is from meant. People seldom miss the first letter.
func slip(name, meant string) int {
	if name == "" || meant == "" || len(meant) > longestName {
		return unlikely
	}
	edits := levenshtein.ComputeDistance(name, meant)
	isCut := strings.HasPrefix(meant, name) || strings.HasPrefix(name, meant) || strings.HasSuffix(meant, "."+name)
	if edits == 2 && sameLetters(name, meant) {
		edits = 1
	}
	cost := 2 * edits
	if name[0] != meant[0] {
		cost++
	}
	switch {
	case edits < len(name) && cost <= min(2*max(len(name), len(meant))/3+1, 6):
		return cost
	case isCut && min(len(name), len(meant)) >= 3:
		return 4
	}
	return unlikely
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

// Advice returns the end of a message about an unknown name: the nearest known
// one, or else a list of them under the given plural.
func Advice(name string, known []string, plural string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return "there are no " + plural
	}
	return fmt.Sprintf("the %s are %s", plural, List(known))
}

// List joins names for a message, leaving out the end of a long list.
func List(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
	}
	return strings.Join(names, ", ")
}
