package run

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

func (r *runner) logStart(file string, warnings mapping.Findings) {
	definitions, settings := r.definitions(), r.properties(r.plan.Settings.Written)
	r.log.Log(sessionlog.SessionStart, sessionlog.Fields{
		"format": sessionlog.Format, "run": r.result.Run, "name": r.plan.Name, "file": file, "version": host.Version(),
		"tracing": r.plan.Tracing.String(), "memoryBytes": r.plan.Memory, "workers": r.workers(), "pid": os.Getpid(),
		"mappingHash": fingerprint(definitions, settings),
	}, "run %s of %s started", r.result.Run, r.plan.Name)
	r.log.Log(sessionlog.Mapping, sessionlog.Fields{"nodes": definitions, "session": settings},
		"the mapping has %d nodes", len(definitions))
	for _, w := range warnings {
		r.log.Warn(nil, "%s: %s", w.Position, w.Message)
	}
	for _, s := range r.plan.FromEnvironment {
		r.log.Log(sessionlog.Setting, sessionlog.Fields{"name": s.Name, "value": s.Value, "origin": s.Origin}, "%s", s)
	}
	for _, p := range r.plan.Parameters.List {
		value := p.Text()
		if p.Secret {
			value = secret.Mask
		}
		r.log.Log(sessionlog.Parameter, sessionlog.Fields{"name": p.Name, "value": value, "origin": p.Origin},
			"$$%s = %s, from %s", p.Name, value, p.Origin)
	}
	for _, n := range r.plan.Nodes {
		if log := r.log.Node(n.Name, n.Tracing); log.Wants(sessionlog.Plan) && len(n.Parts) > 0 {
			logPlan(log, n)
		}
	}
}

func logPlan(log *sessionlog.Logger, n *plan.Node) {
	inputs, fields := []string{}, []string{}
	var shown operator.Stream
	for _, edge := range n.Parts[0].Inputs {
		inputs = append(inputs, edge.Name)
		shown = edge.Stream
	}
	if leaving := n.Parts[0].Leaving; len(leaving) > 0 {
		shown = leaving[0].Stream
	}
	for _, i := range shown.Schema.Visible() {
		fields = append(fields, shown.Schema[i].Name+" "+shown.Schema[i].Type.String())
	}
	log.Log(sessionlog.Plan, sessionlog.Fields{
		"type": n.Type, "inputs": inputs, "fields": fields,
		"cacheBytes": n.CacheBytes, "partitions": len(n.Parts), "notes": strings.Join(n.Notes, "; "),
	}, "%s (%s)", strings.TrimSuffix(n.Type+" of "+strings.Join(inputs, " and "), " of "), strings.Join(fields, ", "))
}

func (r *runner) logNode(f engine.Figures, n NodeResult) sessionlog.Totals {
	t := sessionlog.Totals{
		Outline: r.outline(f.Node), RowsIn: n.RowsIn, RowsOut: n.RowsOut, Filtered: n.Filtered, Rejected: n.Rejected,
		Seconds: n.Seconds, WaitSeconds: seconds(f.Waiting),
		CacheBytes: f.CacheBytes, PeakBytes: n.PeakBytes, SpillBytes: n.SpillBytes,
		CacheToAvoidSpill: f.CacheToAvoidSpill, CacheSetBy: f.CacheSetBy(), CacheIsAuto: f.CacheIsAuto(),
	}
	if len(f.Parts) > 1 {
		t.PartitionRows = f.PartitionRows
	}
	for _, p := range f.Phases {
		start, end := seconds(p.Start.Sub(r.started)), seconds(p.End.Sub(r.started))
		t.Phases = append(t.Phases, sessionlog.Phase{Name: p.Name, Start: start, End: end})
	}
	fields := sessionlog.Fields{
		"type": t.Type, "rowsIn": t.RowsIn, "rowsOut": t.RowsOut, "filtered": t.Filtered, "rejected": t.Rejected,
		"seconds": t.Seconds, "waitSeconds": t.WaitSeconds,
		"cacheBytes": t.CacheBytes, "peakBytes": t.PeakBytes, "spillBytes": t.SpillBytes,
	}
	if t.CacheToAvoidSpill > 0 {
		fields["cacheToAvoidSpill"] = t.CacheToAvoidSpill
	}
	r.log.Node(f.Name, f.Tracing).Log(sessionlog.NodeSummary, fields, "%d in, %d out, %d rejected; %.3fs, memory %s, spilled %s",
		n.RowsIn, n.RowsOut, n.Rejected, n.Seconds, property.Size(n.PeakBytes), property.Size(n.SpillBytes))
	return t
}

func (r *runner) logEnd(nodes []sessionlog.Totals, err error) {
	var read, written, rejected, peak int64
	if r.engine != nil {
		peak = r.engine.Memory().Peak
	}
	for _, n := range nodes {
		rejected += n.Rejected
		if n.Role == operator.Source.String() {
			read += n.RowsIn
		} else if n.Role == operator.Target.String() {
			written += n.RowsOut
		}
	}
	fields := sessionlog.Fields{
		"status": string(r.result.Status), "seconds": seconds(time.Since(r.started)), "nodes": nodes, "memory": r.memory.samples,
		"rowsRead": read, "rowsWritten": written, "rejected": rejected, "peakBytes": peak,
	}
	if r.result.Rejects != "" {
		fields["rejects"] = r.result.Rejects
	}
	if err != nil {
		fields["error"] = err.Error()
		r.logError(err)
	}
	r.log.Log(sessionlog.SessionEnd, fields, "%s: %d rows read, %d given to targets, %d rejected",
		r.result.Status, read, written, rejected)
}

func (r *runner) logError(err error) {
	log, fields := r.log, sessionlog.Fields{}
	if at, ok := errors.AsType[*operator.NodeError](err); ok {
		log = log.Node(at.Node, sessionlog.Terse)
	}
	if fault, ok := errors.AsType[*engine.PanicError](err); ok {
		fields["stack"] = fault.Stack
	}
	log.Log(sessionlog.Error, fields, "%v", err)
}
