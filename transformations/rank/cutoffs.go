package rank

import (
	"bytes"
	"container/heap"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/inmemory"
)

// cutoffs keeps the best keys so far of each group, so that a row which can no
// longer be among the first need not be sorted. When its cache is full it only
// lets more rows through.
type cutoffs struct {
	account   *budget.Account
	count     int
	keepsTies bool
	groups    *inmemory.KeySet
	best      []worstFirst // for each of groups
	isFull    bool
}

// keyCost is charged for each key beside its bytes: a slice header, and room for a heap to double.
const keyCost = 64

func newCutoffs(c *budget.Account, count int, keepsTies bool) *cutoffs {
	return &cutoffs{account: c, count: count, keepsTies: keepsTies, groups: inmemory.NewKeySet(c)}
}

// admits reports whether a row may be among the first of its group. Rows come in order.
func (c *cutoffs) admits(group, key []byte) bool {
	best := c.bestOf(group)
	if best == nil {
		return true
	}
	if len(*best) < c.count {
		if c.reserve(len(key) + keyCost) {
			heap.Push(best, bytes.Clone(key))
		}
		return true
	}
	worst := &(*best)[0]
	order := bytes.Compare(key, *worst)
	if order < 0 && (len(key) <= cap(*worst) || c.reserve(2*len(key)-cap(*worst))) {
		*worst = append((*worst)[:0], key...)
		heap.Fix(best, 0)
	}
	return order < 0 || order == 0 && c.keepsTies
}

func (c *cutoffs) bestOf(group []byte) *worstFirst {
	hash := inmemory.Hash(group)
	if id := c.groups.Find(group, hash); id >= 0 {
		return &c.best[id]
	}
	c.isFull = c.isFull || !budget.Grow(c.account, &c.best, len(c.best)+1) || !c.groups.Add(group, hash)
	if c.isFull {
		return nil
	}
	c.best = append(c.best, nil)
	return &c.best[len(c.best)-1]
}

func (c *cutoffs) reserve(bytes int) bool {
	c.isFull = c.isFull || !c.account.Reserve(bytes)
	return !c.isFull
}

// worstFirst is a heap of keys.
type worstFirst [][]byte

func (h *worstFirst) Len() int           { return len(*h) }
func (h *worstFirst) Less(i, j int) bool { return bytes.Compare((*h)[i], (*h)[j]) > 0 }
func (h *worstFirst) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *worstFirst) Push(key any)       { *h = append(*h, key.([]byte)) }

func (h *worstFirst) Pop() (key any) {
	key, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return key
}
