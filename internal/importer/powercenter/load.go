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
	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/mapping"
)

// Importer is the jobfile.Importer of PowerCenter's exports.
type Importer struct{}

// Reads implements jobfile.Importer.
func (Importer) Reads(file string) bool { return isXML(file) }

// Import implements jobfile.Importer.
func (Importer) Import(ctx context.Context, files []string, wanted jobfile.Selection) map[string][]jobfile.Job {
	x, jobs := &exports{}, map[string][]jobfile.Job{}
	var sound []string
	for _, file := range files {
		if err := x.read(file); err != nil {
			jobs[file] = []jobfile.Job{{Label: file, Err: err}}
		} else {
			jobs[file], sound = nil, append(sound, file)
		}
	}
	x.index()
	written := emit.Names{}
	for i, file := range sound {
		if wanted.Session == "" {
			jobs[file] = x.jobsOf(ctx, file, wanted, len(files) == 1)
		} else if i == 0 {
			jobs[file] = x.named(ctx, file, wanted)
		}
		if filepath.Clean(wanted.SourceDirectory) != filepath.Clean(wanted.TargetDirectory) {
			warnOfPartedFiles(jobs[file], written)
		}
	}
	return jobs
}

// warnOfPartedFiles finds the files that are written and later read, which two folders would make into two.
func warnOfPartedFiles(jobs []jobfile.Job, earlier emit.Names) {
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
			path := source.Get("path")
			if path != nil && (earlier.Has(path.Text) || own.Has(path.Text) && source.Get("after") != nil) {
				jobs[k].Warnings = append(jobs[k].Warnings, fmt.Sprintf("%s reads %s, which this run writes first, "+
					"but to another folder; give --source-dir and --target-dir the same one", j.Label, path.Text))
			}
		}
		maps.Copy(earlier, own)
	}
}

// ImportFor implements jobfile.Importer.
func (Importer) ImportFor(ctx context.Context, task *mapping.Value, wanted jobfile.Selection) jobfile.Job {
	export, x := task.Get("mapping").Path(), &exports{}
	if err := x.read(export); err != nil {
		return jobfile.Job{Err: err}
	}
	x.index()
	all := x.everything(export)
	if wanted.Session != "" || len(all) > 1 {
		name := cmp.Or(wanted.Session, cmp.Or(task.Get("name"), &mapping.Value{}).Text)
		all = x.called(name)
		if len(all) != 1 {
			return jobfile.Job{Err: fault(task.Get("mapping").Position, `%s has no single session or mapping named %q; `+
				`give the task the "name" of one, or use --session; %s`,
				export, name, suggest.Advice(name, namesOf(x.everything(export)), "choices"))}
		}
	} else if all == nil {
		return jobfile.Refusal(export, "the export has no session or mapping")[0]
	}
	j := x.load(ctx, all[0], wanted)
	if j.Err == nil {
		j.Task = inherit(task, j.Task)
	}
	return j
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
		hasSession[j.mapping.element] = true
		if file == "" || cmp.Or(j.workflow, j.session.element).at.File == file {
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
		isOther := func(j *job) bool { return name == "" || !strings.EqualFold(nameOf(j), name) }
		if found := slices.DeleteFunc(x.everything(""), isOther); len(found) > 0 {
			return found
		}
	}
	return nil
}

// named returns what --session picks.
func (x *exports) named(ctx context.Context, file string, wanted jobfile.Selection) []jobfile.Job {
	found := x.called(wanted.Session)
	if len(found) == 1 {
		return []jobfile.Job{x.load(ctx, found[0], wanted)}
	} else if found != nil {
		var choices []string
		for _, j := range found {
			export := cmp.Or(j.session.element, j.mapping.element).at.File
			choices = append(choices, strings.Trim(j.workflow.name()+"."+j.name, ".")+" in "+export)
		}
		return jobfile.Refusal(file, "--session %s could mean %s; write it as WORKFLOW.SESSION, or give fewer exports",
			wanted.Session, suggest.List(choices))
	}
	for _, w := range x.workflows {
		if strings.EqualFold(w.name(), wanted.Session) {
			return x.inTurn(ctx, w, wanted)
		}
	}
	return jobfile.Refusal(file, "there is no session, mapping or workflow %q; %s",
		wanted.Session, suggest.Advice(wanted.Session, namesOf(x.everything("")), "sessions and mappings"))
}

// jobsOf returns what running one export means: its workflow, or else its one session or mapping.
func (x *exports) jobsOf(ctx context.Context, file string, wanted jobfile.Selection, isAlone bool) (jobs []jobfile.Job) {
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
		return jobfile.Refusal(file, "the export has %d workflows: %s; pick one, or a session, with --session NAME",
			len(choices), suggest.List(choices))
	case x.workflows != nil, len(x.jobs) > 0 && !slices.ContainsFunc(all, func(j *job) bool { return j.name != "" }):
		return nil // It is there for what another export runs.
	case len(all) > 1:
		return jobfile.Refusal(file, "the export has no workflow to order its sessions and mappings: %s; "+
			"pick one with --session NAME", suggest.List(namesOf(all)))
	}
	if all == nil && isAlone {
		return jobfile.Refusal(file, "the export has no session or mapping; "+
			"give it together with the export that uses what it holds")
	}
	for _, j := range all {
		jobs = append(jobs, x.load(ctx, j, wanted))
	}
	return jobs
}

func (x *exports) inTurn(ctx context.Context, w *workflow, wanted jobfile.Selection) (jobs []jobfile.Job) {
	if w.reasons != nil && !wanted.All {
		return []jobfile.Job{{Label: w.at.File, Err: fault(w.at, "the workflow %s runs only one session at a time, "+
			"because Riffle is no scheduler:\n  %s\n  Pick one with --session NAME: %s",
			w.name(), strings.Join(w.reasons, "\n  "), suggest.List(namesOf(w.jobs)))}}
	} else if w.jobs == nil {
		return jobfile.Refusal(w.at.File, "the workflow %s runs no session", w.name())
	}
	for _, j := range w.jobs {
		jobs = append(jobs, x.load(ctx, j, wanted))
	}
	jobs[0].Warnings = append(slices.Clone(w.warnings), jobs[0].Warnings...)
	return jobs
}

func (x *exports) load(ctx context.Context, j *job, wanted jobfile.Selection) jobfile.Job {
	at, name := cmp.Or(j.session.element, j.mapping.element).at, cmp.Or(j.name, j.mapping.name())
	t := x.translateJob(ctx, j)
	loaded := jobfile.Job{Label: fmt.Sprintf("%s in %s", name, at.File), IsExport: true}
	if t.reasons != nil {
		loaded.Err = fault(at, "%s is unsupported:\n  %s", name, strings.Join(t.reasons, "\n  "))
		return loaded
	}
	// What the task requires is said by the plan, and only if it is not given.
	loaded.Mapping, loaded.Warnings = &mapping.Mapping{Root: t.root.Value}, slices.Clone(t.warnings)
	if j.name != "" {
		loaded.Task = t.task(j.mapping.at.File, "", wanted.SourceDirectory).Value
		emit.Place(loaded.Task, at)
	}
	return loaded
}
