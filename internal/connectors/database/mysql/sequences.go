package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

var drawsFromSequence = regexp.MustCompile("^nextval\\((`.+`)\\)$")

// findSequences returns MariaDB's sequences of the columns that a load fills. AUTO_INCREMENT keeps up by itself.
func (c *connection) findSequences(ctx context.Context, load dialect.Load) (server.Sequences, error) {
	if !c.isMariaDB {
		return nil, nil
	}
	columns, err := c.show(ctx, "COLUMNS", load.Table)
	if err != nil {
		return nil, err
	}
	var sequences server.Sequences
	for _, row := range columns {
		place := slices.Index(dialect.ColumnNames(load.Columns), row[columnName])
		match := drawsFromSequence.FindStringSubmatch(row[columnDefault])
		if place < 0 || match == nil {
			continue
		}
		// An increment of 0 stands for the server's, which ascends.
		found, err := c.texts(ctx,
			"SELECT start_value, minimum_value, maximum_value, IF(increment = 0, 1, increment) FROM "+match[1])
		if err != nil {
			return nil, err
		}
		s, err := server.NewSequence(match[1], load, place, typeOf(row[columnDeclared]), found[0])
		if err != nil {
			return nil, err
		}
		sequences = append(sequences, s)
	}
	return sequences, nil
}

// advance relies on SETVAL never going backwards.
func (c *connection) advance(ctx context.Context, s *server.Sequence) error {
	if count, last := s.Behind(s.Start); count > 0 {
		if err := c.execute(ctx, fmt.Sprintf("DO SETVAL(%s, %d)", s.Name, last)); err != nil {
			return fmt.Errorf("cannot move sequence %s past the id %d: %w", s.Name, s.Furthest, err)
		}
	}
	return nil
}
