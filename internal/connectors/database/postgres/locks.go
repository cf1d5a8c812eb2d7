package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// A load that replaces rows cannot see those that another has yet to commit, and would leave them
// beside its own. So it first takes two locks, neither of which holds up a reader. The advisory
// one keeps other runs out, and needs no privilege. That of the table keeps out every writer.
const (
	// lockSpace is the first half of the key of an advisory lock, and spells "Rifl". The second is the table.
	lockSpace = 0x5269666c
	// mayLock is a condition for holds.
	mayLock = "relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE')"
)

// locking returns the statements that lock a table, the first of which calls that function.
func (c *connection) locking(ctx context.Context, name dialect.TableName, function string) ([]string, error) {
	table := name.Quoted(c)
	statements := []string{fmt.Sprintf("SELECT %s(%d, %s::regclass::oid::int)", function, lockSpace, literal(table))}
	allowed, err := c.holds(ctx, name, mayLock)
	if allowed {
		statements = append(statements, "LOCK TABLE "+table+" IN SHARE ROW EXCLUSIVE MODE")
	}
	return statements, err
}

// Empty deletes, because after TRUNCATE an older snapshot would see no rows. Its advisory lock
// outlasts the commits of a run that has several.
func (c *connection) Empty(ctx context.Context, name dialect.TableName) error {
	statements, err := c.locking(ctx, name, "pg_advisory_lock")
	if err != nil {
		return err
	}
	c.holdsSessionLock = true
	return c.script(ctx, strings.Join(append(statements, "DELETE FROM "+name.Quoted(c)), ";"))
}

// hasUniqueKey is a condition for holds. It is true if the columns in $2 hold no NULL, and are those
// of a unique index that ON CONFLICT can go by.
const hasUniqueKey = isPlain + ` AND (relkind = 'p' OR NOT relhassubclass) AND (
	SELECT bool_and(indimmediate) FROM pg_catalog.pg_index,
		LATERAL (SELECT array_agg(attname::text) AS names, bool_and(attnotnull) AS filled FROM pg_catalog.pg_attribute
			WHERE attrelid = c.oid AND attnum = ANY (indkey[0:indnkeyatts - 1])) AS k
	WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
		AND filled AND names @> $2::text[] AND names <@ $2::text[])`

// guardUpserts finds how upserts are kept from doubling the rows of another load: by the key's
// unique index, or else by locks.
func (w *writer) guardUpserts(ctx context.Context) error {
	var names []string
	for _, name := range w.KeyNames() {
		names = append(names, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)+`"`)
	}
	isUnique, err := w.conn.holds(ctx, w.Table, hasUniqueKey, "{"+strings.Join(names, ",")+"}")
	if err != nil {
		return err
	}
	if isUnique {
		w.steps[dialect.Upsert] = []step{upserting}
		return nil
	}
	w.locking, err = w.conn.locking(ctx, w.Table, "pg_advisory_xact_lock")
	return err
}
