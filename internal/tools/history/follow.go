package history

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/riffle/riffle/internal/sessionlog"
)

// followInterval is how often a live log is looked at.
const followInterval = 100 * time.Millisecond

// Follow reads a log to its end, and on for as long as its run lives or until
// ctx is done. It calls caughtUp before each wait.
func Follow(ctx context.Context, file *os.File, caughtUp func() error, visit func(*sessionlog.Line) error) error {
	f := &follower{ctx: ctx, file: file, caughtUp: caughtUp}
	return sessionlog.Read(f, nil, func(line *sessionlog.Line) error {
		switch line.Event {
		case sessionlog.SessionStart.Name:
			_ = line.Decode(&f.process) // Without it, the run counts as dead.
		case sessionlog.SessionEnd.Name:
			f.hasEnded = true
		}
		return visit(line)
	})
}

type follower struct {
	ctx      context.Context
	file     *os.File
	caughtUp func() error
	process  struct {
		PID int `json:"pid"`
	}
	hasEnded bool
	// waits counts the waits for the first line, which gives the process to check on.
	waits int
}

func (f *follower) Read(p []byte) (int, error) {
	for isLive := true; ; {
		if n, err := f.file.Read(p); n > 0 || !errors.Is(err, io.EOF) || !isLive || f.hasEnded {
			return n, cmp.Or(err, context.Cause(f.ctx))
		}
		if err := f.caughtUp(); err != nil {
			return 0, err
		}
		select {
		case <-f.ctx.Done():
			return 0, context.Cause(f.ctx)
		case <-time.After(followInterval):
		}
		if f.process.PID == 0 {
			f.waits++
			isLive = f.waits < 10
		} else {
			isLive = sessionlog.IsLive(f.file, f.process.PID)
		}
	}
}
