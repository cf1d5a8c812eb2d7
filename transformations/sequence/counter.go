package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A counter deals its values in turn among the nodes and partitions that share
// it, so that what each gets does not depend on which runs ahead.
type counter struct {
	owner            string
	start, increment int64 // as declared
	first            int64
	sharers          int64

	persists bool
	// shared is the name of a counter that jobs share.
	shared    string
	resources *operator.Resources
	// commitsTransactions is the session's setting.
	commitsTransactions bool
	// store holds the value under name, once the counter is open.
	store *state.Store
	name  string

	log *sessionlog.Logger
	mu  sync.Mutex
	// used and reserved count places in the series, from first.
	used, reserved int64
}

// reservation is how many places are saved ahead at a time.
const reservation = 1 << 20

// savedName is that of a named counter's value, in its own store.
const savedName = "next"

// counters lists those of one run.
type counters struct{ list []*counter }

func (s *sequence) counterFor(b *operator.Binder, r *operator.Resources) *counter {
	all := operator.Shared[counters](r)
	start, increment := int64(s.Start), int64(s.Increment)
	for _, c := range all.list {
		if c.owner != b.Name && (s.Counter == "" || !strings.EqualFold(c.shared, s.Counter)) {
			continue
		}
		if c.start != start || c.increment != increment || c.persists != s.Persist {
			b.Errorf(b.At("counter"), "%s and %s share the counter %s, and differ in start, increment or persist; make them alike",
				c.owner, b.Name, s.Counter)
		}
		return c
	}
	c := &counter{
		owner: b.Name, start: start, increment: increment, first: start,
		persists: s.Persist, shared: s.Counter, resources: r, commitsTransactions: b.CommitsTransactions,
	}
	all.list = append(all.list, c)
	return c
}

// close leaves the mapping's own store to the plan.
func (c *counter) close() error {
	if c.shared == "" || c.store == nil {
		return nil
	}
	return c.store.Close()
}

// open sets the first value from what was saved. A named counter is shared by all jobs,
// and any other by the tasks of the mapping.
func (c *counter) open() error {
	if c.store != nil {
		return nil
	}
	job := c.resources.State
	if c.shared != "" {
		c.store, c.name = job.Sibling(state.Job{Name: "counter." + c.shared}), savedName
		return c.loadOwn()
	}
	c.store, c.name = c.resources.MappingState, c.owner
	ofTask, isOfTask := "", false
	if job != c.store {
		var err error
		if ofTask, isOfTask, err = job.Get(c.name); err != nil {
			return err
		}
	}
	if err := c.loadOwn(); err != nil {
		return err
	}
	// A task that raises start gets no value before it.
	if job != c.store && c.precedes(c.first, c.start) {
		c.first = c.start
	}
	// In format 1 a task may hold a value of its own.
	others, err := c.store.UnownedValues(c.name)
	if err != nil {
		return err
	}
	for _, text := range others {
		_ = c.advanceTo(text) // What is no bigint is a variable of another job.
	}
	if !isOfTask {
		return nil
	}
	if err := c.advanceTo(ofTask); err != nil {
		return err
	}
	if err := c.store.SaveNow(c.name, c.text(0)); err != nil {
		return err
	}
	return job.DeleteNow(c.name)
}

func (c *counter) loadOwn() error {
	text, isSaved, err := c.store.Get(c.name)
	if isSaved {
		c.first, err = c.parse(text)
	}
	return err
}

// advanceTo makes a saved value the first, if it is further on.
func (c *counter) advanceTo(text string) error {
	value, err := c.parse(text)
	if err == nil && c.precedes(c.first, value) {
		c.first = value
	}
	return err
}

func (c *counter) precedes(a, b int64) bool { return cmp.Compare(b, a) == cmp.Compare(c.increment, 0) }

func (c *counter) parse(text string) (int64, error) {
	value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the saved value of the sequence %s is %q, which is no bigint; "+
			"correct it with riffle state set", c.owner, text)
	}
	return value, nil
}

// join returns a new sharer's turn.
func (c *counter) join() int64 {
	c.sharers++
	return c.sharers - 1
}

// at returns the value at a place in the series.
func (c *counter) at(place int64) column.Int128 {
	offset, _ := column.Wide(place).Mul(column.Wide(c.increment))
	value, _ := offset.Add(column.Wide(c.first))
	return value
}

// fill gives a sharer the values after those it has had.
func (c *counter) fill(env operator.Env, values []int64, turn, had int64) error {
	if len(values) == 0 {
		return nil
	}
	place := turn + had*c.sharers
	last := place + int64(len(values)-1)*c.sharers
	if _, fits := c.at(last).Int64(); !fits {
		return errors.New("the sequence has run out of bigint values; lower start, or reset its saved value")
	}
	for i := range values {
		values[i] = c.first + (place+int64(i)*c.sharers)*c.increment
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = max(c.used, last+1)
	if !c.savesAhead() || c.used <= c.reserved {
		return nil
	}
	c.reserved = c.used + reservation
	return env.Checkpoint(c)
}

// savesAhead reports whether values may become visible before the run has succeeded.
func (c *counter) savesAhead() bool {
	return c.persists && (c.commitsTransactions || c.resources.HasStreamTarget)
}

func (c *counter) text(place int64) string { return string(column.AppendDecimal(nil, c.at(place), 0)) }

func (*counter) Phase() operator.Phase { return operator.Counters }

// Checkpoint saves the end of the reservation.
func (c *counter) Checkpoint() error { return c.store.SaveNow(c.name, c.text(c.reserved)) }

// Salvage keeps a counter whose values may have been seen. Committing it gives back the rest of the reservation.
func (c *counter) Salvage() (bool, error) { return c.reserved > 0, nil }

// Prepare also puts the value among those that the job's variables are saved with.
func (c *counter) Prepare() error { return c.store.Set(c.name, c.text(c.used)) }

func (c *counter) Commit() error {
	next := c.text(c.used)
	err := c.store.SaveNow(c.name, next)
	if err == nil {
		c.log.Log(sessionlog.VariableSaved, sessionlog.Fields{"name": c.name, "value": next}, "saved %s as the next value", next)
	}
	return err
}

func (*counter) Abort() error { return nil }
