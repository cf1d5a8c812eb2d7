package storage

import (
	"io"
	"os"
	"strings"
)

// Null is the path of the device that discards what is written.
const Null = os.DevNull

// IsDescriptor reports a path that stands for a file the process already has open.
func IsDescriptor(path string) bool {
	return path == "/dev/stdin" || path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// IsStream reports a pipe, a device or a descriptor. These are always local, and cannot be replaced.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir() || IsDescriptor(path)
}

// OpenStream opens a stream for writing, which may wait until it has a reader.
func OpenStream(path string) (io.WriteCloser, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

// IsRedirectedFrom reports whether standard input reads the file at a path.
func IsRedirectedFrom(stdin io.Reader, path string) bool {
	file, isFile := stdin.(*os.File)
	if !isFile {
		return false
	}
	read, _ := file.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(read, named)
}
