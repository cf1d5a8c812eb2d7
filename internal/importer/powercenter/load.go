package powercenter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/mapping"
)

// Selection says what is wanted from the exports among some files.
type Selection struct {
	// Session names a session, or else a mapping or workflow.
	Session string
	// All asks for every session and mapping, whether or not they could run in turn.
	All bool
	// SourceFolder and TargetFolder will replace those of the files. A parameter file is also looked for in the first.
	SourceFolder, TargetFolder string
}

// Job is a mapping or task from a file, or from a session or mapping of an export.
type Job struct {
	// Mapping is nil if there is an Err, which is of type mapping.Findings.
	*mapping.Mapping
	Err error
	// Label names it in a message.
	Label string
	// IsExport is set if the file is an export. Warnings are then those of its translation.
	IsExport bool
	Warnings []string
}

// Load is mapping.Load for several files, of which any may be an export, or a task
// that names one. The exports are read together, and give their jobs in the order of their work.
func Load(ctx context.Context, files []string, wanted Selection) (jobs []Job) {
	x, faults := &exports{}, map[string]error{}
	var exported []string
	for _, file := range files {
		if isXML(file) {
			exported, faults[file] = append(exported, file), x.read(file)
		}
	}
	x.index()
	usesSession, first := exported != nil, true
	for _, file := range files {
		switch err, isExport := faults[file]; {
		case err != nil:
			jobs = append(jobs, Job{Label: file, Err: err})
		case !isExport:
			j, namesExport := loadDefinition(ctx, file, wanted)
			jobs, usesSession = append(jobs, j), usesSession || namesExport
		case wanted.Session == "":
			jobs = append(jobs, x.jobsOf(ctx, file, wanted, len(exported) == 1)...)
		case first:
			jobs, first = append(jobs, x.named(ctx, file, wanted)...), false
		}
	}
	if wanted.Session != "" && !usesSession {
		return refusal(files[0], "--session picks from a PowerCenter export, and this is none; leave it out")
	} else if jobs == nil {
		return refusal(files[0], "the exports have no session or mapping")
	}
	if filepath.Clean(wanted.SourceFolder) != filepath.Clean(wanted.TargetFolder) {
		warnOfPartedFiles(jobs)
	}
	return jobs
}

// warnOfPartedFiles finds the files that are written and later read, which two folders would make into two.
func warnOfPartedFiles(jobs []Job) {
	earlier := emit.Names{}
	for k, j := range jobs {
		if !j.IsExport || j.Err != nil {
			continue
		}
		own := emit.Names{}
		for _, target := range j.Root.Get("targets").Items {
			if path := target.Get("path"); path != nil {
				own.Claim(path.Text)
			}
		}
		for _, source := range j.Root.Get("sources").Items {
			if path := source.Get("path"); path != nil && (earlier.Has(path.Text) || own.Has(path.Text) && source.Get("after") != nil) {
				jobs[k].Warnings = append(jobs[k].Warnings, fmt.Sprintf("%s reads %s, which this run writes first, but to another folder; "+
					"give --source-dir and --target-dir the same one", j.Label, path.Text))
			}
		}
		maps.Copy(earlier, own)
	}
}

func refusal(file, format string, args ...any) []Job {
	return []Job{{Label: file, Err: fault(mapping.Position{File: file}, format, args...)}}
}

// loadDefinition loads a mapping or task, and reports whether that names an export.
func loadDefinition(ctx context.Context, file string, wanted Selection) (_ Job, namesExport bool) {
	m, err := mapping.Load(file)
	if err == nil {
		return Job{Mapping: m, Label: file}, false
	} else if m == nil || !isXML(m.Task.Get("mapping").Path()) {
		return Job{Label: file, Err: err}, false
	}
	export, x := m.Task.Get("mapping").Path(), &exports{}
	if err := x.read(export); err != nil {
		return Job{Label: file, Err: err}, true
	}
	x.index()
	all := x.everything(export)
	if name := cmp.Or(m.Task.Get("name"), &mapping.Value{}).Text; wanted.Session != "" || len(all) > 1 {
		name = cmp.Or(wanted.Session, name)
		if all = x.called(name); len(all) != 1 {
			return Job{Label: file, Err: fault(m.Task.Get("mapping").Position, `%s has no single session or mapping named %q; give the task the "name" of one, or use --session; %s`,
				export, name, suggest.Advice(name, namesOf(x.everything(export)), "choices"))}, true
		}
	} else if all == nil {
		return refusal(export, "the export has no session or mapping")[0], true
	}
	j := x.load(ctx, all[0], wanted)
	if j.Label, j.IsExport = file, false; j.Err == nil {
		j.Task = inherit(m.Task, j.Task)
	}
	return j, true
}

// inherit gives a user's task what the session's has, and it lacks.
func inherit(task, session *mapping.Value) *mapping.Value {
	for _, name := range []string{"workflow", "parameterFile", "requires"} {
		if v := session.Get(name); v != nil && task.Get(name) == nil {
			task.Members = append(task.Members, mapping.Member{Name: name, Value: v, Position: v.Position})
		}
	}
	return task
}

func namesOf(jobs []*job) (names []string) {
	for _, j := range jobs {
		names = append(names, cmp.Or(j.name, j.mapping.name()))
	}
	return names
}

// everything lists the sessions of a file, or of all if that is "", and its mappings that no session runs.
func (x *exports) everything(file string) (jobs []*job) {
	hasSession := map[*element]bool{}
	for _, j := range x.jobs {
		if hasSession[j.mapping.element] = true; file == "" || cmp.Or(j.workflow, j.session.element).at.File == file {
			jobs = append(jobs, j)
		}
	}
	for _, m := range x.every("MAPPING") {
		if !hasSession[m.element] && (file == "" || m.at.File == file) {
			jobs = append(jobs, &job{mapping: m})
		}
	}
	return jobs
}

// called finds the sessions of a name, which may follow a workflow's and a dot, or else those of a mapping.
func (x *exports) called(name string) []*job {
	for _, nameOf := range []func(*job) string{
		func(j *job) string { return j.name },
		func(j *job) string { return j.workflow.name() + "." + j.name },
		func(j *job) string { return j.mapping.name() },
	} {
		if found := slices.DeleteFunc(x.everything(""), func(j *job) bool { return name == "" || !strings.EqualFold(nameOf(j), name) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// named returns what --session picks.
func (x *exports) named(ctx context.Context, file string, wanted Selection) []Job {
	found := x.called(wanted.Session)
	if len(found) == 1 {
		return []Job{x.load(ctx, found[0], wanted)}
	} else if found != nil {
		var choices []string
		for _, j := range found {
			choices = append(choices, strings.Trim(j.workflow.name()+"."+j.name, ".")+" in "+cmp.Or(j.session.element, j.mapping.element).at.File)
		}
		return refusal(file, "--session %s could mean %s; write it as WORKFLOW.SESSION, or give fewer exports", wanted.Session, suggest.List(choices))
	}
	for _, w := range x.workflows {
		if strings.EqualFold(w.name(), wanted.Session) {
			return x.inTurn(ctx, w, wanted)
		}
	}
	return refusal(file, "there is no session, mapping or workflow %q; %s", wanted.Session, suggest.Advice(wanted.Session, namesOf(x.everything("")), "sessions and mappings"))
}

// jobsOf returns what running one export means: its workflow, or else its one session or mapping.
func (x *exports) jobsOf(ctx context.Context, file string, wanted Selection, isAlone bool) (jobs []Job) {
	all := x.everything(file)
	workflows := slices.DeleteFunc(slices.Clone(x.workflows), func(w *workflow) bool { return w.at.File != file })
	switch {
	case wanted.All:
	case len(workflows) == 1:
		return x.inTurn(ctx, workflows[0], wanted)
	case len(workflows) > 1:
		var choices []string
		for _, w := range workflows {
			choices = append(choices, w.name())
		}
		return refusal(file, "the export has %d workflows: %s; pick one, or a session, with --session NAME", len(choices), suggest.List(choices))
	case x.workflows != nil, len(x.jobs) > 0 && !slices.ContainsFunc(all, func(j *job) bool { return j.name != "" }):
		return nil // It is there for what another export runs.
	case len(all) > 1:
		return refusal(file, "the export has no workflow to order its sessions and mappings: %s; pick one with --session NAME", suggest.List(namesOf(all)))
	}
	if all == nil && isAlone {
		return refusal(file, "the export has no session or mapping; give it together with the export that uses what it holds")
	}
	for _, j := range all {
		jobs = append(jobs, x.load(ctx, j, wanted))
	}
	return jobs
}

func (x *exports) inTurn(ctx context.Context, w *workflow, wanted Selection) (jobs []Job) {
	if w.reasons != nil && !wanted.All {
		return []Job{{Label: w.at.File, Err: fault(w.at, "the workflow %s runs only one session at a time, because Riffle is no scheduler:\n  %s\n  Pick one with --session NAME: %s",
			w.name(), strings.Join(w.reasons, "\n  "), suggest.List(namesOf(w.jobs)))}}
	} else if w.jobs == nil {
		return refusal(w.at.File, "the workflow %s runs no session", w.name())
	}
	for _, j := range w.jobs {
		jobs = append(jobs, x.load(ctx, j, wanted))
	}
	jobs[0].Warnings = append(slices.Clone(w.warnings), jobs[0].Warnings...)
	return jobs
}

func (x *exports) load(ctx context.Context, j *job, wanted Selection) Job {
	at, name := cmp.Or(j.session.element, j.mapping.element).at, cmp.Or(j.name, j.mapping.name())
	t := x.translateJob(ctx, j)
	loaded := Job{Label: fmt.Sprintf("%s in %s", name, at.File), IsExport: true}
	if t.reasons != nil {
		loaded.Err = fault(at, "%s is unsupported:\n  %s", name, strings.Join(t.reasons, "\n  "))
		return loaded
	}
	// What the task requires is said by the plan, and only if it is not given.
	loaded.Mapping, loaded.Warnings = &mapping.Mapping{Root: t.root.Value}, slices.Clone(t.warnings)
	if j.name != "" {
		loaded.Task = t.task(j.mapping.at.File, "", wanted.SourceFolder).Value
		emit.Place(loaded.Task, at)
	}
	return loaded
}
