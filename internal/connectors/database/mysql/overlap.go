package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

// lock keeps other runs from replacing a table's rows until the connection ends. Neither could see
// the other's uncommitted rows, so both sets would stay. It is a named lock, because LOCK TABLES commits.
func (c *connection) lock(ctx context.Context, table dialect.TableName) error {
	qualified := strings.ToLower(c.schemaOf(table) + "." + table.Table)
	if slices.Contains(c.locked, qualified) {
		return nil
	}
	hash := sha256.Sum256([]byte(qualified))
	name := fmt.Sprintf("riffle.%x", hash[:16]) // A name has at most 64 characters.
	got, err := c.texts(ctx, "SELECT GET_LOCK(?, @@lock_wait_timeout)", name)
	if err != nil {
		return err
	}
	if got[0][0] != "1" {
		return c.Cured(fmt.Errorf("another run is loading table %s", table), server.CureLocked)
	}
	c.locked = append(c.locked, qualified)
	return nil
}

// An upsertBuffer updates a row or else inserts it, while another load may be inserting the same key.
type upsertBuffer struct {
	dialect.Buffer
	writer *writer
}

func (b upsertBuffer) Apply(ctx context.Context, start int, actions []dialect.Action) (dialect.Misses, error) {
	w := b.writer
	if !w.isKeyUnique && slices.Contains(actions, dialect.Upsert) {
		if err := w.conn.lock(ctx, w.Table); err != nil {
			return dialect.Misses{}, err
		}
	}
	missed, err := b.Buffer.Apply(ctx, start, actions)
	if w.canUndo && len(actions) == 1 && actions[0] == dialect.Upsert && numberOf(err) == duplicateKey {
		// The insert may have waited for another load, whose row is there to be updated.
		return b.Buffer.Apply(ctx, start, actions)
	}
	return missed, err
}
