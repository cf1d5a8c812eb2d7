package spark

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/base/lockfile"
	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
)

const partPrefix = "part-"

// A partFolder is the operator.Participant of a target that is written as part files. The folder
// takes the place of the target's file, and is replaced whole.
type partFolder struct {
	// file is the target's path, and path the same after symbolic links.
	file, path string
	// staging is beside path, so that nothing is copied.
	staging *lockfile.Folder

	target  *plan.Node
	step    int
	reports []report
	rows    int64
	log     *sessionlog.Logger
}

func newPartFolder(file operator.TargetFile) (p *partFolder, err error) {
	p = &partFolder{file: file.Path}
	if file.MakesFolder {
		err = os.MkdirAll(filepath.Dir(p.file), 0o777)
	}
	if err == nil {
		p.path, err = wholefile.Resolve(p.file)
	}
	if err == nil {
		p.path, err = filepath.Abs(p.path)
	}
	if err == nil {
		if err := p.checkReplaceable(); err != nil {
			return nil, err
		}
		p.staging, err = lockfile.NewFolder(filepath.Dir(p.path), sharedWithGroup)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w; its parent folder must exist, and be writable", p.file, wholefile.Cause(err))
	}
	return p, nil
}

// checkReplaceable refuses a folder with anything but part files in it.
func (p *partFolder) checkReplaceable() error {
	if info, err := os.Stat(p.path); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(p.path)
	if err != nil {
		return fmt.Errorf("the folder %s would be replaced, and cannot be read: %w; check its permissions",
			p.file, wholefile.Cause(err))
	}
	partName := regexp.MustCompile(`^` + partPrefix + `\d{5,}` + regexp.QuoteMeta(extensions(p.file)) + `$`)
	for _, entry := range entries {
		if entry.IsDir() || !partName.MatchString(entry.Name()) {
			return fmt.Errorf("the folder %s would be replaced, and holds %s, which is not a part; "+
				"move that away, or name another path", p.file, entry.Name())
		}
	}
	return nil
}

// extensions returns all of a file's, as in ".csv.gz", since they decide how it is written and read.
func extensions(file string) string {
	last := filepath.Ext(file)
	if files.IsCompressed(file) {
		return filepath.Ext(strings.TrimSuffix(file, last)) + last
	}
	return last
}

// stagedPart returns where one attempt writes its part file.
func stagedPart(staging, attempt, file string) string {
	return filepath.Join(staging, attempt+extensions(file))
}

func (p *partFolder) next() string { return filepath.Join(p.staging.Path, "parts") }

// Prepare numbers the files so that their names sort in row order.
func (p *partFolder) Prepare() error {
	err := p.checkReplaceable()
	if err == nil {
		err = os.Mkdir(p.next(), 0o777)
	}
	digits := max(5, len(strconv.Itoa(len(p.reports))))
	for i := 0; err == nil && i < len(p.reports); i++ {
		name := fmt.Sprintf("%s%0*d%s", partPrefix, digits, i, extensions(p.file))
		err = os.Rename(stagedPart(p.staging.Path, p.reports[i].Attempt, p.file), filepath.Join(p.next(), name))
	}
	if old, missing := os.Stat(p.path); err == nil && missing == nil && old.IsDir() {
		err = os.Chmod(p.next(), old.Mode())
	}
	wholefile.SyncFolder(p.next())
	return p.blame(err)
}

// Commit takes two renames. The old files wait between them where no sweep will remove them.
func (p *partFolder) Commit() error {
	old := p.path + ".replaced-" + rand.Text()[:8]
	if err := os.Rename(p.path, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p.blame(err)
	}
	if err := os.Rename(p.next(), p.path); err != nil {
		_ = os.Rename(old, p.path) // There may be none.
		return p.blame(err)
	}
	p.log.Log(sessionlog.TargetCommit, sessionlog.Fields{"rows": p.rows, "target": p.file},
		"%d rows written to %d part(s) in %s", p.rows, len(p.reports), p.file)
	wholefile.SyncFolder(filepath.Dir(p.path))
	if os.RemoveAll(old) != nil {
		p.log.Warn(nil, "the parts that were replaced could not be removed; remove %s", old)
	}
	return nil
}

func (*partFolder) Phase() operator.Phase { return operator.Files }

// Abort leaves the staging folder to the Launcher.
func (*partFolder) Abort() error { return nil }

func (p *partFolder) blame(err error) error {
	if err == nil {
		return nil
	}
	return &operator.NodeError{Node: p.target.Name, Err: fmt.Errorf("cannot publish %s: %w", p.file, err)}
}
