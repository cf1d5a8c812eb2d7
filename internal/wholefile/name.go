package wholefile

import (
	"fmt"
	"strings"
)

// SafeName escapes a text, as URLs do, so that it is one plain file name and no
// two texts give the same.
func SafeName(text string) string {
	var name strings.Builder
	for i, r := range text {
		atEdge := i == 0 || i == len(text)-1
		if r < ' ' || r == 0x7f || strings.ContainsRune(`/\:*?"<>|%`, r) || atEdge && (r == '.' || r == ' ') {
			fmt.Fprintf(&name, "%%%02X", r)
		} else {
			name.WriteRune(r)
		}
	}
	return name.String()
}
