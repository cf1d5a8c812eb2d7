package operator

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
)

// Planner is what a node can ask of the plan while it is bound.
type Planner interface {
	// Order makes an input come in the order of the keys, by a sort before the node
	// if the plan cannot prove it. Binder.Inputs then describes what arrives.
	Order(input int, keys []column.Key, perTransaction bool) Assurance
	// Callable binds the node of that name, for an expression to call.
	Callable(name string) (Callable, error)
	// Nearest names, on each way by which rows come to the node, the last node that is wanted.
	Nearest(isWanted func(node string) bool) []string
	// Note records a decision for riffle explain.
	Note(format string, args ...any)
}

// Assurance is how far a node can rely on an order that it needs.
type Assurance uint8

// The assurances.
const (
	// Proven needs no check.
	Proven Assurance = iota
	// ToCheck must be checked as rows pass.
	ToCheck
	// Unchecked rows are to be taken as they come.
	Unchecked
	// NotInserted is ToCheck where the session's settings kept a sort from being inserted.
	NotInserted
)

// NewCheck returns the check that an assurance calls for. One that accepts any
// order still tells where the keys change.
func (a Assurance) NewCheck(in Stream, order []column.Key) *OrderCheck {
	check := NewOrderCheck(in, order)
	check.OnlyGrouped, check.replacesSort = a == Unchecked, a == NotInserted
	return check
}

// Callable is a node that expressions call, as :LKP.name(…).
type Callable interface {
	// Callee binds one call with arguments of those types.
	Callee(arguments []column.Type) (*expression.Callee, error)
	// Serve is called once for each node that will call. Its Run must be wrapped in
	// the result, which waits until calls can be answered.
	Serve() func(env Env, run func(Env) error) error
}

// Together says which of a node's input rows must be in one partition.
type Together struct {
	// Keys lists, for each input that is divided, the keys whose rows belong
	// together. The lists correspond, and may be empty: then all rows do.
	Keys map[int][]column.Key
	// IsOptional is set if any division will do. Keys then only stand in for those
	// that a partition leaves out.
	IsOptional bool
	// GivesEachKeyOnce is set if the node makes one row of all those with equal keys.
	GivesEachKeyOnce bool
	// KeepsUnmatched is set for each input whose rows go on even if they match nothing.
	KeepsUnmatched map[int]bool
	// Promised gives the order that each input is promised to have, which dividing it anew must keep.
	Promised map[int][]column.Key
	// IsGrouped is set if the rows are promised to come in groups, in no order that a merge could keep.
	IsGrouped bool
}

// IsSortedBy reports whether the stream is proven to be in the order of the keys,
// or with perTransaction in that order inside each transaction.
func (s Stream) IsSortedBy(keys []column.Key, perTransaction bool) bool {
	if s.OrderRestarts && s.HasCommits && !perTransaction || len(keys) > len(s.Order) {
		return false
	}
	for i, want := range keys {
		have := s.Order[i]
		if want.Plain() != have.Plain() || s.rounds(want) != s.rounds(have) && (s.rounds(have) || i < len(keys)-1) {
			return false
		}
	}
	return true
}

// rounds reports whether a key compares its values as doubles, which may make different ones equal.
func (s Stream) rounds(key column.Key) bool {
	return key.As.Kind == column.Double && s.Schema[key.Column].Type.ExceedsDouble()
}

// WithoutCommits returns the stream of a node that drops transaction boundaries.
func (s Stream) WithoutCommits() Stream {
	if s.OrderRestarts && s.HasCommits {
		s.Order, s.Scrambled = nil, nil
	}
	s.HasCommits, s.OrderRestarts = false, false
	return s
}
