package sequence

import (
	"errors"
	"fmt"
	"slices"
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
	// Each of stores holds the value under name, once the counter is open.
	stores []*state.Store
	name   string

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
			b.Errorf(b.At("counter"), "%s and %s share the counter %s, and differ in start, increment or persist; "+
				"make them alike", c.owner, b.Name, s.Counter)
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
	if c.shared == "" || c.stores == nil {
		return nil
	}
	return c.stores[0].Close()
}

// open sets the first value from what was saved. A named counter is shared by all jobs. Any other is shared by
// the tasks of the mapping, each of which keeps a copy, so that it goes on even if it is given another mapping.
func (c *counter) open() error {
	if c.stores != nil {
		return nil
	}
	job, mapping := c.resources.State, c.resources.MappingState
	c.stores, c.name = slices.Compact([]*state.Store{job, mapping}), c.owner
	if c.shared != "" {
		c.stores, c.name = []*state.Store{job.Sibling(state.Job{Name: "counter." + c.shared})}, savedName
	}
	var known []int64
	for _, store := range c.stores {
		text, isSaved, err := store.Get(c.name)
		if err != nil {
			return err
		}
		value, err := parse(text)
		if isSaved && err != nil {
			return fmt.Errorf("the saved value of the sequence %s is %q, which is no bigint; "+
				"correct it with riffle state set", c.owner, text)
		}
		if isSaved {
			known = append(known, value)
		}
	}
	if c.shared == "" {
		ofTasks, err := c.valuesOfTasks()
		if err != nil {
			return err
		}
		known = append(known, ofTasks...)
	}
	if known == nil || len(c.stores) > 1 { // A task that raises start gets no value before it.
		known = append(known, c.start)
	}
	c.first = slices.Max(known)
	if c.increment < 0 {
		c.first = slices.Min(known)
	}
	return nil
}

// valuesOfTasks returns the copies that the mapping's tasks have. In format 1 there are only those.
func (c *counter) valuesOfTasks() (values []int64, err error) {
	tasks, err := c.resources.MappingState.Tasks(c.name)
	for _, task := range tasks {
		text, _ := task.Value(c.name)
		if value, err := parse(text); err == nil { // Anything else is a variable of another job.
			values = append(values, value)
		}
	}
	return values, err
}

func parse(text string) (int64, error) { return strconv.ParseInt(strings.TrimSpace(text), 10, 64) }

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

// saveBy gives every store the value at a place in the series.
func (c *counter) saveBy(save func(s *state.Store, name, value string) error, place int64) error {
	for _, store := range c.stores {
		if err := save(store, c.name, c.text(place)); err != nil {
			return err
		}
	}
	return nil
}

func (*counter) Phase() operator.Phase { return operator.Counters }

// Checkpoint saves the end of the reservation.
func (c *counter) Checkpoint() error { return c.saveBy((*state.Store).SaveNow, c.reserved) }

// Salvage keeps a counter whose values may have been seen. Committing it gives back the rest of the reservation.
func (c *counter) Salvage() (bool, error) { return c.reserved > 0, nil }

// Prepare also puts the value among those that the job's variables are saved with.
func (c *counter) Prepare() error { return c.saveBy((*state.Store).Set, c.used) }

func (c *counter) Commit() error {
	next := c.text(c.used)
	err := c.saveBy((*state.Store).SaveNow, c.used)
	if err == nil {
		c.log.Log(sessionlog.VariableSaved, sessionlog.Fields{"name": c.name, "value": next}, "saved %s as the next value", next)
	}
	return err
}

func (*counter) Abort() error { return nil }
