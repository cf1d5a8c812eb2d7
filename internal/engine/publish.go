package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/operator"
)

// An enlisted is a Publisher, and the node that it belongs to, if any.
type enlisted struct {
	operator.Publisher
	node *node
}

// do runs one of the Publisher's steps, as work of its node.
func (e enlisted) do(step func() error) error {
	started := time.Now()
	if e.node == nil {
		return Guarded(step)
	}
	e.node.work.start(started)
	err := Guarded(step)
	e.node.work.stop(started, time.Now())
	e.node.lifetime += time.Since(started)
	e.node.moments.publishing.mark(started)
	e.node.moments.published = time.Now()
	return e.node.blame(err)
}

// Enlist has a Publisher published with the targets. It is called before Execute.
func (r *Run) Enlist(p operator.Publisher) { r.others = append(r.others, p) }

// publish prepares every target, then commits each. Those that may still refuse
// at the commit go first, so that a refusal finds the others unchanged.
func (r *Run) publish(ctx context.Context, saved func() (operator.Publisher, error)) error {
	var all []enlisted
	for _, n := range r.nodes {
		for _, p := range n.publishers {
			all = append(all, enlisted{p, n})
		}
	}
	for _, p := range r.others {
		all = append(all, enlisted{Publisher: p})
	}
	slices.SortStableFunc(all, func(a, b enlisted) int { return cmp.Compare(commitRank(a), commitRank(b)) })
	err := r.failure
	if err == nil && saved != nil {
		var p operator.Publisher
		if p, err = saved(); p != nil {
			all = append(all, enlisted{Publisher: p})
		}
	}
	for i := 0; err == nil && i < len(all); i++ {
		err = cmp.Or(all[i].do(all[i].Prepare), context.Cause(ctx))
	}
	var committed []string
	for err == nil && len(all) > 0 {
		if err = all[0].do(all[0].Commit); err == nil {
			if all[0].node != nil {
				committed = append(committed, all[0].node.Name)
			}
			all = all[1:]
		}
	}
	if err != nil && len(committed) > 0 {
		err = fmt.Errorf("%w; these targets were already published: %s", err, strings.Join(slices.Compact(committed), ", "))
	}
	for _, p := range all {
		if err = errors.Join(err, p.do(p.Abort)); p.node != nil {
			p.node.moments.published = time.Time{}
		}
	}
	return err
}

func commitRank(e enlisted) int {
	if e.MayRefuse() {
		return 0
	}
	return 1
}
