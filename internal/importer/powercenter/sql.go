package powercenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
)

var (
	sqlQuoted = pattern(`(?s)'[^']*'?|"[^"]*"?|--[^\n]*|/\*.*?(?:\*/|$)`)
	sqlName   = pattern(`^[\pL_][\pL\d_$#]*$`)
	// dateOfParameter is the usual way to get a date into SQL, where PowerCenter puts it in as text.
	dateOfParameter = pattern(`(?i)\bTO_(?:DATE|TIMESTAMP)\s*\(\s*'(\$\$\w+)'\s*,\s*'MM/DD/YYYY HH24:MI:SS[.A-Z0-9]*'\s*\)`)
	bareCommit      = pattern(`(?i)^\s*COMMIT(\s+WORK)?\s*$`)
	vendorSyntax    = pattern(`(?i)\(\+\)|\[[^\]\n]{1,128}\]|@\w+|\{\s*(?:fn|d|ts|call)\b|` +
		`\b(?:TO_NUMBER|TO_DATE|TO_CHAR|TO_TIMESTAMP|NVL2?|DECODE|TRUNC|ADD_MONTHS|MONTHS_BETWEEN|LAST_DAY|LISTAGG|INSTR|[LR]PAD|REGEXP_\w+|GETDATE|ISNULL|DATEADD|DATEDIFF|DATEPART|CONVERT|CHARINDEX|LEN)\s*\(|` +
		`\b(?:SYSDATE|SYSTIMESTAMP|ROWNUM|ROWID|DUAL|MINUS|NOLOCK|QUALIFY|NEXTVAL|CONNECT\s+BY|SELECT\s+TOP|WITH\s+UR|TRUNCATE\s+TABLE|MERGE\s+INTO|EXEC|EXECUTE|CALL|BEGIN|ALTER\s+SESSION)\b`)
)

// unquoted returns SQL with blanks in place of its quoted texts and comments.
func unquoted(sql string) string {
	return sqlQuoted().ReplaceAllStringFunc(sql, func(quoted string) string { return strings.Repeat(" ", len(quoted)) })
}

// sql keeps the text of SQL, with its parameters as mappings write them.
func (t *translation) sql(i *instance, text string) string {
	text = dateOfParameter().ReplaceAllStringFunc(strings.TrimSpace(text), func(call string) string {
		word := dateOfParameter().FindStringSubmatch(call)[1]
		if p := i.scope.variables[strings.ToLower(word)]; p != nil && p.typ.IsTime() {
			return word
		}
		return call
	})
	bare := unquoted(text)
	var found []string
	for _, words := range vendorSyntax().FindAllString(dollarWord().ReplaceAllString(bare, " "), 100) {
		found = append(found, strings.ToUpper(strings.Join(strings.Fields(strings.TrimSuffix(words, "(")), " ")))
	}
	if slices.Sort(found); found != nil {
		t.warn("the SQL of %s uses a vendor's own syntax, which another database may lack: %s", i.path, strings.Join(slices.Compact(found), ", "))
	}
	return t.expand(i.scope, text, func(p *parameter, start int) {
		switch isQuoted := bare[start] == ' '; {
		case isQuoted && p.typ.IsTime():
			t.warn("the SQL of %s has the date $$%s in quotes, which Riffle writes as YYYY-MM-DD HH24:MI:SS; check the format around it", i.path, p.name)
		case !isQuoted && p.typ.Kind == column.String:
			t.inSQL = append(t.inSQL, p)
		}
	})
}

// settleSQLParameters makes code of the texts that stand in SQL without quotes, as they are in PowerCenter.
func (t *translation) settleSQLParameters() {
	for _, p := range t.inSQL {
		if p.isSet || p.follows != nil {
			t.warn("$$%s is set while the workflow runs, so SQL gets it as a value and not as code; give it without quotes", p.name)
		} else if p.use == "" {
			p.use = asSQL
		}
	}
}

// scripts sets preSql and postSql. The run commits by itself, so a COMMIT is left out.
func (t *translation) scripts(n *emit.Node, i *instance) {
	for _, names := range [][2]string{{"Pre SQL", "preSql"}, {"Post SQL", "postSql"}} {
		text := strings.ReplaceAll(i.get(names[0]), `\;`, ";")
		var kept []string
		start := 0
		for bare := range strings.SplitSeq(unquoted(text), ";") {
			if bareCommit().MatchString(bare) {
				t.warn("the COMMIT in the %s of %s is left out, since the run commits once, at its end", names[0], i.path)
			} else {
				kept = append(kept, text[start:start+len(bare)])
			}
			start += len(bare) + 1
		}
		if text = strings.Join(kept, ";"); strings.Trim(text, "; \t\n") != "" {
			n.Set(names[1], compose.Code(t.sql(i, text)))
			if strings.EqualFold(t.session.get("On Pre-Post SQL error"), "Continue") {
				t.warn("an error in the %s of %s fails the run, where the session would go on", names[0], i.path)
			}
		}
	}
}

// quoteName quotes a name from a definition, unless SQL takes it as it is.
func quoteName(name string) string {
	if sqlName().MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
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
	n.Place, n.IsDatabase = "$$"+t.outside[key].name, true
	n.Set("connection", compose.Code(n.Place))
}

// connectionOf returns the name of an instance's connection. With no session, a source's is its database's name.
func (t *translation) connectionOf(i *instance) string {
	name := cmp.Or(i.connection.get("VARIABLE"), i.connection.get("CONNECTIONNAME"), i.get("Connection Information"))
	switch {
	case name == "" && i.kind == kindQualifier && i.sources != nil:
		source := i.sources[0]
		name = cmp.Or(source.connection.get("VARIABLE"), source.connection.get("CONNECTIONNAME"), t.session.get("$Source connection value"), source.definition.get("DBDNAME"), "Source")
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
		if own := t.connectionOf(i); name == "" {
			name = own
		} else if !strings.EqualFold(own, name) {
			return ""
		}
	}
	return name
}
