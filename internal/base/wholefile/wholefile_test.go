//go:build unix

package wholefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/processtest"
)

func replace(hook Hook, path, content string) (err error) {
	set := NewSet(hook)
	defer func() { err = errors.Join(err, set.Close()) }()
	f, err := set.Create(path)
	if err == nil {
		_, err = io.WriteString(f, content)
	}
	if err == nil {
		err = f.Prepare()
	}
	if err == nil {
		err = f.Commit()
	}
	return err
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func list(t *testing.T, pattern string) []string {
	names, err := filepath.Glob(pattern)
	require.NoError(t, err)
	return names
}

func TestTheOldFileStandsUntilTheRename(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("out", []byte("old"), 0o666))
	for _, failing := range []string{"create", "write", "sync", "rename"} {
		require.ErrorIs(t, replace(func(operation, _ string) error {
			if operation == failing {
				return fs.ErrInvalid
			}
			return nil
		}, "out", "new"), fs.ErrInvalid)
		assert.Equal(t, "old", contentOf(t, "out"))
		assert.Equal(t, []string{"out"}, list(t, "*"))
	}
	var operations []string
	require.NoError(t, replace(func(operation, path string) error {
		operations = append(operations, operation+" in "+filepath.Dir(path)+": "+contentOf(t, "out"))
		return nil
	}, "out", "new"))
	assert.Equal(t, []string{"create in .: old", "write in .: old", "sync in .: old", "rename in .: old"}, operations)
	assert.Equal(t, "new", contentOf(t, "out"))
	assert.Equal(t, []string{"out"}, list(t, "*"))
}

func modeOf(t *testing.T, path string) fs.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("usual", nil, 0o666))
	require.NoError(t, replace(nil, "out", ""))
	assert.Equal(t, modeOf(t, "usual"), modeOf(t, "out"))
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o750} {
		require.NoError(t, os.Chmod("out", mode))
		require.NoError(t, replace(func(operation, path string) error {
			if operation == "write" {
				assert.Equal(t, fs.FileMode(0o600), modeOf(t, path))
			}
			return nil
		}, "out", "new"))
		assert.Equal(t, mode, modeOf(t, "out"))
	}
	if os.Getuid() != 0 {
		require.NoError(t, os.Chmod("out", 0o444))
		require.ErrorIs(t, replace(nil, "out", ""), fs.ErrPermission)
	}
}

func TestSymbolicLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("real/deep", 0o777))
	links := map[string]string{"folder": "real/deep", "real/deep/link": "../out", "first": "folder/link", "loop": "loop"}
	for link, target := range links {
		require.NoError(t, os.Symlink(target, link))
	}
	for _, content := range []string{"made", "replaced"} {
		require.NoError(t, replace(nil, "first", content))
		assert.Equal(t, content, contentOf(t, "real/out"))
		assert.Equal(t, fs.ModeSymlink, modeOf(t, "first").Type())
	}
	require.ErrorContains(t, replace(nil, "loop", ""), "too many levels")
}

const holdFiles = "WHOLEFILE_TEST_HOLDS_FILES"

// TestMain can be another run, which starts a file in two folders and then waits.
func TestMain(m *testing.M) {
	if os.Getenv(holdFiles) == "" {
		os.Exit(m.Run())
	}
	set := NewSet(nil)
	_, first := set.Create("a/held")
	_, second := set.Create("b/held")
	fmt.Println(errors.Join(first, second))
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = set.Close()
}

func TestADeadRunsFilesAreRemovedAndALiveRunsAreNot(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(os.Mkdir("a", 0o777), os.Mkdir("b", 0o777), os.WriteFile("a/.riffle-notes.tmp", nil, 0o666)))
	other := processtest.StartAnotherRun(t, holdFiles)

	own := NewSet(nil)
	_, err := own.Create("a/own")
	require.NoError(t, err)
	live := list(t, "*/.*")
	require.Len(t, live, 7)
	require.NoError(t, errors.Join(replace(nil, "a/out", ""), replace(nil, "b/out", "")))
	assert.Equal(t, live, list(t, "*/.*"))

	require.NoError(t, errors.Join(own.Close(), other.Process.Kill()))
	require.Error(t, other.Wait())
	require.NoError(t, errors.Join(replace(nil, "a/out", ""), replace(nil, "b/out", "")))
	assert.Equal(t, []string{"a/.riffle-notes.tmp", "a/out", "b/out"}, list(t, "*/*"))
}
