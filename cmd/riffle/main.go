// Command riffle runs JSON mappings: sources, transformations and targets in one session.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/mapping"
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

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", display.Text(warning))
	}
}

// reportFindings prints findings, and returns the exit of invalid files if any is an error.
func reportFindings(cmd *cobra.Command, findings mapping.Findings) error {
	if len(findings) > 0 {
		cmd.PrintErrln(display.Text(findings.Error()))
	}
	if findings.HasErrors() {
		return &exit{code: exitInvalid}
	}
	return nil
}

var errInterrupted = errors.New("interrupted; targets keep what was last committed")

func main() {
	// A closed pipe is then an error from Write, and the run cleans up after itself.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root := newRoot()
	os.Exit(execute(untilSignal(root), root))
}

// untilSignal returns a context that the first signal ends. The second ends the
// process, and so does the first in a command that has nothing to clean up.
func untilSignal(root *cobra.Command) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	cmd, _, _ := root.Find(os.Args[1:])
	cleansUp := !slices.Contains([]string{"validate", "explain", "schema", "eval"}, cmd.Name())
	go func() {
		<-signals
		cancel(errInterrupted)
		if cleansUp {
			<-signals
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}

func execute(ctx context.Context, root *cobra.Command) int {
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
		usage := strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\t", "\n  ") // Cobra indents its suggestions with tabs.
		e = &exit{exitInvalid, fmt.Errorf("%s\nSee '%s --help'", usage, used.CommandPath())}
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
	root.SetFlagErrorFunc(adviseOnFlag)
	root.AddCommand(newRun(), newValidate(), newExplain(), newPreview(), newSort(), newInit(), newDiff(), newImport(),
		newSchema(), newEval(), newLog(), newState(), newVersion(), newSparkTask())
	return root
}

// jsonLines returns an encoder that leaves <, > and & readable.
func jsonLines(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(terminalSafeJSON{w})
	encoder.SetEscapeHTML(false)
	return encoder
}

// terminalSafeJSON takes whole values, and escapes the control characters that JSON allows as they are.
type terminalSafeJSON struct{ io.Writer }

func (w terminalSafeJSON) Write(value []byte) (int, error) {
	_, err := io.WriteString(w.Writer, display.JSON(string(value)))
	return len(value), err
}
