package database

import (
	"slices"
	"sync"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A database is what the nodes that name it share.
//
// One member at a time has the turn, and with it the transaction. A member gets it
// once all that precede it have finished. Under commit: transaction, a target also
// gets it when those of its team before it stand at a boundary; the last of the
// team to reach one commits, and the first has the turn again.
//
// All waits go through Env.Await, so that the engine queues the waiter's input.
type database struct {
	dialect             dialect.Dialect
	commitsTransactions bool
	// members and isWritten are fixed once all nodes are bound.
	members   []*member
	isWritten bool

	mu sync.Mutex
	// changed is closed and replaced whenever what mu guards changes.
	changed chan struct{}
	holder  *member
	// broken is set once the transaction must never be committed.
	broken bool

	transaction
}

func (db *database) update(change func()) {
	db.mu.Lock()
	defer db.mu.Unlock()
	change()
	close(db.changed)
	db.changed = make(chan struct{})
}

// takeTurn waits until m may use the transaction. A source has no team.
func (m *member) takeTurn(team []*member) error {
	db := m.db
	blocks := func(other *member) bool {
		return other.precedes(m) && !other.finished && (!other.atBoundary || !slices.Contains(team, other))
	}
	for {
		db.mu.Lock()
		broken, changed := db.broken, db.changed
		free := !broken && db.holder == nil && !m.atBoundary && !slices.ContainsFunc(db.members, blocks)
		if free {
			db.holder = m
		}
		db.mu.Unlock()
		if broken {
			return operator.ErrStopped
		}
		if free {
			return nil
		}
		if err := m.env.Await(changed); err != nil {
			return err
		}
	}
}

// passTurn gives up the turn of a target that has ended a transaction, or has
// finished. If the rest of its team waits at a boundary, it commits for them all.
// What a team writes after its last boundary is left for a later commit.
func (m *member) passTurn(team []*member, finished bool) error {
	db, due, complete := m.db, !finished, true
	db.mu.Lock()
	for _, other := range team {
		due = due || other.atBoundary
		complete = complete && (other == m || other.atBoundary || other.finished)
	}
	db.mu.Unlock()
	if due && complete {
		if err := m.env.Checkpoint(db); err != nil {
			return err
		}
	}
	db.update(func() {
		db.holder, m.finished, m.atBoundary = nil, finished, !finished
		for _, other := range team {
			other.atBoundary = other.atBoundary && !complete
		}
	})
	return nil
}

// leave is called when m will do no more, for whatever reason. Unless it leaves the
// transaction sound, the others stop.
func (m *member) leave(sound bool) {
	m.db.update(func() {
		m.finished = true
		m.db.broken = m.db.broken || !sound
		if m.db.holder == m {
			m.db.holder = nil
		}
	})
}
