package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

// sequencesOfColumns lists the identity and nextval columns of table $1, of the tables that it is
// a partition of and, for a view, of the table that its rows go to.
const sequencesOfColumns = `
	WITH RECURSIVE related (id) AS (
		SELECT to_regclass($1)::oid
		UNION
		SELECT above.id FROM related, LATERAL (
			SELECT inhparent FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class c ON c.oid = inhrelid
			WHERE inhrelid = related.id AND relispartition
			UNION
			SELECT refobjid FROM pg_catalog.pg_rewrite r JOIN pg_catalog.pg_depend ON objid = r.oid
			WHERE ev_class = related.id AND ev_type = '1' AND pg_relation_is_updatable(ev_class, false) <> 0
				AND classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
		) AS above (id)
	), feeds (sequence, id, number) AS (
		SELECT objid, refobjid, refobjsubid FROM pg_catalog.pg_depend
		WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype = 'i'
		UNION ALL
		SELECT refobjid, adrelid, adnum FROM pg_catalog.pg_attrdef d JOIN pg_catalog.pg_depend ON objid = d.oid
		WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
			AND adrelid IN (SELECT id FROM related)
			AND pg_get_expr(adbin, adrelid) ~ '^\(?nextval\(.*::regclass\)(\)::\w+)?$'
	)
	SELECT DISTINCT attname, seqrelid::regclass::text, seqstart, seqmin, seqmax, seqincrement
	FROM related JOIN feeds USING (id) JOIN pg_catalog.pg_sequence ON seqrelid = sequence
		JOIN pg_catalog.pg_attribute ON attrelid = id AND attnum = number`

// findSequences returns those of the columns that a load fills.
func (c *connection) findSequences(ctx context.Context, load dialect.Load) (server.Sequences, error) {
	found, err := c.texts(ctx, sequencesOfColumns, load.Table.Quoted(c))
	if err != nil {
		return nil, err
	}
	var sequences server.Sequences
	for _, row := range found {
		place := slices.Index(dialect.ColumnNames(load.Columns), row[0])
		if place < 0 {
			continue
		}
		s, err := server.NewSequence(row[1], load, place, typeOf(load.Columns[place].Declared), row[2:])
		if err != nil {
			return nil, err
		}
		sequences = append(sequences, s)
	}
	return sequences, nil
}

// Drawing values cannot take a sequence backwards, whoever else draws meanwhile. So it is advanced
// by up to fewDraws, or by up to mostDraws for a user who may not set it.
const (
	fewDraws  = 10_000
	mostDraws = 10_000_000
)

func (c *connection) advance(ctx context.Context, s *server.Sequence) error {
	privileges, err := c.texts(ctx, `SELECT has_sequence_privilege($1, 'SELECT'),
		has_sequence_privilege($1, 'USAGE, UPDATE'), has_sequence_privilege($1, 'UPDATE')`, s.Name)
	if err != nil {
		return err
	}
	mayRead := privileges[0][0] == "true"
	mayDraw := privileges[0][1] == "true"
	maySet := privileges[0][2] == "true"
	position := "SELECT last_value, is_called FROM " + s.Name
	if !mayRead && !mayDraw {
		return c.cannotAdvance(s)
	} else if !mayRead {
		position = "SELECT nextval(" + literal(s.Name) + "), true"
	}
	found, err := c.texts(ctx, position)
	if err != nil {
		return err
	}
	current, err := strconv.ParseInt(found[0][0], 10, 64)
	if err != nil {
		return err
	}
	count, last := s.Behind(current)
	if count > 0 && found[0][1] == "true" {
		count-- // The current value has been given.
	}
	name := literal(s.Name)
	switch {
	case count == 0:
		return nil
	case maySet && count > fewDraws:
		const setIfBehind = "SELECT setval(%s, %d) WHERE sign(%[2]d::numeric - nextval(%[1]s)) = sign(%[3]d)"
		return c.execute(ctx, fmt.Sprintf(setIfBehind, name, last, s.Step))
	case mayDraw && count <= mostDraws:
		return c.execute(ctx, fmt.Sprintf("SELECT count(nextval(%s)) FROM generate_series(1, %d)", name, count))
	}
	return c.cannotAdvance(s)
}

func (c *connection) cannotAdvance(s *server.Sequence) error {
	cause := fmt.Errorf("the user may not move sequence %s past the id %d, so it could give that id again",
		s.Name, s.Furthest)
	return c.Cured(cause,
		"GRANT SELECT, UPDATE ON SEQUENCE "+s.Name+" to the user, or drop the field to have the sequence fill it")
}
