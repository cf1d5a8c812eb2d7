package cache

import (
	"bytes"
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/testkit/spilltest"
)

const kb, mb = 1 << 10, 1 << 20

func plainSort(pairs []spilltest.Pair, keep Keep) []spilltest.Pair {
	sorted := slices.Clone(pairs)
	if keep == KeepLast {
		slices.Reverse(sorted)
	}
	slices.SortStableFunc(sorted, func(a, b spilltest.Pair) int { return bytes.Compare(a.Key, b.Key) })
	if keep == KeepAll {
		return sorted
	}
	return slices.CompactFunc(sorted, func(a, b spilltest.Pair) bool { return bytes.Equal(a.Key, b.Key) })
}

// feed adds pairs in batches of that many, with a Work after each.
func feed(s *Sorter, pairs []spilltest.Pair, batch int) error {
	for some := range slices.Chunk(pairs, batch) {
		if err := s.Add(spilltest.Join(some), len(some)); err != nil {
			return err
		}
		if err := s.Work(); err != nil {
			return err
		}
	}
	return nil
}

func drain(s *Sorter) ([]spilltest.Pair, error) {
	m, err := s.Sorted()
	if err != nil {
		return nil, err
	}
	return spilltest.ReadAll(m)
}

// checkSort sorts pairs in c, and compares the result with a plain stable sort.
func checkSort(t *testing.T, c *budget.Account, keep Keep, pairs []spilltest.Pair, batch int) SortStats {
	t.Helper()
	s := NewSorter(context.Background(), c, keep, 2)
	require.NoError(t, feed(s, pairs, batch))
	got, err := drain(s)
	require.NoError(t, err)
	spilltest.RequirePairs(t, plainSort(pairs, keep), got)
	require.NoError(t, s.Close())
	require.Empty(t, spilltest.Files(t, c))
	return s.Stats()
}
