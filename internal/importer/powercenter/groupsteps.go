package powercenter

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

func setScope(n *emit.Node, i *instance) {
	if i.choice("Transformation Scope", "All Input", "", "Transaction", "each", "Row", "each") != "" {
		n.Text("scope", "transaction")
	} else {
		n.HasTransactions = false
	}
}

// keyList writes keys as one text where their names allow that.
func keyList(ports []*port, isDescending func(*port) bool) *mapping.Value {
	texts, list, isPlain := make([]string, len(ports)), compose.List(), true
	for k, p := range ports {
		key := compose.NewObject().Text("field", p.in.Name)
		texts[k] = p.in.Name
		isPlain = isPlain && plainName().MatchString(p.in.Name)
		if isDescending(p) {
			texts[k] += " DESC"
			key.Text("order", "desc")
		}
		list.Items = append(list.Items, key.Value)
	}
	if isPlain {
		return compose.Text(strings.Join(texts, ", "))
	}
	return list
}

func (t *translation) sorter(i *instance) {
	needed, isDistinct := t.needs(i), i.yes("Distinct")
	var keys []*port
	for _, p := range i.ports {
		if p.is("ISSORTKEY", "YES") && p.has("INPUT") {
			keys = append(keys, p)
		}
		needed[p] = needed[p] || isDistinct || p.is("ISSORTKEY", "YES")
	}
	in := t.project(i, "ports", t.enter(i, "", needed).finish("in"), needed.inputs(i, ""), ownNames())
	n, out := t.step(i, "", "sorter", in)
	if keys != nil {
		n.Set("keys", keyList(keys, func(p *port) bool { return p.is("SORTDIRECTION", "DESCENDING") }))
	}
	if isDistinct {
		n.Set("distinct", compose.Bool(true))
	}
	if i.no("Case Sensitive") {
		n.Set("caseSensitive", compose.Bool(false))
	}
	if i.yes("Null Treated Low") {
		n.Set("nullTreatedLow", compose.Bool(true))
	}
	setScope(n, i)
	passThrough(i)
	i.outlet("").stream = out
}

// enterGroups receives the rows of an Aggregator or Rank.
// What it computes for each row is
// done before it: its variables, and the outputs that isEarly picks. It returns the other outputs.
func (t *translation) enterGroups(i *instance, isEarly func(*port) bool) (in *emit.Stream, held, outputs []*port) {
	variables, outputs, texts := i.formulas()
	needed := t.needs(i, texts...)
	for _, p := range i.ports {
		if isEarly(p) && !p.has("INPUT") && !p.isVariable() && !slices.Contains(outputs, p) {
			outputs = append(outputs, p)
			for _, used := range i.mentions(p.get("EXPRESSION")) {
				needed[used] = true
			}
		}
		needed[p] = needed[p] || isEarly(p)
	}
	c := t.enter(i, "", needed).withVariables(variables)
	early := map[*port]*emit.Field{}
	for _, p := range outputs {
		if isEarly(p) {
			t.checkType(p)
			f, written := c.add(p.fieldName(), t.code(i, p.name(), p.get("EXPRESSION"), false), p.typ)
			t.annotate(written, p)
			early[p] = f
		}
	}
	c.expose(variables, needed)
	for _, p := range i.ports {
		if early[p] != nil {
			p.in = early[p]
		}
		if p.in != nil && needed[p] {
			held = append(held, p)
		}
	}
	return c.finish("in"), held, slices.DeleteFunc(outputs, isEarly)
}

func (t *translation) aggregator(i *instance) {
	in, held, outputs := t.enterGroups(i, (*port).isGroupKey)
	n, out := t.step(i, "", "aggregator", in)
	out.Fields = nil
	// No result takes the name of an input that another expression might read.
	taken, results := emit.Names{}, map[*emit.Field]*emit.Field{}
	for _, p := range held {
		taken.Reserve(p.in.Name)
	}
	var keys []string
	var fields []compose.Object
	for _, isKey := range []bool{true, false} {
		for _, p := range held {
			if p.isGroupKey() != isKey || !isKey && p.links == 0 {
				continue
			}
			if results[p.in] == nil {
				f := &emit.Field{Name: p.in.Name, Type: p.in.Type, HasFraction: p.in.HasFraction}
				results[p.in] = f
				out.Fields = append(out.Fields, f)
				if isKey {
					keys = append(keys, f.Name)
				} else {
					lastValue := compose.Code(spelling(f.Name))
					fields = append(fields, compose.NewObject().Text("name", f.Name).Set("expression", lastValue))
				}
			}
			p.give(results[p.in])
		}
	}
	for _, p := range outputs {
		t.checkType(p)
		value := t.code(i, p.name(), p.get("EXPRESSION"), true)
		p.give(&emit.Field{Name: taken.Claim(p.fieldNames()...), Type: p.typ, HasFraction: value.hasFraction})
		fields = append(fields, formula(p.out, t.assigned(value, p.typ)))
		out.Fields = append(out.Fields, p.out)
		t.annotate(fields[len(fields)-1], p)
	}
	if keys != nil {
		n.Set("groupBy", compose.Texts(keys...))
	}
	// PowerCenter does not rely on the order of rows that are data driven.
	if i.yes("Sorted Input") && keys != nil && t.rowType != "dataDriven" {
		n.Set("sortedInput", compose.Bool(true))
	}
	setScope(n, i)
	if fields != nil {
		n.Objects("fields", fields...)
	}
	i.outlet("").stream = out
}

func (t *translation) rank(i *instance) {
	isRanked := func(p *port) bool { return strings.Contains(strings.ToUpper(p.get("EXPRESSIONTYPE")), "RANKPORT") }
	in, held, outputs := t.enterGroups(i, func(p *port) bool { return p.isGroupKey() || isRanked(p) })
	n, out := t.step(i, "", "rank", t.project(i, "ports", in, held, ownNames()))
	var groups []string
	var keys []*port
	for _, p := range held {
		p.give(p.in)
		if isRanked(p) {
			keys = append(keys, p)
		} else if p.isGroupKey() {
			groups = append(groups, p.in.Name)
		}
	}
	if len(keys) != 1 {
		t.giveUp("%s has %d rank ports, and needs one", i.path, len(keys))
	}
	if groups != nil {
		n.Set("groupBy", compose.Texts(groups...))
	}
	order := i.choice("Top/Bottom", "Top", "desc", "Bottom", "asc")
	n.Set("keys", keyList(keys, func(*port) bool { return order == "desc" }))
	if i.no("Case Sensitive String Comparison") {
		if keys[0].in.Type.Kind == column.String {
			key := compose.NewObject().Text("field", keys[0].in.Name).Text("order", order)
			n.Objects("keys", key.Set("caseSensitive", compose.Bool(false)))
		}
		if slices.ContainsFunc(held, func(p *port) bool { return p.isGroupKey() && p.in.Type.Kind == column.String }) {
			i.unsupported("Case Sensitive String Comparison")
		}
	}
	if count := i.get("Number of Ranks"); strings.HasPrefix(count, "$") {
		n.Set("count", t.text(i, count))
	} else {
		n.Set("count", compose.Number(i.number("Number of Ranks", 1)))
	}
	index := &emit.Field{Name: out.Names().Claim("RANKINDEX"), Type: column.Of(column.Integer)}
	out.Fields = append(out.Fields, index)
	if index.Name != "RANKINDEX" {
		n.Text("rankField", index.Name)
	}
	for _, p := range i.ports {
		if p.is("EXPRESSIONTYPE", "RANKINDEX") {
			p.give(index)
			p.in = index
			index.Waiting++
		}
	}
	setScope(n, i)
	c := t.calculate(i, out)
	c.compute(outputs)
	i.outlet("").stream = c.finish("out")
}

// A comparison is one condition of a Joiner or Lookup.
type comparison struct {
	left, right *port
	op          string
}

var (
	conjunction    = pattern(`(?i)\s+AND\s+`)
	comparisonText = pattern(`^\s*([^\s<>=!^]+)\s*(<=|>=|<>|!=|\^=|=|<|>)\s*([^\s<>=!^]+)\s*$`)
)

// comparisons reads a condition, and puts on the left the ports that have a role.
func (t *translation) comparisons(i *instance, attribute, role string) (list []comparison) {
	for _, text := range conjunction().Split(i.get(attribute), -1) {
		var c comparison
		if match := comparisonText().FindStringSubmatch(text); match != nil {
			c = comparison{i.port(match[1]), i.port(match[3]), strings.NewReplacer("<>", "!=", "^=", "!=").Replace(match[2])}
		}
		if c.left != nil && c.right != nil && !c.left.has(role) {
			c = comparison{c.right, c.left, strings.NewReplacer("<", ">", ">", "<").Replace(c.op)}
		}
		hasBothSides := c.left != nil && c.right != nil && c.left.has(role) && !c.right.has(role) && c.right.has("INPUT")
		if !hasBothSides || i.kind == kindJoiner && (c.op != "=" || !c.left.has("INPUT")) {
			t.giveUp("%s = %s is not honoured (%s)", attribute, column.Quote(text), i.path)
		}
		list = append(list, c)
	}
	return list
}

func (t *translation) joiner(i *instance) {
	conditions := t.comparisons(i, "Join Condition", "MASTER")
	needed := t.needs(i)
	for _, c := range conditions {
		needed[c.left], needed[c.right] = true, true
	}
	name := ownNames()
	master := t.project(i, "master", t.enter(i, "master", needed).finish("master_in"), needed.inputs(i, "master"), name)
	detail := t.project(i, "detail", t.enter(i, "", needed).finish("detail_in"), needed.inputs(i, ""), name)
	n := t.newNode(i, "", "joiner", operator.Transformation)
	n.Set("master", n.Read(master)).Set("detail", n.Read(detail))
	var on []compose.Object
	for _, c := range conditions {
		on = append(on, compose.NewObject().Text("master", c.left.in.Name).Text("detail", c.right.in.Name))
	}
	n.Objects("on", on...)
	kind := i.choice("Join Type", "Normal Join", "",
		"Master Outer Join", "masterOuter", "Detail Outer Join", "detailOuter", "Full Outer Join", "fullOuter")
	if kind != "" {
		n.Text("joinType", kind)
	}
	if i.no("Case Sensitive String Comparison") {
		n.Set("caseSensitive", compose.Bool(false))
	}
	if i.yes("Sorted Input") {
		setSortedJoin(n, i, kind)
	}
	setScope(n, i)
	c := t.calculate(i, n.Output(slices.Concat(detail.Fields, master.Fields)))
	for _, p := range i.ports {
		mayBeMissing := kind == "fullOuter" || kind == "masterOuter" && p.has("MASTER") ||
			kind == "detailOuter" && !p.has("MASTER")
		if fallback, hasDefault := t.defaultOf(p); hasDefault && mayBeMissing && p.links > 0 && p.in != nil {
			p.in.Waiting--
			p.in, _ = c.add(p.in.Name, t.orDefault(p.in, fallback, p.typ), p.typ)
		}
	}
	passThrough(i)
	i.outlet("").stream = c.finish("out")
}

// setSortedJoin promises the usual order. In any other, a join that keeps no lone
// master row gives the same rows, in the same order, without the promise.
func setSortedJoin(n *emit.Node, i *instance, kind string) {
	usualOrder := [][2]string{
		{"Null ordering in master", nullIsHighest},
		{"Null ordering in detail", nullIsHighest},
		{"Master Sort Order", "Auto|Ascending"},
	}
	for _, usual := range usualOrder {
		if value := i.get(usual[0]); value != "" && !lists(usual[1], value) {
			if kind == "detailOuter" || kind == "fullOuter" {
				i.unsupported(usual[0])
			}
			return
		}
	}
	n.Set("sortedInput", compose.Bool(true))
}
