package csv

import (
	"fmt"
	"strings"
)

// fieldNames gives each column of a header a name of its own. One without a name is
// called by its position, as column3, and one that repeats a name by its turn, as amount_2.
func fieldNames(header []string) []string {
	taken := map[string]bool{}
	for _, name := range header {
		taken[strings.ToLower(name)] = true
	}
	names, turns := make([]string, len(header)), map[string]int{}
	for i, name := range header {
		turns[strings.ToLower(name)]++
		turn := turns[strings.ToLower(name)]
		switch {
		case name == "":
			name = fmt.Sprintf("column%d", i+1)
		case turn > 1:
			name = fmt.Sprintf("%s_%d", name, turn)
		}
		for name != header[i] && taken[strings.ToLower(name)] {
			name += "_"
		}
		names[i], taken[strings.ToLower(name)] = name, true
	}
	return names
}
