package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// Phase is a stretch of a node's life. Its name is one of sessionlog's.
type Phase struct {
	Name       string
	Start, End time.Time
}

// A moment is when something first happened.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) mark(t time.Time) {
	if m.at.Load() == nil {
		m.at.CompareAndSwap(nil, new(t))
	}
}

func (m *moment) markNow() {
	if m.at.Load() == nil {
		m.mark(time.Now())
	}
}

// The milestones of a node's life, which index its moments.
const (
	started = iota
	firstIn
	spilled
	lastIn
	firstOut
	ended
	committing
	milestones
)

// phases divides the life of a node by its moments. Over several partitions, each
// phase begins when the first of them reaches it.
func phases(parts []*node) (all []Phase) {
	var end time.Time
	for _, n := range parts {
		if t := n.moments[ended].at.Load(); t != nil && t.After(end) {
			end = *t
		}
	}
	// A moment that never came is taken to be the end.
	first := func(milestone int) time.Time {
		at := end
		for _, n := range parts {
			if t := n.moments[milestone].at.Load(); t != nil && t.Before(at) {
				at = *t
			}
		}
		return at
	}
	add := func(name string, start time.Time, ends ...time.Time) {
		if end := slices.MinFunc(ends, time.Time.Compare); end.After(start) {
			all = append(all, Phase{name, start, end})
		}
	}
	switch n := parts[0]; {
	case n.Role == operator.Source:
		add(sessionlog.Reading, first(started), end)
	case n.Role == operator.Target:
		add(sessionlog.Writing, first(firstIn), end)
		if start := n.moments[committing].at.Load(); start != nil {
			add(sessionlog.Committing, *start, n.committedAt)
		}
	case n.CacheBytes == 0:
		add(sessionlog.Emitting, first(firstIn), end)
	default:
		add(sessionlog.Filling, first(firstIn), first(spilled), first(lastIn), first(firstOut))
		add(sessionlog.Spilling, first(spilled), first(lastIn), first(firstOut))
		add(sessionlog.Merging, first(lastIn), first(firstOut))
		add(sessionlog.Emitting, first(firstOut), end)
	}
	return all
}
