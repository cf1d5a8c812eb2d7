package match

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/inmemory"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Outcome says what a pair is.
type Outcome uint8

// The outcomes.
const (
	Matched Outcome = iota
	// OnlyProbed and OnlyBuilt are NULL on the other side.
	OnlyProbed
	OnlyBuilt
	// Ambiguous is a row with several matches, under Single.
	Ambiguous
)

// Pairs is a batch of results: the probing side's columns, then Spec.Columns.
type Pairs struct {
	column.Batch
	Outcomes []Outcome
}

// Sink takes the pairs of one lane, which it may not keep.
type Sink func(*Pairs) error

// A prober pairs the rows of batches with their matches, on one lane.
type prober struct {
	*Matcher
	lane    operator.Lane
	sink    Sink
	encoder sideEncoder
	finder  finder
	hashes  []uint64
	probe   probe

	batch    *column.Batch
	rows     []int32 // of batch, one for each pair, or -1
	built    *rowops.Rows
	gathered []*column.Vector
	pairs    Pairs
	// repeated is the bytes of the probing rows that the pairs stand for.
	repeated int
	stats    Stats
}

// proberFor returns a lane's prober, which lasts for all transactions.
func (m *Matcher) proberFor(lane operator.Lane) *prober {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.probers[lane] == nil {
		types := m.Probe.Schema.Types()
		m.probers[lane] = &prober{
			Matcher: m, lane: lane, sink: m.newSink(lane), encoder: m.newSideEncoder(m.Probe, nil),
			batch: column.NewBatch(types), built: rowops.NewRows(m.builtTypes), gathered: column.NewVectors(types),
		}
	}
	return m.probers[lane]
}

// match pairs a batch's rows. A finder that serves all lanes is used in order.
func (p *prober) match(b *column.Batch, f finder, inOrder bool) (err error) {
	p.batch, p.finder = b, f
	p.encoder.encode(b)
	switch {
	case !inOrder:
		err = p.pairAll()
	case p.SinkTakesTurn:
		err = p.lane.KeepTurn(func() error { return p.lane.InOrder(p.pairAll) })
	default:
		err = p.lane.InOrder(p.pairAll)
	}
	if err != nil {
		return err
	}
	return p.flush()
}

func (p *prober) pairAll() error {
	hashed, isHashed := p.finder.(*tableFinder)
	if isHashed {
		p.hashes = column.Resized(p.hashes, p.batch.Rows)
		for i := range p.hashes {
			p.hashes[i] = inmemory.Hash(p.encoder.keys.Key(i))
		}
	} else if f, merged := p.finder.(*mergeFinder); merged && p.KeepBuilt {
		f.onUnmatched = p.addUnmatched
	}
	return p.batch.Transactions(func(start, end int, commit bool) error {
		for row := start; row < end; row++ {
			if isHashed && row%warmAhead == 0 && hashed.isLarge() {
				hashed.warm(p.hashes[row:])
			}
			if err := p.pair(row); err != nil {
				return err
			}
		}
		if commit && p.KeepCommits {
			p.built.Commit()
		}
		return nil
	})
}

func (p *prober) pair(row int) error {
	p.encoder.fill(&p.probe, row)
	if len(p.hashes) > row {
		p.probe.hash = p.hashes[row]
	}
	if p.order != nil {
		if _, err := p.order.Next(p.encoder.keys, row); err != nil {
			return err
		}
	}
	if err := p.finder.seek(&p.probe); err != nil {
		return err
	}
	for found := 0; ; found++ {
		entry, err := p.finder.next()
		switch {
		case err != nil:
			return err
		case entry == nil && found == 0:
			p.stats.count(false, &p.encoder, row)
			if p.KeepProbed {
				return p.add(row, p.nullRow, OnlyProbed)
			}
			return nil
		case entry == nil:
			return nil
		case found > 0 && p.Policy == Single:
			p.pairs.Outcomes[len(p.rows)-1] = Ambiguous
			return nil
		case found == 0:
			p.stats.count(true, &p.encoder, row)
		}
		if err := p.add(row, rowOf(entry), Matched); err != nil || p.Policy != All && p.Policy != Single {
			return err
		}
	}
}

func (p *prober) addUnmatched(entry []byte) error { return p.add(-1, rowOf(entry), OnlyBuilt) }

func (p *prober) add(row int, built []byte, outcome Outcome) error {
	// A long row with many matches is small here, but not once it is written.
	if last := len(p.rows) - 1; row >= 0 && last >= 0 && int(p.rows[last]) == row {
		p.repeated += p.batch.TextBytes(row)
	}
	if p.built.IsFull() || p.repeated > column.BatchBytes {
		if err := p.lane.KeepTurn(p.flush); err != nil {
			return err
		}
	}
	p.rows = append(p.rows, int32(row))
	p.pairs.Outcomes = append(p.pairs.Outcomes, outcome)
	p.built.Add(built)
	return nil
}

func (p *prober) flush() error {
	if p.built.IsEmpty() {
		return nil
	}
	err := p.built.Flush(func(built *column.Batch) error {
		p.pairs.Rows, p.pairs.Commits = built.Rows, built.Commits
		p.pairs.Columns = append(append(p.pairs.Columns[:0], p.probingColumns()...), built.Columns...)
		return p.sink(&p.pairs)
	})
	p.rows = p.rows[:0]
	p.pairs.Outcomes = p.pairs.Outcomes[:0]
	p.repeated = 0
	return err
}

func (p *prober) probingColumns() []*column.Vector {
	isWhole := len(p.rows) == p.batch.Rows
	for i := 0; isWhole && i < len(p.rows); i++ {
		isWhole = int(p.rows[i]) == i
	}
	if isWhole {
		return p.batch.Columns
	}
	for c, v := range p.gathered {
		v.Gather(p.batch.Columns[c], p.rows)
	}
	return p.gathered
}
