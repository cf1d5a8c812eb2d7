package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/display"
	"github.com/riffle/riffle/internal/host"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/suggest"
)

func newLog() *cobra.Command {
	return group("log", "Read the session logs of past runs", "  riffle log show --node sorted", newLogShow())
}

// group returns a command that only holds others.
func group(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: example, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

type logShow struct {
	nodes, events []string
	level         string
	asJSON        bool
	// reaches is the test that --level stands for.
	reaches func(*sessionlog.Line) bool
}

func newLogShow() *cobra.Command {
	var s logShow
	cmd := &cobra.Command{
		Use:     "show [RUN]",
		Short:   "Show a run's log; RUN is an id or a log file, by default the last run",
		Example: "  riffle log show\n  riffle log show --event sorter.spill --json",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := s.checkFlags(); err != nil {
			return err
		}
		path, err := sessionlog.Find(host.Home(), strings.Join(args, ""))
		if err != nil {
			return &exit{exitInvalid, err}
		}
		return failed(s.show(cmd.OutOrStdout(), path))
	}
	cmd.Flags().StringSliceVar(&s.nodes, "node", nil, "show only the lines of this `NODE`; may be repeated")
	cmd.Flags().StringSliceVar(&s.events, "event", nil, "show only this `EVENT`, or all that begin with it and a dot; may be repeated")
	cmd.Flags().StringVar(&s.level, "level", "", "show only lines of this `LEVEL` or graver (error, warning, info), or those of a tracing level")
	cmd.Flags().BoolVar(&s.asJSON, "json", false, "print the lines as they are stored")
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
	gravity, notGravity := logrus.ParseLevel(s.level)
	switch {
	case s.level == "":
		s.reaches = func(*sessionlog.Line) bool { return true }
	case isTracing:
		s.reaches = func(line *sessionlog.Line) bool {
			return slices.ContainsFunc(sessionlog.Events, func(e *sessionlog.Event) bool { return e.Name == line.Event && e.Tracing <= tracing })
		}
	case notGravity == nil:
		s.reaches = func(line *sessionlog.Line) bool {
			level, _ := logrus.ParseLevel(line.Level)
			return level <= gravity
		}
	default:
		return fmt.Errorf("--level cannot be %q; the choices are error, warning, info, debug, trace, %s", s.level, strings.Join(sessionlog.TracingNames, ", "))
	}
	return nil
}

func (s *logShow) wants(line *sessionlog.Line) bool {
	return s.reaches(line) &&
		(s.nodes == nil || slices.ContainsFunc(s.nodes, func(node string) bool { return strings.EqualFold(node, line.Node) })) &&
		(s.events == nil || slices.ContainsFunc(s.events, func(wanted string) bool { return isEvent(wanted, line.Event) }))
}

func (s *logShow) show(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	err = sessionlog.Read(file, func(line *sessionlog.Line) (err error) {
		switch {
		case !s.wants(line):
		case s.asJSON:
			_, err = fmt.Fprintf(out, "%s\n", line.Raw)
		default:
			_, err = out.WriteString(readable(line))
		}
		return err
	})
	if err = errors.Join(err, out.Flush(), file.Close()); err == nil || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

func readable(line *sessionlog.Line) string {
	message := line.Message
	if line.Node != "" && !strings.HasPrefix(message, line.Node+": ") {
		message = line.Node + ": " + message
	}
	return display.Line(fmt.Sprintf("%s  %-7s  %-17s  %s", line.Time.Format("15:04:05.000"), line.Level, line.Event, message)) + "\n"
}
