//go:build slow

package powercenter

import (
	"regexp"
	"strings"
	"testing"
)

// TestSlowEveryAttributeMayBeMissingOrWrong goes where fuzzing seldom does, since it keeps the XML whole.
func TestSlowEveryAttributeMayBeMissingOrWrong(t *testing.T) {
	values := regexp.MustCompile(`[A-Z_]+="([^"]*)"|<[A-Z]+ [^>]*/>`)
	for _, export := range allFixtures(t) {
		matches := values.FindAllStringSubmatchIndex(export, -1)
		for _, at := range matches { // These are the elements with no children, and the attributes of the others.
			checkImport(t, export[:at[0]]+export[at[1]:])
		}
		attributes := regexp.MustCompile(`([A-Z_]+)="([^"]*)"`).FindAllStringSubmatchIndex(export, -1)
		for k, at := range attributes {
			others := []string{"", []string{"-1", "$$x", "a, b.c", " ", "2147483647"}[k%5]}
			// Another value of the same attribute makes a link lead elsewhere, or a port of another kind.
			for _, other := range attributes[k+1:] {
				value := export[other[4]:other[5]]
				isSameAttribute := export[other[2]:other[3]] == export[at[2]:at[3]]
				if isSameAttribute && !strings.EqualFold(value, export[at[4]:at[5]]) {
					others = append(others, value)
					break
				}
			}
			for _, value := range others {
				checkImport(t, export[:at[4]]+value+export[at[5]:])
			}
		}
	}
}
