package match

import (
	"bytes"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A mergeFinder reads the built side in key order, for probes that come in that
// order too. It holds the entries of one key, and spills them if they are many.
type mergeFinder struct {
	built  rowops.Records
	policy Policy
	// onUnmatched, if set, is given each entry that no probe matches.
	onUnmatched func(entry []byte) error

	started, hasRecord bool
	previous           []byte // the key of the record before
	duplicates         int64

	group    *spill.Spool
	groupKey []byte
	hasGroup bool
	first    []byte
}

func (f *mergeFinder) advance() error {
	if f.hasRecord {
		f.previous = append(f.previous[:0], f.built.Key()...)
	}
	hadRecord := f.hasRecord
	f.started = true
	f.hasRecord = f.built.Next()
	if hadRecord && f.hasRecord && bytes.Equal(f.previous, f.built.Key()) {
		f.duplicates++
	}
	return f.built.Err()
}

// skipWhile passes over records for as long as before is true of their keys.
func (f *mergeFinder) skipWhile(before func(key []byte) bool) (err error) {
	if !f.started {
		err = f.advance()
	}
	for err == nil && f.hasRecord && before(f.built.Key()) {
		if f.onUnmatched != nil {
			err = f.onUnmatched(f.built.Payload())
		}
		if err == nil {
			err = f.advance()
		}
	}
	return err
}

// finish reads the built side to its end.
func (f *mergeFinder) finish() error { return f.skipWhile(func([]byte) bool { return true }) }

func (f *mergeFinder) seek(p *probe) (err error) {
	if !f.hasGroup || !bytes.Equal(f.groupKey, p.key) {
		err = f.skipWhile(func(key []byte) bool { return bytes.Compare(key, p.key) < 0 })
		f.hasGroup = !p.cannotMatch
		if err == nil && f.hasGroup {
			err = f.load(p.key)
		}
	}
	if f.hasGroup {
		f.group.Rewind()
	}
	return err
}

func (f *mergeFinder) load(key []byte) error {
	f.groupKey = append(f.groupKey[:0], key...)
	err := f.group.Reset()
	for count := 0; err == nil && f.hasRecord && bytes.Equal(f.built.Key(), key); count++ {
		entry := f.built.Payload()
		added, replaces := f.policy.keeps(entry, f.first, count)
		if replaces {
			err = f.group.Reset()
		}
		if f.policy != All && (count == 0 || replaces) {
			f.first = append(f.first[:0], entry...)
		}
		if err == nil && (added || replaces) {
			err = f.group.Add(nil, entry)
		}
		if err == nil {
			err = f.advance()
		}
	}
	return err
}

func (f *mergeFinder) next() ([]byte, error) {
	if f.hasGroup && f.group.Next() {
		return f.group.Payload(), nil
	}
	return nil, f.group.Err()
}

// sortedInput reads the built side's keys and entries from an input, and checks its order.
type sortedInput struct {
	read    func() (*column.Batch, error)
	encoder *entryEncoder
	check   *rowops.OrderCheck
	row     int
	rows    int
	count   int64
	err     error
}

func (in *sortedInput) Next() bool {
	for in.row++; in.row >= in.rows; in.row = 0 {
		var b *column.Batch
		b, in.err = in.read()
		if b == nil {
			return false
		}
		in.encoder.encode(b)
		in.rows = b.Rows
	}
	in.count++
	_, in.err = in.check.Next(in.encoder.keys, in.row)
	return in.err == nil
}

func (in *sortedInput) Key() []byte     { return in.encoder.keys.Key(in.row) }
func (in *sortedInput) Payload() []byte { return in.encoder.entry(in.row, in.count) }
func (in *sortedInput) Err() error      { return in.err }
