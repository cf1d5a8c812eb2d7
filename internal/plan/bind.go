package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

type visitState uint8

const (
	unvisited visitState = iota
	visiting
	visited
)

// bind binds a listed node after those that feed it.
func (b *Builder) bind(n *Node) {
	if n.visit != unvisited || n.definition == nil {
		return
	}
	n.visit = visiting
	b.path = append(b.path, n)
	defer func() {
		n.visit = visited
		b.path = b.path[:len(b.path)-1]
	}()
	for _, name := range n.common.source.After {
		if target := b.awaited(name); target != nil {
			n.After = append(n.After, target)
			n.follow(target, target.Name)
		}
	}
	var inputs []Flow
	for i, name := range n.definition.Inputs() {
		in, from := b.connectInput(Feed{n.Name, i}, name)
		inputs = append(inputs, in)
		if from != nil {
			n.follow(from)
		}
	}
	if slices.ContainsFunc(inputs, func(in Flow) bool { return in.Edges == nil }) {
		b.Nodes = append(b.Nodes, n)
		return
	}
	n.Feeds = slices.Clone(inputs)
	isApart := slices.ContainsFunc(inputs, func(in Flow) bool { return in.IsApart })
	b.bindParts(n, b.arrange(n, inputs), func() operator.Definition { return b.freshDefinition(n) })
	b.checkCacheIsUsed(n, isApart || n.input.Partition != nil)
	if n.Role == operator.Target && b.settings.CommitsTransactions && !n.Parts[0].Inputs[0].HasCommits {
		b.warnOfDroppedCommits(n, n.Parts[0], map[*Node]bool{})
	}
}

// warnOfDroppedCommits looks upstream of a target that gets no commits for a node that does.
func (b *Builder) warnOfDroppedCommits(target *Node, p *Part, seen map[*Node]bool) {
	for _, edge := range p.Inputs {
		switch {
		case edge.IsReference:
		case edge.HasCommits:
			b.Warnf(target.written.Position, `commit is transaction, and %s will commit only at the end, `+
				`since %s drops the boundaries; give that node "scope": "transaction" if it takes one, `+
				`or put a transactionControl after it`, target.Name, p.Name)
		case !seen[edge.From.Node]:
			seen[edge.From.Node] = true
			b.warnOfDroppedCommits(target, edge.From, seen)
		}
	}
}

// follow makes a node wait for the targets that another waits for, and for more.
func (n *Node) follow(other *Node, more ...string) {
	n.follows = slices.Compact(slices.Sorted(slices.Values(slices.Concat(n.follows, other.follows, more))))
}

// checkCacheIsUsed allows for the collector of a partitioned input, which spills where the node says.
func (b *Builder) checkCacheIsUsed(n *Node, isPartitioned bool) {
	if n.Role == operator.Source || n.holdsRows() || n.needsOrder {
		return
	}
	for _, name := range property.Names(&n.cache) {
		if isPartitioned && name == "workDirectory" {
			continue
		}
		if v := n.written.Get(name); v != nil && v.Kind != mapping.Null {
			b.Errorf(v.Position, "%s holds no rows, so %s would have no effect; remove it", n.Name, name)
		}
	}
}

// connectInput is connect, unless the Builder's caller feeds the input.
func (b *Builder) connectInput(input Feed, name property.Text) (Flow, *Node) {
	if flow, isFed := b.feeds[input]; isFed {
		return flow, nil
	}
	return b.connect(name)
}

// connect finds the output of that name, and its node. There is none if the name
// is faulty, which is reported, or if its fields cannot be known.
func (b *Builder) connect(name property.Text) (Flow, *Node) {
	if !name.Known {
		return Flow{}, nil
	}
	if flow, isReplaced := b.standIns[strings.ToLower(name.Value)]; isReplaced {
		return flow, nil
	}
	from := b.byName[strings.ToLower(name.Value)]
	if dot := strings.LastIndexByte(name.Value, '.'); from == nil && dot > 0 {
		from = b.byName[strings.ToLower(name.Value[:dot])]
	}
	switch {
	case from == nil:
		b.Errorf(name.At, "there is no node %q; %s", name.Value, suggest.Advice(name.Value, b.names(), "nodes"))
	case from.Role == operator.Target:
		b.Errorf(name.At, "%s is a target, which passes no rows on; name the node that feeds it", from.Name)
	case from.visit == visiting:
		b.Errorf(name.At, "these nodes form a cycle: %s; change one of their inputs", b.describeCycle(from))
	default:
		b.bind(from)
		return b.outputOf(from, name), from
	}
	return Flow{}, nil
}

func (b *Builder) outputOf(from *Node, name property.Text) Flow {
	var names []string
	for _, out := range from.Outputs {
		names = append(names, out.Stream().Name)
		if !strings.EqualFold(out.Stream().Name, name.Value) {
			continue
		}
		if out.Stream().Schema == nil {
			return Flow{}
		}
		return out
	}
	if len(names) > 1 && strings.EqualFold(name.Value, from.Name) {
		b.Errorf(name.At, "%s has several outputs; name one of %s", from.Name, suggest.List(names))
	} else if names != nil {
		b.Errorf(name.At, "%q is not an output of %s; its outputs are %s", name.Value, from.Name, suggest.List(names))
	} else if len(from.Parts) > 0 && from.Parts[0].Callable != nil {
		b.Errorf(name.At, `%s has no "input", so it passes no rows on; `+
			`give it one, or call it in an expression as :LKP.%[1]s(…)`, from.Name)
	}
	return Flow{}
}

// awaited finds and binds a target that a source names in after, or reports why not.
func (b *Builder) awaited(name property.Text) *Node {
	switch target := b.byName[strings.ToLower(name.Value)]; {
	case !name.Known:
	case target == nil:
		b.Errorf(name.At, "there is no target %q; %s", name.Value, suggest.Advice(name.Value, b.names(), "nodes"))
	case target.Role != operator.Target:
		b.Errorf(name.At, "%s is a %s, and a source can wait only for targets; name a target", target.Name, target.Role)
	case target.visit == visiting:
		b.Errorf(name.At, "these nodes wait for each other in a cycle: %s; "+
			"read the rows that feed %s through another source", b.describeCycle(target), target.Name)
	default:
		b.bind(target)
		return target
	}
	return nil
}

// findLookup binds a lookup that an expression of a node calls.
func (b *Builder) findLookup(caller *Node, name string) (operator.Callable, error) {
	callee := b.byName[strings.ToLower(name)]
	switch {
	case callee == nil:
		return nil, fmt.Errorf("there is no lookup %q; %s", name, suggest.Advice(name, b.names(), "nodes"))
	case callee.visit == visiting:
		return nil, fmt.Errorf("these nodes form a cycle: %s; look into rows that do not depend on the call",
			b.describeCycle(callee))
	}
	b.bind(callee)
	switch {
	case len(callee.Parts) == 0:
		return nil, expression.ErrReported
	case callee.Parts[0].Callable == nil:
		return nil, fmt.Errorf(`%s cannot be called, since it is not a lookup without an "input"; name one that is`, callee.Name)
	}
	if !slices.Contains(caller.Calls, callee) {
		caller.Calls = append(caller.Calls, callee)
		caller.follow(callee)
	}
	return callee.Parts[0].Callable, nil
}

// describeCycle names the nodes in the direction that rows would flow.
func (b *Builder) describeCycle(start *Node) string {
	names := []string{start.Name}
	for _, n := range slices.Backward(b.path[slices.Index(b.path, start):]) {
		names = append(names, n.Name)
	}
	return strings.Join(names, " → ")
}
