package report

import (
	"math"
	"slices"
)

// The last step of the layout: layers become columns, from left to right. A long
// mapping wraps into bands as text does into lines, and its arcs return in lanes
// between the bands.

const (
	// bandWidth is about what the page has room for.
	bandWidth = 1280
	// mostLanes is how many arcs may wrap together. More could not be told apart.
	mostLanes, lanePitch = 12, 8
	margin               = 12
	leastGap, mostGap    = 16, 160
)

// A box is a node to be placed.
type box struct {
	rank  int
	width float64
}

type point struct{ X, Y float64 }

// A frame is where a box is, by its top left corner.
type frame struct {
	point
	Width float64
}

// A route is the way of an arc. From each point to the next it stays within the
// rectangle that the two span, but for the rounding of corners.
type route struct {
	points []waypoint
	label  point
}

type waypoint struct {
	point
	isCorner bool
}

// A drawing has a frame for each box, and a route for each arc.
type drawing struct {
	width, height float64
	frames        []frame
	routes        []route
}

type column struct {
	x, width float64
	// gap is the room before it, in which arcs change height.
	gap  float64
	band *band
}

type band struct {
	// first and last are its layers.
	first, last int
	// shift turns a slot's height into one in the drawing.
	shift, right, bottom float64
}

// arrange lays out boxes. Each arc must lead to a higher rank.
func arrange(boxes []box, arcs []arc) drawing {
	lowest := math.MaxInt
	for _, b := range boxes {
		lowest = min(lowest, b.rank)
	}
	slots, ways := make([]*slot, len(boxes)), make([][]*slot, len(arcs))
	for i, b := range boxes {
		slots[i] = &slot{layer: 2 * (b.rank - lowest), width: b.width, pitch: boxPitch}
	}
	for i, a := range arcs {
		ways[i] = join(slots[a.from], slots[a.to], a.labelWidth)
	}
	l := newLayers(slots)
	l.untangle()
	l.straighten()
	columns := l.columns()
	var d drawing
	for _, b := range l.wrap(columns) {
		d.stack(l, b)
	}
	for _, s := range slots {
		c := columns[s.layer]
		d.frames = append(d.frames, frame{point{c.x, s.y + c.band.shift - boxHeight/2}, c.width})
	}
	for _, way := range ways {
		d.routes = append(d.routes, l.route(way, columns))
	}
	return d
}

// join returns the slots of an arc, with both its ends. The second holds the label.
func join(from, to *slot, labelWidth float64) []*slot {
	way := []*slot{from, {layer: from.layer + 1, width: labelWidth, pitch: boxPitch}}
	for layer := from.layer + 2; layer < to.layer; layer++ {
		way = append(way, &slot{layer: layer, pitch: passPitch})
	}
	way = append(way, to)
	for i, s := range way[1:] {
		way[i].after = append(way[i].after, s)
		s.before = append(s.before, way[i])
	}
	return way
}

// columns gives each layer its width, and a gap that grows with the climb to it.
func (l layers) columns() []column {
	columns := make([]column, len(l))
	for i, layer := range l {
		c := &columns[i]
		for _, s := range layer {
			c.width = max(c.width, s.width)
			for _, before := range s.before {
				c.gap = max(c.gap, min(leastGap+3*math.Sqrt(math.Abs(s.y-before.y)), mostGap))
			}
		}
	}
	return columns
}

// wrap divides the columns into bands of about one width, and sets their x.
func (l layers) wrap(columns []column) (bands []*band) {
	var rest, share, x float64
	for _, c := range columns {
		rest += c.gap + c.width
	}
	for i := range columns {
		c := &columns[i]
		if i == 0 || i%2 == 0 && len(l[i-1]) <= mostLanes && x+c.gap+c.width/2 > share {
			bands = append(bands, &band{first: i})
			x = margin + l.lanesBefore(i)
			share = math.Inf(1)
			if rest > bandWidth {
				share = x + rest/math.Ceil(rest/bandWidth)
			}
		}
		c.band = bands[len(bands)-1]
		c.x = x + c.gap
		x = c.x + c.width
		rest = rest - c.gap - c.width
		c.band.last, c.band.right = i, x
	}
	return bands
}

// lanesBefore returns the room for the arcs that wrap, in a band that begins with this layer.
func (l layers) lanesBefore(layer int) float64 {
	if layer == 0 || layer == len(l) {
		return 0
	}
	return lanePitch * float64(len(l[layer-1]))
}

// stack puts a band below those so far.
func (d *drawing) stack(l layers, b *band) {
	top, bottom := math.Inf(1), math.Inf(-1)
	// Arcs come into a band at the heights at which they left the one before.
	for _, s := range slices.Concat(l[max(b.first-1, 0) : b.last+1]...) {
		top, bottom = min(top, s.y-s.pitch/2), max(bottom, s.y+s.pitch/2)
	}
	b.shift = d.height + lanePitch - top
	b.bottom = bottom + b.shift
	lanes := l.lanesBefore(b.last + 1)
	d.width = max(d.width, b.right+lanes+margin)
	d.height = b.bottom + lanes + lanePitch
}

func (l layers) route(way []*slot, columns []column) (r route) {
	add := func(x, y float64, isCorner bool) { r.points = append(r.points, waypoint{point{x, y}, isCorner}) }
	for i, s := range way {
		c := columns[s.layer]
		y := s.y + c.band.shift
		if i > 0 && s.layer == c.band.first {
			// The lanes nest, so arcs that wrap together do not cross.
			last, above := way[i-1], columns[s.layer-1].band
			lane := lanePitch * float64(len(l[last.layer])-last.place)
			right, left, between := above.right+lane, margin+lane-lanePitch, above.bottom+lane
			add(right, last.y+above.shift, true)
			add(right, between, true)
			add(left, between, true)
			add(left, last.y+c.band.shift, true)
			add(c.x-c.gap, last.y+c.band.shift, false)
		}
		if i > 0 {
			add(c.x, y, false)
		}
		if i < len(way)-1 {
			add(c.x+c.width, y, false)
		}
		if i == 1 {
			r.label = point{c.x + c.width/2, y}
		}
	}
	return r
}
