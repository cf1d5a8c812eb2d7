//go:build unix

package state

import (
	"fmt"
	"os"
	"syscall"
)

// stamp returns a file's number on its disk, with the time of its last change.
func stamp(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d", info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano())
}
