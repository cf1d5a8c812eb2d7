package powercenter

import (
	"regexp"
	"sync"
)

// pattern compiles on first use, since most commands read no export and should start at once.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
