package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

// The timeline and the memory chart. They share one axis, and all places on them are percentages.

// A phase is an entry of the legend.
type phase struct{ Name, Meaning string }

var phases = []phase{
	{sessionlog.Reading, "A source reads its rows"},
	{sessionlog.Filling, "Rows come into the cache"},
	{sessionlog.Spilling, "The cache is full, and rows go to disk"},
	{sessionlog.Merging, "All rows are in, and none is out yet"},
	{sessionlog.Emitting, "Rows are handed on"},
	{sessionlog.Writing, "A target takes rows"},
	{sessionlog.Committing, "A target's rows become visible"},
}

type tick struct {
	At    float64
	Label string
}

// An axis runs from the start of the run to its end, in seconds.
type axis float64

func newAxis(run *history.Run) axis {
	const shortest, longest = 1e-4, 1e9
	end := run.Seconds
	for _, n := range run.Nodes {
		for _, p := range n.Phases {
			end = max(end, p.End)
		}
	}
	return axis(min(max(end, shortest), longest))
}

func percent(part, whole float64) float64 {
	if part <= 0 || whole <= 0 {
		return 0
	}
	return 100 * min(part/whole, 1)
}

func (a axis) at(seconds float64) float64 { return percent(seconds, float64(a)) }

// Ticks returns round times, and none so near the end that its label would be cut.
func (a axis) Ticks() (ticks []tick) {
	const most, last = 9, 96
	least, unit := float64(a)/most, 1.0
	for unit < time.Hour.Seconds() && least > 30*unit {
		unit *= 60
	}
	step := unit * roundUp(least/unit)
	if unit > 1 {
		step = max(step, unit)
	}
	if step == 50*unit && unit < time.Hour.Seconds() {
		step = 30 * unit
	}
	for i := 0.0; a.at(i*step) < last; i++ {
		label := time.Duration(math.Round(i * step * float64(time.Second))).String()
		ticks = append(ticks, tick{a.at(i * step), zeroUnits.Replace(label)})
	}
	return ticks
}

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// roundUp returns the least number, not below x, that is 1, 2 or 5 times a power of ten.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, times := range []float64{1, 2, 5} {
		if times*power >= x {
			return times * power
		}
	}
	return 10 * power
}

type timeline struct {
	Legend []phase
	Lanes  []lane
}

type lane struct {
	Name, Tooltip string
	Bars          []bar
}

type bar struct {
	X, Width       float64
	Class, Tooltip string
}

// newTimeline returns nil if no node has a phase.
func newTimeline(nodes []*history.Node, a axis) *timeline {
	const thinnest = 0.25
	t, seen := &timeline{}, map[string]bool{}
	for _, n := range nodes {
		l := lane{Name: abridge(n.Name, longestName), Tooltip: n.Name}
		for _, p := range n.Phases {
			b := bar{X: min(a.at(p.Start), 100-thinnest), Width: max(a.at(p.End)-a.at(p.Start), thinnest)}
			b.Tooltip = fmt.Sprintf("%s: %s for %s, from %s",
				n.Name, p.Name, history.Duration(p.End-p.Start), history.Duration(p.Start))
			seen[p.Name] = true
			if slices.ContainsFunc(phases, func(known phase) bool { return known.Name == p.Name }) {
				b.Class = p.Name
			}
			l.Bars = append(l.Bars, b)
		}
		t.Lanes = append(t.Lanes, l)
	}
	if len(seen) == 0 {
		return nil
	}
	t.Legend = slices.DeleteFunc(slices.Clone(phases), func(p phase) bool { return !seen[p.Name] })
	return t
}

type memoryChart struct {
	// Line is a path in a square of 100, which begins and ends on its floor.
	Line string
	// Levels and Budget are measured from the top. Budget is 0 if it is off the chart.
	Levels []tick
	Budget float64
}

// newMemoryChart returns nil if there are no samples.
func newMemoryChart(run *history.Run, a axis) *memoryChart {
	// A run that held under a tenth of its budget would be a flat line below it.
	const headroom, leastShare = 1.15, 0.1
	if len(run.Memory) == 0 {
		return nil
	}
	peak, budget := 1024.0, float64(run.MemoryBytes)
	for _, s := range run.Memory {
		peak = max(peak, float64(s.Bytes))
	}
	c := &memoryChart{}
	top := headroom * peak
	if budget > 0 && peak >= leastShare*budget {
		top = headroom * max(peak, budget)
		c.Budget = 100 - percent(budget, top)
	}
	step := math.Exp2(math.Ceil(math.Log2(top / 5)))
	for level := 0.0; level < min(0.95*top, math.MaxInt64); level += step {
		c.Levels = append(c.Levels, tick{100 - percent(level, top), history.Size(int64(level))})
	}
	// A sample is the most that was held since the one before, so it is a step back to that one.
	var line strings.Builder
	for _, s := range run.Memory {
		fmt.Fprintf(&line, "V%.2fH%.2f", 100-percent(float64(s.Bytes), top), a.at(s.At))
	}
	c.Line = "M0 100" + line.String() + "V100"
	return c
}
