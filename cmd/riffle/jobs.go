package main

import (
	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/importer/powercenter"
	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// importers lists the systems whose exports the commands take.
var importers = []jobfile.Importer{powercenter.Importer{}}

// load reads mappings, tasks and exports. all asks for every session, whether or not they could run in turn.
func (f *sessionFlags) load(cmd *cobra.Command, files []string, given resolve.Given, all bool) []jobfile.Job {
	jobs := jobfile.Load(cmd.Context(), files, jobfile.Selection{Session: f.session, All: all, Given: given}, importers)
	warned := map[string]bool{}
	for _, j := range jobs {
		for _, warning := range j.Warnings {
			if !warned[warning] {
				cmd.PrintErrln("warning:", display.Line(warning))
			}
			warned[warning] = true
		}
	}
	return jobs
}

// loadOne is load for a command that takes one mapping. Its error is of type mapping.Findings.
func (f *sessionFlags) loadOne(cmd *cobra.Command, files []string) (*mapping.Mapping, error) {
	jobs := f.load(cmd, files, f.options.Given, true)
	if len(jobs) == 1 {
		return jobs[0].Mapping, jobs[0].Err
	}
	labels := ""
	for _, j := range jobs {
		labels += "\n  " + j.Label
	}
	const format = "%s takes one mapping or session, and these are %d; " +
		"give one file, or pick from an export with --session NAME:%s"
	return nil, jobfile.Refusal(files[0], format, cmd.Name(), len(jobs), labels)[0].Err
}
