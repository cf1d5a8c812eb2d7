package cache

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/testkit/spilltest"
)

// word returns up to longest letters and an end mark, so that none is a prefix of another.
func word(r *rand.Rand, longest int) []byte {
	var key []byte
	for range r.IntN(longest + 1) {
		key = append(key, "\x00\x00a\xff"[r.IntN(4)])
	}
	return append(key, 1)
}

func number(n int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

var keyShapes = map[string]func(r *rand.Rand, i int) []byte{
	"empty":    func(*rand.Rand, int) []byte { return nil },
	"few":      func(r *rand.Rand, _ int) []byte { return []byte{byte(r.IntN(3) * 255 / 2)} },
	"many":     func(r *rand.Rand, _ int) []byte { return spilltest.RandomBytes(r, 7) },
	"sorted":   func(_ *rand.Rand, i int) []byte { return number(i / 3) },
	"reversed": func(_ *rand.Rand, i int) []byte { return number(-1 - i/3) },
	"short":    func(r *rand.Rand, _ int) []byte { return word(r, 13) },
	"long":     func(r *rand.Rand, _ int) []byte { return word(r, 200) },
	"shared":   func(r *rand.Rand, _ int) []byte { return append(bytes.Repeat([]byte{0xff}, 131), word(r, 5)...) },
	"stairs":   func(r *rand.Rand, _ int) []byte { return append(make([]byte, r.IntN(150)), 1, byte(r.IntN(2))) },
}

func TestSorterAgreesWithStableSort(t *testing.T) {
	for name, shape := range keyShapes {
		for _, keep := range []Keep{KeepAll, KeepFirst, KeepLast} {
			for _, limit := range []int{4 * kb, 48 * kb, 600 * kb, 16 * mb} {
				seed := uint64(limit) + uint64(keep)
				t.Run(fmt.Sprintf("%s/keep %d/limit %d/seed %d", name, keep, limit, seed), func(t *testing.T) {
					r, c := spilltest.Seeded(seed), spilltest.NewAccount(t, limit)
					padding := func() int { return r.IntN(1 + r.IntN(2)*200) }
					pairs := spilltest.MakePairs(min(limit/4, 3000), func(i int) []byte { return shape(r, i) }, padding)
					checkSort(t, c, keep, pairs, 1+r.IntN(300))
					spilltest.RequireWithinLimit(t, c)
				})
			}
		}
	}
}

func TestManyRunsInMemoryAreMergedAndMayStillSpill(t *testing.T) {
	r := spilltest.Seeded(1)
	key := func(int) []byte { return number(r.IntN(20_000)) }
	pairs := spilltest.MakePairs(30_000, key, func() int { return 1000 + r.IntN(2000) })
	assert.Zero(t, checkSort(t, spilltest.NewAccount(t, 200*mb), KeepLast, pairs, 50).Runs)
	tight := spilltest.NewAccount(t, 52*mb)
	assert.Positive(t, checkSort(t, tight, KeepAll, pairs, 50).Runs)
	spilltest.RequireWithinLimit(t, tight)
}

func TestSorterTakesEachRoute(t *testing.T) {
	pairs := spilltest.RandomPairs(1, 20_000, 20)
	for _, route := range []struct {
		name                               string
		limit, inMemory, leastRuns, passes int
	}{
		{"one run", 16 * mb, 1, 0, 1},
		{"several runs in memory", 1200 * kb, 2, 0, 1},
		{"many runs on disk", 128 * kb, 0, 15, 2},
		{"two merges", 20 * kb, 0, 60, 3},
		{"four merges", 2 * kb, 0, 1000, 5},
	} {
		t.Run(route.name, func(t *testing.T) {
			c := spilltest.NewAccount(t, route.limit)
			mostFiles := 0
			c.Disk().Watch = func(operation, _ string) error {
				if operation == "create" {
					mostFiles = max(mostFiles, len(spilltest.Files(t, c))+1)
				}
				return nil
			}
			s := NewSorter(context.Background(), c, KeepAll, 2)
			require.NoError(t, feed(s, pairs, 100))
			got, err := drain(s)
			require.NoError(t, err)
			spilltest.RequirePairs(t, plainSort(pairs, KeepAll), got)
			stats := s.Stats()
			if route.leastRuns == 0 {
				assert.Len(t, s.runs, route.inMemory)
				assert.Zero(t, stats.Runs)
				assert.Zero(t, c.Usage().Spilled)
			} else {
				assert.GreaterOrEqual(t, stats.Runs, route.leastRuns)
				assert.Greater(t, c.Usage().Spilled, stats.Bytes*int64(route.passes-2))
			}
			assert.Equal(t, route.passes, stats.Passes)
			assert.EqualValues(t, len(pairs), stats.Records)
			assert.EqualValues(t, len(spilltest.Join(pairs)), stats.Bytes)
			assert.LessOrEqual(t, mostFiles, 3)
			spilltest.RequireWithinLimit(t, c)
			require.NoError(t, s.Close())
		})
	}
}

func TestSorterOrdersKeysBeyondTheReachOfCodes(t *testing.T) {
	for _, keep := range []Keep{KeepAll, KeepFirst, KeepLast} {
		r := spilltest.Seeded(uint64(keep))
		pairs := spilltest.MakePairs(24, func(int) []byte {
			shared := lastWord*codeBytes + []int{-7, -1, 0, 1, 6, 20_000}[r.IntN(6)]
			return append(make([]byte, shared), 1, byte(r.IntN(3)))
		}, func() int { return 0 })
		assert.Greater(t, checkSort(t, spilltest.NewAccount(t, 2*mb), keep, pairs, 1).Runs, 8)
	}
}

func TestSorterTakesLargeRecords(t *testing.T) {
	const limit = 512 * kb
	for seed, largest := range []int{8 * kb, limit / 32, limit/8 - 32, limit / 2, 2 * limit} {
		t.Run(fmt.Sprintf("%d bytes/seed %d", largest, seed), func(t *testing.T) {
			r, c := spilltest.Seeded(uint64(seed)), spilltest.NewAccount(t, limit)
			pairs := spilltest.MakePairs(4*mb/largest*3, func(int) []byte { return word(r, 6) }, func() int {
				return []int{0, r.IntN(100), r.IntN(largest), largest}[r.IntN(4)]
			})
			assert.Positive(t, checkSort(t, c, Keep(seed%3), pairs, 5).Runs)
			if largest <= limit/8 {
				spilltest.RequireWithinLimit(t, c)
			}
		})
	}
}

func TestSorterTakesARecordBeyondAnEntrysOffset(t *testing.T) {
	pairs := spilltest.RandomPairs(1, 9, 3)
	pairs[4].Payload = make([]byte, offsetMask+100)
	checkSort(t, spilltest.NewAccount(t, 160*mb), KeepAll, pairs, 9)
}

// feedFromWorkers adds so many batches, each from whichever worker has the turn.
func feedFromWorkers(t *testing.T, s *Sorter, times int, batch func(i int) ([]byte, int)) {
	var turn sync.Mutex
	var group sync.WaitGroup
	next := 0
	add := func() bool {
		turn.Lock()
		defer turn.Unlock()
		next++
		return next <= times && assert.NoError(t, s.Add(batch(next-1)))
	}
	for range s.workers {
		group.Go(func() {
			for add() {
				assert.NoError(t, s.Work())
			}
		})
	}
	group.Wait()
}

func TestSorterWorksOnManyGoroutines(t *testing.T) {
	for _, limit := range []int{8 * kb, 256 * kb, 10 * mb} {
		t.Run(fmt.Sprintf("limit and seed %d", limit), func(t *testing.T) {
			r, c := spilltest.Seeded(uint64(limit)), spilltest.NewAccount(t, limit)
			pairs := spilltest.MakePairs(20_000, func(int) []byte { return word(r, 9) }, func() int { return limit / (12 * kb) })
			s := NewSorter(context.Background(), c, KeepAll, 7)
			feedFromWorkers(t, s, len(pairs)/50, func(i int) ([]byte, int) { return spilltest.Join(pairs[50*i:][:50]), 50 })
			got, err := drain(s)
			require.NoError(t, err)
			spilltest.RequirePairs(t, plainSort(pairs, KeepAll), got)
			assert.Positive(t, s.Stats().Runs)
			spilltest.RequireWithinLimit(t, c)
			require.NoError(t, s.Close())
		})
	}
}

func TestSorterHoldsBackABufferForEachWriter(t *testing.T) {
	for _, limit := range []int{16 * mb, 60 * mb} {
		c := spilltest.NewAccount(t, limit)
		s := NewSorter(context.Background(), c, KeepAll, 8)
		s.working = 3 // These are sorting, and have yet to take their buffers.
		arenas := 0
		for full, _ := s.layout(limit); s.roomForArenas() > 0; arenas++ {
			c.Overdraw(min(full, s.roomForArenas()))
		}
		assert.GreaterOrEqual(t, c.Free()/spill.BufferSize(c.Limit()), min(arenas, s.workers)-1, "limit %d", limit)
		assert.GreaterOrEqual(t, c.Free()/spill.BufferSize(c.Limit()), s.workers/2+1, "limit %d", limit)
		c.ReleaseAll()
	}
}

func TestSorterLeavesSpillingToWork(t *testing.T) {
	c := spilltest.NewAccount(t, 256*kb)
	s := NewSorter(context.Background(), c, KeepAll, 2)
	runsInAdd := 0
	for some := range slices.Chunk(spilltest.RandomPairs(1, 40_000, 40), 100) {
		before := s.Stats().Runs
		require.NoError(t, s.Add(spilltest.Join(some), len(some)))
		runsInAdd += s.Stats().Runs - before
		require.NoError(t, s.Work())
	}
	assert.Greater(t, s.Stats().Runs, 20)
	assert.LessOrEqual(t, runsInAdd, 2, "no other worker can add while Add writes")
	require.NoError(t, s.Close())
}

func TestSorterIsReusedAfterReset(t *testing.T) {
	r, c := spilltest.Seeded(1), spilltest.NewAccount(t, 32*kb)
	s := NewSorter(context.Background(), c, KeepAll, 2)
	for round := range 2000 {
		n := r.IntN(4)
		if round%50 == 7 {
			n = r.IntN(2000)
		}
		pairs := spilltest.RandomPairs(uint64(round), n, 10)
		require.NoError(t, feed(s, pairs, 64))
		if round%7 != 0 { // The others are abandoned.
			got, err := drain(s)
			require.NoError(t, err)
			spilltest.RequirePairs(t, plainSort(pairs, KeepAll), got)
		}
		require.NoError(t, s.Reset())
	}
	assert.Positive(t, s.Stats().Runs)
	assert.Empty(t, spilltest.Files(t, c))
	spilltest.RequireWithinLimit(t, c)
	require.NoError(t, s.Close())
}

func TestTinySortsTakeLittle(t *testing.T) {
	c := spilltest.NewAccount(t, 16*mb)
	s := NewSorter(context.Background(), c, KeepAll, 2)
	record := kv.Append(nil, []byte("key"), []byte("payload"))
	allocations := testing.AllocsPerRun(1000, func() {
		require.NoError(t, s.Add(record, 1))
		m, err := s.Sorted()
		if err != nil || !m.Next() || string(m.Payload()) != "payload" || m.Next() {
			t.Fatal("the record did not come back alone")
		}
		require.NoError(t, s.Reset())
	})
	assert.LessOrEqual(t, allocations, 2.0)
	assert.EqualValues(t, firstArena, c.Usage().Peak)
	require.NoError(t, s.Close())
}

func TestNeededAvoidsTheSpill(t *testing.T) {
	for _, load := range []struct{ bytes, record, workers int }{
		{17 * mb, 100, 1}, {17 * mb, 100, 16}, {40 * mb, 1000, 4}, {24 * mb, 700 * kb, 32}, {18 * mb, 1700 * kb, 2},
	} {
		t.Run(fmt.Sprint(load), func(t *testing.T) {
			pairs := spilltest.RandomPairs(1, max(64*kb/load.record, 1), load.record)
			records := spilltest.Join(pairs)
			// Any spill fails at once, which keeps the trials short.
			fitsIn := func(limit int) bool {
				account := spilltest.NewAccount(t, limit)
				account.Disk().Watch = func(string, string) error { return errors.New("no spill") }
				s := NewSorter(context.Background(), account, KeepAll, load.workers)
				fits := true
				for i := 0; fits && i < load.bytes/len(records); i++ {
					fits = s.Add(records, len(pairs)) == nil
				}
				require.NoError(t, s.Close())
				return fits
			}
			small := spilltest.NewAccount(t, 16*mb)
			s := NewSorter(context.Background(), small, KeepAll, load.workers)
			for range load.bytes / len(records) {
				require.NoError(t, s.Add(records, len(pairs)))
			}
			_, err := s.Sorted()
			require.NoError(t, errors.Join(err, s.Close()))
			require.Positive(t, s.Stats().Runs)
			needed := int(small.Usage().Needed)
			assert.True(t, fitsIn(needed), "%d spills", needed)
			assert.False(t, fitsIn(needed*2/3), "%d is far too much", needed)
		})
	}
}

func TestSorterStopsWhenCancelled(t *testing.T) {
	for _, operation := range []string{"write", "read"} {
		ctx, cancel := context.WithCancel(context.Background())
		c := spilltest.NewAccount(t, 4*kb)
		c.Disk().Watch = func(seen, _ string) error {
			if seen == operation {
				cancel()
			}
			return nil
		}
		s := NewSorter(ctx, c, KeepAll, 2)
		err := feed(s, spilltest.RandomPairs(1, 3000, 10), 100)
		if operation == "read" {
			require.NoError(t, err)
			_, err = s.Sorted()
		}
		require.ErrorIs(t, err, context.Canceled)
		require.NoError(t, s.Close())
		assert.Empty(t, spilltest.Files(t, c))
		cancel()
	}
}

func TestASortInMemoryStopsWithinAnArenaOfBeingCancelled(t *testing.T) {
	pairs := spilltest.RandomPairs(1, 64, kb)
	records := spilltest.Join(pairs)
	for _, goesOnAdding := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		s := NewSorter(ctx, spilltest.NewAccount(t, 256*mb), KeepAll, 1)
		for range 2 * longestRun / len(records) {
			require.NoError(t, s.Add(records, len(pairs)))
		}
		cancel()
		var err error
		if !goesOnAdding {
			_, err = s.Sorted()
		}
		for added := 0; goesOnAdding && err == nil && added <= longestRun; added += len(records) {
			err = s.Add(records, len(pairs))
		}
		require.ErrorIs(t, err, context.Canceled)
		assert.Empty(t, s.resident, "arenas were sorted")
		require.NoError(t, s.Close())
	}
}

func TestMergeEndsSoonAfterItIsCancelled(t *testing.T) {
	for _, limit := range []int{256 << 10, 16 << 20} {
		ctx, cancel := context.WithCancel(t.Context())
		s := NewSorter(ctx, spilltest.NewAccount(t, limit), KeepAll, 1)
		require.NoError(t, feed(s, spilltest.RandomPairs(1, 20_000, 20), 100))
		sorted, err := s.Sorted()
		require.NoError(t, err)
		cancel()
		pairs, err := spilltest.ReadAll(sorted)
		require.ErrorIs(t, err, context.Canceled)
		require.Less(t, len(pairs), 5000)
		require.NoError(t, s.Close())
	}
}

func TestSorterSurvivesFailingDisks(t *testing.T) {
	for name, keep := range map[string]Keep{"all": KeepAll, "first": KeepFirst, "last": KeepLast} {
		t.Run(name, func(t *testing.T) {
			spilltest.CheckFaults(t, func(c *budget.Account, pairs []spilltest.Pair) (got []spilltest.Pair, err error) {
				s := NewSorter(context.Background(), c, keep, 2)
				if err = feed(s, pairs, 10); err == nil {
					got, err = drain(s)
				}
				return got, errors.Join(err, s.Close())
			})
		})
	}
}
