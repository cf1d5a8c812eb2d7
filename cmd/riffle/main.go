// Command riffle runs JSON mappings: sources, transformations and targets in one session.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/display"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/host"
)

// The exit codes.
const (
	exitFailed      = 1
	exitInvalid     = 2
	exitRejected    = 3
	exitInterrupted = 130
)

// An exit ends the command with a code, and prints cause unless it is nil. Any
// other error from a command is wrong usage.
type exit struct {
	code  int
	cause error
}

func (e *exit) Error() string { return fmt.Sprintf("exit code %d: %v", e.code, e.cause) }

// failed returns the exit of a command that could not do its work, or nil.
func failed(cause error) error {
	if cause == nil {
		return nil
	}
	return &exit{exitFailed, cause}
}

var errInterrupted = errors.New("interrupted; targets keep what was last committed")

func main() {
	// A closed pipe is then an error from Write, and the run cleans up after itself.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		os.Exit(exitInterrupted)
	}()
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	root := newRoot()
	used := root
	err := engine.Guarded(func() (err error) {
		used, err = root.ExecuteContextC(ctx)
		return err
	})
	if err == nil {
		return 0
	}
	e, isExit := errors.AsType[*exit](err)
	if fault, isFault := errors.AsType[*engine.PanicError](err); isFault {
		e = &exit{exitFailed, fmt.Errorf("%w\n%s", fault, fault.Stack)}
	} else if !isExit {
		e = &exit{exitInvalid, fmt.Errorf("%w\nSee '%s --help'", err, used.CommandPath())}
	}
	if e.cause != nil {
		root.PrintErrln("riffle:", display.Text(e.cause.Error()))
	}
	return e.code
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:     "riffle",
		Short:   "Run JSON mappings: sort, aggregate, join and look up inside a fixed memory",
		Example: "  riffle validate mapping.json\n  riffle run mapping.json -p Day=2024-01-31\n  riffle log show",
		Version: host.Version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(os.Stdout)
	root.AddCommand(newRun(), newValidate(), newExplain(), newSchema(), newEval(), newLog(), newState())
	return root
}

// needs is the check of a command that takes at least one argument.
func needs(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s", what)
		}
		return nil
	}
}
