package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
)

// TaskCommand is the subcommand of riffle that calls RunTask.
const TaskCommand = "spark-task"

// Attempt says which try at which task is to be run.
type Attempt struct {
	Step, Task int
	// ID differs for every attempt of a job.
	ID int
	// Host has the cores that Spark gives the task.
	Host host.Environment
	// Planned, if set, is told what the task's caches and buffers may take.
	Planned func(footprint int64)
}

// A task is an Attempt at work.
type task struct {
	Attempt
	stageRun
	step   *step
	report report
	// systemFailed is set if the system refused something, as it may not on another machine.
	systemFailed bool
}

var errAbandoned = errors.New("the task was given up, since Spark closed its input")

// RunTask runs one task, speaking as wire.go describes. A fault of the mapping or its data
// goes into the report. An error is a fault of this attempt or its machine, and Spark tries again.
func RunTask(ctx context.Context, a Attempt, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	input, output := bufio.NewReader(in), bufio.NewWriterSize(out, 256<<10)
	t := &task{Attempt: a, report: report{Attempt: fmt.Sprintf("%d-%d-%d", a.Step, a.Task, a.ID)}}
	var encoded binaryColumn
	if err := encoded.read(input); err != nil {
		return fmt.Errorf("this command is for Spark's tasks, and was given no job: %w", err)
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded.data)).Decode(&t.job); err != nil || t.job.Version != host.Version() {
		return errors.Join(errors.New("the job comes from another version of riffle"), err)
	}
	t.step = &t.job.Steps[a.Step]
	t.shuffle = newShuffle(ctx, cancel, input, output, a.Task)
	t.stage = t.step.Stage
	t.folder = filepath.Join(t.job.Folder, t.report.Attempt)
	err := t.runUnlessFailed(ctx)
	t.report.Shuffled = t.shuffle.bytes
	if fault := cmp.Or(context.Cause(ctx), t.faultOfAttempt(err)); fault != nil {
		return fault
	}
	if err != nil {
		t.report.Error = err.Error()
		_ = os.WriteFile(t.failureMark(strconv.Itoa(a.Task)), []byte(t.report.Error), 0o666) // It only saves time.
	}
	text, err := json.Marshal(t.report)
	if err == nil {
		number := binary.BigEndian.AppendUint32(nil, uint32(a.Task))
		err = writeRecords(output, reportChannel, columnOf(number), columnOf(text))
	}
	if err != nil {
		return err
	}
	return output.Flush()
}

// faultOfAttempt returns an error that must fail the attempt, and not go into its report. Spark
// repeats a task of a finished step when its output is lost, and nobody reads the report then.
func (t *task) faultOfAttempt(err error) error {
	accepted, unknown := t.job.reports(t.Step)
	switch hasEnded := unknown == nil; {
	case t.systemFailed || hasEnded && err != nil:
		return err
	case !hasEnded && !errors.Is(unknown, fs.ErrNotExist):
		return cannotShare(unknown)
	case hasEnded && !maps.Equal(accepted[t.Task].Shuffled, t.report.Shuffled):
		return errors.New("a task whose output was lost gave other rows the second time; " +
			"run again once nothing changes the sources")
	}
	return nil
}

// failuresFolder holds a mark for each task that has failed.
const failuresFolder = "failures"

func (t *task) failureMark(task string) string {
	return filepath.Join(t.job.Folder, failuresFolder, task)
}

// runUnlessFailed skips the work of a task that follows a failed one. Those before it
// still run, since the fault of the first is the one to report.
func (t *task) runUnlessFailed(ctx context.Context) error {
	marks, err := os.ReadDir(t.failureMark(""))
	if err == nil {
		err = os.Mkdir(t.folder, 0o777)
	}
	if err != nil {
		return fmt.Errorf("a task cannot use the job's folder: %w; "+
			"put RIFFLE_HOME on storage that every executor mounts at the same path, and may write to", err)
	}
	for _, mark := range marks {
		if failed, _ := strconv.Atoi(mark.Name()); failed < t.Task {
			if cause, _ := os.ReadFile(t.failureMark(mark.Name())); len(cause) > 0 {
				return errors.New(string(cause))
			}
		}
	}
	return engine.Guarded(func() error { return t.run(ctx) })
}

func (t *task) run(ctx context.Context) error {
	p, err := t.plan(ctx, t.Host, nil)
	defer func() { _ = p.Close() }() // The outcome is settled by then.
	file, createErr := os.Create(filepath.Join(t.folder, logFile))
	if createErr != nil {
		return createErr
	}
	log := sessionlog.New(file, p.Tracing, p.Masker().Text).Task(t.Task)
	switch {
	case err != nil:
	case t.step.IsScan:
		err = t.scan(ctx, p)
	default:
		err = t.execute(ctx, p, log)
	}
	t.report.Warnings = log.Warnings()
	flushErr := log.Flush()
	closeErr := file.Close()
	err = cmp.Or(err, flushErr, closeErr)
	_, t.systemFailed = errors.AsType[syscall.Errno](err)
	return log.RedactError(err)
}

// The names inside an attempt's folder.
const logFile, rejectsFolder = "log.jsonl", "rejects"

func (t *task) source(p *plan.Plan) *plan.Part { return sourceOf(p, t.job.Settled.Cut.Stages[t.stage]) }

func (t *task) scan(ctx context.Context, p *plan.Plan) error {
	for _, r := range t.step.Ranges[t.Task] {
		if !r.IsRough {
			continue
		}
		scan, err := t.source(p).Division.Divider.(operator.BoundaryScanner).Scan(ctx, r)
		if err != nil {
			return &operator.NodeError{Node: t.source(p).Name, Err: err}
		}
		t.report.Scans = append(t.report.Scans, scan)
	}
	return nil
}

// ranges returns what the task is to read, as the scan before it, if any, has settled that.
func (t *task) ranges(p *plan.Plan) ([]operator.FileRange, error) {
	if t.Step == 0 || !t.job.Steps[t.Step-1].IsScan {
		return t.step.Ranges[t.Task], nil
	}
	reports, err := t.job.reports(t.Step - 1)
	if err != nil {
		return nil, err
	}
	var scans []operator.BoundaryScan
	for _, r := range reports {
		scans = append(scans, r.Scans...)
	}
	aligned := t.source(p).Division.Divider.(operator.BoundaryScanner).Align(slices.Concat(t.step.Ranges...), scans)
	before := len(slices.Concat(t.step.Ranges[:t.Task]...))
	return aligned[before:][:len(t.step.Ranges[t.Task])], nil
}

func (t *task) execute(ctx context.Context, p *plan.Plan, log *sessionlog.Logger) (err error) {
	if t.step.Ranges != nil {
		ranges, err := t.ranges(p)
		if err != nil {
			return err
		}
		t.source(p).Division.Divider.Restrict(ranges)
	}
	for _, n := range p.Nodes {
		if file := t.job.Settled.Cut.Stages[t.stage].PartFiles[n.Name]; file != "" {
			n.Parts[0].Division.File.Path = stagedPart(t.job.Staging[n.Name], t.report.Attempt, file)
		}
	}
	if t.Planned != nil {
		t.Planned(p.Footprint())
	}
	run := engine.New(p, engine.Options{Log: log, Workers: max(p.Workers(), 1), Rejects: filepath.Join(t.folder, rejectsFolder)})
	err = run.Execute(ctx)
	t.report.Nodes = talliesOf(run)
	t.report.Variables = map[string]map[string]string{}
	t.report.RowErrors, t.report.RejectMargins = run.RowErrors()
	for _, parameter := range p.Expressions.Parameters {
		if parameter.Variable != nil {
			t.report.Variables[parameter.Name] = parameter.Variable.TextByNode()
		}
	}
	return err
}
