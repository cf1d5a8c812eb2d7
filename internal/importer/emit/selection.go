package emit

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/mapping"
)

// A Pick is a field that is selected, with its new name.
type Pick struct {
	Field *Field
	As    string
}

// Selection returns the property that makes a stream just those fields, which is "" if it is so already.
func Selection(in *Stream, picks []Pick, isOrdered bool) (property string, list *mapping.Value) {
	list = compose.List()
	kept, isPlain := map[*Field]bool{}, true
	for _, p := range picks {
		item := compose.Text(p.Field.Name)
		if !strings.EqualFold(p.As, p.Field.Name) || strings.Contains(p.As, ",") {
			item = compose.NewObject().Text("field", p.Field.Name).Text("as", p.As).Value
			isPlain = false
		}
		list.Items = append(list.Items, item)
		kept[p.Field] = true
	}
	dropped, next := compose.List(), 0
	for _, f := range in.Fields {
		if !kept[f] {
			dropped.Items = append(dropped.Items, compose.Text(f.Name))
			continue
		}
		isPlain = isPlain && (!isOrdered || picks[next].Field == f)
		next++
	}
	switch {
	case isPlain && len(dropped.Items) == 0:
		return "", nil
	case isPlain && len(dropped.Items) < len(picks):
		return "drop", dropped
	}
	return "select", list
}

// SetSelection gives a copy node the property from Selection, as its last. out is the node's output.
func (n *Node) SetSelection(property string, list *mapping.Value, out *Stream) {
	n.Set(property, list)
	n.selected = out.Reference
}

// FoldSelections leaves each selection to the node before it, where nothing else reads that.
func (g *Graph) FoldSelections() {
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *Node) bool {
		if n.selected == nil {
			return false
		}
		before, own := n.Reads[0], n.Members[len(n.Members)-1]
		if before.readers > 1 || before.selected != nil || before.Get("groups") != nil {
			return false
		}
		before.Set(own.Name, own.Value)
		n.selected.Text = n.Get("input").Text
		return true
	})
}
