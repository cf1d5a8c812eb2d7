// Package catalog lists every type of node.
package catalog

import (
	"slices"

	"github.com/riffle/riffle/internal/connectors"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/transformations"
)

// All returns the declaration of every source, transformation and target.
func All() []operator.Declaration { return slices.Concat(connectors.All(), transformations.All()) }
