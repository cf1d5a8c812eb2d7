package plan

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// taskMemory is the budget of a task, where the session's is auto. Many tasks share a machine.
const taskMemory = 256 << 20

// Settled is what the process that starts a job has decided, and its tasks must not decide again.
type Settled struct {
	Mapping                             *mapping.Mapping
	Cut                                 *Cut
	Parameters                          map[string]string
	Secrets                             []string
	Tracing, SourceFolder, TargetFolder string
	SortInsertion, PartitionInsertion   string
	WorkDirectories                     []string
	Memory                              int64
	Partitions, LongestRow              int
	Started                             time.Time
}

func (b *builder) settle(m *mapping.Mapping) {
	o := b.options
	b.Settled = &Settled{
		Mapping: m, Cut: b.Cut, Parameters: map[string]string{}, Secrets: b.Secrets,
		Tracing: o.Tracing, SourceFolder: o.SourceFolder, TargetFolder: o.TargetFolder,
		SortInsertion: b.settings.SortInsertion, PartitionInsertion: b.settings.PartitionInsertion,
		WorkDirectories: o.WorkDirectories, Memory: o.Memory, Partitions: b.Partitions, LongestRow: b.LongestRow, Started: b.Expressions.Started,
	}
	for _, p := range b.Parameters.List {
		b.Settled.Parameters[p.Name] = p.Text()
	}
}

// refuseOnCluster reports the settings that only the local engine can honour.
func (b *builder) refuseOnCluster(nodes []*Node) {
	if b.CommitsTransactions {
		b.Errorf(b.settings.at("commit"), `"commit": "transaction" cannot run on Spark, where targets change only once the whole job has succeeded; set commit to end, or use the local engine`)
	}
	for _, n := range nodes {
		if after := n.common.source.After; len(after) > 0 {
			b.binderOf(n).RefuseOnCluster(after[0].At, "no target is written before all tasks have ended", "move it to a second mapping in place of after")
		}
	}
}

// StageOptions ask for the plan of one stage.
type StageOptions struct {
	Declarations []operator.Declaration
	Stage        int
	PartPaths    map[string]string
	Stdout       io.Writer
	// Shuffled runs the source whose outputs are those Crossings, which are given by their places in the Cut.
	Shuffled func(env operator.Env, crossings []int) error
	// Whole runs the source of one part of a Crossing.
	Whole func(env operator.Env, crossing, part int) error
	// Leaving runs the target that takes one part of a Crossing, with the fields that it has in this stage.
	Leaving func(env operator.Env, crossing, part int, schema column.Schema) error
}

// A stager binds one stage, with a source or target for each Crossing.
type stager struct {
	*Settled
	StageOptions
	// arriving holds the flow of each Crossing that does, by what it feeds or else by its stream's name.
	arriving map[Feed]flow
	restored map[string]flow
}

// BuildStage is Build for one stage.
func BuildStage(ctx context.Context, s *Settled, o StageOptions) *Plan {
	return Build(ctx, s.Mapping, Options{
		Declarations: o.Declarations, Parameters: s.Parameters, Tracing: s.Tracing, Memory: s.Memory, Partitions: s.Partitions,
		WorkDirectories: s.WorkDirectories, SourceFolder: s.SourceFolder, TargetFolder: s.TargetFolder, KeepsNoState: true, Stdout: o.Stdout,
		stager: &stager{Settled: s, StageOptions: o, arriving: map[Feed]flow{}, restored: map[string]flow{}},
	})
}

// isTask reports whether the stage is one that a cluster runs.
func (s *stager) isTask() bool { return s != nil && s.Stage < len(s.Cut.Stages)-1 }

func (s *stager) bind(b *builder) {
	b.Cluster, b.Expressions.Started = &operator.Cluster{PartPaths: s.PartPaths}, s.Started
	s.bindArrivals(b)
	for _, name := range s.Cut.Stages[s.Stage].Nodes {
		b.bind(b.byName[strings.ToLower(name)])
	}
	for i, x := range s.Cut.Crossings {
		if x.From != s.Stage {
			continue
		}
		if in, _ := b.connect(operator.Named(x.Stream.Name, mapping.Position{})); in.edges != nil {
			b.bindExchange(b.newCrossing(operator.Target, x), []flow{in}, func(binder *operator.Binder) operator.Binding {
				return operator.Binding{Run: func(env operator.Env) error { return s.Leaving(env, i, binder.Partition, binder.Inputs[0].Schema) }}
			})
		}
	}
}

func (s *stager) bindArrivals(b *builder) {
	var shuffled []int
	for i, x := range s.Cut.Crossings {
		switch {
		case x.To != s.Stage:
		case x.IsWhole:
			in := flow{isApart: x.Parts > 0, isEntire: x.IsEntire}
			for part := range max(x.Parts, 1) {
				in.edges = append(in.edges, s.bindSource(b, []int{i}, func(env operator.Env) error { return s.Whole(env, i, part) })...)
			}
			s.arriving[x.Feeds] = in
		default:
			shuffled = append(shuffled, i)
		}
	}
	if shuffled == nil {
		return
	}
	for i, edge := range s.bindSource(b, shuffled, func(env operator.Env) error { return s.Shuffled(env, shuffled) }) {
		if x := s.Cut.Crossings[shuffled[i]]; x.Feeds.Node != "" {
			s.arriving[x.Feeds] = flow{edges: []Edge{edge}}
		} else {
			s.restored[strings.ToLower(x.Stream.Name)] = flow{edges: []Edge{edge}}
		}
	}
}

// bindSource adds a source with an output for each of some Crossings.
func (s *stager) bindSource(b *builder, crossings []int, run func(operator.Env) error) (edges []Edge) {
	binding := operator.Binding{Run: run}
	for _, i := range crossings {
		x := s.Cut.Crossings[i]
		out := x.Stream
		if x.Position != "" {
			out.Schema = append(slices.Clip(out.Schema), column.Field{Name: x.Position, Type: column.Of(column.Bigint), Hidden: true})
		}
		binding.Outputs = append(binding.Outputs, out)
	}
	n := b.newCrossing(operator.Source, s.Cut.Crossings[crossings[0]])
	b.bindExchange(n, nil, func(*operator.Binder) operator.Binding { return binding })
	for i, out := range n.outputs {
		edges = append(edges, out.edges[0])
		edges[i].Name = binding.Outputs[i].Name
	}
	return edges
}

func (b *builder) newCrossing(role operator.Role, x *Crossing) *Node {
	return &Node{
		Name: fmt.Sprintf("%s (from stage %d to %d)", x.Stream.Name, x.From+1, x.To+1), Type: "crossing", Role: role, IsCrossing: true,
		written: &mapping.Value{Kind: mapping.Object}, declaration: &operator.Declaration{Role: role},
	}
}
