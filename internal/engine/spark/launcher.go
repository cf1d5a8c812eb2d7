package spark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/base/lockfile"
	"github.com/riffle/riffle/internal/base/private"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/stages"
	"github.com/riffle/riffle/internal/sessionlog"
)

// SmallTable is the usual stages.Options.SmallTable.
const SmallTable = 64 << 20

// sharedWithGroup keeps a job's rows from other users, and lets executors in as the umask allows.
const sharedWithGroup = 0o770

// pollInterval is how often the job's folder is looked at for a step that has ended.
const pollInterval = 200 * time.Millisecond

// Options are what a Launcher needs beside its plan.
type Options struct {
	Submission
	Log *sessionlog.Logger
	// Tasks is about how many each stage is to have, or 0 for as many as its bytes need.
	Tasks int
	// Home is Riffle's, Run the run's id, and Rejects the folder for its rejected rows.
	Home, Run, Rejects string
	Stdout             io.Writer
	// Drive, if set, is called in place of spark-submit. It is for tests.
	Drive func(ctx context.Context, wiring, job []byte) error
}

// Launcher is one execution of a plan on Spark. Its methods are those of engine.Run.
type Launcher struct {
	Options
	plan *plan.Plan
	job  job
	// gathered counts the steps whose reports have been taken in.
	gathered  int
	rowErrors int
	folders   []*partFolder
	enlisted  []operator.Participant

	mu     sync.Mutex
	totals totals
	local  *engine.Run // the last stage, once it runs
}

// NewLauncher takes a plan for a cluster that has no errors.
func NewLauncher(p *plan.Plan, cut *stages.Cut, options Options) *Launcher {
	j := job{Version: host.Version(), Settled: stages.Settle(p, cut), Staging: map[string]string{}}
	return &Launcher{Options: options, plan: p, job: j, totals: totals{}}
}

// Enlist has a participant committed with the targets.
func (l *Launcher) Enlist(p operator.Participant) { l.enlisted = append(l.enlisted, p) }

// Execute runs every stage and, if all succeed, commits.
func (l *Launcher) Execute(ctx context.Context) error {
	home, err := filepath.Abs(filepath.Join(l.Home, "spark"))
	var scratch *lockfile.Folder
	if err == nil {
		_, err = private.MakeFolder(l.Home, "spark")
	}
	if err == nil {
		scratch, err = lockfile.NewFolder(home, sharedWithGroup)
	}
	if err != nil {
		return cannotShare(err)
	}
	defer func() {
		for _, folder := range l.folders {
			_ = folder.staging.Remove()
		}
		_ = scratch.Remove()
	}()
	l.job.Folder = scratch.Path
	err = cannotShare(os.Mkdir(filepath.Join(scratch.Path, failuresFolder), 0o777))
	if err == nil {
		err = l.job.addSteps(ctx, l.plan, l.Tasks)
	}
	if err == nil {
		err = l.prepareTargets()
	}
	if err == nil {
		err = l.runTasks(ctx, filepath.Join(home, l.Run+".txt"))
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return l.runLastStage(ctx)
}

// prepareTargets makes the staging folders, and finds now a file that could not be written at the end.
func (l *Launcher) prepareTargets() error {
	for _, n := range l.plan.Nodes {
		file := n.Parts[0].Division.File
		if file == nil {
			continue
		}
		var err error
		stage := slices.IndexFunc(l.job.Settled.Cut.Stages, func(s *stages.Stage) bool { return s.PartFiles[n.Name] != "" })
		if stage >= 0 {
			err = l.stageParts(n, stage)
		} else {
			err = files.CheckWritable(*file)
		}
		if err != nil {
			return &operator.NodeError{Node: n.Name, Err: err}
		}
	}
	return nil
}

func (l *Launcher) stageParts(target *plan.Node, stage int) error {
	folder, err := newPartFolder(*target.Parts[0].Division.File)
	if err != nil {
		return err
	}
	folder.target = target
	folder.step = l.job.stepOf(stage)
	l.folders = append(l.folders, folder)
	l.job.Staging[target.Name] = folder.staging.Path
	return nil
}

func (l *Launcher) encode() (forDriver, forTasks []byte, err error) {
	w := wiring{
		Name: "riffle " + l.Log.Redact(l.plan.Name), Launcher: os.Getpid(), Program: l.Program, Folder: l.job.Folder,
		Steps: l.job.Steps, StopOnErrors: l.plan.Settings.StopOnErrors, TaskBytes: mostTaskBytes,
	}
	if w.Directory, err = os.Getwd(); err != nil {
		return nil, nil, err
	}
	if w.Program == "" && l.Drive == nil {
		if w.Program, err = exec.LookPath("riffle"); err != nil {
			return nil, nil, errors.New("the executors need the riffle binary, and there is none on PATH; set Spark.Program")
		}
	}
	if !filepath.IsAbs(w.Program) {
		w.Program = filepath.Join(w.Directory, w.Program)
	}
	var job bytes.Buffer
	if err := gob.NewEncoder(&job).Encode(l.job); err != nil {
		return nil, nil, err
	}
	forDriver, err = json.Marshal(w)
	return forDriver, job.Bytes(), err
}

// runTasks takes in each step's reports as it ends.
func (l *Launcher) runTasks(ctx context.Context, output string) error {
	wiring, job, err := l.encode()
	if err != nil {
		return err
	}
	count := len(l.job.Settled.Cut.Stages)
	l.Log.Log(sessionlog.SparkStart, sessionlog.Fields{"master": l.Master, "stages": count, "output": output},
		"%d stage(s) go to Spark, whose own messages are in %s", count-1, output)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		if l.Drive != nil {
			ended <- l.Drive(ctx, wiring, job)
		} else {
			ended <- l.submit(ctx, l.plan.Options.Host, wiring, job, output)
		}
	}()
	poll := time.Tick(pollInterval)
	for {
		select {
		case <-poll:
			if err := l.gather(); err != nil {
				cancel()
				<-ended //nolint:errcheck // It can only say that it was cancelled.
				return err
			}
		case failure := <-ended:
			err := l.gather()
			if err = cmp.Or(err, failure); err != nil || l.gathered == len(l.job.Steps) {
				return err
			}
			return errors.New("spark-submit ended before the job did; " +
				"its driver must run on this machine, so leave out --deploy-mode cluster")
		}
	}
}

// gather takes in the steps that have ended since it last did, up to the first task that failed.
func (l *Launcher) gather() error {
	for ; l.gathered < len(l.job.Steps); l.gathered++ {
		reports, err := l.job.reports(l.gathered)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return cannotShare(err)
		}
		var shuffled int64
		for _, r := range reports {
			if err := l.adopt(r); err != nil {
				return err
			}
			for _, bytes := range r.Shuffled {
				shuffled += bytes
			}
		}
		if s := l.job.Steps[l.gathered]; !s.IsScan {
			nodes := strings.Join(l.job.Settled.Cut.Stages[s.Stage].Nodes, ", ")
			l.Log.Log(sessionlog.SparkStage,
				sessionlog.Fields{"stage": s.Stage + 1, "nodes": nodes, "tasks": len(reports), "shuffleBytes": shuffled},
				"%s (%s) ended, in %d task(s) that gave %s to be shuffled", s.Name, nodes, len(reports), property.Size(shuffled))
		}
	}
	return nil
}

func (l *Launcher) adopt(r report) error {
	l.mu.Lock()
	l.totals.add(r.Nodes)
	l.mu.Unlock()
	folder := filepath.Join(l.job.Folder, r.Attempt)
	lines, err := os.Open(filepath.Join(folder, logFile))
	if err == nil {
		err = errors.Join(l.Log.Adopt(lines, r.Warnings), lines.Close())
	}
	for name, margins := range r.RejectMargins {
		from := filepath.Join(folder, rejectsFolder, name)
		appendErr := appendRejects(filepath.Join(l.Rejects, name), from, margins)
		err = cmp.Or(err, appendErr)
	}
	for _, p := range l.plan.Expressions.Parameters {
		for node, text := range r.Variables[p.Name] {
			setErr := p.Variable.SetInNode(node, text)
			err = cmp.Or(err, setErr)
		}
	}
	l.rowErrors += r.RowErrors
	limit := l.plan.Settings.StopOnErrors
	switch {
	case r.Error != "":
		return errors.New(r.Error)
	case err != nil:
		return cannotShare(err)
	case limit > 0 && l.rowErrors >= limit:
		return fmt.Errorf("the tasks have met %d row errors, and stopOnErrors is %d; the rows and their faults are in %s",
			l.rowErrors, limit, l.Rejects)
	}
	return nil
}

func (l *Launcher) runLastStage(ctx context.Context) error {
	stage := &stageRun{job: l.job, stage: len(l.job.Settled.Cut.Stages) - 1}
	p, err := stage.plan(ctx, l.plan.Options.Host, l.Stdout)
	defer func() { _ = p.Close() }() // The outcome is settled by then.
	if err != nil {
		return err
	}
	run := engine.New(p, engine.Options{Log: l.Log, Workers: p.Workers(), Rejects: l.Rejects, ErrorsBefore: l.rowErrors})
	for _, folder := range l.folders {
		if folder.reports, err = l.job.reports(folder.step); err != nil {
			return cannotShare(err)
		}
		folder.log = l.Log.Node(folder.target.Name, folder.target.Tracing)
		folder.rows = l.totals.figures(folder.target).RowsOut
		run.Enlist(folder)
	}
	for _, p := range l.enlisted {
		run.Enlist(p)
	}
	l.mu.Lock()
	l.local = run
	l.mu.Unlock()
	err = run.Execute(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals.add(talliesOf(run))
	return err
}

// Figures returns each node's totals over all tasks, once Execute has returned.
func (l *Launcher) Figures() (all []engine.Figures) {
	for _, n := range l.plan.Nodes {
		all = append(all, l.totals.figures(n))
	}
	return all
}

// Rows returns how many rows went along a link, once Execute has returned.
func (l *Launcher) Rows(link plan.Link) (rows int64) {
	for _, edge := range link.Edges {
		rows += l.totals.rowsOn(edge)
	}
	return rows
}

// Memory returns the figures of this process's own budget.
func (l *Launcher) Memory() budget.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.local == nil {
		return budget.Usage{}
	}
	return l.local.Memory()
}

// RecentMemory returns what that budget holds.
func (l *Launcher) RecentMemory() int64 { return l.Memory().Used }

// Progress counts the sources whose stages have ended.
func (l *Launcher) Progress() (bytesRead, rowsRead, rowsWritten int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, n := range l.plan.Nodes {
		if n.Role == operator.Source && l.totals[n.Name] != nil {
			bytesRead += n.Parts[0].Binding.Outputs[0].Bytes
			rowsRead += l.totals.figures(n).RowsOut
		}
	}
	if l.local != nil {
		_, _, rowsWritten = l.local.Progress()
	}
	return bytesRead, rowsRead, rowsWritten
}
