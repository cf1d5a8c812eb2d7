package match

import (
	"errors"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
)

// The sixteenths of the cache that the table takes, and the sorter that it is
// emptied into when it is full.
const tableShare, sorterShare = 11, 5

// A builder takes in the built side: into a table while that fits and the
// conditions are equalities, and otherwise into a sorter.
type builder struct {
	*Spec
	env        operator.Env
	table      *table // nil once the sorter is used
	sorter     *cache.Sorter
	forest     *forest
	count      int64
	duplicates int64
	// tableMemory, keyBytes and entryBytes tell what a table of all entries would have needed.
	tableMemory          *budget.Account
	keyBytes, entryBytes int
	// isRanked sorts the entries of one key by their tags, as a tree needs them. A merge
	// needs the keys alone, and picks among the entries itself.
	isRanked bool

	key, item, record []byte
}

func newBuilder(env operator.Env, spec *Spec) *builder {
	b := &builder{Spec: spec, env: env, isRanked: len(spec.Comparisons) > 0}
	b.sorter = cache.NewSorter(env.Context(), env.Memory().Part(sorterShare), cache.KeepAll, env.Workers())
	if !b.isRanked {
		b.tableMemory = env.Memory().Part(tableShare)
		b.table = newTable(b.tableMemory, spec.Policy)
	}
	return b
}

func (b *builder) read() error {
	return b.env.Input(b.Build.Input).Drain(func(lane operator.Lane) operator.Step {
		encoder := b.newEntryEncoder()
		return func(batch *column.Batch) error {
			encoder.encode(batch)
			if err := lane.InOrder(func() error { return b.add(encoder, batch.Rows) }); err != nil {
				return err
			}
			return b.sorter.Work()
		}
	})
}

func (b *builder) add(e *entryEncoder, rows int) (err error) {
	for row := 0; row < rows && err == nil; row++ {
		b.count++
		if e.cannotMatch(row) && !b.KeepBuilt {
			continue
		}
		key, entry := e.keys.Key(row), e.entry(row, b.count)
		b.keyBytes += len(key)
		b.entryBytes += len(entry)
		switch {
		case len(b.Comparisons) > 0:
			err = b.addItem(e, row, entry)
		case b.table != nil && b.table.add(key, entry):
		default:
			if err = b.emptyTable(); err == nil {
				err = b.sort(key, entry, entry)
			}
		}
	}
	return err
}

// estimateCache tells the cache what table would have held the entries, if they overflowed one.
func (b *builder) estimateCache(duplicates int64) {
	if b.table != nil || b.tableMemory == nil {
		return
	}
	entries := int(b.count)
	keys := max(entries-int(duplicates), 1)
	keyBytes, entryBytes := (b.keyBytes/entries+1)*keys, b.entryBytes
	if b.Policy == Any {
		entries, entryBytes = keys, (b.entryBytes/entries+1)*keys
	}
	b.tableMemory.WouldSuffice(tableSize(keyBytes, keys, entryBytes, entries))
}

// sort takes an entry, or the item that addItem has made of it.
func (b *builder) sort(key, entry, payload []byte) error {
	if b.isRanked {
		b.key = append(append(b.key[:0], key...), tagOf(entry)...)
		key = b.key
	}
	b.record = kv.Append(b.record[:0], key, payload)
	return b.sorter.Add(b.record, 1)
}

// emptyTable moves the table's entries, if there is one, to the sorter.
func (b *builder) emptyTable() error {
	if b.table == nil {
		return nil
	}
	b.duplicates = b.table.duplicates - int64(b.table.repeatsKept())
	for entries := b.table.scan(false); entries.Next(); {
		if err := b.sort(entries.Key(), entries.Payload(), entries.Payload()); err != nil {
			return err
		}
	}
	b.table.account.ReleaseAll()
	b.table = nil
	return nil
}

// index makes what was read searchable in any order.
func (b *builder) index() error {
	if b.table != nil {
		b.duplicates = b.table.duplicates
		return nil
	}
	sorted, err := b.sorter.Sorted()
	if err != nil {
		return err
	}
	b.forest = newForest(b.env.Context(), b.env.Memory(), b.Spec)
	duplicates, err := b.forest.first.load(sorted)
	b.duplicates += duplicates
	b.estimateCache(b.duplicates)
	return errors.Join(err, b.sorter.Close())
}

func (b *builder) newFinder() finder {
	if b.table != nil {
		return &tableFinder{table: b.table, marks: b.KeepBuilt}
	}
	return b.forest.newFinder()
}

func (b *builder) close() error {
	if b.table != nil {
		b.table.account.ReleaseAll()
	}
	err := b.sorter.Close()
	if b.forest != nil {
		err = errors.Join(err, b.forest.close())
	}
	return err
}
