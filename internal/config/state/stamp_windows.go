package state

import (
	"fmt"
	"os"
	"syscall"
)

// stamp returns the times of a file's creation and last change.
func stamp(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	return fmt.Sprintf("%d-%d", created.Nanoseconds(), info.ModTime().UnixNano())
}
