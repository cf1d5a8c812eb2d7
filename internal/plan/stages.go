package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// How a plan runs on a cluster.
//
// It is cut into stages, each of which is run by some tasks. Every stream keeps one
// property throughout: its tasks' rows, one task after the other, are the rows that the
// local engine would give. So a task's number and a row's number in it are the row's
// position, and sorting by positions restores any order that a shuffle has lost.

// CutOptions say how to plan for a cluster.
type CutOptions struct {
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
	Feeds Feed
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

// Feed is one input of a listed node.
type Feed struct {
	Node  string
	Input int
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
	*CutOptions
	stageOf map[*Node]int
	last    int
	// databases is the stage of the sources that read no files, or 0 while there is none.
	databases int
}

// cut divides a plan that has no errors.
func (b *builder) cut() {
	c := &cutter{CutOptions: b.options.Cut, stageOf: map[*Node]int{}}
	c.last = c.newStage(&Stage{How: "run by riffle itself, once all tasks have succeeded"})
	for _, n := range b.Nodes {
		if n.Serves == nil && n.Parts[0].Callable == nil {
			c.place(n)
		}
	}
	for _, n := range b.Nodes {
		if _, isCalled := c.stageOf[n]; n.Serves == nil && !isCalled {
			c.join(n, c.newStage(&Stage{How: "one task, since nothing calls " + n.Name}))
		}
	}
	for _, s := range c.Stages {
		s.IsRepeatable = s.IsRepeatable && !b.Expressions.Varies
	}
	b.Cut = c.inOrder()
}

func (c *cutter) newStage(s *Stage) int {
	c.Stages = append(c.Stages, s)
	return len(c.Stages) - 1
}

func (c *cutter) place(n *Node) {
	switch spread, why := c.spreadOf(n); {
	case n.Role == operator.Source && spread.Way == operator.RowByRow:
		c.join(n, c.newStage(&Stage{Source: n.Name, IsRepeatable: true, How: "a task for each piece of " + n.Name}))
	case n.Role == operator.Source && n.Parts[0].Outputs[0].Bytes == 0:
		c.placeWithDatabases(n, why)
	case n.Role == operator.Target && spread.Way == operator.InSequence:
		c.join(n, c.last)
	case spread.Way == operator.InSequence:
		c.placeWhole(n, why)
	case spread.Way == operator.RowByRow:
		c.placeBeside(n, spread.Probe)
	default:
		c.placeShuffled(n, spread)
	}
	if n.Role == operator.Target && c.stageOf[n] != c.last {
		s := c.Stages[c.stageOf[n]]
		if s.PartFiles == nil {
			s.PartFiles = map[string]string{}
		}
		s.PartFiles[n.Name] = n.Parts[0].File.Path
	}
}

// spreadOf returns how a node may be divided, with all that the plan puts before it, or else why it may not.
func (c *cutter) spreadOf(n *Node) (spread operator.Spread, why string) {
	part, hasSort := n.Parts[0], len(n.input.Sort) > 0
	switch spread = part.Spread; {
	case n.input.Partition != nil && n.input.Partition.Method != "auto" || slices.ContainsFunc(n.feeds, func(f flow) bool { return f.isApart }):
		return operator.Spread{}, "its rows are partitioned explicitly"
	case slices.ContainsFunc(part.Leaving, func(out Selection) bool { return out.HasCommits }):
		return operator.Spread{}, "its rows are in transactions"
	case n.Role == operator.Source && part.Divider == nil:
		return operator.Spread{}, cmp.Or(part.Spread.Why, "it cannot be read in pieces")
	case n.input.Execution == "sequential" || n.input.Collect != nil && n.input.Collect.Method != "auto":
		return operator.Spread{}, "it is sequential"
	case n.Role == operator.Source, c.PartFiles && part.File.Path != "":
		spread = operator.Stateless()
	case spread.Way == operator.ByMatch && !spread.KeepsUnmatched && sourceBytes(n.feeds[1-spread.Probe].node(), map[*Node]bool{}) <= c.SmallTable:
		spread.Way = operator.RowByRow
	}
	switch {
	case !hasSort:
	case spread.Way == operator.ByKeyRange:
		spread.Sorts, spread.SplitsTies = false, false
	case spread.Way == operator.RowByRow && len(n.feeds) == 1:
		spread = operator.InRanges(part.Inputs[0].Stream, n.sortKeys, operator.Proven)
		spread.Sorts, spread.SplitsTies = true, true
	default:
		spread = operator.Spread{}
	}
	return spread, cmp.Or(spread.Why, "it needs all its rows in sequence")
}

func (f flow) node() *Node { return f.edges[0].From.Node }

// sourceBytes returns the size of the files that a node's rows come from.
func sourceBytes(n *Node, seen map[*Node]bool) (bytes int64) {
	if seen[n] {
		return 0
	}
	if seen[n] = true; n.Role == operator.Source {
		return n.Parts[0].Outputs[0].Bytes
	}
	for _, f := range n.feeds {
		bytes += sourceBytes(f.node(), seen)
	}
	return bytes
}

// placeWhole adds a node to a single task that feeds it, or else gives it one.
func (c *cutter) placeWhole(n *Node, why string) {
	for _, f := range n.feeds {
		if at := c.stageOf[f.node()]; c.Stages[at].IsSingle() && c.mayJoin(n, at, -1) {
			c.join(n, at)
			return
		}
	}
	c.join(n, c.newStage(&Stage{How: fmt.Sprintf("one task, for %s: %s", n.Name, why)}))
}

// placeWithDatabases keeps such sources in one task, where they share a snapshot as in a local run.
func (c *cutter) placeWithDatabases(n *Node, why string) {
	if c.databases == 0 {
		c.databases = c.newStage(&Stage{How: fmt.Sprintf("one task, for %s: %s", n.Name, why)})
	}
	c.join(n, c.databases)
}

// placeBeside adds a node to the stage that gives its rows, unless it must wait for that stage to end.
func (c *cutter) placeBeside(n *Node, probe int) {
	at := c.stageOf[n.feeds[probe].node()]
	if !c.mayJoin(n, at, probe) {
		at = c.newShuffled(true, fmt.Sprintf("the rows of %s, dealt again once what %s looks into is complete", n.feeds[probe].stream().Name, n.Name))
		c.cross(n, probe, at).SplitsTies = true
	}
	c.join(n, at)
}

// mayJoin reports whether all that a node reads, beside one input, can be had in a stage.
func (c *cutter) mayJoin(n *Node, at, beside int) bool {
	for _, member := range append([]*Node{n}, n.Calls...) {
		for i, f := range member.feeds {
			from := c.stageOf[f.node()]
			if isAtHand := member == n && i == beside || from == at && c.Stages[at].IsSingle(); !isAtHand && c.waitsFor(from, at, map[int]bool{}) {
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

func (c *cutter) placeShuffled(n *Node, spread operator.Spread) {
	how := "ranges of the inputs of " + n.Name + ", laid end to end"
	if spread.Way != operator.Concatenated {
		how = fmt.Sprintf("ranges of %s, for %s", operator.DescribeKeys(n.feeds[spread.Probe].stream().Schema, spread.Keys[spread.Probe]), n.Name)
	}
	at := c.newShuffled(spread.Sorts, how)
	var positions []string
	for i := range n.feeds {
		x := c.cross(n, i, at)
		if x.Keys, x.SplitsTies = spread.Keys[i], spread.SplitsTies || spread.Way == operator.Concatenated; spread.Sorts {
			x.Stream.Order, x.Stream.Scrambled = x.Keys, x.Stream.Schema.Visible()
		}
		switch {
		case spread.Way != operator.ByMatch:
		case i == spread.Probe:
			x.Position = "position of the probing row"
			positions = slices.Insert(positions, 0, x.Position)
		case spread.KeepsUnmatched:
			x.Position = "position of the held row"
			positions = append(positions, x.Position)
		}
	}
	if c.join(n, at); spread.Way == operator.ByMatch {
		c.stageOf[n] = c.newShuffled(true, "the rows of "+n.Name+", back in their order")
		c.Crossings = append(c.Crossings, &Crossing{From: at, To: c.stageOf[n], Stream: portable(n.outputs[0].stream()), Restores: positions, SplitsTies: true})
	}
}

// cross adds a shuffled Crossing to one of a node's inputs.
func (c *cutter) cross(n *Node, input, to int) *Crossing {
	f := n.feeds[input]
	x := &Crossing{From: c.stageOf[f.node()], To: to, Stream: portable(f.stream().WithoutCommits()), Feeds: Feed{n.Name, input}}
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
func (c *cutter) join(n *Node, at int) {
	for _, member := range append(slices.Clone(n.Calls), n) {
		if slices.Contains(c.Stages[at].Nodes, member.Name) {
			continue
		}
		c.Stages[at].Nodes, c.stageOf[member] = append(c.Stages[at].Nodes, member.Name), at
		for i, f := range member.feeds {
			isFed := func(x *Crossing) bool { return x.To == at && x.Feeds == Feed{member.Name, i} }
			if c.stageOf[f.node()] == at || slices.ContainsFunc(c.Crossings, isFed) {
				continue
			}
			x := c.cross(member, i, at)
			if x.IsWhole, x.Stream, x.IsEntire = true, portable(f.stream()), f.isEntire; f.isApart {
				x.Parts = len(f.edges)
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
		numbers[stage], cut.Stages = len(cut.Stages), append(cut.Stages, c.Stages[stage])
	}
	for stage := range c.Stages {
		visit((c.last + 1 + stage) % len(c.Stages))
	}
	for _, x := range c.Crossings {
		x.From, x.To = numbers[x.From], numbers[x.To]
	}
	return cut
}
