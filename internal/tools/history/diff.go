package history

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Difference is something that is not the same in two runs.
type Difference struct {
	// Area is run, parameters, mapping, rows, time or spill.
	Area string `json:"area"`
	// Node is empty for what concerns the whole run.
	Node string `json:"node,omitempty"`
	What string `json:"what"`
	// Before and After are empty for something that only the other run has.
	Before string `json:"before"`
	After  string `json:"after"`
	// Change is how much a figure has grown or shrunk.
	Change string `json:"change,omitempty"`
}

// areas lists the areas of a Difference, in the order in which Compare gives them.
var areas = []string{"run", "parameters", "mapping", "rows", "time", "spill"}

// A node's time is reported when it changes by both of these, which is more than runs differ by chance.
const (
	noticeableShare   = 0.2
	noticeableSeconds = 0.02
)

type comparison struct {
	before, after *Run
	found         []Difference
}

// Compare returns what differs between two runs, and names the areas that their logs do not both tell.
func Compare(before, after *Run) (found []Difference, notCompared []string) {
	c := &comparison{before: before, after: after, found: []Difference{}}
	c.texts("run", "", facts(before), facts(after))
	if before.Session != nil && after.Session != nil {
		c.texts("parameters", "", values(before), values(after))
		c.mapping()
	} else {
		notCompared = append(notCompared, "parameters")
		c.text("mapping", "", "fingerprint", before.MappingHash, after.MappingHash)
	}
	if !before.HasEnded() || !after.HasEnded() {
		return c.found, append(notCompared, "rows", "time", "spill")
	}
	c.figures()
	slices.SortStableFunc(c.found, func(a, b Difference) int {
		return slices.Index(areas, a.Area) - slices.Index(areas, b.Area)
	})
	return c.found, notCompared
}

func facts(r *Run) map[string]string {
	return map[string]string{
		"name": r.Name, "file": r.File, "status": r.Status, "error": r.Error, "version": r.Version, "tracing": r.Tracing,
		"memory": Size(r.MemoryBytes), "workers": strconv.Itoa(r.Workers),
	}
}

// values tells a parameter's origin too, since the same value from another place may be the surprise.
func values(r *Run) map[string]string {
	texts := map[string]string{}
	for _, v := range slices.Concat(r.Parameters, r.Settings) {
		texts[v.Name] = fmt.Sprintf("%s (from %s)", v.Value, v.Origin)
	}
	return texts
}

func (c *comparison) text(area, node, what, before, after string) {
	if before != after {
		c.found = append(c.found, Difference{Area: area, Node: node, What: what, Before: before, After: after})
	}
}

func (c *comparison) texts(area, node string, before, after map[string]string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		c.text(area, node, name, before[name], after[name])
	}
}

func (c *comparison) mapping() {
	c.texts("mapping", "session", c.before.Session, c.after.Session)
	for _, n := range c.before.Nodes {
		if c.after.Node(n.Name) == nil {
			c.text("mapping", n.Name, "removed", n.Type, "")
		}
	}
	for _, n := range c.after.Nodes {
		if old := c.before.Node(n.Name); old == nil {
			c.text("mapping", n.Name, "added", "", n.Type)
		} else {
			c.texts("mapping", n.Name, old.Properties, n.Properties)
		}
	}
}

func (c *comparison) figures() {
	c.figure("rows", "", "read", c.before.RowsRead, c.after.RowsRead, humanize.Comma)
	written := "written"
	if !c.before.HasPublished() || !c.after.HasPublished() {
		written = "given to targets"
	}
	c.figure("rows", "", written, c.before.RowsWritten, c.after.RowsWritten, humanize.Comma)
	c.figure("rows", "", "rejected", c.before.Rejected, c.after.Rejected, humanize.Comma)
	c.time("", "duration", c.before.Seconds, c.after.Seconds)
	for _, n := range c.after.Nodes {
		old := c.before.Node(n.Name)
		if old == nil {
			old = &Node{}
		}
		c.figure("rows", n.Name, "in", old.RowsIn, n.RowsIn, humanize.Comma)
		c.figure("rows", n.Name, "out", old.RowsOut, n.RowsOut, humanize.Comma)
		c.figure("rows", n.Name, "rejected", old.Rejected, n.Rejected, humanize.Comma)
		if math.Abs(n.Seconds-old.Seconds) > max(noticeableSeconds, noticeableShare*old.Seconds) {
			c.time(n.Name, "busy", old.Seconds, n.Seconds)
		}
		c.figure("spill", n.Name, "spilled", old.SpillBytes, n.SpillBytes, Size)
		if old.SpillBytes+n.SpillBytes > 0 {
			c.figure("spill", n.Name, "cache", old.CacheBytes, n.CacheBytes, Size)
		}
	}
}

func (c *comparison) time(node, what string, before, after float64) {
	write := func(microseconds int64) string { return Duration(float64(microseconds) / 1e6) }
	c.figure("time", node, what, int64(before*1e6), int64(after*1e6), write)
}

func (c *comparison) figure(area, node, what string, before, after int64, write func(int64) string) {
	d := Difference{Area: area, Node: node, What: what, Before: write(before), After: write(after)}
	if d.Before == d.After {
		return
	}
	d.Change = "+" + write(after-before)
	if after < before {
		d.Change = "-" + write(before-after)
	}
	if before > 0 {
		d.Change += fmt.Sprintf(" (%+.0f%%)", 100*float64(after-before)/float64(before))
	}
	c.found = append(c.found, d)
}
