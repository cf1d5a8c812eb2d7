package sqlite

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// A run that fails removes the database file that it made, while another run may have
// that file open. SQLite notices a vanished file only if it is not empty, and would
// commit into nothing. So the file is removed only under the write lock, and whoever
// gets that lock makes sure that its file is still the one at the path.

// lock begins a write transaction, on the file that is at the path now.
func (c *connection) lock(ctx context.Context) error {
	const mostTries = 20
	for range mostTries {
		if c.isAtPath() {
			err := c.Execute(ctx, dialect.Statement{SQL: "BEGIN IMMEDIATE", Reused: true})
			if c.isAtPath() {
				return err
			}
		}
		_ = c.rollBack() // Nothing was written, and its file may be gone.
		old := c.conn
		if err := c.connect(ctx); err != nil {
			return err
		}
		_ = old.Close()
		c.created = c.created || c.file == nil
	}
	return fmt.Errorf("the new database %s keeps being removed or replaced; stop what does that, and run again", c.sqlite)
}

// isAtPath leaves a file that had content to SQLite's own check.
func (c *connection) isAtPath() bool {
	if c.file != nil && c.file.Size() > 0 {
		return true
	}
	now, err := os.Stat(c.path)
	return err == nil && os.SameFile(c.file, now)
}

// closeAndRemoveIfUnused removes a file that nothing was committed to, and that nobody is writing.
func (c *connection) closeAndRemoveIfUnused() error {
	isEmpty := func() bool {
		now, err := os.Stat(c.path)
		return err == nil && now.Size() == 0 && (c.file == nil || os.SameFile(c.file, now))
	}
	// A journal on disk would be deleted by name, which may by then be that of the next file's.
	isUnused := isEmpty() && c.uninterrupted("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE") == nil && isEmpty()
	isLeft := isUnused && os.Remove(c.path) != nil
	if err := c.conn.Close(); err != nil || !isLeft {
		return c.explain(err)
	}
	if runtime.GOOS == "windows" { // It removes no file that is open, so this harms no other run.
		_ = os.Remove(c.path)
	}
	return nil
}
