package files

import (
	"path/filepath"
	"strings"

	"github.com/riffle/riffle/internal/connectors/files/storage"
)

// splitFolder returns the folder that replaces a path's own, with its separator,
// and what is left of the path. A folder that a {field} names is left, and so is
// the whole of a path that names no file.
func splitFolder(folder, path string) (prefix, rest string) {
	if folder == "" || path == "" || path == standardStream || path == storage.Null || storage.IsDescriptor(path) {
		return "", path
	}
	const separator = string(filepath.Separator)
	end := len(path)
	if field := placeholder.FindStringIndex(path); field != nil {
		end = field[0]
	}
	// A mapping made on Windows may run anywhere.
	rest = strings.ReplaceAll(path[strings.LastIndexAny(path[:end], `/\`)+1:], `\`, "/")
	return strings.TrimSuffix(filepath.FromSlash(folder), separator) + separator, filepath.FromSlash(rest)
}

// replacedFolder returns the start of a path that splitFolder took away to leave rest.
func replacedFolder(path, rest string) string { return path[:len(path)-len(rest)] }
