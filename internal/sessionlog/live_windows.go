package sessionlog

import "os"

// markLive takes no lock, since on Windows that would keep readers out.
func markLive(*os.File) {}

// IsLive reports whether the process that began a log is still there.
func IsLive(_ *os.File, pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}
