package powercenter

import (
	"cmp"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/mapping"
)

// The types of parameters that are put in as code.
const (
	asSQL        = "sql"
	asExpression = "expression"
)

// A parameter is one that the mapping will declare.
type parameter struct {
	name, description string
	typ               column.Type
	use               string
	// value is the default, if hasDefault. follows takes its place where the session assigns another parameter.
	value      string
	hasDefault bool
	follows    *parameter
	// rule is how a variable is saved, which it is only if isSet.
	rule  string
	isSet bool
	// final takes what is set, for a variable whose start the session assigns.
	final *parameter
	// isOwn is set for one that a mapping or workflow declares, and a parameter file is likely to set.
	isOwn bool
}

const sessionPrefixes = `Param|DBConnection|AppConnection|InputFile|OutputFile|LookupFile|BadFile`

var (
	sessionParameter = pattern(`(?i)^\$(` + sessionPrefixes + `)`)
	notInName        = pattern(`[^\pL\pN_]+`)
	// sessionWord matches service variables and session parameters, which no mapping declares.
	sessionWord = pattern(`(?i)^\$(PM|` + sessionPrefixes + `|\$\$SessStartTime$)`)
	folderWord  = pattern(`(?i)^\$PM\w*Dir$`)
	tableWord   = pattern(`(?i)^\$PM(.+)@TableName$`)
)

// identifier makes a text fit to be the name of a parameter or of a called Lookup.
func identifier(text string) string {
	name := notInName().ReplaceAllString(strings.TrimLeft(text, "$"), "_")
	if !plainName().MatchString(name) {
		return "_" + name
	}
	return name
}

func (t *translation) declare(name, description string) *parameter {
	p := &parameter{name: t.parameterNames.Claim(identifier(name)), description: description, typ: column.Of(column.String)}
	t.parameters = append(t.parameters, p)
	return p
}

// declareVariables declares a mapping's or mapplet's own parameters and variables.
func (t *translation) declareVariables(s *scope) {
	if known := t.variablesOf[s.element]; known != nil {
		s.variables = known // The uses of one mapplet share its parameters.
		return
	}
	s.variables = map[string]*parameter{}
	t.variablesOf[s.element] = s.variables
	for _, e := range s.all("MAPPINGVARIABLE") {
		name, written, typ := e.name(), e.name(), t.unenforced(declaredType(e, ""))
		if s.prefix != "" {
			name, written = s.name()+"_"+strings.TrimLeft(name, "$"), s.name()+"."+name
		}
		if typ.Kind == column.String || typ.Kind == column.Untyped {
			typ = column.Of(column.String)
		}
		var follows *parameter
		if assigned, isAssigned := t.assignments[strings.ToLower(written)]; isAssigned {
			follows = t.parameter(&scope{}, assigned)
			if follows.hasDefault && typ.Kind != column.String && follows.typ.Kind == column.String {
				follows.typ, follows.value = typ, initialValue(follows.value, typ)
			}
		}
		p := t.declare(name, e.get("DESCRIPTION"))
		p.typ, p.follows = typ, follows
		p.value, p.hasDefault = initialValue(e.get("DEFAULTVALUE"), typ), true
		if e.is("ISEXPRESSIONVARIABLE", "YES") {
			p.use = asExpression
			p.hasDefault = p.value != ""
		} else if !e.is("ISPARAM", "YES") {
			p.rule = strings.ToLower(cmp.Or(e.get("AGGFUNCTION"), "max"))
		}
		s.variables[strings.ToLower(e.name())] = p
		p.isOwn = true
	}
}

var vendorDateFormats = []string{
	"MM/DD/YYYY", "MM/DD/YYYY HH24:MI", "MM/DD/YYYY HH24:MI:SS", "MM/DD/YYYY HH24:MI:SS.US", "MM/DD/YYYY HH24:MI:SS.NS",
	"MM/DD/RR", "MM/DD/RR HH24:MI:SS",
}

// initialValue writes a declared value as mappings do, or else gives the type's own.
func initialValue(text string, typ column.Type) string {
	if typ.Kind == column.String {
		return text
	}
	text = strings.TrimSpace(text)
	if !typ.IsTime() {
		return cmp.Or(text, "0")
	}
	value := column.NewVector(typ, 1)
	for _, format := range vendorDateFormats {
		layout, _ := column.CompileLayout(format, time.Now().Year())
		if value.Parse(0, text, column.Rules{Layout: layout}, &column.Arena{}) == nil {
			return value.Text(0)
		}
	}
	return cmp.Or(text, "1753-01-01 00:00:00")
}

// parameter returns what a name with dollar signs stands for, and declares it if the mapping has not.
func (t *translation) parameter(s *scope, word string) *parameter {
	key := strings.ToLower(word)
	if p := cmp.Or(s.variables[key], t.outside[key]); p != nil {
		return p
	}
	p := t.declare(word, "")
	t.outside[key] = p
	known := map[string]string{
		"$pmfoldername": t.mapping.folder.name(), "$pmrepositoryservicename": t.mapping.folder.repository,
		"$pmsessionrunmode": "NORMAL",
		"$pmmappingname":    t.mapping.name(), "$pmsessionname": t.job.name, "$pmworkflowname": t.job.workflow.name(),
	}
	if e := t.job.variables[key]; e != nil {
		if typ := t.unenforced(declaredType(e, "")); typ.Kind != column.String && typ.Kind != column.Untyped {
			p.typ = typ
		}
		p.value, p.hasDefault = initialValue(e.get("DEFAULTVALUE"), p.typ), true
		p.description = cmp.Or(e.get("DESCRIPTION"), "A variable of the workflow.")
		p.isOwn = true
	} else if folderWord().MatchString(word) {
		p.value, p.hasDefault = ".", true
	} else if key == "$pmintegrationservicename" {
		p.value, p.hasDefault = t.job.workflow.get("SERVERNAME"), true
	} else {
		p.value, p.hasDefault = known[key]
	}
	return p
}

// declareUnused declares the session's parameters that only its commands, logs and the like
// use, since a parameter file may set only what is declared.
func (t *translation) declareUnused() {
	var visit func(e *element)
	visit = func(e *element) {
		if e == nil {
			return
		}
		for _, word := range dollarWord().FindAllString(e.get("VALUE")+" "+e.get("VARIABLE"), -1) {
			if sessionParameter().MatchString(word) && !t.parameterNames.Has(identifier(word)) {
				t.declare(word, "Not used; a parameter file may still set it.").hasDefault = true
			}
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	for _, layer := range t.job.layers() {
		visit(layer)
	}
}

// settable returns the variable that keeps what is set. A saved value would win over one that
// the session assigns, so such a variable is read under one name and set under another.
func (t *translation) settable(p *parameter) *parameter {
	if p.follows == nil || p.rule == "" {
		p.isSet = true
		return p
	}
	if p.final == nil {
		p.final = t.declare(p.name+"_final", "The value that "+p.name+" is set to.")
		p.final.typ, p.final.rule = p.typ, p.rule
		p.final.follows = p
		p.final.isSet = true
	}
	return p.final
}

// tableNamed reads $PMinstance@TableName.
func (t *translation) tableNamed(word string) (string, bool) {
	match := tableWord().FindStringSubmatch(word)
	if match == nil {
		return "", false
	}
	for _, i := range t.instances {
		if (i.kind == kindSource || i.kind == kindTarget) && strings.EqualFold(i.path, match[1]) {
			return cmp.Or(i.get("Source Table Name"), i.get("Target Table Name"), i.definition.name()), true
		}
	}
	t.refuse("%s names no source or target", word)
	return "", true
}

// expand writes the parameters in a text as mappings do, and makes every other dollar sign plain.
// used, if set, is told where each stands.
func (t *translation) expand(s *scope, text string, used func(p *parameter, at int)) string {
	var expanded strings.Builder
	end := 0
	for _, at := range dollarWord().FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		isGlued := at[0] > 0 && !notInName().MatchString(text[at[0]-1:at[0]])
		isDeclared := s.variables[strings.ToLower(word)] != nil || t.job.variables[strings.ToLower(word)] != nil
		if !isDeclared && !sessionWord().MatchString(word) && (isGlued || !strings.HasPrefix(word, "$$")) {
			continue
		}
		expanded.WriteString(compose.Text(text[end:at[0]]).Text)
		end = at[1]
		if table, isTable := t.tableNamed(word); isTable {
			expanded.WriteString(compose.Text(table).Text)
			continue
		}
		p := t.parameter(s, word)
		expanded.WriteString("$$" + p.name)
		if used != nil {
			used(p, at[0])
		}
	}
	return expanded.String() + compose.Text(text[end:]).Text
}

// text returns the value of a property that is neither SQL nor an expression, with its parameters expanded.
func (t *translation) text(i *instance, text string) *mapping.Value {
	return compose.Code(t.expand(i.scope, text, nil))
}

func (p *parameter) declaration() compose.Object {
	o := compose.NewObject().Text("name", p.name)
	if typ := cmp.Or(p.use, p.typ.String()); typ != "string" {
		o.Text("type", typ)
	}
	switch {
	case p.follows != nil && p.use == "":
		o.Set("default", compose.Code("$$"+p.follows.name))
	case p.hasDefault && p.use != "":
		o.Set("default", compose.Code(p.value))
	case p.hasDefault:
		o.Text("default", p.value)
	}
	if p.isSet && p.rule != "" {
		o.Text("variable", p.rule)
	}
	return emit.Describe(o, p.description)
}
