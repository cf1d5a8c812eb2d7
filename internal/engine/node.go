package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riffle/riffle/internal/engine/commit"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/memory/workdir"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A node is one part of a plan's node at work. It is the operator.Env of its Run.
type node struct {
	*plan.Part
	run       *Run
	place     int // in the plan
	log       *sessionlog.Logger
	inputs    []*port
	outputs   [][]*port // the ports that each output feeds
	after     []*node
	done      chan struct{}
	succeeded bool // set before done is closed

	disk        *workdir.Disk
	memory      *budget.Account // all of the node's
	own         *budget.Account // what its queues leave of that
	queues      *budget.Account // nil if no port may queue
	onSpillFile atomic.Pointer[func(path string)]

	rowsIn, rejected atomic.Int64
	dropped          atomic.Int64
	work             stopwatch
	lifetime         time.Duration
	emitted          []atomic.Int64 // rows, by output
	moments          [milestones]moment
	committedAt      time.Time
	sent             atomic.Int64 // rows that have been numbered as they left

	// mu guards the node's ports too, and changed is broadcast when any of them changes.
	mu      sync.Mutex
	changed sync.Cond
	waiting int // goroutines that wait for an input, or in Await
	stopped bool
}

func newNode(r *Run, planned *plan.Part) *node {
	n := &node{
		Part: planned, run: r, place: len(r.nodes), log: r.options.Log.Node(planned.Name, planned.Tracing),
		outputs: make([][]*port, len(planned.Leaving)), emitted: make([]atomic.Int64, len(planned.Leaving)),
		done: make(chan struct{}),
	}
	n.changed.L = &n.mu
	if len(planned.Parts) > 1 {
		n.log = n.log.Partition(planned.Index)
	}
	n.disk = &workdir.Disk{Directories: planned.WorkDirectories, Watch: n.watchSpill}
	return n
}

func (n *node) connect(i int, from *node, edge plan.Edge) {
	p := &port{node: n, from: from, edge: edge, absorbed: slices.Contains(n.Absorbs, i)}
	n.inputs = append(n.inputs, p)
	from.outputs[edge.Output] = append(from.outputs[edge.Output], p)
}

// openCaches is called for each node after those that feed it, once all are
// connected. A node that may have to queue gives that a quarter of its cache.
func (n *node) openCaches() {
	n.memory = n.run.accounts[n.Node].Open(n.CacheBytes/int64(len(n.Parts)), n.disk)
	var queueing []*port
	for _, p := range n.inputs {
		p.pausable = p.from.isPausable()
		if n.Interleaves || len(n.inputs) > 1 && !p.pausable && !p.absorbed {
			queueing = append(queueing, p)
		}
	}
	n.own = n.memory
	if len(queueing) == 0 {
		return
	}
	n.queues = n.memory
	if !n.OnlyQueues {
		n.own, n.queues = n.memory.Part(12), n.memory.Part(4)
	}
	for _, p := range queueing {
		p.queue = spill.NewQueue(n.queues.Open(n.queues.Usage().Limit/int64(len(queueing)), n.disk))
	}
}

// isPausable reports whether pausing the node's output delays only rows that
// are bound for that output.
func (n *node) isPausable() bool {
	if len(slices.Concat(n.outputs...)) > 1 || n.Awaited != nil && n.Awaited() {
		return false
	}
	return !slices.ContainsFunc(n.inputs, func(p *port) bool { return !p.absorbed && !p.pausable })
}

// execute runs the node, then ends its outputs.
func (n *node) execute() {
	start := time.Now()
	defer close(n.done)
	defer context.AfterFunc(n.run.ctx, n.stop)()
	err := n.blame(Guarded(n.runAfterTargets))
	n.lifetime = time.Since(start)
	n.succeeded = err == nil
	n.moments[ended].markNow()
	n.run.fail(n, err)
	n.stop()
	for _, p := range slices.Concat(n.outputs...) {
		p.end(err == nil)
	}
}

func (n *node) runAfterTargets() error {
	for _, target := range n.after {
		<-target.done
		if !target.succeeded {
			if n.Skipped != nil {
				n.Skipped()
			}
			return operator.ErrStopped
		}
	}
	n.moments[started].markNow()
	n.run.accounts[n.Node].Overdraw(int(n.Buffers))
	defer n.run.accounts[n.Node].Release(int(n.Buffers))
	return n.Run(n)
}

// stop refuses all further input.
func (n *node) stop() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stopped = true
	n.changed.Broadcast()
}

func (n *node) awaitDownstream(seen map[*node]bool) {
	<-n.done
	for _, p := range slices.Concat(n.outputs...) {
		if !seen[p.node] {
			seen[p.node] = true
			p.node.awaitDownstream(seen)
		}
	}
}

// cleanUp is called once every node has stopped.
func (n *node) cleanUp() error {
	var errs []error
	for _, p := range n.inputs {
		if p.queue != nil {
			errs = append(errs, p.queue.Close())
		}
	}
	if used := n.memory.Usage().Used; used != 0 {
		errs = append(errs, &PanicError{Message: fmt.Sprintf("%d bytes of its cache were not given back", used)})
	}
	return errors.Join(append(errs, n.disk.Close())...)
}

// blame names this node in an error that names none yet.
func (n *node) blame(err error) error {
	if _, named := errors.AsType[*operator.NodeError](err); named || err == nil {
		return err
	}
	return &operator.NodeError{Node: n.Name, Err: err}
}

func (n *node) watchSpill(operation, path string) error {
	if operation == "create" {
		n.moments[spilled].markNow()
		if notice := n.onSpillFile.Load(); notice != nil {
			(*notice)(path)
		} else {
			n.log.Log(sessionlog.CacheFile, sessionlog.Fields{"path": path}, "spilling to %s", path)
		}
	}
	return n.FileOperation(operation, path)
}

func (n *node) CacheToAvoidSpill() int64 {
	const megabyte = 1 << 20
	var times float64 // its cache
	for _, c := range []*budget.Account{n.own, n.queues} {
		if c != nil && c.Usage().Spilled > 0 {
			times = max(times, float64(c.Usage().Needed)/float64(max(c.Usage().Limit, 1)))
		}
	}
	if times == 0 {
		return 0
	}
	return (int64(max(times, 1)*float64(n.CacheBytes))/megabyte + 1) * megabyte
}

func (n *node) OnSpillFile(notice func(string)) { n.onSpillFile.Store(&notice) }

func (n *node) FileOperation(operation, path string) error {
	if hook := n.run.options.FileHook; hook != nil {
		return hook(operation, path)
	}
	return nil
}

func (n *node) Context() context.Context   { return n.run.ctx }
func (n *node) Log() *sessionlog.Logger    { return n.log }
func (n *node) Memory() *budget.Account    { return n.own }
func (n *node) Disk() *workdir.Disk        { return n.disk }
func (n *node) Workers() int               { return n.run.options.Workers }
func (n *node) LongestRow() int            { return n.run.plan.LongestRow }
func (n *node) Input(i int) operator.Input { return n.inputs[i] }
func (n *node) IsRead(output int) bool     { return len(n.outputs[output]) > 0 }
func (n *node) ReportDropped(rows int)     { n.dropped.Add(int64(rows)) }
func (n *node) ReportRead(bytes int)       { n.run.bytesRead.Add(int64(bytes)) }

func (n *node) Enlist(p operator.Participant) {
	committed := func() {
		n.moments[committing].markNow()
		n.committedAt = time.Now()
	}
	n.run.coordinator.Enlist(p, commit.Owner{Name: n.Name, Place: n.place, Do: n.doCommitStep, Committed: committed})
}

func (n *node) Checkpoint(p operator.Checkpointer) error { return n.run.coordinator.Checkpoint(p) }

// doCommitStep times a step of the commit as the node's work.
func (n *node) doCommitStep(step func() error) error {
	start := time.Now()
	n.moments[committing].mark(start)
	n.work.start(start)
	err := Guarded(step)
	n.work.stop(start, time.Now())
	n.lifetime += time.Since(start)
	return n.blame(err)
}

func (n *node) Produce(newProducer func(operator.Lane) operator.Producer) error {
	return newPump(n).run(func(l *lane) operator.Producer { return newProducer(l) })
}

func (n *node) Await(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	default:
	}
	n.addWaiting(1)
	defer n.addWaiting(-1)
	select {
	case <-done:
		return nil
	case <-n.run.ctx.Done():
		return operator.ErrStopped
	}
}

func (n *node) addWaiting(count int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting += count
	n.changed.Broadcast()
}
