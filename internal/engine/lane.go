package engine

import (
	"github.com/riffle/riffle/internal/base/invariants"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A lane is one worker's way through one node.
type lane struct {
	worker *worker
	node   *node
	gate   gate
	// last is set while the work in hand is the piece's last in this node.
	last    bool
	outlets []*outlet
	windows []*column.Batch // one for each PassValid under way
	depth   int
	// givenUp has, for checkTurn, the ticket with which the lane last gave up its turn at each output.
	givenUp map[int]int64
}

// An outlet is a lane's end of one output.
type outlet struct {
	gate      gate
	selected  column.Batch
	committed column.Batch
	inlets    []*inlet
}

// An inlet is a lane's way into one port.
type inlet struct {
	port     *port
	selected column.Batch
	lane     *lane
	step     operator.Step
}

func newLane(w *worker, n *node) *lane {
	l := &lane{worker: w, node: n, gate: w.pump.gate(gateName{node: n, output: -1}), last: true}
	for i, ports := range n.outputs {
		o := &outlet{gate: w.pump.gate(gateName{node: n, output: i})}
		for _, p := range ports {
			o.inlets = append(o.inlets, &inlet{port: p})
		}
		l.outlets = append(l.outlets, o)
	}
	return l
}

func (l *lane) InOrder(work func() error) error {
	if invariants.Enabled {
		l.checkTurn(-1)
	}
	return l.worker.inOrder(l.gate, l.last, work)
}

func (l *lane) KeepTurn(work func() error) error {
	last := l.last
	l.last = false
	err := work()
	l.last = last
	return err
}

func (l *lane) Emit(b *column.Batch) error { return l.EmitTo(0, b) }

func (l *lane) EmitTo(output int, b *column.Batch) error {
	if l.worker.pump.failedAt.Load() < l.worker.ticket {
		return operator.ErrStopped
	}
	if b.IsEmpty() {
		return nil
	}
	n, o := l.node, l.outlets[output]
	if invariants.Enabled {
		l.checkTurn(output)
		n.checkBatch(b, n.Binding.Outputs[output].Schema)
	}
	b = selectColumns(&o.selected, b, n.Leaving[output].Columns)
	n.emitted[output].Add(int64(b.Rows))
	n.moments[firstOut].markNow()
	if n.CommitInterval > 0 || n.log.Wants(sessionlog.Row) {
		var before int64
		err := l.worker.inOrder(o.gate, l.last, func() error {
			before = n.sent.Add(int64(b.Rows)) - int64(b.Rows)
			n.traceRows(b, n.Leaving[output].Schema, before)
			return nil
		})
		if err != nil {
			return err
		}
		b = o.withCommits(b, before, n.CommitInterval)
	}
	for _, in := range o.inlets {
		if err := l.deliver(in, b); err != nil {
			return in.port.node.blame(err)
		}
	}
	return nil
}

func selectColumns(view, b *column.Batch, columns []int) *column.Batch {
	if columns == nil {
		return b
	}
	return view.Select(b, columns)
}

// withCommits ends a transaction after every so many of a source's rows.
func (o *outlet) withCommits(b *column.Batch, before int64, interval int) *column.Batch {
	if interval == 0 {
		return b
	}
	o.committed.Rows, o.committed.Columns, o.committed.Commits = b.Rows, b.Columns, o.committed.Commits[:0]
	for at := interval - int(before%int64(interval)); at <= b.Rows; at += interval {
		o.committed.Commits = append(o.committed.Commits, at)
	}
	return &o.committed
}

func (l *lane) deliver(in *inlet, b *column.Batch) error {
	w, p := l.worker, in.port
	defer w.switchTo(w.switchTo(nil))
	if in.step == nil {
		if err := in.open(w); err != nil {
			return err
		}
	}
	w.switchTo(p.node)
	p.node.moments[firstIn].mark(w.since)
	if !p.edge.IsReference {
		p.node.rowsIn.Add(int64(b.Rows))
	}
	in.lane.last = l.last
	return in.step(selectColumns(&in.selected, b, p.edge.Columns))
}

// open waits until the port takes batches, and makes the Step that gives them to it.
func (in *inlet) open(w *worker) error {
	p := in.port
	mode, err := p.settle()
	if err != nil {
		return err
	}
	if mode == direct {
		in.lane = newLane(w, p.node)
		in.step = in.lane.tracing(p, p.newStep(in.lane))
		return nil
	}
	in.lane = &lane{worker: w, node: p.node, gate: w.pump.gate(gateName{port: p})}
	packer := rowops.NewPacker(p.edge.Schema)
	in.step = func(b *column.Batch) error {
		message := packer.Pack(b)
		w.switchTo(nil)
		return in.lane.InOrder(func() error { return p.enqueue(message) })
	}
	return nil
}

// tracing makes a target log the rows that it is given, since none leave it.
func (l *lane) tracing(p *port, step operator.Step) operator.Step {
	n := l.node
	if n.Role != operator.Target || !n.log.Wants(sessionlog.Row) {
		return step
	}
	g := l.worker.pump.gate(gateName{node: n})
	return func(b *column.Batch) error {
		err := l.worker.inOrder(g, l.last, func() error {
			n.traceRows(b, p.edge.Schema, n.sent.Add(int64(b.Rows))-int64(b.Rows))
			return nil
		})
		if err != nil {
			return err
		}
		return step(b)
	}
}

func (l *lane) PassValid(b *column.Batch, shown column.Schema, errs []operator.RowError, pass func(*column.Batch) error) error {
	if len(errs) == 0 {
		return passUnlessEmpty(b, pass)
	}
	if invariants.Enabled {
		l.node.checkRowErrors(errs)
	}
	if l.depth == len(l.windows) {
		l.windows = append(l.windows, &column.Batch{})
	}
	window := l.windows[l.depth]
	commits, start := b.Commits, 0
	l.depth++
	defer func() { l.depth-- }()
	for _, e := range errs {
		commits = window.Window(b, start, e.Row, commits)
		err := l.KeepTurn(func() error { return passUnlessEmpty(window, pass) })
		if err == nil {
			err = l.Reject(b, shown, e)
		}
		if err != nil {
			return err
		}
		start = e.Row + 1
	}
	window.Window(b, start, b.Rows, commits)
	return passUnlessEmpty(window, pass)
}

func passUnlessEmpty(b *column.Batch, pass operator.Step) error {
	if b.IsEmpty() {
		return nil
	}
	return pass(b)
}

func (l *lane) Reject(b *column.Batch, shown column.Schema, e operator.RowError) error {
	if err := l.worker.awaitEarlier(nil); err != nil {
		return err
	}
	l.node.rejected.Add(1)
	return l.node.run.rejects.add(l.node, b, shown, e)
}

// traceRows logs each row of a batch, if the node's tracing level asks for that.
func (n *node) traceRows(b *column.Batch, schema column.Schema, before int64) {
	if !n.log.Wants(sessionlog.Row) {
		return
	}
	for row := range b.Rows {
		number := before + int64(row) + 1
		fields := sessionlog.Fields{"number": number, "values": maskedValues(b, schema, row, n.log.Redact)}
		n.log.Log(sessionlog.Row, fields, "row %d: %s", number, n.describeRow(b, schema, row))
	}
}
