package match

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
)

// A forest holds the built side in one or more trees, each in another layout.
//
// No one layout suits every set of inequalities: rows in the order of a validity
// period that nearly all meet are scattered as to their amount bands. So a search that
// takes long in one tree goes on in all of them by turns, and ends with the first that
// answers. A row has the same priority in every tree, so all give the same answer.
//
// The first tree is in the order of the conditions. Another is added whenever long
// searches have cost about as much as building it will.
type forest struct {
	*Spec
	ctx      context.Context
	memory   *budget.Account
	accounts [3]*budget.Account // for the stores of all the trees
	first    *tree

	// trees begins with first. The list is replaced, never changed.
	trees atomic.Pointer[[]*tree]
	// wasted counts the pages that long searches have read since the last tree was added.
	wasted atomic.Int64

	growing sync.Mutex // guards the rest
	layouts []layout   // those without a tree; nil until the first is needed
	sample  sample
	failure error
}

// The pages that a search reads in one turn: in the tree that answered last, and in each other.
const leaderTurn, rivalTurn = 24, 8

func newForest(ctx context.Context, memory *budget.Account, spec *Spec) *forest {
	pages := memory.Part(tableShare)
	f := &forest{Spec: spec, ctx: ctx, memory: memory}
	f.accounts = [3]*budget.Account{pages.Part(12), pages.Part(3), pages.Part(1)}
	f.first = newTree(f.accounts, spec)
	f.trees.Store(&[]*tree{f.first})
	return f
}

func (f *forest) close() (err error) {
	for _, t := range *f.trees.Load() {
		err = errors.Join(err, t.close())
	}
	return err
}

// chargeTurn counts a turn that did not answer the probe, and adds a tree if one is due.
func (f *forest) chargeTurn(p *probe) error {
	if err := f.ctx.Err(); err != nil {
		return err
	}
	due := f.first.rows / 2
	if len(f.Comparisons) < 2 || f.wasted.Add(leaderTurn) < due {
		return nil
	}
	f.growing.Lock()
	defer f.growing.Unlock()
	if f.failure == nil && f.wasted.Load() >= due {
		f.failure = f.grow(p)
		f.wasted.Store(0)
	}
	return f.failure
}

// grow adds a tree in the next layout, if one is left.
func (f *forest) grow(p *probe) error {
	if f.layouts == nil {
		if err := f.takeSample(); err != nil {
			return err
		}
		f.layouts = layoutsFor(f.Spec, p, f.sample)
	}
	if len(f.layouts) == 0 {
		return nil
	}
	t := newTree(f.accounts, f.Spec)
	if err := f.fill(t, f.layouts[0]); err != nil {
		return errors.Join(err, t.close())
	}
	f.layouts = f.layouts[1:]
	f.trees.Store(new(slices.Concat(*f.trees.Load(), []*tree{t})))
	// Each store has asked only for what it alone would need.
	for _, account := range f.accounts {
		if usage := account.Usage(); usage.Spilled > 0 {
			account.Want(int(usage.Used + usage.Spilled + usage.Spilled/4))
		}
	}
	return nil
}

// eachRow visits the lines of the first tree, with their keys and coordinates.
func (f *forest) eachRow(visit func(line, key []byte, at coordinates) error) error {
	at := make(coordinates, len(f.Comparisons)+1)
	return f.first.eachLine(f.first.root, f.first.height-1, func(line []byte) error {
		if err := f.ctx.Err(); err != nil {
			return err
		}
		priority, cells, _ := kv.Split(line)
		key, cells := cutCell(cells)
		for i := range f.Comparisons {
			at[i], cells = cutCell(cells)
		}
		at[len(f.Comparisons)] = priority
		return visit(line, key, at)
	})
}

func (f *forest) takeSample() error {
	s := newSampler(len(f.Comparisons)+1, f.first.rows)
	err := f.eachRow(func(_, _ []byte, at coordinates) error {
		s.offer(at)
		return nil
	})
	f.sample = s.sorted()
	return err
}

// fill sorts the rows into a new tree.
func (f *forest) fill(t *tree, appendPlace layout) (err error) {
	sorter := cache.NewSorter(f.ctx, f.memory.Part(sorterShare), cache.KeepAll, 1)
	defer func() { err = errors.Join(err, sorter.Close()) }()
	var place, record []byte
	err = f.eachRow(func(line, key []byte, at coordinates) error {
		place = appendPlace(append(place[:0], key...), at)
		record = kv.Append(record[:0], place, line)
		return sorter.Add(record, 1)
	})
	if err != nil {
		return err
	}
	sorted, err := sorter.Sorted()
	if err != nil {
		return err
	}
	return t.loadLines(sorted)
}

// A forestFinder searches a forest, beside any number of others.
type forestFinder struct {
	forest *forest
	// finders has one for each tree that it knows of. The first is the leader, which answered last.
	finders []*treeFinder
	probe   *probe
	// from is above the priority of each match that the probe has been given.
	from uint64
	// rivalsHaveProbe is set once the finders after the leader have begun on the probe.
	rivalsHaveProbe bool
}

func (f *forest) newFinder() *forestFinder {
	return &forestFinder{forest: f, finders: []*treeFinder{{tree: f.first}}}
}

func (f *forestFinder) seek(p *probe) error {
	f.probe, f.from, f.rivalsHaveProbe = p, 0, false
	f.finders[0].seek(p)
	return nil
}

func (f *forestFinder) next() ([]byte, error) {
	for {
		for i, pages := 0, leaderTurn; i < len(f.finders); i, pages = i+1, rivalTurn {
			entry, priority, done, err := f.finders[i].advance(f.from, pages)
			if done {
				f.finders[0], f.finders[i] = f.finders[i], f.finders[0]
				f.from = priority + 1
				return entry, nil
			}
			if err == nil && i == 0 {
				err = f.callRivals()
			}
			if err != nil {
				return nil, err
			}
		}
	}
}

// callRivals has every tree take cell in the search, after a turn in which the leader did not answer.
func (f *forestFinder) callRivals() error {
	if err := f.forest.chargeTurn(f.probe); err != nil {
		return err
	}
	if !f.rivalsHaveProbe {
		for _, rival := range f.finders[1:] {
			rival.seek(f.probe)
		}
		f.rivalsHaveProbe = true
	}
	for _, t := range (*f.forest.trees.Load())[len(f.finders):] {
		rival := &treeFinder{tree: t}
		rival.seek(f.probe)
		f.finders = append(f.finders, rival)
	}
	return nil
}
