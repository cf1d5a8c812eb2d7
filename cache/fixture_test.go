package cache

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/kv"
)

const kb, mb = 1 << 10, 1 << 20

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, 0, n+8)
	for len(b) < n {
		b = binary.LittleEndian.AppendUint64(b, r.Uint64())
	}
	return b[:n:n]
}

// newCache returns a cache that must end with no balance and nothing on disk.
func newCache(t *testing.T, limit int) *Cache {
	budget, disk := NewBudget(int64(limit)), &Disk{Directories: []string{t.TempDir()}}
	t.Cleanup(func() {
		require.Zero(t, budget.Usage().Used, "balance")
		require.NoError(t, disk.Close())
		for _, directory := range disk.Directories {
			left, _ := os.ReadDir(directory)
			require.Empty(t, left)
		}
	})
	return budget.Open(int64(limit), disk)
}

func spillFiles(t *testing.T, c *Cache) (paths []string) {
	for _, directory := range c.disk.Directories {
		found, err := filepath.Glob(filepath.Join(directory, "*", "*.spill"))
		require.NoError(t, err)
		paths = append(paths, found...)
	}
	return paths
}

type pair struct{ key, payload []byte }

// makePairs starts each payload with its arrival number, which shows up any instability.
func makePairs(n int, key func(i int) []byte, padding func() int) []pair {
	pairs := make([]pair, n)
	for i := range pairs {
		pairs[i] = pair{key(i), append(binary.BigEndian.AppendUint32(nil, uint32(i)), bytes.Repeat([]byte{byte(i)}, padding())...)}
	}
	return pairs
}

func randomPairs(seed uint64, n, padding int) []pair {
	r := seeded(seed)
	return makePairs(n, func(int) []byte { return randomBytes(r, 8) }, func() int { return padding })
}

func joinPairs(pairs []pair) (records []byte) {
	for _, p := range pairs {
		records = kv.Append(records, p.key, p.payload)
	}
	return records
}

func plainSort(pairs []pair, keep Keep) []pair {
	sorted := slices.Clone(pairs)
	if keep == KeepLast {
		slices.Reverse(sorted)
	}
	slices.SortStableFunc(sorted, func(a, b pair) int { return bytes.Compare(a.key, b.key) })
	if keep == KeepAll {
		return sorted
	}
	return slices.CompactFunc(sorted, func(a, b pair) bool { return bytes.Equal(a.key, b.key) })
}

// feed adds pairs in batches of that many, with a Work after each.
func feed(s *Sorter, pairs []pair, batch int) error {
	for some := range slices.Chunk(pairs, batch) {
		if err := s.Add(joinPairs(some), len(some)); err != nil {
			return err
		}
		if err := s.Work(); err != nil {
			return err
		}
	}
	return nil
}

type recordReader interface {
	Next() bool
	Key() []byte
	Payload() []byte
	Err() error
}

func readAll(r recordReader) (pairs []pair, err error) {
	for r.Next() {
		pairs = append(pairs, pair{bytes.Clone(r.Key()), bytes.Clone(r.Payload())})
	}
	return pairs, r.Err()
}

func drain(s *Sorter) ([]pair, error) {
	m, err := s.Sorted()
	if err != nil {
		return nil, err
	}
	return readAll(m)
}

func requirePairs(t *testing.T, want, got []pair) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if !bytes.Equal(want[i].key, got[i].key) || !bytes.Equal(want[i].payload, got[i].payload) {
			t.Fatalf("record %d: want %.20x %.8x, got %.20x %.8x", i, want[i].key, want[i].payload, got[i].key, got[i].payload)
		}
	}
	require.Equal(t, len(want), len(got), "records")
}

// checkSort sorts pairs in c, and compares the result with a plain stable sort.
func checkSort(t *testing.T, c *Cache, keep Keep, pairs []pair, batch int) SortStats {
	t.Helper()
	s := NewSorter(context.Background(), c, keep, 2)
	require.NoError(t, feed(s, pairs, batch))
	got, err := drain(s)
	require.NoError(t, err)
	requirePairs(t, plainSort(pairs, keep), got)
	require.NoError(t, s.Close())
	require.Empty(t, spillFiles(t, c))
	return s.Stats()
}

func requireWithinLimit(t *testing.T, c *Cache) {
	t.Helper()
	require.LessOrEqual(t, c.Usage().Peak, c.Usage().Limit, "peak")
}
