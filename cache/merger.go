package cache

import (
	"context"
	"math/bits"
	"slices"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
)

// Merger gives the records of sorted runs in one order, through a tree of losers.
//
// Ties go to the earlier run, and runs are in arrival order, so the merge is
// stable: the runs (a1 c1) (a2 b1) (a3) give a1 a2 a3 b1 c1.
//
// Contestants carry offset-value codes, not keys. A code says at which six-byte
// word a key first differs from the key that last beat it, and holds that word.
// All the codes on the last winner's path refer to that winner, so there the
// smaller code is the smaller key. Keys are read only when two codes are equal,
// and then only from that word on, however long their shared prefix is.
//
// A merge ends with its context's error soon after that is cancelled, so a reader
// that passes over many records need not check the context.
type Merger struct {
	ctx     context.Context
	cursors []cursor
	losers  []contestant // losers[0] is the winner
	keep    Keep
	started bool
	err     error

	record           []byte
	keyStart, keyEnd int
	held             []byte // a copy of record, under KeepLast
	previous         []byte // a copy of a key whose buffer is being refilled
}

type contestant struct{ code, run uint64 }

const (
	codeBytes = 6
	// sameKey is the code of a key equal to the one before it.
	sameKey = 0
	// runEnded loses to every other code.
	runEnded = ^uint64(0)
	// firstWordRank falls by one for each word that a key shares. Differences
	// beyond lastWord all get one code, and are settled by reading the keys.
	firstWordRank = 0xfffe
	lastWord      = firstWordRank - 1
)

// A cursor stands on one record of a run.
type cursor struct {
	record           []byte
	keyStart, keyEnd int

	arena *arena
	order []uint64 // the entries still to come, for a run in memory

	frames spill.Reader
	rest   []byte // the records still to come in the frame, for a run on disk
}

func (c *cursor) key() []byte { return c.record[c.keyStart:c.keyEnd] }

func (m *Merger) start(ctx context.Context, a *budget.Account, runs []*run, keep Keep) error {
	m.ctx, m.keep = ctx, keep
	m.started, m.err = false, nil
	m.cursors = slices.Grow(m.cursors[:0], len(runs))
	m.losers = slices.Grow(m.losers[:0], len(runs))[:len(runs)]
	extra := -1
	for _, r := range runs {
		if r.arena != nil {
			m.cursors = append(m.cursors, cursor{arena: r.arena, order: r.arena.order})
			continue
		}
		if extra < 0 {
			extra = max(a.Free()-leastBuffers(runs), 0) / len(runs)
		}
		buffer := a.Buffer(max(r.stored.LeastBuffer(), min(r.stored.LeastBuffer()+extra, idealBuffer)))
		m.cursors = append(m.cursors, cursor{frames: spill.NewReader(r.stored, buffer)})
	}
	if len(runs) > 0 {
		m.losers[0] = m.play(1)
	}
	return m.err
}

func (m *Merger) release(a *budget.Account) {
	for i := range m.cursors {
		if size := m.cursors[i].frames.BufferSize(); size > 0 {
			a.Release(size)
		}
	}
	clear(m.cursors)
	m.cursors, m.record = m.cursors[:0], nil
}

// play holds the first tournament below a node, and returns its winner.
func (m *Merger) play(node int) contestant {
	if run := node - len(m.cursors); run >= 0 {
		if c := &m.cursors[run]; m.step(c) {
			return contestant{codeAt(c.key(), 0), uint64(run)}
		}
		return contestant{runEnded, uint64(run)}
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if winner.code == loser.code {
		winner, loser = m.settle(winner, loser)
	} else if loser.code < winner.code {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

// step moves a cursor to its next record, and reports whether there is one.
func (m *Merger) step(c *cursor) bool {
	if c.arena != nil {
		if len(c.order) == 0 {
			return false
		}
		if len(c.order)%warmAhead == 0 {
			if m.isCancelled() {
				return false
			}
			c.arena.warm(c.order)
		}
		c.rest = c.arena.records[c.order[0]&offsetMask:]
		c.order = c.order[1:]
	} else if len(c.rest) == 0 {
		if m.isCancelled() {
			return false
		}
		var err error
		c.rest, err = c.frames.Next()
		if c.rest == nil {
			if err != nil {
				m.err = err
			}
			return false
		}
	}
	var end int
	c.keyStart, c.keyEnd, end = kv.Measure(c.rest)
	c.record, c.rest = c.rest[:end], c.rest[end:]
	return true
}

func (m *Merger) isCancelled() bool {
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	return m.err != nil
}

func codeAt(key []byte, word int) uint64 {
	if word >= lastWord {
		return (firstWordRank - lastWord) << (8 * codeBytes)
	}
	return uint64(firstWordRank-word)<<(8*codeBytes) | kv.QuickWord(key, word*codeBytes)>>(64-8*codeBytes)
}

// settle decides between equal codes, and recodes the loser against the winner.
func (m *Merger) settle(a, b contestant) (winner, loser contestant) {
	if b.run < a.run {
		a, b = b, a
	}
	if a.code == sameKey || a.code == runEnded {
		return a, b
	}
	keyA, keyB := m.cursors[a.run].key(), m.cursors[b.run].key()
	shared := kv.SharedPrefix(keyA, keyB, min(firstWordRank-int(a.code>>(8*codeBytes))+1, lastWord)*codeBytes)
	word := shared / codeBytes
	switch {
	case shared == len(keyA):
		return a, contestant{sameKey, b.run}
	case keyA[shared] < keyB[shared]:
		return a, contestant{codeAt(keyB, word), b.run}
	}
	return b, contestant{codeAt(keyA, word), a.run}
}

// advance replaces the winner with the next record of its run, and replays its path.
func (m *Merger) advance() {
	next := contestant{runEnded, m.losers[0].run}
	c := &m.cursors[next.run]
	previous := c.key()
	if c.arena == nil && len(c.rest) == 0 {
		m.previous = slices.Grow(append(m.previous[:0], previous...), kv.Slack)
		previous = m.previous
	}
	if m.step(c) {
		next.code = sameKey
		key := c.key()
		if shared := kv.SharedPrefix(key, previous, 0); shared < len(key) {
			next.code = codeAt(key, int(uint(shared)/codeBytes))
		}
	}
	losers := m.losers
	for node := (len(losers) + int(next.run)) >> 1; node > 0; node >>= 1 {
		other := &losers[node]
		if other.code == next.code {
			next, *other = m.settle(next, *other)
			continue
		}
		// Swap when the other wins, without a branch that could not be predicted.
		_, less := bits.Sub64(other.code, next.code, 0)
		code, run := (other.code^next.code)&-less, (other.run^next.run)&-less
		other.code, other.run = other.code^code, other.run^run
		next.code, next.run = next.code^code, next.run^run
	}
	losers[0] = next
}

// Next moves to the next record, and reports false at the end or on an error.
func (m *Merger) Next() bool {
	if len(m.losers) == 0 || m.losers[0].code == runEnded {
		return false
	}
	if m.started && m.keep != KeepLast {
		m.advance()
		for m.keep == KeepFirst && m.losers[0].code == sameKey {
			m.advance()
		}
	}
	m.started = true
	if m.losers[0].code == runEnded || m.err != nil {
		return false
	}
	for {
		c := &m.cursors[m.losers[0].run]
		m.record, m.keyStart, m.keyEnd = c.record, c.keyStart, c.keyEnd
		if m.keep != KeepLast {
			return true
		}
		m.held = append(m.held[:0], m.record...)
		m.record = m.held
		m.advance()
		if m.losers[0].code != sameKey {
			return m.err == nil
		}
	}
}

// Key returns the record's key, which lasts until Next.
func (m *Merger) Key() []byte { return m.record[m.keyStart:m.keyEnd] }

// Payload returns the record's payload, which lasts until Next.
func (m *Merger) Payload() []byte { return m.record[m.keyEnd:] }

// Record returns the whole record, as Sorter.Add took it. It lasts until Next.
func (m *Merger) Record() []byte { return m.record }

// Err returns what stopped Next early, if anything did.
func (m *Merger) Err() error { return m.err }
