package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
	"github.com/riffle/riffle/mapping"
)

type runCommand struct {
	*cobra.Command
	sessionFlags
	asJSON, quiet bool
}

func newRun() *cobra.Command {
	c := &runCommand{Command: &cobra.Command{
		Use:   "run FILE...",
		Short: "Run mappings, tasks or PowerCenter exports, in order, until one fails",
		Long: "Run mappings, tasks or PowerCenter exports, in order, until one fails.\n\n" +
			"Exit codes: 0 success; 1 the run failed; 2 wrong usage or an invalid file, and nothing\n" +
			"was run; 3 finished, with rejected rows; 130 interrupted.",
		Example: "  riffle run sort.json -p SortBy='amount DESC'\n  riffle run nightly.task.json --memory 256MB --json\n" +
			"  riffle run export.xml --source-dir input --target-dir out\n" +
			"  riffle run nightly.task.json --engine spark --master spark://head:7077 -- --executor-memory 8g",
		Args: needs("a mapping or task to run"),
	}}
	c.RunE = func(_ *cobra.Command, args []string) error { return c.runAll(c.engines.files(c.Command, args)) }
	c.addTo(c.Command)
	c.engines.addTo(c.Command)
	c.Flags().StringVar(&c.options.LogFile, "log", "", "write the session log to `FILE`")
	c.Flags().BoolVar(&c.asJSON, "json", false, "print each run's result as JSON on standard output")
	c.Flags().BoolVarP(&c.quiet, "quiet", "q", false, "show no progress and no closing table")
	return c.Command
}

func (c *runCommand) runAll(files []string) error {
	options, err := c.read()
	if err != nil {
		return c.refuse(err)
	}
	if c.asJSON {
		options.Stdout = nil
	}
	// All are read first, so that a slip in the last does not leave the job half done.
	// A file may be a pipe that never ends, and so far there is nothing to clean up.
	loaded := context.AfterFunc(c.Context(), func() { os.Exit(exitInterrupted) })
	defer loaded()
	jobs := c.load(c.Command, files, options.Given, false)
	if options.LogFile != "" {
		err = checkLogFile(options.LogFile, len(jobs))
	}
	if err = cmp.Or(err, run.CheckAll(jobs, options)); err != nil {
		return c.refuse(err)
	}
	loaded()
	var lastExit error
	status, err := run.InTurn(jobs, options, func(m *mapping.Mapping, options run.Options) run.Status {
		result, err := c.runOne(m, options)
		lastExit = c.conclude(result, err)
		if e, ok := errors.AsType[*exit](lastExit); ok && e.code == exitFailed {
			return run.Failed // It may be only that the result could not be printed.
		}
		return result.Status
	})
	switch {
	case err != nil:
		return failed(err)
	case status == run.Rejected:
		return &exit{code: exitRejected}
	}
	return lastExit
}

// checkLogFile keeps a slip, such as "--log first.json second.json", from destroying a file.
func checkLogFile(path string, runs int) error {
	if runs > 1 {
		return errors.New("--log holds one run; run one file or --session at a time, or leave it out")
	}
	if err := sessionlog.CheckReplaceable(path); err != nil {
		return fmt.Errorf("--log %w", err)
	}
	return nil
}

// refuse ends the command before any run has begun.
func (c *runCommand) refuse(err error) error {
	return c.conclude(&run.Result{Status: run.Invalid, Error: err.Error(), Nodes: []run.NodeResult{}}, err)
}

func (c *runCommand) runOne(m *mapping.Mapping, options run.Options) (*run.Result, error) {
	bar := newProgressBar(!c.quiet)
	defer bar.close()
	options.Stdout = bar.yieldTo(options.Stdout)
	options.Progress = func(p run.Progress) {
		limitMemory(p.MemoryBytes)
		bar.show(p)
	}
	return run.Run(c.Context(), m, options)
}

// conclude shows how a run ended, and returns its exit.
func (c *runCommand) conclude(result *run.Result, err error) error {
	if !c.quiet && len(result.Nodes) > 0 {
		c.printTable(result.Nodes)
	}
	printWarnings(c.Command, result.Warnings)
	if c.asJSON {
		if lost := jsonLines(c.OutOrStdout()).Encode(result); lost != nil && err == nil {
			return failed(fmt.Errorf("the run ended as %s, and its result cannot be printed: %w", result.Status, lost))
		}
	}
	if result.Status == run.Rejected {
		notef(c.Command, "%s finished with %s rejected row(s), which are in %s",
			result.Name, humanize.Comma(rejectedRows(result)), result.Rejects)
	}
	if !c.quiet && result.Log != "" {
		ending := string(result.Status)
		if result.Status == run.Rejected {
			ending = "finished with rejects"
		}
		notef(c.Command, "%s: %s in %.2fs; the log is %s", result.Name, ending, result.Seconds, result.Log)
	}
	switch result.Status {
	case run.Succeeded:
		return nil
	case run.Rejected:
		return &exit{code: exitRejected}
	case run.Invalid:
		if _, isPlaced := errors.AsType[mapping.Findings](err); !isPlaced {
			return &exit{exitInvalid, err}
		}
		c.PrintErrln(display.Text(err.Error()))
		return &exit{code: exitInvalid}
	case run.Interrupted:
		return &exit{exitInterrupted, err}
	default:
		return failed(err)
	}
}

func rejectedRows(result *run.Result) (count int64) {
	for _, node := range result.Nodes {
		count += node.Rejected
	}
	return count
}

func (c *runCommand) printTable(nodes []run.NodeResult) {
	rows := [][]string{{"node", "type", "rows in", "rows out", "rejected", "time", "memory", "spill"}}
	for _, n := range nodes {
		rows = append(rows, []string{
			n.Name, n.Type, humanize.Comma(n.RowsIn), humanize.Comma(n.RowsOut), humanize.Comma(n.Rejected),
			fmt.Sprintf("%.2fs", n.Seconds), history.SizeOrDash(n.PeakBytes), history.SizeOrDash(n.SpillBytes),
		})
	}
	_ = display.Table(c.ErrOrStderr(), rows, func(column int) bool { return column >= 2 }) // There is nowhere left to complain.
}
