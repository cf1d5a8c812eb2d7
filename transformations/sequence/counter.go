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

	// store is nil unless the counter persists.
	store   *state.Store
	name    string
	session *operator.Session

	mu sync.Mutex
	// used and reserved count places in the series, from first.
	used, reserved int64
}

// reservation is how many places are saved ahead at a time.
const reservation = 1 << 20

// savedName is that of a named counter's value, in its own store.
const savedName = "next"

func (s *sequence) counterFor(b *operator.Binder) *counter {
	key := "sequence " + strings.ToLower(b.Name)
	if s.Counter != "" {
		key = "counter " + strings.ToLower(s.Counter)
	}
	c := operator.Shared(b.Session, key, func() *counter {
		c := &counter{owner: b.Name, start: int64(s.Start), increment: int64(s.Increment), first: int64(s.Start), name: b.Name, session: b.Session}
		if s.Persist {
			b.Failure = cmp.Or(b.Failure, c.load(b, s.Counter))
		}
		return c
	})
	if c.start != int64(s.Start) || c.increment != int64(s.Increment) || (c.store != nil) != s.Persist {
		b.Errorf(b.At("counter"), "%s and %s share the counter %s, and differ in start, increment or persist; make them alike", c.owner, b.Name, s.Counter)
	}
	return c
}

// load sets the first value from what was saved. A named counter is shared by all jobs,
// and any other by the tasks of the mapping.
func (c *counter) load(b *operator.Binder, named string) error {
	c.store = b.MappingState
	if named != "" {
		c.store, c.name = b.State.Sibling(state.Job{Name: "counter." + named}), savedName
		b.Closers = append(b.Closers, c.store)
		return c.loadOwn()
	}
	if p := b.Parameters.Find(b.Name); p != nil && p.Variable != "" {
		b.Errorf(b.At("persist"), "this sequence and the variable %s would be saved under one name; rename one", p.Name)
	}
	ofTask, isOfTask := "", false
	if b.State != c.store {
		var err error
		if ofTask, isOfTask, err = b.State.Get(c.name); err != nil {
			return err
		}
	}
	if err := c.loadOwn(); err != nil {
		return err
	}
	// A task that raises start gets no value before it.
	if b.State != c.store && c.precedes(c.first, c.start) {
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
	return b.State.DeleteNow(c.name)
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
func (c *counter) fill(values []int64, turn, had int64) error {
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
	if c.used = max(c.used, last+1); !c.savesAhead() || c.used <= c.reserved {
		return nil
	}
	c.reserved = c.used + reservation
	return c.store.SaveNow(c.name, c.text(c.reserved))
}

// savesAhead reports whether values may become visible before the run has succeeded.
func (c *counter) savesAhead() bool {
	return c.store != nil && (c.session.CommitsTransactions || c.session.HasStreamTarget)
}

func (c *counter) text(place int64) string { return string(column.AppendDecimal(nil, c.at(place), 0)) }

// A saver saves the next value before any target is published, so that a crash
// between the two leaves a gap and never repeats a value.
type saver struct {
	*counter
	log *sessionlog.Logger
}

func (s *saver) Prepare() error { return s.store.Set(s.name, s.text(s.used)) }

// MayRefuse puts it with the databases, which it precedes in the plan.
func (*saver) MayRefuse() bool { return true }

func (s *saver) Commit() error {
	next := s.text(s.used)
	err := s.store.SaveNow(s.name, next)
	if err == nil {
		s.log.Log(sessionlog.VariableSaved, sessionlog.Fields{"name": s.name, "value": next}, "saved %s as the next value", next)
	}
	return err
}

// Abort gives back what was reserved and not used.
func (s *saver) Abort() error {
	if s.reserved == 0 {
		return nil
	}
	return s.Commit()
}
