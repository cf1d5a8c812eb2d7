package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/sql"
)

// handlesRows is false of a statement whose expressions stay in the database, where other programs
// would lack the collations.
func handlesRows(code sql.Tokens) bool {
	if creates("table", code) {
		return code.Get(code.Index("as", "(")).Is("as")
	}
	return code.Skip("(").Begins("select", "with", "values", "insert", "replace", "update", "delete")
}

// byValue rewrites a statement so that bound numbers and times, and DECIMAL TEXT columns, compare by value.
//
// SQLite takes the collation and the affinity of a comparison only from what stands right beside it, and
// for IN only from the left. So each comparison that such a value reaches is given its own.
// given lists the columns of a query, if they are known.
func (c *connection) byValue(
	ctx context.Context, s dialect.Statement, given []dialect.Column,
) (dialect.Statement, error) {
	if s.Reused || !handlesRows(c.Code(s.SQL)) {
		return s, nil
	}
	// A fault is best reported in the user's own words.
	if err := c.check(ctx, s.SQL); err != nil {
		return s, err
	}
	tokens := tokenize(s.SQL)
	names, err := c.scopeOf(ctx, tokens)
	if err != nil {
		return s, err
	}
	statement := (&outliner{rest: tokens}).until("")
	names.start = statement[0]
	for _, result := range given {
		names.given = append(names.given, c.describeColumn(result.Declared))
	}
	for learning := true; learning; {
		learning = names.learnResults(statement)
	}
	names.rewrite(statement)
	if !slices.ContainsFunc(tokens, func(t *token) bool { return t.before != "" }) {
		return s, nil
	}
	rewritten := spell(tokens)
	if err := c.check(ctx, rewritten); err != nil {
		return s, fmt.Errorf("the statement's decimals or parameters cannot be compared by value (%w); "+
			"put each side of its comparisons in brackets", err)
	}
	return dialect.Statement{SQL: rewritten, Args: s.Args}, nil
}

// rewrite works from the inside out.
func (s *scope) rewrite(o outline) {
	for _, p := range o {
		for _, t := range p.terms {
			s.rewrite(t.inner)
			s.rewriteTerm(t)
		}
	}
	var clause *token
	for i, p := range o {
		startsItem := o.jointAt(i-1).is(",", "set", "by")
		switch {
		case p.joint.is("by"), p.joint.is(clauses...) && !o.jointAt(i-1).is("distinct"):
			clause = p.joint
		case p.joint != nil, clause.is("set") && startsItem:
		case clause.is("by") && startsItem && !o.jointAt(i+1).is(comparisons...):
			s.rewriteOrder(o, p)
		default:
			s.rewriteComparison(p, o[i+1:])
		}
	}
}

var comparisons = []string{"=", "==", "<>", "!=", "<", "<=", ">", ">=", "is", "not", "in", "between"}

// rewriteComparison handles the one that follows an operand, if any does.
func (s *scope) rewriteComparison(left *part, rest outline) {
	if rest.jointAt(0).is("not") {
		rest = rest[1:]
	}
	joint := rest.jointAt(0)
	if !joint.is(comparisons...) {
		return
	}
	next := 1
	for joint.is("is") && rest.jointAt(next).is("not", "distinct", "from") {
		next++
	}
	right := rest.operandAt(next)
	switch {
	case right == nil, right.only().is("null", "true", "false"):
	case joint.is("in"):
		s.rewriteIn(left, right)
	case joint.is("between"):
		s.compareRows(pairwise, columnsOf(left), columnsOf(right), columnsOf(rest.operandAt(next+2)))
	case joint.is("=", "==", "is") && s.areSpeltAlike(left, right):
	case joint.is("=", "==") && len(columnsOf(left)) == 1:
		s.rewriteEquality(left, right)
	case right.brackets().isQuery() && len(columnsOf(right)) > 1:
		s.compareRows(inQuery, columnsOf(left), columnsOf(right))
	default:
		s.compareRows(pairwise, columnsOf(left), columnsOf(right))
	}
}

func (s *scope) rewriteIn(left, right *part) {
	rows, list := [][]*part{columnsOf(left)}, right.brackets()
	switch {
	case list == nil:
		rows = append(rows, []*part{right})
	case list.isQuery():
		rows = append(rows, list.rows()...)
		if len(rows) == 2 && s.areSpeltAlike(left, rows[1][0]) {
			return
		}
	default:
		for _, item := range list.values() {
			rows = append(rows, columnsOf(item))
		}
		s.compareRows(inList, rows...)
		return
	}
	s.compareRows(inQuery, rows...)
	// A number's affinity would have SQLite read the text on the left as a double.
	if s.isTextColumn(left) && s.meaningOf(slices.Concat(rows[1:]...)...) == number {
		right.wrap("(WITH riffle_in (v) AS (SELECT * FROM ", ") SELECT CAST(v AS TEXT) FROM riffle_in)")
	}
}

// columnsOf returns the operands of a row value, or else the operand itself.
func columnsOf(p *part) []*part {
	inner := p.brackets()
	columns := inner.values()
	if inner.isQuery() && inner.rows() != nil {
		columns = inner.rows()[0]
	}
	if len(columns) < 2 {
		return []*part{p}
	}
	return columns
}

func (s *scope) rewriteTerm(t term) {
	switch {
	case t.inner == nil:
	case t.is("case") && t.inner.jointAt(1).is("when"):
		operands := []*part{t.inner.operandAt(0)}
		for i, p := range t.inner {
			if p.joint.is("when") {
				operands = append(operands, t.inner.operandAt(i+1))
			}
		}
		s.compare(inList, operands)
	case t.is("min", "max", "nullif"):
		s.compare(asArguments, t.inner.values())
	}
}

// rewriteOrder handles a term of ORDER BY, GROUP BY or PARTITION BY.
func (s *scope) rewriteOrder(query outline, key *part) {
	place, err := strconv.Atoi(key.first.raw)
	if err == nil && key.first == key.last {
		if s.givesDecimalText(query, place) {
			collate(key, numberCollation)
		}
		return
	}
	if s.meaningOf(key) != decimalText {
		return
	}
	// A compound query is ordered only by its results, as they are written.
	if len(query.rows()) > 1 && !key.isName() {
		return
	}
	if !key.isName() {
		castTo(key, "TEXT")
	}
	collate(key, numberCollation)
}

// givesDecimalText reports that of a query's result at a place, counted from 1.
func (s *scope) givesDecimalText(query outline, place int) bool {
	rows := query.rows()
	if rows == nil || place < 1 {
		return false
	}
	results := rows[0][:min(place, len(rows[0]))]
	if slices.ContainsFunc(results, func(p *part) bool { return p.only().is("*") }) {
		return query[0] == s.start && place <= len(s.given) && s.given[place-1].isDecimal
	}
	return place == len(results) && s.meaningOf(results[place-1]) == decimalText
}

// A manner is how the first of some operands meets the others.
type manner uint8

const (
	// pairwise is as by =, where either side's affinity counts.
	pairwise manner = iota
	// inList counts only the affinity of the first.
	inList
	// inQuery is inList for the results of a subquery, whose own order and groups must stay.
	inQuery
	// asArguments counts no affinity.
	asArguments
)

func (s *scope) compareRows(how manner, rows ...[]*part) {
	for place := range rows[0] {
		var operands []*part
		for _, row := range rows {
			if place < len(row) {
				operands = append(operands, row[place])
			}
		}
		s.compare(how, operands)
	}
}

// compare has the first operand compare by value with the others. A collation that the user chose stays.
// It reports whether they are compared as the texts of decimals.
func (s *scope) compare(how manner, operands []*part) bool {
	if operands[0] == nil || slices.ContainsFunc(operands, func(p *part) bool { return p.has("collate") }) {
		return false
	}
	operands = slices.DeleteFunc(operands, func(p *part) bool { return p == nil })
	switch m := s.meaningOf(operands...); {
	case m == moment:
		s.compareAsTimes(how, operands)
	case m == plain, s.meetAsNumbers(how, operands):
	case m == number && how == asArguments && !slices.ContainsFunc(operands, s.isTextColumn):
		// The call gives one of them, which must not become a text.
	case m == number && how == pairwise && s.mayTakeAffinity(operands):
		for _, p := range operands {
			if p.isComputed() {
				castTo(p, "NUMERIC")
			}
		}
	default:
		s.compareAsDecimals(how, operands)
		return true
	}
	return false
}

// meetAsNumbers reports whether SQLite compares the operands as numbers by itself.
func (s *scope) meetAsNumbers(how manner, operands []*part) bool {
	converts := func(p *part) bool {
		c, _ := s.columnOf(p)
		return c.isNumeric()
	}
	switch {
	case how != asArguments && converts(operands[0]):
		return true
	case how == pairwise && len(operands) == 2 && converts(operands[1]):
		return true
	}
	return !slices.ContainsFunc(operands, func(p *part) bool { return !s.isNumeric(p) })
}

// mayTakeAffinity reports whether numeric affinity will do. It leaves indexes of use, but cannot
// be given to what may be a text, and reads a long number in a column of text as a double.
func (s *scope) mayTakeAffinity(operands []*part) bool {
	return !slices.ContainsFunc(operands, func(p *part) bool {
		return s.isTextColumn(p) || s.meaningOf(p) == number && !p.isBoundNumber() && !p.isComputed()
	})
}

// compareAsTimes shows the collation the dates that are stored as numbers too, for it to refuse.
// It does so only beside a parameter, since a join can build no index on a cast.
func (s *scope) compareAsTimes(how manner, operands []*part) {
	hasParameter := slices.ContainsFunc(operands, func(p *part) bool { return p.first.raw == boundTime })
	for i, p := range operands {
		_, isColumn := s.columnOf(p)
		if isColumn && hasParameter && how != asArguments && (i == 0 || how != inQuery) {
			castTo(p, "TEXT")
		}
	}
	collate(operands[0], timeCollation)
}

// compareAsDecimals compares the operands' texts, under the collation that reads them as exact numbers.
func (s *scope) compareAsDecimals(how manner, operands []*part) {
	for i, p := range operands {
		switch {
		case s.isTextColumn(p):
		case i > 0 && how == pairwise && p.isName() && s.meaningOf(p) == decimalText:
			// It takes the affinity of the first, and a join can build an index on it.
		case i > 0 && how == inQuery && !p.isBoundNumber():
		default:
			castTo(p, "TEXT")
		}
	}
	collate(operands[0], numberCollation)
}

func castTo(p *part, declared string) { p.wrap("CAST(", " AS "+declared+")") }

func collate(p *part, collation string) { p.wrap("(", ") COLLATE "+collation) }
