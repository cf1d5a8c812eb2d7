// Package commit is the one place that makes a run's changes visible.
//
// While rows flow, participants are enlisted, and some are checkpointed. Once all nodes have
// stopped, Finish takes them through these steps, in the order of their phases:
//
//	prepare each → commit each
//	      ↓ failure     ↓ failure
//	for each that is not committed: salvage, prepare and commit what may stay, or else abort
package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/operator"
)

// Owner is a node that has enlisted a participant.
type Owner struct {
	// Name is empty for what belongs to no node, such as the variables.
	Name string
	// Place orders the participants of one phase.
	Place int
	// Do runs a step as the node's work, and names the node in its error.
	Do func(step func() error) error
	// Committed, if set, is called once the participant has committed a run that finished.
	Committed func()
}

// Coordinator commits one run. Its zero value is ready, and it is safe for concurrent use until Finish.
type Coordinator struct {
	mu      sync.Mutex
	entries []*entry
}

type entry struct {
	operator.Participant
	owners []Owner // by place
}

func (c *Coordinator) find(p operator.Participant) *entry {
	for _, e := range c.entries {
		if e.Participant == p {
			return e
		}
	}
	return nil
}

// Enlist adds a participant, or another owner to one that is enlisted.
func (c *Coordinator) Enlist(p operator.Participant, owner Owner) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.find(p)
	if e == nil {
		e = &entry{Participant: p}
		c.entries = append(c.entries, e)
	}
	e.owners = append(e.owners, owner)
	slices.SortStableFunc(e.owners, func(a, b Owner) int { return cmp.Compare(a.Place, b.Place) })
}

// Checkpoint commits what an enlisted participant holds so far.
func (c *Coordinator) Checkpoint(p operator.Checkpointer) error {
	c.mu.Lock()
	e := c.find(p)
	c.mu.Unlock()
	if e == nil {
		panic("a participant must be enlisted before its checkpoint")
	}
	return p.Checkpoint()
}

// Finish commits everything, unless the run has failed or ctx ends before the first commit.
// It returns the failure, with whatever went wrong in undoing the rest.
func (c *Coordinator) Finish(ctx context.Context, failure error) error {
	slices.SortStableFunc(c.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Phase(), b.Phase()), cmp.Compare(a.owners[0].Place, b.owners[0].Place))
	})
	if failure == nil {
		failure = c.prepareAll(ctx)
	}
	if failure == nil {
		failure = c.commitAll()
	}
	for _, e := range c.entries {
		failure = errors.Join(failure, e.undo())
	}
	return failure
}

func (c *Coordinator) prepareAll(ctx context.Context) error {
	for _, e := range c.entries {
		if err := e.do(e.Prepare); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// commitAll leaves in entries those that it has not committed. No signal stops it.
func (c *Coordinator) commitAll() error {
	var published []string
	for len(c.entries) > 0 {
		e := c.entries[0]
		err := e.do(e.Commit)
		if err != nil && len(published) > 0 {
			return fmt.Errorf("%w; these targets were already published: %s", err, strings.Join(slices.Compact(published), ", "))
		}
		if err != nil {
			return err
		}
		for _, owner := range e.owners {
			if owner.Committed != nil {
				owner.Committed()
				published = append(published, owner.Name)
			}
		}
		c.entries = c.entries[1:]
	}
	return nil
}

func (e *entry) do(step func() error) error { return e.owners[0].Do(step) }

// undo commits what a Salvager may keep after a failure, and aborts any other participant.
func (e *entry) undo() error {
	salvager, maySalvage := e.Participant.(operator.Salvager)
	if !maySalvage {
		return e.do(e.Abort)
	}
	isCommitted := false
	err := e.do(func() error {
		isLeft, err := salvager.Salvage()
		if !isLeft || err != nil {
			return err
		}
		if err := e.Prepare(); err != nil {
			return err
		}
		err = e.Commit()
		isCommitted = err == nil
		return err
	})
	if isCommitted {
		return nil
	}
	return errors.Join(err, e.do(e.Abort))
}
