package run

import (
	"context"

	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/engine/spark"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
)

// Spark has Apache Spark run a mapping. See docs/spark.md.
type Spark struct {
	// Master is as spark-submit's. Left empty, Spark's own settings decide.
	Master string
	// Arguments go to spark-submit as they are.
	Arguments []string
	// Program is the path of a riffle binary of this same version, for the executors to run.
	// By default it is the one on PATH.
	Program string
	// Tasks is about how many each stage is to have. By default that follows its bytes.
	Tasks int
	// PartFiles makes a folder of ordered parts of each file target that allows it.
	PartFiles bool
}

// An execution is a plan at work, here or on Spark.
type execution interface {
	Enlist(operator.Participant)
	Execute(context.Context) error
	Figures() []engine.Figures
	Rows(plan.Link) int64
	Memory() budget.Usage
	RecentMemory() int64
	Progress() (bytesRead, rowsRead, rowsWritten int64)
}

func (r *runner) newExecution() execution {
	if r.Spark == nil {
		return engine.New(r.plan, engine.Options{
			Log: r.log, Workers: r.workers(), Rejects: r.rejectsFolder(), FileHook: r.Tuning.FileHook,
		})
	}
	return spark.NewLauncher(r.plan, r.cut, spark.Options{
		Submission: spark.Submission{Master: r.Spark.Master, Arguments: r.Spark.Arguments, Program: r.Spark.Program},
		Log:        r.log, Tasks: max(r.Spark.Tasks, 0), Home: r.Home, Run: r.result.Run,
		Rejects: r.rejectsFolder(), Stdout: r.Stdout, Drive: r.Tuning.Drive,
	})
}
