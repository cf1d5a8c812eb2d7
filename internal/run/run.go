package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/stages"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Run is session.Run.
func Run(ctx context.Context, m *mapping.Mapping, options Options) (*Result, error) {
	r := &runner{Options: options, started: time.Now(), result: &Result{Status: Failed, Nodes: []NodeResult{}}}
	err := r.run(ctx, m)
	r.result.Seconds = seconds(time.Since(r.started))
	if err != nil {
		r.result.Error = err.Error()
	}
	return r.result, err
}

// A runner is one call of Run.
type runner struct {
	Options
	started time.Time
	result  *Result
	plan    *plan.Plan
	cut     *stages.Cut
	log     *sessionlog.Logger
	engine  execution
	memory  memoryChart
}

func (r *runner) run(ctx context.Context, m *mapping.Mapping) (err error) {
	if findings := checkCall(m, r.Options); findings != nil {
		r.result.Status = Invalid
		return findings
	}
	if r.plan, r.cut, err = buildPlan(ctx, m, r.Options, false); err != nil {
		return err
	}
	defer func() { _ = r.plan.Close() }() // The outcome is settled by then.
	r.result.Name = r.plan.Name
	findings := r.plan.MaskedFindings()
	if findings.HasErrors() {
		r.result.Status = Invalid
		return findings
	}
	if r.IsTransient {
		return r.runWithoutLog(ctx, findings)
	}
	file, id, err := sessionlog.Create(r.Home, r.LogFile, r.started)
	if err != nil {
		return fmt.Errorf("cannot write the session log: %w; set RIFFLE_HOME or --log to a place that can be written", err)
	}
	r.result.Run, r.result.Log = id, file.Name()
	r.log = sessionlog.New(file, r.plan.Tracing, r.plan.Masker().Text)
	r.logStart(cmp.Or(m.Task, m.Root).Position.File, findings)
	err = cmp.Or(r.plan.Failure, r.logFailure(r.log.Flush()))
	if err == nil {
		err = r.execute(ctx)
	}
	r.conclude(ctx, err)
	if lost := r.logFailure(errors.Join(r.log.Flush(), file.Close())); lost != nil {
		r.result.Warnings = append(r.result.Warnings, lost.Error())
	}
	return r.log.RedactError(err)
}

func (r *runner) runWithoutLog(ctx context.Context, warnings mapping.Findings) error {
	r.log = sessionlog.New(io.Discard, sessionlog.Terse, r.plan.Masker().Text)
	for _, w := range warnings {
		r.log.Warn(nil, "%s", w.Message)
	}
	err := r.plan.Failure
	if err == nil {
		err = r.execute(ctx)
	}
	r.conclude(ctx, err)
	// A failure at one node keeps that node as data, for a tool to leave out.
	if at, ok := errors.AsType[*operator.NodeError](err); ok && at.Error() == err.Error() {
		return &operator.NodeError{Node: r.log.Redact(at.Node), Err: r.log.RedactError(at.Err)}
	}
	return r.log.RedactError(err)
}

func (r *runner) logFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the session log is incomplete: %w; free some space, or set RIFFLE_HOME or --log", err)
}

func (r *runner) workers() int { return cmp.Or(r.Tuning.Workers, r.plan.Workers()) }

func (r *runner) rejectsFolder() string {
	if r.IsTransient {
		return ""
	}
	return sessionlog.RejectsFolder(r.Home, r.result.Run)
}

func (r *runner) execute(ctx context.Context) error {
	for _, n := range r.plan.Nodes {
		if n.CacheBytes > 0 {
			n.CacheBytes = cmp.Or(r.Tuning.CacheBytes, n.CacheBytes)
		}
	}
	r.engine = r.newExecution()
	if r.Tuning.Ended != nil {
		defer func() { r.Tuning.Ended(r.engine.Memory().Used) }()
	}
	if !r.IsTransient {
		r.engine.Enlist(&variables{Store: r.plan.Resources.State, job: r.plan.Job, log: r.log})
	}
	defer r.monitor()()
	return r.engine.Execute(ctx)
}

func (r *runner) conclude(ctx context.Context, err error) {
	totals := []sessionlog.Totals{}
	if r.engine != nil {
		for _, figures := range r.engine.Figures() {
			node := nodeResult(figures, err == nil)
			r.result.Nodes = append(r.result.Nodes, node)
			totals = append(totals, r.logNode(figures, node))
		}
	}
	if _, missing := os.Stat(r.rejectsFolder()); missing == nil {
		r.result.Rejects = r.rejectsFolder()
	}
	switch {
	case err != nil && ctx.Err() != nil:
		r.result.Status = Interrupted
	case err != nil:
	case r.result.Rejects != "":
		r.result.Status = Rejected
	default:
		r.result.Status = Succeeded
	}
	r.logEnd(totals, err)
	for _, warning := range r.log.Warnings() {
		r.result.Warnings = append(r.result.Warnings, warning.String())
		if r.Warn != nil {
			r.Warn(warning)
		}
	}
}
