package rowops

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// EachTransaction calls run once for each transaction, pairing the nth of each
// input, and emits a commit after each that had one. In the Env that run is given,
// the inputs end at the commit, and all work is done on one lane. The node must
// be bound as Interleaves.
func EachTransaction(env operator.Env, inputs int, output column.Schema, run func(operator.Env) error) error {
	return Once(env, func(lane operator.Lane) error {
		inner := &transactionEnv{Env: env, lane: lane}
		for i := range inputs {
			inner.inputs = append(inner.inputs, &transactionInput{lane: lane, next: env.Input(i).Cursor()})
		}
		commit := column.NewBatch(output.Types())
		commit.Commits = []int{0}
		for {
			hasMore, committed := false, false
			for _, in := range inner.inputs {
				in.committed = false
				if err := in.load(); err != nil {
					return err
				}
				hasMore = hasMore || in.batch != nil
			}
			if !hasMore {
				return nil
			}
			err := run(inner)
			for _, in := range inner.inputs {
				committed = committed || in.committed
			}
			if err == nil && committed {
				err = lane.Emit(commit)
			}
			if err != nil {
				return err
			}
		}
	})
}

type transactionEnv struct {
	operator.Env
	lane   operator.Lane
	inputs []*transactionInput
}

func (e *transactionEnv) Input(i int) operator.Input { return e.inputs[i] }

func (e *transactionEnv) Produce(newProducer func(operator.Lane) operator.Producer) error {
	p := newProducer(e.lane)
	for {
		if taken, err := p.Take(); !taken || err != nil {
			return err
		}
		if err := p.Make(); err != nil {
			return err
		}
	}
}

type transactionInput struct {
	lane      operator.Lane
	next      func() (*column.Batch, error)
	batch     *column.Batch // nil at the end
	row       int           // the first not yet given
	commits   []int         // those not yet reached
	committed bool
	window    column.Batch
}

// load makes batch one with something left, unless the input has ended.
func (in *transactionInput) load() (err error) {
	if in.batch != nil && (in.row < in.batch.Rows || len(in.commits) > 0) {
		return nil
	}
	in.batch, err = in.next()
	if in.batch != nil {
		in.row, in.commits = 0, in.batch.Commits
	}
	return err
}

func (in *transactionInput) read() (*column.Batch, error) {
	if in.committed {
		return nil, nil
	}
	if err := in.load(); err != nil || in.batch == nil {
		return nil, err
	}
	start := in.row
	in.row = in.batch.Rows
	in.committed = len(in.commits) > 0
	if in.committed {
		in.row, in.commits = in.commits[0], in.commits[1:]
	}
	in.window.Window(in.batch, start, in.row, nil)
	return &in.window, nil
}

func (in *transactionInput) Cursor() func() (*column.Batch, error) { return in.read }

func (in *transactionInput) Drain(newStep func(operator.Lane) operator.Step) error {
	step := newStep(in.lane)
	for {
		b, err := in.read()
		if b == nil {
			return err
		}
		if err := step(b); err != nil {
			return err
		}
	}
}
