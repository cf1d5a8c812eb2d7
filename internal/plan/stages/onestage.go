package stages

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// taskMemory is the budget of a task, where the session's is auto. Many tasks share a machine.
const taskMemory = 256 << 20

// Settled is what the process that starts a job has decided, and its tasks must not decide again.
type Settled struct {
	Mapping                           *mapping.Mapping
	Given                             resolve.Given
	Cut                               *Cut
	Secrets                           []string
	SortInsertion, PartitionInsertion string
	LongestRow                        int
	Started                           time.Time
}

// Settle returns that of a plan and its Cut.
func Settle(p *plan.Plan, cut *Cut) *Settled {
	s := &Settled{
		Cut: cut, Secrets: slices.Concat(p.Secrets, p.SecretValues()), LongestRow: p.LongestRow, Started: p.Expressions.Started,
		SortInsertion: p.Settings.SortInsertion, PartitionInsertion: p.Settings.PartitionInsertion,
	}
	s.Mapping, s.Given = p.Settled()
	return s
}

// Ends joins the plan of one stage to the other stages. Crossings are given by their places in the Cut.
type Ends interface {
	// ReadShuffled runs the source whose outputs are those Crossings.
	ReadShuffled(env operator.Env, crossings []int) error
	// ReadWhole runs the source of one part of a Crossing.
	ReadWhole(env operator.Env, crossing, part int) error
	// Write runs the target that takes one part of a Crossing, with the fields that it has in this stage.
	Write(env operator.Env, crossing, part int, schema column.Schema) error
}

// Plan binds the nodes of one stage, with a source or target for each Crossing. Close it after use.
func (s *Settled) Plan(ctx context.Context, stage int, ends Ends, options resolve.Options, stdout io.Writer) *plan.Plan {
	options.Given, options.Host = s.Given, options.Host.Without(resolve.DataStagePrefix)
	job := resolve.Resolve(s.Mapping, options)
	job.Secrets = append(job.Secrets, s.Secrets...)
	job.Settings.SortInsertion, job.Settings.PartitionInsertion = s.SortInsertion, s.PartitionInsertion
	job.Expressions.Started = s.Started
	binding := plan.Options{Stdout: stdout, IsRepeatable: true}
	if stage < len(s.Cut.Stages)-1 {
		binding.AutoMemory = taskMemory
	}
	b := plan.NewBuilder(ctx, job, binding)
	s.addArrivals(b, stage, ends)
	for _, name := range s.Cut.Stages[stage].Nodes {
		b.Bind(name)
	}
	for i, x := range s.Cut.Crossings {
		if x.From != stage {
			continue
		}
		b.AddTarget(x.label(), x.Stream.Name, func(target *operator.Binder) operator.Binding {
			schema := target.Inputs[0].Schema
			return operator.Binding{Run: func(env operator.Env) error { return ends.Write(env, i, target.Partition, schema) }}
		})
	}
	p := b.Finish()
	p.LongestRow = s.LongestRow
	return p
}

func (s *Settled) addArrivals(b *plan.Builder, stage int, ends Ends) {
	var shuffled []int
	for i, x := range s.Cut.Crossings {
		switch {
		case x.To != stage:
		case x.IsWhole:
			in := plan.Flow{IsApart: x.Parts > 0, IsEntire: x.IsEntire}
			for part := range max(x.Parts, 1) {
				read := func(env operator.Env) error { return ends.ReadWhole(env, i, part) }
				in.Edges = append(in.Edges, s.addSource(b, []int{i}, read)...)
			}
			b.Feed(x.Feeds, in)
		default:
			shuffled = append(shuffled, i)
		}
	}
	if shuffled == nil {
		return
	}
	for i, edge := range s.addSource(b, shuffled, func(env operator.Env) error { return ends.ReadShuffled(env, shuffled) }) {
		x, in := s.Cut.Crossings[shuffled[i]], plan.Flow{Edges: []plan.Edge{edge}}
		if x.Feeds.Node != "" {
			b.Feed(x.Feeds, in)
		} else {
			b.StandIn(x.Stream.Name, in)
		}
	}
}

// addSource adds one with an output for each of some Crossings.
func (s *Settled) addSource(b *plan.Builder, crossings []int, run func(operator.Env) error) []plan.Edge {
	binding := operator.Binding{Run: run}
	for _, x := range column.Pick(s.Cut.Crossings, crossings) {
		out := x.Stream
		if x.Position != "" {
			position := column.Field{Name: x.Position, Type: column.Of(column.Bigint), Hidden: true}
			out.Schema = append(slices.Clip(out.Schema), position)
		}
		binding.Outputs = append(binding.Outputs, out)
	}
	return b.AddSource(s.Cut.Crossings[crossings[0]].label(), binding)
}

func (x *Crossing) label() string {
	return fmt.Sprintf("%s (from stage %d to %d)", x.Stream.Name, x.From+1, x.To+1)
}
