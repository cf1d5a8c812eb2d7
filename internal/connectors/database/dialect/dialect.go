// Package dialect is the contract between the database source and target and each
// database product, with the parts that several products share.
package dialect

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// A Dialect is one database, with the ways of its product.
type Dialect interface {
	Syntax
	// String names the database in messages. It holds no password.
	String() string
	// Is reports whether other is this database, however it was spelt.
	Is(other Dialect) bool
	// Login tells apart the connections to one database that are not alike.
	Login() string
	Open(ctx context.Context, mode Access) (Connection, error)
	// Sharing says how several sources come to see the database at one moment.
	Sharing() Sharing

	// FieldType returns the type that a column is read as. It is not stated if the
	// declaration leaves open what the column holds.
	FieldType(declared string) (t column.Type, stated bool)
	// Declare returns the columns of a new table whose primary key has those names.
	Declare(fields []operator.TargetColumn, key []string) []Column
}

// Access is what a connection is for.
type Access uint8

// The kinds of access. Inspect describes tables and queries, and reads no rows.
const (
	Inspect Access = iota
	ReadOnly
	ReadWrite
	CreateIfMissing
)

// Sharing is a way for several queries to read one snapshot.
type Sharing uint8

// The ways of sharing.
const (
	// ByCloning gives each a connection of its own. Every Connection is a Cloner.
	ByCloning Sharing = iota
	// ByInterleaving has them open on one connection at once.
	ByInterleaving
	// ByTurns has them run on one connection, one after the other.
	ByTurns
)

// A Cloner is a Connection that can hand its snapshot on.
type Cloner interface {
	Connection
	// Clone opens a connection that sees what this one does. It is called after Freeze, and before any query.
	Clone(ctx context.Context, as Dialect) (Connection, error)
}

// A Connection serves one goroutine at a time. Its errors give cause and cure.
type Connection interface {
	References
	// Execute runs a statement to its end.
	Execute(ctx context.Context, s Statement) error
	// Query starts a statement whose values come just as they are stored.
	Query(ctx context.Context, s Statement) (Rows, error)
	// Describe returns the columns of a query, and reads no row.
	Describe(ctx context.Context, s Statement) ([]Column, error)
	// SelectFrom returns the query for some columns of a table.
	SelectFrom(name TableName, columns []string) Statement
	// Table describes a table or view. A missing one has no columns.
	Table(ctx context.Context, name TableName) (Table, error)
	// TableNames lists the tables of a schema, which may be empty.
	TableNames(ctx context.Context, schema string) ([]string, error)
	// Create makes a table that does not outlast a rollback.
	Create(ctx context.Context, name TableName, columns []Column, key []string) error
	// Empty removes a table's rows, inside the transaction.
	Empty(ctx context.Context, name TableName) error
	NewWriter(ctx context.Context, load Load) (Writer, error)

	// Freeze has all further queries of a ReadOnly connection see the database at one moment.
	Freeze(ctx context.Context) error
	// Begin starts a transaction. If it is checked, CheckDeferred will be called on it.
	Begin(ctx context.Context, checked bool) error
	InTransaction() bool
	// CheckDeferred looks for what Commit would refuse.
	CheckDeferred(ctx context.Context) error
	Commit(ctx context.Context) error
	// Close rolls back what is not committed.
	Close() error
}

// Rows is a running query. Its values are nil, bool, int64, float64, string,
// []byte or Ambiguous, and are the caller's to keep.
type Rows interface {
	Columns() []string
	// Next fills row, which has a place for each column, or reports the end.
	Next(row []driver.Value) (bool, error)
	Close()
}

// Ambiguous is an instant whose local time is also that of another.
type Ambiguous struct {
	// Text is exact if it HasOffset.
	Text      string
	HasOffset bool
	// Err says why no datetime can hold it.
	Err error
}

// A Statement is SQL with the values of its placeholders.
type Statement struct {
	SQL  string
	Args []driver.Value
	// Reused is set if it is worth keeping prepared.
	Reused bool
	// KeepsPadding has a query give the blanks with which the server fills a char(n).
	KeepsPadding bool
}

// A Column belongs to a table or a query. Declared is its type, in the product's words.
type Column struct{ Name, Declared string }

// A Table is a table or view, with its name as the database spells it.
type Table struct {
	Name    TableName
	Columns []Column
}

// Cured names the database before an error, and adds the cure if there is one.
func Cured(database fmt.Stringer, err error, cure string) error {
	if cure == "" {
		return fmt.Errorf("%s: %w", database, err)
	}
	return fmt.Errorf("%s: %w; %s", database, err, cure)
}

// A Refusal is the database's objection to the values of a row. The transaction
// can go on after it, from a savepoint.
type Refusal struct{ Cause error }

func (r Refusal) Error() string { return r.Cause.Error() }

func (r Refusal) Unwrap() error { return r.Cause }

// IsRefusal reports whether err holds a Refusal.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	return refused
}
