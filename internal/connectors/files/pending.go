package files

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/wholefile"
)

// pendingFiles records where the run's targets keep what they have not yet
// published, for the sources that are to see it.
type pendingFiles struct {
	mu     sync.Mutex
	byPath map[string]pendingFile
}

type pendingFile struct{ target, temporary string }

func sharedPending(b *operator.Binder) *pendingFiles {
	return operator.Shared(b.Session, "pending files", func() *pendingFiles { return &pendingFiles{byPath: map[string]pendingFile{}} })
}

// identity returns one spelling for all paths that lead to the same place.
func identity(path string) string {
	if resolved, err := wholefile.Resolve(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path
}

// add returns the target that already writes the path, if one does.
func (p *pendingFiles) add(path string, file pendingFile) (other string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	path = identity(path)
	if other = p.byPath[path].target; other == "" {
		p.byPath[path] = file
	}
	return other
}

// current returns the file to read for a path, by a source that waited for those targets.
func (p *pendingFiles) current(path string, after []string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(after) == 0 {
		return path
	}
	if file := p.byPath[identity(path)]; slices.Contains(after, file.target) {
		return file.temporary
	}
	return path
}
