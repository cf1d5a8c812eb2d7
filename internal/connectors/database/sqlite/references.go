package sqlite

import (
	"cmp"
	"context"
	"strconv"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/sql"
)

// CatalogName has SQLite fold the name, which it does for ASCII only.
func (c *connection) CatalogName(ctx context.Context, name dialect.TableName) (dialect.TableName, error) {
	found, err := c.texts(ctx, "SELECT lower(?), lower(?)", cmp.Or(name.Schema, "main"), name.Table)
	if err != nil {
		return name, err
	}
	return dialect.TableName{Schema: found[0][0], Table: found[0][1]}, nil
}

// ForeignKeys leaves two places of each row to be filled from the table's SQL, which alone
// tells whether a key is deferred.
func (c *connection) ForeignKeys(ctx context.Context, _ []string) ([]dialect.ForeignKey, error) {
	const deferredAt, deferrableAt, idAt, sqlAt = 9, 10, 12, 13
	rows, err := c.texts(ctx, `
		SELECT k.seq + 1, 'main', lower(t.name), 'main', lower(k."table"), k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)),
			(SELECT NOT "notnull" AND NOT pk FROM pragma_table_info(t.name) WHERE name = k."from" COLLATE NOCASE),
			k.on_delete, d.defer_foreign_keys, d.defer_foreign_keys, k.on_delete <> 'NO ACTION', k.id, t.sql
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) k, pragma_defer_foreign_keys d
		WHERE t.type = 'table' ORDER BY t.name, k.id, k.seq`)
	for _, row := range rows {
		if id, _ := strconv.Atoi(row[idAt]); isDeferred(c.Code(row[sqlAt]), id) {
			row[deferredAt], row[deferrableAt] = "1", "1"
		}
	}
	return dialect.ForeignKeysOf(rows), err
}

// isDeferred looks up a key in a CREATE TABLE. SQLite numbers the keys from the last.
func isDeferred(creation sql.Tokens, id int) bool {
	for i := len(creation) - 1; i >= 0 && id >= 0; i-- {
		if creation[i].Is("references") {
			id--
		} else if id == 0 && creation[i:].Begins("deferrable initially deferred") {
			return !creation.Get(i - 1).Is("not")
		}
	}
	return false
}

func (c *connection) ViewsAndRoutines(ctx context.Context) ([]string, error) {
	return dialect.Firsts(c.texts(ctx, "SELECT name FROM pragma_table_list WHERE type = 'view'"))
}

func (c *connection) Unlink(ctx context.Context, key dialect.ForeignKey) error {
	return dialect.SetNull(ctx, c, c, key)
}
