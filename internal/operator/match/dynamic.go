package match

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/inmemory"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A change is what a probe did to the built side. Its values are those of NewLookupRow.
type change byte

const (
	unchanged change = iota
	inserted
	updated
)

// Dynamic is a match on equalities in which each probe may change what later ones
// find: it inserts its own row if it finds none, and may update one that differs.
//
// Only probes with the same key affect each other. So once the table is beyond
// the cache, the remaining probes can be answered in key order, as a spilledMatch
// answers them.
type Dynamic struct {
	*Spec
	// Stored lists the columns of the row that each probe offers: the Changing ones, then the others.
	Stored []operator.TargetColumn
	// Output picks what is emitted from these columns: the probing ones, the offered row, the
	// stored row now, the stored row before, and the change: 0 for none, 1 for an insert, 2 for an update.
	Output  []int
	Updates bool

	// offered describes the probing batches, as the rows that they would insert:
	// its Build side has the probing keys, and its columns correspond to Spec's.
	offered     *Spec
	builder     *builder
	spilled     *spilledMatch
	stats       Stats
	newEntry    []byte
	isReplaying bool
}

// Run reads both inputs to their end.
func (d *Dynamic) Run(env operator.Env) (_ Stats, err error) {
	d.describeOffers()
	d.builder = newBuilder(env, d.Spec)
	d.spilled = newSpilledMatch(env)
	defer func() { err = errors.Join(err, d.builder.close(), d.spilled.close()) }()
	err = d.builder.read()
	d.stats.Built = d.builder.count
	if err == nil && d.builder.table != nil {
		err = d.checkDuplicates(d.builder.table.duplicates)
	}
	if err == nil {
		err = env.Input(d.Probe.Input).Drain(d.newStep)
	}
	if err == nil && d.builder.table == nil {
		if err = d.merge(); err == nil {
			err = d.replay(env)
		}
	}
	return d.stats, err
}

func (d *Dynamic) describeOffers() {
	o := &Spec{Build: d.Probe, NullsMatch: d.NullsMatch, FoldCase: d.FoldCase}
	o.Build.Schema = slices.Clone(o.Build.Schema)
	for i, stored := range d.Stored {
		at := len(o.Build.Schema)
		o.Build.Schema = append(o.Build.Schema, stored.Field)
		if i >= len(d.Changing) {
			o.Columns = append(o.Columns, at)
			continue
		}
		o.Changing = append(o.Changing, at)
		if slices.Contains(d.Compared, d.Changing[i]) {
			o.Compared = append(o.Compared, at)
		}
	}
	d.offered = o
}

func (d *Dynamic) newStep(lane operator.Lane) operator.Step {
	converter := rowops.NewConverter(d.Stored)
	l := d.newLane(lane)
	step := func(b *column.Batch) error { return l.each(b, l.answerFromTable) }
	return func(in *column.Batch) error {
		b, errs := converter.Convert(in)
		return lane.PassValid(b, d.Probe.Schema, errs, step)
	}
}

func (d *Dynamic) checkDuplicates(count int64) error {
	d.stats.Duplicates = count
	if count > 0 && d.Policy == Single {
		return fmt.Errorf("%d row(s) of %s repeat a key, and a dynamic lookup holds one row for each; "+
			"remove them, or set multipleMatch to any", count, d.Build.Name)
	}
	return nil
}

// apply returns a key's entry after a probe that offers one. old is nil if it has none.
func (d *Dynamic) apply(old, offered []byte) ([]byte, change) {
	if old == nil {
		return offered, inserted
	}
	oldTag, fixed, _ := kv.Split(old)
	tag := tagOf(offered)
	if !d.Updates || bytes.Equal(comparedOf(oldTag), comparedOf(tag)) {
		return old, unchanged
	}
	d.newEntry = kv.Append(d.newEntry[:0], tag, fixed)
	return d.newEntry, updated
}

func comparedOf(tag []byte) []byte {
	if len(tag) == 0 {
		return nil
	}
	return tagOf(tag)
}

// A dynamicLane gathers the results of one lane.
type dynamicLane struct {
	*Dynamic
	lane    operator.Lane
	offers  *entryEncoder
	packer  *rowops.Packer
	nullRow [2][]byte
	// results are the changing and the fixed columns now, then as they were.
	results               [4]*rowops.Rows
	changes               *column.Vector
	window, out, selected column.Batch

	batch   *column.Batch
	flushed int   // rows of batch
	commits []int // those not yet passed on
}

func (d *Dynamic) newLane(lane operator.Lane) *dynamicLane {
	l := &dynamicLane{
		Dynamic: d, lane: lane, offers: d.offered.newEntryEncoder(),
		packer: rowops.NewPacker(d.offered.Build.Schema), changes: column.NewVector(column.Of(column.Integer), 0),
	}
	for i := range l.results {
		types := column.Pick(d.Build.Schema.Types(), [2][]int{d.Changing, d.Columns}[i%2])
		l.results[i] = rowops.NewRows(types)
		l.nullRow[i%2] = column.NewRowFormat(types).NullRow()
	}
	return l
}

// each calls answer in order for the rows of a batch. From the first that it cannot answer, they are set aside.
func (l *dynamicLane) each(b *column.Batch, answer func(row int) (answered bool, err error)) error {
	l.batch = b
	l.flushed = 0
	l.commits = b.Commits
	l.offers.encode(b)
	err := l.lane.InOrder(func() error {
		if b.Rows == 0 && l.builder.table == nil && !l.isReplaying {
			return l.setAside(0) // Commits alone must keep their place too.
		}
		for row := range b.Rows {
			answered, err := answer(row)
			if err != nil {
				return err
			}
			if !answered {
				return l.setAside(row)
			}
			if l.results[0].IsFull() || l.results[1].IsFull() || l.results[2].IsFull() {
				if err := l.lane.KeepTurn(l.flush); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return l.flush()
}

func (l *dynamicLane) answerFromTable(row int) (bool, error) {
	t := l.builder.table
	if t == nil {
		return false, nil
	}
	key, offered := l.offers.keys.Key(row), l.offers.entry(row, 0)
	var old []byte
	id := t.keys.Find(key, inmemory.Hash(key))
	if id >= 0 {
		old = t.entries.At(t.chains[id].first)
	}
	now, change := l.apply(old, offered)
	if change == inserted && !l.offers.cannotMatch(row) && !t.add(key, now) || change == updated && !t.append(id, now, true) {
		return false, l.builder.emptyTable()
	}
	l.add(row, change, now, old)
	return true, nil
}

func (l *dynamicLane) add(row int, change change, now, old []byte) {
	for i, entry := range [2][]byte{now, old} {
		changing, fixed := l.nullRow[0], l.nullRow[1]
		if entry != nil {
			var tag []byte
			tag, fixed, _ = kv.Split(entry)
			if len(tag) > 0 {
				changing = rowOf(tag)
			}
		}
		l.results[2*i].Add(changing)
		l.results[2*i+1].Add(fixed)
	}
	l.changes.Nulls, l.changes.Ints = append(l.changes.Nulls, false), append(l.changes.Ints, int64(change))
	l.stats.count(old != nil, &l.offers.sideEncoder, row)
}

func (l *dynamicLane) flush() error {
	end := l.flushed + l.changes.Len()
	l.commits = l.window.Window(l.batch, l.flushed, end, l.commits)
	l.out = column.Batch{Rows: l.window.Rows, Commits: l.window.Commits, Columns: append(l.out.Columns[:0], l.window.Columns...)}
	for _, rows := range l.results {
		l.out.Columns = append(l.out.Columns, rows.Decode().Columns...)
		defer rows.Reset()
	}
	defer l.changes.Resize(0)
	l.out.Columns = append(l.out.Columns, l.changes)
	l.flushed = end
	return l.lane.Emit(l.selected.Select(&l.out, l.Output))
}

// setAside keeps the rest of the batch, from that row on, for the replay.
func (l *dynamicLane) setAside(from int) error {
	s := l.spilled
	cut := len(l.commits)
	for cut > 0 && (l.commits[cut-1] > from || from == 0) {
		cut--
	}
	l.window.Window(l.batch, from, l.batch.Rows, l.commits[cut:])
	l.commits = l.commits[:cut]
	err := s.batches.Push(l.packer.Pack(&l.window))
	var payload []byte
	for row := from; row < l.batch.Rows && err == nil; row++ {
		s.arrived++
		if !l.offers.cannotMatch(row) {
			payload = append(binary.BigEndian.AppendUint64(payload[:0], s.arrived), l.offers.entry(row, 0)...)
			s.record = kv.Append(s.record[:0], l.offers.keys.Key(row), payload)
			err = s.probes.Add(s.record, 1)
		}
	}
	return err
}

// merge applies the probes that were set aside, key by key. For each that finds an
// entry, it sorts that entry by the probe's number.
func (d *Dynamic) merge() (err error) {
	s := d.spilled
	f, probes, err := s.startMerge(d.builder, Any)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.endMerge(f, d.builder)) }()
	var p probe
	var entry []byte
	for n := 0; err == nil && probes.Next(); n++ {
		var old []byte
		if n > 0 && bytes.Equal(p.key, probes.Key()) {
			old = entry
		} else {
			p.key = append(p.key[:0], probes.Key()...)
			if err = f.seek(&p); err == nil {
				old, err = f.next()
			}
		}
		if old != nil && err == nil {
			err = s.addMatch(probes.Payload()[:8], old)
		}
		now, _ := d.apply(old, probes.Payload()[8:])
		entry = append(entry[:0], now...)
	}
	if err = errors.Join(err, probes.Err()); err == nil {
		err = f.finish()
	}
	return errors.Join(err, d.checkDuplicates(d.builder.duplicates+f.duplicates))
}

func (d *Dynamic) replay(env operator.Env) error {
	sorted, err := d.spilled.matches.Sorted()
	if err != nil {
		return err
	}
	f := &replayFinder{Merger: sorted}
	d.isReplaying = true
	return rowops.ReadBack(env, d.spilled.batches, d.offered.Build.Schema, func(lane operator.Lane) operator.Step {
		l := d.newLane(lane)
		answer := func(row int) (bool, error) {
			f.nextRow()
			old, err := f.next()
			now, change := d.apply(old, l.offers.entry(row, 0))
			l.add(row, change, now, old)
			return true, err
		}
		return func(b *column.Batch) error { return l.each(b, answer) }
	})
}
