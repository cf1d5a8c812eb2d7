package wholefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	claimPrefix = ".riffle-"
	claimSuffix = ".lock"
)

// A claim is a Set's lock file in one folder.
type claim struct{ lock *flock.Flock }

// claimFolder starts again when another run takes the new lock for a dead one in
// the moment before it is held.
func claimFolder(folder string) (*claim, error) {
	sweep(folder)
	for {
		c := &claim{flock.New(filepath.Join(folder, claimPrefix+rand.Text()[:12]+claimSuffix))}
		held, err := c.lock.TryLock()
		if _, gone := os.Stat(c.lock.Path()); held && gone == nil {
			return c, nil
		}
		if c.release(); err != nil {
			return nil, err
		}
	}
}

func (c *claim) stem() string { return strings.TrimSuffix(c.lock.Path(), claimSuffix) }

func (c *claim) temporary(n int) string { return fmt.Sprintf("%s-%d.tmp", c.stem(), n) }

func (c *claim) release() {
	err := os.Remove(c.lock.Path())
	if _ = c.lock.Close(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(c.lock.Path()) // Windows removes no file that is open.
	}
}

// sweep does what it can: a file may be another user's.
func sweep(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); !entry.Type().IsRegular() || !strings.HasPrefix(name, claimPrefix) || !strings.HasSuffix(name, claimSuffix) {
			continue
		}
		dead := &claim{flock.New(filepath.Join(folder, entry.Name()))}
		if held, _ := dead.lock.TryLock(); !held {
			continue
		}
		for _, other := range entries {
			if strings.HasPrefix(other.Name(), filepath.Base(dead.stem())+"-") {
				_ = os.Remove(filepath.Join(folder, other.Name()))
			}
		}
		dead.release()
	}
}
