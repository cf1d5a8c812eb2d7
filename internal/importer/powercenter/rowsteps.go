package powercenter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/expression/syntax"
	"github.com/riffle/riffle/internal/operator"
)

// conditional writes a node that passes its ports through, and has one expression.
func (t *translation) conditional(i *instance, attribute, fallback, kind, property string) *node {
	text := orElse(i.get(attribute), fallback)
	n, out := t.step(i, "", kind, t.enter(i, "", t.needs(i, text)).finish("in"))
	n.Set(property, compose.Code(t.code(i, property, text, false).tree.String()))
	passThrough(i)
	i.outlet("").stream = out
	return n
}

// orElse gives the fallback for an expression that is empty, or only a comment.
func orElse(text, fallback string) string {
	if syntax.IsEmpty(text) {
		return fallback + " " + text
	}
	return text
}

func (t *translation) filter(i *instance) {
	t.conditional(i, "Filter Condition", "TRUE", "filter", "condition")
}

func (t *translation) transactionControl(i *instance) {
	const goOn = "TC_CONTINUE_TRANSACTION"
	n := t.conditional(i, "Transaction Control Condition", goOn, "transactionControl", "expression")
	n.hasTransactions = !strings.EqualFold(n.Get("expression").Text, goOn)
	t.commitsTransactions = true
}

func (t *translation) updateStrategy(i *instance) {
	const attribute = "Update Strategy Expression"
	text := orElse(i.get(attribute), "DD_INSERT")
	switch isConstant := lists("DD_INSERT|DD_UPDATE|DD_DELETE|0|1|2", strings.TrimSpace(text)); {
	case t.rowType != "dataDriven":
		t.warn("the session treats all rows as %ss, so %s has no effect and is left out", t.rowType, i.path)
		i.outlet("").stream = t.enter(i, "", t.needs(i)).finish("in")
		passThrough(i)
	case isConstant || !i.no("Forward Rejected Rows"):
		t.conditional(i, attribute, "DD_INSERT", "updateStrategy", "expression").isFlagged = true
	default:
		// Rows that are not forwarded reach no reject file.
		c := t.enter(i, "", t.needs(i, text))
		flag, _ := c.add("update_flag", t.code(i, "expression", text, false), column.Of(column.Integer))
		kept, in := t.step(i, "kept", "filter", c.finish("in"))
		kept.Set("condition", compose.Code(fmt.Sprintf("ISNULL(%s) OR %[1]s <> DD_REJECT", spelling(flag.name))))
		n, out := t.step(i, "", "updateStrategy", in)
		n.Set("expression", compose.Code(spelling(flag.name)))
		n.isFlagged, i.outlet("").stream = true, out
		passThrough(i)
	}
}

func (t *translation) router(i *instance) {
	groups := i.definition.all("GROUP")
	var texts []string
	for _, g := range groups {
		texts = append(texts, g.get("EXPRESSION"))
	}
	needed := t.needs(i, texts...)
	for _, p := range i.ports {
		if p.links > 0 {
			needed[i.port(p.get("REF_FIELD"))] = true
		}
	}
	n, out := t.step(i, "", "router", t.enter(i, "", needed).finish("in"))
	taken := names{"default": 1}
	var written []compose.Object
	for _, g := range groups {
		name := "default"
		if g.is("TYPE", "INPUT") {
			continue
		} else if !g.is("TYPE", "OUTPUT/DEFAULT") {
			name = taken.claim(cmp.Or(strings.ReplaceAll(strings.TrimSpace(g.name()), ".", "_"), "group"))
			condition := t.code(i, g.name(), orElse(g.get("EXPRESSION"), "TRUE"), false)
			written = append(written, describe(compose.NewObject().Text("name", name).Set("condition", compose.Code(condition.tree.String())), g.get("DESCRIPTION")))
		}
		i.outlet(strings.ToLower(g.name())).stream = &stream{node: n, reference: compose.Text(n.name + "." + name), fields: out.fields}
	}
	n.Objects("groups", written...)
	for _, p := range i.ports {
		if input := i.port(p.get("REF_FIELD")); input != nil && p.links > 0 {
			p.give(input.in)
		}
	}
}

func (t *translation) union(i *instance) {
	outputs := slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return p.links == 0 })
	fills, needed := map[*port]*port{}, need{}
	for _, e := range i.definition.all("FIELDDEPENDENCY") {
		if input, output := i.port(e.get("INPUTFIELD")), i.port(e.get("OUTPUTFIELD")); input != nil && output != nil && output.links > 0 {
			fills[input], needed[input] = output, true
		}
	}
	name, fields := ownNames(), map[*port]*field{}
	for _, p := range outputs {
		t.checkType(p)
		fields[p] = &field{name: name(p), typ: p.typ}
	}
	var inputs []*stream
	for _, g := range i.definition.all("GROUP") {
		group := strings.ToLower(g.name())
		if !g.is("TYPE", "INPUT") || i.feed(group) == nil {
			continue
		}
		in, ports := t.enter(i, group, needed).finish(g.name()+"_in"), needed.inputs(i, group)
		if len(ports) != len(outputs) {
			t.giveUp("broken link: the group %s of %s does not have a port for each output", g.name(), i.path)
		}
		for _, p := range ports {
			f := fields[fills[p]]
			f.hasFraction = f.hasFraction || p.in.hasFraction
		}
		inputs = append(inputs, t.project(i, g.name(), in, ports, func(p *port) string { return fields[fills[p]].name }))
	}
	n, list := t.newNode(i, "", "union", operator.Transformation), compose.List()
	for _, in := range inputs {
		list.Items = append(list.Items, n.read(in))
	}
	n.Set("inputs", list)
	out := n.output(nil)
	for _, p := range outputs {
		p.give(fields[p])
		out.fields = append(out.fields, p.out)
	}
	i.outlet("").stream = out
}

func isNext(p *port) bool { return !strings.EqualFold(p.name(), "CURRVAL") }

// number adds a node for each Sequence that feeds a group of input ports, and gives those ports their fields.
func (t *translation) number(i *instance, group string, in *stream) *stream {
	next := map[*instance]*field{}
	var current []*port
	for _, p := range i.ports {
		if p.from == nil || p.from.owner.kind != kindSequence || p.group() != group {
			continue
		}
		if sequence := p.from.owner; !isNext(p.from) {
			current = append(current, p)
		} else if next[sequence] == nil {
			in, p.in = t.sequence(sequence, i, in)
			next[sequence] = p.in
		} else {
			p.in = next[sequence]
			p.in.waiting++
		}
	}
	c := t.calculate(i, in)
	for _, p := range current {
		sequence := p.from.owner
		value := syntax.Integer(sequence.number("Current Value", 1))
		if f := next[sequence]; f != nil {
			value = syntax.Operator("+", syntax.Field(f.name), syntax.Integer(sequence.number("Increment By", 1)))
		} else if sequence.takers > 0 {
			t.refuse("CURRVAL of %s is linked to %s, and NEXTVAL elsewhere", sequence.path, i.path)
		}
		p.in, _ = c.add("CURRVAL", code{tree: value}, column.Of(column.Bigint))
	}
	return c.finish("CURRVAL")
}

// counted adds a sequence node.
func (t *translation) counted(i *instance, suffix string, in *stream, name string, start, increment int, persists bool) (*node, *stream, *field) {
	f := &field{name: in.names().claim(name, i.name+"_"+name), typ: column.Of(column.Bigint), waiting: 1}
	n, out := t.step(i, suffix, "sequence", in)
	if n.Text("field", f.name); start != 1 {
		n.Set("start", compose.Number(start))
	}
	if increment != 1 {
		n.Set("increment", compose.Number(increment))
	}
	if persists {
		n.Set("persist", compose.Bool(true))
	}
	out.fields = append(out.fields, f)
	return n, out, f
}

// sharesCount reports whether other sessions may go on from a sequence node's last value.
// PowerCenter keeps that with the mapping, and Riffle with the task unless it has a counter.
func (t *translation) sharesCount(n *node) bool { return n.Get("persist") != nil && t.job.name != "" }

// counter names the place where the repository keeps an instance's current value.
func (i *instance) counter() string {
	if i.definition.is("REUSABLE", "YES") {
		return i.scope.folder.name() + "." + i.definition.name()
	}
	return i.scope.folder.name() + "." + i.scope.name() + "." + i.definition.name()
}

func (t *translation) sequence(s, taker *instance, in *stream) (*stream, *field) {
	suffix := ""
	if s.isBuilt {
		suffix = taker.name
	}
	s.isBuilt = true
	first, increment, last := s.number("Current Value", 1), s.number("Increment By", 1), s.number("End Value", math.MaxInt)
	if increment < 1 {
		s.unsupported("Increment By")
		increment = 1
	}
	n, out, f := t.counted(s, suffix, in, "NEXTVAL", first, increment, !s.yes("Reset"))
	if s.definition.is("REUSABLE", "YES") || s.scope.prefix != "" || s.takers > 1 || t.sharesCount(n) {
		n.Text("counter", s.counter())
	}
	cycles, restart := s.yes("Cycle"), s.number("Start Value", 0)
	if last == math.MaxInt {
		return out, f
	}
	count := syntax.Field(f.name)
	beyond := syntax.Call("ABORT", quoted(fmt.Sprintf("the sequence has passed its end value, %d", last)))
	if cycles && restart <= last && first <= last {
		// The counter runs on, and its values beyond the end are folded back.
		firstBeyond := syntax.Integer(first + ((last-first)/increment+1)*increment)
		period := syntax.Integer(((last-restart)/increment + 1) * increment)
		beyond = syntax.Operator("+", syntax.Integer(restart), syntax.Call("MOD", syntax.Operator("-", count, firstBeyond), period))
	}
	c := t.calculate(s, out)
	f.waiting--
	isWithin := syntax.Operator("<=", count, syntax.Integer(last))
	f, _ = c.add(f.name, code{tree: syntax.Call("IIF", isWithin, count, beyond)}, f.typ)
	return c.finish("end"), f
}

func (t *translation) normalizer(i *instance) {
	checkOccurs(i, i.definition, false)
	inputs, needed, positions := map[string][]*port{}, need{}, 1
	for _, p := range i.ports {
		if source := strings.ToLower(p.get("REF_SOURCE_FIELD")); p.has("INPUT") {
			inputs[source] = append(inputs[source], p)
			positions = max(positions, len(inputs[source]))
		}
	}
	var outputs, keys, indexes []*port
	for _, p := range i.ports {
		own := inputs[strings.ToLower(p.get("REF_SOURCE_FIELD"))]
		if p.links > 0 && len(own) > 1 && len(own) < positions {
			t.giveUp("fields that occur a different number of times (%s)", i.path)
		}
		switch {
		case p.links == 0:
		case p.has("GENERATED KEY"):
			keys = append(keys, p)
		case p.has("GENERATED COLUMN ID"):
			indexes = append(indexes, p)
		default:
			outputs = append(outputs, p)
			for _, input := range own {
				needed[input] = true
			}
		}
	}
	// With no list in use, any one still gives the rows.
	isList := func(p *port) bool {
		return positions > 1 && len(inputs[strings.ToLower(p.get("REF_SOURCE_FIELD"))]) == positions
	}
	if k := slices.IndexFunc(i.ports, isList); k >= 0 && !slices.ContainsFunc(outputs, isList) {
		for _, input := range inputs[strings.ToLower(i.ports[k].get("REF_SOURCE_FIELD"))] {
			needed[input] = true
		}
		outputs = append(outputs, &port{element: i.ports[k].element, typ: i.ports[k].typ})
	}
	in := t.project(i, "ports", t.enter(i, "", needed).finish("in"), needed.inputs(i, ""), ownNames())
	for _, p := range keys {
		start := cmp.Or(p.number("SEQUENCE_GENERATOR_VALUE"), 1)
		if i.yes("Restart") {
			start = 1
		}
		n, out, f := t.counted(i, p.fieldName(), in, p.fieldName(), start, 1, !i.yes("Restart") && !i.yes("Reset"))
		if in = out; t.sharesCount(n) {
			n.Text("counter", i.counter()+"."+p.name())
		}
		p.give(f)
	}
	t.pivot(i, in, inputs, outputs, indexes)
}

// pivot writes the normalizer itself. inputs lists the ports of each source field.
func (t *translation) pivot(i *instance, in *stream, inputs map[string][]*port, outputs, indexes []*port) {
	taken, listed := in.names(), map[*field]bool{}
	var lists []compose.Object
	var added []*field
	for _, p := range outputs {
		own := inputs[strings.ToLower(p.get("REF_SOURCE_FIELD"))]
		if len(own) == 1 {
			p.give(own[0].in)
		} else if len(own) > 1 {
			f, fields := &field{name: taken.claim(p.fieldName()), typ: p.typ}, compose.List()
			for _, input := range own {
				fields.Items, listed[input.in] = append(fields.Items, compose.Text(input.in.name)), true
				f.hasFraction = f.hasFraction || input.in.hasFraction
			}
			lists, added = append(lists, compose.NewObject().Text("name", f.name).Set("fields", fields)), append(added, f)
			p.give(f)
		}
	}
	if lists == nil {
		i.outlet("").stream = in
		return
	}
	n, out := t.step(i, "", "normalizer", in)
	if n.Objects("occurs", lists...); indexes != nil {
		index := &field{name: taken.claim(indexes[0].fieldName()), typ: column.Of(column.Integer)}
		n.Text("indexField", index.name)
		added = append(added, index)
		for _, p := range indexes {
			p.give(index)
		}
	}
	out.fields = append(slices.DeleteFunc(out.fields, func(f *field) bool { return listed[f] }), added...)
	i.outlet("").stream = out
}

func checkOccurs(i *instance, parent *element, isRepeated bool) {
	for _, e := range parent.all("SOURCEFIELD") {
		occurs := e.number("OCCURS") > 1
		if occurs && isRepeated || e.get("REDEFINES") != "" {
			i.refuse("OCCURS inside OCCURS, or REDEFINES (%s.%s)", i.path, e.name())
		}
		checkOccurs(i, e, isRepeated || occurs)
	}
}
