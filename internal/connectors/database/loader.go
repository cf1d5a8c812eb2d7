package database

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math/bits"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
)

// A loader writes a target's rows to its table. Lanes encode their batches side by
// side, and apply them in order.
type loader struct {
	*target
	team     []*member
	encoders []encoder
	keyNames []string
	// inserts[i] inserts 2 to the power of i rows.
	inserts []string
	// update is empty if all columns are in the key.
	find, update, remove string
	// updateOrder lists the columns as update takes them.
	updateOrder []int
	// cleanUp removes what was added to the database only for the load.
	cleanUp script

	// The rest is used in order.
	conn   connection
	args   []driver.Value
	missed misses
}

// misses counts the updates and deletes that matched no row.
type misses struct{ updates, deletes int64 }

// A load is one lane's batch on its way into the table.
type load struct {
	*loader
	lane      operator.Lane
	converter *operator.Converter
	batch     *column.Batch
	// values holds the rows one after another.
	values []driver.Value
	arena  column.Arena
	// errs lists the rows found in error before they reach the database.
	errs []operator.RowError
}

func (l *loader) newStep(lane operator.Lane) operator.Step {
	one := &load{loader: l, lane: lane, converter: operator.NewConverter(l.fed)}
	return func(b *column.Batch) error {
		one.encode(b)
		return lane.InOrder(one.write)
	}
}

var (
	errFlaggedReject = errors.New("the row is flagged DD_REJECT")
	errNoKey         = errors.New(`the row is flagged to be updated or deleted, and the target has no "key"; name there the columns by which a row is found`)
)

func (l *load) encode(b *column.Batch) {
	l.batch, l.errs = b, l.errs[:0]
	for row := 0; l.flag >= 0 && row < b.Rows; row++ {
		if action := l.action(row); action == expression.DDReject {
			l.errs = append(l.errs, operator.RowError{Row: row, Err: errFlaggedReject})
		} else if action != expression.DDInsert && len(l.key) == 0 {
			l.errs = append(l.errs, operator.RowError{Row: row, Err: errNoKey})
		}
	}
	converted, errs := l.converter.Convert(b)
	l.errs = append(l.errs, errs...)
	width := len(l.fed)
	l.values = column.Resized(l.values, b.Rows*width)
	l.arena.Reset()
	for i, v := range converted.Columns[len(b.Columns):] {
		for row := range b.Rows {
			var value driver.Value
			if !v.Nulls[row] {
				var err error
				if value, err = l.encoders[i](v, row, &l.arena); err != nil {
					l.errs = append(l.errs, operator.RowError{Row: row, Field: l.fed[i].Name, Err: err})
				}
			}
			l.values[row*width+i] = value
		}
	}
	l.errs = operator.FirstOfEachRow(l.errs)
}

// action returns a row's DD_ constant. Any other flag, or none, is an insert.
func (l *load) action(row int) int64 {
	if l.flag < 0 {
		return expression.DDInsert
	}
	flags := l.batch.Columns[l.flag]
	if flag := flags.Ints[row]; !flags.Nulls[row] && flag >= expression.DDUpdate && flag <= expression.DDReject {
		return flag
	}
	return expression.DDInsert
}

// write applies the batch. At a boundary it waits until the team has committed, so
// that nothing which goes wrong later can undo a complete transaction.
func (l *load) write() error {
	if !l.db.commitsTransactions {
		return l.sift(0, l.batch.Rows)
	}
	return l.batch.Transactions(func(start, end int, commit bool) error {
		if err := l.sift(start, end); err != nil || !commit {
			return err
		}
		if err := l.passTurn(l.team, false); err != nil {
			return err
		}
		return l.takeTurn(l.team)
	})
}

// sift stores rows [start, end), and rejects those among them that are in error.
func (l *load) sift(start, end int) error {
	for ; len(l.errs) > 0 && l.errs[0].Row < end; l.errs = l.errs[1:] {
		if err := l.store(start, l.errs[0].Row); err != nil {
			return err
		}
		if err := l.lane.Reject(l.batch, l.input, l.errs[0]); err != nil {
			return err
		}
		start = l.errs[0].Row + 1
	}
	return l.store(start, end)
}

// store tries the rows together. If the database refuses one, it tries each alone.
func (l *load) store(start, end int) (err error) {
	if start == end {
		return nil
	}
	if l.conn, err = l.begin(); err != nil {
		return err
	}
	if err = l.attempt(start, end); isRefusal(err) {
		err = l.storeEach(start, end)
	}
	return err
}

func (l *load) storeEach(start, end int) error {
	for row := start; row < end; row++ {
		err := l.attempt(row, row+1)
		if isRefusal(err) {
			err = l.lane.Reject(l.batch, l.input, operator.RowError{Row: row, Err: fmt.Errorf("the database refused the row: %w", err)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attempt applies all the rows or, after a refusal, none. It takes a savepoint,
// because a statement that is refused may leave part of its work behind.
func (l *load) attempt(start, end int) error {
	if err := l.execute("SAVEPOINT riffle_rows", nil); err != nil {
		return err
	}
	missed := l.missed
	outcome := l.apply(start, end)
	switch {
	case outcome == nil:
		l.written += int64(end - start)
	case !isRefusal(outcome):
		return fmt.Errorf("cannot write table %s: %w", l.table, outcome)
	default:
		l.missed = missed
		if err := l.execute("ROLLBACK TO SAVEPOINT riffle_rows", nil); err != nil {
			return err
		}
	}
	if err := l.execute("RELEASE SAVEPOINT riffle_rows", nil); err != nil {
		return err
	}
	return outcome
}

func (l *load) apply(start, end int) (err error) {
	for next := start; err == nil && start < end; start = next {
		for next < end && l.mode != modeUpsert && l.action(next) == expression.DDInsert {
			next++
		}
		if next > start {
			err = l.insert(start, next)
		} else {
			next, err = start+1, l.change(start)
		}
	}
	return err
}

func (l *load) insert(start, end int) error {
	for width := len(l.fed); start < end; {
		power := min(bits.Len(uint(end-start)), len(l.inserts)) - 1
		next := start + 1<<power
		if err := l.execute(l.inserts[power], l.values[start*width:next*width]); err != nil {
			return err
		}
		start = next
	}
	return nil
}

// change applies a row that has a key. It looks for the key first, because a count
// of changed rows is 0 for a view, and where a trigger skips the change.
func (l *load) change(row int) error {
	values := l.values[row*len(l.fed):]
	l.args = column.PickInto(l.args, values, l.key)
	found, err := l.conn.execute(l.env.Context(), statement{sql: l.find, args: l.args, reused: true})
	switch deletes := l.action(row) == expression.DDDelete; {
	case err != nil:
		return err
	case !found && l.mode == modeUpsert:
		return l.insert(row, row+1)
	case !found && deletes:
		l.missed.deletes++
	case !found:
		l.missed.updates++
	case deletes:
		return l.execute(l.remove, l.args)
	case l.update != "":
		l.args = column.PickInto(l.args, values, l.updateOrder)
		return l.execute(l.update, l.args)
	}
	return nil
}

func (l *load) execute(sql string, args []driver.Value) error {
	_, err := l.conn.execute(l.env.Context(), statement{sql: sql, args: args, reused: true})
	return err
}
