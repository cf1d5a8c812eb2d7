// Package spilltest gives records, accounts and failing disks to the tests of whatever spills.
package spilltest

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/workdir"
)

// Seeded returns a generator that always gives the same numbers.
func Seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// RandomBytes returns n bytes, with no room after them.
func RandomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, 0, n+8)
	for len(b) < n {
		b = binary.LittleEndian.AppendUint64(b, r.Uint64())
	}
	return b[:n:n]
}

// NewAccount returns an account that must end with no balance and nothing on disk.
func NewAccount(t *testing.T, limit int) *budget.Account {
	root, disk := budget.New(int64(limit)), &workdir.Disk{Directories: []string{t.TempDir()}}
	t.Cleanup(func() {
		require.Zero(t, root.Usage().Used, "balance")
		require.NoError(t, disk.Close())
		for _, directory := range disk.Directories {
			left, _ := os.ReadDir(directory)
			require.Empty(t, left)
		}
	})
	return root.Open(int64(limit), disk)
}

// Files lists the spill files on an account's disk.
func Files(t *testing.T, c *budget.Account) (paths []string) {
	for _, directory := range c.Disk().Directories {
		found, err := filepath.Glob(filepath.Join(directory, "*", "*.spill"))
		require.NoError(t, err)
		paths = append(paths, found...)
	}
	return paths
}

// A Pair is one record.
type Pair struct{ Key, Payload []byte }

// MakePairs starts each payload with its arrival number, which shows up any instability.
func MakePairs(n int, key func(i int) []byte, padding func() int) []Pair {
	pairs := make([]Pair, n)
	for i := range pairs {
		arrival := binary.BigEndian.AppendUint32(nil, uint32(i))
		pairs[i] = Pair{Key: key(i), Payload: append(arrival, bytes.Repeat([]byte{byte(i)}, padding())...)}
	}
	return pairs
}

// RandomPairs returns n pairs with keys of eight bytes.
func RandomPairs(seed uint64, n, padding int) []Pair {
	r := Seeded(seed)
	return MakePairs(n, func(int) []byte { return RandomBytes(r, 8) }, func() int { return padding })
}

// Join lays pairs end to end, as records.
func Join(pairs []Pair) (records []byte) {
	for _, p := range pairs {
		records = kv.Append(records, p.Key, p.Payload)
	}
	return records
}

type recordReader interface {
	Next() bool
	Key() []byte
	Payload() []byte
	Err() error
}

// ReadAll copies the records that are left in r.
func ReadAll(r recordReader) (pairs []Pair, err error) {
	for r.Next() {
		pairs = append(pairs, Pair{Key: bytes.Clone(r.Key()), Payload: bytes.Clone(r.Payload())})
	}
	return pairs, r.Err()
}

// RequirePairs names the first record that differs.
func RequirePairs(t *testing.T, want, got []Pair) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if !bytes.Equal(want[i].Key, got[i].Key) || !bytes.Equal(want[i].Payload, got[i].Payload) {
			t.Fatalf("record %d: want %.20x %.8x, got %.20x %.8x", i, want[i].Key, want[i].Payload, got[i].Key, got[i].Payload)
		}
	}
	require.Equal(t, len(want), len(got), "records")
}

// RequireWithinLimit fails if the account was ever overdrawn.
func RequireWithinLimit(t *testing.T, c *budget.Account) {
	t.Helper()
	require.LessOrEqual(t, c.Usage().Peak, c.Usage().Limit, "peak")
}
