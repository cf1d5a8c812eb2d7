package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/engine/spark"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/explain"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/plan/stages"
	"github.com/riffle/riffle/mapping"
)

// buildPlan returns an error only for a fault in Riffle itself. The cut is nil for the local engine.
func buildPlan(ctx context.Context, m *mapping.Mapping, o Options, validating bool) (p *plan.Plan, cut *stages.Cut, err error) {
	err = engine.Guarded(func() error {
		job := resolve.Resolve(m, resolve.Options{
			Given: o.Given, Declarations: append(catalog.All(), o.Types...), Host: o.Host,
			Home: o.Home, SavesState: !validating && !o.IsTransient, Validating: validating,
		})
		p = bindJob(ctx, job, o)
		if o.Spark != nil {
			smallTable := cmp.Or(o.Tuning.SmallTable, spark.SmallTable)
			cut = stages.Divide(p, stages.Options{PartFiles: o.Spark.PartFiles, SmallTable: smallTable})
		}
		if p.IsBound() && o.Home != "" {
			p.Open()
		}
		p.WarnOfState()
		return nil
	})
	return p, cut, err
}

func bindJob(ctx context.Context, job *resolve.Job, o Options) *plan.Plan {
	if job.Expressions == nil {
		return &plan.Plan{Job: job}
	}
	b := plan.NewBuilder(ctx, job, plan.Options{Stdin: o.Stdin, Stdout: o.Stdout, Spelling: o.Spelling})
	if o.Bind != nil {
		o.Bind(b)
	} else {
		b.BindAll()
	}
	return b.Finish()
}

// unreadInput is standard input while a plan is only checked.
type unreadInput struct{}

func (unreadInput) Read([]byte) (int, error) { return 0, operator.ErrNotRunning }

// validate returns a plan that is closed, and good only for describing.
func validate(ctx context.Context, m *mapping.Mapping, o Options) (*plan.Plan, *stages.Cut, mapping.Findings) {
	if findings := checkCall(m, o); findings != nil {
		return nil, nil, findings
	}
	o.Stdin, o.Stdout = unreadInput{}, io.Discard
	p, cut, err := buildPlan(ctx, m, o, true)
	if err != nil {
		return nil, nil, mapping.Findings{{Position: m.Root.Position, Message: err.Error()}}
	}
	closeErr := p.Close()
	if err := cmp.Or(p.Failure, closeErr); err != nil && p.Errors() == 0 {
		p.Errorf(m.Root.Position, "%v", err)
	}
	return p, cut, p.MaskedFindings()
}

// Validate is session.Validate.
func Validate(ctx context.Context, m *mapping.Mapping, options Options) mapping.Findings {
	_, _, findings := validate(ctx, m, options)
	return findings
}

// Explain is session.Explain.
func Explain(ctx context.Context, m *mapping.Mapping, options Options, w io.Writer, format string) (mapping.Findings, error) {
	if !slices.Contains(explain.Formats, format) {
		return nil, fmt.Errorf("there is no format %q; the formats are %s", format, suggest.List(explain.Formats))
	}
	p, cut, findings := validate(ctx, m, options)
	if findings.HasErrors() {
		return findings, findings
	}
	return findings, explain.Write(w, p, cut, format)
}

// Schema is session.Schema.
func Schema() ([]byte, error) { return json.MarshalIndent(plan.Schema(catalog.All()), "", "  ") }
