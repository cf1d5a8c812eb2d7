package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

const beginSnapshot = "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

func (*postgres) Sharing() dialect.Sharing { return dialect.ByCloning }

func (c *connection) Freeze(ctx context.Context) error {
	results, err := c.conn.Exec(ctx, beginSnapshot+"SELECT pg_export_snapshot()").ReadAll()
	if err != nil {
		return c.explainFatal(ctx, err)
	}
	c.snapshot = string(results[len(results)-1].Rows[0][0])
	return nil
}

func (c *connection) Clone(ctx context.Context, as dialect.Dialect) (dialect.Connection, error) {
	p := as.(*postgres)
	config := p.config.Copy()
	pinTo(config, c.conn.Conn())
	clone, err := p.connect(ctx, config, dialect.ReadOnly)
	if err != nil {
		return nil, err
	}
	if err := clone.adopt(ctx, c.snapshot); err != nil {
		return nil, errors.Join(err, clone.Close())
	}
	return clone, nil
}

// adopt sets the connection up, and has it read another's snapshot.
func (c *connection) adopt(ctx context.Context, snapshot string) error {
	// A pool lets a client in at once, and has its first statement wait for a session.
	limited, cancel := context.WithTimeout(ctx, c.config.ConnectTimeout)
	defer cancel()
	err := c.setUp(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return c.Cured(fmt.Errorf("no session came free within %v", c.config.ConnectTimeout),
			"the sources of a run read together, so give the pool a session for each, or raise connect_timeout")
	}
	if err != nil {
		return err
	}
	c.snapshot = snapshot
	err = c.script(ctx, beginSnapshot+"SET TRANSACTION SNAPSHOT "+literal(snapshot))
	if dialect.IsRefusal(err) {
		return c.Cured(fmt.Errorf("the sources cannot share a snapshot: %w", err),
			"connect to one server, and not to a balancer of several")
	}
	return err
}

// replacedTables lists the tables that have been read, and whose storage is younger than the
// snapshot. pg_class is seen as it was then, and the functions see it as it is.
const replacedTables = `
	SELECT l.relation::regclass FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
	WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND pg_get_indexdef(l.relation) IS NULL
		AND c.relfilenode IS DISTINCT FROM 0 AND c.relfilenode IS DISTINCT FROM pg_relation_filenode(l.relation)`

// checkSnapshot is called after a query. A table that was truncated since the snapshot has looked empty.
func (c *connection) checkSnapshot(ctx context.Context) error {
	replaced, err := c.texts(ctx, replacedTables)
	if err != nil || replaced == nil {
		return err
	}
	return c.Cured(fmt.Errorf("table %s was truncated or replaced after the run began", replaced[0][0]),
		"its rows of that moment are gone, so run again")
}
