package cache

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReservationsCountAgainstEveryAncestor(t *testing.T) {
	budget := NewBudget(200)
	first, second := budget.Open(160, nil), budget.Open(160, nil)
	part := first.Part(4)
	assert.False(t, part.Reserve(41))
	assert.True(t, part.Reserve(40))
	assert.False(t, first.Reserve(121))
	assert.True(t, second.Reserve(150))
	part.Resize(16)
	assert.False(t, part.Reserve(11))
	assert.Equal(t, Usage{Limit: 200, Used: 190, Peak: 190}, budget.Usage())
	part.Overdraw(30)
	part.ReleaseAll()
	second.Release(100)
	assert.Equal(t, Usage{Limit: 200, Used: 50, Peak: 220}, budget.Usage())
	assert.Equal(t, Usage{Limit: 160, Peak: 70}, first.Usage())
}

func TestGrowChargesTheCapacity(t *testing.T) {
	c := NewBudget(8 * kb)
	var got, want []int64
	for i := int64(0); Grow(c, &got, len(got)+1); i++ {
		got, want = append(got, i), append(want, i)
		require.EqualValues(t, 8*cap(got), c.Usage().Used)
	}
	assert.Equal(t, want, got)
	assert.EqualValues(t, 8*cap(got), c.Usage().Used)
	assert.Greater(t, 8*len(got), 3*kb)
	requireWithinLimit(t, c)
}
