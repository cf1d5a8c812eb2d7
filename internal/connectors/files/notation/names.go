// Package notation is how files spell numbers, names and line ends, whatever
// their format, and the advice to give when a value does not fit.
package notation

import "strings"

var nameNoise = strings.NewReplacer(" ", "", "_", "", "-", "", "\t", "", "\u00a0", "", "\n", "", "\r", "")

// Alike reports whether two names are loosely the same.
func Alike(a, b string) bool { return Loosely(a) == Loosely(b) }

// Loosely returns a name without what people vary in a header.
func Loosely(name string) string {
	return strings.TrimPrefix(nameNoise.Replace(strings.ToLower(name)), "#")
}
