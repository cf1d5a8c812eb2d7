package workdir

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newFile returns a disk on an empty directory, and the path of a file that it made.
func newFile(t *testing.T) (*Disk, string) {
	disk := &Disk{Directories: []string{t.TempDir()}}
	file, _, err := disk.Create()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(file.Close(), disk.Close())) })
	return disk, file.Name()
}

func TestVanishedWorkDirectoryIsNamed(t *testing.T) {
	disk := &Disk{Directories: []string{filepath.Join(t.TempDir(), "missing")}}
	assert.ErrorContains(t, disk.Check(), "the work directory cannot be used")
	_, _, err := disk.Create()
	assert.ErrorContains(t, err, disk.Directories[0]+", or this run's folder in it, has vanished")
}

func TestCheckRemovesOnlyDeadFolders(t *testing.T) {
	disk, alive := newFile(t)
	directory := disk.Directories[0]
	require.Regexp(t, `^riffle-spill-\d+$`, filepath.Base(filepath.Dir(alive)))
	dead, foreign := filepath.Join(directory, "riffle-spill-123"), filepath.Join(directory, "riffle-spill-notes")
	for _, folder := range []string{dead, foreign} {
		require.NoError(t, os.Mkdir(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "lock"), nil, 0o600))
	}
	require.NoError(t, (&Disk{Directories: []string{directory}}).Check())
	assert.NoDirExists(t, dead)
	assert.DirExists(t, foreign)
	assert.FileExists(t, alive)
}

func TestSpillFilesAreTheOwnersAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	_, file := newFile(t)
	for path, mode := range map[string]os.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), path)
	}
}

func TestFreeCountsADeviceOnce(t *testing.T) {
	once, known := (&Disk{Directories: []string{t.TempDir()}}).Free()
	require.True(t, known)
	twice, _ := (&Disk{Directories: []string{t.TempDir(), t.TempDir()}}).Free()
	assert.InEpsilon(t, once, twice, 0.5)
	_, known = (&Disk{Directories: []string{filepath.Join(t.TempDir(), "missing")}}).Free()
	assert.False(t, known)
}
