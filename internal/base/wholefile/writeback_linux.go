package wholefile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack asks the kernel to start writing a range to disk, so that the
// sync at the end finds little left. It is only a hint.
func startWriteBack(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
