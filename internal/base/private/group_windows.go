package private

import "io/fs"

// joinGroup has nothing to do: on Windows a file inherits its folder's access list.
func joinGroup(string, fs.FileInfo) bool { return true }
