package engine

import (
	"slices"
	"sync/atomic"

	"github.com/riffle/riffle/internal/base/invariants"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/plan"
)

// A port is one input of a node. Its batches are either handed straight to the
// node's Steps, on the workers that bring them, or queued. Until that is settled
// the workers wait.
//
// No run can hang, because a worker waits at a port only when the port is
// pausable, so that nothing else depends on the worker, or when the node is
// not itself waiting for something else, so that it will get to this port.
type port struct {
	node, from *node
	edge       plan.Edge
	absorbed   bool
	pausable   bool
	queue      *spill.Queue // nil if the port is always direct
	isRead     atomic.Bool  // for checkFirstRead

	// The rest is guarded by node.mu.
	mode     portMode
	newStep  func(operator.Lane) operator.Step
	backlog  int // bytes in the queue
	waiting  int // the part of node.waiting that waits for this port
	ended    bool
	complete bool
}

type portMode uint8

const (
	unsettled portMode = iota
	direct
	queued
)

// readAheadBytes is enough to keep a reader busy.
const readAheadBytes = 4 * column.BatchBytes

// mayWait reports whether a worker may wait here for the node.
func (p *port) mayWait() bool { return p.pausable || p.queue == nil || p.node.waiting == p.waiting }

// settle returns how batches get in, once that is known.
func (p *port) settle() (portMode, error) {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	for p.mode == unsettled && !p.node.stopped {
		if p.mayWait() {
			p.node.changed.Wait()
		} else {
			p.mode = queued
		}
	}
	if p.node.stopped {
		return unsettled, operator.ErrStopped
	}
	return p.mode, nil
}

func (p *port) enqueue(message []byte) error {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	defer p.node.changed.Broadcast()
	for ; !p.node.stopped; p.node.changed.Wait() {
		if !p.mayWait() || p.backlog == 0 {
			p.backlog += len(message)
			return p.queue.Push(message)
		}
		if p.backlog < readAheadBytes && p.queue.Offer(message) {
			p.backlog += len(message)
			return nil
		}
	}
	return operator.ErrStopped
}

// dequeue returns the next message, or nil at the end. old is the one before.
func (p *port) dequeue(old []byte) ([]byte, error) {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	p.await(func() bool { return p.backlog > 0 || p.ended || p.node.stopped })
	if p.node.stopped || p.backlog == 0 && !p.complete {
		return nil, operator.ErrStopped
	}
	if p.backlog == 0 {
		return nil, nil
	}
	message, err := p.queue.Pop(old)
	p.backlog -= len(message)
	p.node.changed.Broadcast()
	return message, err
}

// await waits for this port, and lets the node's other ports know that it does.
func (p *port) await(ready func() bool) {
	if ready() {
		return
	}
	p.waiting++
	p.node.waiting++
	p.node.changed.Broadcast()
	for !ready() {
		p.node.changed.Wait()
	}
	p.waiting--
	p.node.waiting--
}

// end is called once no worker will bring more.
func (p *port) end(complete bool) {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	p.ended, p.complete = true, complete
	if !slices.ContainsFunc(p.node.inputs, func(p *port) bool { return !p.ended }) {
		p.node.moments[lastIn].markNow()
	}
	p.node.changed.Broadcast()
}

func (p *port) Drain(newStep func(operator.Lane) operator.Step) error {
	if invariants.Enabled {
		p.checkFirstRead()
	}
	p.node.mu.Lock()
	// Steps that may wait must not do so on workers that others depend on.
	if p.mode == queued || p.node.Interleaves && !p.pausable {
		p.node.mu.Unlock()
		return p.drainQueue(newStep)
	}
	defer p.node.mu.Unlock()
	p.mode, p.newStep = direct, newStep
	// Even a cancelled run waits for the end: until then a Step may be running.
	p.await(func() bool { return p.ended })
	if !p.complete {
		return operator.ErrStopped
	}
	return nil
}

func (p *port) useQueue() {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	p.mode = queued
	p.node.changed.Broadcast()
}

func (p *port) drainQueue(newStep func(operator.Lane) operator.Step) error {
	p.useQueue()
	return newPump(p.node).run(func(l *lane) operator.Producer {
		unpacker := rowops.NewUnpacker(p.edge.Schema)
		step := l.tracing(p, newStep(l))
		var message []byte
		return operator.Producer{
			Take: func() (taken bool, err error) {
				defer l.worker.switchTo(l.worker.switchTo(nil))
				message, err = p.dequeue(message)
				return message != nil, err
			},
			Make: func() error { return step(unpacker.Unpack(message)) },
		}
	})
}

func (p *port) Cursor() func() (*column.Batch, error) {
	if invariants.Enabled {
		p.checkFirstRead()
		p.node.require(p.node.Interleaves, "a node that uses a Cursor must be bound as Interleaves")
	}
	p.useQueue()
	unpacker := rowops.NewUnpacker(p.edge.Schema)
	var message []byte
	return func() (_ *column.Batch, err error) {
		if message, err = p.dequeue(message); message == nil || err != nil {
			return nil, err
		}
		return unpacker.Unpack(message), nil
	}
}
