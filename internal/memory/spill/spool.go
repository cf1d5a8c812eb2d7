package spill

import (
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
)

// Spool holds records to be read through any number of times, in the order they
// came. They go to disk when its account is full. It serves one goroutine at a time.
type Spool struct {
	account *budget.Account
	// The records on disk come before those in memory.
	disk   Stretch
	memory []byte
	buffer []byte // for writing and reading the disk

	frames   Reader
	rest     []byte
	inMemory bool
	key      []byte
	payload  []byte
	err      error
}

// NewSpool returns an empty spool that takes all of a.
func NewSpool(a *budget.Account) *Spool { return &Spool{account: a, disk: Stretch{tape: NewTape(a)}} }

// Add appends a record.
func (s *Spool) Add(key, payload []byte) error {
	const sizesAtMost = 10
	size := sizesAtMost + len(key) + len(payload)
	if !budget.Grow(s.account, &s.memory, len(s.memory)+size) {
		if err := s.spill(); err != nil {
			return err
		}
		s.memory = s.atLeast(s.memory, size)
	}
	s.memory = kv.Append(s.memory, key, payload)
	return nil
}

// atLeast returns an empty buffer of at least that size in place of old.
func (s *Spool) atLeast(old []byte, size int) []byte {
	if cap(old) >= size {
		return old[:0]
	}
	s.account.Release(cap(old))
	return s.account.Buffer(size)
}

func (s *Spool) spill() error {
	s.buffer = s.atLeast(s.buffer, BufferSize(s.account.Limit()))
	w := NewWriter(s.disk.tape, s.buffer)
	for rest := s.memory; len(rest) > 0; {
		_, _, end := kv.Measure(rest)
		if err := w.Add(rest[:end]); err != nil {
			return err
		}
		rest = rest[end:]
	}
	written, err := w.Finish()
	s.disk.end, s.disk.widest = written.end, max(s.disk.widest, written.widest)
	return err
}

// Rewind starts a reading at the first record.
func (s *Spool) Rewind() {
	if s.disk.end > 0 {
		s.account.Want((int(s.disk.end) + len(s.memory)) * 5 / 2) // Growing holds the old buffer beside the new.
	}
	s.buffer = s.atLeast(s.buffer, s.disk.LeastBuffer())
	s.frames = NewReader(s.disk, s.buffer)
	s.rest, s.inMemory = nil, false
}

// Next moves to the next record, and reports false at the end or on an error.
func (s *Spool) Next() bool {
	if len(s.rest) == 0 && !s.inMemory {
		s.rest, s.err = s.frames.Next()
		if s.rest == nil && s.err == nil {
			s.rest, s.inMemory = s.memory, true
		}
	}
	if len(s.rest) == 0 {
		return false
	}
	s.key, s.payload, s.rest = kv.Split(s.rest)
	return true
}

// Key returns the record's key, which lasts until Next.
func (s *Spool) Key() []byte { return s.key }

// Payload returns the record's payload, which lasts until Next.
func (s *Spool) Payload() []byte { return s.payload }

// Err returns what stopped Next early, if anything did.
func (s *Spool) Err() error { return s.err }

// Reset forgets the records, and deletes their files.
func (s *Spool) Reset() error {
	s.memory = s.memory[:0]
	s.disk.end, s.disk.widest = 0, 0
	return s.disk.tape.Erase()
}

// Close frees the spool's memory, and deletes its files.
func (s *Spool) Close() error {
	s.account.Release(cap(s.memory) + cap(s.buffer))
	s.memory, s.buffer = nil, nil
	return s.Reset()
}
