package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

func (c *connection) Freeze(ctx context.Context) error {
	if err := c.execute(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return err
	}
	return c.execute(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT")
}

// Begin turns autocommit off, so that nothing after a routine's own COMMIT stays either.
func (c *connection) Begin(ctx context.Context, _ bool) error {
	err := c.execute(ctx, "SET autocommit = 0")
	if err == nil {
		err = c.execute(ctx, "START TRANSACTION")
	}
	c.began = err == nil
	return err
}

func (c *connection) InTransaction() bool { return c.began }

// CheckDeferred has nothing to do: MySQL defers no constraint.
func (*connection) CheckDeferred(context.Context) error { return nil }

func (c *connection) Commit(ctx context.Context) error {
	if !c.began {
		return operator.ErrStopped // After a rollback, COMMIT would report no error.
	}
	if err := c.sequences.Advance(ctx, c.advance); err != nil {
		return err
	}
	return server.Commit(ctx, c.Address, func(ctx context.Context) (bool, error) {
		err := c.execute(ctx, "COMMIT AND NO CHAIN NO RELEASE")
		answered := err == nil || numberOf(err) != 0
		c.began = false
		if err == nil || !answered {
			c.created = nil
		}
		return answered, err
	})
}

// Create works on a second connection, because CREATE TABLE commits the transaction of its own.
func (c *connection) Create(ctx context.Context, name dialect.TableName, columns []dialect.Column, key []string) error {
	// These collations take no two different texts for one key, and keep trailing blanks apart.
	collation := "utf8mb4_0900_bin"
	if c.isMariaDB {
		collation = "utf8mb4_nopad_bin"
	}
	side, err := c.open(ctx, dialect.ReadWrite)
	if err != nil {
		return err
	}
	err = side.execute(ctx, dialect.Creation(c, name, columns, key)+" ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE "+collation)
	if err == nil || side.abandoned {
		c.created = append(c.created, name)
	}
	return errors.Join(err, side.Close())
}

// Close leaves the rollback to the server. From a second connection, it then ends a
// statement that still runs, and drops the tables that nothing was committed to.
func (c *connection) Close() error {
	_ = c.conn.Close() // The transaction ends however the socket does.
	if !c.abandoned && c.created == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), server.ClosingWait)
	defer cancel()
	side, err := c.open(ctx, dialect.ReadWrite)
	if err == nil {
		defer func() { _ = side.conn.Close() }()
		if c.abandoned && c.id != "" {
			_ = side.execute(ctx, "KILL "+c.id) // It may have ended by itself.
		}
	}
	var left []string
	for _, name := range c.created {
		if err != nil || side.dropIfEmpty(ctx, name) != nil {
			left = append(left, name.String())
		}
	}
	if left != nil {
		return fmt.Errorf("these new tables are left empty in %s, and can be dropped: %s", c.Address, strings.Join(left, ", "))
	}
	return nil
}

// dropIfEmpty keeps a table that someone else has written to. DROP waits for the rollback.
func (c *connection) dropIfEmpty(ctx context.Context, name dialect.TableName) error {
	used, err := c.run(ctx, dialect.Statement{SQL: "SELECT 1 FROM " + name.Quoted(c) + " LIMIT 1"})
	if numberOf(err) == noSuchTable {
		return nil
	}
	if err == nil && !used {
		err = c.execute(ctx, "DROP TABLE "+name.Quoted(c))
	}
	return err
}
