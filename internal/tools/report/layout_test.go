package report

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

// randomArcs makes anything from a chain to a fan, with no cycle, and the boxes in no order.
func randomArcs(random *rand.Rand, boxes int) (arcs []arc) {
	shuffled, reach := random.Perm(boxes), 1+random.IntN(boxes)
	for to := 1; to < boxes; to++ {
		for range []int{0, 1, 1, 1, 1, 1, 2, 3}[random.IntN(8)] {
			arcs = append(arcs, arc{shuffled[to-1-random.IntN(min(reach, to))], shuffled[to], float64(random.IntN(90))})
		}
	}
	return arcs
}

func arranged(t *testing.T, boxes int, arcs []arc) drawing {
	ranks, cut := rank(boxes, arcs)
	require.NotContains(t, cut, true)
	var all []box
	for i, r := range ranks {
		all = append(all, box{r, float64(leastBoxWidth + i*37%130)})
	}
	return arrange(all, arcs)
}

// overlaps reports whether the rectangle that two points span reaches into a frame.
func overlaps(f frame, a, b point) bool {
	const rounding = 0.01
	return max(a.X, b.X) > f.X+rounding && min(a.X, b.X) < f.X+f.Width-rounding &&
		max(a.Y, b.Y) > f.Y && min(a.Y, b.Y) < f.Y+boxHeight
}

func TestNothingOverlapsAndArcsGoForward(t *testing.T) {
	wraps := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		boxes := 1 + random.IntN(70)
		arcs := randomArcs(random, boxes)
		d := arranged(t, boxes, arcs)
		isFree := func(a, b point, but int) bool {
			for i, f := range d.frames {
				if i != but && overlaps(f, a, b) {
					return false
				}
			}
			return min(a.X, b.X, a.Y, b.Y) >= 0 && max(a.X, b.X) <= d.width && max(a.Y, b.Y) <= d.height
		}
		for i, f := range d.frames {
			require.True(t, isFree(f.point, point{f.X + f.Width, f.Y + boxHeight}, i), "seed %d, box %d", seed, i)
		}
		for i, r := range d.routes {
			from, to := d.frames[arcs[i].from], d.frames[arcs[i].to]
			first, last, hasWrapped := r.points[0], r.points[len(r.points)-1], false
			ends := []float64{from.X + from.Width, from.Y + boxHeight/2, to.X, to.Y + boxHeight/2}
			require.InDeltaSlice(t, ends, []float64{first.X, first.Y, last.X, last.Y}, 0.01)
			for j, p := range r.points[1:] {
				before := r.points[j]
				require.True(t, isFree(before.point, p.point, -1), "seed %d, arc %d", seed, i)
				require.True(t, p.X >= before.X || p.isCorner && before.isCorner,
					"seed %d: arc %d goes back within a band", seed, i)
				hasWrapped = hasWrapped || p.isCorner
			}
			if hasWrapped {
				wraps++
				require.Greater(t, to.Y, from.Y+boxHeight, "seed %d, arc %d", seed, i)
			}
			label := frame{point{r.label.X - arcs[i].labelWidth/2, r.label.Y - boxHeight/2}, arcs[i].labelWidth}
			for _, other := range d.routes[:i] {
				require.False(t, overlaps(label, other.label, other.label), "seed %d, label %d", seed, i)
			}
		}
	}
	assert.Positive(t, wraps)
}

func TestCrossingsThatCanBeAvoidedAre(t *testing.T) {
	// A zigzag between two layers, entered in its middle.
	var slots []*slot
	for i := range 9 {
		slots = append(slots, &slot{layer: 2 * (i % 2)})
	}
	for i := 1; i < len(slots); i += 2 {
		join(slots[i-1], slots[i], 0)
		join(slots[i+1], slots[i], 0)
	}
	l := newLayers(append([]*slot{slots[4]}, slots...))
	require.Positive(t, l.crossings())
	l.untangle()
	assert.Zero(t, l.crossings())
}

func TestALongChainWrapsToThePage(t *testing.T) {
	var arcs []arc
	for to := 1; to < 60; to++ {
		arcs = append(arcs, arc{to - 1, to, 60})
	}
	d := arranged(t, 60, arcs)
	assert.Less(t, d.width, float64(widestFitted))
	assert.Less(t, d.height, 1200.0)
}

func node(name string, inputs ...string) *history.Node {
	n := &history.Node{}
	n.Name, n.Type = name, "copy"
	for _, from := range inputs {
		n.Inputs = append(n.Inputs, sessionlog.Link{From: from})
	}
	return n
}

func TestLongLinksDoNotSquareTheWork(t *testing.T) {
	// Each node of a chain is also fed by the first.
	pathBytes := func(count int) (bytes int) {
		nodes := []*history.Node{node("0")}
		for i := 1; i < count; i++ {
			nodes = append(nodes, node(fmt.Sprint(i), fmt.Sprint(i-1), "0"))
		}
		g := newGraph(nodes)
		require.Len(t, g.Edges, 2*(count-1))
		require.Equal(t, count > 60, g.HasStandIns)
		for _, e := range g.Edges {
			bytes += len(e.Path)
		}
		return bytes
	}
	pathBytes(60)
	assert.Less(t, pathBytes(5000), 12*pathBytes(500))
}

func TestCyclesAndUnknownOriginsGetStandIns(t *testing.T) {
	g := newGraph([]*history.Node{node("a", "b"), node("b", "a"), node("self", "self"), node("orphan", "gone")})
	var standIns []string
	for _, n := range g.Nodes[4:] {
		standIns = append(standIns, n.Tooltip)
	}
	assert.Equal(t, []string{"a: drawn elsewhere", "self: drawn elsewhere", "gone: not in the log"}, standIns)
}
