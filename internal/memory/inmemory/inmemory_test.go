package inmemory

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
)

func randomBytes(r *rand.Rand, most int) []byte {
	data := make([]byte, r.IntN(most))
	for i := range data {
		data[i] = "ab\x00"[r.IntN(3)]
	}
	return data
}

func TestListKeepsWhatItAccepted(t *testing.T) {
	r, c := rand.New(rand.NewPCG(1, 0)), budget.New(256<<10)
	l := NewList(c)
	var want []string
	for range 1000 {
		if item := randomBytes(r, 1000); l.Add(item) {
			want = append(want, string(item))
		}
	}
	require.Equal(t, len(want), l.Len())
	assert.InDelta(t, 500, l.Len(), 200)
	for i, item := range want {
		require.Equal(t, item, string(l.At(int32(i))))
	}
	assert.LessOrEqual(t, c.Usage().Peak, c.Usage().Limit)
}

func TestKeySetAgreesWithAMap(t *testing.T) {
	for name, hash := range map[string]func([]byte) uint64{
		"real hash":         Hash,
		"long keys collide": func(key []byte) uint64 { return Hash(key[:min(len(key), 8)]) },
	} {
		for _, limit := range []int64{0, 8 << 10, 16 << 20} {
			t.Run(fmt.Sprintf("%s/limit and seed %d", name, limit), func(t *testing.T) {
				r, c := rand.New(rand.NewPCG(uint64(limit), 0)), budget.New(limit)
				s, want, refused := NewKeySet(c), map[string]int32{}, false
				for range 10_000 {
					key := randomBytes(r, 14) // Prefixes, and the empty key, are told apart too.
					id, known := want[string(key)]
					if !known {
						id = -1
					}
					s.Warm([]uint64{hash(key)})
					require.Equal(t, id, s.Find(key, hash(key)))
					switch {
					case known:
						require.Equal(t, string(key), string(s.Key(id)))
					case s.Add(key, hash(key)):
						want[string(key)] = int32(len(want))
					default:
						refused = true
					}
				}
				assert.Equal(t, len(want), s.Len())
				assert.Equal(t, limit < 1<<20, refused)
				assert.LessOrEqual(t, c.Usage().Peak, limit)
			})
		}
	}
}
