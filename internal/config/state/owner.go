package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Job is whose values a Store holds.
type Job struct {
	Name string
	// File is the task or mapping, which tells apart the jobs of one name. Without it the
	// name alone must do, as for a counter that jobs share.
	File string
}

// An owner is what is recorded of a job, to know it again where it is or after a move.
type owner struct {
	Name string `json:"name"`
	// File is absolute. FromHome is the same place, for when the home has moved with it.
	File     string `json:"file"`
	FromHome string `json:"fromHome"`
	// Hash is of the file's content, and Stamp is what a rename keeps and a copy does not.
	// Both are empty for a job that was in no file.
	Hash  string `json:"hash,omitempty"`
	Stamp string `json:"stamp,omitempty"`
}

// describe returns a job as it is now.
func describe(home string, job Job) owner {
	o := owner{Name: strings.ToLower(job.Name)}
	info, err := os.Stat(job.File)
	if err == nil && !info.Mode().IsRegular() {
		return o // A pipe's path says nothing about the job.
	}
	o.File = throughCurrent(absolute(job.File))
	o.FromHome, _ = filepath.Rel(absolute(home), o.File) // There is none across Windows drives.
	if content, err := os.ReadFile(job.File); err == nil {
		sum := sha256.Sum256(content)
		o.Hash = hex.EncodeToString(sum[:])
		o.Stamp = stamp(job.File)
	}
	return o
}

// throughCurrent spells a path by way of a link named "current", if one leads to a folder above it. A job then
// keeps its place when that link leads to a new release, even if it was started inside the release's own folder.
func throughCurrent(path string) string {
	for above := filepath.Dir(path); above != filepath.Dir(above); above = filepath.Dir(above) {
		link := filepath.Join(above, "current")
		release, err := filepath.EvalSymlinks(link)
		if rest, _ := filepath.Rel(release, path); err == nil && filepath.IsLocal(rest) {
			return filepath.Join(link, rest)
		}
	}
	return path
}

// hasLink reports whether a symbolic link stands on the way to the owner's folder.
func (o owner) hasLink() bool {
	resolved, err := filepath.EvalSymlinks(filepath.Dir(o.File))
	return err == nil && resolved != filepath.Dir(o.File)
}

// absolute follows no link, so a job keeps its place when one on its path changes.
func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// places returns where the owner's file may be.
func (o owner) places(home string) []string {
	if o.FromHome == "" {
		return []string{o.File}
	}
	return []string{filepath.Join(absolute(home), o.FromHome), o.File}
}

// isAt reports whether the owner's file is the one at a path.
func (o owner) isAt(home, path string) bool {
	for _, place := range o.places(home) {
		if isSamePlace(place, path) {
			return true
		}
	}
	return false
}

// isGone reports whether the owner had a file, and nothing is there any more.
func (o owner) isGone(home string) bool {
	for _, place := range o.places(home) {
		if _, err := os.Lstat(place); !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	return o.Hash != ""
}

// wasRenamedTo reports whether a job's file is the very one that the owner had.
func (o owner) wasRenamedTo(job owner) bool {
	return o.Stamp != "" && o.Stamp == job.Stamp && o.Hash == job.Hash
}

// isNearby reports whether the owner's file is found again, with one folder on its path renamed.
func (o owner) isNearby() bool {
	for folder := filepath.Dir(o.File); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Dir(folder)); err == nil {
			rest, _ := filepath.Rel(folder, o.File)
			return slices.ContainsFunc(inFoldersBeside(folder, rest), func(path string) bool { return stamp(path) == o.Stamp })
		}
	}
	return false
}

// inFoldersBeside returns the files at a relative path in a folder's neighbours. The folders in /tmp are no neighbours.
func inFoldersBeside(folder, path string) (found []string) {
	parent := filepath.Dir(absolute(folder))
	if info, err := os.Stat(parent); err != nil || info.Mode()&fs.ModeSticky != 0 {
		return nil
	}
	neighbours, _ := os.ReadDir(parent) // Those that cannot be seen do not count.
	for _, neighbour := range neighbours {
		if file := filepath.Join(parent, neighbour.Name(), path); isFile(file) {
			found = append(found, file)
		}
	}
	return found
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// resembles reports the same content in a folder of the same name, as in a fresh checkout.
func (o owner) resembles(job owner) bool {
	return o.Hash == job.Hash && filepath.Base(filepath.Dir(o.File)) == filepath.Base(filepath.Dir(job.File))
}

// isSamePlace reports whether two paths are one name in one folder. Links to one file
// from two folders are not: each finds other files beside it.
func isSamePlace(a, b string) bool {
	if absolute(a) == absolute(b) {
		return true
	}
	isSameName := strings.EqualFold(filepath.Base(a), filepath.Base(b))
	return isSameName && isSameFile(filepath.Dir(a), filepath.Dir(b)) && isSameFile(a, b)
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
