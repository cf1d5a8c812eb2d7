package operator

import (
	"io"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/mapping"
)

// Settings are the same for all the nodes of a run.
type Settings struct {
	Parameters  *property.Parameters
	Expressions *expression.Environment
	// CommitsTransactions is set if targets commit at each boundary.
	CommitsTransactions bool
	// Unproven is what a node may assume of an order that it needs, and that its input lacks.
	// It is Proven where the plan inserts sorts.
	Unproven OrderProof
	// IsRepeatable is set if the rows must come in the same order each time, even where the mapping leaves that open.
	IsRepeatable bool
	// Stdin and Stdout are what the path "-" stands for; either may be nil.
	Stdin  io.Reader
	Stdout io.Writer
	// SourceFolder and TargetFolder, if set, replace the folder of every file that is read or written.
	SourceFolder, TargetFolder string
	Getenv                     func(name string) string
	Spelling                   Spelling
}

// Binder is what one node's Definition is bound with. Only its Report is to be changed.
type Binder struct {
	*Settings
	*property.Report
	Name string
	// Node is the node as it was written.
	Node *mapping.Value
	// HasFaults is set if reading the properties gave findings, so that one which
	// is missing may only be misspelt.
	HasFaults bool
	// Inputs describes the streams that Definition.Inputs named, under those names.
	Inputs []Stream
	// Partition is which of Partitions this binding is for, from 0.
	Partition, Partitions int
	// Listed is the node's place in the mapping, counting from 0.
	Listed int
	// After names the targets that a source waits for. Its Run starts once theirs
	// have returned, which is before any is committed.
	After []string
	// Follows names every target that this node waits for, itself or upstream.
	Follows []string
	// FindLookup returns the node of that name, for an expression to call.
	FindLookup func(name string) (Callable, error)
	// ArrivingFlags says which update flags the rows of a target may have.
	ArrivingFlags Flags
}

// At returns where a property of the node is written, or else where the node is.
func (b *Binder) At(name string) mapping.Position {
	if v := b.Node.Get(name); v != nil {
		return v.Position
	}
	return b.Node.Position
}

// Proof says how far the node can rely on an order that it returns in Binding.Orders.
func (b *Binder) Proof(order Order) OrderProof {
	if b.Inputs[order.Input].IsSortedBy(order.Keys, order.PerTransaction) || len(order.Keys) == 0 {
		return Proven
	}
	return b.Unproven
}

// Callable is a node that expressions call, as :LKP.name(…).
type Callable interface {
	// Callee binds one call with arguments of those types. Binding the same call again changes nothing.
	Callee(arguments []column.Type) (*expression.Callee, error)
	// Serve is called once for each node that will call. Its Run must be wrapped in
	// the result, which waits until calls can be answered.
	Serve() func(env Env, run func(Env) error) error
}

// Resources are what the nodes of one run share, through Binding.Link.
type Resources struct {
	// State holds the values saved by the job's last run, and MappingState those that all
	// the tasks of its mapping share. They are one store when the mapping runs alone.
	State, MappingState *state.Store
	// DefinitionFiles lists the mapping, the task and the parameter files.
	DefinitionFiles []string
	// HasStreamTarget is set, once all are linked, if a target writes where a failed run cannot take its rows back.
	HasStreamTarget bool

	shared []any // a pointer of each type that Shared was asked for
}

// Shared returns the run's one value of a type, which starts as zero. A package
// keeps its own unexported type here, such as its list of databases.
func Shared[T any](r *Resources) *T {
	for _, value := range r.shared {
		if found, ok := value.(*T); ok {
			return found
		}
	}
	created := new(T)
	r.shared = append(r.shared, created)
	return created
}
