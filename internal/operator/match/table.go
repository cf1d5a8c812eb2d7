package match

import (
	"sync/atomic"
	"unsafe"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/inmemory"
)

// A table holds the built side in memory: for each key, a chain of entries in
// the order they came.
type table struct {
	account *budget.Account
	policy  Policy
	keys    *inmemory.KeySet
	chains  []chain // by key
	entries *inmemory.List
	links   []link // by entry
	// duplicates counts the entries that came for a key that had one.
	duplicates int64
}

type chain struct {
	first, last int32
	count       int32
	isMatched   atomic.Bool
}

type link struct {
	key  int32 // -1 once the entry is replaced
	next int32 // -1 at the end of the chain
}

func newTable(c *budget.Account, policy Policy) *table {
	return &table{account: c, policy: policy, keys: inmemory.NewKeySet(c), entries: inmemory.NewList(c)}
}

// tableSize returns about the most that a table holds on its way to so many keys and entries.
func tableSize(keyBytes, keys, entryBytes, entries int) int {
	size := inmemory.KeySetSize(keyBytes, keys) + inmemory.Grown(keys)*int(unsafe.Sizeof(chain{})) +
		inmemory.ListSize(entryBytes, entries) + inmemory.Grown(entries)*int(unsafe.Sizeof(link{}))
	// The entries' places are held twice while they grow. Up to one for each key, the keys' own allowance covers that.
	return size + inmemory.ListSize(0, entries-keys)*2/3
}

// add reports false if the cache is full. The table may then only be emptied.
func (t *table) add(key, entry []byte) bool {
	hash := inmemory.Hash(key)
	id := t.keys.Find(key, hash)
	if id < 0 {
		id = int32(len(t.chains))
		if !budget.Grow(t.account, &t.chains, len(t.chains)+1) || !t.keys.Add(key, hash) {
			return false
		}
		t.chains = append(t.chains, chain{first: -1})
		return t.append(id, entry, false)
	}
	added, replaces := t.policy.keeps(entry, t.entries.At(t.chains[id].first), int(t.chains[id].count))
	if (added || replaces) && !t.append(id, entry, replaces) {
		return false
	}
	t.duplicates++
	return true
}

// repeatsKept counts the duplicates that are still in the table.
func (t *table) repeatsKept() (count int) {
	for i := range t.chains {
		count += max(int(t.chains[i].count)-1, 0)
	}
	return count
}

// append ends a key's chain with an entry or, if alone, makes that the whole chain.
func (t *table) append(id int32, entry []byte, alone bool) bool {
	if !budget.Grow(t.account, &t.links, len(t.links)+1) || !t.entries.Add(entry) {
		return false
	}
	c, added := &t.chains[id], int32(len(t.links))
	t.links = append(t.links, link{key: id, next: -1})
	if alone {
		t.links[c.first].key = -1
		c.count = 0
	}
	if c.count == 0 {
		c.first = added
	} else {
		t.links[c.last].next = added
	}
	c.last = added
	c.count++
	return true
}

// A tableScan gives a table's keys and entries in the order they came.
type tableScan struct {
	*table
	unmatchedOnly bool
	at            int32
}

func (t *table) scan(unmatchedOnly bool) *tableScan { return &tableScan{t, unmatchedOnly, -1} }

func (s *tableScan) Next() bool {
	for int(s.at+1) < len(s.links) {
		s.at++
		if key := s.links[s.at].key; key >= 0 && (!s.unmatchedOnly || !s.chains[key].isMatched.Load()) {
			return true
		}
	}
	return false
}

func (s *tableScan) Key() []byte     { return s.keys.Key(s.links[s.at].key) }
func (s *tableScan) Payload() []byte { return s.entries.At(s.at) }
func (*tableScan) Err() error        { return nil }

// A tableFinder searches a finished table, beside any number of others.
type tableFinder struct {
	*table
	marks bool
	at    int32
}

func (f *tableFinder) seek(p *probe) error {
	f.at = -1
	if p.cannotMatch {
		return nil
	}
	if id := f.keys.Find(p.key, p.hash); id >= 0 {
		c := &f.chains[id]
		f.at = c.first
		if f.marks && !c.isMatched.Load() {
			c.isMatched.Store(true)
		}
	}
	return nil
}

func (f *tableFinder) next() ([]byte, error) {
	if f.at < 0 {
		return nil, nil
	}
	entry := f.entries.At(f.at)
	f.at = f.links[f.at].next
	return entry, nil
}

// warmAhead is how many searches warm prepares for.
const warmAhead = 128

// warm brings in what the next searches will read. Each step is taken for all of them
// before the next, so that their cache misses overlap. The result exists to keep the reads.
//
//go:noinline
func (f *tableFinder) warm(hashes []uint64) (sum int32) {
	hashes = hashes[:min(len(hashes), warmAhead)]
	f.keys.Warm(hashes)
	var room [warmAhead]int32
	found := room[:0]
	for _, hash := range hashes {
		if id := f.keys.Guess(hash); id >= 0 {
			found = append(found, id)
		}
	}
	for i, id := range found {
		found[i] = f.chains[id].first
	}
	for _, entry := range found {
		sum += f.links[entry].next
	}
	f.entries.Warm(found)
	return sum
}

// isLarge reports a table that the processor's nearest caches cannot be expected to hold.
func (t *table) isLarge() bool { return len(t.links) > 4096 }
