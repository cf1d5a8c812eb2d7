package budget

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReservationsCountAgainstEveryAncestor(t *testing.T) {
	root := New(200)
	first, second := root.Open(160, nil), root.Open(160, nil)
	part := first.Part(4)
	assert.False(t, part.Reserve(41))
	assert.True(t, part.Reserve(40))
	assert.False(t, first.Reserve(121))
	assert.True(t, second.Reserve(150))
	part.Resize(16)
	assert.False(t, part.Reserve(11))
	assert.Equal(t, Usage{Limit: 200, Used: 190, Peak: 190}, root.Usage())
	part.Overdraw(30)
	part.ReleaseAll()
	second.Release(100)
	assert.Equal(t, Usage{Limit: 200, Used: 50, Peak: 220}, root.Usage())
	assert.Equal(t, Usage{Limit: 160, Peak: 70}, first.Usage())
}

func TestGrowChargesTheCapacity(t *testing.T) {
	c := New(8 << 10)
	var got, want []int64
	for i := int64(0); Grow(c, &got, len(got)+1); i++ {
		got, want = append(got, i), append(want, i)
		require.EqualValues(t, 8*cap(got), c.Usage().Used)
	}
	assert.Equal(t, want, got)
	assert.EqualValues(t, 8*cap(got), c.Usage().Used)
	assert.Greater(t, 8*len(got), 3<<10)
	assert.LessOrEqual(t, c.Usage().Peak, c.Usage().Limit)
}
