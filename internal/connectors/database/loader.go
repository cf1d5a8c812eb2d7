package database

import (
	"errors"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A loader writes a target's rows to its table. Lanes encode their batches side by
// side, and apply them in order.
type loader struct {
	*target
	team   []*member
	writer dialect.Writer
	early  []earlyReference

	// The rest is used in order.
	conn          dialect.Connection
	missedDeletes int64
	// stride is the most rows that are tried together. It halves when the database
	// refuses one of them, and doubles when it takes them all.
	stride int
}

// longestStride is more than any batch holds.
const longestStride = 1 << 16

// A load is one lane's batch on its way into the table.
type load struct {
	*loader
	lane      operator.Lane
	converter *rowops.Converter
	batch     *column.Batch
	buffer    dialect.Buffer
	actions   []dialect.Action
	// errs lists the rows found in error before they reach the database.
	errs []operator.RowError
}

func (l *loader) newStep(lane operator.Lane) operator.Step {
	one := &load{loader: l, lane: lane, converter: rowops.NewConverter(l.fed), buffer: l.writer.NewBuffer()}
	return func(b *column.Batch) error {
		one.encode(b)
		return lane.InOrder(one.write)
	}
}

var (
	errFlaggedReject = errors.New("the row is flagged DD_REJECT")
	errNoKey         = errors.New(`the row is flagged to be updated or deleted, and the target has no "key"; ` +
		`name there the columns by which a row is found`)
)

func (l *load) encode(b *column.Batch) {
	l.batch = b
	l.errs = l.errs[:0]
	l.actions = column.Resized(l.actions, b.Rows)
	for row := range b.Rows {
		var err error
		if l.actions[row], err = l.action(row); err != nil {
			l.errs = append(l.errs, operator.RowError{Row: row, Err: err})
		}
	}
	converted, errs := l.converter.Convert(b)
	l.errs = rowops.FirstOfEachRow(l.buffer.Encode(converted.Columns[len(b.Columns):], append(l.errs, errs...)))
}

// action follows a row's DD_ constant. Any other flag, or none, is an insert.
func (l *load) action(row int) (dialect.Action, error) {
	if l.mode == modeUpsert {
		return dialect.Upsert, nil
	}
	flag := int64(expression.DDInsert)
	if l.flag >= 0 && !l.batch.Columns[l.flag].Nulls[row] {
		flag = l.batch.Columns[l.flag].Ints[row]
	}
	if flag == expression.DDReject {
		return 0, errFlaggedReject
	} else if flag != expression.DDUpdate && flag != expression.DDDelete {
		flag = expression.DDInsert
	}
	switch action := l.onFlag[flag]; {
	case action == "insert":
		return dialect.Insert, nil
	case action == "reject":
		return 0, fmt.Errorf(`the target takes no row with this flag, since its %s is "reject"; `+
			`filter such rows out, or change that`, flagProperties[flag])
	case len(l.key) == 0:
		return 0, errNoKey
	case action == "update":
		return dialect.Update, nil
	case action == "upsert":
		return dialect.Upsert, nil
	}
	return dialect.Delete, nil
}

// write applies the batch. At a boundary it waits until the team has committed, so
// that nothing which goes wrong later can undo a complete transaction.
func (l *load) write() error {
	if !l.db.commitsTransactions {
		return l.storeOrReject(0, l.batch.Rows)
	}
	return l.batch.Transactions(func(start, end int, commit bool) error {
		if err := l.storeOrReject(start, end); err != nil || !commit {
			return err
		}
		if err := l.passTurn(l.team, false); err != nil {
			return err
		}
		return l.takeTurn(l.team)
	})
}

// storeOrReject stores rows [start, end), and rejects those among them that are in error.
func (l *load) storeOrReject(start, end int) error {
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

// store writes rows [start, end), and finds by bisection each that the database refuses.
func (l *load) store(start, end int) (err error) {
	if err := l.checkOrder(start, end); err != nil {
		return err
	}
	if start < end {
		l.conn, err = l.begin()
	}
	for err == nil && start < end {
		rows := 1
		if l.writer.CanUndo() {
			rows = min(l.stride, end-start)
		}
		err = l.attempt(start, start+rows)
		switch {
		case !dialect.IsRefusal(err):
			start += rows
			l.stride = min(2*l.stride, longestStride)
		case rows > 1:
			err = nil
			l.stride = rows / 2
		default:
			reason := fmt.Errorf("the database refused the row: %w", err)
			err = l.lane.Reject(l.batch, l.input, operator.RowError{Row: start, Err: reason})
			start++
		}
	}
	return err
}

// checkOrder refuses rows that refer to what a later target will truncate.
func (l *load) checkOrder(start, end int) error {
	for row := start; row < end && (l.early != nil || !l.hasLoaded); row++ {
		if l.actions[row] == dialect.Delete {
			continue
		}
		l.hasLoaded = true
		for _, reference := range l.early {
			if reference.isMadeBy(l.batch, row) {
				return reference.err
			}
		}
	}
	return nil
}

// attempt applies all the rows or, after a refusal, none. It takes a savepoint,
// because a statement that is refused may leave part of its work behind.
func (l *load) attempt(start, end int) error {
	if err := l.savepoint("SAVEPOINT riffle_rows"); err != nil {
		return err
	}
	missed, outcome := l.buffer.Apply(l.env.Context(), start, l.actions[start:end])
	switch {
	case outcome == nil:
		l.written += int64(end - start - len(missed.Updates))
		l.missedDeletes += missed.Deletes
	case !dialect.IsRefusal(outcome):
		return fmt.Errorf("cannot write table %s: %w", l.table, outcome)
	default:
		if err := l.savepoint("ROLLBACK TO SAVEPOINT riffle_rows"); err != nil {
			return err
		}
	}
	if err := l.savepoint("RELEASE SAVEPOINT riffle_rows"); err != nil {
		return err
	}
	if outcome != nil {
		return outcome
	}
	return l.settleUnmatched(missed.Updates)
}

// settleUnmatched drops or rejects the updates that matched no row.
func (l *load) settleUnmatched(rows []int) error {
	if l.dropsUnmatched || len(rows) == 0 {
		l.env.ReportDropped(len(rows))
		return nil
	}
	reason := fmt.Errorf(`the update matched no row of %s by %s; set "onUpdate": "upsert" to insert such rows, `+
		`or "noMatch": "drop" to leave them out`, l.table, strings.Join(l.keyNames(), ", "))
	for _, row := range rows {
		if err := l.lane.Reject(l.batch, l.input, operator.RowError{Row: row, Err: reason}); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) savepoint(sql string) error {
	if !l.writer.CanUndo() {
		return nil
	}
	return l.conn.Execute(l.env.Context(), dialect.Statement{SQL: sql, Reused: true})
}
