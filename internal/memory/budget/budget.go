// Package budget keeps the accounts of memory: one for a run, one inside it for each
// node's cache, and parts of those. An account also knows where its owner spills, and how much.
//
// The rule is reserve, then allocate. A refused reservation changes nothing and
// is an ordinary answer, which leads to a spill. What no progress can be made
// without is claimed unasked. Owners leave room for their buffers, so only a single
// record, or the narrowest merge, overdraws an account; that shows in its peak.
package budget

import (
	"cmp"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/riffle/riffle/internal/memory/workdir"
)

// An Account is a limit on memory, with a place to spill. Accounts form a tree, in
// which a reservation counts against every ancestor. It is safe for concurrent use.
type Account struct {
	parent *Account
	tree   *sync.Mutex // guards the balances of every account in the tree
	disk   *workdir.Disk

	limit, used, peak int64
	recentPeak        int64
	// wanted is a limit under which all that spilled would have stayed in memory.
	wanted int64
	// enough is a limit under which the owner would not have fallen back on a method that spills, or 0 if unknown.
	enough  int64
	spilled atomic.Int64
}

// New returns the root of a tree of accounts.
func New(limit int64) *Account { return &Account{tree: new(sync.Mutex), limit: limit} }

// Open returns an account of at most limit bytes inside a, which spills to disk.
func (a *Account) Open(limit int64, disk *workdir.Disk) *Account {
	return &Account{parent: a, tree: a.tree, disk: disk, limit: limit}
}

// Part returns an account inside a that may take so many sixteenths of it.
func (a *Account) Part(sixteenths int) *Account {
	part := a.Open(0, a.disk)
	part.Resize(sixteenths)
	return part
}

// Resize changes a Part's share of its parent.
func (a *Account) Resize(sixteenths int) {
	a.tree.Lock()
	defer a.tree.Unlock()
	a.limit = a.parent.limit / 16 * int64(sixteenths)
}

// Usage is an account's balance and history, its parts included.
type Usage struct {
	Limit, Used, Peak int64
	// Spilled counts every byte written to disk.
	Spilled int64
	// Needed is a limit under which nothing would have spilled, or 0.
	Needed int64
}

// Usage returns the account's figures as they stand.
func (a *Account) Usage() Usage {
	a.tree.Lock()
	defer a.tree.Unlock()
	needed := min(a.wanted, cmp.Or(a.enough, a.wanted))
	return Usage{Limit: a.limit, Used: a.used, Peak: a.peak, Spilled: a.spilled.Load(), Needed: needed}
}

// RecentPeak returns the most that was used since the last call.
func (a *Account) RecentPeak() int64 {
	a.tree.Lock()
	defer a.tree.Unlock()
	peak := a.recentPeak
	a.recentPeak = a.used
	return peak
}

// Want records that something spilled which a limit of n would have held.
func (a *Account) Want(n int) { a.estimate(n, func(of *Account) *int64 { return &of.wanted }) }

// WouldSuffice records that, with a limit of n, the owner would have had no need
// of what it fell back on, here or in a sibling.
func (a *Account) WouldSuffice(n int) { a.estimate(n, func(of *Account) *int64 { return &of.enough }) }

// estimate raises a figure of the account, and in proportion that of each ancestor.
func (a *Account) estimate(n int, figure func(*Account) *int64) {
	a.tree.Lock()
	defer a.tree.Unlock()
	for above := a; above != nil; above = above.parent {
		*figure(above) = max(*figure(above), int64(float64(n)*float64(above.limit)/float64(max(a.limit, 1))))
	}
}

// Limit returns the most that may be reserved here.
func (a *Account) Limit() int { return int(a.Usage().Limit) }

// Free returns what the account's own limit leaves.
func (a *Account) Free() int {
	usage := a.Usage()
	return int(usage.Limit - usage.Used)
}

// Reserve claims n bytes, or reports that they are not to be had.
func (a *Account) Reserve(n int) bool {
	a.tree.Lock()
	defer a.tree.Unlock()
	for above := a; above != nil; above = above.parent {
		if above.used+int64(n) > above.limit {
			return false
		}
	}
	a.add(int64(n))
	return true
}

// Overdraw claims n bytes without which no progress can be made.
func (a *Account) Overdraw(n int) {
	a.tree.Lock()
	defer a.tree.Unlock()
	a.add(int64(n))
}

// Release gives n bytes back.
func (a *Account) Release(n int) { a.Overdraw(-n) }

// ReleaseAll gives back everything, for an owner that drops all it built here.
func (a *Account) ReleaseAll() {
	a.tree.Lock()
	defer a.tree.Unlock()
	a.add(-a.used)
}

func (a *Account) add(n int64) {
	for above := a; above != nil; above = above.parent {
		above.used += n
		above.peak = max(above.peak, above.used)
		above.recentPeak = max(above.recentPeak, above.used)
	}
}

// Grow makes room in *s for n elements in all, charged to the account, or reports that
// it cannot give that much.
func Grow[E any](a *Account, s *[]E, n int) bool {
	if n <= cap(*s) {
		return true
	}
	var element E
	size, capacity := int(unsafe.Sizeof(element)), max(n, cap(*s)+cap(*s)/2)
	if !a.Reserve(capacity * size) {
		return false
	}
	old := *s
	*s = append(make([]E, 0, capacity), old...)
	a.Release(cap(old) * size)
	return true
}

// Buffer allocates n bytes that the caller cannot do without.
func (a *Account) Buffer(n int) []byte {
	a.Overdraw(n)
	return make([]byte, 0, n)
}

// Disk returns where the account's owner spills.
func (a *Account) Disk() *workdir.Disk { return a.disk }

// CountSpill records that n bytes went to disk.
func (a *Account) CountSpill(n int) {
	for above := a; above != nil; above = above.parent {
		above.spilled.Add(int64(n))
	}
}
