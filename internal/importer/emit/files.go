package emit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
)

// Files gathers the documents of a project. Its zero value is empty.
type Files struct {
	List  []File
	taken Names
}

// A File is one document, under a name without a folder.
type File struct {
	Name    string
	Content []byte
}

// Add gives a file a plain name that no other has, even on a disk that ignores letter case.
func (fs *Files) Add(name, extension string, root compose.Object) string {
	const longest = 48 // characters, of up to four bytes each
	stem := cmp.Or(wholefile.SafeName(name), "unnamed")
	if len(stem) > 4*longest {
		stem = wholefile.SafeName(column.Truncate(name, longest))
	}
	if extension == ".json" && strings.HasSuffix(strings.ToLower(stem), ".task") {
		stem += "_"
	}
	if fs.taken == nil {
		fs.taken = Names{}
	}
	// The extension is part of what is claimed, and a number goes before it.
	claimed := fs.taken.Claim(extension + "/" + stem)
	fs.List = append(fs.List, File{strings.TrimPrefix(claimed, extension+"/") + extension, compose.Format(root)})
	return fs.List[len(fs.List)-1].Name
}

// Write writes the files to a folder. Unless it may replace them, it
// writes nothing if the folder has files of those names with other content.
func (fs *Files) Write(folder string, mayReplace bool) error {
	var inTheWay []string
	pending := slices.DeleteFunc(slices.Clone(fs.List), func(f File) bool {
		path := filepath.Join(folder, f.Name)
		info, err := os.Lstat(path)
		if err != nil {
			return false
		}
		if info.Mode().IsRegular() && info.Size() == int64(len(f.Content)) {
			if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, f.Content) {
				return true
			}
		}
		inTheWay = append(inTheWay, path)
		return false
	})
	if inTheWay != nil && !mayReplace {
		return fmt.Errorf("%s and %d more file(s) are there already, with other content, so nothing was written; "+
			"choose another folder, or replace them with --force", inTheWay[0], len(inTheWay)-1)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %s: %w; name another with -o", folder, wholefile.Cause(err))
	}
	for _, f := range pending {
		if err := replace(filepath.Join(folder, f.Name), f.Content); err != nil {
			return fmt.Errorf("cannot write %s: %w; check the folder's permissions and free space",
				filepath.Join(folder, f.Name), wholefile.Cause(err))
		}
	}
	return nil
}

// replace writes a file whole. A link of that name is replaced, and never followed out of the folder.
func replace(path string, content []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	set := wholefile.NewSet(nil)
	f, err := set.Create(path)
	if err == nil {
		_, err = f.Write(content)
	}
	if err == nil {
		err = f.Prepare()
	}
	if err == nil {
		err = f.Commit()
	}
	return errors.Join(err, set.Close())
}
