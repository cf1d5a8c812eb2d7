package cache

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// underEachLimit runs a test with no memory, too little, and enough.
func underEachLimit(t *testing.T, test func(t *testing.T, r *rand.Rand, c *Cache)) {
	for _, limit := range []int{0, 4 * kb, 64 * kb, 16 * mb} {
		t.Run(fmt.Sprintf("limit and seed %d", limit), func(t *testing.T) {
			c := newCache(t, limit)
			test(t, seeded(uint64(limit)), c)
			assert.Equal(t, limit < mb, c.Usage().Spilled > 0, "spilled")
			assert.Empty(t, spillFiles(t, c))
			if limit >= 64*kb {
				requireWithinLimit(t, c)
			}
		})
	}
}

func randomMessage(r *rand.Rand) []byte {
	return randomBytes(r, 1+r.IntN([]int{4, 200, 200, 6000}[r.IntN(4)]))
}

func TestQueueIsFirstInFirstOut(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r *rand.Rand, c *Cache) {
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
				want = append(want, randomBytes(r, len(message)))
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
	underEachLimit(t, func(t *testing.T, r *rand.Rand, c *Cache) {
		s := NewSpool(c)
		for _, n := range []int{0, 300, 1, 0, 100} {
			var want []pair
			for range 2 {
				for range n {
					p := pair{randomBytes(r, r.IntN(3)), randomMessage(r)[1:]}
					require.NoError(t, s.Add(p.key, p.payload))
					want = append(want, p)
				}
				s.Rewind()
				assert.Equal(t, n > 0, s.Next())
				s.Rewind()
				got, err := readAll(s)
				require.NoError(t, err)
				requirePairs(t, want, got)
			}
			require.NoError(t, s.Reset())
		}
		require.NoError(t, s.Close())
	})
}

func TestPagesAreReadInAnyOrder(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r *rand.Rand, c *Cache) {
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
