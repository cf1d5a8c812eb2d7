//go:build unix

package sessionlog

import (
	"errors"
	"os"
	"syscall"
)

// markLive locks a log for as long as it is open. A log that cannot be locked
// is written all the same, and looks killed until it ends.
func markLive(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

// IsLive reports whether the process that began a log still has it open.
func IsLive(file *os.File, _ int) bool {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if err == nil {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // Closing the file unlocks it too.
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}
