package powercenter

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/importer/emit"
)

// An outlet is a group of output ports. Those of passive instances form a tree under
// the active one whose rows they work on, and each adds its fields to its parent's.
type outlet struct {
	owner  *instance
	parent *outlet
	stream *emit.Stream
}

func (i *instance) outlet(group string) *outlet {
	if i.outlets[group] == nil {
		i.outlets[group] = &outlet{owner: i}
	}
	return i.outlets[group]
}

// isPassive reports an instance that gives one row for each that it gets.
func (i *instance) isPassive() bool {
	if i.kind == kindLookup {
		return !strings.EqualFold(i.get(lookupPolicy), allMatches)
	}
	return i.kind == kindExpression || i.kind == kindInput || i.kind == kindOutput
}

// feed returns the outlet whose rows enter a group of input ports, or nil.
func (i *instance) feed(group string) *outlet {
	if i.isPassive() {
		return i.outlet("").parent
	}
	return i.feeds[group]
}

// arrange returns the instances that lead to a target, each after all that feed it.
func (t *translation) arrange(targets []*instance) (order []*instance) {
	isOpen, faults := map[*instance]bool{}, len(t.reasons)
	var visit func(i *instance)
	visit = func(i *instance) {
		if isOpen[i] {
			t.refuse("broken link: %s feeds itself", i.path)
		}
		if i.isUsed {
			return
		}
		i.isUsed, isOpen[i] = true, true
		for _, p := range i.ports {
			if p.from != nil {
				p.from.links++
				visit(p.from.owner)
			}
		}
		isOpen[i] = false
		order = append(order, i)
	}
	for _, target := range targets {
		visit(target)
	}
	for k := 0; k < len(order) && len(t.reasons) == faults; k++ {
		t.gather(order[k])
	}
	return order
}

// gather finds, for each group of an instance's input ports, one outlet that has all their values.
func (t *translation) gather(i *instance) {
	type link struct {
		from  *outlet
		group string
	}
	seen, counted := map[link]bool{}, map[link]bool{}
	for _, p := range i.ports {
		if p.from == nil || i.kind == kindQualifier {
			continue
		}
		l := link{p.from.outlet(), p.group()}
		switch {
		case l.from.owner.kind == kindSequence:
			if isNext(p.from) && !counted[l] {
				counted[l] = true
				l.from.owner.takers++
			}
		case !seen[l]:
			seen[l] = true
			i.feeds[l.group] = meet(i.feeds[l.group], l.from)
			if i.feeds[l.group] == nil {
				t.refuse("%s takes ports from two active transformations, whose rows cannot be paired", i.path)
				return
			}
		}
	}
	if i.isPassive() {
		i.outlet("").parent = i.feeds[""]
	}
}

// meet returns an outlet that has the fields of both, or nil if their rows differ.
// Where they lie on two branches, it moves the second to the end of the first.
// What lay on one path from the root still does afterwards.
func meet(a, b *outlet) *outlet {
	if a == nil {
		return b
	}
	pathA, pathB := a.path(), b.path()
	shared := 0
	for shared < min(len(pathA), len(pathB)) && pathA[shared] == pathB[shared] {
		shared++
	}
	switch {
	case shared == len(pathB):
		return a
	case shared == len(pathA):
		return b
	case pathB[shared].owner.isPassive():
		pathB[shared].parent = a
		return b
	case pathA[shared].owner.isPassive():
		// It has no rows of its own, as when only a Sequence feeds it.
		pathA[shared].parent = b
		return a
	}
	return nil
}

// path lists the outlets from the root to this one.
func (o *outlet) path() (path []*outlet) {
	for ; o != nil; o = o.parent {
		path = append(path, o)
	}
	slices.Reverse(path)
	return path
}
