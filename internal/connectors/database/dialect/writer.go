package dialect

import (
	"context"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A Load is what a target will write.
type Load struct {
	Table TableName
	// Fields are written to Columns, one to one.
	Fields  []operator.TargetColumn
	Columns []Column
	// Key lists the columns by which rows are found. It is empty if all are inserts.
	Key []int
	// CommitsMidway is set if there may be commits before the Writer is finished.
	CommitsMidway bool
	Log           *sessionlog.Logger
}

// KeyNames returns the names of the key's columns.
func (l Load) KeyNames() []string { return ColumnNames(column.Pick(l.Columns, l.Key)) }

// Updated lists the columns that are not in the key.
func (l Load) Updated() []int {
	return slices.DeleteFunc(column.Range(len(l.Columns)), func(i int) bool { return slices.Contains(l.Key, i) })
}

// WarnOfNoIndex says that finding rows by the key is slow.
func (l Load) WarnOfNoIndex() {
	l.Log.Warn(nil, "%s has no index on %s, so each row may search all of it; create one if the load is slow",
		l.Table, strings.Join(l.KeyNames(), ", "))
}

// An Action is what is done with a row.
type Action uint8

// The actions. Upsert updates the rows with the key, and inserts if there is none.
const (
	Insert Action = iota
	Upsert
	Update
	Delete
)

// Misses tells of the updates and deletes that matched no row. One that matches and changes nothing is no miss.
type Misses struct {
	// Updates lists rows of the batch, in order.
	Updates []int
	Deletes int64
}

// Add records a row that matched nothing. That is no miss for an insert or an upsert.
func (m *Misses) Add(row int, action Action) {
	switch action {
	case Update:
		m.Updates = append(m.Updates, row)
	case Delete:
		m.Deletes++
	case Insert, Upsert:
	}
}

// A Writer carries out a Load.
type Writer interface {
	// NewBuffer returns room for the batches of one lane.
	NewBuffer() Buffer
	// CanUndo reports whether a savepoint undoes what is written.
	CanUndo() bool
	// Finish removes what was added to the database only for the load.
	Finish(ctx context.Context) error
}

// A Buffer holds a batch in the form that the database takes.
type Buffer interface {
	// Encode takes a vector for each field, and appends to errs the rows that the
	// table would change or could not take. It does not use the connection.
	Encode(vectors []*column.Vector, errs []operator.RowError) []operator.RowError
	// Apply writes the rows from start on, one for each action, as if one at a time.
	// After a Refusal, any part of that may be done.
	Apply(ctx context.Context, start int, actions []Action) (Misses, error)
}

// LeadingRun returns how many actions at the start are alike.
func LeadingRun(actions []Action) int {
	n := 0
	for n < len(actions) && actions[n] == actions[0] {
		n++
	}
	return n
}
