// Package connectors lists the types of source and target.
package connectors

import (
	"github.com/riffle/riffle/internal/connectors/database"
	"github.com/riffle/riffle/internal/connectors/files/csv"
	"github.com/riffle/riffle/internal/connectors/files/fixed"
	"github.com/riffle/riffle/internal/connectors/files/jsonl"
	"github.com/riffle/riffle/internal/connectors/files/parquet"
	"github.com/riffle/riffle/internal/operator"
)

// All returns the declaration of every source and target.
func All() []operator.Declaration {
	return []operator.Declaration{
		csv.Source, csv.Target,
		database.Source, database.Target,
		fixed.Source, fixed.Target,
		jsonl.Source, jsonl.Target,
		parquet.Source, parquet.Target,
	}
}
