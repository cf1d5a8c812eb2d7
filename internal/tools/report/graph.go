package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

// The picture of the mapping. Its text is monospaced, so that widths are known here.

const (
	// The widths of one character, at the sizes in style.css.
	nameCell, smallCell = 7.6, 6.4
	// The most characters that are shown. A tooltip has the rest.
	longestName, longestLabel = 26, 18
	boxPadding, badgePadding  = 12, 6
	leastBoxWidth             = 92
	// widestFitted is the widest picture that is shrunk to fit the page. A wider one scrolls.
	widestFitted = 1700
)

type graph struct {
	Width, Height float64
	Nodes         []graphNode
	Edges         []graphEdge
	// These say what the legend has to explain.
	HasAdded, HasStandIns, HasRowless bool
}

func (g *graph) Fits() bool { return g.Width <= widestFitted }

type graphNode struct {
	frame
	// Index is the node's among the run's, or negative if it has none.
	Index                      int
	Class, Name, Kind, Tooltip string
	Badges                     []badge
}

type badge struct {
	Class, Text string
	X, Width    float64
}

type graphEdge struct {
	point
	Path, Rows, Label, Tooltip string
	// IsRowless is true for a call or a wait.
	IsRowless bool
}

// newGraph returns nil if the log tells of no nodes.
func newGraph(nodes []*history.Node) *graph {
	if len(nodes) == 0 {
		return nil
	}
	g, indexes := &graph{}, map[string]int{}
	for i, n := range nodes {
		indexes[n.Name] = i
		g.Nodes = append(g.Nodes, newGraphNode(i, n))
		g.HasAdded = g.HasAdded || n.Serves != ""
	}
	var arcs []arc
	var origins []string
	for to, n := range nodes {
		for _, link := range n.Inputs {
			from, known := indexes[link.From]
			if !known {
				from = -1
			}
			e := newGraphEdge(link, n.Name)
			g.Edges = append(g.Edges, e)
			origins = append(origins, link.From)
			g.HasRowless = g.HasRowless || e.IsRowless
			arcs = append(arcs, arc{from, to, max(textWidth(e.Rows, smallCell), textWidth(e.Label, smallCell))})
		}
	}
	ranks, cut := rank(len(nodes), arcs)
	for i, a := range arcs {
		if cut[i] {
			g.HasStandIns = true
			arcs[i].from = len(g.Nodes)
			ranks = append(ranks, ranks[a.to]-1)
			g.Nodes = append(g.Nodes, newStandIn(a.from, origins[i]))
		}
	}
	g.place(ranks, arcs)
	return g
}

func (g *graph) place(ranks []int, arcs []arc) {
	boxes := make([]box, len(g.Nodes))
	for i, n := range g.Nodes {
		badges := 0.0
		for _, b := range n.Badges {
			badges = b.X + b.Width + badgePadding
		}
		text := max(textWidth(n.Name, nameCell), textWidth(n.Kind, smallCell))
		boxes[i] = box{ranks[i], max(leastBoxWidth, badges, 2*boxPadding+text)}
	}
	d := arrange(boxes, arcs)
	g.Width, g.Height = math.Ceil(d.width), math.Ceil(d.height)
	for i, f := range d.frames {
		g.Nodes[i].frame = f
	}
	for i, r := range d.routes {
		g.Edges[i].point, g.Edges[i].Path = r.label, path(r.points)
	}
}

func newGraphNode(index int, n *history.Node) graphNode {
	drawn := graphNode{Index: index, Class: roleClass(n), Name: abridge(n.Name, longestName), Kind: n.Type}
	drawn.Tooltip = n.Name + ": " + n.Type
	if partitions := len(n.PartitionRows); partitions > 1 {
		drawn.Kind += fmt.Sprintf(" ×%d", partitions)
		drawn.Tooltip += fmt.Sprintf(", in %d partitions", partitions)
	}
	drawn.Kind = abridge(drawn.Kind, longestName)
	if n.Serves != "" {
		drawn.Tooltip += ", added by the plan for " + n.Serves
	}
	x := float64(badgePadding)
	mark := func(class, text string) {
		width := textWidth(text, smallCell) + 2*badgePadding
		drawn.Badges = append(drawn.Badges, badge{class, text, x, width})
		x += width + badgePadding
	}
	if n.SpillBytes > 0 {
		mark("spilled", "spilled "+history.Size(n.SpillBytes))
	}
	if n.Rejected > 0 {
		mark("rejected", humanize.Comma(n.Rejected)+" rejected")
	}
	return drawn
}

func roleClass(n *history.Node) string {
	switch {
	case n.Serves != "":
		return "added"
	case n.Role == "source" || n.Role == "target":
		return n.Role
	}
	return "transformation"
}

// newStandIn returns a box that names the origin of a link that cannot be drawn whole.
func newStandIn(index int, name string) graphNode {
	kind := "drawn elsewhere"
	if index < 0 {
		kind = "not in the log"
	}
	return graphNode{Index: index, Class: "stand-in", Name: abridge(name, longestName), Kind: kind, Tooltip: name + ": " + kind}
}

func newGraphEdge(link sessionlog.Link, to string) graphEdge {
	e := graphEdge{Label: abridge(link.Label, longestLabel), Tooltip: link.From + " → " + to}
	if link.Label != "" {
		e.Tooltip += " (" + link.Label + ")"
	}
	if link.Rows != nil {
		e.Rows = humanize.Comma(*link.Rows)
		e.Tooltip += ": " + e.Rows + " row(s)"
	}
	e.IsRowless = link.Rows == nil && (link.Label == "call" || link.Label == "after")
	return e
}

func textWidth(text string, cell float64) float64 { return cell * float64(uniseg.StringWidth(text)) }

// abridge drops the middle of a long text, since names often differ only at their ends.
func abridge(text string, cells int) string {
	text = display.Line(text)
	if uniseg.StringWidth(text) <= cells {
		return text
	}
	var head, tail strings.Builder
	after := uniseg.StringWidth(text)
	for letters, upTo := uniseg.NewGraphemes(text), 0; letters.Next(); after -= letters.Width() {
		upTo += letters.Width()
		if upTo <= cells/2 {
			head.WriteString(letters.Str())
		} else if after < cells-cells/2 {
			tail.WriteString(letters.Str())
		}
	}
	return head.String() + "…" + tail.String()
}

// path writes a route for SVG, with its corners rounded and its climbs curved.
func path(points []waypoint) string {
	const radius = lanePitch
	var d strings.Builder
	beside := func(p, toward waypoint) (x, y float64) {
		return p.X + radius*float64(cmp.Compare(toward.X, p.X)), p.Y + radius*float64(cmp.Compare(toward.Y, p.Y))
	}
	fmt.Fprintf(&d, "M%.1f %.1f", points[0].X, points[0].Y)
	for i := 1; i < len(points); i++ {
		last, p := points[i-1], points[i]
		switch {
		case p.isCorner:
			inX, inY := beside(p, last)
			outX, outY := beside(p, points[i+1])
			fmt.Fprintf(&d, "L%.1f %.1fQ%.1f %.1f %.1f %.1f", inX, inY, p.X, p.Y, outX, outY)
		case p.Y == last.Y:
			fmt.Fprintf(&d, "H%.1f", p.X)
		default:
			// The curve ends early, which leaves a level stretch for the arrowhead.
			end := p.X - radius
			middle := (last.X + end) / 2
			fmt.Fprintf(&d, "C%.1f %.1f %.1f %.1f %.1f %.1fH%.1f", middle, last.Y, middle, p.Y, end, p.Y, p.X)
		}
	}
	return d.String()
}
