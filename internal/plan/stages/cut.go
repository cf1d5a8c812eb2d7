// Package stages is the third stage of planning, for a cluster: a pass that cuts a finished plan into
// stages, each of which is run by some tasks.
//
// Every stream keeps one property throughout: its tasks' rows, one task after the other, are the rows
// that the local engine would give. So a task's number and a row's number in it are the row's
// position, and sorting by positions restores any order that a shuffle has lost.
package stages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
)

// Options say how to plan for a cluster.
type Options struct {
	// PartFiles has each task write its own part of the file targets that allow it.
	PartFiles bool
	// SmallTable is the most bytes that the sources of a lookup table or a master may
	// have, for it to be sent whole to every task.
	SmallTable int64
}

// Stage is some of the listed nodes, which run together.
type Stage struct {
	Nodes []string
	// Source is the node whose pieces the tasks read, if they do.
	Source string
	// IsShuffled is set if the tasks read shuffled Crossings. With ComesSorted, the rows come in the
	// order of their keys. Otherwise they come one Crossing after the other, each in its own order.
	IsShuffled, ComesSorted bool
	// How says, for riffle explain, how the work is divided and why.
	How string
	// IsRepeatable is set if a task that runs again is sure to give the same rows.
	IsRepeatable bool
	// PartFiles gives the file of each target that the tasks write in parts.
	PartFiles map[string]string
}

// IsSingle reports whether one task runs the stage.
func (s *Stage) IsSingle() bool { return s.Source == "" && !s.IsShuffled }

// Crossing is a stream that leaves one stage for another.
type Crossing struct {
	From, To int
	// Stream describes the rows as they arrive. Its name is the one that they leave under.
	Stream operator.Stream
	// Feeds is the input that it goes to. Without a node, it stands in its stage for the output of that name.
	Feeds plan.Feed
	// IsWhole is set if every task gets all the rows. Otherwise they are shuffled.
	IsWhole bool
	// Parts counts the stream's explicit partitions, or is 0 if it has none.
	Parts    int
	IsEntire bool

	// Keys decide the task of a shuffled row, and with SplitsTies then its position does.
	Keys       []column.Key
	SplitsTies bool
	// Position names a hidden field that arriving rows get, to hold their position.
	Position string
	// Restores names the Position fields that stand in for Keys, and that are left behind.
	Restores []string
}

// Cut is a plan in stages, each after those that feed it. The last has the targets that
// are not written in parts, and is run by the process that started the job.
type Cut struct {
	Stages    []*Stage
	Crossings []*Crossing
}

// A cutter gives each listed node its stage, in the plan's order.
type cutter struct {
	Cut
	Options
	stageOf map[*plan.Node]int
	last    int
	// databases is the stage of the sources that read no files, or 0 while there is none.
	databases int
}

// Divide cuts a plan, or returns nil if that is not bound. What cannot run on a cluster is added to the plan's findings.
func Divide(p *plan.Plan, options Options) *Cut {
	refuseObstacles(p)
	if !p.IsBound() {
		return nil
	}
	c := &cutter{Options: options, stageOf: map[*plan.Node]int{}}
	c.last = c.newStage(&Stage{How: "run by riffle itself, once all tasks have succeeded"})
	for _, n := range p.Nodes {
		if n.Serves == nil && n.Parts[0].Callable == nil {
			c.place(n)
		}
	}
	for _, n := range p.Nodes {
		if _, isCalled := c.stageOf[n]; n.Serves == nil && !isCalled {
			c.join(n, c.newStage(&Stage{How: "one task, since nothing calls " + n.Name}))
		}
	}
	for _, s := range c.Stages {
		s.IsRepeatable = s.IsRepeatable && !p.Expressions.Varies
	}
	return c.inOrder()
}

func (c *cutter) newStage(s *Stage) int {
	c.Stages = append(c.Stages, s)
	return len(c.Stages) - 1
}

func (c *cutter) place(n *plan.Node) {
	switch division, why := c.divisionOf(n); {
	case n.Role == operator.Source && division.Way == operator.RowByRow:
		c.join(n, c.newStage(&Stage{Source: n.Name, IsRepeatable: true, How: "a task for each piece of " + n.Name}))
	case n.Role == operator.Source && n.Outputs[0].Stream().Bytes == 0:
		c.placeWithDatabases(n, why)
	case n.Role == operator.Target && division.Way == operator.InSequence:
		c.join(n, c.last)
	case division.Way == operator.InSequence:
		c.placeWhole(n, why)
	case division.Way == operator.RowByRow:
		c.placeBeside(n, division.Probe)
	default:
		c.placeShuffled(n, division)
	}
	if n.Role == operator.Target && c.stageOf[n] != c.last {
		s := c.Stages[c.stageOf[n]]
		if s.PartFiles == nil {
			s.PartFiles = map[string]string{}
		}
		s.PartFiles[n.Name] = n.Parts[0].Division.File.Path
	}
}

// divisionOf returns how a node may be divided, with all that the plan puts before it, or else why it may not.
func (c *cutter) divisionOf(n *plan.Node) (division operator.Division, why string) {
	part := n.Parts[0]
	division = part.Division
	switch {
	case n.IsPartitioned():
		return operator.Division{}, "its rows are partitioned explicitly"
	case slices.ContainsFunc(part.Leaving, func(out plan.Selection) bool { return out.HasCommits }):
		return operator.Division{}, "its rows are in transactions"
	case n.Role == operator.Source && division.Divider == nil:
		return operator.Division{}, "it cannot be read in pieces"
	case n.IsSequential():
		return operator.Division{}, "it is sequential"
	case n.Role == operator.Source, c.PartFiles && division.File != nil:
		division.Way = operator.RowByRow
	case division.Way == operator.ByMatch && c.holdsSmallTable(n, division):
		division.Way = operator.RowByRow
	}
	switch {
	case n.SortKeys == nil:
	case division.Way == operator.ByKeyRange:
		division.Sorts = false
	case division.Way == operator.RowByRow && len(n.Feeds) == 1:
		division = operator.Division{
			Way: operator.ByKeyRange, Keys: map[int][]column.Key{0: n.SortKeys}, Grouping: operator.KeysPreferred, Sorts: true,
		}
	default:
		division = operator.Division{}
	}
	return division, cmp.Or(division.Why, "it needs all its rows in sequence")
}

// holdsSmallTable reports whether the side that a match holds may be sent whole to every task.
func (c *cutter) holdsSmallTable(n *plan.Node, division operator.Division) bool {
	held := 1 - division.Probe
	return !division.KeepsUnmatched[held] && sourceBytes(n.Feeds[held].From(), map[*plan.Node]bool{}) <= c.SmallTable
}

// shuffleKeys returns the keys of an input in the order that its rows are promised to have, if they are.
func shuffleKeys(division operator.Division, input int) []column.Key {
	if promised := division.Promised[input]; len(promised) > 0 {
		return promised
	}
	return division.Keys[input]
}

// sourceBytes returns the size of the files that a node's rows come from.
func sourceBytes(n *plan.Node, seen map[*plan.Node]bool) (bytes int64) {
	if seen[n] {
		return 0
	}
	seen[n] = true
	if n.Role == operator.Source {
		return n.Outputs[0].Stream().Bytes
	}
	for _, f := range n.Feeds {
		bytes += sourceBytes(f.From(), seen)
	}
	return bytes
}

// placeWhole adds a node to a single task that feeds it, or else gives it one.
func (c *cutter) placeWhole(n *plan.Node, why string) {
	for _, f := range n.Feeds {
		if at := c.stageOf[f.From()]; c.Stages[at].IsSingle() && c.mayJoin(n, at, -1) {
			c.join(n, at)
			return
		}
	}
	c.join(n, c.newStage(&Stage{How: fmt.Sprintf("one task, for %s: %s", n.Name, why)}))
}

// placeWithDatabases keeps such sources in one task, where they share a snapshot as in a local run.
func (c *cutter) placeWithDatabases(n *plan.Node, why string) {
	if c.databases == 0 {
		c.databases = c.newStage(&Stage{How: fmt.Sprintf("one task, for %s: %s", n.Name, why)})
	}
	c.join(n, c.databases)
}

// placeBeside adds a node to the stage that gives its rows, unless it must wait for that stage to end.
func (c *cutter) placeBeside(n *plan.Node, probe int) {
	at := c.stageOf[n.Feeds[probe].From()]
	if !c.mayJoin(n, at, probe) {
		rows := n.Feeds[probe].Stream().Name
		at = c.newShuffled(true, fmt.Sprintf("the rows of %s, dealt again once what %s looks into is complete", rows, n.Name))
		c.cross(n, probe, at).SplitsTies = true
	}
	c.join(n, at)
}

// mayJoin reports whether all that a node reads, beside one input, can be had in a stage.
func (c *cutter) mayJoin(n *plan.Node, at, beside int) bool {
	for _, member := range append([]*plan.Node{n}, n.Calls...) {
		for i, f := range member.Feeds {
			from := c.stageOf[f.From()]
			isAtHand := member == n && i == beside || from == at && c.Stages[at].IsSingle()
			if !isAtHand && c.waitsFor(from, at, map[int]bool{}) {
				return false
			}
		}
	}
	return true
}

func (c *cutter) waitsFor(stage, other int, seen map[int]bool) bool {
	if stage == other || seen[stage] {
		return stage == other
	}
	seen[stage] = true
	return slices.ContainsFunc(c.Crossings, func(x *Crossing) bool { return x.To == stage && c.waitsFor(x.From, other, seen) })
}

func (c *cutter) newShuffled(comesSorted bool, how string) int {
	return c.newStage(&Stage{IsShuffled: true, ComesSorted: comesSorted, IsRepeatable: true, How: how})
}

func (c *cutter) placeShuffled(n *plan.Node, division operator.Division) {
	how := "ranges of the inputs of " + n.Name + ", laid end to end"
	if division.Way != operator.Concatenated {
		keys := column.DescribeKeys(n.Feeds[division.Probe].Stream().Schema, shuffleKeys(division, division.Probe))
		how = fmt.Sprintf("ranges of %s, for %s", keys, n.Name)
	}
	at := c.newShuffled(division.Sorts, how)
	var positions []string
	for i := range n.Feeds {
		x := c.cross(n, i, at)
		x.Keys = shuffleKeys(division, i)
		x.SplitsTies = division.Sorts && division.Grouping == operator.KeysPreferred || division.Way == operator.Concatenated
		if division.Sorts {
			x.Stream.Order, x.Stream.Reordered = x.Keys, x.Stream.Schema.Visible()
		}
		switch {
		case division.Way != operator.ByMatch:
		case i == division.Probe:
			x.Position = "position of the probing row"
			positions = slices.Insert(positions, 0, x.Position)
		case division.KeepsUnmatched[i]:
			x.Position = "position of the held row"
			positions = append(positions, x.Position)
		}
	}
	c.join(n, at)
	if division.Way == operator.ByMatch {
		c.stageOf[n] = c.newShuffled(true, "the rows of "+n.Name+", back in their order")
		c.Crossings = append(c.Crossings, &Crossing{
			From: at, To: c.stageOf[n], Stream: portable(n.Outputs[0].Stream()), Restores: positions, SplitsTies: true,
		})
	}
}

// cross adds a shuffled Crossing to one of a node's inputs.
func (c *cutter) cross(n *plan.Node, input, to int) *Crossing {
	f := n.Feeds[input]
	x := &Crossing{From: c.stageOf[f.From()], To: to, Stream: portable(f.Stream().WithoutCommits())}
	x.Feeds = plan.Feed{Node: n.Name, Input: input}
	c.Crossings = append(c.Crossings, x)
	return x
}

// portable leaves out the origins, which only riffle explain needs.
func portable(s operator.Stream) operator.Stream {
	s.Schema = slices.Clone(s.Schema)
	for i := range s.Schema {
		s.Schema[i].Origin = nil
	}
	return s
}

// join adds a node, and the lookups that it calls, to a stage. What they read from other stages comes whole.
func (c *cutter) join(n *plan.Node, at int) {
	for _, member := range append(slices.Clone(n.Calls), n) {
		if slices.Contains(c.Stages[at].Nodes, member.Name) {
			continue
		}
		c.Stages[at].Nodes = append(c.Stages[at].Nodes, member.Name)
		c.stageOf[member] = at
		for i, f := range member.Feeds {
			isFed := func(x *Crossing) bool { return x.To == at && x.Feeds == plan.Feed{Node: member.Name, Input: i} }
			if c.stageOf[f.From()] == at || slices.ContainsFunc(c.Crossings, isFed) {
				continue
			}
			x := c.cross(member, i, at)
			x.IsWhole, x.Stream, x.IsEntire = true, portable(f.Stream()), f.IsEntire
			if f.IsApart {
				x.Parts = len(f.Edges)
			}
		}
	}
}

// inOrder numbers the stages so that each follows those that feed it.
func (c *cutter) inOrder() *Cut {
	cut, numbers := &Cut{Crossings: c.Crossings}, map[int]int{}
	var visit func(int)
	visit = func(stage int) {
		if _, isNumbered := numbers[stage]; isNumbered {
			return
		}
		for _, x := range c.Crossings {
			if x.To == stage {
				visit(x.From)
			}
		}
		numbers[stage] = len(cut.Stages)
		cut.Stages = append(cut.Stages, c.Stages[stage])
	}
	for stage := range c.Stages {
		visit((c.last + 1 + stage) % len(c.Stages))
	}
	for _, x := range c.Crossings {
		x.From, x.To = numbers[x.From], numbers[x.To]
	}
	return cut
}
