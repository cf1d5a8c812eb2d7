package powercenter

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
)

// A calculation gathers the variables and fields of one expression node.
type calculation struct {
	*translation
	instance *instance
	in       *emit.Stream
	taken    emit.Names
	// fields are those that will leave. places finds those that came in, by name.
	fields              []*emit.Field
	places              map[string]int
	variables, formulas []compose.Object
}

func (t *translation) calculate(i *instance, in *emit.Stream) *calculation {
	c := &calculation{
		translation: t, instance: i, in: in,
		taken: in.Names(), fields: slices.Clone(in.Fields), places: map[string]int{},
	}
	for k, f := range in.Fields {
		c.places[strings.ToLower(f.Name)] = k
	}
	return c
}

// add computes a field. It replaces one of that name which nothing waits for, or else takes another name.
func (c *calculation) add(name string, value code, typ column.Type) (*emit.Field, compose.Object) {
	f := &emit.Field{Name: name, Type: typ, Waiting: 1, HasFraction: value.hasFraction}
	if k, isTaken := c.places[strings.ToLower(name)]; isTaken && c.fields[k].Waiting == 0 {
		c.fields[k] = f
		delete(c.places, strings.ToLower(name))
	} else {
		f.Name = c.taken.Claim(name, c.instance.name+"_"+name)
		c.fields = append(c.fields, f)
	}
	c.formulas = append(c.formulas, formula(f, c.assigned(value, typ)))
	return f, c.formulas[len(c.formulas)-1]
}

func formula(f *emit.Field, text string) compose.Object {
	return emit.Declare(f.Name, f.Type).Set("expression", compose.Code(text))
}

// finish writes the node, unless it would do nothing.
func (c *calculation) finish(suffix string) *emit.Stream {
	if c.variables == nil && c.formulas == nil {
		return c.in
	}
	n, out := c.step(c.instance, suffix, "expression", c.in)
	if c.variables != nil {
		n.Objects("variables", c.variables...)
	}
	if c.formulas != nil {
		n.Objects("fields", c.formulas...)
	}
	out.Fields = c.fields
	return out
}

// need is a set of ports whose values an instance uses.
type need map[*port]bool

// needs returns the ports that are linked onward, or named in those expressions.
func (t *translation) needs(i *instance, texts ...string) need {
	needed := need{}
	for _, p := range i.ports {
		needed[p] = p.links > 0
	}
	for _, text := range texts {
		for _, p := range i.mentions(text) {
			needed[p] = true
		}
	}
	return needed
}

// inputs lists the needed input ports of one group.
func (n need) inputs(i *instance, group string) (ports []*port) {
	for _, p := range i.ports {
		if n[p] && p.has("INPUT") && p.group() == group {
			ports = append(ports, p)
		}
	}
	return ports
}

// receive returns the rows that reach a group of input ports, and gives each linked port its field.
func (t *translation) receive(i *instance, group string) *emit.Stream {
	in := t.streamOf(i, i.feed(group))
	for _, p := range i.ports {
		if p.from == nil || p.group() != group || p.from.owner.kind == kindSequence {
			continue
		}
		p.in = p.from.out
		if p.in == nil && p.from.owner.kind != kindInput {
			t.giveUp("broken link: nothing gives %s.%s a value", p.from.owner.path, p.from.name())
		}
	}
	return t.number(i, group, in)
}

// enter receives the rows of a group of input ports, and releases the ports that are not needed. The
// calculation that it returns has the conversions and default values that the others call for.
func (t *translation) enter(i *instance, group string, needed need) *calculation {
	c := t.calculate(i, t.receive(i, group))
	for _, p := range i.ports {
		if p.group() == group && !needed[p] {
			p.release()
		}
	}
	for _, p := range needed.inputs(i, group) {
		c.admit(p)
	}
	return c
}

// admit converts the value that arrives at a port, and puts the port's default in place of NULL.
func (c *calculation) admit(p *port) {
	if p.owner.kind != kindInput {
		c.checkType(p)
	}
	arriving, typ := p.in, p.typ
	fallback, hasDefault := c.defaultOf(p)
	value := code{tree: keyword("NULL")}
	switch {
	case arriving == nil && hasDefault:
		value = fallback
	case arriving == nil && typ.Kind == column.Untyped:
		return
	case arriving == nil:
	case hasDefault:
		value = c.orDefault(arriving, fallback, typ)
	case changes(arriving.Type, typ):
		value = c.codeOf(arriving)
	default:
		return
	}
	if arriving != nil {
		arriving.Waiting--
	}
	p.in, _ = c.add(p.fieldName(), value, typ)
}

func (t *translation) checkType(p *port) {
	if p.typ.Kind == column.Untyped {
		t.giveUp("data type %s (%s.%s)", column.Quote(p.get("DATATYPE")), p.owner.path, p.name())
	}
}

// defaultOf returns a port's default value, unless it has none that does anything.
func (t *translation) defaultOf(p *port) (code, bool) {
	text := strings.TrimSpace(p.get("DEFAULTVALUE"))
	isStock := strings.EqualFold(strings.Join(strings.Fields(text), ""), "ERROR('transformationerror')")
	doesNothing := isStock && !p.has("INPUT") || strings.EqualFold(text, "NULL") && p.has("INPUT")
	if text == "" || p.owner.kind == kindInput || doesNothing {
		return code{}, false
	}
	if slices.ContainsFunc(tokensOf(text), isQualified) {
		t.giveUp("the default of %s.%s calls another transformation", p.owner.path, p.name())
	}
	return t.code(p.owner, "the default of "+p.name(), text, false), true
}

func (t *translation) orDefault(f *emit.Field, fallback code, typ column.Type) code {
	value := t.codeOf(f)
	value.tree = ifNull(value.tree, cast(fallback, typ), cast(value, typ))
	value.typ = t.computed(typ)
	value.hasFraction = value.hasFraction || fallback.hasFraction
	return value
}

// give makes a field the value that leaves by a port.
func (p *port) give(f *emit.Field) {
	p.out = f
	if f != nil {
		f.Waiting += p.links
	}
}

// passThrough lets the ports that are both input and output give what they got.
func passThrough(i *instance) {
	for _, p := range i.ports {
		if p.has("INPUT") && p.has("OUTPUT") && p.out == nil {
			p.give(p.in)
		}
	}
}

// release ends a port's hold on its field.
func (p *port) release() {
	if p.in != nil {
		p.in.Waiting--
		p.in = nil
	}
}

func (p *port) isVariable() bool { return p.has("LOCAL VARIABLE") || p.has("VARIABLE") }

// formulas lists the ports that PowerCenter evaluates: every variable, and the outputs that are linked.
func (i *instance) formulas() (variables, outputs []*port, texts []string) {
	for _, p := range i.ports {
		switch {
		case p.isVariable():
			variables = append(variables, p)
		case p.links > 0 && !p.has("INPUT") && !p.is("EXPRESSIONTYPE", "RANKINDEX"), p.isGroupKey() && !p.has("INPUT"):
			outputs = append(outputs, p)
		default:
			continue
		}
		texts = append(texts, p.get("EXPRESSION"))
	}
	return variables, outputs, texts
}

func (p *port) isGroupKey() bool {
	return strings.Contains(strings.ToUpper(p.get("EXPRESSIONTYPE")), "GROUPBY")
}

// withVariables returns a calculation that has the variable ports. They run before
// fields do, so it begins a new node if any field is computed already.
func (c *calculation) withVariables(variables []*port) *calculation {
	if variables == nil {
		return c
	}
	c = c.calculate(c.instance, c.finish("in"))
	for _, p := range variables {
		c.checkType(p)
		p.in = &emit.Field{Name: c.taken.Claim(p.fieldNames()...), Type: p.typ, Waiting: 1}
	}
	for _, p := range variables {
		value := c.code(c.instance, p.name(), p.get("EXPRESSION"), false)
		p.in.HasFraction = value.hasFraction
		c.variables = append(c.variables, emit.Describe(formula(p.in, c.assigned(value, p.typ)), p.description()))
	}
	return c
}

// expose makes fields of the variable ports, for a node that has no variables of its own.
func (c *calculation) expose(variables []*port, needed need) {
	for _, p := range variables {
		if needed[p] {
			p.in, _ = c.add(p.fieldName()+"_value", c.codeOf(p.in), p.typ)
		}
	}
}

// compute adds output ports. An input's name is free again after its last use.
func (c *calculation) compute(outputs []*port) {
	used, last := make([][]*port, len(outputs)), map[*port]int{}
	for k, p := range outputs {
		used[k] = c.instance.mentions(p.get("EXPRESSION"))
		for _, input := range used[k] {
			last[input] = k
		}
	}
	for _, p := range c.instance.ports {
		if _, isUsed := last[p]; !isUsed {
			p.release()
		}
	}
	for k, p := range outputs {
		c.checkType(p)
		value := c.code(c.instance, p.name(), p.get("EXPRESSION"), false)
		for _, input := range used[k] {
			if last[input] == k {
				input.release()
			}
		}
		f, written := c.add(p.fieldName(), value, p.typ)
		c.annotate(written, p)
		f.Waiting--
		p.give(f)
	}
}

// annotate gives a computed field its port's default value and description.
func (t *translation) annotate(written compose.Object, p *port) {
	if fallback, hasDefault := t.defaultOf(p); hasDefault {
		written.Set("onError", compose.Code(t.assigned(fallback, p.typ)))
	}
	emit.Describe(written, p.description())
}

func (t *translation) expression(i *instance) {
	variables, outputs, texts := i.formulas()
	c := t.enter(i, "", t.needs(i, texts...)).withVariables(variables)
	passThrough(i)
	c.compute(outputs)
	out := c.finish("")
	if out == c.in && i.description() != "" {
		_, out = t.step(i, "", "copy", out)
	}
	i.outlet("").stream = out
}
