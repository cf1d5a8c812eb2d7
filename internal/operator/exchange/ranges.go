package exchange

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A range map is made from some of the rows' keys, cut to a length.
const (
	mostSamples   = 4096
	longestSample = 256
)

func cutForSample(key []byte) []byte { return key[:min(len(key), longestSample)] }

// RangeMap draws one set of ranges from the keys of all the partitioners that share it.
// Their keys must be encoded alike.
type RangeMap struct {
	expected int           // partitioners
	complete chan struct{} // closed once each has given its sample

	mu      sync.Mutex
	samples []*keySample
}

// NewRangeMap returns a map that no partitioner shares yet.
func NewRangeMap() *RangeMap { return &RangeMap{complete: make(chan struct{})} }

func (m *RangeMap) add(sample *keySample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.samples = append(m.samples, sample)
	if len(m.samples) == m.expected {
		close(m.complete)
	}
}

// splits returns the first key of each partition after the first. It does not depend on the order of the samples.
func (m *RangeMap) splits(count int) (splits [][]byte) {
	type weighedKey struct {
		key    []byte
		weight uint64 // in proportion to the rows that it stands for
	}
	var keys []weighedKey
	var total uint64
	for _, sample := range m.samples {
		for _, key := range sample.keys {
			weight := sample.seen * mostSamples / uint64(len(sample.keys))
			keys = append(keys, weighedKey{key, weight})
			total += weight
		}
	}
	slices.SortFunc(keys, func(a, b weighedKey) int { return bytes.Compare(a.key, b.key) })
	var passed uint64
	for _, k := range keys {
		passed += k.weight
		for len(splits) < count-1 && passed*uint64(count) > total*uint64(len(splits)+1) {
			splits = append(splits, k.key)
		}
	}
	return splits
}

// runRange holds all the rows, since it needs a sample of them before it can place the first.
func (p *Partitioner) runRange(env operator.Env) (err error) {
	held := spill.NewQueue(env.Memory())
	defer func() { err = errors.Join(err, held.Close()) }()
	if err := p.holdAndSample(env, held); err != nil {
		return err
	}
	// Its one input has ended, so this wait holds nothing up.
	if err := env.Await(p.Ranges.complete); err != nil {
		return err
	}
	p.splits = p.Ranges.splits(p.Count)
	return rowops.ReadBack(env, held, p.schema, p.newStep)
}

// holdAndSample gives its sample even if it fails, so that no other partitioner waits for ever.
func (p *Partitioner) holdAndSample(env operator.Env, held *spill.Queue) error {
	var sample keySample
	defer p.Ranges.add(&sample)
	return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		packer := rowops.NewPacker(p.schema)
		encoder := column.NewEncoder(p.schema, p.Keys, nil)
		return func(b *column.Batch) error {
			message := packer.Pack(b)
			encoder.Encode(b)
			return lane.InOrder(func() error {
				for row := range b.Rows {
					sample.offer(encoder.Key(row))
				}
				return held.Push(message)
			})
		}
	})
}

// A keySample is a seeded reservoir. Every nth key would not do, since it can fall
// in step with keys that repeat.
type keySample struct {
	keys [][]byte
	seen uint64
}

func (s *keySample) offer(key []byte) {
	s.seen++
	key = cutForSample(key)
	if len(s.keys) < mostSamples {
		s.keys = append(s.keys, bytes.Clone(key))
	} else if at := scatter(s.seen*randomSeed) % s.seen; at < mostSamples {
		s.keys[at] = append(s.keys[at][:0], key...)
	}
}
