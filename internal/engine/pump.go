package engine

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riffle/riffle/internal/operator"
)

// A pump is one call of Produce: workers that take pieces in turn, each with the
// next ticket, and carry them downstream.
//
// Tickets restore the order. A worker enters a gate once every worker with an
// earlier ticket has passed that gate for good, or has finished its piece. So a
// worker only ever waits for earlier ones, and the earliest never waits.
type pump struct {
	owner   *node
	running sync.WaitGroup

	takeMu    sync.Mutex // guards the next three, and the Takes
	next      int64
	started   int
	exhausted bool

	tickets  []atomic.Int64 // the ticket that each worker holds, or idle
	failedAt atomic.Int64   // the earliest ticket that failed
	sleepers atomic.Int32

	spinsForTake atomic.Bool

	mu      sync.Mutex
	moved   sync.Cond
	gates   map[gateName]gate
	failure error
}

const idle = math.MaxInt64

// A gate holds, for each worker, the last ticket with which it passed for good.
type gate []atomic.Int64

// A gateName tells apart a node's own gate, those of its outputs, and those of
// its queues.
type gateName struct {
	node   *node
	output int
	port   *port
}

// A worker is one goroutine of a pump.
type worker struct {
	pump   *pump
	index  int
	ticket int64
	// current is the node whose work is being timed, or nil while waiting.
	current *node
	since   time.Time
}

func newPump(owner *node) *pump {
	p := &pump{owner: owner, tickets: make([]atomic.Int64, owner.Workers()), gates: map[gateName]gate{}}
	p.moved.L = &p.mu
	p.failedAt.Store(idle)
	for i := range p.tickets {
		p.tickets[i].Store(idle)
	}
	return p
}

func (p *pump) run(newProducer func(*lane) operator.Producer) error {
	defer context.AfterFunc(p.owner.run.ctx, func() { p.fail(-1, operator.ErrStopped) })()
	p.started = 1
	p.work(0, newProducer)
	p.running.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

func (p *pump) work(index int, newProducer func(*lane) operator.Producer) {
	w := &worker{pump: p, index: index}
	err := Guarded(func() error {
		w.switchTo(p.owner)
		producer := newProducer(newLane(w, p.owner))
		for {
			if taken, err := p.take(w, producer, newProducer); !taken || err != nil {
				return err
			}
			if err := producer.Make(); err != nil {
				return err
			}
			p.hold(w, idle)
		}
	})
	w.switchTo(nil)
	if err = p.owner.blame(err); err != nil {
		p.fail(w.ticket, err)
		// An earlier piece may yet fail too, and the first fault in row order is the one to report.
		if w.awaitEarlier(nil) == nil {
			p.owner.run.fail(p.owner, err)
		}
	}
	p.hold(w, idle)
}

// take starts another worker with each piece after the first, so that a small
// input costs little.
func (p *pump) take(w *worker, producer operator.Producer, newProducer func(*lane) operator.Producer) (taken bool, err error) {
	w.switchTo(nil)
	p.awaitTake()
	defer p.takeMu.Unlock()
	if p.exhausted || p.failedAt.Load() != idle {
		return false, nil
	}
	w.switchTo(p.owner)
	w.ticket = p.next
	p.next++
	p.exhausted = true // It stays so if Take fails or panics.
	p.tickets[w.index].Store(w.ticket)
	if taken, err = producer.Take(); !taken || err != nil {
		return false, err
	}
	p.exhausted = false
	if w.ticket > 0 && p.started < len(p.tickets) {
		index := p.started
		p.started++
		p.running.Go(func() { p.work(index, newProducer) })
	}
	return true, nil
}

// awaitTake locks takeMu. Where a Take is half the work, as a merge's is, the next
// one must start the moment that it ends, so one worker spins in place of sleeping.
func (p *pump) awaitTake() {
	if !p.spinsForTake.Swap(true) {
		defer p.spinsForTake.Store(false)
		if spinUntil(takeSpins, p.takeMu.TryLock) {
			return
		}
	}
	p.takeMu.Lock()
}

func (p *pump) hold(w *worker, ticket int64) {
	p.tickets[w.index].Store(ticket)
	p.wake()
}

func (p *pump) wake() {
	if p.sleepers.Load() > 0 {
		p.mu.Lock()
		p.moved.Broadcast()
		p.mu.Unlock()
	}
}

// fail stops the pieces after a ticket, and lets those before it finish.
func (p *pump) fail(ticket int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ticket < p.failedAt.Load() {
		p.failedAt.Store(ticket)
		if p.failure == nil || !errors.Is(err, operator.ErrStopped) {
			p.failure = err
		}
	}
	p.moved.Broadcast()
}

func (p *pump) gate(name gateName) gate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gates[name] == nil {
		p.gates[name] = make(gate, len(p.tickets))
		for i := range p.tickets {
			p.gates[name][i].Store(-1)
		}
	}
	return p.gates[name]
}

// How often a worker looks again before it sleeps. Most waits are shorter than
// falling asleep and waking.
const gateSpins, takeSpins = 300, 2000

func spinUntil(spins int, done func() bool) bool {
	for range spins {
		if done() {
			return true
		}
		runtime.Gosched()
	}
	return false
}

// awaitEarlier waits until all earlier pieces have passed a gate or, if that is
// nil, have finished.
func (w *worker) awaitEarlier(g gate) error {
	p := w.pump
	if !w.isNext(g) {
		defer w.switchTo(w.switchTo(nil))
		spinUntil(gateSpins, func() bool { return w.isNext(g) })
		p.sleepers.Add(1)
		p.mu.Lock()
		for !w.isNext(g) && p.failedAt.Load() >= w.ticket {
			p.moved.Wait()
		}
		p.mu.Unlock()
		p.sleepers.Add(-1)
	}
	if p.failedAt.Load() < w.ticket {
		return operator.ErrStopped
	}
	return nil
}

func (w *worker) isNext(g gate) bool {
	for i := range w.pump.tickets {
		if ticket := w.pump.tickets[i].Load(); ticket < w.ticket && (g == nil || g[i].Load() != ticket) {
			return false
		}
	}
	return true
}

// inOrder runs work in its turn at a gate. If this is the piece's last time
// there, the next piece may then enter.
func (w *worker) inOrder(g gate, last bool, work func() error) error {
	err := w.awaitEarlier(g)
	if err == nil {
		err = work()
	}
	if err == nil && last {
		g[w.index].Store(w.ticket)
		w.pump.wake()
	}
	return err
}

// switchTo charges the time since the last switch, and returns the node that had it.
func (w *worker) switchTo(n *node) *node {
	previous, now := w.current, time.Now()
	if previous != nil {
		previous.work.stop(w.since, now)
	}
	if n != nil {
		n.work.start(now)
	}
	w.current, w.since = n, now
	return previous
}
