package emit

import (
	"fmt"
	"slices"
	"strings"
)

// Names hands out names that differ in more than letter case. It holds the last number given to each.
type Names map[string]int

// Reserve marks a name as taken.
func (n Names) Reserve(name string) { n[strings.ToLower(name)] = 1 }

// Has reports whether a name is taken.
func (n Names) Has(name string) bool { return n[strings.ToLower(name)] > 0 }

// Claim takes the first free choice, or else numbers the last.
func (n Names) Claim(choices ...string) string {
	i := slices.IndexFunc(choices, func(name string) bool { return !n.Has(name) })
	name := choices[len(choices)-1]
	if i >= 0 {
		name = choices[i]
	}
	for base := name; n.Has(name); {
		n[strings.ToLower(base)]++
		name = fmt.Sprintf("%s_%d", base, n[strings.ToLower(base)])
	}
	n.Reserve(name)
	return name
}
