//go:build unix

package workdir

import (
	"errors"

	"golang.org/x/sys/unix"
)

func freeSpace(directory string) (device uint64, free int64, err error) {
	var file unix.Stat_t
	var system unix.Statfs_t
	err = errors.Join(unix.Stat(directory, &file), unix.Statfs(directory, &system))
	//nolint:unconvert // The types differ between systems.
	return uint64(file.Dev), int64(system.Bavail) * int64(system.Bsize), err
}

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }
