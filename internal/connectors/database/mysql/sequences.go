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
func (c *connection) findSequences(ctx context.Context, load dialect.Load) ([]*server.Sequence, error) {
	if !c.isMariaDB {
		return nil, nil
	}
	columns, err := c.show(ctx, "COLUMNS", load.Table)
	if err != nil {
		return nil, err
	}
	var sequences []*server.Sequence
	for _, row := range columns {
		place := slices.Index(dialect.ColumnNames(load.Columns), row[columnName])
		match := drawsFromSequence.FindStringSubmatch(row[columnDefault])
		if place < 0 || match == nil {
			continue
		}
		// An increment of 0 stands for the server's, which ascends.
		found, err := c.texts(ctx,
			"SELECT minimum_value, maximum_value, IF(increment = 0, 1, increment), start_value FROM "+match[1])
		if err != nil {
			return nil, err
		}
		facts, err := server.Integers(found[0])
		if err != nil {
			return nil, err
		}
		s := server.NewSequence(match[1], load, place, typeOf(row[columnDeclared]))
		s.Least, s.Greatest, s.Step, s.Start = facts[0], facts[1], facts[2], facts[3]
		sequences = append(sequences, s)
	}
	return sequences, nil
}

// advanceSequences moves each past the ids that were written. SETVAL never goes backwards.
func (c *connection) advanceSequences(ctx context.Context) error {
	for _, s := range c.sequences {
		if !s.IsDue {
			continue
		}
		if count, last := s.Behind(s.Start); count > 0 {
			if err := c.execute(ctx, fmt.Sprintf("DO SETVAL(%s, %d)", s.Name, last)); err != nil {
				return fmt.Errorf("cannot move sequence %s past the id %d: %w", s.Name, s.Furthest, err)
			}
		}
		s.IsDue = false
	}
	return nil
}
