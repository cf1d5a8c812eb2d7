//go:build unix

package private

import (
	"io/fs"
	"os"
	"syscall"
)

// joinGroup gives a path the group of its folder, and reports whether it could.
func joinGroup(path string, folder fs.FileInfo) bool {
	stat, ok := folder.Sys().(*syscall.Stat_t)
	return ok && os.Chown(path, -1, int(stat.Gid)) == nil
}
