package powercenter

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/expression/syntax"
	"github.com/riffle/riffle/internal/importer/emit"
)

// code is an expression over fields.
type code struct {
	tree        *syntax.Node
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
	// vendorName matches :LKP.rates and its like, the names that begin with dollar signs, and those of ports.
	vendorName = pattern(`(?i)^(?::[a-z]+\.` + portName + `|` + dollarName + `|` + portName + `)`)
	dollarWord = pattern(`(?i)` + dollarName)
	plainName  = pattern(`^[\pL_][\pL\d_$#@]*$`)
	fineTime   = pattern(`(?i)\b(SYSDATE|SYSTIMESTAMP|SESSSTARTTIME|WORKFLOWSTARTTIME|[MUN]S)\b`)
	setter     = pattern(`(?i)^SET(MAX|MIN|COUNT)?VARIABLE$`)
)

// parser reads PowerCenter's language, which differs from Riffle's only in its names.
var parser = syntax.Parser{ForeignName: func(text string) string { return vendorName().FindString(text) }}

// tokensOf returns the tokens of an expression up to any fault, which is reported when it is translated.
func tokensOf(text string) []syntax.Token {
	tokens, _ := parser.Scan(text)
	return tokens
}

// isQualified reports a name such as :LKP.rates.
func isQualified(token syntax.Token) bool { return token.Kind == syntax.Name && token.Text[0] == ':' }

// mentions lists the ports that an expression may read.
func (i *instance) mentions(text string) (ports []*port) {
	tokens := tokensOf(text)
	for k, token := range tokens {
		if isCalled := k+1 < len(tokens) && tokens[k+1].Is("("); token.Kind != syntax.Name || isCalled {
			continue
		}
		if p := i.port(token.Text); p != nil {
			ports = append(ports, p)
		} else if v := i.scope.variables[strings.ToLower(token.Text)]; v != nil && v.use == asExpression {
			return slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return !p.has("INPUT") && !p.isVariable() })
		}
	}
	return ports
}

func spelling(name string) string { return syntax.Field(name).String() }

func quoted(text string) *syntax.Node { return syntax.Leaf(syntax.String, text) }

func keyword(name string) *syntax.Node { return syntax.Leaf(syntax.Name, name) }

func (t *translation) codeOf(f *emit.Field) code {
	return code{tree: syntax.Field(f.Name), typ: t.computed(f.Type), hasFraction: f.HasFraction}
}

// A rewriter turns an expression over ports into one over fields.
type rewriter struct {
	*translation
	instance *instance
	// where names the expression in messages.
	where     string
	isGrouped bool
	// compiler knows just what the expression names, and tells its type.
	compiler    expression.Compiler
	known       map[string]bool
	hasFraction bool
}

// code translates an expression of an instance. isGrouped admits aggregate functions.
func (t *translation) code(i *instance, where, text string, isGrouped bool) code {
	r := &rewriter{translation: t, instance: i, where: i.path + "." + where, isGrouped: isGrouped, known: map[string]bool{}}
	r.hasFraction = fineTime().MatchString(text)
	r.compiler.Environment = &expression.Environment{LowPrecision: !t.highPrecision, BuiltIns: builtIns, Started: time.Now()}
	r.compiler.FindCallee = func(name string, _ []column.Type) (*expression.Callee, error) {
		return &expression.Callee{Type: t.computed(t.callees[name])}, nil
	}
	return r.translate(text, 0)
}

// translate parses, rewrites and checks a text. depth counts the calls of Lookups that it lies in.
func (r *rewriter) translate(text string, depth int) code {
	tree, err := parser.Parse(strings.TrimSpace(orElse(strings.TrimSpace(text), "NULL")))
	if err != nil {
		// What Riffle lacks is a better reason than the syntax that comes with it.
		for _, token := range tokensOf(text) {
			r.checkQualifier(token)
		}
		r.report(err)
		return code{tree: keyword("NULL")}
	}
	return r.typed(r.rewrite(tree, depth).InPlaceOf(tree))
}

// rewrite returns what takes a node's place, and changes the nodes under it.
func (r *rewriter) rewrite(n *syntax.Node, depth int) *syntax.Node {
	if isQualified(n.Token) {
		return r.call(n, depth)
	}
	for k, operand := range n.Operands {
		if k == 0 && n.IsCall && setter().MatchString(n.Text) && isDollarName(operand) {
			n.ReplaceOperand(k, r.dollar(operand.Text, true))
		} else {
			n.ReplaceOperand(k, r.rewrite(operand, depth))
		}
	}
	switch {
	case n.Kind == syntax.String && n.Source[0] == '\'':
		return r.literal(n)
	case n.Kind != syntax.Name || n.IsCall:
		return n
	}
	switch p := r.instance.port(n.Text); {
	case p != nil && p.in != nil:
		return r.field(p)
	case p != nil:
		r.giveUp("expression of %s: it reads %s, which is no input or variable port", r.where, n.Text)
	case isDollarName(n):
		return r.dollar(n.Text, false)
	case strings.EqualFold(n.Text, "SYSTIMESTAMP"):
		return syntax.Call(n.Text)
	}
	return n
}

func isDollarName(n *syntax.Node) bool {
	return n.Kind == syntax.Name && !n.IsCall && len(n.Text) > 1 && n.Text[0] == '$'
}

// typed compiles what will be written, to learn its type and its faults.
func (r *rewriter) typed(tree *syntax.Node) code {
	compiler := new(r.compiler) // a copy, since compiling leaves state behind
	if r.isGrouped {
		compiler = compiler.Grouped(nil)
	}
	compiled, errs := compiler.Compile(tree.String())
	for _, err := range errs {
		r.report(err)
	}
	return code{tree: tree, typ: compiled.Type, hasFraction: r.hasFraction}
}

func (r *rewriter) report(err *syntax.Error) {
	message, _, _ := strings.Cut(err.Error(), "\n")
	r.refuse("expression of %s: %s", r.where, message)
}

func (r *rewriter) field(p *port) *syntax.Node {
	if key := strings.ToLower(p.in.Name); !r.known[key] {
		r.known[key] = true
		r.hasFraction = r.hasFraction || p.in.HasFraction
		r.compiler.Fields = append(r.compiler.Fields, column.Field{Name: p.in.Name, Type: r.computed(p.in.Type)})
	}
	return syntax.Field(p.in.Name)
}

var builtIns = map[string]string{"$PMMappingName": "", "$PMSessionName": "", "$PMWorkflowName": ""}

// vendorDateText writes a date as PowerCenter does when it expands a parameter.
func vendorDateText(date *syntax.Node) *syntax.Node {
	return syntax.Call("TO_CHAR", date, quoted("MM/DD/YYYY HH24:MI:SS"))
}

// dollar translates a name that begins with dollar signs. isSet is true where a function sets it.
func (r *rewriter) dollar(word string, isSet bool) *syntax.Node {
	if table, isTable := r.tableNamed(word); isTable {
		return quoted(table)
	}
	for name := range builtIns {
		if strings.EqualFold(name, word) {
			return keyword(name)
		}
	}
	if strings.EqualFold(word, "$$$SessStartTime") {
		return vendorDateText(keyword("SESSSTARTTIME"))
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
		r.known["$$"+p.name] = true
		r.compiler.Parameters = append(r.compiler.Parameters, known)
	}
	return syntax.Leaf(syntax.Parameter, p.name)
}

// checkPortNames refuses code that comes at run time, where fields are not named as its ports are.
func (r *rewriter) checkPortNames(v *parameter) {
	for _, p := range r.instance.ports {
		if p.in != nil && !strings.EqualFold(p.in.Name, p.name()) {
			r.refuse("expression parameter $$%s in %s, whose port %s is fed under another name",
				v.name, r.instance.path, p.name())
		}
	}
}

// literal joins a quoted text from its pieces, since PowerCenter expands parameters inside quotes too.
func (r *rewriter) literal(n *syntax.Node) *syntax.Node {
	var pieces []*syntax.Node
	addText := func(text string) {
		if text != "" {
			pieces = append(pieces, quoted(text))
		}
	}
	end := 0
	for _, at := range dollarWord().FindAllStringIndex(n.Text, -1) {
		word := n.Text[at[0]:at[1]]
		v := r.instance.scope.variables[strings.ToLower(word)]
		if v == nil && !sessionWord().MatchString(word) || v != nil && v.use == asExpression {
			continue
		}
		value := r.dollar(word, false)
		if v != nil && v.typ.IsTime() {
			value = vendorDateText(value)
		} else if v != nil && v.typ.Kind != column.String {
			value = syntax.Call("TO_CHAR", value)
		}
		addText(n.Text[end:at[0]])
		pieces = append(pieces, value)
		end = at[1]
	}
	if pieces == nil {
		return n
	}
	addText(n.Text[end:])
	joined := pieces[0]
	if len(pieces) == 1 {
		return joined
	}
	for _, piece := range pieces[1:] {
		joined = syntax.Operator("||", joined, piece)
	}
	return syntax.Operator("(", joined)
}

var qualifiers = map[string]string{":SP": "stored procedure", ":UDF": "user-defined function", ":EXT": "external procedure"}

// checkQualifier gives up on a reference to anything but a Lookup.
func (r *rewriter) checkQualifier(token syntax.Token) {
	qualifier, _, _ := strings.Cut(strings.ToUpper(token.Text), ".")
	if isQualified(token) && qualifier != ":LKP" {
		r.giveUp("%s %s (%s)", cmp.Or(qualifiers[qualifier], "reference"), token.Text, r.where)
	}
}

// call translates the call of a Lookup. Each argument gets the type and default of the port that it fills.
func (r *rewriter) call(n *syntax.Node, depth int) *syntax.Node {
	r.checkQualifier(n.Token)
	_, name, _ := strings.Cut(n.Text, ".")
	lookup := r.instance.scope.instance("", name)
	switch {
	case lookup == nil || lookup.kind != kindLookup || lookup.isUsed:
		r.giveUp("expression of %s: there is no unconnected Lookup %s", r.where, name)
	case !n.IsCall || depth == maxCallDepth:
		r.giveUp("expression of %s: the call of %s is not closed, or lies more than %d calls deep", r.where, name, maxCallDepth)
	}
	called := r.calledLookup(lookup)
	if len(n.Operands) != len(called.inputs) {
		r.giveUp("expression of %s: %s takes %d argument(s), not %d", r.where, name, len(called.inputs), len(n.Operands))
	}
	var arguments []*syntax.Node
	for _, p := range called.arguments {
		written := n.Operands[slices.Index(called.inputs, p)]
		// The arguments may change places, so they keep their comments and lose their indentation.
		written.Before = strings.TrimLeftFunc(written.Before, unicode.IsSpace)
		written.After = strings.TrimRightFunc(written.After, unicode.IsSpace)
		value := r.typed(r.rewrite(written, depth+1).InPlaceOf(written))
		argument := cast(value, p.typ)
		if p.typ.Kind == column.String && changes(value.typ, p.typ) && value.typ.Kind != column.Untyped {
			argument = syntax.Call("SUBSTR", argument, syntax.Integer(1), syntax.Integer(p.typ.Size))
		}
		if _, hasDefault := r.defaultOf(p); hasDefault {
			argument = ifNull(argument, cast(r.translate(p.get("DEFAULTVALUE"), depth+1), p.typ), argument)
		}
		r.spend(len(argument.String()))
		arguments = append(arguments, argument)
	}
	r.calls = append(r.calls, called.node)
	r.hasFraction = r.hasFraction || called.hasFraction
	return syntax.CallLookup(called.node.Name, arguments...)
}

func ifNull(value, then, otherwise *syntax.Node) *syntax.Node {
	return syntax.Call("IIF", syntax.Call("ISNULL", value), then, otherwise)
}

// cast converts a value to the kind of a type, for use inside a larger expression.
func cast(value code, to column.Type) *syntax.Node {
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
		return value.tree
	}
	return syntax.Call(function, value.tree)
}

// assigned returns the expression for a field of a type. The engine converts by
// itself, but writes doubles and conditions in its own way.
func (t *translation) assigned(value code, to column.Type) string {
	if to.Kind == column.String && (value.typ.Kind == column.Double || value.typ.Kind == column.Boolean) {
		return cast(value, to).String()
	}
	return value.tree.String()
}
