// Package jobfile loads the files that a command is given: mappings, tasks, and whatever the importers read.
package jobfile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// Selection says what is wanted from some files.
type Selection struct {
	// Session names a session of an export, or else a mapping or workflow.
	Session string
	// All asks for every session and mapping, whether or not they could run in turn.
	All bool
	// Given is what the jobs will be run with.
	resolve.Given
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
	// Parameters holds those of the given values that are meant for this job.
	Parameters map[string]string
}

// Importer reads the exports of another system.
type Importer interface {
	Reads(file string) bool
	// Import reads its files together, and returns the jobs of each, in the order of their work.
	Import(ctx context.Context, files []string, wanted Selection) map[string][]Job
	// ImportFor returns the job of a task whose "mapping" is an export.
	ImportFor(ctx context.Context, task *mapping.Value, wanted Selection) Job
}

// Load returns the jobs of some files, in their order. There is at least one, which may be only an error.
func Load(ctx context.Context, files []string, wanted Selection, importers []Importer) []Job {
	imported := map[string][]Job{}
	for _, importer := range importers {
		if own := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !importer.Reads(file) }); len(own) > 0 {
			maps.Copy(imported, importer.Import(ctx, own, wanted))
		}
	}
	var jobs []Job
	hasExport := len(imported) > 0
	for _, file := range files {
		if found, isExport := imported[file]; isExport {
			jobs = append(jobs, found...)
			continue
		}
		job, namesExport := loadDefinition(ctx, file, wanted, importers)
		jobs, hasExport = append(jobs, job), hasExport || namesExport
	}
	switch {
	case wanted.Session != "" && !hasExport:
		return Refusal(files[0], "--session picks from a PowerCenter export, and this is none; leave it out")
	case jobs == nil:
		return Refusal(files[0], "the exports have no session or mapping")
	}
	shareParameters(jobs, wanted.Parameters)
	return jobs
}

// loadDefinition loads a mapping or task, and reports whether that names an export.
func loadDefinition(ctx context.Context, file string, wanted Selection, importers []Importer) (_ Job, namesExport bool) {
	m, err := mapping.Load(file)
	if err == nil {
		return Job{Mapping: m, Label: file}, false
	}
	for _, importer := range importers {
		if m != nil && importer.Reads(m.Task.Get("mapping").Path()) {
			job := importer.ImportFor(ctx, m.Task, wanted)
			job.Label, job.IsExport = file, false
			return job, true
		}
	}
	return Job{Label: file, Err: err}, false
}

// Refusal returns the one job of a file that cannot be run.
func Refusal(file, format string, args ...any) []Job {
	finding := mapping.Finding{Position: mapping.Position{File: file}, Message: fmt.Sprintf(format, args...)}
	return []Job{{Label: file, Err: mapping.Findings{finding}}}
}

// shareParameters gives each job the values. The sessions of an export share one command line,
// so each takes those that it declares.
func shareParameters(jobs []Job, given map[string]string) {
	for i := range jobs {
		jobs[i].Parameters = maps.Clone(given)
	}
	for name := range given {
		declares := func(j Job) bool { return j.IsExport && (j.Err != nil || resolve.Declares(j.Mapping, name)) }
		if !slices.ContainsFunc(jobs, declares) {
			continue
		}
		for _, j := range jobs {
			if j.IsExport && !declares(j) {
				delete(j.Parameters, name)
			}
		}
	}
}
