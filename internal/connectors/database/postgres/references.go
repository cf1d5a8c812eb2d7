package postgres

import (
	"context"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

func (c *connection) CatalogName(ctx context.Context, name dialect.TableName) (dialect.TableName, error) {
	table, err := c.Table(ctx, name)
	if err != nil {
		return name, err
	}
	found, err := c.texts(ctx, `
		SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE c.oid = to_regclass($1)`, table.Name.Quoted(c))
	if found == nil {
		return name, err
	}
	return dialect.TableName{Schema: found[0][0], Table: found[0][1]}, err
}

func (c *connection) ForeignKeys(ctx context.Context, _ []string) ([]dialect.ForeignKey, error) {
	rows, err := c.texts(ctx, `
		SELECT place, cn.nspname, child.relname, pn.nspname, parent.relname, ca.attname, pa.attname,
			(NOT ca.attnotnull)::int,
			CASE confdeltype WHEN 'r' THEN 'RESTRICT' WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL'
				WHEN 'd' THEN 'SET DEFAULT' ELSE 'NO ACTION' END,
			condeferred::int, condeferrable::int, 0
		FROM pg_catalog.pg_constraint k
		CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS part (own, referenced, place)
		JOIN pg_catalog.pg_class child ON child.oid = conrelid
		JOIN pg_catalog.pg_class parent ON parent.oid = confrelid
		JOIN pg_catalog.pg_namespace cn ON cn.oid = child.relnamespace
		JOIN pg_catalog.pg_namespace pn ON pn.oid = parent.relnamespace
		JOIN pg_catalog.pg_attribute ca ON ca.attrelid = conrelid AND ca.attnum = own
		JOIN pg_catalog.pg_attribute pa ON pa.attrelid = confrelid AND pa.attnum = referenced
		WHERE contype = 'f' AND current_setting('session_replication_role') <> 'replica'
		ORDER BY k.oid, place`)
	return dialect.ForeignKeysOf(rows), err
}

// ViewsAndRoutines leaves out those of the system and of extensions.
func (c *connection) ViewsAndRoutines(ctx context.Context) ([]string, error) {
	return dialect.Firsts(c.texts(ctx, `
		SELECT name FROM (
			SELECT oid, relname AS name, relnamespace AS home FROM pg_catalog.pg_class WHERE relkind IN ('v', 'm')
			UNION ALL SELECT oid, proname, pronamespace FROM pg_catalog.pg_proc) o
		WHERE home NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
			AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE objid = o.oid AND deptype = 'e')`))
}

func (c *connection) Unlink(ctx context.Context, key dialect.ForeignKey) error {
	return dialect.SetNull(ctx, c, c, key)
}
