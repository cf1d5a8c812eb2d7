package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/display"
	"github.com/riffle/riffle/internal/host"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/powercenter"
	"github.com/riffle/riffle/internal/state"
	"github.com/riffle/riffle/internal/suggest"
	"github.com/riffle/riffle/mapping"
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
		Short: "Show, set and reset the values that runs have saved",
		Long: "Show, set and reset the values that runs have saved.\n\n" +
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
		Use: "reset JOB [Name...]", Short: "Forget some of a job's saved values, or all", Example: "  riffle state reset nightly Since",
		Args: needs("the job to reset"),
		RunE: func(_ *cobra.Command, args []string) error { return resetState(args[0], args[1:]) },
	})
	return cmd
}

// findJob returns the name under which a job saves its values, and its mapping
// if it was given as a file. A name with no saved values comes with an error.
func findJob(job string) (string, *mapping.Mapping, error) {
	if info, err := os.Stat(job); err == nil && !info.IsDir() {
		loaded := powercenter.Load(context.Background(), []string{job}, powercenter.Selection{All: true})
		if loaded[0].Err != nil {
			return "", nil, &exit{exitInvalid, loaded[0].Err}
		} else if len(loaded) > 1 {
			return "", nil, fmt.Errorf("%s holds %d sessions or mappings; give the name of one", job, len(loaded))
		}
		return plan.Name(loaded[0].Mapping), loaded[0].Mapping, nil
	}
	jobs, err := state.Jobs(host.Home())
	if err == nil && !slices.Contains(jobs, strings.ToLower(job)) {
		name := job
		if strings.EqualFold(filepath.Ext(job), ".json") {
			name = "" // This is a slip in a path, and not the name of a new job.
		}
		return name, nil, fmt.Errorf("%q is no file, and no job of that name has saved values; %s", job, suggest.Advice(job, jobs, "jobs with saved values"))
	}
	return job, nil, failed(err)
}

func showState(cmd *cobra.Command, jobs []string, asJSON bool) (err error) {
	if len(jobs) == 0 {
		jobs, err = state.Jobs(host.Home())
		err = failed(err)
	} else {
		jobs[0], _, err = findJob(jobs[0])
	}
	all, rows := map[string]map[string]string{}, [][]string{{"job", "name", "value"}}
	for i := 0; err == nil && i < len(jobs); i++ {
		values, unreadable := state.Open(host.Home(), jobs[i], true).Values()
		all[jobs[i]], err = values, failed(unreadable)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			rows = append(rows, []string{jobs[i], name, values[name]})
		}
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return failed(jsonLines(cmd.OutOrStdout()).Encode(all))
	case len(rows) == 1:
		cmd.PrintErrln("no values are saved")
		return nil
	}
	return failed(display.Table(cmd.OutOrStdout(), rows, func(int) bool { return false }))
}

func setState(cmd *cobra.Command, job string, settings []string) error {
	name, m, err := findJob(job)
	if name == "" {
		return err
	}
	store := state.Open(host.Home(), name, false)
	defer func() { _ = store.Close() }()
	for _, setting := range settings {
		variable, value, ok := strings.Cut(strings.TrimPrefix(setting, "$$"), "=")
		if !ok || variable == "" {
			return fmt.Errorf("%q is not of the form Name=Value", setting)
		}
		if m != nil {
			if variable, value, err = plan.CheckSaved(m, variable, value); err != nil {
				return &exit{exitInvalid, err}
			}
		} else if _, saved, err := store.Get(variable); !saved && err == nil {
			cmd.PrintErrf("warning: %s had no saved value %s; give the job as a file to have the name checked\n", display.Line(name), display.Line(variable))
		}
		if err := store.Set(variable, value); err != nil {
			return failed(err)
		}
	}
	return failed(store.Save())
}

func resetState(job string, variables []string) error {
	name, _, err := findJob(job)
	if err != nil {
		return err
	}
	store := state.Open(host.Home(), name, false)
	defer func() { _ = store.Close() }()
	if len(variables) == 0 {
		if err := store.Reset(); !errors.Is(err, os.ErrNotExist) {
			return failed(err)
		}
		return nil
	}
	for _, variable := range variables {
		variable = strings.TrimPrefix(variable, "$$")
		values, err := store.Values()
		if _, saved, _ := store.Get(variable); err == nil && !saved {
			return fmt.Errorf("%s has no saved value %q; %s", name, variable, suggest.Advice(variable, slices.Sorted(maps.Keys(values)), "saved values"))
		}
		if err := store.Delete(variable); err != nil {
			return failed(err)
		}
	}
	return failed(store.Save())
}
