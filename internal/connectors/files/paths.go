package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/files/storage"
)

// List returns the files in the order they are read. A glob gives its files in
// name order, without those that came before it. One that matches nothing is an error.
func (in *Inputs) List() ([]string, error) {
	if in.source.FileList {
		return in.listed()
	}
	var paths []string
	isListed := map[string]bool{}
	for _, path := range in.source.Path {
		folder, name := splitFolder(in.folder, path.Value)
		err := in.checkExists(folder + name)
		if name == standardStream || err == nil {
			paths = append(paths, folder+name)
			isListed[identity(folder+name)] = true
			continue
		}
		if !strings.ContainsAny(name, globCharacters) {
			return nil, err
		}
		matches, err := in.match(path.Value)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if place := identity(match); !isListed[place] {
				paths = append(paths, match)
				isListed[place] = true
			}
		}
	}
	return paths, nil
}

// match returns the files of a glob: no folders, and as in a shell no hidden files.
func (in *Inputs) match(written string) ([]string, error) {
	folder, name := splitFolder(in.folder, written)
	glob := storage.QuoteGlob(folder) + name
	matches, err := in.uses.pending.glob(glob, in.after)
	matches = slices.DeleteFunc(matches, func(match string) bool {
		info, err := stat(match)
		return err == nil && info.IsDir() || isHidden(glob, match)
	})
	if len(matches) == 0 {
		const advice = "check the pattern, which is relative to the current directory"
		return nil, errors.Join(fmt.Errorf("no file matches %s; %s", folder+name, advice), err)
	}
	for _, match := range matches {
		meant := match
		if folder != "" {
			meant = replacedFolder(written, name) + filepath.Base(match)
		}
		if err := in.record(match, meant, glob); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// checkExists counts the new files of the targets that the source waits for.
func (in *Inputs) checkExists(path string) error {
	if _, err := stat(in.current(path)); err != nil {
		return cannotRead(path, err)
	}
	return nil
}

func stat(path string) (fs.FileInfo, error) { return storage.For(path).Stat(path) }

func isFile(path string) bool {
	info, err := stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isHidden(glob, path string) bool {
	return strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(glob), ".")
}
