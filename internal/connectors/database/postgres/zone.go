package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

// learnZone brings c.zone up to the session's time zone, which preSql may have set.
// That takes the server a moment, so it is done only if some of the columns are instants.
func (c *connection) learnZone(ctx context.Context, columns func() ([]dialect.Column, error)) error {
	name := c.conn.ParameterStatus("TimeZone")
	if name == c.zoneName {
		return nil
	}
	c.zone, c.zoneName = nil, ""
	if name == "UTC" {
		return nil
	}
	found, err := columns()
	if !slices.ContainsFunc(found, func(one dialect.Column) bool { return typeOf(one.Declared).Zoned }) {
		return err
	}
	offsetsAt := func(instants []int64) ([]int64, error) { return c.offsetsAt(ctx, instants) }
	if c.zone, err = server.LearnZone(name, server.FirstChange, server.LastChange, offsetsAt); err == nil {
		c.zoneName = name
	}
	return err
}

func (c *connection) offsetsAt(ctx context.Context, instants []int64) ([]int64, error) {
	var list []byte
	for _, instant := range instants {
		list = append(strconv.AppendInt(list, instant, 10), ' ')
	}
	found, err := c.texts(ctx, `
		SELECT string_agg(date_part('timezone', to_timestamp(instant::float8))::text, ' ' ORDER BY place)
		FROM unnest(string_to_array(trim($1), ' ')) WITH ORDINALITY AS u (instant, place)`, string(list))
	if err != nil {
		return nil, err
	}
	return server.Integers(strings.Fields(found[0][0]))
}
