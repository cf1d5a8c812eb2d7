// Package adhoc runs the mappings that commands make for themselves. Such a run
// has no log, no reject file and no saved state.
package adhoc

import (
	"context"
	"errors"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Job is a mapping made of nodes, some of whose types are its own.
type Job struct {
	Sources, Transformations, Targets []compose.Object
	Types                             []operator.Declaration
	Options                           run.Options
}

// ErrEnough is returned by a node that has seen all that it needs. The run stops,
// publishes nothing, and counts as a success.
var ErrEnough = errors.New("enough")

// Run runs a job, and returns its warnings. Neither they nor the error name a node, since the user wrote none.
// DataStage's variables are for users' mappings, and do not reach it.
func (j Job) Run(ctx context.Context) (warnings []string, err error) {
	root := compose.NewObject().
		Objects("sources", j.Sources...).Objects("transformations", j.Transformations...).Objects("targets", j.Targets...)
	j.Options.Types = j.Types
	j.Options.Host = j.Options.Host.Without(resolve.DataStagePrefix)
	j.Options.Warn = func(w sessionlog.NodeWarning) { warnings = append(warnings, w.Text) }
	_, err = runTransient(ctx, &mapping.Mapping{Root: root.Value}, j.Options)
	if at, ok := errors.AsType[*operator.NodeError](err); ok {
		err = at.Err
	}
	return warnings, err
}

func runTransient(ctx context.Context, m *mapping.Mapping, options run.Options) ([]string, error) {
	options.IsTransient = true
	result, err := run.Run(ctx, m, options)
	if errors.Is(err, ErrEnough) {
		err = nil
	}
	return result.Warnings, err
}

type definition struct {
	From []property.Text `json:"inputs" help:"The nodes that feed this one."`
	bind plan.BindFunc
}

func (d *definition) Inputs() []property.Text                  { return d.From }
func (d *definition) Bind(b *operator.Binder) operator.Binding { return d.bind(b) }

// Add adds a transformation or target of a type of its own. leastCache is 0 if it holds no rows.
func (j *Job) Add(role operator.Role, name string, leastCache int64, bind plan.BindFunc, inputs ...string) {
	j.Types = append(j.Types, operator.Declaration{
		Role: role, Type: name, LeastCache: leastCache,
		New: func() operator.Definition { return &definition{bind: bind} },
	})
	node := compose.Node(name, name).Set("inputs", compose.Texts(inputs...))
	if role == operator.Target {
		j.Targets = append(j.Targets, node)
	} else {
		j.Transformations = append(j.Transformations, node)
	}
}

// InOrder returns the Run of a node that is given its input's batches one at a time.
func InOrder(step operator.Step) func(operator.Env) error {
	return func(env operator.Env) error {
		return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			return func(b *column.Batch) error { return lane.InOrder(func() error { return step(b) }) }
		})
	}
}
