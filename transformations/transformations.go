// Package transformations lists the types of transformation. Each has a package
// of its own, which exports only its declaration. Programs that run mappings need
// only packages mapping and session.
package transformations

import (
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/transformations/aggregator"
	"github.com/riffle/riffle/transformations/copier"
	"github.com/riffle/riffle/transformations/expression"
	"github.com/riffle/riffle/transformations/filter"
	"github.com/riffle/riffle/transformations/joiner"
	"github.com/riffle/riffle/transformations/lookup"
	"github.com/riffle/riffle/transformations/normalizer"
	"github.com/riffle/riffle/transformations/rank"
	"github.com/riffle/riffle/transformations/removeduplicates"
	"github.com/riffle/riffle/transformations/router"
	"github.com/riffle/riffle/transformations/sequence"
	"github.com/riffle/riffle/transformations/sorter"
	"github.com/riffle/riffle/transformations/transactioncontrol"
	"github.com/riffle/riffle/transformations/union"
	"github.com/riffle/riffle/transformations/updatestrategy"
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
		router.Declaration,
		union.Declaration,
		rank.Declaration,
		sequence.Declaration,
		removeduplicates.Declaration,
		normalizer.Declaration,
		updatestrategy.Declaration,
		transactioncontrol.Declaration,
		copier.Declaration,
	}
}
