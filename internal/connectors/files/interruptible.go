package files

import (
	"context"
	"fmt"
	"io"
)

// unlessDone returns the result of a call that may block for ever, such as one on
// a pipe, or gives it up when ctx is done.
func unlessDone[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	finished := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil { // The stream may be a caller's own.
				finished <- outcome{err: fmt.Errorf("the stream panicked: %v", cause)}
			}
		}()
		value, err := call()
		finished <- outcome{value, err}
	}()
	select {
	case o := <-finished:
		return o.value, o.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// interruptible reads or writes a stream until ctx is done. A call that is given
// up may still use its buffer, so that is one of its own.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
	writer io.Writer
	buffer []byte
}

func (s *interruptible) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.buffer == nil {
		s.buffer = make([]byte, 256<<10)
	}
	n, err := unlessDone(s.ctx, func() (int, error) { return s.reader.Read(s.buffer[:min(len(p), len(s.buffer))]) })
	return copy(p, s.buffer[:n]), err
}

func (s *interruptible) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	s.buffer = append(s.buffer[:0], p...)
	return unlessDone(s.ctx, func() (int, error) { return s.writer.Write(s.buffer) })
}

// cancellable reads a file, which never blocks for long, until ctx is done.
type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}
