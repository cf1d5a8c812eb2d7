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
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
)

// conditional writes a node that passes its ports through, and has one expression.
func (t *translation) conditional(i *instance, attribute, fallback, kind, property string) *emit.Node {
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
	n.HasTransactions = !strings.EqualFold(n.Get("expression").Text, goOn)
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
		t.conditional(i, attribute, "DD_INSERT", "updateStrategy", "expression").IsFlagged = true
	default:
		// Rows that are not forwarded reach no reject file.
		c := t.enter(i, "", t.needs(i, text))
		flag, _ := c.add("update_flag", t.code(i, "expression", text, false), column.Of(column.Integer))
		kept, in := t.step(i, "kept", "filter", c.finish("in"))
		kept.Set("condition", compose.Code(fmt.Sprintf("ISNULL(%s) OR %[1]s <> DD_REJECT", spelling(flag.Name))))
		n, out := t.step(i, "", "updateStrategy", in)
		n.Set("expression", compose.Code(spelling(flag.Name)))
		n.IsFlagged = true
		i.outlet("").stream = out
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
	taken := emit.Names{"default": 1}
	var written []compose.Object
	for _, g := range groups {
		name := "default"
		if g.is("TYPE", "INPUT") {
			continue
		} else if !g.is("TYPE", "OUTPUT/DEFAULT") {
			name = taken.Claim(cmp.Or(strings.ReplaceAll(strings.TrimSpace(g.name()), ".", "_"), "group"))
			condition := t.code(i, g.name(), orElse(g.get("EXPRESSION"), "TRUE"), false)
			group := compose.NewObject().Text("name", name).Set("condition", compose.Code(condition.tree.String()))
			written = append(written, emit.Describe(group, g.get("DESCRIPTION")))
		}
		reference := compose.Text(n.Name + "." + name)
		i.outlet(strings.ToLower(g.name())).stream = &emit.Stream{Node: n, Reference: reference, Fields: out.Fields}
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
		input, output := i.port(e.get("INPUTFIELD")), i.port(e.get("OUTPUTFIELD"))
		if input != nil && output != nil && output.links > 0 {
			fills[input] = output
			needed[input] = true
		}
	}
	name, fields := ownNames(), map[*port]*emit.Field{}
	for _, p := range outputs {
		t.checkType(p)
		fields[p] = &emit.Field{Name: name(p), Type: p.typ}
	}
	var inputs []*emit.Stream
	for _, g := range i.definition.all("GROUP") {
		group := strings.ToLower(g.name())
		if !g.is("TYPE", "INPUT") || i.feed(group) == nil {
			continue
		}
		in := t.enter(i, group, needed).finish(g.name() + "_in")
		ports := needed.inputs(i, group)
		if len(ports) != len(outputs) {
			t.giveUp("broken link: the group %s of %s does not have a port for each output", g.name(), i.path)
		}
		for _, p := range ports {
			f := fields[fills[p]]
			f.HasFraction = f.HasFraction || p.in.HasFraction
		}
		inputs = append(inputs, t.project(i, g.name(), in, ports, func(p *port) string { return fields[fills[p]].Name }))
	}
	n := t.newNode(i, "", "union", operator.Transformation)
	list := compose.List()
	for _, in := range inputs {
		list.Items = append(list.Items, n.Read(in))
	}
	n.Set("inputs", list)
	out := n.Output(nil)
	for _, p := range outputs {
		p.give(fields[p])
		out.Fields = append(out.Fields, p.out)
	}
	i.outlet("").stream = out
}

func isNext(p *port) bool { return !strings.EqualFold(p.name(), "CURRVAL") }

// number adds a node for each Sequence that feeds a group of input ports, and gives those ports their fields.
func (t *translation) number(i *instance, group string, in *emit.Stream) *emit.Stream {
	next := map[*instance]*emit.Field{}
	var current []*port
	for _, p := range i.ports {
		if p.from == nil || p.from.owner.kind != kindSequence || p.group() != group {
			continue
		}
		sequence := p.from.owner
		if !isNext(p.from) {
			current = append(current, p)
		} else if next[sequence] == nil {
			in, p.in = t.sequence(sequence, i, in)
			next[sequence] = p.in
		} else {
			p.in = next[sequence]
			p.in.Waiting++
		}
	}
	c := t.calculate(i, in)
	for _, p := range current {
		sequence := p.from.owner
		value := syntax.Integer(sequence.number("Current Value", 1))
		if f := next[sequence]; f != nil {
			value = syntax.Operator("+", syntax.Field(f.Name), syntax.Integer(sequence.number("Increment By", 1)))
		} else if sequence.takers > 0 {
			t.refuse("CURRVAL of %s is linked to %s, and NEXTVAL elsewhere", sequence.path, i.path)
		}
		p.in, _ = c.add("CURRVAL", code{tree: value}, column.Of(column.Bigint))
	}
	return c.finish("CURRVAL")
}

// counted adds a sequence node.
func (t *translation) counted(
	i *instance, suffix string, in *emit.Stream, name string, start, increment int, persists bool,
) (*emit.Node, *emit.Stream, *emit.Field) {
	f := &emit.Field{Name: in.Names().Claim(name, i.name+"_"+name), Type: column.Of(column.Bigint), Waiting: 1}
	n, out := t.step(i, suffix, "sequence", in)
	n.Text("field", f.Name)
	if start != 1 {
		n.Set("start", compose.Number(start))
	}
	if increment != 1 {
		n.Set("increment", compose.Number(increment))
	}
	if persists {
		n.Set("persist", compose.Bool(true))
	}
	out.Fields = append(out.Fields, f)
	return n, out, f
}

// sharesCount reports whether other sessions may go on from a sequence node's last value.
// PowerCenter keeps that with the mapping, and Riffle with the task unless it has a counter.
func (t *translation) sharesCount(n *emit.Node) bool {
	return n.Get("persist") != nil && t.job.name != ""
}

// counter names the place where the repository keeps an instance's current value.
func (i *instance) counter() string {
	if i.definition.is("REUSABLE", "YES") {
		return i.scope.folder.name() + "." + i.definition.name()
	}
	return i.scope.folder.name() + "." + i.scope.name() + "." + i.definition.name()
}

func (t *translation) sequence(s, taker *instance, in *emit.Stream) (*emit.Stream, *emit.Field) {
	suffix := ""
	if s.isBuilt {
		suffix = taker.name
	}
	s.isBuilt = true
	first := s.number("Current Value", 1)
	increment := s.number("Increment By", 1)
	last := s.number("End Value", math.MaxInt)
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
	count := syntax.Field(f.Name)
	beyond := syntax.Call("ABORT", quoted(fmt.Sprintf("the sequence has passed its end value, %d", last)))
	if cycles && restart <= last && first <= last {
		// The counter runs on, and its values beyond the end are folded back.
		firstBeyond := syntax.Integer(first + ((last-first)/increment+1)*increment)
		period := syntax.Integer(((last-restart)/increment + 1) * increment)
		position := syntax.Call("MOD", syntax.Operator("-", count, firstBeyond), period)
		beyond = syntax.Operator("+", syntax.Integer(restart), position)
	}
	c := t.calculate(s, out)
	f.Waiting--
	isWithin := syntax.Operator("<=", count, syntax.Integer(last))
	f, _ = c.add(f.Name, code{tree: syntax.Call("IIF", isWithin, count, beyond)}, f.Type)
	return c.finish("end"), f
}

func (t *translation) normalizer(i *instance) {
	checkOccurs(i, i.definition, false)
	inputs, needed, positions := map[string][]*port{}, need{}, 1
	for _, p := range i.ports {
		source := strings.ToLower(p.get("REF_SOURCE_FIELD"))
		if p.has("INPUT") {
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
		in = out
		if t.sharesCount(n) {
			n.Text("counter", i.counter()+"."+p.name())
		}
		p.give(f)
	}
	t.pivot(i, in, inputs, outputs, indexes)
}

// pivot writes the normalizer itself. inputs lists the ports of each source field.
func (t *translation) pivot(i *instance, in *emit.Stream, inputs map[string][]*port, outputs, indexes []*port) {
	taken, listed := in.Names(), map[*emit.Field]bool{}
	var lists []compose.Object
	var added []*emit.Field
	for _, p := range outputs {
		own := inputs[strings.ToLower(p.get("REF_SOURCE_FIELD"))]
		if len(own) == 1 {
			p.give(own[0].in)
		} else if len(own) > 1 {
			f := &emit.Field{Name: taken.Claim(p.fieldName()), Type: p.typ}
			fields := compose.List()
			for _, input := range own {
				fields.Items = append(fields.Items, compose.Text(input.in.Name))
				listed[input.in] = true
				f.HasFraction = f.HasFraction || input.in.HasFraction
			}
			lists = append(lists, compose.NewObject().Text("name", f.Name).Set("fields", fields))
			added = append(added, f)
			p.give(f)
		}
	}
	if lists == nil {
		i.outlet("").stream = in
		return
	}
	n, out := t.step(i, "", "normalizer", in)
	n.Objects("occurs", lists...)
	if indexes != nil {
		index := &emit.Field{Name: taken.Claim(indexes[0].fieldName()), Type: column.Of(column.Integer)}
		n.Text("indexField", index.Name)
		added = append(added, index)
		for _, p := range indexes {
			p.give(index)
		}
	}
	out.Fields = append(slices.DeleteFunc(out.Fields, func(f *emit.Field) bool { return listed[f] }), added...)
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
