// Package adhoc runs the mappings that commands make for themselves. Such a run
// has no log, no reject file and no saved state.
package adhoc

import (
	"context"
	"errors"
	"io"

	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Job is a mapping made of nodes, some of whose types are its own.
type Job struct {
	Sources, Transformations, Targets []compose.Object
	Types                             []operator.Declaration
	Options                           Options
}

// Options are those of a plan, and a way to learn its size.
type Options struct {
	plan.Options
	// Planned, if set, is told before any row is read what the caches and buffers may take.
	Planned func(bytes int64)
}

// Run runs a job, and returns its warnings.
func (j Job) Run(ctx context.Context) ([]string, error) {
	root := compose.NewObject().Objects("sources", j.Sources...).Objects("transformations", j.Transformations...).Objects("targets", j.Targets...)
	j.Options.Declarations = j.Types
	return Run(ctx, &mapping.Mapping{Root: root.Value}, j.Options)
}

// ErrEnough is returned by a node that has seen all that it needs. The run stops,
// publishes nothing, and counts as a success.
var ErrEnough = errors.New("enough")

// Run runs a mapping, and returns its warnings. The error of one that is invalid is of type mapping.Findings.
func Run(ctx context.Context, m *mapping.Mapping, settings Options) (warnings []string, err error) {
	options := settings.Options
	options.Declarations, options.KeepsNoState = append(catalog.All(), options.Declarations...), true
	var p *plan.Plan
	if err := engine.Guarded(func() error { p = plan.Build(ctx, m, options); return nil }); err != nil {
		return nil, err
	}
	defer func() { _ = p.Close() }() // The outcome is settled by then.
	findings := p.MaskedFindings()
	if findings.HasErrors() {
		return nil, findings
	}
	log := sessionlog.New(io.Discard, sessionlog.Terse, p.Redactor())
	if err = p.Failure; err == nil {
		if settings.Planned != nil {
			settings.Planned(p.Footprint())
		}
		err = engine.New(p, engine.Options{Log: log, Workers: p.Workers()}).Execute(ctx, nil)
	}
	for _, f := range findings {
		warnings = append(warnings, f.Message)
	}
	if warnings = append(warnings, log.Warnings()...); err == nil || errors.Is(err, ErrEnough) {
		return warnings, nil
	}
	return warnings, log.RedactError(err)
}

// A Binder binds a node that has no properties but its inputs.
type Binder func(*operator.Binder) operator.Binding

type definition struct {
	From []property.Text `json:"inputs" help:"The nodes that feed this one."`
	bind Binder
}

func (d *definition) Inputs() []property.Text                  { return d.From }
func (d *definition) Bind(b *operator.Binder) operator.Binding { return d.bind(b) }

// Add adds a transformation or target of a type of its own. leastCache is 0 if it holds no rows.
func (j *Job) Add(role operator.Role, name string, leastCache int64, bind Binder, inputs ...string) {
	j.Types = append(j.Types, operator.Declaration{Role: role, Type: name, LeastCache: leastCache, New: func() operator.Definition { return &definition{bind: bind} }})
	if node := compose.Node(name, name).Set("inputs", compose.Texts(inputs...)); role == operator.Target {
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
