//go:build unix

package wholefile

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// checkWritable respects a read-only file, which a rename would not.
func checkWritable(path string) error { return unix.Access(path, unix.W_OK) }

// keepOwner does what the process is allowed to.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
