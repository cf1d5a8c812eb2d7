package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"io/fs"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// driverConnection is what the driver gives in a build with cgo.
type driverConnection interface {
	driver.Conn
	AutoCommit() bool
}

// A connection uses the driver directly: database/sql would copy every
// value once more, and hide the connection that a transaction lives on.
type connection struct {
	*sqlite
	conn driverConnection
	mode dialect.Access
	// created is set if there was no file before. file is the one that was there when conn was opened.
	created bool
	file    fs.FileInfo
	// began is set from begin to commit, also if SQLite rolls back in between.
	began bool
	// oldViolations is what was wrong before the transaction, which a commit does not mind.
	oldViolations map[string]int64
	// misread is set once a statement has compared dates in different forms.
	misread  error
	prepared map[string]driver.Stmt
	args     []driver.NamedValue
}

// start takes a statement's first step. It goes the driver's way for queries
// whatever the statement, since that binds all values in one call to C.
func (c *connection) start(ctx context.Context, s dialect.Statement) (*rows, error) {
	c.args = dialect.NamedValues(c.args, s.Args)
	r := &rows{conn: c}
	err := c.retryIfLocked(ctx, func() (err error) {
		prepared := c.prepared[s.SQL]
		if prepared == nil {
			if prepared, err = c.conn.Prepare(s.SQL); err != nil {
				return err
			}
			c.prepared[s.SQL] = prepared
		}
		r.Rows, err = prepared.(driver.StmtQueryContext).QueryContext(ctx, c.args)
		return err
	})
	if !s.Reused {
		r.owned = c.prepared[s.SQL]
		delete(c.prepared, s.SQL)
	}
	if err != nil {
		r.Rows = nil
		r.Close()
		return nil, err
	}
	return r, nil
}

func (c *connection) Execute(ctx context.Context, s dialect.Statement) error {
	s, err := c.byValue(ctx, s, nil)
	if err == nil {
		_, err = c.run(ctx, s)
	}
	return err
}

func (c *connection) execute(ctx context.Context, sql string) error {
	return c.Execute(ctx, dialect.Statement{SQL: sql})
}

func (c *connection) run(ctx context.Context, s dialect.Statement) (gaveRow bool, err error) {
	r, err := c.start(ctx, s)
	if err != nil {
		return false, err
	}
	defer r.Close()
	for {
		if more, err := r.Next(nil); !more {
			return gaveRow, err
		}
		gaveRow = true
	}
}

// Query describes the statement first, which refuses one that writes.
func (c *connection) Query(ctx context.Context, s dialect.Statement) (dialect.Rows, error) {
	columns, err := c.Describe(ctx, s)
	if err != nil {
		return nil, err
	}
	rewritten, err := c.byValue(ctx, s, columns)
	if err != nil {
		return nil, err
	}
	r, err := c.query(ctx, rewritten)
	if err != nil || rewritten.SQL == s.SQL {
		return r, err
	}
	return namedRows{r, dialect.ColumnNames(columns)}, nil
}

// namedRows are those of a rewritten query. A column with no alias is named after its SQL as the user wrote it.
type namedRows struct {
	dialect.Rows
	names []string
}

func (r namedRows) Columns() []string { return r.names }

func (c *connection) query(ctx context.Context, s dialect.Statement) (dialect.Rows, error) {
	r, err := c.start(ctx, s)
	if err != nil {
		return nil, err
	}
	// The driver converts by this very slice: bad dates to year 1, offsets to UTC,
	// 2 to true. With no declared types, it converts nothing.
	clear(r.declaredTypes())
	return r, nil
}

type rows struct {
	driver.Rows
	conn *connection
	// owned is the statement, if it ends with its rows.
	owned driver.Stmt
}

func (r *rows) declaredTypes() []string {
	return r.Rows.(interface{ DeclTypes() []string }).DeclTypes()
}

func (r *rows) Next(row []driver.Value) (bool, error) {
	err := r.Rows.Next(row)
	if r.conn.misread != nil {
		return false, r.conn.misread
	}
	if err == nil || errors.Is(err, io.EOF) {
		return err == nil, nil
	}
	return false, r.conn.explain(err)
}

// Close drops the driver's errors, which only repeat that of the last step.
func (r *rows) Close() {
	if r.Rows != nil {
		_ = r.Rows.Close()
	}
	if r.owned != nil {
		_ = r.owned.Close()
	}
}

// Freeze leaves the moment to the first query.
func (c *connection) Freeze(ctx context.Context) error { return c.execute(ctx, "BEGIN") }

// Begin takes the write lock at once, so that no later statement has to wait for it.
func (c *connection) Begin(ctx context.Context, checked bool) error {
	err := c.lock(ctx)
	c.began = err == nil
	if c.began && checked {
		c.oldViolations, err = c.violations(ctx)
	}
	return err
}

func (c *connection) InTransaction() bool { return !c.conn.AutoCommit() }

// Commit can be cancelled only while it waits for a lock, so its outcome is never in doubt.
func (c *connection) Commit(ctx context.Context) error {
	err := c.retryIfLocked(ctx, func() error { return c.uninterrupted("COMMIT") })
	c.began = err != nil
	return err
}

func (c *connection) uninterrupted(sql string) error {
	_, err := c.conn.(driver.ExecerContext).ExecContext(context.Background(), sql, nil)
	return err
}

func (c *connection) Close() error {
	err := c.rollBack()
	if c.created {
		return errors.Join(err, c.closeAndRemoveIfUnused())
	}
	return errors.Join(err, c.explain(c.conn.Close()))
}

func (c *connection) rollBack() error {
	for _, prepared := range c.prepared {
		_ = prepared.Close() // Its error only repeats that of its last step.
	}
	clear(c.prepared)
	if !c.InTransaction() {
		return nil
	}
	return c.explain(c.uninterrupted("ROLLBACK"))
}
