package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/riffle/riffle/internal/column"
)

// driverConnection is what the driver gives in a build with cgo.
type driverConnection interface {
	driver.Conn
	AutoCommit() bool
}

// A sqliteConnection uses the driver directly: database/sql would copy every
// value once more, and hide the connection that a transaction lives on.
type sqliteConnection struct {
	*sqlite
	conn driverConnection
	// created is set if there was no file before.
	created bool
	// began is set from begin to commit, also if SQLite rolls back in between.
	began    bool
	prepared map[string]driver.Stmt
	args     []driver.NamedValue
}

// start takes a statement's first step. It goes the driver's way for queries
// whatever the statement, since that binds all values in one call to C.
func (c *sqliteConnection) start(ctx context.Context, s statement) (*sqliteRows, error) {
	c.args = column.Resized(c.args, len(s.args))
	for i, value := range s.args {
		c.args[i].Ordinal, c.args[i].Value = i+1, value
	}
	r := &sqliteRows{conn: c}
	err := c.patiently(ctx, func() (err error) {
		prepared := c.prepared[s.sql]
		if prepared == nil {
			if prepared, err = c.conn.Prepare(s.sql); err != nil {
				return err
			}
			c.prepared[s.sql] = prepared
		}
		r.Rows, err = prepared.(driver.StmtQueryContext).QueryContext(ctx, c.args)
		return err
	})
	if !s.reused {
		r.owned = c.prepared[s.sql]
		delete(c.prepared, s.sql)
	}
	if err != nil {
		r.Rows = nil
		r.close()
		return nil, err
	}
	return r, nil
}

func (c *sqliteConnection) execute(ctx context.Context, s statement) (gaveRow bool, err error) {
	r, err := c.start(ctx, s)
	if err != nil {
		return false, err
	}
	defer r.close()
	for {
		if more, err := r.next(nil); !more {
			return gaveRow, err
		}
		gaveRow = true
	}
}

func (c *sqliteConnection) query(ctx context.Context, s statement) (rows, error) {
	r, err := c.start(ctx, s)
	if err != nil {
		return nil, err
	}
	// The driver converts by this very slice: bad dates to year 1, offsets to UTC,
	// 2 to true. With no declared types, it converts nothing.
	clear(r.declaredTypes())
	return r, nil
}

type sqliteRows struct {
	driver.Rows
	conn *sqliteConnection
	// owned is the statement, if it ends with its rows.
	owned driver.Stmt
}

func (r *sqliteRows) declaredTypes() []string {
	return r.Rows.(interface{ DeclTypes() []string }).DeclTypes()
}

func (r *sqliteRows) width() int { return len(r.Columns()) }

func (r *sqliteRows) next(row []driver.Value) (bool, error) {
	err := r.Next(row)
	if err == nil || errors.Is(err, io.EOF) {
		return err == nil, nil
	}
	return false, r.conn.explain(err)
}

// close drops the driver's errors, which only repeat that of the last step.
func (r *sqliteRows) close() {
	if r.Rows != nil {
		_ = r.Close()
	}
	if r.owned != nil {
		_ = r.owned.Close()
	}
}

// begin takes the write lock at once, so that no later statement has to wait for it.
func (c *sqliteConnection) begin(ctx context.Context) error {
	_, err := c.execute(ctx, statement{sql: "BEGIN IMMEDIATE", reused: true})
	c.began = err == nil
	return err
}

func (c *sqliteConnection) inTransaction() bool { return !c.conn.AutoCommit() }

// commit can be cancelled only while it waits for a lock, so its outcome is never in doubt.
func (c *sqliteConnection) commit(ctx context.Context) error {
	err := c.patiently(ctx, func() error { return c.uninterrupted("COMMIT") })
	c.began = err != nil
	return err
}

func (c *sqliteConnection) uninterrupted(sql string) error {
	_, err := c.conn.(driver.ExecerContext).ExecContext(context.Background(), sql, nil)
	return err
}

func (c *sqliteConnection) close() error {
	for _, prepared := range c.prepared {
		_ = prepared.Close() // Its error only repeats that of its last step.
	}
	var err error
	if c.inTransaction() {
		err = c.uninterrupted("ROLLBACK")
	}
	return errors.Join(c.explain(err), c.explain(c.conn.Close()), c.removeIfUnused())
}

// removeIfUnused removes a new file that nothing was committed to, by anyone.
func (c *sqliteConnection) removeIfUnused() error {
	if info, err := os.Stat(c.path); !c.created || err != nil || info.Size() > 0 {
		return nil
	}
	if err := os.Remove(c.path); err != nil {
		return fmt.Errorf("an empty database is left behind, and can be deleted: %w", err)
	}
	return nil
}
