package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/sessionlog"
)

// sessionFlags are the flags that change how a mapping is planned.
type sessionFlags struct {
	options    run.Options
	parameters []string
	memory     string
	engines    engineFlags
	// session picks from an export.
	session string
}

// newToolFlags returns those of a command that makes its own mapping.
func newToolFlags() *sessionFlags { return &sessionFlags{options: run.Options{Spelling: spellAsFlag}} }

func (f *sessionFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.parameters, "param", "p", nil, "give a parameter its value, as `Name=Value`; may be repeated")
	flags.StringArrayVar(&f.options.ParameterFiles, "param-file", nil,
		"read parameters from `FILE`, in place of a task's own; may be repeated, and a later file wins")
	flags.StringVar(&f.options.Tracing, "tracing", "", "log at `LEVEL`: "+strings.Join(sessionlog.TracingNames, ", "))
	f.addMemoryTo(cmd)
	addCountFlag(cmd, &f.options.Partitions, "partitions", resolve.MaxPartitions,
		"how many partitions an explicit partition makes, as a `NUMBER`")
	flags.StringVar(&f.options.SourceDirectory, "source-dir", "", "read every source file from `FOLDER`, in place of its own")
	flags.StringVar(&f.options.TargetDirectory, "target-dir", "", "write every target file to `FOLDER`, in place of its own")
	flags.StringVar(&f.session, "session", "",
		"take from a PowerCenter export only the session, mapping or workflow of this `NAME`")
	flags.BoolVar(&f.options.SkipCommands, "skip-commands", false,
		"go on without the shell commands that a PowerCenter session relied on")
	completeWith(cmd, "tracing", sessionlog.TracingNames)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"json", "xml", "XML"}, cobra.ShellCompDirectiveFilterFileExt)
}

func (f *sessionFlags) addMemoryTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.memory, "memory", "", "the budget for all caches, as a `SIZE` such as 512MB")
	flags.StringArrayVar(&f.options.WorkDirectories, "work-dir", nil,
		"spill to `FOLDER`; may be repeated, to use several in turn")
}

// addCountFlag adds a flag that takes a whole number from 1 to most.
func addCountFlag(cmd *cobra.Command, count *int, name string, most int, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		if *count, err = strconv.Atoi(text); err != nil || *count < 1 || *count > most {
			return fmt.Errorf("give a whole number from 1 to %d", most)
		}
		return nil
	})
}

func completeWith(cmd *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *sessionFlags) read() (run.Options, error) {
	options := f.options
	options.Host, options.Home = host.System(), host.Home()
	options.Stdin, options.Stdout = os.Stdin, os.Stdout
	options.Progress = func(p run.Progress) { limitMemory(p.MemoryBytes) }
	options.Parameters = map[string]string{}
	for i, setting := range f.parameters {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || name == "" {
			// The text is not shown, since it may be a secret.
			return options, fmt.Errorf("-p number %d is not of the form Name=Value", i+1)
		}
		if earlier, twice := options.Parameters[name]; twice && earlier != value {
			return options, fmt.Errorf("-p gives %s two different values; remove one", name)
		}
		options.Parameters[name] = value
	}
	if _, known := sessionlog.ParseTracing(options.Tracing); !known && options.Tracing != "" {
		return options, fmt.Errorf("--tracing cannot be %q; the choices are %s",
			options.Tracing, strings.Join(sessionlog.TracingNames, ", "))
	}
	var err error
	if options.Spark, err = f.engines.read(); f.memory == "" || err != nil {
		return options, err
	}
	memory, err := property.ParseSize(f.memory)
	options.Memory = int64(memory)
	if err != nil {
		return options, fmt.Errorf("--memory: %w", err)
	}
	return options, nil
}

// runtimeMemory is what the Go runtime and the program's own data are allowed
// beside a run's caches and buffers.
const runtimeMemory = 10 << 20

func limitMemory(footprint int64) {
	if host.System().Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(footprint + runtimeMemory)
	}
}
