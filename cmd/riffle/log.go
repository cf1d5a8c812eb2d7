package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
	"github.com/riffle/riffle/mapping"
)

func newLog() *cobra.Command {
	return group("log", "Read the session logs of past and live runs",
		"  riffle log list\n  riffle log summary\n  riffle log report -o run.html",
		newLogList(), newLogShow(), newLogSummary(), newLogDiff(), newLogReport(), newLogPrune())
}

// newLogReader returns a command whose optional argument names a run.
func newLogReader(use, short, details string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeRuns,
		Long: short + ".\n" + details +
			"\nRUN is a run's id or the start of one, a job's name or file for its last run, or a log file.\n" +
			"By default it is the last run.",
	}
}

func logHome() history.Home { return history.Home(host.Home()) }

// findLog returns the path of the log that a command's one optional argument names.
func findLog(args []string) (string, error) {
	path, err := logHome().Find(asJobName(strings.Join(args, "")))
	if err != nil {
		return "", &exit{exitInvalid, err}
	}
	return path, nil
}

// asJobName returns the name of the job in a mapping or task file, and any other argument as it is.
func asJobName(argument string) string {
	if !strings.EqualFold(filepath.Ext(argument), ".json") {
		return argument
	}
	if m, err := mapping.Load(argument); err == nil && m.Root.Get("event") == nil { // A log of one line is JSON too.
		return resolve.JobOf(m).Name
	}
	return argument
}

// loadLog is findLog, and reads the log.
func loadLog(args []string) (*history.Run, error) {
	path, err := findLog(args)
	if err != nil {
		return nil, err
	}
	run, err := history.Load(path)
	return run, failed(err)
}

func completeRuns(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	ids, _ := sessionlog.Runs(host.Home()) // With none, files are offered.
	return ids, cobra.ShellCompDirectiveDefault
}

// notef writes a line to standard error, with its control characters spelt out.
func notef(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(display.Line(fmt.Sprintf(format, args...)))
}

// listRuns warns of the logs that cannot be read.
func listRuns(cmd *cobra.Command) ([]*history.Heading, error) {
	runs, unreadable, err := logHome().List()
	for _, fault := range unreadable {
		notef(cmd, "warning: %v", fault)
	}
	return runs, failed(err)
}

func newLogList() *cobra.Command {
	var asJSON bool
	var last int
	cmd := &cobra.Command{
		Use:     "list [JOB]",
		Short:   "List the runs, or those of one job, given as its name or its file, oldest first",
		Example: "  riffle log list\n  riffle log list nightly --last 7 --json",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		runs, err := listRuns(cmd)
		if err != nil {
			return err
		}
		ofJob := ""
		if len(args) > 0 {
			ofJob = " of " + args[0]
			name := asJobName(args[0])
			runs = slices.DeleteFunc(runs, func(run *history.Heading) bool { return !strings.EqualFold(run.Name, name) })
		}
		if last > 0 {
			runs = runs[max(len(runs)-last, 0):]
		}
		switch {
		case len(runs) == 0:
			notef(cmd, "No run%s is logged in %s.", ofJob, sessionlog.Folder(host.Home()))
		case !asJSON:
			return printed(history.WriteList(cmd.OutOrStdout(), runs))
		}
		for i := 0; i < len(runs) && err == nil; i++ {
			err = jsonLines(cmd.OutOrStdout()).Encode(runs[i])
		}
		return printed(err)
	}
	cmd.Flags().IntVarP(&last, "last", "n", 0, "list only the last `N` runs")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each run")
	return cmd
}

// printed returns the exit of a command whose reader may have seen enough, as head has.
func printed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return failed(err)
}

func newLogSummary() *cobra.Command {
	var asJSON bool
	cmd := newLogReader("summary [RUN]", "Show a run's totals, parameters, first rejects, and advice", "")
	cmd.Example = "  riffle log summary\n  riffle log summary nightly --json"
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		run, err := loadLog(args)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printed(jsonLines(cmd.OutOrStdout()).Encode(struct {
				*history.Run
				Advice []history.Advice `json:"advice"`
			}{run, run.Advice()}))
		}
		return printed(history.WriteSummary(cmd.OutOrStdout(), run, host.System().Now()))
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}

func newLogDiff() *cobra.Command {
	var asJSON bool
	cmd := newLogReader("diff [RUN [RUN]]", "Show what differs between two runs: parameters, mapping, rows, time and spill",
		"One run, or none, is compared with the same job's run before it.\n")
	cmd.Example = "  riffle log diff nightly\n  riffle log diff 20240130-0200 20240131-0200"
	cmd.Args = cobra.MaximumNArgs(2)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		before, after, err := loadPair(args)
		if err != nil {
			return err
		}
		if !asJSON {
			return printed(history.WriteDiff(cmd.OutOrStdout(), before, after))
		}
		differences, notCompared := history.Compare(before, after)
		return printed(jsonLines(cmd.OutOrStdout()).Encode(struct {
			Before      string               `json:"before"`
			After       string               `json:"after"`
			Differences []history.Difference `json:"differences"`
			NotCompared []string             `json:"notCompared,omitempty"`
		}{before.ID, after.ID, differences, notCompared}))
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the differences as JSON")
	return cmd
}

func loadPair(args []string) (before, after *history.Run, err error) {
	if after, err = loadLog(args[max(len(args)-1, 0):]); err != nil {
		return nil, nil, err
	}
	if len(args) < 2 {
		path, err := logHome().Before(&after.Heading)
		if err != nil {
			return nil, nil, &exit{exitInvalid, err}
		}
		args = []string{path}
	}
	before, err = loadLog(args[:1])
	return before, after, err
}
