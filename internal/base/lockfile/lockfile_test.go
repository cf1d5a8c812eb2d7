package lockfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/processtest"
)

const beAnotherRun = "LOCKFILE_TEST_IS_ANOTHER_RUN"

// TestMain can be another run, which makes one of everything in the current folder and then waits.
func TestMain(m *testing.M) {
	if os.Getenv(beAnotherRun) == "" {
		os.Exit(m.Run())
	}
	release, err := makeEverything()
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = release()
}

// makeEverything returns a function that removes it all, and fails if any of its files has gone.
func makeEverything() (release func() error, err error) {
	claim, claimErr := Claim(".", nil)
	hidden, hiddenErr := NewFolder(".", 0o700)
	spill, spillErr := NewSpillFolder(".")
	if err := errors.Join(claimErr, hiddenErr, spillErr); err != nil {
		return nil, err
	}
	files := []string{claim.Temporary(0), filepath.Join(hidden.Path, "part"), filepath.Join(spill.Path, "1.spill")}
	for _, file := range files {
		err = errors.Join(err, os.WriteFile(file, nil, 0o600))
	}
	return func() error {
		defer claim.Release()
		_, partErr := os.Stat(files[1])
		_, spillErr := os.Stat(files[2])
		return errors.Join(partErr, spillErr, os.Remove(files[0]), hidden.Remove(), spill.Remove())
	}, err
}

// tree lists all below the current folder.
func tree(t *testing.T) (paths []string) {
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

// populate makes files in a new current folder. A path that ends in a slash is an empty folder.
func populate(t *testing.T, paths ...string) {
	t.Chdir(t.TempDir())
	for _, path := range paths {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if !strings.HasSuffix(path, "/") {
			require.NoError(t, os.WriteFile(path, nil, 0o600))
		}
	}
}

func TestARunsFilesAreSweptOnlyOnceItIsKilled(t *testing.T) {
	populate(t)
	other := processtest.StartAnotherRun(t, beAnotherRun)

	live := tree(t)
	require.Len(t, live, 8)
	require.NoError(t, Sweep("."))
	assert.Equal(t, live, tree(t))

	require.NoError(t, other.Process.Kill())
	require.Error(t, other.Wait())
	require.NoError(t, Sweep("."))
	assert.Empty(t, tree(t))
}

func TestRunsThatSweepAtOnceKeepTheirFiles(t *testing.T) {
	populate(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 50 {
				if release, err := makeEverything(); assert.NoError(t, err) {
					assert.NoError(t, release())
				}
			}
		})
	}
	runs.Wait()
	require.NoError(t, Sweep("."))
	assert.Empty(t, tree(t))
}

func TestWhatNoRunMadeIsKept(t *testing.T) {
	populate(t,
		".riffle-notes.lock", ".riffle-notes-1.tmp/draft", ".riffle-AAAAAAAAAAAA-0.tmp", ".riffle-BBBBBBBBBBBB.lock/",
		"riffle-spill-notes/lock", "riffle-spill-2024/notes", "riffle-spill-1/", "riffle-spill-2", "linked/lock")
	_ = os.Symlink("linked", "riffle-spill-3") // Not every user of Windows may.
	before := tree(t)
	require.NoError(t, Sweep("."))
	assert.Equal(t, before, tree(t))
}

func TestWhatEarlierReleasesLeftIsSwept(t *testing.T) {
	populate(t,
		".riffle-K7QW2MZX5RDA.lock", ".riffle-K7QW2MZX5RDA-0.tmp", ".riffle-K7QW2MZX5RDA-1.tmp/part",
		".riffle-0123456789abcdef0123.lock", "riffle-spill-3141592653/lock", "riffle-spill-3141592653/1.spill")
	require.NoError(t, Sweep("."))
	assert.Empty(t, tree(t))
}

func TestALockHasOneHolder(t *testing.T) {
	path := Reservation(t.TempDir(), "out.csv")
	assert.False(t, IsHeld(path))
	lock, err := TryLock(path)
	require.NoError(t, err)
	assert.True(t, IsHeld(path))
	second, err := TryLock(path)
	require.NoError(t, err)
	assert.Nil(t, second)
	lock.Release()
	assert.NoFileExists(t, path)
}
