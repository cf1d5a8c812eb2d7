package database

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// prepareEarly sees to it that nothing can tell when the tables of some later targets are emptied now.
// A preSql that reads its own table runs now too, if nothing could tell that. Any other reader is an error.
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
		if !child.preSQL.mayRead(child.table, indirect) {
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
		query.SQL = "SELECT * FROM " + m.asSource.table.Table
	}
	return script{statements: append(slices.Clone(m.asSource.preSQL.statements), query)}
}

// mayRead reports whether a member's work may depend on the rows in the table of child.
func (f *family) mayRead(m *member, child *target, indirect []string) bool {
	if t := m.asTarget; t != nil && f.tables[t] == f.tables[child] && t.flag >= 0 {
		return true
	}
	return f.pendingSQL(m).mayRead(child.table, indirect)
}

// commutes reports whether a script does the same before the work of some members as after it.
func (f *family) commutes(s script, members []*member, indirect []string) bool {
	return !s.names(indirect...) && !slices.ContainsFunc(members, func(m *member) bool {
		return !f.pendingSQL(m).isEmpty() || s.names(m.table.Table)
	})
}

var (
	// A statement that begins as rowless does takes rows from no table, unless it has a word of rowful.
	rowless = regexp.MustCompile(`(?i)^(create|drop|alter|analyze|pragma|set|insert|delete|truncate|lock)\b`)
	rowful  = regexp.MustCompile(`(?i)\b(select|using|join|rename)\b|\bas\s+table\b|^insert\b.*\btable\b`)
)

// mayRead reports whether a script may use the rows of a table. It goes by names, and errs towards yes.
func (s script) mayRead(table dialect.TableName, indirect []string) bool {
	return slices.ContainsFunc(s.statements, func(one dialect.Statement) bool {
		isRowless := rowless.MatchString(one.SQL) && !rowful.MatchString(one.SQL)
		return hasName(one.SQL, indirect...) || hasName(one.SQL, table.Table) && !isRowless
	})
}

func (s script) names(names ...string) bool {
	return slices.ContainsFunc(s.statements, func(one dialect.Statement) bool { return hasName(one.SQL, names...) })
}

// hasName reports whether any of the names stands in SQL as a whole word, in any letter case.
func hasName(sql string, names ...string) bool {
	sql = " " + strings.ToLower(sql) + " "
	for _, name := range names {
		pieces := strings.Split(sql, strings.ToLower(name))
		for i := 1; i < len(pieces) && name != ""; i++ {
			before, after := pieces[i-1], pieces[i]
			if before == "" || after == "" {
				continue
			}
			if !dialect.IsWordByte(before[len(before)-1]) && !dialect.IsWordByte(after[0]) {
				return true
			}
		}
	}
	return false
}
