package workdir

import (
	"errors"
	"hash/crc32"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

func freeSpace(directory string) (device uint64, free int64, err error) {
	absolute, err := filepath.Abs(directory)
	if err != nil {
		return 0, 0, err
	}
	var available uint64
	err = windows.GetDiskFreeSpaceEx(windows.StringToUTF16Ptr(absolute), &available, nil, nil)
	volume := strings.ToUpper(filepath.VolumeName(absolute))
	return uint64(crc32.ChecksumIEEE([]byte(volume))), int64(available), err
}

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
