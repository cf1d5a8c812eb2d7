package wholefile

import (
	"errors"
	"io/fs"
	"os"
)

// On Windows a file that is open can be neither removed nor renamed, so being
// open is its lock.

func isHeld(*os.File) bool { return false }

func removeIfDead(path string) { _ = os.Remove(path) }

func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func keepOwner(*os.File, fs.FileInfo) {}

func publish(file *os.File, path string) error {
	return errors.Join(file.Close(), os.Rename(file.Name(), path))
}
