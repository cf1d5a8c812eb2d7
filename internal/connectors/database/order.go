package database

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A stage is a kind of member. Those before the targets are in the order of their work.
type stage uint8

const (
	// apart is a source that waits for nothing, and reads on a connection of its own.
	apart stage = iota
	// scripted is a source with preSql or postSql, which run in the shared transaction.
	scripted
	writing
	// following is a source with after.
	following
)

// A member is a node that uses a database.
type member struct {
	db *database
	// dialect is the database as the node names it, perhaps for a user of its own.
	dialect dialect.Dialect
	name    string
	stage   stage
	listed  int
	follows []string
	// slot is a target's place in the mapping. For a source it is that of the last
	// target of this database that it follows, or else -1.
	slot int
	// table is what a target writes, with the columns that it would create.
	table   dialect.TableName
	columns []dialect.Column
	// postSQL is a source's, which runs after all targets.
	postSQL script
	// One of these is the node itself.
	asSource *source
	asTarget *target

	// The rest is set while running.
	env operator.Env
	// finished and atBoundary are guarded by db.mu.
	finished, atBoundary bool
	// written counts a target's rows since the last commit.
	written int64
	// committed is set once any commit has included the target.
	committed bool
}

// precedes reports whether other must wait for m. Sources that read apart or follow
// the same target do not wait for each other.
func (m *member) precedes(other *member) bool {
	if m.stage == other.stage && m.stage != following && m.stage != apart {
		return m.listed < other.listed
	}
	return cmp.Or(cmp.Compare(m.slot, other.slot), cmp.Compare(m.stage, other.stage)) < 0
}

// A registry lists the databases of one run.
type registry struct {
	databases []*database
	targets   []*member
	snapshots []*snapshot
}

func newMember(b *operator.Binder, d dialect.Dialect, s stage) *member {
	return &member{dialect: d, name: b.Name, stage: s, listed: b.Listed, follows: b.Follows, slot: -1}
}

// join adds a node to its database, and reports a wait that could never end.
func (m *member) join(b *operator.Binder, resources *operator.Resources, writes bool) {
	guardFiles(b, resources, m.dialect)
	r, d, s := operator.Shared[registry](resources), m.dialect, m.stage
	m.db = r.find(b, d)
	m.db.isWritten = m.db.isWritten || writes
	for _, target := range r.followed(m) {
		if target.db == m.db {
			m.slot = max(m.slot, target.slot)
		}
	}
	if s == writing {
		m.slot = m.listed
		r.targets = append(r.targets, m)
	}
	if i := slices.IndexFunc(m.db.members, func(other *member) bool { return other.stage != apart }); i >= 0 && s != apart {
		if other := m.db.members[i]; other.dialect.Login() != d.Login() {
			b.Errorf(b.At("connection"), "%s and %s share the transaction of %s, "+
				"but connect with different users or options; give both the same connection", other.name, m.name, d)
		}
	}
	m.db.members = append(m.db.members, m)
	if cycle := r.path(m, m, map[*member]bool{}); cycle != nil {
		b.Errorf(b.Node.Position, "this could never finish: %s waits for %s. "+
			"The targets of a database are applied in the order listed, and after the sources that do not wait for them; "+
			"list the targets in the order of their work, or change after", m.name, strings.Join(cycle, ", which waits for "))
	}
	m.checkRewriting(b)
}

func (r *registry) find(b *operator.Binder, d dialect.Dialect) *database {
	for _, db := range r.databases {
		if db.dialect.Is(d) {
			return db
		}
	}
	db := &database{dialect: d, commitsTransactions: b.CommitsTransactions, changed: make(chan struct{})}
	r.databases = append(r.databases, db)
	return db
}

// followed returns the database targets that m's rows wait for.
func (r *registry) followed(m *member) (targets []*member) {
	for _, name := range m.follows {
		if i := slices.IndexFunc(r.targets, func(target *member) bool { return target.name == name }); i >= 0 {
			targets = append(targets, r.targets[i])
		}
	}
	return targets
}

// path names a chain of waits that leads from one member to another, or is nil.
func (r *registry) path(from, to *member, seen map[*member]bool) []string {
	awaited := r.followed(from)
	for _, other := range from.db.members {
		if other.precedes(from) {
			awaited = append(awaited, other)
		}
	}
	for _, next := range awaited {
		if next == to {
			return []string{to.name}
		}
		if !seen[next] {
			seen[next] = true
			if rest := r.path(next, to, seen); rest != nil {
				return append([]string{next.name}, rest...)
			}
		}
	}
	return nil
}

// isAwaited reports, once all are bound, whether another member may wait for m.
func (m *member) isAwaited() bool {
	return m.db.isWritten && len(m.db.members) > 1
}

// team returns, once all are bound, the targets that take turns with target m and
// commit together with it, in their order. A target starts a new team if a source
// reads just before it, or if its rows may have to wait for something that those of
// the team's first do not.
func (m *member) team() []*member {
	targets := slices.DeleteFunc(slices.Clone(m.db.members), func(other *member) bool { return other.stage != writing })
	slices.SortFunc(targets, func(a, b *member) int { return a.listed - b.listed })
	var team []*member
	for _, target := range targets {
		if len(team) > 0 && !m.db.mayJoin(team, target) {
			if slices.Contains(team, m) {
				break
			}
			team = nil
		}
		team = append(team, target)
	}
	return team
}

func (db *database) mayJoin(team []*member, target *member) bool {
	last := team[len(team)-1]
	return !slices.ContainsFunc(db.members, func(m *member) bool { return m.stage == following && m.slot == last.slot }) &&
		!slices.ContainsFunc(target.follows, func(name string) bool { return !slices.Contains(team[0].follows, name) })
}

// checkRewriting has a database commit only at the end if a target empties a table that a source
// reads first. After a failure between two commits, the rows not yet loaded would be nowhere.
func (m *member) checkRewriting(b *operator.Binder) {
	for _, other := range m.db.members {
		for _, pair := range [][2]*member{{m, other}, {other, m}} {
			s, t := pair[0].asSource, pair[1].asTarget
			if m.db.commitsTransactions && s != nil && t != nil && s.precedes(t.member) && t.empties(s) {
				m.db.commitsTransactions = false
				b.Warnf(b.Node.Position, `%s commits only at the end, since %s empties %s, which %s reads; `+
					`to commit at each boundary, load another table`, m.db.dialect, t.name, t.table, s.name)
			}
		}
	}
}

// empties reports whether the target removes the rows of a table that a source reads. It goes by names.
func (t *target) empties(s *source) bool {
	isOtherSchema := s.table.Schema != "" && t.table.Schema != "" && !strings.EqualFold(s.table.Schema, t.table.Schema)
	isRead := strings.EqualFold(s.table.Table, t.table.Table) && !isOtherSchema ||
		t.dialect.Code(s.query.SQL).Mentions(t.table.Table)
	return isRead && (t.truncate || slices.ContainsFunc(t.preSQL.statements, func(one dialect.Statement) bool {
		code := t.dialect.Code(one.SQL)
		return code.Begins("delete", "truncate", "drop table") && code.Mentions(t.table.Table)
	}))
}
