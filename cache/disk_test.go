package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/kv"
)

// A trip takes pairs through a store, closes it, and returns what came back.
type trip func(c *Cache, pairs []pair) ([]pair, error)

var trips = map[string]trip{
	"sorter": sorterTrip(KeepAll), "sorter keeping first": sorterTrip(KeepFirst), "sorter keeping last": sorterTrip(KeepLast),
	"queue": queueTrip, "spool": spoolTrip, "pages": pagesTrip,
}

func sorterTrip(keep Keep) trip {
	return func(c *Cache, pairs []pair) (got []pair, err error) {
		s := NewSorter(context.Background(), c, keep, 2)
		if err = feed(s, pairs, 10); err == nil {
			got, err = drain(s)
		}
		return got, errors.Join(err, s.Close())
	}
}

func queueTrip(c *Cache, pairs []pair) (got []pair, err error) {
	q := NewQueue(c)
	for i := 0; i < len(pairs) && err == nil; i++ {
		err = q.Push(joinPairs(pairs[i : i+1]))
	}
	for err == nil && !q.IsEmpty() {
		var message []byte
		if message, err = q.Pop(nil); err == nil {
			key, payload, _ := kv.Split(message)
			got = append(got, pair{key, payload})
		}
	}
	return got, errors.Join(err, q.Close())
}

func spoolTrip(c *Cache, pairs []pair) (got []pair, err error) {
	s := NewSpool(c)
	for i := 0; i < len(pairs) && err == nil; i++ {
		err = s.Add(pairs[i].key, pairs[i].payload)
	}
	if err == nil {
		s.Rewind()
		got, err = readAll(s)
	}
	return got, errors.Join(err, s.Close())
}

func pagesTrip(c *Cache, pairs []pair) (got []pair, err error) {
	p := NewPages(c)
	places := make([]Page, len(pairs))
	for i := 0; i < len(pairs) && err == nil; i++ {
		places[i], err = p.Add(joinPairs(pairs[i : i+1]))
	}
	for i := 0; i < len(pairs) && err == nil; i++ {
		var content []byte
		if content, err = p.Read(places[i], new([]byte)); err == nil {
			key, payload, _ := kv.Split(content)
			got = append(got, pair{key, payload})
		}
	}
	return got, errors.Join(err, p.Close())
}

// tripPairs are in key order, so every store gives them back as they are. In a
// cache of tripLimit, they take the sorter through an intermediate merge.
var tripPairs = plainSort(randomPairs(1, 24, 150), KeepAll)

const tripLimit = kb

func TestEachFailedFileOperationIsReported(t *testing.T) {
	cause := errors.New("the disk has failed")
	for name, trip := range trips {
		t.Run(name, func(t *testing.T) {
			c, failed := newCache(t, tripLimit), map[string]bool{}
			for nth := 1; ; nth++ {
				count := 0
				c.disk.Watch = func(operation, _ string) error {
					if count++; count != nth {
						return nil
					}
					failed[operation] = true
					return cause
				}
				got, err := trip(c, tripPairs)
				if count < nth {
					require.NoError(t, err)
					requirePairs(t, tripPairs, got)
					break
				}
				require.ErrorIs(t, err, cause, "operation %d", nth)
				requirePairs(t, tripPairs[:len(got)], got)
				require.Zero(t, c.Usage().Used, "operation %d", nth)
				require.NoError(t, c.disk.Close())
				require.Empty(t, spillFiles(t, c), "operation %d", nth)
			}
			assert.Equal(t, map[string]bool{"create": true, "write": true, "read": true, "remove": true}, failed)
		})
	}
}

func TestDamagedSpillFilesAreNoticed(t *testing.T) {
	damages := map[string]func(content []byte, at int) []byte{
		"flipped": func(content []byte, at int) []byte { content[at] ^= 1 << (at % 8); return content },
		"zeroed":  func(content []byte, at int) []byte { clear(content[at:]); return content },
		"cut off": func(content []byte, at int) []byte { return content[:at] },
	}
	for name, trip := range trips {
		for kind, damage := range damages {
			t.Run(name+"/"+kind, func(t *testing.T) {
				c := newCache(t, tripLimit)
				for _, place := range []int{0, 3, 4, 5, 7, 8, 9, 10, 100, 1111, -30, -1} {
					damaged := ""
					c.disk.Watch = func(operation, path string) error {
						if operation != "read" || damaged != "" {
							return nil
						}
						damaged = path
						content, err := os.ReadFile(path)
						require.NoError(t, err)
						return os.WriteFile(path, damage(content, (place+len(content))%len(content)), 0o600)
					}
					got, err := trip(c, tripPairs)
					require.ErrorContains(t, err, damaged+" is damaged", "byte %d", place)
					requirePairs(t, tripPairs[:len(got)], got)
				}
			})
		}
	}
}

func TestVanishedWorkDirectoryIsNamed(t *testing.T) {
	c := newCache(t, tripLimit)
	require.NoError(t, os.Remove(c.disk.Directories[0]))
	assert.ErrorContains(t, c.disk.Check(), "the work directory cannot be used")
	_, err := queueTrip(c, tripPairs)
	assert.ErrorContains(t, err, c.disk.Directories[0]+", or this run's folder in it, has vanished")
}

func TestCheckRemovesOnlyDeadFolders(t *testing.T) {
	c := newCache(t, 0)
	q := NewQueue(c)
	require.NoError(t, q.Push([]byte("alive")))
	directory := c.disk.Directories[0]
	dead, foreign := filepath.Join(directory, folderPrefix+"dead"), filepath.Join(directory, "other")
	for _, folder := range []string{dead, foreign} {
		require.NoError(t, os.Mkdir(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, lockName), nil, 0o600))
	}
	require.NoError(t, (&Disk{Directories: []string{directory}}).Check())
	assert.NoDirExists(t, dead)
	assert.DirExists(t, foreign)
	assert.Len(t, spillFiles(t, c), 1)
	require.NoError(t, errors.Join(q.Close(), os.RemoveAll(foreign)))
}

func TestFreeCountsADeviceOnce(t *testing.T) {
	once, known := (&Disk{Directories: []string{t.TempDir()}}).Free()
	require.True(t, known)
	twice, _ := (&Disk{Directories: []string{t.TempDir(), t.TempDir()}}).Free()
	assert.InEpsilon(t, once, twice, 0.5)
	_, known = (&Disk{Directories: []string{filepath.Join(t.TempDir(), "missing")}}).Free()
	assert.False(t, known)
}
