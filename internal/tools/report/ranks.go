package report

import (
	"cmp"
	"slices"
)

// The first step of the layout: which column each box stands in.

// An arc joins two boxes, by their indexes. from is negative if there is no such box.
type arc struct {
	from, to   int
	labelWidth float64
}

// Arcs may pass over this many columns, all told. With no limit, the work
// would grow with the square of the mapping's size.
const freePasses, passesPerArc = 2000, 4

// rank gives each box a column. It also tells which arcs cannot be drawn from end
// to end: those from nowhere, those that close a cycle, and the longest if there
// are too many long ones. Every other arc leads to a later column.
func rank(boxes int, arcs []arc) (ranks []int, cut []bool) {
	ranks, cut = make([]int, boxes), make([]bool, len(arcs))
	into, outOf := make([][]int, boxes), make([][]int, boxes)
	for i, a := range arcs {
		into[a.to] = append(into[a.to], i)
	}
	begun, done := make([]bool, boxes), make([]bool, boxes)
	var order []int
	var visit func(int)
	visit = func(b int) {
		if begun[b] {
			return
		}
		begun[b] = true
		for _, i := range into[b] {
			from := arcs[i].from
			cut[i] = from < 0 || begun[from] && !done[from]
			if !cut[i] {
				visit(from)
				ranks[b] = max(ranks[b], ranks[from]+1)
				outOf[from] = append(outOf[from], b)
			}
		}
		done[b] = true
		order = append(order, b)
	}
	for b := range boxes {
		visit(b)
	}
	// A lookup's source belongs beside the lookup, and not in the first column.
	for _, b := range slices.Backward(order) {
		if len(outOf[b]) > 0 {
			ranks[b] = ranks[slices.MinFunc(outOf[b], func(x, y int) int { return cmp.Compare(ranks[x], ranks[y]) })] - 1
		}
	}
	cutLongest(ranks, arcs, cut)
	return ranks, cut
}

func cutLongest(ranks []int, arcs []arc, cut []bool) {
	var whole []int
	for i := range arcs {
		if !cut[i] {
			whole = append(whole, i)
		}
	}
	passes := func(i int) int { return ranks[arcs[i].to] - ranks[arcs[i].from] - 1 }
	slices.SortStableFunc(whole, func(i, j int) int { return cmp.Compare(passes(i), passes(j)) })
	left := freePasses + passesPerArc*len(arcs)
	for _, i := range whole {
		left -= passes(i)
		cut[i] = left < 0
	}
}
