package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

type logPrune struct {
	*cobra.Command
	olderThan       string
	keep            int
	rejects, dryRun bool
}

func newLogPrune() *cobra.Command {
	c := &logPrune{Command: &cobra.Command{
		Use:   "prune",
		Short: "Remove old logs",
		Long: "Remove old logs. With both --older-than and --keep, a log goes only if both let it.\n" +
			"A live run's log stays, and so do rejected rows unless --rejects is given.",
		Example: "  riffle log prune --older-than 30d --keep 5\n  riffle log prune --keep 100 --rejects --dry-run",
		Args:    cobra.NoArgs,
	}}
	c.RunE = func(*cobra.Command, []string) error { return c.prune() }
	c.Flags().StringVar(&c.olderThan, "older-than", "",
		"remove the logs of runs that started more than `AGE` ago, such as 30d or 12h")
	c.Flags().IntVar(&c.keep, "keep", 0, "keep the last `N` runs of each job")
	c.Flags().BoolVar(&c.rejects, "rejects", false, "remove those runs' rejected rows too")
	c.Flags().BoolVar(&c.dryRun, "dry-run", false, "list the runs, and remove nothing")
	return c.Command
}

func (c *logPrune) age() (time.Duration, error) {
	switch {
	case c.keep < 0:
		return 0, errors.New("--keep cannot be negative")
	case c.olderThan == "" && !c.Flags().Changed("keep"):
		return 0, errors.New("say which logs go, with --older-than, --keep or both")
	case c.olderThan == "":
		return 0, nil
	}
	number, isDays := strings.CutSuffix(c.olderThan, "d")
	if days, err := strconv.ParseUint(number, 10, 16); isDays && err == nil {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	if age, err := time.ParseDuration(c.olderThan); err == nil && age >= 0 {
		return age, nil
	}
	return 0, fmt.Errorf("--older-than cannot be %q; write days, hours or minutes, as in 30d, 12h or 90m", c.olderThan)
}

func (c *logPrune) prune() error {
	age, err := c.age()
	if err != nil {
		return err
	}
	runs, err := listRuns(c.Command)
	if err != nil {
		return err
	}
	stale := history.Stale(runs, host.System().Now().Add(-age), c.keep)
	if c.dryRun {
		c.PrintErrf("%d of %d log(s) would be removed.\n", len(stale), len(runs))
		return printed(history.WriteList(c.OutOrStdout(), stale))
	}
	withRejects := 0
	for _, run := range stale {
		if folder := logHome().RejectsOf(run); folder != "" && c.rejects {
			err = os.RemoveAll(folder)
		} else if folder != "" {
			withRejects++
		}
		if err == nil {
			err = os.Remove(run.Path)
		}
		if err != nil {
			return failed(err)
		}
	}
	c.PrintErrf("Removed %d of %d log(s).\n", len(stale), len(runs))
	if withRejects > 0 {
		folder := sessionlog.RejectsFolder(host.Home(), "")
		notef(c.Command, "The rejected rows of %d of those runs are kept in %s.", withRejects, folder)
	}
	return nil
}
