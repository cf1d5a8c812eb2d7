package plan

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/exchange"
	"github.com/riffle/riffle/mapping"
)

// What becomes of partitions that may give another result than one stream does. Those that
// would lose or double rows are refused. Those that give a result for each partition get a warning.

// splitGroups is a node that may give one key from several partitions. That is sound
// only as a first step, before a node that gives each key once.
type splitGroups struct {
	node    *Node
	refusal mapping.Finding
}

const keyCure = `partition by hash on those keys, or set "execution": "sequential"`

func (a *arrangement) checkDivision() {
	n, entire := a.node, a.entireInput()
	isJoin := a.division != nil && len(a.flowing) > 1
	isAllEntire := !slices.ContainsFunc(a.flowing, func(i int) bool { return !a.inputs[i].IsEntire })
	switch {
	case a.node.partitionMethod() == exchange.Entire && len(a.inputs) > 1 || isJoin && isAllEntire:
		a.reportRepeats(isJoin || len(a.flowing) < len(a.inputs))
	case entire >= 0 && a.division != nil && a.division.KeepsUnmatched[entire]:
		a.refuse(a.binder.At("joinType"),
			`every partition has all the rows of %s, and will give those that its own share of the other side `+
				`does not match; partition both sides by hash, or set "execution": "sequential"`,
			a.inputs[entire].Stream().Name)
	case a.keepsKeysTogether():
	case !a.hasKeys():
		a.Warnf(a.binder.At("partition"),
			`%s treats all its rows as one group, and each partition will give a result of its own; `+
				`if that is not meant, set "execution": "sequential"`, n.Name)
	default:
		a.reportSplitKeys(isJoin)
	}
}

// isStrict reports whether a division that may be wrong is an error. With one partition it is
// right, and with partitionInsertion off the mapping vouches for its own partitions.
func (a *arrangement) isStrict() bool {
	method := a.node.partitionMethod()
	isBlind := method == exchange.RoundRobin || method == exchange.Random
	return a.Settings.Partitions > 1 && (a.Settings.PartitionInsertion != "off" || isBlind && len(a.flowing) > 1)
}

func (a *arrangement) refuse(at mapping.Position, format string, args ...any) {
	a.Add(mapping.Finding{Position: at, Message: fmt.Sprintf(format, args...), Warning: !a.isStrict()})
}

// reportRepeats is for a node that gives its whole result in every partition.
func (a *arrangement) reportRepeats(matchesRows bool) {
	const cure = `a lookup's table needs no partition, and a joiner's master takes entire on a copy before the joiner`
	at, name := a.binder.At("partition"), a.node.Name
	a.Warnf(at, "entire gives every partition all the rows that flow through %s, "+
		"so each will give the whole result; %s", name, cure)
	if matchesRows && a.isStrict() {
		a.repeatedBy = &mapping.Finding{Position: at, Message: fmt.Sprintf(
			"each row of %s would come out %d times, once from each partition; "+
				"remove entire from all but the side that is looked into", name, a.Settings.Partitions)}
	}
}

func (a *arrangement) reportSplitKeys(isJoin bool) {
	at, name, input := a.binder.At("partition"), a.node.Name, a.flowing[len(a.flowing)-1]
	keys := column.DescribeKeys(a.inputs[input].Stream().Schema, a.hashKeys(input))
	cause := fmt.Sprintf("the partitioning of %s could split a key: "+
		"rows with the same %s may reach different partitions", name, keys)
	if isJoin || len(a.flowing) < len(a.inputs) {
		a.refuse(at, "%s, and their matches would be lost; %s", cause, keyCure)
		return
	}
	a.Warnf(at, "%s, which are processed apart; %s", cause, keyCure)
	if a.division.GivesEachKeyOnce && a.isStrict() {
		message := fmt.Sprintf("%s could give the same %s from several partitions, and no later node combines them; "+
			"add one that does, such as an aggregator of the totals, or %s", name, keys, keyCure)
		a.splitGroups = append(a.splitGroups, splitGroups{a.node, mapping.Finding{Position: at, Message: message}})
	}
}

// inheritSplitGroups takes over those of the inputs, and refuses them where the rows end.
func (a *arrangement) inheritSplitGroups() {
	for _, in := range a.inputs {
		for _, split := range in.splitGroups {
			if !slices.Contains(a.splitGroups, split) {
				a.splitGroups = append(a.splitGroups, split)
			}
		}
	}
	isEnd := a.node.Role == operator.Target || len(a.flowing) == 0
	if isEnd && !a.isPreview {
		for _, split := range a.splitGroups {
			a.Add(split.refusal)
		}
	}
}

// markFlows leaves on the node's inputs what its outputs are to inherit.
func (a *arrangement) markFlows() {
	for i := range a.inputs {
		a.inputs[i].splitGroups = a.splitGroups
		if a.repeatedBy != nil {
			a.inputs[i].repeatedBy = a.repeatedBy
		}
	}
}

// inheritFaults gives an output of a node that is bound what its inputs carry.
func (f *Flow) inheritFaults(n *Node, inputs []Flow) {
	combines := n.Parts[0].Division.GivesEachKeyOnce
	for _, in := range inputs {
		if f.IsEntire && in.repeatedBy != nil && !in.Edges[0].IsReference {
			f.repeatedBy = in.repeatedBy
		}
		for _, split := range in.splitGroups {
			if split.node == n || !combines {
				f.splitGroups = append(f.splitGroups, split)
			}
		}
	}
}
