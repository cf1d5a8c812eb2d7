package powercenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/sql"
)

// An export's SQL does not say which product it is for.
var lexicon = sql.OracleOrSQLServer

var (
	sqlName         = pattern(`^[\pL_][\pL\d_$#]*$`)
	quotedParameter = pattern(`^'\$\$\w+'$`)
	defaultFormat   = pattern(`(?i)^'MM/DD/YYYY HH24:MI:SS[.A-Z0-9]*'$`)

	vendorFunctions = strings.Fields(`TO_NUMBER TO_DATE TO_CHAR TO_TIMESTAMP NVL NVL2 DECODE TRUNC ADD_MONTHS MONTHS_BETWEEN
		LAST_DAY LISTAGG INSTR LPAD RPAD GETDATE ISNULL DATEADD DATEDIFF DATEPART CONVERT CHARINDEX LEN`)
	vendorPhrases = []string{
		"( + )", "{ fn", "{ d", "{ ts", "{ call", "SYSDATE", "SYSTIMESTAMP", "ROWNUM", "ROWID", "DUAL", "MINUS", "NOLOCK",
		"QUALIFY", "NEXTVAL", "CONNECT BY", "SELECT TOP", "WITH UR", "TRUNCATE TABLE", "MERGE INTO", "EXEC", "EXECUTE",
		"CALL", "BEGIN", "ALTER SESSION",
	}
)

func isBracketed(t sql.Token) bool { return t.Kind == sql.QuotedName && t.Text[0] == '[' }

// vendorSyntax lists, in order, the constructs of some SQL that only some products have.
func vendorSyntax(text string) (found []string) {
	const mostListed = 100
	code := lexicon.Code(dollarWord().ReplaceAllString(text, " "))
	for len(code) > 0 && len(found) < mostListed {
		first, construct := code[0], code.Leading(vendorPhrases...)
		isFunction := first.Is(vendorFunctions...) || strings.HasPrefix(strings.ToUpper(first.Text), "REGEXP_")
		isVariableOrLink := first.Kind == sql.Placeholder && first.Text != "@"
		if isFunction && code.Get(1).Is("(") || isVariableOrLink || isBracketed(first) {
			construct = code[:1]
		}
		if construct != nil {
			found = append(found, strings.ToUpper(strings.Join(strings.Fields(construct.String()), " ")))
		}
		code = code[max(1, len(construct)):]
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// unwrapDates writes $$Date for TO_DATE('$$Date', 'MM/DD/YYYY HH24:MI:SS'), which is the usual
// way to get a date into SQL, since PowerCenter puts it in as text.
func unwrapDates(s *scope, text string) string {
	var kept strings.Builder
	code, end := lexicon.Code(text), 0
	for i := range code {
		call := code[i:]
		isUsual := call.Begins("TO_DATE (", "TO_TIMESTAMP (") && quotedParameter().MatchString(call.Get(2).Text) &&
			call.Get(3).Is(",") && defaultFormat().MatchString(call.Get(4).Text) && call.Get(5).Is(")")
		if !isUsual {
			continue
		}
		word := call[2].Value()
		if p := s.variables[strings.ToLower(word)]; p != nil && p.typ.IsTime() {
			kept.WriteString(text[end:call[0].At] + word)
			end = call[5].End()
		}
	}
	return kept.String() + text[end:]
}

// sql keeps the text of SQL, with its parameters as mappings write them.
func (t *translation) sql(i *instance, text string) string {
	text = unwrapDates(i.scope, strings.TrimSpace(text))
	if found := vendorSyntax(text); found != nil {
		t.warn("the SQL of %s uses a vendor's own syntax, which another database may lack: %s", i.path, strings.Join(found, ", "))
	}
	tokens := lexicon.Scan(text)
	return t.expand(i.scope, text, func(p *parameter, start int) {
		for tokens[0].End() <= start {
			tokens = tokens[1:]
		}
		around := tokens[0]
		switch isQuoted := around.IsQuoted() && !isBracketed(around) || around.Kind == sql.Comment; {
		case isQuoted && p.typ.IsTime():
			t.warn("the SQL of %s has the date $$%s in quotes, which Riffle writes as YYYY-MM-DD HH24:MI:SS; "+
				"check the format around it", i.path, p.name)
		case !isQuoted && p.typ.Kind == column.String:
			t.inSQL = append(t.inSQL, p)
		}
	})
}

// settleSQLParameters makes code of the texts that stand in SQL without quotes, as they are in PowerCenter.
func (t *translation) settleSQLParameters() {
	for _, p := range t.inSQL {
		if p.isSet || p.follows != nil {
			t.warn("$$%s is set while the workflow runs, so SQL gets it as a value and not as code; "+
				"give it without quotes", p.name)
		} else if p.use == "" {
			p.use = asSQL
		}
	}
}

// scripts sets preSql and postSql.
func (t *translation) scripts(n *emit.Node, i *instance) {
	t.script(n, i, "Pre SQL", "preSql")
	t.script(n, i, "Post SQL", "postSql")
}

// script sets a property to the SQL of an attribute. The run commits by itself, so a COMMIT is left out.
func (t *translation) script(n *emit.Node, i *instance, attribute, property string) {
	var kept []string
	for _, statement := range splitStatements(strings.ReplaceAll(i.get(attribute), `\;`, ";")) {
		code := lexicon.Code(statement)
		if len(code) > 0 && len(code.Leading("COMMIT WORK", "COMMIT")) == len(code) {
			t.warn("the COMMIT in the %s of %s is left out, since the run commits once, at its end", attribute, i.path)
		} else {
			kept = append(kept, statement)
		}
	}
	text := strings.Join(kept, ";")
	if strings.Trim(text, "; \t\n") == "" {
		return
	}
	n.Set(property, compose.Code(t.sql(i, text)))
	if strings.EqualFold(t.session.get("On Pre-Post SQL error"), "Continue") {
		t.warn("an error in the %s of %s fails the run, where the session would go on", attribute, i.path)
	}
}

func splitStatements(text string) (statements []string) {
	start := 0
	for _, t := range lexicon.Code(text) {
		if t.Is(";") {
			statements = append(statements, text[start:t.At])
			start = t.End()
		}
	}
	return append(statements, text[start:])
}

// quoteName quotes a name from a definition, unless SQL takes it as it is.
func quoteName(name string) string {
	if sqlName().MatchString(name) {
		return name
	}
	return lexicon.Quote(name)
}

// table returns the name of a source's or target's table, with its owner if the session gives one.
func (i *instance) table() string {
	name := cmp.Or(i.get("Source Table Name"), i.get("Target Table Name"), quoteName(i.definition.name()))
	if owner := strings.TrimSuffix(cmp.Or(i.get("Owner Name"), i.get("Table Name Prefix")), "."); owner != "" {
		return owner + "." + name
	}
	return name
}

// connect gives a node its connection, as a parameter.
func (t *translation) connect(n *emit.Node, i *instance) {
	name := t.connectionOf(i)
	key := "connection " + strings.ToLower(name)
	if t.outside[key] == nil {
		t.outside[key] = t.declare(name, "A connection, as in sqlite:test.db or postgres://user@host/database.")
	}
	n.Place = "$$" + t.outside[key].name
	n.IsDatabase = true
	n.Set("connection", compose.Code(n.Place))
}

// connectionOf returns the name of an instance's connection. With no session, a source's is its database's name.
func (t *translation) connectionOf(i *instance) string {
	name := cmp.Or(i.connection.get("VARIABLE"), i.connection.get("CONNECTIONNAME"), i.get("Connection Information"))
	switch {
	case name == "" && i.kind == kindQualifier && i.sources != nil:
		source := i.sources[0]
		name = cmp.Or(source.connection.get("VARIABLE"), source.connection.get("CONNECTIONNAME"),
			t.session.get("$Source connection value"), source.definition.get("DBDNAME"), "Source")
	case name == "":
		name = "$Target"
	}
	for _, side := range [][2]string{{"Source", kindQualifier}, {"Target", kindTarget}} {
		if strings.EqualFold(name, "$"+side[0]) {
			name = cmp.Or(t.session.get("$"+side[0]+" connection value"), t.soleConnection(i, side[1]), side[0])
		}
	}
	return name[strings.LastIndexByte(name, ':')+1:] // It may be written Relational:name.
}

// soleConnection returns the connection that a Lookup shares with all the sources, or all the targets.
func (t *translation) soleConnection(lookup *instance, kind string) (name string) {
	if lookup.kind != kindLookup {
		return ""
	}
	for _, i := range t.instances {
		if i.kind != kind || i.isFile() {
			continue
		}
		own := t.connectionOf(i)
		if name == "" {
			name = own
		} else if !strings.EqualFold(own, name) {
			return ""
		}
	}
	return name
}
