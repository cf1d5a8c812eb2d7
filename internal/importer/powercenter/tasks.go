package powercenter

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/mapping"
)

// exports are those that are read together, with their workflows and sessions.
type exports struct {
	library
	paths     map[string]bool
	workflows []*workflow
	// jobs are the sessions of all workflows, then those that none runs.
	jobs []*job
}

// index reads the workflows, and finds each session's mapping.
func (x *exports) index() {
	used := map[*element]bool{}
	for _, o := range x.every("WORKFLOW") {
		w := x.readWorkflow(o)
		x.workflows = append(x.workflows, w)
		x.jobs = append(x.jobs, w.jobs...)
	}
	for _, j := range x.jobs {
		used[j.session.element] = true
	}
	for _, f := range x.folders {
		for _, holder := range slices.Concat([]*element{f.element}, f.all("WORKFLOW"), f.all("WORKLET")) {
			for _, e := range holder.all("SESSION") {
				j := &job{name: e.name(), session: object{e, f}}
				if holder.tag == "WORKFLOW" {
					j.workflow = holder
					j.place = []string{holder.name()}
				}
				if !used[e] {
					x.jobs = append(x.jobs, j)
				}
			}
		}
	}
	isAmbiguous := map[*element]bool{}
	for _, j := range x.jobs {
		name := j.session.get("MAPPINGNAME")
		found := x.find(j.session.folder, "MAPPING", name)
		if len(found) > 1 && !used[found[0].element] {
			used[found[0].element] = true
			isAmbiguous[found[0].element] = slices.ContainsFunc(found[1:], func(o object) bool {
				return !isSame(o.element, found[0].element)
			})
		}
		switch {
		case found == nil:
			j.lacks = "missing definition: the mapping " + name + " is in none of the exports given"
		case len(found) > 1 && isAmbiguous[found[0].element]:
			j.lacks = "the exports given have several mappings named " + name + "; give only the one that the session runs"
		default:
			j.mapping = found[0]
		}
	}
}

// translateJob adds what is to be said of the session to what is said of its mapping.
func (x *exports) translateJob(ctx context.Context, j *job) *translation {
	if j.lacks != "" || !x.affords(j.mapping.element, j.session.element) {
		return &translation{assessment: &assessment{reasons: []string{cmp.Or(j.lacks, tooExpanded)}}, job: j}
	}
	t := x.translate(ctx, j.mapping, j)
	t.commands = slices.Concat(j.before, x.commandsOf(j, "pre-session"), t.commands)
	for _, command := range slices.Concat(t.commands, x.commandsOf(j, "post-session")) {
		t.warn("never run: %s", command)
	}
	types, _ := j.components()
	for _, kind := range types {
		if strings.HasSuffix(kind, "email") {
			t.warn("never run: %s of %s", strings.Replace(kind, "email", "e-mail", 1), j.name)
		}
	}
	for _, word := range slices.Sorted(maps.Keys(j.passed)) {
		if p := t.outside[word]; p != nil {
			t.warn("$$%s is passed on from %s; give its value with -p %[1]s=VALUE, or it starts at %[3]q",
				p.name, j.passed[word], p.value)
		}
	}
	return t
}

// parameterFile returns the path of the job's parameter file as the export has it, and where that file is here, if anywhere.
func (t *translation) parameterFile(sourceFolder string) (written, found string) {
	written = cmp.Or(t.job.parameterFile, t.session.get("Parameter Filename"))
	if written == "" {
		return "", ""
	}
	slashed := strings.NewReplacer(`\`, "/", `"`, "").Replace(written)
	slashed = dollarWord().ReplaceAllStringFunc(slashed, func(word string) string {
		if folderWord().MatchString(word) {
			return "."
		}
		return word
	})
	name := path.Base(slashed)
	exportFolder := filepath.Dir(t.job.session.at.File)
	for _, candidate := range []string{slashed, filepath.Join(sourceFolder, name), filepath.Join(exportFolder, name)} {
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
			found, _ = filepath.Abs(candidate) // Without a current directory it would not have been found.
			return written, found
		}
	}
	return written, ""
}

// task returns the job's task. Its paths are relative to a folder, unless that is "".
func (t *translation) task(mappingFile, folder, sourceFolder string) compose.Object {
	j, requires := t.job, compose.NewObject()
	task := compose.NewObject().Set("version", compose.Number(1)).Set("name", compose.Code(j.name))
	emit.Describe(task, j.session.get("DESCRIPTION"))
	task.Set("mapping", compose.Code(mappingFile))
	if j.place != nil {
		task.Set("workflow", compose.Code(strings.Join(j.place, ".")))
	}
	if own := t.session.get("Parameter Filename"); own != "" && j.parameterFile != "" && own != j.parameterFile {
		t.warn("the workflow's parameter file is read, and the session's, %s, is not; "+
			"if they were merged, give one file with --param-file", own)
	}
	switch written, found := t.parameterFile(sourceFolder); {
	case found != "":
		if relative, err := filepath.Rel(folder, found); err == nil {
			found = filepath.ToSlash(relative)
		}
		task.Set("parameterFile", compose.Code(found))
	case written != "" && slices.ContainsFunc(t.parameters, func(p *parameter) bool { return p.isOwn }):
		requires.Set("parameterFile", compose.Code(written))
		t.warn("the parameter file %s is not here; give it with --param-file", written)
	}
	if t.commands != nil {
		commands := compose.List()
		for _, command := range t.commands {
			commands.Items = append(commands.Items, compose.Code(command))
		}
		requires.Set("commands", commands)
	}
	if requires.Members != nil {
		task.Set("requires", requires.Value)
	}
	return task
}

// differences returns the session settings and overrides that make one mapping
// into another, and false if a task cannot say it all.
func differences(base, other compose.Object) (compose.Object, bool) {
	result, overrides := compose.NewObject(), compose.NewObject()
	if !isEqual(base.Get("parameters"), other.Get("parameters")) {
		return result, false
	}
	for _, list := range []string{"sources", "transformations", "targets"} {
		from, to := cmp.Or(base.Get(list), compose.List()).Items, cmp.Or(other.Get(list), compose.List()).Items
		if len(from) != len(to) {
			return result, false
		}
		for k := range from {
			changed := changedProperties(from[k], to[k])
			if changed.Get("name") != nil || changed.Get("type") != nil || changed.Get("fields") != nil {
				return result, false
			} else if changed.Members != nil {
				overrides.Set(from[k].Get("name").Text, changed.Value)
			}
		}
	}
	if changed := changedProperties(base.Get("session"), other.Get("session")); changed.Members != nil {
		result.Set("session", changed.Value)
	}
	if overrides.Members != nil {
		result.Set("overrides", overrides.Value)
	}
	return result, true
}

func changedProperties(from, to *mapping.Value) compose.Object {
	changed := compose.NewObject()
	for _, m := range to.Members {
		if !isEqual(from.Get(m.Name), m.Value) {
			changed.Set(m.Name, m.Value)
		}
	}
	for _, m := range from.Members {
		if to.Get(m.Name) == nil {
			changed.Set(m.Name, &mapping.Value{Kind: mapping.Null})
		}
	}
	return changed
}

func isEqual(a, b *mapping.Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, isEqual) &&
		slices.EqualFunc(a.Members, b.Members, func(a, b mapping.Member) bool {
			return a.Name == b.Name && isEqual(a.Value, b.Value)
		})
}
