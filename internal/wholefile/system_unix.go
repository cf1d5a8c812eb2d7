//go:build unix

package wholefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func tryLock(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

// isHeld takes the file's lock, or reports that another process has it.
func isHeld(file *os.File) bool { return errors.Is(tryLock(file), unix.EWOULDBLOCK) }

func removeIfDead(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	if tryLock(file) == nil {
		_ = os.Remove(path)
	}
	_ = file.Close()
}

// checkWritable respects a read-only file, which a rename would not.
func checkWritable(path string) error { return unix.Access(path, unix.W_OK) }

// keepOwner does what the process is allowed to.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}

// publish renames while the lock is still held. Once that is done the file is in
// place, whether or not its folder can be synced.
func publish(file *os.File, path string) error {
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	_ = file.Close()
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}
