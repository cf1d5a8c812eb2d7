// Package private makes the folders and files that hold rows or saved values: logs,
// rejects and state. They are their owner's alone, unless the folder that holds them
// is shared on purpose.
//
// A folder is shared with its group if it is setgid, or if the group may write to it and others
// are kept out. It is shared with everybody if everybody may write to it. What a plain mkdir leaves
// under umask 022 or 002 shares nothing, and neither does a sticky folder such as /tmp.
package private

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	ownerBits  = 0o700
	groupBits  = 0o070
	otherBits  = 0o007
	groupWrite = 0o020
	otherWrite = 0o002
	readWrite  = 0o666
)

// modeInside returns the mode of a new folder inside one that has this mode.
func modeInside(folder fs.FileMode) fs.FileMode {
	mode := fs.FileMode(ownerBits)
	if folder&fs.ModeSticky != 0 {
		return mode
	}
	isFromUmask := folder&otherBits != 0 && folder&otherWrite == 0
	if folder&fs.ModeSetgid != 0 || folder&groupWrite != 0 && !isFromUmask {
		mode |= folder & (fs.ModeSetgid | groupBits)
	}
	if folder&otherWrite != 0 {
		mode |= folder & otherBits
	}
	return mode
}

// MakeFolder makes home and then the named folders, each inside the one before, where they are
// missing. One of those that is there, and open to others without being shared, is closed.
func MakeFolder(home string, names ...string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(home)), 0o777); err != nil {
		return "", err
	}
	if err := os.Mkdir(home, ownerBits); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	path := home
	for _, name := range names {
		path = filepath.Join(path, name)
		if err := makeInside(path); err != nil {
			return "", err
		}
	}
	return path, nil
}

func makeInside(path string) error {
	err := os.Mkdir(path, ownerBits)
	if errors.Is(err, fs.ErrExist) {
		Close(path)
		return nil
	}
	if err == nil {
		shareLikeFolder(path, fs.ModeSetgid|fs.ModePerm)
	}
	return err
}

// Close takes from a folder the permissions that are not shared on purpose. It does what
// it can, since the folder may be missing or another user's.
func Close(folder string) {
	info, err := os.Stat(folder)
	if err != nil || !info.IsDir() {
		return
	}
	closed := info.Mode() & modeInside(info.Mode())
	if closed.Perm() != info.Mode().Perm() && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(folder, closed)
	}
}

// Create is os.OpenFile with os.O_CREATE. A file that is there already keeps its permissions.
func Create(path string, flags int) (*os.File, error) {
	_, missing := os.Stat(path)
	file, err := os.OpenFile(path, flags|os.O_CREATE, ownerBits&readWrite)
	if err == nil && missing != nil {
		Protect(path)
	}
	return file, err
}

// Protect gives a file the permissions that its folder calls for.
func Protect(path string) { shareLikeFolder(path, readWrite) }

// shareLikeFolder shares a path as its folder is shared, whatever the umask. It does what it can,
// since not every disk has permissions.
func shareLikeFolder(path string, allowed fs.FileMode) {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return
	}
	mode := modeInside(folder.Mode()) & allowed
	if mode&groupBits != 0 && !joinGroup(path, folder) && mode&otherBits == 0 {
		mode &^= groupBits // They would be another group's.
	}
	_ = os.Chmod(path, mode)
}
