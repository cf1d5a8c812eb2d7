package database

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/sql"
)

// prepareEarly checks that the tables of some later targets can be emptied now without changing any result.
// A preSql that reads its own table runs now too, where that changes none either. Any other reader is an error.
func (f *family) prepareEarly(children []*target) error {
	if len(children) == 0 {
		return nil
	}
	indirect, err := f.conn.ViewsAndRoutines(f.env.Context())
	if err != nil {
		return err
	}
	children = slices.SortedFunc(slices.Values(children), func(a, b *target) int { return a.listed - b.listed })
	for _, child := range children {
		between := f.membersBefore(child)
		for _, m := range between {
			if f.mayRead(m, child, indirect) {
				return f.earlyReadError(child, m.name)
			}
		}
		if !f.scriptMayRead(child.preSQL, child.table, indirect) {
			continue
		}
		if !f.commutes(child.preSQL, between, indirect) {
			return f.earlyReadError(child, "the preSql of "+child.name)
		}
		if err := child.preSQL.run(f.env.Context(), f.conn); err != nil {
			return fmt.Errorf("%s: %w", child.name, err)
		}
		child.preSQL = script{}
	}
	return nil
}

func (f *family) earlyReadError(child *target, reader string) error {
	return fmt.Errorf("table %s refers to %s, so it must be emptied first, but %s may read its old rows after that; "+
		"do that work in the preSql of %s, or end that preSql with DELETE FROM %[1]s",
		child.table, f.table, reader, f.name)
}

// membersBefore lists this target, and all that work between it and a later one.
func (f *family) membersBefore(later *target) []*member {
	between := []*member{f.member}
	for _, m := range f.db.members {
		if f.precedes(m) && m.precedes(later.member) {
			between = append(between, m)
		}
	}
	return between
}

// pendingSQL returns the SQL that a member has yet to run at its turn.
func (f *family) pendingSQL(m *member) script {
	switch {
	case m == f.member:
		return f.postSQL
	case m.asTarget != nil:
		return script{statements: slices.Concat(m.asTarget.preSQL.statements, m.asTarget.postSQL.statements)}
	}
	query := m.asSource.query
	if query.SQL == "" {
		query.SQL = "SELECT * FROM " + f.dialect.Quote(m.asSource.table.Table)
	}
	return script{statements: append(slices.Clone(m.asSource.preSQL.statements), query)}
}

// mayRead reports whether a member's work may depend on the rows in the table of child.
func (f *family) mayRead(m *member, child *target, indirect []string) bool {
	if t := m.asTarget; t != nil && f.tables[t] == f.tables[child] && t.flag >= 0 {
		return true
	}
	return f.scriptMayRead(f.pendingSQL(m), child.table, indirect)
}

// commutes reports whether a script does the same before the work of some members as after it.
func (f *family) commutes(s script, members []*member, indirect []string) bool {
	return !f.mentions(s, indirect...) && !slices.ContainsFunc(members, func(m *member) bool {
		return !f.pendingSQL(m).isEmpty() || f.mentions(s, m.table.Table)
	})
}

// scriptMayRead reports whether a script may use the rows of a table. It goes by names, and errs towards yes.
func (f *family) scriptMayRead(s script, table dialect.TableName, indirect []string) bool {
	return slices.ContainsFunc(s.statements, func(one dialect.Statement) bool {
		code := f.dialect.Code(one.SQL)
		return code.Mentions(indirect...) || code.Mentions(table.Table) && mayTakeRows(code)
	})
}

// mayTakeRows is false of a statement that surely takes rows from no table.
func mayTakeRows(code sql.Tokens) bool {
	return !code.Begins("create", "drop", "alter", "analyze", "pragma", "set", "insert", "delete", "truncate", "lock") ||
		code.Mentions("select", "using", "join", "rename") || code.Index("as table") >= 0 ||
		code.Begins("insert") && code.Mentions("table")
}

func (f *family) mentions(s script, names ...string) bool {
	return slices.ContainsFunc(s.statements, func(one dialect.Statement) bool {
		return f.dialect.Code(one.SQL).Mentions(names...)
	})
}
