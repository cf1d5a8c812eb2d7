package column

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// story lists a batch's rows and commits in the order they happen.
func story(t *testing.T, b *Batch) (events []string) {
	require.NoError(t, b.Transactions(func(start, end int, commit bool) error {
		for i := start; i < end; i++ {
			events = append(events, Describe(b.Columns, i))
		}
		if commit {
			events = append(events, "commit")
		}
		return nil
	}))
	return events
}

func TestFilterAndWindowKeepCommitsInPlace(t *testing.T) {
	var filtered, window Batch
	for seed := range uint64(200) {
		r := seeded(seed)
		b := &Batch{Rows: r.IntN(8)}
		for _, kind := range []Type{Of(String), Of(Bigint), Of(Double), Of(Datetime)} {
			b.Columns = append(b.Columns, randomVector(r, kind, b.Rows))
		}
		var all, kept []string
		var rows []int32
		for i := 0; i <= b.Rows; i++ {
			for r.IntN(3) == 0 {
				b.Commits, all, kept = append(b.Commits, i), append(all, "commit"), append(kept, "commit")
			}
			if i == b.Rows {
				break
			}
			all = append(all, Describe(b.Columns, i))
			if r.IntN(2) == 0 {
				rows, kept = append(rows, int32(i)), append(kept, all[len(all)-1])
			}
		}
		require.Equal(t, all, story(t, b), "seed %d", seed)
		filtered.Filter(b, rows)
		require.Equal(t, kept, story(t, &filtered), "seed %d", seed)
		require.Equal(t, kept == nil, filtered.IsEmpty(), "seed %d", seed)

		cut := r.IntN(b.Rows + 1)
		later := window.Window(b, 0, cut, b.Commits)
		first := story(t, &window)
		require.Empty(t, window.Window(b, cut, b.Rows, later), "seed %d", seed)
		require.Equal(t, all, append(first, story(t, &window)...), "seed %d", seed)
	}
}

func TestTransactionsStopAtAnError(t *testing.T) {
	stop, visits := errors.New("stop"), 0
	err := (&Batch{Rows: 3, Commits: []int{1, 2}}).Transactions(func(int, int, bool) error { visits++; return stop })
	assert.Equal(t, stop, err)
	assert.Equal(t, 1, visits)
}

func TestGatherGivesNullForANegativeRow(t *testing.T) {
	var v Vector
	v.Gather(textVector("a", "b"), []int32{1, -1, 0})
	assert.Equal(t, []bool{false, true, false}, v.Nulls)
	assert.Equal(t, []string{"b", "", "a"}, v.Strings)
}

func TestArenaStringsLastUntilReset(t *testing.T) {
	r := seeded(1)
	var arena Arena
	for range 3 {
		var want, got []string
		for i := range 500 {
			text := strings.Repeat(string(rune('a'+i%26)), r.IntN(oneOf(r, 1, 10, 10, 1000, 2*arenaChunk)))
			want = append(want, text)
			got = append(got, arena.Keep(append(oneOf(r, nil, arena.Buffer()), text...)))
		}
		require.True(t, assert.ObjectsAreEqual(want, got))
		assert.Equal(t, len(strings.Join(want, "")), arena.Size())
		arena.Reset()
	}
}
