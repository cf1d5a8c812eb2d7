package wholefile

import (
	"io/fs"
	"os"
)

func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func keepOwner(*os.File, fs.FileInfo) {}
