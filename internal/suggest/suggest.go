// Package suggest finds what a user may have meant by a name that is unknown.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	longestName = 200
	mostListed  = 16
)

var squash = strings.NewReplacer("_", "", "-", "", " ", "")

// Nearest returns the known name that name is most likely a slip for, or "".
func Nearest(name string, known []string) string {
	if len(name) > longestName {
		return ""
	}
	name = squash.Replace(strings.ToLower(name))
	best, least := "", min(len(name)/3+1, 4)+1
	for _, candidate := range known {
		squashed := squash.Replace(strings.ToLower(candidate))
		if len(squashed) > longestName {
			continue
		}
		distance := levenshtein.ComputeDistance(name, squashed)
		if min(len(name), len(squashed)) >= 3 && (strings.HasPrefix(squashed, name) || strings.HasPrefix(name, squashed)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(name) {
			best, least = candidate, distance
		}
	}
	return best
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
