package inmemory

import (
	"math"
	"unsafe"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/spill"
)

// List numbers byte strings from 0 as they are added, in memory only. Its owner
// frees it with ReleaseAll on its cache.
type List struct {
	account *budget.Account
	chunks  [][]byte
	places  []place
}

type place struct{ chunk, start, end uint32 }

// NewList returns an empty list charged to c.
func NewList(c *budget.Account) *List { return &List{account: c} }

// Len returns how many items there are.
func (l *List) Len() int { return len(l.places) }

// Add appends a copy of item, or reports that the cache is full.
func (l *List) Add(item []byte) bool {
	if len(l.places) == math.MaxInt32 || !budget.Grow(l.account, &l.places, len(l.places)+1) {
		return false
	}
	last := len(l.chunks) - 1
	if last < 0 || len(l.chunks[last])+len(item) > cap(l.chunks[last]) {
		size := max(len(item), min(256<<min(last+1, 16), spill.BufferSize(l.account.Limit())))
		if !l.account.Reserve(size) {
			return false
		}
		l.chunks = append(l.chunks, make([]byte, 0, size))
		last++
	}
	start := len(l.chunks[last])
	l.chunks[last] = append(l.chunks[last], item...)
	l.places = append(l.places, place{uint32(last), uint32(start), uint32(start + len(item))})
	return true
}

// At returns item i.
func (l *List) At(i int32) []byte {
	p := l.places[i]
	return l.chunks[p.chunk][p.start:p.end]
}

// Warm reads the place of each listed item, and then its two ends, so that their cache
// misses overlap. The result keeps the compiler from dropping the reads.
//
//go:noinline
func (l *List) Warm(items []int32) (sum uint32) {
	for _, i := range items {
		sum += l.places[i].end
	}
	for _, i := range items {
		if p := l.places[i]; p.end > p.start {
			sum += uint32(l.chunks[p.chunk][p.start] + l.chunks[p.chunk][p.end-1])
		}
	}
	return sum
}

// ListSize returns about the most that a List holds on its way to count items of that many bytes in all.
func ListSize(bytes, count int) int {
	return Grown(count)*int(unsafe.Sizeof(place{})) + bytes + bytes/16
}

// Grown returns the capacity that budget.Grow leaves for n elements that came one by
// one. While it last grew, it held two thirds of that besides.
func Grown(n int) (capacity int) {
	for capacity < n {
		capacity += max(capacity/2, 1)
	}
	return capacity
}
