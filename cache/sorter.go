// Package cache is a stable sort of records inside a fixed amount of memory,
// which spills sorted runs to disk and merges them. It sees bytes, never types.
// Programs that run mappings need only packages mapping and session.
package cache

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
)

const (
	// longestRun bounds an arena, so that sorting it stays in the processor's cache.
	longestRun = 8 << 20
	// shortestRun is the least that more workers may cut a run down to.
	shortestRun = 2 << 20
	firstArena  = 16 << 10
)

// Sorter is a stable external sort of records.
//
// Records fill one arena after another, and each full arena is sorted into a
// run. Runs stay in memory until the cache refuses an arena; from then on each
// is written to disk as soon as it is sorted, and its arena is filled again.
// Runs are kept in arrival order, which is all that the merge needs to be stable.
//
// Calls of Add must follow each other, but the sorting and writing that it
// leaves to Work may run on any number of goroutines.
type Sorter struct {
	ctx     context.Context
	account *budget.Account
	keep    Keep
	workers int
	open    *arena
	merger  Merger

	mu       sync.Mutex
	settled  sync.Cond // signalled when a run has been sorted and stored
	runs     []*run
	unsorted []*run // those that wait for Work
	resident []*run // those that are sorted, and in memory
	working  int
	spare    []*arena
	writers  []*spillWriter // the idle ones
	buffered int            // bytes in the buffers of all writers
	tapes    []*tape
	spilling bool
	failure  error
	stats    SortStats
	load     int // bytes that the records since Reset take in arenas
	overhang int // the most that an arena may leave unused: the largest record that did not fit one
}

// A run is sorted records, in an arena or else on disk.
type run struct {
	arena  *arena
	stored spill.Stretch
	tape   *tape
	// first and last begin its least and greatest keys. They are nil unless the records came in order.
	first, last []byte
}

// A tape is deleted when no run is left on it.
type tape struct {
	*spill.Tape
	runs int
}

// A spillWriter is what one goroutine needs to write runs. Sharing a few tapes
// among all runs keeps the sort to a few file handles.
type spillWriter struct {
	tape   *tape
	buffer []byte
}

// SortStats describes all that a Sorter has done.
type SortStats struct {
	Records, Bytes int64
	// Runs counts the runs that were written to disk from memory.
	Runs int
	// Passes is the most times that a record was sorted or merged: 1 in memory.
	Passes int
	// WasInOrder is set if, in every sort, the records came in order.
	WasInOrder bool
}

// NewSorter returns a sorter that takes all of an account, for that many goroutines.
func NewSorter(ctx context.Context, account *budget.Account, keep Keep, workers int) *Sorter {
	s := &Sorter{ctx: ctx, account: account, keep: keep, workers: workers, stats: SortStats{Passes: 1, WasInOrder: true}}
	s.settled.L = &s.mu
	return s
}

// arenas returns how many arenas a cache of that size keeps in use while it
// spills: one to fill, and enough for about half the workers to be sorting.
func (s *Sorter) arenas(size int) int { return max(2, min(s.workers/2+1, size/shortestRun)) }

// layout divides a cache of that size among arenas, and a write buffer for each
// run that may be on its way to disk at one time.
func (s *Sorter) layout(size int) (arenaSize, buffers int) {
	arenas := s.arenas(size)
	buffers = max(arenas, min(s.workers, size/longestRun+1)) * spill.BufferSize(size)
	return max(min((size-buffers)/arenas, longestRun), 8) &^ 7, buffers
}

// Add takes count records that lie end to end.
func (s *Sorter) Add(records []byte, count int) error {
	s.stats.Records += int64(count)
	s.stats.Bytes += int64(len(records))
	s.load += len(records) + count*entryCost
	for count > 0 {
		if s.open != nil {
			records, count = s.open.add(records, count)
			if count == 0 {
				break
			}
		}
		if err := s.makeRoom(records, count); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom leaves an open arena that holds at least the first of the records.
// The first arena starts small and grows, so that a small sort takes little.
func (s *Sorter) makeRoom(records []byte, count int) error {
	full, _ := s.layout(s.account.Limit())
	_, _, first := kv.Measure(records)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasFailed() {
		return s.failure
	}
	if len(s.runs) == 0 && s.growFirst(arenaSizeFor(len(records), count), full) {
		return nil
	}
	s.overhang = max(s.overhang, first+entryCost)
	s.seal()
	var err error
	s.open, err = s.findArena(arenaSizeFor(first, 1), full)
	return err
}

// hasFailed counts a cancelled context as a failure. It is called for each arena that
// is filled or sorted, so a caller that adds many records need not check the context.
func (s *Sorter) hasFailed() bool {
	if s.failure == nil {
		s.failure = s.ctx.Err()
	}
	return s.failure != nil
}

func (s *Sorter) growFirst(extra, full int) bool {
	old := s.open
	if old == nil {
		old = &arena{}
	}
	size := max(firstArena, 4*old.size(), old.size()+extra)
	if size > full/4 {
		size = full
	}
	if size <= old.size() || !s.account.Reserve(size) {
		return false
	}
	s.open = newArena(size)
	s.open.add(old.records, old.count)
	s.account.Release(old.size())
	return true
}

// seal makes the open arena a run, to be sorted by Work.
func (s *Sorter) seal() {
	switch {
	case s.open == nil:
	case s.open.count == 0:
		s.account.Release(s.open.size())
	default:
		r := &run{arena: s.open}
		s.runs = append(s.runs, r)
		s.unsorted = append(s.unsorted, r)
	}
	s.open = nil
}

// findArena returns an empty arena of at least least bytes, spilling if it must.
func (s *Sorter) findArena(least, full int) (*arena, error) {
	for !s.hasFailed() {
		if a := s.takeSpare(max(least, full)); a != nil {
			return a, nil
		}
		size := max(least, full)
		if left := s.roomForArenas(); left < size && !s.spilling && left >= max(least, full/16) {
			size = left // What is left may yet be enough to finish in memory.
		}
		if size <= s.roomForArenas() && s.account.Reserve(size) {
			return newArena(size), nil
		}
		s.spilling = true
		if !s.freeSomething() {
			s.account.Overdraw(least)
			return newArena(least), nil
		}
	}
	return nil, s.failure
}

// roomForArenas holds back the write buffers, because spilling needs memory too.
func (s *Sorter) roomForArenas() int {
	_, buffers := s.layout(s.account.Limit())
	return (s.account.Free() - max(buffers-s.buffered, 0)) &^ 7
}

func (s *Sorter) releaseSpares() { s.takeSpare(0) }

// takeSpare returns a spare arena of that size, and frees those of any other.
func (s *Sorter) takeSpare(size int) *arena {
	for len(s.spare) > 0 {
		a := s.spare[len(s.spare)-1]
		s.spare = slices.Delete(s.spare, len(s.spare)-1, len(s.spare))
		if a.size() == size {
			return a
		}
		s.account.Release(a.size())
	}
	return nil
}

// freeSomething takes one step towards a spare arena, or reports that none is left.
// Runs in memory give up their arenas until enough are in use for Add to fill
// one while Work writes the others.
func (s *Sorter) freeSomething() bool {
	switch last := len(s.resident) - 1; {
	case last >= 0 && len(s.unsorted)+s.working < s.arenas(s.account.Limit()):
		r := s.resident[last]
		s.resident = slices.Delete(s.resident, last, last+1)
		s.spill(r)
	case len(s.unsorted) > 0:
		s.workOnce()
	case s.working > 0:
		s.settled.Wait()
	default:
		return false
	}
	return true
}

// Work sorts the runs that Add has sealed, and writes them if the sort has spilled.
func (s *Sorter) Work() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.unsorted) > 0 && !s.hasFailed() {
		s.workOnce()
	}
	return s.failure
}

func (s *Sorter) workOnce() {
	r := s.unsorted[0]
	s.unsorted = slices.Delete(s.unsorted, 0, 1)
	var wasInOrder bool
	s.unlocked(func() { wasInOrder = r.arena.sort(s.keep) })
	s.stats.WasInOrder = s.stats.WasInOrder && wasInOrder
	if s.stats.WasInOrder {
		order := r.arena.order
		r.first, r.last = keyStart(r.arena.key(order[0])), keyStart(r.arena.key(order[len(order)-1]))
	}
	if !s.spilling && !wasInOrder && len(s.runs) > 1 {
		s.reorder(r)
	}
	if s.spilling {
		s.spill(r)
	} else {
		s.resident = append(s.resident, r)
	}
}

// reorder copies a sorted run's records, in order, to a new arena, if memory is ample.
// The old arena, which is in the processor's cache, is the next to be filled.
func (s *Sorter) reorder(r *run) {
	size := r.arena.size()
	if s.roomForArenas() < (s.workers+2)*size || !s.account.Reserve(size) {
		return
	}
	filled := r.arena
	s.unlocked(func() {
		r.arena = newArena(size)
		r.arena.copyInOrder(filled)
	})
	r.first, r.last = nil, nil
	filled.reset()
	s.spare = append(s.spare, filled)
}

// keyStart returns enough of a key to tell, for the log, whether two runs overlap.
func keyStart(key []byte) []byte { return key[:min(len(key), 512)] }

// unlocked does long work without the lock, counted in working.
func (s *Sorter) unlocked(work func()) {
	s.working++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.working--
		s.settled.Broadcast()
	}()
	work()
}

// spill moves a sorted run from its arena to disk.
func (s *Sorter) spill(r *run) {
	a := r.arena
	s.store(r, func(w *spill.Writer) error {
		for i, entry := range a.order {
			if i%warmAhead == 0 {
				a.warm(a.order[i:])
			}
			if err := w.Add(a.record(entry)); err != nil {
				return err
			}
		}
		return nil
	})
	r.first, r.last = bytes.Clone(r.first), bytes.Clone(r.last)
	a.reset()
	r.arena = nil
	s.spare = append(s.spare, a)
	s.stats.Runs++
}

// store writes a run to disk through an idle writer.
func (s *Sorter) store(r *run, fill func(*spill.Writer) error) {
	if len(s.writers) == 0 {
		s.writers = append(s.writers, &spillWriter{buffer: s.account.Buffer(spill.BufferSize(s.account.Limit()))})
		s.buffered += cap(s.writers[0].buffer)
	}
	w := s.writers[len(s.writers)-1]
	s.writers = s.writers[:len(s.writers)-1]
	if w.tape == nil {
		w.tape = &tape{Tape: spill.NewTape(s.account)}
		s.tapes = append(s.tapes, w.tape)
	}
	w.tape.runs++
	r.tape = w.tape
	err := s.ctx.Err()
	s.unlocked(func() {
		frames := spill.NewWriter(w.tape.Tape, w.buffer)
		if err == nil {
			err = fill(frames)
		}
		if err == nil {
			r.stored, err = frames.Finish()
		}
	})
	s.writers = append(s.writers, w)
	if s.failure == nil {
		s.failure = err
	}
}

// Stats returns the sorter's figures. No Add or Work may be running.
func (s *Sorter) Stats() SortStats { return s.stats }

// SizeFor returns a cache size in which count records, of that many bytes in all, are sorted without a spill.
func (s *Sorter) SizeFor(bytes, count int) int {
	load := bytes + count*entryCost
	size := load + load/16 + 64<<10
	for s.capacity(size) < load {
		size += size / 32
	}
	return size
}

// capacity returns the load that a cache of that size holds, given its write
// buffers, the unused end of each arena, and a remainder too small to be one.
func (s *Sorter) capacity(size int) int {
	full, buffers := s.layout(size)
	usable := max(full-s.overhang-arenaSlack, full/2)
	arenas, remainder := (size-buffers)/full, (size-buffers)%full
	if remainder < full/16 {
		remainder = 0
	}
	return arenas*usable + max(remainder-s.overhang-arenaSlack, 0)
}

// Reset forgets the records and deletes their files, for another sort.
func (s *Sorter) Reset() error {
	s.merger.release(s.account)
	for _, r := range s.runs {
		if r.arena != nil && s.open == nil {
			s.open = r.arena
		} else if r.arena != nil {
			s.account.Release(r.arena.size())
		}
	}
	if s.open != nil {
		s.open.reset()
	}
	s.releaseSpares()
	s.releaseWriters()
	var errs []error
	for _, t := range s.tapes {
		errs = append(errs, t.Erase())
	}
	clear(s.runs)
	clear(s.unsorted)
	clear(s.resident)
	s.runs, s.unsorted, s.resident = s.runs[:0], s.unsorted[:0], s.resident[:0]
	s.tapes, s.spilling = nil, false
	s.load = 0
	return errors.Join(errs...)
}

func (s *Sorter) releaseWriters() {
	if s.buffered > 0 {
		s.account.Release(s.buffered)
	}
	s.writers, s.buffered = nil, 0
}

// Close frees the sorter's memory and deletes its files.
func (s *Sorter) Close() error {
	err := s.Reset()
	s.seal()
	return err
}
