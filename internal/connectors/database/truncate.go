package database

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// truncateTable empties the target's table. Before that it empties, ahead of their turn, the tables
// that later targets truncate and whose old rows stand in the way.
func (f *family) truncateTable(name dialect.TableName) error {
	if f.isEmptied {
		if rows, err := f.countRows(name); rows == 0 {
			return err
		}
	}
	owners, err := f.childrenFirst(f.target, map[*target]bool{})
	if err != nil {
		return err
	}
	if err := f.prepareEarly(owners[:len(owners)-1]); err != nil {
		return err
	}
	for _, owner := range owners {
		if err := f.checkNothingIsLost(owner); err != nil {
			return err
		}
	}
	for i, owner := range owners {
		table := f.tables[owner]
		if owner == f.target {
			table = name
		}
		err := f.removeReferences(f.tables[owner], owners[i+1:])
		if err == nil {
			err = f.conn.Empty(f.env.Context(), table)
		}
		if dialect.IsRefusal(err) {
			return fmt.Errorf("cannot truncate table %s: %w; delete in preSql the rows that refer to it, "+
				"truncate their table in a target listed after %s, or use mode upsert", owner.table, err, owner.name)
		} else if err != nil {
			return fmt.Errorf("cannot truncate table %s: %w", owner.table, err)
		}
		owner.isEmptied = true
	}
	return nil
}

// childrenFirst lists the targets whose tables must be emptied for that of owner to be. It ends with owner.
func (f *family) childrenFirst(owner *target, seen map[*target]bool) (owners []*target, err error) {
	seen[owner] = true
	for _, key := range f.keysInto(f.tables[owner]) {
		child := f.truncaterOf(key.Child, f.target)
		if child == nil || seen[child] || key.Child == f.tables[f.target] || !f.blocks(key, child) {
			continue
		}
		if used, err := f.isUsed(key); err != nil {
			return nil, err
		} else if !used {
			continue
		}
		before, err := f.childrenFirst(child, seen)
		if err != nil {
			return nil, err
		}
		owners = append(owners, before...)
	}
	return append(owners, owner), nil
}

// blocks reports whether a key keeps its parent from being emptied before the turn of child.
func (f *family) blocks(key dialect.ForeignKey, child *target) bool {
	if key.OnDelete != dialect.Refuse {
		return blocksOwnDelete(key)
	}
	commitsBefore := f.db.commitsTransactions && !slices.Contains(f.team(), child.member)
	return !key.Deferred || commitsBefore
}

// blocksOwnDelete reports whether a key of a table to itself may keep one DELETE from emptying it.
// Cascades have a limit to their depth.
func blocksOwnDelete(key dialect.ForeignKey) bool {
	return key.Child == key.Parent && key.RowByRow && key.OnDelete != dialect.Reset
}

// removeReferences removes the references to a table from itself, and from the tables that are emptied after it.
func (f *family) removeReferences(table dialect.TableName, later []*target) error {
	for _, key := range f.keys {
		isLater := slices.ContainsFunc(later, func(owner *target) bool { return f.tables[owner] == key.Child })
		var err error
		switch {
		case key.Parent != table:
		case blocksOwnDelete(key):
			err = f.deleteTree(key)
		case isLater && key.OnDelete == dialect.Refuse && !key.Deferred:
			err = f.conn.Unlink(f.env.Context(), key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteTree deletes a table's rows from the leaves up, so that triggers see them as they are.
// Each level reads the table, so rings and very deep trees are unlinked where that can be done.
func (f *family) deleteTree(key dialect.ForeignKey) error {
	const usualDepth = 32
	ctx := f.env.Context()
	hasSecondKey := slices.ContainsFunc(f.keys, func(other dialect.ForeignKey) bool {
		return other.Parent == key.Parent && blocksOwnDelete(other) && !slices.Equal(other.Columns, key.Columns)
	})
	if hasSecondKey {
		return f.conn.Unlink(ctx, key)
	}
	if left, err := f.deleteLeaves(key, usualDepth); left == 0 {
		return err
	}
	if err := f.conn.Unlink(ctx, key); err != nil {
		return err
	}
	_, err := f.deleteLeaves(key, math.MaxInt)
	return err
}

// deleteLeaves deletes up to some levels of a tree, and returns the number of rows left.
func (f *family) deleteLeaves(key dialect.ForeignKey, levels int) (int64, error) {
	left, err := f.countRows(key.Child)
	for before := int64(-1); levels > 0 && left > 0 && left != before; levels-- {
		if err := f.conn.Execute(f.env.Context(), key.LeafDeletion(f.dialect)); err != nil {
			return 0, err
		}
		before = left
		left, err = f.countRows(key.Child)
	}
	return left, err
}

func (f *family) countRows(table dialect.TableName) (int64, error) {
	found, err := dialect.Texts(f.env.Context(), f.conn.Query, "SELECT count(*) FROM "+table.Quoted(f.dialect))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(found[0][0], 10, 64)
}
