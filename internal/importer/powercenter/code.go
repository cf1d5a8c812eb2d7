package powercenter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
)

// code is an expression over fields.
type code struct {
	text        string
	typ         column.Type
	hasFraction bool
}

const (
	portName   = `[A-Za-z_\x{a1}-\x{10ffff}][\w$#@\x{a1}-\x{10ffff}]*`
	dollarName = `\$PM[\w.]+@TableName|\$+[\pL_][\pL\pN_]*`
	// maxCallDepth is how deep calls of Lookups may lie in each other's arguments.
	maxCallDepth = 16
)

var (
	codeToken  = pattern(`(?is)--[^\n]*|//[^\n]*|'[^']*'?|"[^"]*"?|:[a-z]+\.` + portName + `|` + dollarName + `|\d[\w.]*|` + portName + `|\s+|.`)
	dollarWord = pattern(`(?i)` + dollarName)
	plainName  = pattern(`^[\pL_][\pL\d_$#@]*$`)
	fineTime   = pattern(`(?i)\b(SYSDATE|SYSTIMESTAMP|SESSSTARTTIME|WORKFLOWSTARTTIME|[MUN]S)\b`)
	keyword    = pattern(`(?i)^(AND|OR|NOT|NULL|TRUE|FALSE|SYSDATE|SESSSTARTTIME|WORKFLOWSTARTTIME|DD_(INSERT|UPDATE|DELETE|REJECT)|TC_(CONTINUE|COMMIT|ROLLBACK)_\w+)$`)
	setter     = pattern(`(?i)^SET(MAX|MIN|COUNT)?VARIABLE$`)
)

func isComment(token string) bool {
	return strings.HasPrefix(token, "--") || strings.HasPrefix(token, "//")
}

// isQualified reports a name such as :LKP.rates.
func isQualified(token string) bool { return token[0] == ':' && len(token) > 1 }

func isBlank(token string) bool { return isComment(token) || strings.TrimSpace(token) == "" }

// nextToken returns the place of the first token from there on that means anything, or the length.
func nextToken(tokens []string, from int) int {
	for from < len(tokens) && isBlank(tokens[from]) {
		from++
	}
	return from
}

// portAt returns the port that a token names. A name before a parenthesis is a function's.
func portAt(i *instance, tokens []string, k int) *port {
	if p := i.port(tokens[k]); p != nil && !isCalled(tokens, k) {
		return p
	}
	return nil
}

func isCalled(tokens []string, k int) bool {
	next := nextToken(tokens, k+1)
	return next < len(tokens) && tokens[next] == "("
}

// mentions lists the ports that an expression may read.
func (t *translation) mentions(i *instance, text string) (ports []*port) {
	tokens := codeToken().FindAllString(text, -1)
	for k, token := range tokens {
		if p := portAt(i, tokens, k); p != nil {
			ports = append(ports, p)
		} else if v := i.scope.variables[strings.ToLower(token)]; v != nil && v.use == asExpression {
			return slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return !p.has("INPUT") && !p.isVariable() })
		}
	}
	return ports
}

func spelling(name string) string {
	if plainName().MatchString(name) && !keyword().MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func (t *translation) codeOf(f *field) code {
	return code{text: spelling(f.name), typ: t.computed(f.typ), hasFraction: f.hasFraction}
}

// A rewriter turns an expression over ports into one over fields.
type rewriter struct {
	*translation
	instance  *instance
	where     string
	isGrouped bool
	// compiler knows just what the expression names, and tells its type.
	compiler    expression.Compiler
	known       map[string]bool
	hasFraction bool
}

// code translates an expression of an instance. isGrouped admits aggregate functions.
func (t *translation) code(i *instance, where, text string, isGrouped bool) code {
	r := &rewriter{translation: t, instance: i, where: where, isGrouped: isGrouped, known: map[string]bool{}, hasFraction: fineTime().MatchString(text)}
	r.compiler.Environment = &expression.Environment{LowPrecision: !t.highPrecision, BuiltIns: builtIns, Started: time.Now()}
	r.compiler.FindCallee = func(name string, _ []column.Type) (*expression.Callee, error) {
		return &expression.Callee{Type: t.computed(t.callees[name])}, nil
	}
	tokens := codeToken().FindAllString(strings.TrimSpace(text), -1)
	if nextToken(tokens, 0) == len(tokens) {
		tokens = append([]string{"NULL", " "}, tokens...)
	}
	return r.rewrite(tokens, 0)
}

func (r *rewriter) rewrite(tokens []string, depth int) code {
	var text strings.Builder
	var before [2]string // the last two tokens that mean anything
	for k := 0; k < len(tokens); k++ {
		token := tokens[k]
		switch p := portAt(r.instance, tokens, k); {
		case p != nil && p.in != nil:
			token = r.field(p)
		case p != nil:
			r.giveUp("expression of %s.%s: it reads %s, which is no input or variable port", r.instance.path, r.where, token)
		case token[0] == '\'':
			token = r.literal(token)
		case token[0] == '$' && len(token) > 1:
			token = r.dollar(token, before[1] == "(" && setter().MatchString(before[0]))
		case strings.EqualFold(token, "SYSTIMESTAMP") && !isCalled(tokens, k):
			token += "()"
		case isQualified(token):
			token, k = r.call(tokens, k, depth)
		}
		if text.WriteString(token); !isBlank(token) {
			before = [2]string{before[1], token}
		}
	}
	return r.typed(strings.TrimSpace(text.String()))
}

func (r *rewriter) typed(text string) code {
	compiler := &expression.Compiler{Environment: r.compiler.Environment, Fields: r.compiler.Fields, FindCallee: r.compiler.FindCallee}
	if r.isGrouped {
		compiler = compiler.Grouped(nil)
	}
	compiled, errs := compiler.Compile(text)
	for _, err := range errs {
		message, _, _ := strings.Cut(err.Error(), "\n")
		r.refuse("expression of %s.%s: %s", r.instance.path, r.where, message)
	}
	return code{text: text, typ: compiled.Type, hasFraction: r.hasFraction}
}

func (r *rewriter) field(p *port) string {
	if key := strings.ToLower(p.in.name); !r.known[key] {
		r.known[key], r.hasFraction = true, r.hasFraction || p.in.hasFraction
		r.compiler.Fields = append(r.compiler.Fields, column.Field{Name: p.in.name, Type: r.computed(p.in.typ)})
	}
	return spelling(p.in.name)
}

var builtIns = map[string]string{"$PMMappingName": "", "$PMSessionName": "", "$PMWorkflowName": ""}

const vendorDate = "'MM/DD/YYYY HH24:MI:SS'"

// dollar translates a name that begins with dollar signs. isSet is true where a function sets it.
func (r *rewriter) dollar(word string, isSet bool) string {
	if table, isTable := r.tableNamed(word); isTable {
		return "'" + strings.ReplaceAll(table, "'", "''") + "'"
	}
	for name := range builtIns {
		if strings.EqualFold(name, word) {
			return name
		}
	}
	if strings.EqualFold(word, "$$$SessStartTime") {
		return "TO_CHAR(SESSSTARTTIME, " + vendorDate + ")"
	}
	p := r.parameter(r.instance.scope, word)
	if isSet {
		p = r.settable(p)
	}
	if p.use == asExpression {
		r.checkPortNames(p)
	}
	if !r.known["$$"+p.name] {
		known := expression.Parameter{Name: p.name, Value: expression.Zero(r.computed(p.typ)), IsCode: p.use == asExpression}
		if p.rule != "" {
			known.Variable = &expression.Variable{Aggregation: p.rule, Start: known.Value}
		}
		r.known["$$"+p.name], r.compiler.Parameters = true, append(r.compiler.Parameters, known)
	}
	return "$$" + p.name
}

// checkPortNames refuses code that comes at run time, where fields are not named as its ports are.
func (r *rewriter) checkPortNames(v *parameter) {
	for _, p := range r.instance.ports {
		if p.in != nil && !strings.EqualFold(p.in.name, p.name()) {
			r.refuse("expression parameter $$%s in %s, whose port %s is fed under another name", v.name, r.instance.path, p.name())
		}
	}
}

// literal joins a quoted text from its pieces, since PowerCenter expands parameters inside quotes too.
func (r *rewriter) literal(token string) string {
	if len(token) < 2 || !strings.HasSuffix(token, "'") {
		return token
	}
	var pieces []string
	body, end := token[1:len(token)-1], 0
	for _, at := range dollarWord().FindAllStringIndex(body, -1) {
		word := body[at[0]:at[1]]
		v := r.instance.scope.variables[strings.ToLower(word)]
		if v == nil && !sessionWord().MatchString(word) || v != nil && v.use == asExpression {
			continue
		}
		value := r.dollar(word, false)
		if v != nil && v.typ.IsTime() {
			value = "TO_CHAR(" + value + ", " + vendorDate + ")"
		} else if v != nil && v.typ.Kind != column.String {
			value = "TO_CHAR(" + value + ")"
		}
		pieces, end = append(pieces, "'"+body[end:at[0]]+"'", value), at[1]
	}
	if pieces == nil {
		return token
	}
	if pieces = slices.DeleteFunc(append(pieces, "'"+body[end:]+"'"), func(piece string) bool { return piece == "''" }); len(pieces) == 1 {
		return pieces[0]
	}
	return "(" + strings.Join(pieces, " || ") + ")"
}

// call translates the call of a Lookup at a place, and returns the place of its end.
func (r *rewriter) call(tokens []string, k, depth int) (string, int) {
	qualifier, name, _ := strings.Cut(tokens[k], ".")
	lookup := r.instance.scope.instance("", name)
	arguments, end := splitArguments(tokens, nextToken(tokens, k+1))
	switch where := r.instance.path + "." + r.where; {
	case !strings.EqualFold(qualifier, ":LKP"):
		what, known := map[string]string{":SP": "stored procedure", ":UDF": "user-defined function", ":EXT": "external procedure"}[strings.ToUpper(qualifier)]
		if !known {
			what = "reference"
		}
		r.giveUp("%s %s (%s)", what, tokens[k], where)
	case lookup == nil || lookup.kind != kindLookup || lookup.isUsed:
		r.giveUp("expression of %s: there is no unconnected Lookup %s", where, name)
	case end < 0 || depth == maxCallDepth:
		r.giveUp("expression of %s: the call of %s is not closed, or lies more than %d calls deep", where, name, maxCallDepth)
	}
	called := r.calledLookup(lookup)
	if len(arguments) != len(called.inputs) {
		r.giveUp("expression of %s.%s: %s takes %d argument(s), not %d", r.instance.path, r.where, name, len(called.inputs), len(arguments))
	}
	var texts []string
	for _, p := range called.arguments {
		value := r.rewrite(arguments[slices.Index(called.inputs, p)], depth+1)
		text := cast(value, p.typ)
		if p.typ.Kind == column.String && changes(value.typ, p.typ) && value.typ.Kind != column.Untyped {
			text = fmt.Sprintf("SUBSTR(%s, 1, %d)", text, p.typ.Size)
		}
		if _, hasDefault := r.defaultOf(p); hasDefault {
			fallback := r.rewrite(codeToken().FindAllString(p.get("DEFAULTVALUE"), -1), depth+1)
			text = fmt.Sprintf("IIF(ISNULL(%s), %s, %[1]s)", text, cast(fallback, p.typ))
		}
		r.spend(len(text))
		texts = append(texts, text)
	}
	r.calls, r.hasFraction = append(r.calls, called.node), r.hasFraction || called.hasFraction
	return ":LKP." + called.node.name + "(" + strings.Join(texts, ", ") + ")", end
}

// splitArguments cuts what stands between the parenthesis at a place and its partner, whose place it returns, or -1.
func splitArguments(tokens []string, open int) (arguments [][]string, end int) {
	if open == len(tokens) || tokens[open] != "(" {
		return nil, -1
	}
	for k, start, depth := open, open+1, 0; k < len(tokens); k++ {
		switch tokens[k] {
		case "(":
			depth++
		case ")":
			if depth--; depth == 0 {
				return append(arguments, tokens[start:k]), k
			}
		case ",":
			if depth == 1 {
				arguments, start = append(arguments, tokens[start:k]), k+1
			}
		}
	}
	return nil, -1
}

// closed returns an expression that more text may follow, even if it ends in a comment.
func closed(text string) string {
	if tokens := codeToken().FindAllString(text, -1); len(tokens) > 0 && isComment(tokens[len(tokens)-1]) {
		return text + "\n"
	}
	return text
}

// cast converts a value to the kind of a type, for use inside a larger expression.
func cast(value code, to column.Type) string {
	function := ""
	switch from := value.typ; {
	case from.Kind == column.Untyped || from.Kind == to.Kind:
	case to.Kind == column.String:
		function = "TO_CHAR"
	case to.IsWhole() && !from.IsWhole():
		function = "TO_BIGINT"
	case to.IsNumber() && from.Kind == column.String:
		function = "TO_DECIMAL"
	case to.IsTime() && from.Kind == column.String:
		function = "TO_DATE"
	}
	if function == "" {
		return closed(value.text)
	}
	return function + "(" + closed(value.text) + ")"
}

// assigned returns the expression for a field of a type. The engine converts by
// itself, but writes doubles and conditions in its own way.
func (t *translation) assigned(value code, to column.Type) string {
	if to.Kind == column.String && (value.typ.Kind == column.Double || value.typ.Kind == column.Boolean) {
		return cast(value, to)
	}
	return value.text
}
