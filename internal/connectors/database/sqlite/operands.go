package sqlite

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/sql"
)

// A meaning is what an operand stands for, where SQLite would not compare it as that.
type meaning uint8

// Where operands meet, the last of these decides.
const (
	plain meaning = iota
	// number comes from a parameter.
	number
	// decimalText is a number that is held as text.
	decimalText
	// moment comes from a parameter.
	moment
)

// A tableColumn is what a column's declaration says of its values.
type tableColumn struct {
	affinity  affinity
	isDecimal bool
	scale     int
}

func (s *sqlite) describeColumn(declared string) tableColumn {
	t, _ := s.FieldType(declared)
	held := affinityOf(declared)
	if held == textAffinity && t.Kind == column.Decimal {
		return tableColumn{affinity: held, isDecimal: true, scale: t.Scale}
	}
	return tableColumn{affinity: held}
}

func (c tableColumn) isNumeric() bool { return c.affinity >= realAffinity }

// A scope holds the names of a statement, in lower case. It goes by name alone, whatever the subquery.
type scope struct {
	// columns has each under "table.column", "alias.column" and ".column". Where several that differ
	// share a name, it has the zero value, unless all hold numbers.
	columns map[string]tableColumn
	// results has the names that the statement gives to what it computes.
	results map[string]meaning
	// given describes the results of the outermost query, whose first part is start.
	given []tableColumn
	start *part
}

// scopeOf describes the tables and views that a statement names.
func (c *connection) scopeOf(ctx context.Context, tokens []*token) (*scope, error) {
	s := &scope{columns: map[string]tableColumn{".rowid": {affinity: numericAffinity}}, results: map[string]meaning{}}
	tables, err := c.texts(ctx, "SELECT name FROM pragma_table_list")
	for _, table := range tables {
		qualifiers := qualifiersOf(strings.ToLower(table[0]), tokens)
		if qualifiers == nil {
			continue
		}
		columns, err := c.texts(ctx, "SELECT name, type FROM pragma_table_xinfo(?)", table[0])
		// A faulty view matters only to a statement that reads it.
		if err != nil && resultCode(err) != codeError {
			return nil, err
		}
		for _, one := range columns {
			described := c.describeColumn(one[1])
			for _, qualifier := range qualifiers {
				s.addColumn(qualifier+"."+strings.ToLower(one[0]), described)
			}
		}
	}
	return s, err
}

// qualifiersOf returns all that may stand before the columns of a table, or nil if it is not named.
func qualifiersOf(table string, tokens []*token) (qualifiers []string) {
	for i, t := range tokens {
		if !t.isName() || t.text != table {
			continue
		}
		qualifiers = append(qualifiers, "", table)
		rest := outliner{rest: tokens[i+1:]}
		if rest.peek().is("as") {
			rest.take()
		}
		if rest.peek().isName() {
			qualifiers = append(qualifiers, rest.peek().text)
		}
	}
	return qualifiers
}

func (s *scope) addColumn(name string, c tableColumn) {
	other, isTaken := s.columns[name]
	switch {
	case !isTaken, other == c, other.isNumeric() && c.isNumeric():
	case (other.isDecimal || other.isNumeric()) && (c.isDecimal || c.isNumeric()):
		c = tableColumn{isDecimal: true}
	default:
		c = tableColumn{}
	}
	s.columns[name] = c
}

// columnOf returns the column that an operand is, if it is one of a table.
func (s *scope) columnOf(p *part) (c tableColumn, found bool) {
	if !p.isName() {
		return c, false
	}
	t := p.only()
	c, found = s.columns[t.table+"."+t.text]
	if found {
		return c, true
	}
	if s.results[t.text] != plain {
		return c, false
	}
	c, found = s.columns["."+t.text]
	return c, found
}

func (s *scope) isTextColumn(p *part) bool {
	c, _ := s.columnOf(p)
	return c.affinity == textAffinity
}

func (p *part) isBoundNumber() bool { return p.only().token != nil && p.only().raw == boundNumber }

func (p *part) isName() bool { return p.only().isName() && p.only().inner == nil }

// isComputed reports whether an operand is the result of arithmetic, and so a number or NULL.
func (p *part) isComputed() bool {
	if t := p.only(); t.inner != nil {
		return t.is("abs", "round", "sum", "total", "avg", "count", "length", "julianday", "unixepoch")
	}
	return p != nil && p.operators != nil && !p.has("||", "->", "->>", "collate")
}

func (p *part) has(operators ...string) bool {
	isWanted := func(one string) bool { return slices.Contains(operators, one) }
	return p != nil && slices.ContainsFunc(p.operators, isWanted)
}

// isNumeric reports whether SQLite holds an operand's numbers as numbers.
func (s *scope) isNumeric(p *part) bool {
	t := p.only()
	if c, found := s.columnOf(p); found {
		return c.isNumeric()
	}
	if branches := t.branches(); branches != nil {
		return !slices.ContainsFunc(branches, func(branch *part) bool { return !s.isNumeric(branch) })
	}
	return p.isComputed() || t.is("null") || p.isBoundNumber() || t.token != nil && t.kind == sql.Number
}

// branches returns the operands among which a term chooses its value, or nil.
func (t term) branches() (branches []*part) {
	switch {
	case t.inner == nil:
	case t.is("(") && t.inner.isQuery():
		for _, row := range t.inner.rows() {
			branches = append(branches, row[0])
		}
	case t.is("(", "coalesce", "ifnull", "min", "max"):
		return t.inner.values()
	case t.is("nullif", "lag", "lead", "first_value", "last_value", "nth_value"):
		return t.inner.values()[:1]
	case t.is("iif", "if"):
		return t.inner.values()[1:]
	case t.is("case"):
		for i, p := range t.inner {
			if p.joint.is("then", "else") && (i+2 == len(t.inner) || t.inner.jointAt(i+2).is("when", "else")) {
				branches = append(branches, t.inner.operandAt(i+1))
			}
		}
	}
	return branches
}

var boundMeanings = map[string]meaning{boundNumber: number, boundDecimal: decimalText, boundTime: moment}

// meaningOf returns the meaning that decides among some operands, of which any may be nil.
func (s *scope) meaningOf(operands ...*part) (m meaning) {
	for _, p := range operands {
		if p == nil || p.has("collate") {
			continue
		}
		for _, t := range p.terms {
			switch inner := s.termMeaning(t); {
			case p.operators == nil, inner == moment && !p.isComputed():
				m = max(m, inner)
			case p.isComputed() && (inner == number || t.raw == boundDecimal):
				m = max(m, number)
			}
		}
	}
	return m
}

func (s *scope) termMeaning(t term) meaning {
	if branches := t.branches(); branches != nil {
		return s.meaningOf(branches...)
	}
	switch {
	case t.inner != nil && t.is("date", "datetime", "strftime") && s.meaningOf(t.inner.values()...) == moment:
		return moment
	case t.inner != nil && t.is("abs", "round") && s.meaningOf(t.inner.values()[0]) == number:
		return number
	case t.inner != nil:
		return plain
	case !t.isName():
		return boundMeanings[t.raw]
	}
	c, isColumn := s.columnOf(&part{terms: []term{t}})
	switch {
	case c.isDecimal:
		return decimalText
	// A text that only shares its name with a number must not be compared as one.
	case isColumn && (s.results[t.text] != moment || t.table != "") && !c.isNumeric():
		return plain
	case isColumn && t.table != "":
		return plain
	}
	return s.results[t.text]
}

// learn gives a name the meaning of a value, and reports whether that is news.
// A DECIMAL TEXT column that is only renamed stays a column.
func (s *scope) learn(name string, value *part) bool {
	c, _ := s.columnOf(value)
	if known, isTaken := s.columns["."+name]; c.isDecimal && (!isTaken || known == c) {
		s.columns["."+name] = c
		return !isTaken
	}
	m := s.meaningOf(value)
	if m <= s.results[name] {
		return false
	}
	s.results[name] = m
	return true
}

// learnResults records the meanings of aliases, and of the columns of WITH and VALUES.
// It reports whether it has learnt any.
func (s *scope) learnResults(o outline) (learnt bool) {
	learn := func(name string, value *part) { learnt = s.learn(name, value) || learnt }
	for i, p := range o {
		for _, t := range p.terms {
			learnt = s.learnResults(t.inner) || learnt
		}
		if p.joint.is("select") {
			for _, item := range o[i+1:].list() {
				if value, alias := item.value(); alias != nil {
					learn(alias.text, value)
				}
			}
		}
		for _, row := range o.definitionAt(i).rows() {
			learn(p.only().text, row[0]) // The table may stand after IN.
			for place, name := range p.only().inner.values() {
				if place < len(row) && name.isName() {
					learn(name.only().text, row[place])
				}
			}
		}
	}
	if o.jointAt(0).is("values") {
		for _, row := range o.rows() {
			for place, value := range row {
				learn("column"+strconv.Itoa(place+1), value)
			}
		}
	}
	return learnt
}

// definitionAt returns the query of the table of a WITH that is named at a place, or nil.
func (o outline) definitionAt(i int) outline {
	if !o[i].only().isName() || !o.jointAt(i+1).is("as") {
		return nil
	}
	for i += 2; o.jointAt(i).is("not", "materialized"); {
		i++
	}
	return o.operandAt(i).brackets()
}
