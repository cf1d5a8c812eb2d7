package resolve

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// maxNodes is the most nodes that a mapping may have.
const maxNodes = 5_000

func (r *resolver) readNodes() {
	lists := r.document.nodes()
	if count := len(slices.Concat(lists...)); count > maxNodes {
		r.Errorf(r.mapping.Root.Position, "the mapping has %d nodes, and the limit is %d; split it into several", count, maxNodes)
		return
	}
	var names []string
	for i, list := range lists {
		role := operator.Role(i)
		for _, written := range list {
			if r.isObject(written, "a "+role.String()) {
				names = append(names, nameOf(written))
				written = r.overridden(written, role)
				r.Nodes = append(r.Nodes, Node{role, written, r.declarationOf(written, role)})
			}
		}
	}
	r.checkOverrides(names)
}

func (r *resolver) declarationOf(written *mapping.Value, role operator.Role) *operator.Declaration {
	var node struct {
		Type property.Text `json:"type" help:"The kind of node."`
	}
	r.decoder.Peek(written, &node)
	for i, d := range r.Options.Declarations {
		if d.Role == role && strings.EqualFold(d.Type, node.Type.Value) {
			return &r.Options.Declarations[i]
		}
	}
	return nil
}

// overridden returns a node as the task has it.
func (r *resolver) overridden(node *mapping.Value, role operator.Role) *mapping.Value {
	if r.task.Overrides == nil {
		return node
	}
	for _, m := range r.task.Overrides.Members {
		if !strings.EqualFold(m.Name, nameOf(node)) || !r.isObject(m.Value, "an override") {
			continue
		}
		if name := m.Value.Get("name"); name != nil {
			r.Errorf(name.Position, "an override cannot rename a node; remove this")
		}
		override := without(m.Value, "name")
		from, to := r.declarationOf(node, role), r.declarationOf(overlay(node, override), role)
		if from != to && from != nil && to != nil {
			node = without(node, onlyOf(from, to)...)
		}
		node = overlay(node, override)
	}
	return node
}

// onlyOf names the properties of one type that another lacks.
func onlyOf(d, other *operator.Declaration) []string {
	kept := property.Names(other.New())
	return slices.DeleteFunc(property.Names(d.New()), func(name string) bool { return slices.Contains(kept, name) })
}

// checkOverrides reports those that name no node.
func (r *resolver) checkOverrides(names []string) {
	if !r.isObject(r.task.Overrides, `"overrides"`) {
		return
	}
	for _, m := range r.task.Overrides.Members {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, m.Name) }) {
			r.Errorf(m.Position, "the mapping has no node %q to override; %s", m.Name, suggest.Advice(m.Name, names, "nodes"))
		}
	}
}
