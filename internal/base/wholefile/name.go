package wholefile

import (
	"fmt"
	"path/filepath"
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
	safe := name.String()
	if safe != "" && !filepath.IsLocal(safe) {
		// Windows keeps names such as CON and NUL for devices.
		return fmt.Sprintf("%%%02X%s", safe[0], safe[1:])
	}
	return safe
}
