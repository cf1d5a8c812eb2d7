package spilltest

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/workdir"
)

// A Trip takes pairs through a store, closes it, and returns what came back.
type Trip func(a *budget.Account, pairs []Pair) ([]Pair, error)

// tripPairs are in key order, so every store gives them back as they are. In an
// account of tripLimit, they take the sorter through an intermediate merge.
var tripPairs = slices.SortedFunc(slices.Values(RandomPairs(1, 24, 150)), func(a, b Pair) int {
	return bytes.Compare(a.Key, b.Key)
})

const tripLimit = 1 << 10

// CheckFaults takes a trip over disks that fail, damage their files, and fill.
func CheckFaults(t *testing.T, trip Trip) {
	t.Run("each failed operation is reported", trip.failEachOperation)
	t.Run("damage is noticed", trip.damageFiles)
	t.Run("full directories are used in turn", trip.fillDirectories)
}

func (trip Trip) failEachOperation(t *testing.T) {
	cause := errors.New("the disk has failed")
	a, failed := NewAccount(t, tripLimit), map[string]bool{}
	for nth := 1; ; nth++ {
		count := 0
		a.Disk().Watch = func(operation, _ string) error {
			count++
			if count != nth {
				return nil
			}
			failed[operation] = true
			return cause
		}
		got, err := trip(a, tripPairs)
		if count < nth {
			require.NoError(t, err)
			RequirePairs(t, tripPairs, got)
			break
		}
		require.ErrorIs(t, err, cause, "operation %d", nth)
		RequirePairs(t, tripPairs[:len(got)], got)
		require.Zero(t, a.Usage().Used, "operation %d", nth)
		require.NoError(t, a.Disk().Close())
		require.Empty(t, Files(t, a), "operation %d", nth)
	}
	assert.Equal(t, map[string]bool{"create": true, "write": true, "read": true, "remove": true}, failed)
}

func (trip Trip) damageFiles(t *testing.T) {
	for kind, damage := range map[string]func(content []byte, at int) []byte{
		"flipped": func(content []byte, at int) []byte { content[at] ^= 1 << (at % 8); return content },
		"zeroed":  func(content []byte, at int) []byte { clear(content[at:]); return content },
		"cut off": func(content []byte, at int) []byte { return content[:at] },
	} {
		a := NewAccount(t, tripLimit)
		for _, place := range []int{0, 3, 4, 5, 7, 8, 9, 10, 100, 1111, -30, -1} {
			damaged := ""
			a.Disk().Watch = func(operation, path string) error {
				if operation != "read" || damaged != "" {
					return nil
				}
				damaged = path
				content, err := os.ReadFile(path)
				require.NoError(t, err)
				return os.WriteFile(path, damage(content, (place+len(content))%len(content)), 0o600)
			}
			got, err := trip(a, tripPairs)
			require.ErrorContains(t, err, damaged+" is damaged", "%s at byte %d", kind, place)
			RequirePairs(t, tripPairs[:len(got)], got)
		}
	}
}

func (trip Trip) fillDirectories(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a full disk has another error on Windows")
	}
	for room := range 6 {
		a := NewAccount(t, tripLimit)
		asked := fillAfter(t, a.Disk(), room, 5-room, 1000)
		got, err := trip(a, tripPairs)
		require.NoError(t, err)
		RequirePairs(t, tripPairs, got)
		assert.Len(t, asked, 3)
		assert.Empty(t, Files(t, a))
	}
	a := NewAccount(t, tripLimit)
	fillAfter(t, a.Disk(), 3, 3)
	_, err := trip(a, tripPairs)
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.ErrorContains(t, err, a.Disk().Directories[1]+" is full")
}

// fillAfter gives the disk a directory for each room, which takes so many creations
// and writes. It counts those asked of each.
func fillAfter(t *testing.T, disk *workdir.Disk, room ...int) map[string]int {
	for len(disk.Directories) < len(room) {
		disk.Directories = append(disk.Directories, t.TempDir())
	}
	asked := map[string]int{}
	disk.Watch = func(operation, path string) error {
		directory := filepath.Dir(filepath.Dir(path))
		if operation == "create" || operation == "write" {
			asked[directory]++
			if asked[directory] > room[slices.Index(disk.Directories, directory)] {
				return syscall.ENOSPC
			}
		}
		return nil
	}
	return asked
}
