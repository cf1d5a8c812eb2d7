package files

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/riffle/riffle/internal/connectors/files/storage"
)

// pendingFiles records where the run's targets keep what they have not yet
// published, for the sources that are to see it.
type pendingFiles struct {
	mu     sync.Mutex
	byPath map[string]pendingFile
	// byFolded has them as a disk that ignores letter case would.
	byFolded map[string]pendingFile
}

type pendingFile struct{ target, path, temporary string }

func identity(path string) string { return storage.For(path).Identity(path) }

// add refuses a file that would replace another of the run's. ignoresCase asks its disk.
func (p *pendingFiles) add(file pendingFile, ignoresCase func() bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := identity(file.path)
	folded := strings.ToLower(norm.NFC.String(path))
	other, isTaken := p.byPath[path]
	alike, hasAlike := p.byFolded[folded]
	switch {
	case isTaken && other.target == file.target:
		return fmt.Errorf("different values both give the file %s; "+
			"put something between the path's fields that no value holds", file.path)
	case isTaken:
		return fmt.Errorf("%s is also written by %s; give each its own path", file.path, other.target)
	case hasAlike && ignoresCase():
		return fmt.Errorf("%s and %s are one file on this disk, which ignores letter case; "+
			"make the names differ, or put the values in one case with UPPER", alike.path, file.path)
	}
	if p.byPath == nil {
		p.byPath, p.byFolded = map[string]pendingFile{}, map[string]pendingFile{}
	}
	p.byPath[path], p.byFolded[folded] = file, file
	return nil
}

// glob returns a pattern's matches, with the new files of those targets.
func (p *pendingFiles) glob(pattern string, after []string) ([]string, error) {
	if len(after) == 0 {
		return storage.For(pattern).Glob(pattern, nil)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var staged []string
	for _, file := range p.byPath {
		if slices.Contains(after, file.target) {
			staged = append(staged, file.path)
		}
	}
	matches, err := storage.For(pattern).Glob(pattern, staged)
	slices.Sort(matches)
	return slices.Compact(matches), err
}

// current returns the file to read for a path: its draft, if the source waited for the target that writes it.
func (in *Inputs) current(path string) string {
	if len(in.after) == 0 {
		return path
	}
	p := &in.uses.pending
	p.mu.Lock()
	defer p.mu.Unlock()
	if file := p.byPath[identity(path)]; slices.Contains(in.after, file.target) {
		return file.temporary
	}
	return path
}
