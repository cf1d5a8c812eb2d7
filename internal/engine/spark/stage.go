package spark

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/resolve"
)

// A stageRun is the stages.Ends of one stage.
type stageRun struct {
	job   job
	stage int
	// folder is the attempt's own. It and shuffle are unset for the last stage, which has no use for them.
	folder  string
	shuffle *shuffle
}

// plan returns a plan that must be closed, even with an error.
func (s *stageRun) plan(ctx context.Context, machine host.Environment, stdout io.Writer) (*plan.Plan, error) {
	p := s.job.Settled.Plan(ctx, s.stage, s, resolve.Options{Declarations: catalog.All(), Host: machine}, stdout)
	if findings := p.MaskedFindings(); findings.HasErrors() {
		return p, findings
	}
	return p, p.Failure
}

func (s *stageRun) ReadShuffled(env operator.Env, numbers []int) error {
	return s.shuffle.read(env, column.Pick(s.job.Settled.Cut.Crossings, numbers))
}

func (s *stageRun) Write(env operator.Env, number, part int, schema column.Schema) error {
	if s.job.Settled.Cut.Crossings[number].IsWhole {
		return writeWhole(env, filepath.Join(s.folder, wholeName(number, part)), schema)
	}
	return s.shuffle.write(env, s.job.Settled.Cut.Crossings, number, schema)
}

// A stream that is read whole is a file from each task that gave it. The file is
// batches as rowops.Packer packs them, each written by spill.WriteFrame, and then an empty one.
func wholeName(crossing, part int) string { return fmt.Sprintf("rows-%d-%d", crossing, part) }

func writeWhole(env operator.Env, path string, schema column.Schema) error {
	file, err := os.Create(path)
	if err != nil {
		return cannotShare(err)
	}
	buffer := bufio.NewWriter(file)
	write := func(message []byte) error { return cannotShare(spill.WriteFrame(buffer, message)) }
	err = env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		packer := rowops.NewPacker(schema)
		return func(b *column.Batch) error {
			message := packer.Pack(b)
			return lane.InOrder(func() error { return write(message) })
		}
	})
	_ = write(nil) // The buffer keeps its error.
	flushErr := buffer.Flush()
	closeErr := file.Close()
	return cmp.Or(err, cannotShare(flushErr), cannotShare(closeErr))
}

func cannotShare(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rows cannot pass through the job's folder: %w; "+
		"check the shared storage under RIFFLE_HOME, and its free space", err)
}

// A wholeReader reads the files of one stream in turn.
type wholeReader struct {
	paths  []string
	file   *os.File
	buffer bufio.Reader
}

func (s *stageRun) ReadWhole(env operator.Env, number, part int) error {
	x := s.job.Settled.Cut.Crossings[number]
	reports, err := s.job.reports(s.job.stepOf(x.From))
	if err != nil {
		return cannotShare(err)
	}
	r := &wholeReader{}
	for _, from := range reports {
		r.paths = append(r.paths, filepath.Join(s.job.Folder, from.Attempt, wholeName(number, part)))
	}
	defer r.close()
	return env.Produce(func(lane operator.Lane) operator.Producer {
		unpacker := rowops.NewUnpacker(x.Stream.Schema)
		var message []byte
		return operator.Producer{
			Take: func() (_ bool, err error) {
				message, err = r.next(message)
				return len(message) > 0, cannotShare(err)
			},
			Make: func() error { return lane.Emit(unpacker.Unpack(message)) },
		}
	})
}

// next returns the next batch in old's memory, or none at the end.
func (r *wholeReader) next(old []byte) (_ []byte, err error) {
	for ; len(r.paths) > 0; r.paths = r.paths[1:] {
		if r.file == nil {
			if r.file, err = os.Open(r.paths[0]); err != nil {
				return nil, err
			}
			r.buffer.Reset(r.file)
		}
		message, err := spill.ReadFrame(&r.buffer, old)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s is damaged", r.paths[0]), err)
		}
		if len(message) > 0 {
			return message, nil
		}
		if _, err := r.buffer.Peek(1); !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s is damaged", r.paths[0])
		}
		r.close()
	}
	return nil, nil
}

func (r *wholeReader) close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
		r.file = nil
	}
}
