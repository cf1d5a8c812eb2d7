package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/engine/spark"
	"github.com/riffle/riffle/internal/run"
)

var engines = []string{"local", "spark"}

const mostTasks = 100_000

// engineFlags are the flags that choose where a mapping runs.
type engineFlags struct {
	engine string
	spark  run.Spark
}

func (f *engineFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.engine, "engine", "local", "run on `ENGINE`: "+strings.Join(engines, " or "))
	flags.StringVar(&f.spark.Master, "master", "", "with --engine spark: the `URL` of Spark's master")
	flags.BoolVar(&f.spark.PartFiles, "part-files", false,
		"with --engine spark: write each file target as a folder of ordered parts")
	addCountFlag(cmd, &f.spark.Tasks, "tasks", mostTasks, "with --engine spark: about this `NUMBER` of tasks in each stage")
	completeWith(cmd, "engine", engines)
}

// files returns the arguments that are not spark-submit's, which follow "--".
func (f *engineFlags) files(cmd *cobra.Command, args []string) []string {
	if dash := cmd.ArgsLenAtDash(); dash > 0 && strings.EqualFold(f.engine, "spark") {
		args, f.spark.Arguments = args[:dash], args[dash:]
	}
	return args
}

// read returns nil for the local engine.
func (f *engineFlags) read() (_ *run.Spark, err error) {
	switch engine := strings.ToLower(cmp.Or(f.engine, "local")); {
	case engine == "spark":
		f.spark.Program, err = os.Executable()
		return &f.spark, err
	case engine != "local":
		return nil, fmt.Errorf("--engine cannot be %q; %s", f.engine, suggest.Advice(f.engine, engines, "engines"))
	case f.spark.Master != "" || f.spark.PartFiles || f.spark.Tasks > 0:
		return nil, errors.New("--master, --tasks and --part-files are for Spark; add --engine spark, or remove them")
	}
	return nil, nil
}

func newSparkTask() *cobra.Command {
	return &cobra.Command{
		Use: spark.TaskCommand + " STEP TASK ATTEMPT CORES", Short: "Run one task of a Spark job",
		Example: "  riffle spark-task 0 0 0 1",
		Hidden:  true, Args: cobra.ExactArgs(4),
		RunE: func(cmd *cobra.Command, args []string) error {
			a := spark.Attempt{Host: host.System(), Planned: limitMemory}
			var cores int
			if _, err := fmt.Sscan(strings.Join(args, " "), &a.Step, &a.Task, &a.ID, &cores); err != nil {
				return err
			}
			a.Host.Cores = min(a.Host.Cores, cores)
			return failed(spark.RunTask(cmd.Context(), a, cmd.InOrStdin(), cmd.OutOrStdout()))
		},
	}
}
