package plan

import (
	"cmp"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/exchange"
	"github.com/riffle/riffle/mapping"
)

// inputProperties say how the rows reach a transformation or target.
type inputProperties struct {
	Sort      []bind.Key         `json:"sort" help:"Sorts the node's input, after partitioning. The keys are written as a sorter's are."`
	Partition *partitionProperty `json:"partition" help:"Divides the node's input among the session's partitions, which are then processed apart."`
	Collect   *collectProperty   `json:"collect" help:"Gathers the partitions into one stream before the node."`
	Execution string             `json:"execution" enum:"parallel,sequential" help:"sequential gathers the partitions before the node, as a target always does."`
}

type partitionProperty struct {
	At     mapping.Position
	Method string     `json:"method" short:"true" enum:"auto,hash,modulus,range,roundRobin,random,same,entire" default:"auto" help:"How rows are divided."`
	Keys   []bind.Key `json:"keys" help:"The keys of hash, modulus and range. By default they are the node's own."`
}

type collectProperty struct {
	At     mapping.Position
	Method string     `json:"method" short:"true" enum:"auto,ordered,roundRobin,sortMerge" default:"auto" help:"ordered, which auto means too, takes each partition in turn; roundRobin one row from each; sortMerge all in the order of keys."`
	Keys   []bind.Key `json:"keys" help:"The keys of sortMerge. By default they are those of the node's sort, or else of the sort upstream."`
}

// An arrangement takes the inputs of one listed node through its partition, sort
// and collect. While no partition is explicit they stay one stream, which runs on
// every core and so gives the same bytes for any number of partitions.
type arrangement struct {
	*Builder
	node   *Node
	binder *operator.Binder
	inputs []Flow
	// flowing lists the inputs that are not references.
	flowing []int
	// division is nil for a node that does not care which rows share a partition.
	division *operator.Division
	// collects holds the reason why the node takes one stream, if it does.
	collects string
	// ranges is for all the inputs, under a range partition.
	ranges *exchange.RangeMap
	// isOnOwnKeys is set if every input is known to be divided alike, by the node's own keys.
	isOnOwnKeys bool
	// splitGroups and repeatedBy are what the node adds to its flows.
	splitGroups []splitGroups
	repeatedBy  *mapping.Finding
}

func (b *Builder) arrange(n *Node, inputs []Flow) []Flow {
	a := &arrangement{Builder: b, node: n, binder: b.reporterOf(n), inputs: inputs, flowing: column.Range(len(inputs))}
	var references []int
	if referrer, refers := n.definition.(operator.Referrer); refers {
		references = referrer.References()
		a.flowing = slices.DeleteFunc(a.flowing, func(i int) bool { return slices.Contains(references, i) })
	}
	a.checkProperties()
	a.inheritSplitGroups()
	a.takeOneCopy()
	a.divide()
	// Rows that were divided upstream reach a sequential node's sort all together.
	if a.node.partitionMethod() == exchange.Auto && a.node.collectMethod() == exchange.Auto {
		a.collect()
		a.sort()
	} else {
		a.sort()
		a.collect()
	}
	for _, i := range references {
		a.inputs[i] = a.reference(a.inputs[i])
	}
	a.markFlows()
	return a.inputs
}

func (n *Node) partitionMethod() exchange.Method {
	return exchange.Method(cmp.Or(n.input.Partition, &partitionProperty{Method: "auto"}).Method)
}

func (n *Node) collectMethod() exchange.Method {
	return exchange.Method(cmp.Or(n.input.Collect, &collectProperty{Method: "auto"}).Method)
}

func takesKeys(method exchange.Method) bool {
	return method == exchange.Hash || method == exchange.Modulus || method == exchange.Range
}

func (a *arrangement) checkProperties() {
	n, own := a.node, a.node.input
	for _, name := range property.Names(&own) {
		if v := n.written.Get(name); v != nil && len(a.flowing) == 0 && n.Role != operator.Source && !n.hasFaults {
			a.Errorf(v.Position, `%s applies to a node's "input", and %s has none; put it on a copy before the node`,
				name, n.Name)
		}
	}
	if own.Partition != nil && len(own.Partition.Keys) > 0 && !takesKeys(a.node.partitionMethod()) && !n.hasFaults {
		a.Errorf(own.Partition.At, `the partition method %s takes no keys; `+
			`remove them, or set "method" to hash, modulus or range`, a.node.partitionMethod())
	}
	if own.Collect != nil && len(own.Collect.Keys) > 0 && a.node.collectMethod() != exchange.SortMerge && !n.hasFaults {
		a.Errorf(own.Collect.At, `the collect method %s takes no keys; remove them, or set "method" to sortMerge`,
			a.node.collectMethod())
	}
	switch {
	case n.Role == operator.Target:
		a.collects = "a target takes one stream"
		if own.Execution == "parallel" {
			a.Warnf(a.binder.At("execution"), "a target always gathers the partitions and writes one stream, "+
				"so parallel changes nothing; remove it")
		}
	case own.Execution == "sequential":
		a.collects = n.Name + " is sequential"
	case a.node.collectMethod() == exchange.Auto:
	case own.Execution == "parallel":
		a.Errorf(own.Collect.At, "collect gathers the partitions into one stream, and execution is parallel; "+
			"remove one of the two")
	default:
		a.collects = n.Name + " asks for it"
	}
}

func (a *arrangement) isApart() bool {
	return slices.ContainsFunc(a.flowing, func(i int) bool { return a.inputs[i].IsApart })
}

// divide applies the node's own partition, or inserts one where its keys need it.
func (a *arrangement) divide() {
	n, method := a.node, a.node.partitionMethod()
	isExplicit := method != exchange.Auto && method != exchange.Same
	if !isExplicit && (!a.isApart() || a.collects != "") {
		return
	}
	a.division = a.grouping(n, a.inputs)
	n.needsOrder = n.needsOrder || method == exchange.Range
	if method == exchange.Range {
		a.ranges = exchange.NewRangeMap()
	}
	var keys map[int][]column.Key
	if takesKeys(method) {
		keys = a.explicitKeys(method)
	}
	if a.division != nil && a.division.Grouping == operator.KeysPreferred {
		a.division = nil
	}
	mayInsert := method == exchange.Auto && a.Settings.PartitionInsertion != "off" && !a.keepsKeysTogether()
	if mayInsert && !a.hasKeys() {
		a.collects = n.Name + " needs all its rows together"
		return
	}
	asked := n.Name + " asks for it"
	forOthers := "inserted, since another input of " + n.Name + " is partitioned"
	forKeys := "inserted, since the partitions could split a key of " + n.Name
	for _, i := range a.flowing {
		switch in := a.inputs[i]; {
		case takesKeys(method) && keys == nil:
		case isExplicit:
			a.inputs[i] = a.divided(in, method, keys[i], asked)
		case !in.IsApart && !a.hasKeys():
			a.inputs[i] = a.divided(in, exchange.RoundRobin, nil, forOthers)
		case !in.IsApart:
			a.inputs[i] = a.divided(in, exchange.Hash, a.hashKeys(i), forOthers)
		case mayInsert && !a.isHashedOnKeys(i):
			a.inputs[i] = a.divided(a.gatheredAnew(i), exchange.Hash, a.hashKeys(i), forKeys)
		}
	}
	a.isOnOwnKeys = a.isOnOwnKeys || mayInsert
	if a.collects == "" && a.isApart() && (keys != nil || !takesKeys(method)) {
		a.checkDivision()
	}
}

// takeOneCopy gives a join the rows of an entire input once, where it would gather them from every partition.
func (a *arrangement) takeOneCopy() {
	method := a.node.partitionMethod()
	staysInPlace := (method == exchange.Auto || method == exchange.Same) && a.collects == ""
	if staysInPlace || len(a.flowing) < 2 || a.entireInput() < 0 || a.grouping(a.node, a.inputs) == nil {
		return
	}
	for _, i := range a.flowing {
		if a.inputs[i].IsEntire {
			a.inputs[i] = Flow{Edges: a.inputs[i].Edges[:1]}
		}
	}
}

// gatheredAnew collects an input for an inserted partitioner, in the order that the node was promised.
func (a *arrangement) gatheredAnew(input int) Flow {
	in, promised := a.inputs[input], a.division.Promised[input]
	stream := in.Stream()
	var columns []int
	for _, key := range promised {
		columns = append(columns, key.Column)
	}
	switch {
	case len(in.Edges) == 1 || len(promised) == 0 || len(a.node.input.Sort) > 0 || stream.IsSortedBy(promised, true):
	case !a.division.IsOnlyGrouped:
		return a.collectedBy(a.node, in, exchange.Funnel{Method: exchange.SortMerge, Keys: promised, IsPromised: true}, anew)
	case bind.Leading(stream.Order, columns) == nil:
		a.Errorf(a.binder.At("keys"), `%s relies on rows that come in groups, and the partitions of %s could split a group, `+
			`which nothing can join again; partition them by hash on %s, or sort those keys here`,
			a.node.Name, stream.Name, column.DescribeKeys(stream.Schema, forHashing(promised)))
	}
	return a.merged(a.node, in, anew)
}

func (a *arrangement) sort() {
	for _, i := range a.flowing {
		if len(a.node.input.Sort) == 0 {
			return
		}
		a.node.needsOrder = true
		if keys := a.keysOf(i, a.node.input.Sort); keys != nil {
			a.inputs[i], a.node.SortKeys = a.sorted(a.node, a.inputs[i], keys), keys
		}
	}
}

func (a *arrangement) collect() {
	if a.collects == "" {
		return
	}
	method, written := a.node.collectMethod(), []bind.Key(nil)
	if method == exchange.SortMerge {
		a.node.needsOrder = true
		written = a.node.input.Collect.Keys
		if len(written) == 0 {
			written = a.node.input.Sort
		}
	}
	for _, i := range a.flowing {
		in, keys := a.inputs[i], a.keysOf(i, written)
		if method == exchange.SortMerge && len(written) == 0 {
			keys = in.Stream().Order
			if len(keys) == 0 {
				a.Errorf(a.node.input.Collect.At, `sortMerge needs "keys": the order in which to merge the partitions`)
			}
		}
		if method == exchange.Auto || method == exchange.SortMerge && len(keys) == 0 {
			a.inputs[i] = a.collected(a.node, in, exchange.Ordered, nil, a.collects)
		} else {
			a.inputs[i] = a.collected(a.node, in, method, keys, a.collects)
		}
	}
}

// reference gives every partition all the rows that it looks into.
func (a *arrangement) reference(in Flow) Flow {
	switch {
	case !in.IsEntire:
		in = a.merged(a.node, in, a.node.Name+" looks into all the rows")
	case !a.isApart():
		in.Edges = in.Edges[:1]
	}
	in.Edges = slices.Clone(in.Edges)
	for i := range in.Edges {
		in.Edges[i].IsReference = true
	}
	return in
}
