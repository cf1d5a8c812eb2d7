package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/plan/resolve"
)

func newState() *cobra.Command {
	var asJSON bool
	show := &cobra.Command{
		Use: "show [JOB]", Short: "Show the saved values of one job, or of all", Example: "  riffle state show nightly --json",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, jobs []string) error { return showState(cmd, jobs, asJSON) },
	}
	cmd := &cobra.Command{
		Use:   "state [JOB]",
		Short: "Show, set, reset and move the values that runs have saved",
		Long: "Show, set, reset and move the values that runs have saved.\n\n" +
			"JOB is a task or mapping file, or its name. Given a file, set checks names and types.",
		Example: "  riffle state\n  riffle state set nightly.task.json Since=2024-01-31\n  riffle state reset nightly",
		RunE:    show.RunE,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return takesCommand(cmd, args)
			}
			return nil
		},
	}
	for _, c := range []*cobra.Command{cmd, show} {
		c.Flags().BoolVar(&asJSON, "json", false, "print the values as JSON, by job and name")
	}
	cmd.AddCommand(show, &cobra.Command{
		Use: "set JOB Name=Value...", Short: "Set saved values", Example: "  riffle state set nightly.task.json Since=2024-01-31",
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return setState(cmd, args[0], args[1:]) },
	}, &cobra.Command{
		Use: "reset JOB [Name...]", Short: "Forget some of a job's saved values, or all",
		Example: "  riffle state reset nightly Since",
		Args:    needs("the job to reset"),
		RunE:    func(cmd *cobra.Command, args []string) error { return resetState(cmd, args[0], args[1:]) },
	}, &cobra.Command{
		Use: "move JOB FILE", Short: "Give a job's saved values to the job in another file",
		Example: "  riffle state move old/nightly.task.json jobs/nightly.task.json",
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return moveState(args[0], args[1]) },
	})
	return cmd
}

// valuesByJob returns the values of one job, or of all. Jobs that share a name go by their files.
func valuesByJob(jobs []string) (map[string]map[string]string, error) {
	if len(jobs) == 1 {
		j, err := openSavedJob(jobs[0], true)
		if err != nil {
			return nil, err
		}
		values, err := j.values()
		return map[string]map[string]string{j.name: values}, failed(err)
	}
	entries, err := state.Entries(host.Home())
	if err != nil {
		return nil, failed(err)
	}
	namesakes := map[string]int{}
	for _, entry := range entries {
		namesakes[entry.Name()]++
	}
	all := map[string]map[string]string{}
	for _, entry := range entries {
		job := entry.Name()
		if namesakes[job] > 1 {
			job = cmp.Or(entry.File(), job)
		}
		if all[job], err = entry.Values(); err != nil {
			return nil, failed(err)
		}
	}
	return all, nil
}

func showState(cmd *cobra.Command, jobs []string, asJSON bool) error {
	all, err := valuesByJob(jobs)
	if err != nil {
		return err
	}
	rows := [][]string{{"job", "name", "value"}}
	for _, job := range slices.Sorted(maps.Keys(all)) {
		values := all[job]
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = secret.NewMasker(nil, []string{values[name]}).Text(values[name])
			rows = append(rows, []string{job, name, values[name]})
		}
	}
	switch {
	case asJSON:
		return failed(jsonLines(cmd.OutOrStdout()).Encode(all))
	case len(rows) == 1:
		cmd.PrintErrln("no values are saved")
		return nil
	}
	return failed(display.Table(cmd.OutOrStdout(), rows, func(int) bool { return false }))
}

func setState(cmd *cobra.Command, job string, settings []string) error {
	j, err := openSavedJob(job, false)
	if _, isNew := errors.AsType[unknownJob](err); isNew && !strings.EqualFold(filepath.Ext(job), ".json") {
		j, err = newSavedJob(job), nil
	}
	if err != nil {
		return err
	}
	defer j.close()
	for _, setting := range settings {
		name, value, ok := strings.Cut(strings.TrimPrefix(setting, "$$"), "=")
		if !ok || name == "" {
			return fmt.Errorf("%q is not of the form Name=Value", setting)
		}
		if j.mapping != nil {
			if name, value, err = checkSaved(j.mapping, name, value); err != nil {
				return &exit{exitInvalid, err}
			}
		} else if _, isSaved, err := j.own.Get(name); !isSaved && err == nil {
			cmd.PrintErrf("warning: %s had no saved value %s; give the job as a file to have the name checked\n",
				display.Line(j.name), display.Line(name))
		}
		if err := j.change(name, &value); err != nil {
			return failed(err)
		}
	}
	return failed(j.save())
}

func resetState(cmd *cobra.Command, job string, names []string) error {
	j, err := openSavedJob(job, false)
	if err != nil {
		return err
	}
	defer j.close()
	if len(names) == 0 {
		if shared := j.sharedSequences(); shared != nil {
			cmd.PrintErrf("the mapping's tasks share the sequence %s, which goes on; name it to reset it\n",
				display.Line(suggest.List(shared)))
		}
		return failed(j.own.Reset())
	}
	values, err := j.values()
	if err != nil {
		return failed(err)
	}
	saved := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		name = strings.TrimPrefix(name, "$$")
		if !slices.ContainsFunc(saved, func(other string) bool { return strings.EqualFold(other, name) }) {
			return fmt.Errorf("%s has no saved value %q; %s", j.name, name, suggest.Advice(name, saved, "saved values"))
		}
		if err := j.change(name, nil); err != nil {
			return failed(err)
		}
	}
	return failed(j.save())
}

func moveState(job, file string) error {
	entry, err := findEntry(job)
	if err != nil {
		return err
	}
	m, err := loadJobFile(file)
	if err != nil {
		return err
	}
	return failed(state.Move(entry, resolve.JobOf(m)))
}
