package plan

import "slices"

// Link is a line of the plan's picture: a way in which a node depends on another.
type Link struct {
	From *Node
	// Label is a router's group, "lookup", "call", "after", or empty.
	Label string
	// Edges lists the edges that it stands for, one for each partition.
	Edges []Edge
}

// Links returns what feeds a node, then what it calls or waits for.
func (n *Node) Links() (links []Link) {
	for _, part := range n.Parts {
		for _, edge := range part.Inputs {
			link := Link{From: edge.From.Node}
			if edge.From.Serves == nil {
				link.Label = edge.From.Binding.Outputs[edge.Output].Name
			}
			if edge.IsReference && link.Label == "" {
				link.Label = "lookup"
			}
			i := slices.IndexFunc(links, func(l Link) bool { return l.From == link.From && l.Label == link.Label })
			if i < 0 {
				i = len(links)
				links = append(links, link)
			}
			if !slices.ContainsFunc(links[i].Edges, func(e Edge) bool { return e.From == edge.From && e.Output == edge.Output }) {
				links[i].Edges = append(links[i].Edges, edge)
			}
		}
	}
	for _, callee := range n.Calls {
		links = append(links, Link{From: callee, Label: "call"})
	}
	for _, target := range n.After {
		links = append(links, Link{From: target, Label: "after"})
	}
	return links
}
