package report

import (
	"cmp"
	"slices"
)

// The second step of the layout: the order and height of things in each layer.
// Even layers hold boxes, and odd ones the arcs' labels. An arc has a slot in every
// layer that it passes, so nothing else can stand in its way.

const (
	boxHeight = 46
	// A label is as high as a box, so that a chain in a fan runs straight.
	boxPitch, passPitch = boxHeight + 18, 18
	sweeps              = 6
)

// A slot is the room for a box, a label or a passing arc. y is its middle.
type slot struct {
	layer, place    int
	width, pitch, y float64
	before, after   []*slot
}

type layers [][]*slot

// A side gives a slot's neighbours in the layer before it, or in the one after.
type side func(*slot) []*slot

func slotsBefore(s *slot) []*slot { return s.before }
func slotsAfter(s *slot) []*slot  { return s.after }

// newLayers gathers all that is joined to the boxes. Depth first, a tree has no crossings.
func newLayers(boxes []*slot) (l layers) {
	seen := map[*slot]bool{}
	var visit func(*slot)
	visit = func(s *slot) {
		if seen[s] {
			return
		}
		for len(l) <= s.layer {
			l = append(l, nil)
		}
		seen[s] = true
		s.place = len(l[s.layer])
		l[s.layer] = append(l[s.layer], s)
		for _, next := range slices.Concat(s.after, s.before) {
			visit(next)
		}
	}
	for _, s := range boxes {
		visit(s)
	}
	return l
}

// sweep visits the layers backward if round is even, and else forward, with
// the way to a slot's neighbours in the layer just visited.
func (l layers) sweep(round int, visit func(layer []*slot, neighbours side)) {
	for i := range l {
		if round%2 == 0 {
			visit(l[len(l)-1-i], slotsAfter)
		} else {
			visit(l[i], slotsBefore)
		}
	}
}

// untangle sorts each layer by its neighbours' mean place, and keeps the best round.
func (l layers) untangle() {
	best, fewest := l.clone(), l.crossings()
	for round := 0; round < 2*sweeps && fewest > 0; round++ {
		// Ties go one way for two rounds and then the other, which undoes folds that neither would alone.
		l.sweep(round, func(layer []*slot, neighbours side) { sortByNeighbours(layer, neighbours, round%4 >= 2) })
		if crossings := l.crossings(); crossings < fewest {
			best, fewest = l.clone(), crossings
		}
	}
	for i, layer := range best {
		l[i] = layer
		number(layer)
	}
}

func (l layers) clone() (copied layers) {
	for _, layer := range l {
		copied = append(copied, slices.Clone(layer))
	}
	return copied
}

func number(layer []*slot) {
	for i, s := range layer {
		s.place = i
	}
}

// sortByNeighbours leaves in place the slots that have none.
func sortByNeighbours(layer []*slot, neighbours side, swapsTies bool) {
	var movable []*slot
	pull := make([]float64, len(layer))
	for i, s := range layer {
		if near := neighbours(s); len(near) > 0 {
			movable = append(movable, s)
			pull[i] = mean(near, func(n *slot) float64 { return float64(n.place) })
		}
	}
	if swapsTies {
		slices.Reverse(movable)
	}
	slices.SortStableFunc(movable, func(a, b *slot) int { return cmp.Compare(pull[a.place], pull[b.place]) })
	for i, s := range layer {
		if len(neighbours(s)) > 0 {
			layer[i], movable = movable[0], movable[1:]
		}
	}
	number(layer)
}

func mean(slots []*slot, of func(*slot) float64) (sum float64) {
	for _, s := range slots {
		sum += of(s)
	}
	return sum / float64(len(slots))
}

func (l layers) crossings() (count int) {
	for i := 1; i < len(l); i++ {
		// ends is a Fenwick tree of the arcs so far, by the place at which they end, from the bottom.
		size := len(l[i])
		ends := make([]int, size+1)
		for _, s := range l[i-1] {
			for _, next := range s.after {
				for j := size - next.place - 1; j > 0; j -= j & -j {
					count += ends[j]
				}
			}
			for _, next := range s.after {
				for j := size - next.place; j <= size; j += j & -j {
					ends[j]++
				}
			}
		}
	}
	return count
}

// straighten sets each slot's height.
func (l layers) straighten() {
	for round := range sweeps {
		l.sweep(round, level)
	}
}

// level puts each slot as near to the height of its neighbours as the others allow.
// Slots that would overlap move as one block, to the mean of their wishes.
func level(layer []*slot, neighbours side) {
	type block struct{ wishes, slots float64 }
	var blocks []block
	offsets := make([]float64, len(layer))
	for i, s := range layer {
		if i > 0 {
			offsets[i] = offsets[i-1] + (layer[i-1].pitch+s.pitch)/2
		}
		wish := s.y
		if near := neighbours(s); len(near) > 0 {
			wish = mean(near, func(n *slot) float64 { return n.y })
		}
		b := block{wish - offsets[i], 1}
		for last := len(blocks) - 1; last >= 0 && blocks[last].wishes/blocks[last].slots > b.wishes/b.slots; last-- {
			b.wishes += blocks[last].wishes
			b.slots += blocks[last].slots
			blocks = blocks[:last]
		}
		blocks = append(blocks, b)
	}
	i := 0
	for _, b := range blocks {
		for range int(b.slots) {
			layer[i].y = b.wishes/b.slots + offsets[i]
			i++
		}
	}
}
