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

type moments struct {
	started, firstIn, spilled, lastIn, firstOut, ended, publishing moment
	published                                                      time.Time
}

// phases divides the life of a node by its moments. Over several partitions, each
// phase begins when the first of them reaches it.
func phases(parts []*node) (all []Phase) {
	var ended time.Time
	for _, n := range parts {
		if t := n.moments.ended.at.Load(); t != nil && t.After(ended) {
			ended = *t
		}
	}
	// A moment that never came is taken to be the end.
	first := func(of func(*moments) *moment) time.Time {
		at := ended
		for _, n := range parts {
			if t := of(&n.moments).at.Load(); t != nil && t.Before(at) {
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
	firstIn := first(func(m *moments) *moment { return &m.firstIn })
	switch n := parts[0]; {
	case n.Role == operator.Source:
		add(sessionlog.Reading, first(func(m *moments) *moment { return &m.started }), ended)
	case n.Role == operator.Target:
		add(sessionlog.Writing, firstIn, ended)
		if start := n.moments.publishing.at.Load(); start != nil {
			add(sessionlog.Committing, *start, n.moments.published)
		}
	case n.CacheBytes == 0:
		add(sessionlog.Emitting, firstIn, ended)
	default:
		spilled := first(func(m *moments) *moment { return &m.spilled })
		lastIn := first(func(m *moments) *moment { return &m.lastIn })
		firstOut := first(func(m *moments) *moment { return &m.firstOut })
		add(sessionlog.Filling, firstIn, spilled, lastIn, firstOut)
		add(sessionlog.Spilling, spilled, lastIn, firstOut)
		add(sessionlog.Merging, lastIn, firstOut)
		add(sessionlog.Emitting, firstOut, ended)
	}
	return all
}
