package cache

import (
	"bytes"
	"slices"

	"github.com/riffle/riffle/internal/memory/spill"
)

// Merge buffers are no smaller than a run's widest frame. Beyond idealBuffer
// they would only push each other out of the processor's cache.
const idealBuffer = 64 << 10

// Sorted ends the input and returns the records in order. The Merger lasts until
// Reset or Close. No Add or Work may be running.
func (s *Sorter) Sorted() (*Merger, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The last run goes to disk only if the merge needs its memory.
	s.spilling = false
	if len(s.runs) > 0 || s.open != nil && s.open.count > 0 {
		s.seal()
	}
	for len(s.unsorted) > 0 && !s.hasFailed() {
		s.workOnce()
	}
	for i := 1; i < len(s.runs) && s.stats.WasInOrder; i++ {
		s.stats.WasInOrder = bytes.Compare(s.runs[i-1].last, s.runs[i].first) <= 0
	}
	passes := 1
	if len(s.tapes) > 0 {
		s.account.Want(s.SizeFor(s.load, 0))
		passes += s.reduceRuns()
	}
	s.stats.Passes = max(s.stats.Passes, passes)
	if s.failure != nil {
		return nil, s.failure
	}
	s.releaseWriters()
	return &s.merger, s.merger.start(s.ctx, s.account, s.runs, s.keep)
}

// reduceRuns makes room to read every run at once: first by writing out the runs in
// memory, then by merging neighbours. It returns the merge passes, the last included.
func (s *Sorter) reduceRuns() (passes int) {
	s.releaseSpares()
	for s.failure == nil && s.account.Free() < 4*leastBuffers(s.runs) && s.freeSomething() {
		s.releaseSpares()
	}
	for passes = 1; s.failure == nil && len(s.runs) > 2; passes++ {
		s.releaseWriters() // A pass writes new tapes, so that it can delete the old.
		excess := leastBuffers(s.runs) - s.account.Free()
		if excess <= 0 {
			break
		}
		s.mergePass(excess + spill.BufferSize(s.account.Limit()))
	}
	return passes
}

func leastBuffers(runs []*run) (bytes int) {
	for _, r := range runs {
		bytes += r.stored.LeastBuffer()
	}
	return bytes
}

// mergePass merges groups of neighbouring runs, until their buffers need excess
// bytes less or every run has been merged once.
func (s *Sorter) mergePass(excess int) {
	room := s.account.Free() - spill.BufferSize(s.account.Limit())
	var merged []*run
	rest := s.runs
	for excess > 0 && len(rest) > 1 && s.failure == nil {
		n, need, widest := 0, 0, 0
		for n < 2 || n < len(rest) && need+rest[n].stored.LeastBuffer() <= room && need-widest < excess {
			buffer := rest[n].stored.LeastBuffer()
			need += buffer
			widest = max(widest, buffer)
			n++
		}
		merged = append(merged, s.mergeRuns(rest[:n]))
		rest = rest[n:]
		excess -= need - widest
	}
	s.runs = slices.Concat(merged, rest)
}

func (s *Sorter) mergeRuns(runs []*run) *run {
	merged := &run{}
	s.store(merged, func(w *spill.Writer) error {
		var m Merger
		defer m.release(s.account)
		err := m.start(s.ctx, s.account, runs, s.keep)
		for err == nil && m.Next() {
			err = w.Add(m.record)
		}
		if err != nil {
			return err
		}
		return m.Err()
	})
	for _, r := range runs {
		r.tape.runs--
		if r.tape.runs == 0 && s.failure == nil {
			s.failure = r.tape.Erase()
		}
	}
	return merged
}
