package server

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A Sequence gives the default of a column that a load fills with ids of its own.
type Sequence struct {
	// Name is SQL.
	Name string

	Start, Step     int64
	least, greatest int64
	// Furthest is the id written that the sequence would reach last. It counts only if isDue,
	// which is set when Furthest changes, and cleared once the sequence has passed it.
	Furthest int64
	isDue    bool

	// column is a place in the load, and format writes its values.
	column int
	format Formatter
	// isUpdated is set unless the column is in the key.
	isUpdated bool
}

// NewSequence returns that of the load's column at a place, which has type t.
// bounds holds the catalog's texts for its start, least value, greatest value and step.
func NewSequence(name string, load dialect.Load, place int, t Type, bounds []string) (*Sequence, error) {
	n, err := Integers(bounds)
	if err != nil {
		return nil, err
	}
	return &Sequence{
		Name: name, Start: n[0], least: n[1], greatest: n[2], Step: n[3],
		column: place, format: NewFormatter(load.Fields[place], t), isUpdated: !slices.Contains(load.Key, place),
	}, nil
}

func (s *Sequence) note(id int64) {
	if id < s.least || id > s.greatest {
		return
	}
	if !s.isDue || (id > s.Furthest) == (s.Step > 0) {
		s.Furthest, s.isDue = id, true
	}
}

// Behind returns how many values, from next on, the sequence must skip to pass Furthest, and the last of them.
func (s *Sequence) Behind(next int64) (count uint64, last int64) {
	var steps uint64
	switch {
	case s.Step > 0 && next <= s.Furthest:
		steps = uint64(s.Furthest-next) / uint64(s.Step)
	case s.Step < 0 && next >= s.Furthest:
		steps = uint64(next-s.Furthest) / uint64(-s.Step)
	default:
		return 0, 0
	}
	return steps + 1, next + int64(steps)*s.Step
}

// Sequences lists those of a load, or of all the loads on a connection.
type Sequences []*Sequence

// Advance has move take each past the ids that were written since the last time, so that it never gives one of them.
func (sequences Sequences) Advance(ctx context.Context, move func(context.Context, *Sequence) error) error {
	for _, s := range sequences {
		if !s.isDue {
			continue
		}
		if err := move(ctx, s); err != nil {
			return err
		}
		s.isDue = false
	}
	return nil
}

// Watch returns a buffer that tells the sequences of the ids in the rows that the table has taken.
func (sequences Sequences) Watch(buffer dialect.Buffer) dialect.Buffer {
	if len(sequences) == 0 {
		return buffer
	}
	return &idBuffer{Buffer: buffer, sequences: sequences, ids: make([][]optionalID, len(sequences))}
}

type idBuffer struct {
	dialect.Buffer
	sequences Sequences
	// ids holds the batch's column for each sequence.
	ids  [][]optionalID
	text []byte
}

type optionalID struct {
	value int64
	given bool
}

func (b *idBuffer) Encode(vectors []*column.Vector, errs []operator.RowError) []operator.RowError {
	for i, s := range b.sequences {
		v := vectors[s.column]
		b.ids[i] = column.Resized(b.ids[i], v.Len())
		for row := range b.ids[i] {
			b.ids[i][row] = b.idAt(v, row, s.format)
		}
	}
	return b.Buffer.Encode(vectors, errs)
}

func (b *idBuffer) idAt(v *column.Vector, row int, format Formatter) optionalID {
	if v.Nulls[row] {
		return optionalID{}
	}
	if v.Type.IsWhole() {
		return optionalID{v.Ints[row], true}
	}
	text, err := format(b.text[:0], v, row)
	if err != nil {
		return optionalID{}
	}
	b.text = text
	whole, _, _ := strings.Cut(strings.TrimSpace(column.View(text)), ".")
	id, err := strconv.ParseInt(whole, 10, 64)
	return optionalID{id, err == nil}
}

func (b *idBuffer) Apply(ctx context.Context, start int, actions []dialect.Action) (dialect.Misses, error) {
	missed, err := b.Buffer.Apply(ctx, start, actions)
	if err != nil {
		return missed, err
	}
	for i, s := range b.sequences {
		for row, action := range actions {
			id := b.ids[i][start+row]
			if id.given && action != dialect.Delete && (action != dialect.Update || s.isUpdated) {
				s.note(id.value)
			}
		}
	}
	return missed, nil
}
