package database

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// A family is the targets of a database with the foreign keys among its tables, as one target
// finds them at its turn. It keeps a truncation from taking rows that the run has loaded.
type family struct {
	*target
	conn dialect.Connection
	// targets are in their order, and this target is at place.
	targets []*target
	place   int
	tables  map[*target]dialect.TableName
	// keys is empty if no truncation is still to come.
	keys []dialect.ForeignKey
}

func (t *target) findFamily(conn dialect.Connection) (*family, error) {
	f := &family{target: t, conn: conn, tables: map[*target]dialect.TableName{}}
	for _, m := range t.db.members {
		if m.asTarget != nil {
			f.targets = append(f.targets, m.asTarget)
		}
	}
	slices.SortFunc(f.targets, func(a, b *target) int { return a.listed - b.listed })
	f.place = slices.Index(f.targets, t)
	if !slices.ContainsFunc(f.targets[f.place:], func(other *target) bool { return other.truncate }) {
		return f, nil
	}
	var schemas []string
	for _, other := range f.targets {
		name, err := conn.CatalogName(t.env.Context(), other.table)
		if err != nil {
			return nil, err
		}
		f.tables[other] = name
		schemas = append(schemas, name.Schema)
	}
	slices.Sort(schemas)
	var err error
	if f.keys, err = conn.ForeignKeys(t.env.Context(), slices.Compact(schemas)); err != nil {
		return nil, fmt.Errorf("cannot read the foreign keys that bear on truncation: %w", err)
	}
	return f, nil
}

// truncaterOf returns the first target after another that truncates a table, or nil.
func (f *family) truncaterOf(table dialect.TableName, after *target) *target {
	for _, other := range f.targets {
		if other.listed > after.listed && other.truncate && f.tables[other] == table {
			return other
		}
	}
	return nil
}

// keysInto lists the keys that bear on emptying a table: those that refer to it, or to a table
// that its deletes cascade to.
func (f *family) keysInto(table dialect.TableName) (keys []dialect.ForeignKey) {
	reached := []dialect.TableName{table}
	for i := 0; i < len(reached); i++ {
		for _, key := range f.keys {
			if key.Parent != reached[i] {
				continue
			}
			keys = append(keys, key)
			if key.OnDelete == dialect.Cascade && !slices.Contains(reached, key.Child) {
				reached = append(reached, key.Child)
			}
		}
	}
	return keys
}

// isUsed reports whether any row refers to another through a key.
func (f *family) isUsed(key dialect.ForeignKey) (bool, error) {
	found, err := dialect.Texts(f.env.Context(), f.conn.Query, "SELECT 1"+key.Referring(f.dialect)+" LIMIT 1")
	return found != nil, err
}

// An earlyReference is a foreign key from a target's rows to those that a later target will truncate.
type earlyReference struct {
	// inputs lists the columns of the input that feed the key.
	inputs []int
	err    error
}

// earlyReferences returns those of a target.
func (f *family) earlyReferences(child *target) (found []earlyReference) {
	table := f.tables[child]
	for _, parent := range f.targets {
		if parent.listed <= child.listed || !parent.truncate || f.tables[parent] == table {
			continue
		}
		for _, key := range f.keysInto(f.tables[parent]) {
			mayHold := key.OnDelete == dialect.Refuse && (key.Deferrable || key.Parent != f.tables[parent])
			if inputs := child.inputsOf(key.Columns); key.Child == table && !mayHold && inputs != nil {
				found = append(found, earlyReference{inputs, orderError(child, parent)})
			}
		}
	}
	return found
}

func orderError(child, parent *target) error {
	return fmt.Errorf("the rows that %s loads into %s depend by a foreign key on table %s, which %s truncates later; "+
		"list the target %[4]s before %[1]s", child.name, child.table, parent.table, parent.name)
}

// inputsOf returns the columns of the input that feed some of the table, or nil unless all are fed.
func (t *target) inputsOf(names []string) (inputs []int) {
	var fed column.Schema
	for _, c := range t.fed {
		fed = append(fed, c.Field)
	}
	for _, name := range names {
		i := fed.Index(name)
		if i < 0 {
			return nil
		}
		inputs = append(inputs, t.fed[i].From)
	}
	return inputs
}

// isMadeBy reports whether a row refers to anything.
func (r earlyReference) isMadeBy(b *column.Batch, row int) bool {
	return !slices.ContainsFunc(r.inputs, func(input int) bool { return b.Columns[input].Nulls[row] })
}

// checkOrderAhead refuses early references without waiting for a row that makes one, for a run
// that could not take back its commits by then. A later preSql may change the keys.
func (f *family) checkOrderAhead() error {
	for _, child := range f.targets[f.place:] {
		if child != f.target && !child.preSQL.isEmpty() {
			break
		}
		if early := f.earlyReferences(child); early != nil {
			return early[0].err
		}
	}
	return nil
}

// checkNothingIsLost refuses to empty a table if ON DELETE would reach a table that is loaded already.
func (f *family) checkNothingIsLost(owner *target) error {
	for _, key := range f.keysInto(f.tables[owner]) {
		if key.OnDelete == dialect.Refuse || key.Child == f.tables[owner] {
			continue
		}
		for _, child := range f.targets[:f.place] {
			if f.tables[child] != key.Child || !child.hasLoaded || f.truncaterOf(key.Child, child) != nil {
				continue
			}
			if used, err := f.isUsed(key); err != nil {
				return err
			} else if used {
				return orderError(child, owner)
			}
		}
	}
	return nil
}
