package match

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
)

// A treeFinder searches a finished tree, beside any number of others.
type treeFinder struct {
	*tree
	probe *probe
	// waiting is a heap of the pages that may hold a match, lowest priority first.
	waiting []candidate
	// read keeps the page last read on each level.
	read      []readPage
	pagesRead int
}

// A candidate is a page none of whose remaining matches has a lower priority.
type candidate struct {
	priority uint64
	page     spill.Page
	level    int
}

type readPage struct {
	page            spill.Page
	content, buffer []byte
}

func (f *treeFinder) seek(p *probe) {
	f.probe, f.waiting = p, f.waiting[:0]
	if !p.cannotMatch && f.height > 0 {
		f.waiting = append(f.waiting, candidate{page: f.root, level: f.height - 1})
	}
}

// advance reads at most so many pages in search of the best match whose priority is
// at least from. If it is done and has no entry, there is none.
func (f *treeFinder) advance(from uint64, pages int) (entry []byte, priority uint64, done bool, err error) {
	for ; pages > 0 && len(f.waiting) > 0; pages-- {
		c := f.pop()
		content, err := f.content(c)
		if err != nil {
			return nil, 0, false, err
		}
		f.pagesRead++
		if c.level > 0 {
			f.openInner(content, c.level)
			continue
		}
		entry, best, second := f.searchLeaf(content, max(c.priority, from))
		if entry != nil && len(f.waiting) > 0 && f.waiting[0].priority < best {
			entry, second = nil, best
		}
		if second != math.MaxUint64 {
			c.priority = second
			f.push(c)
		}
		if entry != nil {
			return entry, best, true, nil
		}
	}
	return nil, 0, len(f.waiting) == 0, nil
}

func (f *treeFinder) content(c candidate) (content []byte, err error) {
	if f.read == nil {
		f.read = make([]readPage, f.height)
	}
	last := &f.read[c.level]
	if last.content == nil || last.page != c.page {
		last.page = c.page
		last.content, err = f.store(c.level).Read(c.page, &last.buffer)
	}
	return last.content, err
}

func (f *treeFinder) openInner(content []byte, level int) {
	for len(content) > 0 {
		var priority, cells, least, greatest []byte
		priority, cells, content = kv.Split(content)
		least, cells = cutCell(cells)
		greatest, cells = cutCell(cells)
		if bytes.Compare(greatest, f.probe.key) < 0 {
			continue
		}
		if bytes.Compare(least, f.probe.key) > 0 {
			return
		}
		possible := true
		for i := 0; possible && i < len(f.Comparisons); i++ {
			least, cells = cutCell(cells)
			greatest, cells = cutCell(cells)
			// No comparison here is plain equality, so if any value meets it, an extreme does.
			possible = f.Comparisons[i].isMet(least, f.probe.operands[i]) || f.Comparisons[i].isMet(greatest, f.probe.operands[i])
		}
		if possible {
			f.push(candidate{binary.BigEndian.Uint64(priority), pageOf(cells), level - 1})
		}
	}
}

// searchLeaf returns the best match whose priority is at least from, with that
// priority and the second best's. Where there is none, those are the highest.
func (f *treeFinder) searchLeaf(content []byte, from uint64) (entry []byte, best, second uint64) {
	for best, second = math.MaxUint64, math.MaxUint64; len(content) > 0; {
		var key, cells, value []byte
		key, cells, content = kv.Split(content)
		priority := binary.BigEndian.Uint64(key)
		value, cells = cutCell(cells)
		matches := priority >= from && priority < second && bytes.Equal(value, f.probe.key)
		for i := 0; matches && i < len(f.Comparisons); i++ {
			value, cells = cutCell(cells)
			matches = f.Comparisons[i].isMet(value, f.probe.operands[i])
		}
		if matches && priority < best {
			best, second = priority, best
			entry, _ = cutCell(cells)
		} else if matches {
			second = priority
		}
	}
	return entry, best, second
}

// push and pop are written out, since container/heap would allocate for each.
func (f *treeFinder) push(c candidate) {
	f.waiting = append(f.waiting, c)
	i := len(f.waiting) - 1
	for ; i > 0 && f.waiting[(i-1)/2].priority > c.priority; i = (i - 1) / 2 {
		f.waiting[i] = f.waiting[(i-1)/2]
	}
	f.waiting[i] = c
}

func (f *treeFinder) pop() candidate {
	heap := f.waiting
	top, last := heap[0], len(heap)-1
	heap[0], f.waiting = heap[last], heap[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].priority < heap[child].priority {
			child++
		}
		if heap[i].priority <= heap[child].priority {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	return top
}
