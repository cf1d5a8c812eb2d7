package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

type logShow struct {
	nodes, events  []string
	level          string
	asJSON, follow bool
	// reaches is the test that --level stands for.
	reaches func(*sessionlog.Line) bool
}

func newLogShow() *cobra.Command {
	var s logShow
	cmd := newLogReader("show [RUN]", "Show a run's log, line by line", "")
	cmd.Example = "  riffle log show\n  riffle log show --event sorter.spill --json\n  riffle log show nightly --follow"
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := s.checkFlags(); err != nil {
			return err
		}
		path, err := findLog(args)
		if err != nil {
			return err
		}
		return s.show(cmd, path)
	}
	cmd.Flags().StringSliceVar(&s.nodes, "node", nil, "show only the lines of this `NODE`; may be repeated")
	cmd.Flags().StringSliceVar(&s.events, "event", nil,
		"show only this `EVENT`, or all that begin with it and a dot; may be repeated")
	cmd.Flags().StringVar(&s.level, "level", "",
		"show only lines of this `LEVEL` or graver (error, warning, info), or those of a tracing level")
	cmd.Flags().BoolVar(&s.asJSON, "json", false, "print the lines as they are stored")
	cmd.Flags().BoolVarP(&s.follow, "follow", "f", false, "go on showing a live run's lines until it ends")
	completeWith(cmd, "event", eventNames())
	return cmd
}

func eventNames() (names []string) {
	for _, e := range sessionlog.Events {
		names = append(names, e.Name)
	}
	return names
}

func isEvent(wanted, name string) bool {
	return strings.HasPrefix(strings.ToLower(name)+".", strings.ToLower(strings.TrimRight(wanted, ".*"))+".")
}

func (s *logShow) checkFlags() error {
	for _, wanted := range s.events {
		if !slices.ContainsFunc(eventNames(), func(name string) bool { return isEvent(wanted, name) }) {
			return fmt.Errorf("there is no event %q; %s", wanted, suggest.Advice(wanted, eventNames(), "events"))
		}
	}
	tracing, isTracing := sessionlog.ParseTracing(s.level)
	gravity, gravityErr := logrus.ParseLevel(s.level)
	switch {
	case s.level == "":
		s.reaches = func(*sessionlog.Line) bool { return true }
	case isTracing:
		s.reaches = func(line *sessionlog.Line) bool {
			return slices.ContainsFunc(sessionlog.Events, func(e *sessionlog.Event) bool {
				return e.Name == line.Event && e.Tracing <= tracing
			})
		}
	case gravityErr == nil:
		s.reaches = func(line *sessionlog.Line) bool {
			level, _ := logrus.ParseLevel(line.Level)
			return level <= gravity
		}
	default:
		return fmt.Errorf("--level cannot be %q; the choices are error, warning, info, debug, trace, %s",
			s.level, strings.Join(sessionlog.TracingNames, ", "))
	}
	return nil
}

func containsFold(names []string, wanted string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
}

func (s *logShow) wants(line *sessionlog.Line) bool {
	return s.reaches(line) &&
		(s.nodes == nil || containsFold(s.nodes, line.Node)) &&
		(s.events == nil || slices.ContainsFunc(s.events, func(wanted string) bool { return isEvent(wanted, line.Event) }))
}

func (s *logShow) show(cmd *cobra.Command, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return failed(err)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	nodes := map[string]bool{}
	var last string
	visit := func(line *sessionlog.Line) (err error) {
		last = line.Event
		if line.Node != "" && s.nodes != nil {
			nodes[line.Node] = true
		}
		switch {
		case !s.wants(line):
		case s.asJSON:
			_, err = out.WriteString(display.JSON(string(line.Raw)) + "\n")
		default:
			_, err = out.WriteString(readable(line))
		}
		return cmp.Or(err, context.Cause(cmd.Context()))
	}
	if s.follow {
		err = history.Follow(cmd.Context(), file, out.Flush, visit)
	} else {
		err = sessionlog.Read(file, nil, visit)
	}
	switch err = errors.Join(err, out.Flush(), file.Close()); {
	case errors.Is(err, syscall.EPIPE):
	case cmd.Context().Err() != nil:
		return &exit{code: exitInterrupted}
	case err != nil:
		return failed(fmt.Errorf("%s: %w", path, err))
	default:
		s.noteUnknownNodes(cmd, slices.Sorted(maps.Keys(nodes)))
		if last != sessionlog.SessionEnd.Name {
			noteUnfinished(cmd, path)
		}
	}
	return nil
}

func (s *logShow) noteUnknownNodes(cmd *cobra.Command, known []string) {
	for _, wanted := range s.nodes {
		if !containsFold(known, wanted) {
			advice := suggest.Advice(wanted, known, "nodes with lines")
			notef(cmd, "warning: the log has no line of a node %q; %s", wanted, advice)
		}
	}
}

func noteUnfinished(cmd *cobra.Command, path string) {
	switch run, err := history.ReadHeading(path); {
	case err != nil:
	case run.Status == history.Killed:
		cmd.PrintErrln("The log stops here: the run was killed.")
	case run.Status == history.Running:
		cmd.PrintErrln("The run is still going; --follow shows its lines as they come.")
	}
}

func readable(line *sessionlog.Line) string {
	clock := line.Time.Format("15:04:05.000")
	return display.Line(fmt.Sprintf("%s  %-7s  %-17s  %s", clock, line.Level, line.Event, history.Message(line))) + "\n"
}
