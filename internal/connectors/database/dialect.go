// Package database is the source and the target for SQL databases.
//
// The nodes of a run that name one database share a database value. It fixes the
// order in which they work (order.go), hands its one connection from each to the
// next (turns.go), and holds the transaction that all of them write in
// (transaction.go). What is particular to one product stands behind dialect and
// connection, and for SQLite in the files named after it.
package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/property"
)

// A dialect is one database, with the ways of its product.
type dialect interface {
	syntax
	// String names the database in messages.
	String() string
	// is reports whether other is this database, however it was spelt.
	is(other dialect) bool
	open(ctx context.Context, mode access) (connection, error)

	// fieldType returns the type that a column is read as. It is not stated if the
	// declaration leaves open what the column holds.
	fieldType(declared string) (t column.Type, stated bool)
	// columnType returns the declaration of a new column.
	columnType(c operator.TargetColumn) string
	// encoder returns what writes c to a column with that declaration.
	encoder(c operator.TargetColumn, declared string) encoder
}

// A syntax is how a product's SQL is written.
type syntax interface {
	// scan cuts SQL into code, quoted texts and comments.
	scan(sql string) ([]token, error)
	// isComplete reports whether a semicolon after sql ends its statement.
	isComplete(sql string) bool
	// checkStatement refuses one that has no place inside the run's transaction.
	checkStatement(sql string) error
	// quote returns a name in a form that can be taken for nothing else.
	quote(name string) string
	// bind returns the placeholder for a parameter, and the value to bind to it.
	bind(value *column.Vector) (placeholder string, bound driver.Value)
}

// An encoder returns a value that is not NULL as the driver takes it, or says why
// its column would change it. It keeps new texts in arena.
type encoder func(v *column.Vector, row int, arena *column.Arena) (driver.Value, error)

type access uint8

const (
	readOnly access = iota
	readWrite
	createIfMissing
)

// A connection serves one goroutine at a time. Its errors give cause and cure.
type connection interface {
	// execute runs a statement to its end, and reports whether it gave a row.
	execute(ctx context.Context, s statement) (gaveRow bool, err error)
	// query starts a statement whose values come just as they are stored.
	query(ctx context.Context, s statement) (rows, error)
	// describe returns the columns of a query, and reads no row.
	describe(ctx context.Context, s statement) ([]tableColumn, error)
	// selectFrom returns the query for some columns of a table, in the table's order.
	selectFrom(name tableName, columns []string) statement
	// table describes a table or view. A missing one has no columns.
	table(ctx context.Context, name tableName) (tableShape, error)
	tableNames(ctx context.Context) ([]string, error)
	// scansTable reports whether a query would read a whole table.
	scansTable(ctx context.Context, s statement) (bool, error)
	// violations counts, for each table, the rows that break a deferred constraint.
	violations(ctx context.Context) (map[string]int64, error)

	begin(ctx context.Context) error
	inTransaction() bool
	commit(ctx context.Context) error
	// close rolls back what is not committed.
	close() error
}

// rows is a running query. Its values are nil, int64, float64, string or []byte.
type rows interface {
	// next fills row, which has a place for each column, or reports the end.
	next(row []driver.Value) (bool, error)
	width() int
	close()
}

// A statement is SQL with the values of its placeholders.
type statement struct {
	sql  string
	args []driver.Value
	// reused is set if it is worth keeping prepared.
	reused bool
}

type tableColumn struct{ name, declared string }

type tableShape struct {
	columns []tableColumn
	// refersToItself is set if a foreign key leads back to the table.
	refersToItself bool
}

// A refusal is the database's objection to the values of a row. The transaction
// is still open after it.
type refusal struct{ error }

func isRefusal(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}

var (
	scheme    = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+]+):`)
	passwords = regexp.MustCompile(`(?i)^(?:[^:]+://)?[^:/@]*:(.+)@|\b(?:password|passwd|pwd)\s*=\s*(?:'([^']+)'|([^\s&;]+))`)
)

// bindConnection returns the database that a connection names, or nil if the text
// is faulty or waits for a parameter.
func bindConnection(b *operator.Binder, text property.Text) dialect {
	if !text.Known {
		return nil
	}
	prefix := scheme.FindString(text.Value)
	if strings.EqualFold(prefix, "sqlite:") {
		file := text.Value[len(prefix):]
		if file == "" || strings.ContainsRune(file, 0) {
			b.Errorf(text.At, `the connection names no file; write it as in "sqlite:shop.db"`)
			return nil
		}
		return newSQLite(file)
	}
	b.Secrets = append(b.Secrets, passwordsIn(text.Value)...)
	if prefix == "" {
		b.Errorf(text.At, `the connection does not say what kind of database it is; write it as in "sqlite:shop.db"`)
	} else {
		b.Errorf(text.At, `connections that begin with %q are not supported; the one kind is SQLite, as in "sqlite:shop.db"`, prefix)
	}
	return nil
}

// passwordsIn returns each password of a connection, as written and unescaped.
func passwordsIn(text string) (found []string) {
	for _, match := range passwords.FindAllStringSubmatch(text, -1) {
		password := strings.Join(match[1:], "")
		found = append(found, password)
		if plain, err := url.PathUnescape(password); err == nil && plain != password {
			found = append(found, plain)
		}
	}
	return found
}
