// Package engine runs a plan: it moves batches between the nodes as package
// operator describes, counts row errors, and has the targets committed.
package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/riffle/riffle/internal/engine/commit"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
)

// Options are what a run needs beside its plan.
type Options struct {
	Log     *sessionlog.Logger
	Workers int
	// Rejects is the folder for rejected rows, which is made at the first. If it is empty they are not kept.
	Rejects string
	// ErrorsBefore counts the row errors of earlier stages, towards stopOnErrors.
	ErrorsBefore int
	// FileHook, if set, is called before each operation on a spill or target file.
	// An error from it stands for the operation's own.
	FileHook func(operation, path string) error
}

// Run is one execution of a plan.
type Run struct {
	plan    *plan.Plan
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	budget  *budget.Account
	// accounts holds the memory of each of the plan's nodes, for all its parts.
	accounts map[*plan.Node]*budget.Account
	nodes    []*node
	byPart   map[*plan.Part]*node
	rejects  rejects

	coordinator commit.Coordinator

	bytesRead atomic.Int64

	mu      sync.Mutex
	failure error
}

// New connects the nodes of a plan that has no errors.
func New(p *plan.Plan, options Options) *Run {
	limit := p.Memory
	for _, planned := range p.Nodes {
		limit += planned.BufferBytes()
	}
	r := &Run{plan: p, options: options, budget: budget.New(limit), accounts: map[*plan.Node]*budget.Account{}}
	r.rejects = rejects{folder: options.Rejects, limit: p.Settings.StopOnErrors, count: options.ErrorsBefore, masker: p.Masker()}
	r.byPart = map[*plan.Part]*node{}
	for _, planned := range p.Nodes {
		r.accounts[planned] = r.budget.Open(planned.CacheBytes+planned.BufferBytes(), nil)
		for _, part := range planned.Parts {
			n := newNode(r, part)
			for i, edge := range part.Inputs {
				n.connect(i, r.byPart[edge.From], edge)
			}
			for _, target := range planned.After {
				n.after = append(n.after, r.byPart[target.Parts[0]])
			}
			r.byPart[part] = n
			r.nodes = append(r.nodes, n)
		}
	}
	for _, n := range r.nodes {
		n.openCaches()
	}
	return r
}

// Execute runs the nodes to their end and, if all succeed, commits.
// Whatever happens, it leaves no scratch file.
func (r *Run) Execute(ctx context.Context) error {
	r.ctx, r.cancel = context.WithCancel(ctx)
	defer r.cancel()
	if err := r.checkDisks(); err != nil {
		return err
	}
	var running sync.WaitGroup
	for _, n := range r.nodes {
		running.Go(n.execute)
	}
	running.Wait()
	for _, n := range r.nodes {
		r.record(n.blame(n.cleanUp()))
		if !n.succeeded {
			r.record(n.blame(&PanicError{Message: "it stopped for no reason that is known"}))
		}
	}
	r.record(r.rejects.close())
	if ctx.Err() != nil {
		r.failure = context.Cause(ctx)
	}
	return r.coordinator.Finish(ctx, r.failure)
}

// Enlist has a participant that belongs to no node committed with the targets, after those of its phase.
func (r *Run) Enlist(p operator.Participant) {
	r.coordinator.Enlist(p, commit.Owner{Place: len(r.nodes), Do: Guarded})
}

func (r *Run) checkDisks() error {
	var checked [][]string
	for _, n := range r.nodes {
		if slices.ContainsFunc(checked, func(seen []string) bool { return slices.Equal(seen, n.WorkDirectories) }) {
			continue
		}
		if err := n.disk.Check(); err != nil {
			return n.blame(err)
		}
		checked = append(checked, n.WorkDirectories)
	}
	return nil
}

// record keeps the first cause of failure, and reports whether err is that.
func (r *Run) record(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isEffect := errors.Is(err, operator.ErrStopped) || errors.Is(err, context.Canceled) && r.ctx.Err() != nil
	if err == nil || r.failure != nil || isEffect {
		return false
	}
	r.failure = err
	return true
}

// fail stops the run for an error that came to light in node n. Where targets
// commit at boundaries, the transactions that n had passed on reach them first.
func (r *Run) fail(n *node, err error) {
	if !r.record(err) {
		return
	}
	if !r.plan.CommitsTransactions {
		r.cancel()
		return
	}
	go func() {
		n.awaitDownstream(map[*node]bool{})
		r.cancel()
	}()
}

// PanicError is a fault in Riffle itself.
type PanicError struct {
	Message, Stack string
}

func (e *PanicError) Error() string {
	return "internal error: " + e.Message + "; this is a fault in Riffle, so please report it with the log"
}

// Guarded calls work, and returns a panic as a PanicError.
func Guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{Message: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	return work()
}
