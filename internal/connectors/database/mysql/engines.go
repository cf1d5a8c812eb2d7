package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/sql"
)

// engineOf returns a table's storage engine. A view has none, and a temporary table is not listed.
func (c *connection) engineOf(ctx context.Context, name dialect.TableName) (engine string, canUndo bool, err error) {
	found, err := c.texts(ctx, `
		SELECT t.engine, e.transactions FROM information_schema.tables t
		JOIN information_schema.engines e ON e.engine = t.engine WHERE t.table_schema = ? AND t.table_name = ?`,
		c.schemaOf(name), name.Table)
	if found == nil {
		return "", false, err
	}
	return found[0][0], found[0][1] == "YES", err
}

// checkRollback refuses a table that a failed run would leave half written, or a view of one.
func (c *connection) checkRollback(ctx context.Context, name dialect.TableName) error {
	if c.needsNoRollback {
		return nil
	}
	engine, canUndo, err := c.engineOf(ctx, name)
	if err != nil || canUndo {
		return err
	}
	if engine != "" {
		cause := fmt.Errorf("%s is a %s table, which cannot roll back, so a failed run would leave it half written",
			name, engine)
		return c.Cured(cause, "run ALTER TABLE "+name.Quoted(c)+" ENGINE = InnoDB, "+
			"or accept that with rollback=optional in the connection")
	}
	tables, err := c.tablesOfView(ctx, name)
	for _, table := range tables {
		if err == nil {
			err = c.checkRollback(ctx, table)
		}
	}
	return err
}

// tablesOfView reads a definition as the server writes it, with each table as `schema`.`table`.
// It returns none if the user may not see that.
func (c *connection) tablesOfView(ctx context.Context, name dialect.TableName) ([]dialect.TableName, error) {
	found, err := c.texts(ctx,
		"SELECT view_definition FROM information_schema.views WHERE table_schema = ? AND table_name = ?",
		c.schemaOf(name), name.Table)
	if found == nil {
		return nil, err
	}
	var tables []dialect.TableName
	code := c.Code(found[0][0])
	for i, t := range code {
		if !t.Is("from", "join") {
			continue
		}
		source := code[i+1:].Skip("(")
		if source.Get(0).Kind != sql.QuotedName || !source.Get(1).Is(".") {
			continue
		}
		table := dialect.TableName{Schema: source[0].Value(), Table: source.Get(2).Value()}
		if !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables, err
}
