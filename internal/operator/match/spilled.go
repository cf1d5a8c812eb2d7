package match

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A spilledMatch matches equalities when the built side is beyond the cache, with
// sequential I/O only:
//
//  1. The probing batches are set aside as they come, and their keys are sorted
//     with their arrival numbers.
//  2. Those are merged with the sorted built side, and each match is sorted by
//     the number of the row that found it. Unmatched built rows sort last.
//  3. The batches are read back, and each row takes its matches from that order.
type spilledMatch struct {
	env             operator.Env
	batches         *spill.Queue
	probes, matches *cache.Sorter
	arrived         uint64
	record          []byte
}

// Beside the builder's sorter, in sixteenths of the cache.
const probesShare, matchesShare, batchesShare, groupShare = 4, 5, 1, 1

// unmatchedBit puts a built row's arrival number after every probing row's.
const unmatchedBit = 1 << 63

func (m *Matcher) matchSpilled(env operator.Env, b *builder) (err error) {
	s := newSpilledMatch(env)
	defer func() { err = errors.Join(err, s.close()) }()
	err = env.Input(m.Probe.Input).Drain(func(lane operator.Lane) operator.Step {
		packer := rowops.NewPacker(m.Probe.Schema)
		encoder := &m.proberFor(lane).encoder
		return func(batch *column.Batch) error {
			message := packer.Pack(batch)
			encoder.encode(batch)
			if err := lane.InOrder(func() error { return s.setAside(message, encoder, batch.Rows) }); err != nil {
				return err
			}
			return s.probes.Work()
		}
	})
	if err == nil {
		err = s.merge(m, b)
	}
	if err == nil {
		err = s.replay(m)
	}
	return err
}

func newSpilledMatch(env operator.Env) *spilledMatch {
	return &spilledMatch{
		env: env, batches: spill.NewQueue(env.Memory().Part(batchesShare)),
		probes:  cache.NewSorter(env.Context(), env.Memory().Part(probesShare), cache.KeepAll, env.Workers()),
		matches: cache.NewSorter(env.Context(), env.Memory().Part(matchesShare), cache.KeepAll, 1),
	}
}

func (s *spilledMatch) close() error {
	return errors.Join(s.batches.Close(), s.probes.Close(), s.matches.Close())
}

func (s *spilledMatch) setAside(message []byte, e *sideEncoder, rows int) error {
	var number [8]byte
	count := 0
	s.record = s.record[:0]
	for row := range rows {
		s.arrived++
		if !e.cannotMatch(row) {
			binary.BigEndian.PutUint64(number[:], s.arrived)
			s.record = kv.Append(s.record, e.keys.Key(row), number[:])
			count++
		}
	}
	return errors.Join(s.probes.Add(s.record, count), s.batches.Push(message))
}

func (s *spilledMatch) addMatch(number, entry []byte) error {
	s.record = kv.Append(s.record[:0], number, entry)
	return s.matches.Add(s.record, 1)
}

func (s *spilledMatch) startMerge(b *builder, policy Policy) (*mergeFinder, *cache.Merger, error) {
	built, err := b.sorter.Sorted()
	if err != nil {
		return nil, nil, err
	}
	probes, err := s.probes.Sorted()
	return &mergeFinder{built: built, policy: policy, group: spill.NewSpool(s.env.Memory().Part(groupShare))}, probes, err
}

func (s *spilledMatch) endMerge(f *mergeFinder, b *builder) error {
	return errors.Join(f.group.Close(), b.sorter.Close(), s.probes.Close())
}

func (s *spilledMatch) merge(m *Matcher, b *builder) (err error) {
	f, probes, err := s.startMerge(b, m.Policy)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.endMerge(f, b)) }()
	if m.KeepBuilt {
		f.onUnmatched = func(entry []byte) error {
			var number [8]byte
			binary.BigEndian.PutUint64(number[:], binary.BigEndian.Uint64(tagOf(entry))|unmatchedBit)
			return s.addMatch(number[:], entry)
		}
	}
	var p probe
	for err == nil && probes.Next() {
		p.key = probes.Key()
		err = s.addMatches(f, &p, probes.Payload())
	}
	if err = errors.Join(err, probes.Err()); err == nil {
		err = f.finish()
	}
	m.stats.Duplicates += b.duplicates + f.duplicates
	b.estimateCache(b.duplicates + f.duplicates)
	return err
}

func (s *spilledMatch) addMatches(f finder, p *probe, number []byte) error {
	if err := f.seek(p); err != nil {
		return err
	}
	for {
		entry, err := f.next()
		if entry == nil {
			return err
		}
		if err := s.addMatch(number, entry); err != nil {
			return err
		}
	}
}

func (s *spilledMatch) replay(m *Matcher) error {
	sorted, err := s.matches.Sorted()
	if err != nil {
		return err
	}
	f := &replayFinder{Merger: sorted}
	err = rowops.ReadBack(s.env, s.batches, m.Probe.Schema, func(lane operator.Lane) operator.Step {
		p := m.proberFor(lane)
		return func(b *column.Batch) error { return p.match(b, f, true) }
	})
	if err != nil || !m.KeepBuilt {
		return err
	}
	return m.emitUnmatched(s.env, f)
}

// A replayFinder gives each probing row in turn the matches that were found for
// it. As Records, it then gives the entries that are left.
type replayFinder struct {
	*cache.Merger
	number [8]byte
	// isAhead is set while the merger stands on a record that was not given yet.
	isAhead bool
}

func (f *replayFinder) nextRow() {
	binary.BigEndian.PutUint64(f.number[:], binary.BigEndian.Uint64(f.number[:])+1)
}

func (f *replayFinder) seek(*probe) error {
	f.nextRow()
	return nil
}

func (f *replayFinder) next() ([]byte, error) {
	if !f.Next() {
		return nil, f.Err()
	}
	f.isAhead = !bytes.Equal(f.Key(), f.number[:])
	if f.isAhead {
		return nil, nil
	}
	return f.Payload(), nil
}

func (f *replayFinder) Next() bool {
	wasAhead := f.isAhead
	f.isAhead = false
	return wasAhead || f.Merger.Next()
}
