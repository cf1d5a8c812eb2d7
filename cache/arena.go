package cache

import (
	"bytes"
	"unsafe"

	"github.com/riffle/riffle/internal/memory/kv"
)

// An entry stands for one record while an arena is sorted: five bytes of its key
// above its offset. Offsets grow with arrival, so sorting entries as plain
// integers is stable.
const (
	offsetBits = 24
	offsetMask = 1<<offsetBits - 1
	entryBytes = (64 - offsetBits) / 8
	// entryCost is a record's entry and its twin in the radix sort's scratch.
	entryCost = 16
	// dropped replaces the entry of a duplicate.
	dropped = ^uint64(0)
	// arenaSlack is left after the records, for reads that run past one.
	arenaSlack = 128
)

// An arena is one pointer-free allocation. Records fill it from the front, and
// leave room at the back for their entries.
type arena struct {
	words   []uint64
	records []byte
	count   int
	// order lists the records' entries once the arena is sorted.
	order []uint64
}

func newArena(size int) *arena {
	words := make([]uint64, size/8)
	return &arena{words: words, records: unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))[:0]}
}

// arenaSizeFor returns the size of an arena that holds count records of that many bytes.
func arenaSizeFor(bytes, count int) int { return (bytes + count*entryCost + arenaSlack + 7) &^ 7 }

func (a *arena) size() int { return 8 * len(a.words) }

func (a *arena) reset() { a.records, a.count, a.order = a.records[:0], 0, nil }

// add takes as many of the count records as fit, and returns the others.
func (a *arena) add(records []byte, count int) (rest []byte, left int) {
	end, taken := len(records), count
	room := a.size() - arenaSizeFor(len(a.records), a.count)
	if end+count*entryCost > room || len(a.records)+end > offsetMask {
		for end, taken = 0, 0; taken < count && len(a.records)+end < offsetMask; taken++ {
			_, _, size := kv.Measure(records[end:])
			if end+size+(taken+1)*entryCost > room {
				break
			}
			end += size
		}
	}
	a.records = append(a.records, records[:end]...)
	a.count += taken
	return records[end:], count - taken
}

func (a *arena) record(entry uint64) []byte {
	record := a.records[entry&offsetMask:]
	_, _, end := kv.Measure(record)
	return record[:end]
}

func (a *arena) key(entry uint64) []byte {
	record := a.records[entry&offsetMask:]
	start, end, _ := kv.Measure(record)
	return record[start:end]
}

// warmAhead is how many records warm brings in at once.
const warmAhead = 32

// warm reads a little of each record, so that their cache misses overlap rather
// than follow each other. The result keeps the compiler from dropping the reads.
//
//go:noinline
func (a *arena) warm(entries []uint64) (sum byte) { //nolint:unparam // The result exists to keep the reads.
	all := a.records[:cap(a.records)]
	for _, entry := range entries[:min(len(entries), warmAhead)] {
		at := entry & offsetMask
		sum += all[at] + all[at+64] + all[at+arenaSlack-16]
	}
	return sum
}

// copyInOrder fills a, which is as large, with the records of a sorted arena in their
// order. A merge of many arenas then reads each from end to end, not all over.
func (a *arena) copyInOrder(from *arena) {
	a.count = len(from.order)
	a.order = a.words[len(a.words)-a.count:]
	records := a.records
	for i, entry := range from.order {
		if i%warmAhead == 0 {
			from.warm(from.order[i:])
		}
		a.order[i] = uint64(len(records))
		records = append(records, from.record(entry)...)
	}
	a.records = records
}

// sort fills order, leaving out the duplicates that keep does not want.
func (a *arena) sort(keep Keep) (wasInOrder bool) {
	tail := a.words[len(a.words)-2*a.count:]
	scratch, entries := tail[:a.count], tail[a.count:]
	// What the first few keys share, all usually do.
	depth, _ := a.load(entries[:min(len(entries), 32)], 0)
	shared, wasInOrder := a.load(entries, depth)
	if shared < depth {
		a.load(entries, shared)
	}
	if !wasInOrder || keep != KeepAll {
		a.sortFrom(entries, scratch, min(shared, depth), keep)
	}
	if keep != KeepAll {
		kept := entries[:0]
		for _, entry := range entries {
			if entry != dropped {
				kept = append(kept, entry)
			}
		}
		entries = kept
	}
	a.order = entries
	return wasInOrder
}

// load gives the first records their entries, with the key bytes from depth on. It returns how
// many bytes their keys share; if that is less than depth, the entries are of no use.
func (a *arena) load(entries []uint64, depth int) (shared int, areInOrder bool) {
	if len(entries) == 0 {
		return 0, true
	}
	areInOrder = true
	common, offset := a.key(0), 0
	var previous []byte
	for i := range entries {
		record := a.records[offset:]
		start, keyEnd, end := kv.Measure(record)
		key := record[start:keyEnd]
		if areInOrder {
			areInOrder = bytes.Compare(previous, key) <= 0
			previous = key
		}
		common = common[:kv.SharedPrefix(common, key, 0)]
		if len(common) >= depth {
			entries[i] = kv.QuickWord(key, depth)&^offsetMask | uint64(offset)
		}
		offset += end
	}
	return len(common), areInOrder
}

// sortFrom orders entries whose keys agree before depth, and which hold the key
// bytes from there. Each group that still ties is sorted on the next five bytes.
func (a *arena) sortFrom(entries, scratch []uint64, depth int, keep Keep) {
	radixSort(entries, scratch)
	depth += entryBytes
	for start, end := 0, 0; start < len(entries); start = end {
		for end = start + 1; end < len(entries) && entries[end]^entries[start] <= offsetMask; {
			end++
		}
		if end-start == 1 {
			continue
		}
		ties := entries[start:end]
		if next, differ := a.reload(ties, depth); differ {
			a.sortFrom(ties, scratch[start:end], next, keep)
		} else {
			keep.drop(ties)
		}
	}
}

// reload puts into entries the key bytes from depth on, or from further on when
// all share those, and returns from where. It reports false if the keys are equal.
func (a *arena) reload(entries []uint64, depth int) (int, bool) {
	first := a.key(entries[0])
	if len(first) <= depth {
		return 0, false // No key is a prefix of another, so they all end here.
	}
	shared := len(first)
	for i := len(entries) - 1; i > 0 && shared > depth; i-- {
		shared = kv.SharedPrefix(first[:shared], a.key(entries[i]), depth)
	}
	if shared == len(first) {
		return 0, false
	}
	for i, entry := range entries {
		entries[i] = kv.QuickWord(a.key(entry), shared)&^offsetMask | entry&offsetMask
	}
	return shared, true
}

// Keep says which of the records with one key a Sorter gives back.
type Keep uint8

// The choices.
const (
	KeepAll Keep = iota
	KeepFirst
	KeepLast
)

func (k Keep) drop(equal []uint64) {
	if k == KeepAll {
		return
	}
	if k == KeepLast {
		equal[0] = equal[len(equal)-1]
	}
	for i := 1; i < len(equal); i++ {
		equal[i] = dropped
	}
}
