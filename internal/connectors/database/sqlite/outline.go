package sqlite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/sql"
)

// An outline is as much of a statement's structure as it takes to find what is compared:
// operands, the joints between them, and the outlines inside brackets and CASE.
type outline []*part

// A part is an operand or a joint. A joint is a keyword, an alias, a comma or a comparison.
type part struct {
	joint *token
	// terms are those of an operand, which has operators among or before them if it is computed.
	terms     []term
	operators []string
	// first and last are the ends of an operand.
	first, last *token
}

// A term is a value, a column, a call, or what stands in brackets or in a CASE.
type term struct {
	*token
	// table qualifies a column.
	table string
	// inner is the outline inside. It is nil only where there are no brackets and no CASE.
	inner outline
}

// A token is a stretch of a statement, with what is to be written around it.
type token struct {
	kind                       sql.Kind
	blanks, before, raw, after string
	// text is a word or a name in lower case, or else raw.
	text string
	// ordinal numbers a placeholder, so that it can be written twice.
	ordinal int
	next    *token
}

// tokenize makes one token of a placeholder with all that Bind adds to it.
func tokenize(statement string) (tokens []*token) {
	end, placeholders := 0, 0
	for _, scanned := range sql.SQLite.Code(statement) {
		if scanned.At < end {
			continue
		}
		t := &token{kind: scanned.Kind, blanks: statement[end:scanned.At], raw: scanned.Text}
		for bound := range boundMeanings {
			if strings.HasPrefix(statement[scanned.At:], bound) {
				t.kind, t.raw = sql.Placeholder, bound
			}
		}
		t.text = t.raw
		if t.isName() {
			t.text = strings.ToLower(scanned.Value())
		}
		if t.kind == sql.Placeholder {
			placeholders++
			t.ordinal = placeholders
		}
		if tokens != nil {
			tokens[len(tokens)-1].next = t
		}
		tokens = append(tokens, t)
		end = scanned.At + len(t.raw)
	}
	return tokens
}

// is reports whether t is one of some keywords or symbols. It may be nil.
func (t *token) is(texts ...string) bool {
	return t != nil && (t.kind == sql.Word || t.kind == sql.Symbol) && slices.Contains(texts, t.text)
}

func (t *token) isName() bool { return t != nil && (t.kind == sql.Word || t.kind == sql.QuotedName) }

func spell(tokens []*token) string {
	var text strings.Builder
	for _, t := range tokens {
		raw := t.raw
		if t.ordinal > 0 {
			raw = strings.Replace(raw, "?", "?"+strconv.Itoa(t.ordinal), 1)
		}
		text.WriteString(t.blanks + t.before + raw + t.after)
	}
	return text.String()
}

var (
	// reserved lists the words that begin no operand. Any word after an operand is a joint too.
	reserved = strings.Fields(`all and as between by delete distinct else except exists from group having in insert
		intersect into is isnull join limit not notnull on or order returning select set then union update using values
		when where with recursive materialized`)
	binaryOperators = strings.Fields("+ - * / % || & | << >> -> ->>")
)

// An outliner consumes tokens. It takes any, and leaves it to SQLite to find faults in them.
type outliner struct {
	rest []*token
	last *token
}

func (o *outliner) peek() *token {
	if len(o.rest) == 0 {
		return nil
	}
	return o.rest[0]
}

func (o *outliner) take() *token {
	if len(o.rest) > 0 {
		o.last, o.rest = o.rest[0], o.rest[1:]
	}
	return o.last
}

// until reads past the token that closes an outline, or to the end.
func (o *outliner) until(closing string) outline {
	parts := outline{}
	for next := o.peek(); next != nil; next = o.peek() {
		followsOperand := len(parts) > 0 && parts[len(parts)-1].joint == nil
		// END is also a column's name.
		if next.is(closing) && (closing != "end" || followsOperand || o.last.is("isnull", "notnull")) {
			o.take()
			break
		}
		if followsOperand || next.is(reserved...) || next.kind == sql.Symbol && !next.is("(", "+", "-", "~", "*") {
			parts = append(parts, &part{joint: o.take()})
		} else {
			parts = append(parts, o.operand())
		}
	}
	return parts
}

func (o *outliner) operand() *part {
	p := &part{first: o.peek()}
	for {
		for o.peek().is("+", "-", "~") {
			p.operators = append(p.operators, o.take().text)
		}
		p.terms = append(p.terms, o.term())
		for o.peek().is("collate") {
			p.operators = append(p.operators, o.take().text)
			o.take()
		}
		if !o.peek().is(binaryOperators...) {
			p.last = o.last
			return p
		}
		p.operators = append(p.operators, o.take().text)
	}
}

func (o *outliner) term() term {
	t := term{token: o.take()}
	switch {
	case t.is("("):
		t.inner = o.until(")")
	case t.is("case"):
		t.inner = o.until("end")
	case t.isName():
		for o.peek().is(".") {
			o.take()
			t.table, t.token = t.text, o.take()
		}
		if o.peek().is("(") {
			o.take()
			t.inner = o.until(")")
			o.callClauses(&t)
		}
	}
	return t
}

// callClauses reads FILTER and OVER. Their brackets follow the arguments in the call's outline.
func (o *outliner) callClauses(call *term) {
	for o.peek().is("filter", "over") && len(o.rest) > 1 {
		call.inner = append(call.inner, &part{joint: o.take()})
		first := o.peek()
		clause := o.term()
		call.inner = append(call.inner, &part{terms: []term{clause}, first: first, last: o.last})
	}
}

// jointAt returns the joint at a place, or nil.
func (o outline) jointAt(i int) *token {
	if i < 0 || i >= len(o) {
		return nil
	}
	return o[i].joint
}

// operandAt returns the operand at a place, or nil.
func (o outline) operandAt(i int) *part {
	if i < 0 || i >= len(o) || o[i].joint != nil {
		return nil
	}
	return o[i]
}

func (o outline) isQuery() bool { return o.jointAt(0).is("select", "values", "with") }

// list cuts the outline at its commas, up to the first joint that ends a list of results or arguments.
func (o outline) list() (items []outline) {
	start := 0
	for i := 0; i <= len(o); i++ {
		joint := o.jointAt(i)
		isEnd := i == len(o) || joint.is(clauses...) && !o.jointAt(i-1).is("distinct") || joint.is("filter", "over")
		if i == start && joint.is("distinct", "all") {
			start++
		}
		if isEnd || joint.is(",") {
			items, start = append(items, o[start:i]), i+1
		}
		if isEnd {
			break
		}
	}
	return items
}

var clauses = strings.Fields(`select values from where group having window order limit union intersect except
	set returning`)

// value returns the operand that is all of an item, but for an alias, and that alias.
// An item that is a condition has none.
func (o outline) value() (*part, *token) {
	switch {
	case len(o) == 1:
		return o.operandAt(0), nil
	case len(o) == 2 && !o.jointAt(1).is(reserved...):
		return o.operandAt(0), o.jointAt(1)
	case len(o) == 3 && o.jointAt(1).is("as"):
		return o.operandAt(0), o[2].first
	}
	return nil, nil
}

// values returns the value of each item of a list. Some may be nil.
func (o outline) values() (values []*part) {
	for _, item := range o.list() {
		value, _ := item.value()
		values = append(values, value)
	}
	return values
}

// rows returns what each SELECT of a query gives, and each row of its VALUES.
func (o outline) rows() (rows [][]*part) {
	for i, p := range o {
		switch {
		case p.joint.is("select"):
			rows = append(rows, o[i+1:].values())
		case p.joint.is("values"):
			for _, row := range o[i+1:].values() {
				if inner := row.brackets(); inner != nil {
					rows = append(rows, inner.values())
				}
			}
		}
	}
	return rows
}

// only returns the term that is all of an operand, or else one with no token. p may be nil.
func (p *part) only() term {
	if p == nil || len(p.terms) != 1 || p.operators != nil {
		return term{}
	}
	return p.terms[0]
}

// brackets returns what is inside an operand that is all in brackets, or nil.
func (p *part) brackets() outline {
	if t := p.only(); t.is("(") {
		return t.inner
	}
	return nil
}

func (p *part) tokens() []*token {
	tokens := []*token{p.first}
	for t := p.first; t != p.last; t = t.next {
		tokens = append(tokens, t.next)
	}
	return tokens
}

// wrap has texts written around an operand, outside any that it has already.
func (p *part) wrap(before, after string) {
	p.first.before = " " + before + p.first.before
	p.last.after += after + " "
}
