// Package cache is the engine's memory and its way out to disk: a budget, work
// directories, an external sort, and a queue, spool and page store that spill.
// It sees bytes, never types. Programs that run mappings need only packages
// mapping and session.
//
// The rule is reserve, then allocate. A refused reservation changes nothing and
// is an ordinary answer, which leads to a spill. The one exception is a single
// record, or the two buffers of the narrowest merge, that is larger than what is
// left: it overdraws the cache, and shows in its peak.
package cache

import (
	"cmp"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Cache is an account of memory, with a place to spill. Caches form a tree, in
// which a reservation counts against every ancestor. It is safe for concurrent use.
type Cache struct {
	parent *Cache
	tree   *sync.Mutex // guards the balances of every cache in the tree
	disk   *Disk

	limit, used, peak int64
	recentPeak        int64
	// Were the limit wanted, all that spilled would have stayed in memory. Were it
	// enough, which may be 0 for unknown, the owner would have gone another way and not spilled.
	wanted, enough int64
	spilled        atomic.Int64
}

// NewBudget returns the root of a tree of caches.
func NewBudget(limit int64) *Cache { return &Cache{tree: new(sync.Mutex), limit: limit} }

// Open returns a cache of at most limit bytes inside c, which spills to disk.
func (c *Cache) Open(limit int64, disk *Disk) *Cache {
	return &Cache{parent: c, tree: c.tree, disk: disk, limit: limit}
}

// Part returns a cache inside c that may take so many sixteenths of it.
func (c *Cache) Part(sixteenths int) *Cache {
	part := c.Open(0, c.disk)
	part.Resize(sixteenths)
	return part
}

// Resize changes a Part's share of its parent.
func (c *Cache) Resize(sixteenths int) {
	c.tree.Lock()
	defer c.tree.Unlock()
	c.limit = c.parent.limit / 16 * int64(sixteenths)
}

// Usage is a cache's balance and history, its parts included.
type Usage struct {
	Limit, Used, Peak int64
	// Spilled counts every byte written to disk.
	Spilled int64
	// Needed is a limit under which nothing would have spilled, or 0.
	Needed int64
}

// Usage returns the cache's figures as they stand.
func (c *Cache) Usage() Usage {
	c.tree.Lock()
	defer c.tree.Unlock()
	needed := min(c.wanted, cmp.Or(c.enough, c.wanted))
	return Usage{Limit: c.limit, Used: c.used, Peak: c.peak, Spilled: c.spilled.Load(), Needed: needed}
}

// RecentPeak returns the most that was used since the last call.
func (c *Cache) RecentPeak() int64 {
	c.tree.Lock()
	defer c.tree.Unlock()
	peak := c.recentPeak
	c.recentPeak = c.used
	return peak
}

// want records that something spilled which a limit of n would have held.
func (c *Cache) want(n int) { c.estimate(n, func(a *Cache) *int64 { return &a.wanted }) }

// WouldSuffice records that, with a limit of n, the owner would have had no need
// of what it fell back on, here or in a sibling.
func (c *Cache) WouldSuffice(n int) { c.estimate(n, func(a *Cache) *int64 { return &a.enough }) }

// estimate raises a figure of the cache, and in proportion that of each ancestor.
func (c *Cache) estimate(n int, figure func(*Cache) *int64) {
	c.tree.Lock()
	defer c.tree.Unlock()
	for a := c; a != nil; a = a.parent {
		*figure(a) = max(*figure(a), int64(float64(n)*float64(a.limit)/float64(max(c.limit, 1))))
	}
}

func (c *Cache) size() int { return int(c.Usage().Limit) }

// free returns what the cache's own limit leaves.
func (c *Cache) free() int {
	usage := c.Usage()
	return int(usage.Limit - usage.Used)
}

// Reserve claims n bytes, or reports that they are not to be had.
func (c *Cache) Reserve(n int) bool {
	c.tree.Lock()
	defer c.tree.Unlock()
	for a := c; a != nil; a = a.parent {
		if a.used+int64(n) > a.limit {
			return false
		}
	}
	c.add(int64(n))
	return true
}

// Overdraw claims n bytes without which no progress can be made.
func (c *Cache) Overdraw(n int) {
	c.tree.Lock()
	defer c.tree.Unlock()
	c.add(int64(n))
}

// Release gives n bytes back.
func (c *Cache) Release(n int) { c.Overdraw(-n) }

// ReleaseAll gives back everything, for an owner that drops all it built here.
func (c *Cache) ReleaseAll() {
	c.tree.Lock()
	defer c.tree.Unlock()
	c.add(-c.used)
}

func (c *Cache) add(n int64) {
	for a := c; a != nil; a = a.parent {
		a.used += n
		a.peak, a.recentPeak = max(a.peak, a.used), max(a.recentPeak, a.used)
	}
}

// Grow makes room in *s for n elements in all, charged to c, or reports that c
// cannot give it.
func Grow[E any](c *Cache, s *[]E, n int) bool {
	if n <= cap(*s) {
		return true
	}
	var element E
	size, capacity := int(unsafe.Sizeof(element)), max(n, cap(*s)+cap(*s)/2)
	if !c.Reserve(capacity * size) {
		return false
	}
	old := *s
	*s = append(make([]E, 0, capacity), old...)
	c.Release(cap(old) * size)
	return true
}

// buffer allocates n bytes that the caller cannot do without.
func (c *Cache) buffer(n int) []byte {
	c.Overdraw(n)
	return make([]byte, 0, n)
}

// ioSize is the size of the buffer through which this cache writes to disk.
func (c *Cache) ioSize() int { return ioSizeFor(c.size()) }

func ioSizeFor(cacheSize int) int { return min(max(cacheSize/64, 256), 256<<10) }
