package powercenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
)

const (
	lookupPolicy  = "Lookup policy on multiple match"
	allMatches    = "Use All Values"
	nullIsHighest = "Null Is Highest Value"
)

// A calledLookup is an unconnected Lookup.
type calledLookup struct {
	node *emit.Node
	// inputs are the ports that a call fills, and arguments those that the node takes, in its order.
	inputs, arguments []*port
	hasFraction       bool
}

// lookupRows writes the source that a Lookup looks into, with the ports that it compares or returns.
func (t *translation) lookupRows(i *instance, conditions []comparison, returned []*port) (*emit.Stream, map[*port]*emit.Field) {
	needed := need{}
	for _, c := range conditions {
		needed[c.left] = true
	}
	for _, p := range returned {
		needed[p] = true
	}
	ports := slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return !p.has("LOOKUP") })
	table := i.get("Lookup table name")
	if i.yes("Lookup cache persistent") && !i.yes("Re-cache from lookup source") {
		i.unsupported("Lookup cache persistent")
	}
	if i.isFile() {
		for _, name := range []string{"Lookup Sql Override", "Lookup Source Filter"} {
			if i.get(name) != "" {
				t.refuse("%s is not honoured on a flat file (%s)", name, i.path)
			}
		}
		f := t.newFile(i, "rows", operator.Source)
		defaultName := cmp.Or(table, i.definition.name()) + ".csv"
		f.setPath(f.pathOf("Lookup source file directory", "Lookup source filename", "$PMLookupFileDir", defaultName))
		if i.choice("Lookup source filetype", "Direct", "", "Indirect", "list") != "" {
			f.Set("fileList", compose.Bool(true))
		}
		return f.read(ports, needed)
	}
	t.checkUncached(i, table)
	n := t.newNode(i, "rows", "database", operator.Source)
	t.connect(n, i)
	out, filled := n.Output(nil), map[*port]*emit.Field{}
	var columns []compose.Object
	var selected []string
	for _, p := range ports {
		if needed[p] {
			t.checkType(p)
			filled[p] = &emit.Field{Name: p.name(), Type: p.typ, HasFraction: i.number("Subsecond Precision", 0) > 0}
			columns = append(columns, describeColumn(emit.Declare(p.name(), p.typ), p))
			selected = append(selected, quoteName(p.name()))
		}
	}
	query := i.get("Lookup Sql Override")
	filter := leadingWhere().ReplaceAllString(i.get("Lookup Source Filter"), "")
	if query == "" && filter != "" {
		query = "SELECT " + strings.Join(selected, ", ") + " FROM " + table + " WHERE " + filter
	}
	if query != "" {
		n.Set("query", compose.Code(t.sql(i, query)))
	} else {
		n.Set("table", t.text(i, table))
	}
	keepPadding(n, ports)
	n.Objects("fields", columns...)
	return out, filled
}

// checkUncached refuses a Lookup that might have seen the rows of its own run.
func (t *translation) checkUncached(i *instance, table string) {
	if !i.no("Lookup caching enabled") {
		return
	}
	for _, target := range t.instances {
		isSameTable := strings.EqualFold(target.definition.name(), table[strings.LastIndexByte(table, '.')+1:])
		if target.kind == kindTarget && !target.isFile() && isSameTable {
			t.refuse("Lookup caching enabled = \"NO\" is not honoured on a table that the mapping writes (%s)", i.path)
		}
	}
}

// ownOrder matches an override that keeps PowerCenter from adding its own ORDER BY.
var ownOrder = pattern(`(?is)\bORDER\s+BY\b.*--\s*$`)

// setMatching sets the properties that connected and called Lookups share.
func setMatching(n *emit.Node, i *instance, conditions []comparison, rows map[*port]*emit.Field, input func(*port) string) {
	var on []compose.Object
	for _, c := range conditions {
		o := compose.NewObject().Text("lookup", rows[c.left].Name)
		if c.op != "=" {
			o.Text("op", c.op)
			i.choice("Null ordering", nullIsHighest, "")
		}
		o.Text("input", input(c.right))
		if c.op == "=" && strings.EqualFold(rows[c.left].Name, input(c.right)) {
			o.Value = o.Get("lookup")
		}
		on = append(on, o)
	}
	n.Objects("on", on...)
	policy := i.choice(lookupPolicy, "Use Any Value", "",
		"Use First Value", "first", "Use Last Value", "last", "Report Error", "error", allMatches, "all")
	if ownOrder().MatchString(i.get("Lookup Sql Override")) {
		switch policy {
		case "first":
			policy = "" // The first to arrive.
		case "last":
			i.refuse("%s = \"Use Last Value\" is not honoured with an ORDER BY of the override's own (%s)", lookupPolicy, i.path)
		}
	}
	if policy != "" {
		n.Text("multipleMatch", policy)
	}
	if i.isFile() && i.no("Case Sensitive String Comparison") {
		n.Set("caseSensitive", compose.Bool(false))
	}
}

func (t *translation) lookup(i *instance) {
	conditions := t.comparisons(i, "Lookup condition", "LOOKUP")
	needed := t.needs(i)
	for _, c := range conditions {
		needed[c.right] = true
	}
	in := t.enter(i, "", needed).finish("in")
	returned := slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return p.links == 0 || !p.has("LOOKUP") })
	rows, filled := t.lookupRows(i, conditions, returned)
	n, out := t.step(i, "", "lookup", in)
	n.Set("lookup", n.Read(rows))
	setMatching(n, i, conditions, filled, func(p *port) string { return p.in.Name })
	taken := in.Names()
	var items []compose.Object
	for _, p := range returned {
		p.give(&emit.Field{Name: taken.Claim(p.fieldNames()...), Type: filled[p].Type, HasFraction: filled[p].HasFraction})
		item := compose.NewObject().Text("field", filled[p].Name)
		if p.out.Name != filled[p].Name {
			item.Text("as", p.out.Name)
		}
		if fallback, hasDefault := t.defaultOf(p); hasDefault {
			item.Set("default", compose.Code(t.assigned(fallback, p.typ)))
		}
		if len(item.Members) == 1 {
			item.Value = item.Get("field")
		}
		items = append(items, item)
		out.Fields = append(out.Fields, p.out)
	}
	if items != nil {
		n.Objects("return", items...)
	}
	passThrough(i)
	i.outlet("").stream = out
}

// calledLookup writes an unconnected Lookup when it is first called.
func (t *translation) calledLookup(i *instance) *calledLookup {
	if i.called != nil {
		return i.called
	}
	conditions := t.comparisons(i, "Lookup condition", "LOOKUP")
	isOutput := func(p *port) bool { return p.has("OUTPUT") && p.has("LOOKUP") }
	k := slices.IndexFunc(i.ports, func(p *port) bool { return p.has("RETURN") && p.has("LOOKUP") })
	if only := slices.IndexFunc(i.ports, isOutput); k < 0 && !slices.ContainsFunc(i.ports[only+1:], isOutput) {
		k = only
	}
	if k < 0 {
		t.giveUp("%s is called, and has no return port", i.path)
	}
	if name := identifier(i.name); name != i.name {
		i.name = t.graph.Names.Claim(name)
	}
	rows, filled := t.lookupRows(i, conditions, i.ports[k:k+1])
	returned := filled[i.ports[k]]
	i.called = &calledLookup{node: t.newNode(i, "", "lookup", operator.Transformation), hasFraction: returned.HasFraction}
	n := i.called.node
	n.Set("lookup", n.Read(rows))
	setMatching(n, i, conditions, filled, func(p *port) string { return p.name() })
	n.Set("return", compose.Texts(returned.Name))
	i.called.inputs = slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return !p.has("INPUT") })
	for _, c := range conditions {
		if !slices.Contains(i.called.arguments, c.right) {
			i.called.arguments = append(i.called.arguments, c.right)
		}
	}
	t.callees[n.Name] = returned.Type
	return i.called
}
