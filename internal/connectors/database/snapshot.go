package database

import (
	"context"
	"slices"
	"sync"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A snapshot is the one moment at which the plain sources of a database see it.
// The first of them to run opens the connections of all.
type snapshot struct {
	sharing dialect.Sharing
	// sources is fixed once all nodes are bound.
	sources []*source

	opening sync.Once
	// failure is why the connections could not be opened.
	failure  error
	readings map[*source]*reading
}

// A reading is a connection, and what its sources need to share it.
type reading struct {
	conn dialect.Connection
	// inUse is held for each use of conn, and guards the rest.
	inUse sync.Mutex
	// users counts the sources that have not finished.
	users int
	// spoilt is set once a source has failed while it had the connection to itself.
	spoilt bool
}

// joinSnapshot adds a plain source to the snapshot of its database.
func (r *registry) joinSnapshot(s *source) *snapshot {
	sharing := s.dialect.Sharing()
	i := slices.IndexFunc(r.snapshots, func(other *snapshot) bool {
		first := other.sources[0]
		return first.db == s.db && (sharing == dialect.ByCloning || first.dialect.Login() == s.dialect.Login())
	})
	if i < 0 {
		i = len(r.snapshots)
		r.snapshots = append(r.snapshots, &snapshot{sharing: sharing})
	}
	joined := r.snapshots[i]
	joined.sources = append(joined.sources, s)
	return joined
}

// isShared reports, once all are bound, whether there are several sources. One query needs no snapshot.
func (sn *snapshot) isShared() bool { return sn != nil && len(sn.sources) > 1 }

func (sn *snapshot) takesTurns() bool { return sn.isShared() && sn.sharing == dialect.ByTurns }

// read reads the rows of one source.
func (sn *snapshot) read(env operator.Env, s *source) (err error) {
	defer close(s.hasRead)
	if sn.takesTurns() {
		if err := sn.awaitTurn(env, s); err != nil {
			return err
		}
	}
	sn.opening.Do(func() { sn.failure = sn.open(env.Context()) })
	if sn.failure != nil {
		return sn.failure
	}
	r := sn.readings[s]
	defer r.leave()
	if r.spoilt {
		return operator.ErrStopped
	}
	err = s.read(env, r.conn, &r.inUse)
	if sn.takesTurns() {
		r.spoilt = err != nil
	}
	return err
}

// awaitTurn waits for the sources that are listed before s.
func (sn *snapshot) awaitTurn(env operator.Env, s *source) error {
	for _, other := range sn.sources {
		if other.listed >= s.listed {
			continue
		}
		if err := env.Await(other.hasRead); err != nil {
			return err
		}
	}
	return nil
}

func (sn *snapshot) open(ctx context.Context) error {
	conn, err := sn.sources[0].dialect.Open(ctx, dialect.ReadOnly)
	if err != nil {
		return err
	}
	if sn.sharing == dialect.ByCloning {
		return sn.openClones(ctx, conn.(dialect.Cloner))
	}
	if err := conn.Freeze(ctx); err != nil {
		_ = conn.Close() // It has nothing to lose.
		return err
	}
	shared := &reading{conn: conn, users: len(sn.sources)}
	sn.readings = map[*source]*reading{}
	for _, s := range sn.sources {
		sn.readings[s] = shared
	}
	return nil
}

// openClones gives each source a connection of its own.
func (sn *snapshot) openClones(ctx context.Context, first dialect.Cloner) error {
	// This waits for those who are replacing a table, since an earlier snapshot could not read it.
	for _, s := range sn.sources {
		_, _ = s.describe(ctx, first) // The source reports its own faults.
	}
	sn.readings = map[*source]*reading{sn.sources[0]: {conn: first, users: 1}}
	err := first.Freeze(ctx)
	for _, s := range sn.sources[1:] {
		if err != nil {
			break
		}
		var clone dialect.Connection
		if clone, err = first.Clone(ctx, s.dialect); err == nil {
			sn.readings[s] = &reading{conn: clone, users: 1}
		} else {
			err = &operator.NodeError{Node: s.name, Err: err}
		}
	}
	if err != nil {
		for _, r := range sn.readings {
			r.leave()
		}
	}
	return err
}

// leave closes the connection behind its last source.
func (r *reading) leave() {
	r.inUse.Lock()
	defer r.inUse.Unlock()
	r.users--
	if r.users == 0 {
		_ = r.conn.Close() // It has nothing to lose.
	}
}
