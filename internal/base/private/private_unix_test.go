//go:build unix

package private

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func permissions(t *testing.T, path string) fs.FileMode {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func TestOnlyAFolderThatIsSharedOnPurposeSharesItsFiles(t *testing.T) {
	for _, c := range []struct{ home, folder, file fs.FileMode }{
		{0o700, 0o700, 0o600},
		{0o755, 0o700, 0o600},
		{0o777 | fs.ModeSticky, 0o700, 0o600},
		{0o775, 0o700, 0o600},
		{0o770, 0o770, 0o660},
		{0o770 | fs.ModeSetgid, 0o770, 0o660},
		{0o750 | fs.ModeSetgid, 0o750, 0o640},
		{0o777, 0o777, 0o666},
	} {
		home := t.TempDir()
		require.NoError(t, os.Chmod(home, c.home))
		folder, err := MakeFolder(home, "rejects", "run")
		require.NoError(t, err)
		file, err := Create(filepath.Join(folder, "rows"), os.O_WRONLY)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.Equal(t, c.home.Perm(), permissions(t, home), c.home)
		assert.Equal(t, c.folder, permissions(t, folder), c.home)
		assert.Equal(t, c.file, permissions(t, file.Name()), c.home)
	}
}

func TestANewHomeIsClosedAndSoIsAnOpenFolderInIt(t *testing.T) {
	home := filepath.Join(t.TempDir(), "var", "riffle")
	logs, err := MakeFolder(home, "logs")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), permissions(t, home))

	require.NoError(t, os.Chmod(logs, 0o755))
	_, err = MakeFolder(home, "logs")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), permissions(t, logs))
}
