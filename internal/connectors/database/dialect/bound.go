package dialect

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// A statement inserts up to mostRows rows, and fewer where that would take more
// than mostValues values. More would save little. SQLite allows 32,766 values and
// MySQL 65,535, and neither has tables so wide that one row would pass that.
const (
	mostRows   = 256
	mostValues = 2048
)

// valueOverhead bounds what a value adds to a packet beside its own bytes.
const valueOverhead = 12

// An Encoder returns a value that is not NULL as the driver takes it, or says why
// its column would change it.
type Encoder func(v *column.Vector, row int, store *Store) (driver.Value, error)

// A Binding says how one column takes its values.
type Binding struct {
	Encode Encoder
	// Stored is the placeholder for a value that is written, and Matches what follows
	// the column's name to compare it with one.
	Stored, Matches string
	// Respelled, if set, stands for Matches where that has found nothing. It finds the value in other spellings.
	Respelled string
}

// A BoundWriter writes through statements with a placeholder for each value.
type BoundWriter struct {
	Load
	Syntax   Syntax
	Bindings []Binding
	// Run executes a statement, and reports whether it gave or matched a row.
	Run func(ctx context.Context, s Statement) (bool, error)
	// CountsMatches is set if Run can tell that of an UPDATE and a DELETE.
	CountsMatches bool
	// InsertsSingly allows one row to a statement.
	InsertsSingly bool
	// OnConflict, if not empty, turns an INSERT into an upsert by the key.
	OnConflict string
	// Packet is the most bytes that a statement's values may have, or 0 for any number.
	// PacketCure says how to raise it.
	Packet     int
	PacketCure string

	// inserts[i] and upserts[i] write 2 to the power of i rows.
	inserts, upserts []string
	// lookups are tried in turn, until one finds the key.
	lookups []lookup
	// updateOrder lists the columns as update takes them.
	updateOrder []int
}

// A lookup is the statements that go by one condition on the key. update is empty if all columns are in the key.
type lookup struct{ find, update, remove string }

// Compose writes the statements, once the exported fields are set.
func (w *BoundWriter) Compose() {
	var stored, set, where, respelled []string
	for _, b := range w.Bindings {
		stored = append(stored, b.Stored)
	}
	for _, i := range w.Updated() {
		set = append(set, w.Syntax.Quote(w.Columns[i].Name)+" = "+stored[i])
	}
	for _, i := range w.Key {
		name, b := w.Syntax.Quote(w.Columns[i].Name), w.Bindings[i]
		where = append(where, name+" "+b.Matches)
		respelled = append(respelled, name+" "+cmp.Or(b.Respelled, b.Matches))
	}
	table := w.Table.Quoted(w.Syntax)
	row := "(" + strings.Join(stored, ",") + ")"
	into := "INSERT INTO " + table + " (" + QuoteAll(w.Syntax, ColumnNames(w.Columns)) + ") VALUES "
	for rows := 1; rows == 1 || !w.InsertsSingly && rows <= mostRows && rows*len(stored) <= mostValues; rows *= 2 {
		insert := into + strings.Repeat(row+",", rows-1) + row
		w.inserts = append(w.inserts, insert)
		if w.OnConflict != "" {
			w.upserts = append(w.upserts, insert+" "+w.OnConflict)
		}
	}
	for _, condition := range slices.Compact([]string{strings.Join(where, " AND "), strings.Join(respelled, " AND ")}) {
		from := " FROM " + table + " WHERE " + condition
		l := lookup{find: "SELECT 1" + from + " LIMIT 1", remove: "DELETE" + from}
		if set != nil {
			l.update = "UPDATE " + table + " SET " + strings.Join(set, ", ") + " WHERE " + condition
		}
		w.lookups = append(w.lookups, l)
	}
	w.updateOrder = append(w.Updated(), w.Key...)
}

// Search returns the query that looks for a key.
func (w *BoundWriter) Search() Statement {
	return Statement{SQL: w.lookups[0].find, Args: make([]driver.Value, len(w.Key))}
}

// NewBuffer implements Writer.
func (w *BoundWriter) NewBuffer() Buffer { return &boundBuffer{BoundWriter: w} }

type boundBuffer struct {
	*BoundWriter
	// values holds the rows one after another.
	values, args []driver.Value
	store        Store
	// offsets[i] is the size of the rows before row i. It is kept if there is a Packet.
	offsets []int
}

func (b *boundBuffer) Encode(vectors []*column.Vector, errs []operator.RowError) []operator.RowError {
	width, rows := len(vectors), vectors[0].Len()
	b.values = column.Resized(b.values, rows*width)
	b.store.Reset()
	for i, v := range vectors {
		encode := b.Bindings[i].Encode
		for row := range rows {
			var value driver.Value
			if !v.Nulls[row] {
				var err error
				if value, err = encode(v, row, &b.store); err != nil {
					errs = append(errs, operator.RowError{Row: row, Field: b.Fields[i].Name, Err: err})
				}
			}
			b.values[row*width+i] = value
		}
	}
	b.offsets = append(b.offsets[:0], 0)
	for row := 0; b.Packet > 0 && row < rows; row++ {
		size := 0
		for _, value := range b.values[row*width:][:width] {
			size += SizeOf(value) + valueOverhead
		}
		b.offsets = append(b.offsets, b.offsets[row]+size)
		if size > b.Packet {
			err := fmt.Errorf("the row has %d bytes, and the server takes %d at once; %s", size, b.Packet, b.PacketCure)
			errs = append(errs, operator.RowError{Row: row, Err: err})
		}
	}
	return errs
}

func (b *boundBuffer) Apply(ctx context.Context, start int, actions []Action) (missed Misses, err error) {
	for rows := 0; err == nil && len(actions) > 0; start, actions = start+rows, actions[rows:] {
		switch action := actions[0]; {
		case action == Insert:
			rows = LeadingRun(actions)
			err = b.insert(ctx, b.inserts, start, start+rows)
		case action == Upsert && b.upserts != nil:
			rows = LeadingRun(actions)
			err = b.insert(ctx, b.upserts, start, start+rows)
		default:
			var found bool
			rows = 1
			found, err = b.change(ctx, start, action)
			switch {
			case found || err != nil:
			case action == Upsert:
				err = b.insert(ctx, b.inserts, start, start+1)
			default:
				missed.Add(start, action)
			}
		}
	}
	return missed, err
}

func (b *boundBuffer) insert(ctx context.Context, statements []string, start, end int) error {
	for width := len(b.Columns); start < end; {
		power := min(bits.Len(uint(end-start)), len(statements)) - 1
		for power > 0 && b.Packet > 0 && b.offsets[start+1<<power]-b.offsets[start] > b.Packet {
			power--
		}
		next := start + 1<<power
		insert := Statement{SQL: statements[power], Args: b.values[start*width : next*width], Reused: true}
		if _, err := b.Run(ctx, insert); err != nil {
			return err
		}
		start = next
	}
	return nil
}

// change updates or deletes the rows with a row's key, and reports whether there are any.
func (b *boundBuffer) change(ctx context.Context, row int, action Action) (found bool, err error) {
	for i := 0; i < len(b.lookups) && !found && err == nil; i++ {
		found, err = b.changeBy(ctx, b.lookups[i], row, action)
	}
	return found, err
}

func (b *boundBuffer) changeBy(ctx context.Context, l lookup, row int, action Action) (bool, error) {
	run := func(sql string, columns []int) (bool, error) {
		b.args = column.PickInto(b.args, b.values[row*len(b.Columns):], columns)
		return b.Run(ctx, Statement{SQL: sql, Args: b.args, Reused: true})
	}
	sql, columns := l.update, b.updateOrder
	if action == Delete {
		sql, columns = l.remove, b.Key
	}
	if sql != "" && b.CountsMatches {
		return run(sql, columns)
	}
	found, err := run(l.find, b.Key)
	if found && sql != "" {
		_, err = run(sql, columns)
	}
	return found, err
}
