package property

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var sizeSyntax = regexp.MustCompile(`^(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])i?)?b?$`)

// ParseSize reads "auto", bytes, or a number with a unit that is a power of 1024.
func ParseSize(text string) (Size, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "auto" {
		return Auto, nil
	}
	parts := sizeSyntax.FindStringSubmatch(lower)
	if parts == nil {
		return 0, fmt.Errorf(`%q is not a size; write bytes, a number with KB, MB or GB as in "16MB", or "auto"`, text)
	}
	bytes, _ := strconv.ParseFloat(parts[1], 64)
	if parts[2] != "" {
		bytes *= float64(int64(1) << (10 * (strings.Index("kmgt", parts[2]) + 1)))
	}
	if bytes < 1 || bytes > 1<<60 {
		return 0, fmt.Errorf(`%q is out of range; write a size such as "16MB", or "auto"`, text)
	}
	return Size(bytes), nil
}

// String writes a size in the units that ParseSize reads, to a tenth of one.
func (s Size) String() string {
	for i, unit := range []string{"TB", "GB", "MB", "KB"} {
		if scale := Size(1) << (40 - 10*i); s >= scale {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(s)/float64(scale)), ".0") + unit
		}
	}
	return fmt.Sprintf("%dB", int64(s))
}
