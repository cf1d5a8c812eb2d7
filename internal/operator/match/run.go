package match

import (
	"errors"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Matcher runs a Spec, over all of a node's transactions.
type Matcher struct {
	*Spec
	newSink    func(operator.Lane) Sink
	builtTypes []column.Type
	nullRow    []byte
	// order checks the probing side, if that is sorted.
	order, builtOrder *rowops.OrderCheck

	mu      sync.Mutex
	probers map[operator.Lane]*prober
	stats   Stats
}

// New returns a matcher whose results go to the Sink of each lane.
func New(spec *Spec, newSink func(operator.Lane) Sink) *Matcher {
	m := &Matcher{Spec: spec, newSink: newSink, probers: map[operator.Lane]*prober{}}
	m.builtTypes = column.Pick(spec.Build.Schema.Types(), spec.Columns)
	m.nullRow = column.NewRowFormat(m.builtTypes).NullRow()
	if spec.Sorted {
		m.order = rowops.NewOrderCheck(spec.Probe.Stream, spec.Probe.Keys, spec.Probe.OrderProof)
		m.builtOrder = rowops.NewOrderCheck(spec.Build.Stream, spec.Build.Keys, spec.Build.OrderProof)
	}
	return m
}

// Stats returns the totals, once Run has returned.
func (m *Matcher) Stats() Stats {
	stats := m.stats
	for _, p := range m.probers {
		stats.Add(p.stats)
	}
	return stats
}

// Run reads both inputs to their end. It may be called again for another transaction.
func (m *Matcher) Run(env operator.Env) (err error) {
	if m.Sorted {
		return m.merge(env)
	}
	b := newBuilder(env, m.Spec)
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.read(); err != nil {
		return err
	}
	m.stats.Built += b.count
	if b.table == nil && len(m.Comparisons) == 0 {
		return m.matchSpilled(env, b)
	}
	if err := b.index(); err != nil {
		return err
	}
	m.stats.Duplicates += b.duplicates
	err = env.Input(m.Probe.Input).Drain(func(lane operator.Lane) operator.Step {
		p := m.proberFor(lane)
		f := b.newFinder()
		return func(batch *column.Batch) error { return p.match(batch, f, false) }
	})
	if err != nil || !m.KeepBuilt {
		return err
	}
	return m.emitUnmatched(env, b.table.scan(true))
}

func (m *Matcher) emitUnmatched(env operator.Env, entries rowops.Records) error {
	return env.Produce(func(lane operator.Lane) operator.Producer {
		p := m.proberFor(lane)
		return operator.Producer{
			Take: func() (bool, error) {
				for !p.built.IsFull() && entries.Next() {
					if err := p.addUnmatched(entries.Payload()); err != nil {
						return false, err
					}
				}
				return p.built.Len() > 0, entries.Err()
			},
			Make: p.flush,
		}
	})
}

func (m *Matcher) merge(env operator.Env) (err error) {
	m.order.Restart()
	m.builtOrder.Restart()
	built := &sortedInput{read: env.Input(m.Build.Input).Cursor(), encoder: m.newEntryEncoder(), check: m.builtOrder}
	f := &mergeFinder{built: built, policy: m.Policy, group: spill.NewSpool(env.Memory())}
	defer func() { err = errors.Join(err, f.group.Close()) }()
	err = env.Input(m.Probe.Input).Drain(func(lane operator.Lane) operator.Step {
		p := m.proberFor(lane)
		return func(batch *column.Batch) error { return p.match(batch, f, true) }
	})
	if err != nil {
		return err
	}
	// The rest is read even if it is not wanted: a row out of order there may be a
	// match that was missed.
	err = rowops.Once(env, func(lane operator.Lane) error {
		p := m.proberFor(lane)
		if m.KeepBuilt {
			f.onUnmatched = p.addUnmatched
		}
		if err := f.finish(); err != nil {
			return err
		}
		return p.flush()
	})
	m.stats.Built += built.count
	m.stats.Duplicates += f.duplicates
	return err
}
