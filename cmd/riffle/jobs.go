package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/importer/powercenter"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/mapping"
)

// A job is a mapping, a task or a session of an export, with the values of -p that are meant for it.
type job struct {
	powercenter.Job
	parameters map[string]string
}

// load reads mappings, tasks and exports. all asks for every session, whether or not they could run in turn.
func (f *sessionFlags) load(cmd *cobra.Command, files []string, given map[string]string, all bool) []job {
	wanted := powercenter.Selection{Session: f.session, All: all, SourceFolder: f.options.SourceDirectory, TargetFolder: f.options.TargetDirectory}
	loaded := powercenter.Load(cmd.Context(), files, wanted)
	jobs, warned := make([]job, len(loaded)), map[string]bool{}
	for i, one := range loaded {
		jobs[i] = job{one, maps.Clone(given)}
		for _, warning := range one.Warnings {
			if !warned[warning] {
				cmd.PrintErrln("warning:", display.Line(warning))
			}
			warned[warning] = true
		}
	}
	// The sessions of an export share one command line, so each takes the values that it declares.
	for name := range given {
		declares := func(j job) bool { return j.IsExport && (j.Err != nil || plan.Declares(j.Mapping, name)) }
		if !slices.ContainsFunc(jobs, declares) {
			continue
		}
		for _, j := range jobs {
			if j.IsExport && !declares(j) {
				delete(j.parameters, name)
			}
		}
	}
	return jobs
}

// loadOne is load for a command that takes one mapping. Its error is of type mapping.Findings.
func (f *sessionFlags) loadOne(cmd *cobra.Command, files []string) (*mapping.Mapping, error) {
	jobs := f.load(cmd, files, nil, true)
	if len(jobs) == 1 {
		return jobs[0].Mapping, jobs[0].Err
	}
	message := fmt.Sprintf("%s takes one mapping or session, and these are %d; give one file, or pick from an export with --session NAME:", cmd.Name(), len(jobs))
	for _, j := range jobs {
		message += "\n  " + j.Label
	}
	return nil, mapping.Findings{{Position: mapping.Position{File: files[0]}, Message: message}}
}

// checkJobs returns all that would keep some job from starting, so far as that is known before the first has run.
func checkJobs(jobs []job, parameterFiles []string) error {
	var all mapping.Findings
	for i, j := range jobs {
		if j.Err == nil && (i > 0 || len(jobs) > 1 && j.IsExport) {
			j.Err = plan.CheckGiven(j.Mapping, j.parameters, parameterFiles)
		}
		findings, _ := errors.AsType[mapping.Findings](j.Err)
		all = append(all, findings...)
	}
	if all == nil {
		return nil
	}
	return all
}
