package files

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/connectors/files/storage"
	"github.com/riffle/riffle/internal/operator"
)

// uses records which files a run's nodes read and write, and refuses the meetings that
// would lose or repeat rows. Each is found whichever of the two is recorded first.
type uses struct {
	mu sync.Mutex
	// reads, writes and guarded go by identity. No target may replace a guarded file.
	reads   map[string][]use
	writes  map[string]use
	guarded map[string][]guard
	// claims gives the one node that uses a standard stream or writes a path.
	claims map[string]string
	globs  []use
	// stdin is set if standard input is read.
	stdin   io.Reader
	pending pendingFiles
}

// A use is one node's path.
type use struct {
	node string
	// path is where the file is, and written where the mapping says that it is.
	path, written string
	// glob is the pattern that gave a source the path, if one did.
	glob string
	// after lists the targets whose new files a source reads.
	after []string
}

// A guard keeps the targets from a file, except those that its node waits for.
type guard struct {
	what  string
	after []string
}

func newUses() *uses {
	return &uses{
		reads: map[string][]use{}, writes: map[string]use{},
		guarded: map[string][]guard{}, claims: map[string]string{},
	}
}

func sharedUses(r *operator.Resources) *uses {
	shared := operator.Shared[*uses](r)
	if *shared == nil {
		*shared = newUses()
		for _, path := range r.DefinitionFiles {
			(*shared).guarded[identity(path)] = []guard{{what: "a file that defines this job"}}
		}
	}
	return *shared
}

// claim reserves something, named for a message, that only one node may use.
func (u *uses) claim(what, node string) error {
	if other := u.claims[what]; other != "" {
		return fmt.Errorf("%s and %s both use %s; give each its own, or join their rows first", other, node, what)
	}
	u.claims[what] = node
	return nil
}

// Guard keeps the run's file targets from replacing a file. what says what that is, for a message.
func Guard(r *operator.Resources, path, what string) error {
	return sharedUses(r).addGuard(path, guard{what: what})
}

func (u *uses) addGuard(path string, g guard) error {
	place := identity(path)
	u.guarded[place] = append(u.guarded[place], g)
	if target, isWritten := u.writes[place]; isWritten {
		return g.check(target)
	}
	return nil
}

func (g guard) check(target use) error {
	if slices.Contains(g.after, target.node) {
		return nil
	}
	return fmt.Errorf("%s would replace %s, which is %s; give it another path", target.node, target.path, g.what)
}

// addGlob records a source's pattern, which may match files that are not there yet.
func (u *uses) addGlob(source use) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.globs = append(u.globs, source)
	for _, target := range u.writes {
		if source.matches(target) {
			return readsOwnTarget(source, target)
		}
	}
	return nil
}

func (u *uses) addRead(source use) error {
	place := identity(source.path)
	u.mu.Lock()
	defer u.mu.Unlock()
	if target, isWritten := u.writes[place]; isWritten {
		if err := checkMeeting(source, target); err != nil {
			return err
		}
	}
	for _, other := range u.reads[place] {
		if other.node == source.node && other.written == source.written && other.glob == source.glob {
			return nil
		}
		if !wereOneFile(source, other) {
			return fmt.Errorf("--source-dir makes %s and %s one file, %s, which would be read twice; "+
				"leave the flag out, and give their folders through parameters", other.written, source.written, source.path)
		}
	}
	u.reads[place] = append(u.reads[place], source)
	return nil
}

func (u *uses) addWrite(target use) error {
	place := identity(target.path)
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, g := range u.guarded[place] {
		if err := g.check(target); err != nil {
			return err
		}
	}
	for _, source := range u.globs {
		if source.matches(target) {
			return readsOwnTarget(source, target)
		}
	}
	for _, source := range u.reads[place] {
		if err := checkMeeting(source, target); err != nil {
			return err
		}
	}
	u.writes[place] = target
	return nil
}

// isRead reports whether the run reads what a file holds before a target replaces it.
func (u *uses) isRead(path, target string) bool {
	place := identity(path)
	u.mu.Lock()
	defer u.mu.Unlock()
	return storage.IsRedirectedFrom(u.stdin, path) ||
		slices.ContainsFunc(u.reads[place], func(source use) bool { return !slices.Contains(source.after, target) })
}

// checkMeeting allows a target to be a source's file only where the mapping names it for both.
func checkMeeting(source, target use) error {
	switch {
	case slices.Contains(source.after, target.node):
		return nil
	case source.glob != "":
		return readsOwnTarget(source, target)
	case !wereOneFile(source, target):
		return fmt.Errorf("%s would replace %s, which %s reads, though the mapping has them in different folders; "+
			"give --source-dir and --target-dir different ones", target.node, target.path, source.node)
	}
	return nil
}

func readsOwnTarget(source, target use) error {
	return fmt.Errorf("the pattern %s of %s matches %s, which %s writes, so a run would read what the last one wrote; "+
		"write to another folder or narrow the pattern, or if that is meant, list the files by name",
		source.glob, source.node, target.path, target.node)
}

// wereOneFile reports whether two uses of one file were that before their folders were replaced.
func wereOneFile(a, b use) bool {
	if a.written == b.written || a.written == a.path && b.written == b.path {
		return true
	}
	isFromWindows := strings.Contains(a.written, `\`)
	return isFromWindows && strings.EqualFold(a.written, b.written) || identity(a.written) == identity(b.written)
}

// matches reports whether a source's pattern will find a target's file, without waiting for it.
func (source use) matches(target use) bool {
	return !isHidden(source.glob, target.path) && !slices.Contains(source.after, target.node) &&
		storage.For(source.glob).Matches(source.glob, target.path)
}
