// Package transformations lists the types of transformation. Each has a package
// of its own, which exports only its declaration. Programs that run mappings need
// only packages mapping and session.
package transformations

import (
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/transformations/aggregator"
	"github.com/riffle/riffle/transformations/expression"
	"github.com/riffle/riffle/transformations/filter"
	"github.com/riffle/riffle/transformations/joiner"
	"github.com/riffle/riffle/transformations/lookup"
	"github.com/riffle/riffle/transformations/sorter"
)

// All returns the declaration of every transformation.
func All() []operator.Declaration {
	return []operator.Declaration{
		sorter.Declaration,
		aggregator.Declaration,
		joiner.Declaration,
		lookup.Declaration,
		expression.Declaration,
		filter.Declaration,
	}
}
