package sqlite

import (
	"context"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

func (*sqlite) Sharing() dialect.Sharing { return dialect.ByInterleaving }

// Freeze leaves the moment to the first query.
func (c *connection) Freeze(ctx context.Context) error {
	return c.Execute(ctx, dialect.Statement{SQL: "BEGIN"})
}
