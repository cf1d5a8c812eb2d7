// Package spark runs a plan on Apache Spark. Spark schedules, shuffles and retries, and
// Riffle computes: each Spark task runs this program on its share of one of the plan's
// stages (see stages.Cut), and Spark sees only bytes.
//
// A Launcher writes the job, starts driver.py with spark-submit, and gathers what the tasks
// report. It runs the last stage itself, so targets are committed as in any run.
//
// Each attempt at a task writes to a folder of its own on shared storage: its log, its
// rejects, and the streams that others read whole. Spark hands the driver the report of one
// attempt for each task, and only the folders that those reports name are ever read. So an
// attempt that is repeated, duplicated or killed doubles nothing.
package spark

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/stages"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A job is all that a task is given. It may hold secrets, so it goes through Spark and
// never to shared storage.
type job struct {
	Version string
	Settled *stages.Settled
	// Folder is the job's scratch folder, and Staging that of each target with part files.
	Folder  string
	Staging map[string]string
	Steps   []step
}

// A step is one set of tasks. The JSON is the driver's view of it.
type step struct {
	Stage int `json:"-"`
	// IsScan marks the step that scans a source's ranges, just before the one that reads them.
	IsScan bool `json:"-"`
	// Ranges holds those of each task.
	Ranges [][]operator.FileRange `json:"-"`

	Name string `json:"name"`
	// Tasks is 0 if the number is to follow the bytes that are shuffled.
	Tasks  int         `json:"tasks"`
	Inputs []stepInput `json:"inputs"`
	// SortBy names the columns by which each task's rows are sorted.
	SortBy []string `json:"sortBy"`
	// Keep says how the output waits for later steps: "nothing" needs to, it goes to the
	// "executors", or, if it could not be made again, to shared "storage".
	Keep string `json:"keep"`
}

// A stepInput is one Crossing of an earlier step's output.
type stepInput struct {
	Step     int `json:"step"`
	Crossing int `json:"crossing"`
}

// wiring is what the driver is told. It holds no secret.
type wiring struct {
	Name string `json:"name"`
	// Launcher is the process without which the job is of no use.
	Launcher  int    `json:"launcher"`
	Program   string `json:"program"`
	Directory string `json:"directory"`
	Folder    string `json:"folder"`
	Steps     []step `json:"steps"`
	// StopOnErrors lets the driver stop between steps.
	StopOnErrors int   `json:"stopOnErrors"`
	TaskBytes    int64 `json:"taskBytes"`
}

// A report is the last thing that a task gives. The driver reads the first three fields.
type report struct {
	// Error is why the run must fail. Trying the task again would not help.
	Error     string `json:"error"`
	RowErrors int    `json:"rowErrors"`
	// Shuffled gives the bytes on each Crossing.
	Shuffled map[int]int64 `json:"shuffled"`

	// Attempt names the attempt's folders.
	Attempt       string                          `json:"attempt"`
	Scans         []operator.BoundaryScan         `json:"scans,omitempty"`
	Nodes         []tally                         `json:"nodes,omitempty"`
	RejectMargins map[string]engine.RejectMargins `json:"rejectMargins,omitempty"`
	Warnings      []sessionlog.NodeWarning        `json:"warnings,omitempty"`
	// Variables gives each variable's value in each node that set it.
	Variables map[string]map[string]string `json:"variables,omitempty"`
}

// reports returns those of a step's tasks, in order. The driver writes them once the step has ended.
func (j *job) reports(step int) (reports []report, err error) {
	data, err := os.ReadFile(filepath.Join(j.Folder, fmt.Sprintf("step-%d.json", step)))
	if err != nil {
		return nil, err
	}
	return reports, json.Unmarshal(data, &reports)
}

// stepOf returns the step that runs a stage.
func (j *job) stepOf(stage int) int {
	return slices.IndexFunc(j.Steps, func(s step) bool { return s.Stage == stage && !s.IsScan })
}

// A source is read in about usualTasks ranges, within these sizes.
const usualTasks, leastTaskBytes, mostTaskBytes = 32, 8 << 20, 256 << 20

// addSteps adds the steps of every stage but the last. tasks is 0 unless the user chose it.
func (j *job) addSteps(ctx context.Context, p *plan.Plan, tasks int) error {
	for i, stage := range j.Settled.Cut.Stages[:len(j.Settled.Cut.Stages)-1] {
		s := step{
			Stage: i, Name: fmt.Sprintf("stage %d", i+1),
			Tasks: 1, Inputs: []stepInput{}, SortBy: []string{"row"}, Keep: "nothing",
		}
		for number, x := range j.Settled.Cut.Crossings {
			if x.To == i && !x.IsWhole {
				s.Inputs = append(s.Inputs, stepInput{j.stepOf(x.From), number})
			} else if x.From == i && !x.IsWhole {
				s.Keep = "storage"
				if stage.IsRepeatable {
					s.Keep = "executors"
				}
			}
		}
		if stage.ComesSorted {
			s.SortBy = []string{"key", "row"}
		}
		if stage.IsShuffled {
			s.Tasks = tasks
		} else if stage.Source != "" {
			var err error
			if s.Ranges, err = divide(ctx, sourceOf(p, stage), tasks); err != nil {
				return &operator.NodeError{Node: stage.Source, Err: err}
			}
			s.Tasks = len(s.Ranges)
			if slices.ContainsFunc(slices.Concat(s.Ranges...), func(r operator.FileRange) bool { return r.IsRough }) {
				scan := s
				scan.IsScan, scan.Name, scan.Keep = true, "scan for "+s.Name, "nothing"
				j.Steps = append(j.Steps, scan)
			}
		}
		j.Steps = append(j.Steps, s)
	}
	return nil
}

func sourceOf(p *plan.Plan, stage *stages.Stage) *plan.Part {
	return p.Nodes[slices.IndexFunc(p.Nodes, func(n *plan.Node) bool { return n.Name == stage.Source })].Parts[0]
}

// divide returns each task's ranges. Small files share a task.
func divide(ctx context.Context, source *plan.Part, tasks int) (shares [][]operator.FileRange, err error) {
	total := source.Binding.Outputs[0].Bytes
	size := min(max(total/usualTasks, leastTaskBytes), mostTaskBytes)
	if tasks > 0 {
		size = total/int64(tasks) + 1
	}
	ranges, err := source.Division.Divider.Divide(ctx, size)
	var filled int64
	for _, r := range ranges {
		filled += r.Bytes
		if shares == nil || filled > size {
			shares = append(shares, nil)
			filled = r.Bytes
		}
		shares[len(shares)-1] = append(shares[len(shares)-1], r)
	}
	return shares, err
}
