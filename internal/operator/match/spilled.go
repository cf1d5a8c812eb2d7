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
	*matching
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

func (m *matching) matchSpilled(env operator.Env, b *builder) (err error) {
	s := m.newSpilledMatch(env)
	defer func() { err = errors.Join(err, s.close()) }()
	err = env.Input(m.Probe.Input).Drain(func(lane operator.Lane) operator.Step {
		packer, encoder := rowops.NewPacker(m.Probe.Schema), &m.proberFor(lane).encoder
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
		err = s.merge(b)
	}
	if err == nil {
		err = s.replay()
	}
	return err
}

func (m *matching) newSpilledMatch(env operator.Env) *spilledMatch {
	return &spilledMatch{
		matching: m, env: env, batches: spill.NewQueue(env.Memory().Part(batchesShare)),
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
		if s.arrived++; !e.isHopeless(row) {
			binary.BigEndian.PutUint64(number[:], s.arrived)
			s.record, count = kv.Append(s.record, e.keys.Key(row), number[:]), count+1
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

func (s *spilledMatch) merge(b *builder) (err error) {
	f, probes, err := s.startMerge(b, s.Policy)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.endMerge(f, b)) }()
	if s.KeepBuilt {
		f.passedOver = func(entry []byte) error {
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
	s.stats.Duplicates += b.duplicates + f.duplicates
	b.estimateCache(b.duplicates + f.duplicates)
	return err
}

func (s *spilledMatch) addMatches(f finder, p *probe, number []byte) error {
	err := f.seek(p)
	for err == nil {
		var entry []byte
		if entry, err = f.next(); entry == nil {
			break
		}
		err = s.addMatch(number, entry)
	}
	return err
}

func (s *spilledMatch) replay() error {
	sorted, err := s.matches.Sorted()
	if err != nil {
		return err
	}
	f := &replayFinder{Merger: sorted}
	err = rowops.ReadBack(s.env, s.batches, s.Probe.Schema, func(lane operator.Lane) operator.Step {
		p := s.proberFor(lane)
		return func(b *column.Batch) error { return p.match(b, f, true) }
	})
	if err != nil || !s.KeepBuilt {
		return err
	}
	return s.emitUnmatched(s.env, f)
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
	if f.isAhead = !bytes.Equal(f.Key(), f.number[:]); f.isAhead {
		return nil, nil
	}
	return f.Payload(), nil
}

func (f *replayFinder) Next() bool {
	wasAhead := f.isAhead
	f.isAhead = false
	return wasAhead || f.Merger.Next()
}
