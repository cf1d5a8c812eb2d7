package mysql

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/server"
)

// learnZone brings c.zone up to the session's time zone, which preSql may have set.
func (c *connection) learnZone(ctx context.Context) error {
	facts, err := c.texts(ctx, "SELECT @@time_zone, FROM_UNIXTIME(?) IS NOT NULL", int64(math.MaxUint32))
	if err != nil || facts[0][0] == c.zoneName {
		return err
	}
	name := facts[0][0]
	last := int64(math.MaxInt32)
	if facts[0][1] == "1" {
		last = math.MaxUint32 // A TIMESTAMP may reach beyond 2038.
	}
	var zone *server.Zone
	if isOffset := name[0] == '+' || name[0] == '-'; !isOffset {
		zone, err = server.LearnZone(name, 1, last, func(instants []int64) ([]int64, error) {
			return c.offsetsAt(ctx, instants)
		})
		if err != nil {
			return err
		}
	}
	c.zone, c.zoneName = zone, name
	return nil
}

func (c *connection) offsetsAt(ctx context.Context, instants []int64) ([]int64, error) {
	const mostColumns = 1000
	var offsets []string
	for some := range slices.Chunk(instants, mostColumns) {
		columns := make([]string, len(some))
		for i, instant := range some {
			columns[i] = fmt.Sprintf("TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(%d)) - %[1]d AS o", instant)
		}
		found, err := c.texts(ctx, "SELECT "+strings.Join(columns, ","))
		if err != nil {
			return nil, err
		}
		offsets = append(offsets, found[0]...)
	}
	return server.Integers(offsets)
}
