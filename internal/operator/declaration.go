package operator

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
)

// Role is the list of a mapping in which a node stands.
type Role uint8

// The roles.
const (
	Source Role = iota
	Transformation
	Target
)

func (r Role) String() string { return [...]string{"source", "transformation", "target"}[r] }

// SmallestCache is the least cacheSize of a node that states no larger one.
const SmallestCache = 1 << 20

// Declaration is all that the rest of Riffle knows of one node type.
type Declaration struct {
	Role Role
	Type string
	Help string
	// Extensions are those by which commands know the files that a source reads.
	Extensions []string
	// LeastCache is the smallest cacheSize allowed, or 0 if the node holds no rows.
	LeastCache int64
	// New returns a pointer to a struct whose tags declare the properties; see
	// package property.
	New func() Definition
}

// Definition is one node's properties.
type Definition interface {
	// Inputs names the nodes that feed this one.
	Inputs() []property.Text
	// Bind checks the properties against the inputs, and reports every fault to
	// the Binder. It describes the outputs as well as it can even then, so that
	// the nodes downstream are checked too. It is called once on each Definition.
	Bind(*Binder) Binding
}

// Referrer is a Definition some of whose inputs are looked into, and do not flow
// through. Every partition gets all their rows, which are not counted as rows in.
type Referrer interface {
	References() []int
}

// Scoped is a Definition that may work on one transaction at a time. Its inline sort then does too.
type Scoped interface {
	PerTransaction() bool
}

// Sorter is the Definition with which the plan makes inline and inserted sorts.
type Sorter interface {
	Definition
	// SortBy stands in for its properties.
	SortBy(keys []column.Key, perTransaction bool)
}

// OneInput is embedded by the definition of a node with one input.
type OneInput struct {
	Input property.Text `json:"input,required" help:"The name of the node that feeds this one."`
}

// Inputs implements Definition.
func (o *OneInput) Inputs() []property.Text { return []property.Text{o.Input} }

// NoInput is embedded by the definition of a source.
type NoInput struct{}

// Inputs implements Definition.
func (NoInput) Inputs() []property.Text { return nil }
