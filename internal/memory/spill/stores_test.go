package spill

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/testkit/spilltest"
)

const kb, mb = 1 << 10, 1 << 20

// underEachLimit runs a test with no memory, too little, and enough.
func underEachLimit(t *testing.T, test func(t *testing.T, r *rand.Rand, c *budget.Account)) {
	for _, limit := range []int{0, 4 * kb, 64 * kb, 16 * mb} {
		t.Run(fmt.Sprintf("limit and seed %d", limit), func(t *testing.T) {
			c := spilltest.NewAccount(t, limit)
			test(t, spilltest.Seeded(uint64(limit)), c)
			assert.Equal(t, limit < mb, c.Usage().Spilled > 0, "spilled")
			assert.Empty(t, spilltest.Files(t, c))
			if limit >= 64*kb {
				spilltest.RequireWithinLimit(t, c)
			}
		})
	}
}

func randomMessage(r *rand.Rand) []byte {
	return spilltest.RandomBytes(r, 1+r.IntN([]int{4, 200, 200, 6000}[r.IntN(4)]))
}

func TestQueueIsFirstInFirstOut(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r *rand.Rand, c *budget.Account) {
		q := NewQueue(c)
		var want [][]byte
		var message []byte
		for step := range 3000 {
			require.Equal(t, len(want) == 0, q.IsEmpty())
			if filling := step/300%2 == 0; len(want) == 0 || r.IntN(5) > 0 == filling {
				want = append(want, randomMessage(r))
				require.NoError(t, q.Push(want[len(want)-1]))
				continue
			}
			var err error
			message, err = q.Pop(message)
			require.NoError(t, err)
			if r.IntN(4) == 0 { // A push must not touch the message that is out.
				want = append(want, spilltest.RandomBytes(r, len(message)))
				require.NoError(t, q.Push(want[len(want)-1]))
			}
			require.Equal(t, want[0], message)
			want = want[1:]
		}
		require.NoError(t, q.Close())
		assert.True(t, q.IsEmpty())
	})
}

func TestSpoolIsReadAgainAndAgain(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r *rand.Rand, c *budget.Account) {
		s := NewSpool(c)
		for _, n := range []int{0, 300, 1, 0, 100} {
			var want []spilltest.Pair
			for range 2 {
				for range n {
					p := spilltest.Pair{Key: spilltest.RandomBytes(r, r.IntN(3)), Payload: randomMessage(r)[1:]}
					require.NoError(t, s.Add(p.Key, p.Payload))
					want = append(want, p)
				}
				s.Rewind()
				assert.Equal(t, n > 0, s.Next())
				s.Rewind()
				got, err := spilltest.ReadAll(s)
				require.NoError(t, err)
				spilltest.RequirePairs(t, want, got)
			}
			require.NoError(t, s.Reset())
		}
		require.NoError(t, s.Close())
	})
}

func TestPagesAreReadInAnyOrder(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r *rand.Rand, c *budget.Account) {
		p, want := NewPages(c), map[Page][]byte{}
		for range 400 {
			content := randomMessage(r)
			page, err := p.Add(content)
			require.NoError(t, err)
			want[page] = content
		}
		require.Len(t, want, 400)
		var buffer []byte
		for page, content := range want {
			got, err := p.Read(page, &buffer)
			require.NoError(t, err)
			require.Equal(t, content, got)
		}
		require.NoError(t, p.Close())
	})
}

func queueTrip(c *budget.Account, pairs []spilltest.Pair) (got []spilltest.Pair, err error) {
	q := NewQueue(c)
	for i := 0; i < len(pairs) && err == nil; i++ {
		err = q.Push(spilltest.Join(pairs[i : i+1]))
	}
	for err == nil && !q.IsEmpty() {
		var message []byte
		if message, err = q.Pop(nil); err == nil {
			key, payload, _ := kv.Split(message)
			got = append(got, spilltest.Pair{Key: key, Payload: payload})
		}
	}
	return got, errors.Join(err, q.Close())
}

func spoolTrip(c *budget.Account, pairs []spilltest.Pair) (got []spilltest.Pair, err error) {
	s := NewSpool(c)
	for i := 0; i < len(pairs) && err == nil; i++ {
		err = s.Add(pairs[i].Key, pairs[i].Payload)
	}
	if err == nil {
		s.Rewind()
		got, err = spilltest.ReadAll(s)
	}
	return got, errors.Join(err, s.Close())
}

func pagesTrip(c *budget.Account, pairs []spilltest.Pair) (got []spilltest.Pair, err error) {
	p := NewPages(c)
	places := make([]Page, len(pairs))
	for i := 0; i < len(pairs) && err == nil; i++ {
		places[i], err = p.Add(spilltest.Join(pairs[i : i+1]))
	}
	for i := 0; i < len(pairs) && err == nil; i++ {
		var content []byte
		if content, err = p.Read(places[i], new([]byte)); err == nil {
			key, payload, _ := kv.Split(content)
			got = append(got, spilltest.Pair{Key: key, Payload: payload})
		}
	}
	return got, errors.Join(err, p.Close())
}

func TestStoresSurviveFailingDisks(t *testing.T) {
	for name, trip := range map[string]spilltest.Trip{"queue": queueTrip, "spool": spoolTrip, "pages": pagesTrip} {
		t.Run(name, func(t *testing.T) { spilltest.CheckFaults(t, trip) })
	}
}
