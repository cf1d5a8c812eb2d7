package powercenter

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/mapping"
)

// The statuses of a mapping or task.
const (
	Ready       = "ready"
	Unsupported = "unsupported"
)

// Project is what some exports become.
type Project struct {
	Mappings  []*Entry    `json:"mappings"`
	Tasks     []*Entry    `json:"tasks"`
	Workflows []*Workflow `json:"workflows"`
	// Skipped says why XML files in a folder were passed over, and Damaged why exports there could not be read.
	Skipped []string `json:"skipped,omitempty"`
	Damaged []string `json:"damaged,omitempty"`
	Total   Total    `json:"total"`

	files emit.Files
}

// Total counts the mappings.
type Total struct {
	Mappings    int `json:"mappings"`
	Ready       int `json:"ready"`
	Unsupported int `json:"unsupported"`
}

// Entry is the assessment of a mapping, or of a session.
type Entry struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// File is a plain name, which is empty unless it is ready.
	File     string   `json:"file"`
	Reasons  []string `json:"reasons"`
	Warnings []string `json:"warnings,omitempty"`
	// Mapping is the name of a session's.
	Mapping string `json:"mapping,omitempty"`
	Export  string `json:"export"`
}

// Workflow lists a workflow's tasks in link order.
type Workflow struct {
	Name  string `json:"name"`
	Steps []Step `json:"tasks"`
	// Reasons say why its sessions run only one at a time.
	Reasons  []string `json:"reasons"`
	Warnings []string `json:"warnings,omitempty"`
	Export   string   `json:"export"`
}

// Import reads exports together, and translates all that they hold. A folder stands for
// the exports under it. The tasks are made to be written to the folder into.
func Import(ctx context.Context, paths []string, into string) (*Project, error) {
	p := &Project{Mappings: []*Entry{}, Tasks: []*Entry{}, Workflows: []*Workflow{}}
	x := &exports{}
	for _, path := range paths {
		if err := p.read(x, path); err != nil {
			return nil, err
		}
	}
	into, err := filepath.Abs(into)
	if err != nil {
		return nil, err
	}
	return p, p.translate(ctx, x, into)
}

func (p *Project) read(x *exports, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return x.read(path)
	}
	found := 0
	err := filepath.WalkDir(path+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fault(mapping.Position{File: name}, "cannot read it: %v; check its permissions", wholefile.Cause(err))
		case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(name) != filepath.Clean(path):
			return fs.SkipDir
		case !isXML(name) && (!entry.Type().IsRegular() || !strings.EqualFold(filepath.Ext(name), ".xml")):
			return nil
		}
		switch err := x.read(name); {
		case errors.Is(err, errForeign):
			p.Skipped = append(p.Skipped, err.Error())
			return nil
		case err != nil:
			p.Damaged = append(p.Damaged, err.Error())
		}
		found++
		return nil
	})
	if err == nil && found == 0 {
		return fault(mapping.Position{File: path}, "the folder holds no PowerCenter export; %s", exportAdvice)
	}
	return err
}

// read adds an export, unless it has been read already.
func (x *exports) read(path string) error {
	key, _ := filepath.Abs(path) // It only tells one file from another.
	if x.paths[key] {
		return nil
	}
	root, err := readExport(path)
	if err == nil {
		x.add(root)
		if x.paths == nil {
			x.paths = map[string]bool{}
		}
		x.paths[key] = true
	}
	return err
}

func (p *Project) translate(ctx context.Context, x *exports, into string) error {
	x.index()
	jobsOf, tasks := map[*element][]*job{}, map[*job]*Entry{}
	for _, j := range x.jobs {
		jobsOf[j.mapping.element] = append(jobsOf[j.mapping.element], j)
		tasks[j] = newEntry(j.name, j.session.element, &assessment{reasons: []string{j.lacks}})
		p.Tasks = append(p.Tasks, tasks[j])
	}
	for _, m := range x.every("MAPPING") {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		entry := p.addMapping(ctx, x, m, jobsOf[m.element], tasks, into)
		p.Mappings = append(p.Mappings, entry)
		p.Total.Mappings++
		if entry.Status == Ready {
			p.Total.Ready++
		}
	}
	p.Total.Unsupported = p.Total.Mappings - p.Total.Ready
	for j, entry := range tasks {
		entry.Mapping = j.session.get("MAPPINGNAME")
	}
	for _, w := range x.workflows {
		steps := append([]Step{}, w.steps...)
		for k, s := range steps {
			if s.job != nil {
				steps[k].File = tasks[s.job].File
			}
		}
		p.Workflows = append(p.Workflows, &Workflow{
			Name: w.name(), Steps: steps, Reasons: append([]string{}, w.reasons...), Warnings: w.warnings, Export: w.at.File,
		})
	}
	return nil
}

func newEntry(name string, e *element, a *assessment) *Entry {
	entry := &Entry{Name: name, Status: Ready, Reasons: append([]string{}, a.reasons...), Warnings: a.warnings, Export: e.at.File}
	if a.reasons != nil {
		entry.Status = Unsupported
	}
	return entry
}

// addMapping writes a mapping with the settings of the first session that can run, and the tasks of all.
func (p *Project) addMapping(ctx context.Context, x *exports, m object, jobs []*job, tasks map[*job]*Entry, into string) *Entry {
	if jobs == nil {
		t := x.translate(ctx, m, &job{})
		entry := newEntry(m.name(), m.element, t.assessment)
		if t.reasons == nil {
			entry.File = p.files.Add(m.name(), ".json", t.root)
		}
		return entry
	}
	var base *translation
	var entry *Entry
	refused := &assessment{}
	for _, j := range jobs {
		t := x.translateJob(ctx, j)
		for _, reason := range t.reasons {
			refused.refuse("%s", reason)
		}
		if t.reasons != nil {
			*tasks[j] = *newEntry(j.name, j.session.element, t.assessment)
			continue
		}
		if base == nil {
			base = t
			entry = &Entry{File: p.files.Add(m.name(), ".json", t.root)}
		}
		mappingFile := entry.File
		changes, isEnough := differences(base.root, t.root)
		if !isEnough {
			mappingFile = p.files.Add(m.name()+"."+j.name, ".json", t.root)
			changes = compose.NewObject()
		}
		name := p.files.Add(j.name, ".task.json", t.task(mappingFile, into, "").With(changes))
		*tasks[j] = *newEntry(j.name, j.session.element, t.assessment)
		tasks[j].File = name
	}
	if base == nil {
		return newEntry(m.name(), m.element, refused)
	}
	for _, reason := range refused.reasons {
		base.warn("another of its sessions is unsupported: %s", reason)
	}
	ready := newEntry(m.name(), m.element, base.assessment)
	ready.File = entry.File
	return ready
}

// Write writes the mappings and tasks that are ready, as emit.Files does.
func (p *Project) Write(folder string, mayReplace bool) error {
	return p.files.Write(folder, mayReplace)
}
