//go:build unix

package cache

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fillAfter lets each directory take so many creations and writes, and counts those asked of it.
func fillAfter(disk *Disk, room ...int) map[string]int {
	asked := map[string]int{}
	disk.Watch = func(operation, path string) error {
		for i, directory := range disk.Directories {
			if directory == filepath.Dir(filepath.Dir(path)) && (operation == "create" || operation == "write") {
				if asked[directory]++; asked[directory] > room[i] {
					return syscall.ENOSPC
				}
			}
		}
		return nil
	}
	return asked
}

func TestFullDirectoriesAreUsedInTurn(t *testing.T) {
	for name, trip := range trips {
		t.Run(name, func(t *testing.T) {
			for room := range 6 {
				c := newCache(t, tripLimit)
				c.disk.Directories = append(c.disk.Directories, t.TempDir(), t.TempDir())
				asked := fillAfter(c.disk, room, 5-room, 1000)
				got, err := trip(c, tripPairs)
				require.NoError(t, err)
				requirePairs(t, tripPairs, got)
				assert.Len(t, asked, 3)
				assert.Empty(t, spillFiles(t, c))
			}
			c := newCache(t, tripLimit)
			c.disk.Directories = append(c.disk.Directories, t.TempDir())
			fillAfter(c.disk, 3, 3)
			_, err := trip(c, tripPairs)
			assert.ErrorIs(t, err, syscall.ENOSPC)
			assert.ErrorContains(t, err, c.disk.Directories[1]+" is full")
		})
	}
}

func TestSpillFilesAreTheOwnersAlone(t *testing.T) {
	c := newCache(t, 0)
	q := NewQueue(c)
	require.NoError(t, q.Push([]byte("private")))
	file := spillFiles(t, c)[0]
	for path, mode := range map[string]os.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), path)
	}
	require.NoError(t, q.Close())
}
