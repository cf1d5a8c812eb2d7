package dialect

import (
	"context"
	"strings"
)

// References is the part of a Connection that knows how tables refer to each other.
type References interface {
	// CatalogName spells a table's name as a ForeignKey does.
	CatalogName(ctx context.Context, name TableName) (TableName, error)
	// ForeignKeys lists the keys in force, at least those of the tables in some schemas.
	ForeignKeys(ctx context.Context, schemas []string) ([]ForeignKey, error)
	// ViewsAndRoutines names all through which SQL may use a table without naming it.
	ViewsAndRoutines(ctx context.Context) ([]string, error)
	// Unlink has the child's rows refer to nothing, if it can. They must then be deleted.
	Unlink(ctx context.Context, key ForeignKey) error
}

// A DeleteRule says what becomes of a child's rows when those that they refer to are deleted.
type DeleteRule uint8

// The rules. Refuse stands for NO ACTION and RESTRICT, and Reset for SET NULL and SET DEFAULT.
const (
	Refuse DeleteRule = iota
	Cascade
	Reset
)

// A ForeignKey is a reference from Columns of Child to those Referenced of Parent.
type ForeignKey struct {
	Child, Parent       TableName
	Columns, Referenced []string
	// Nullable lists the Columns that may be NULL.
	Nullable []string
	OnDelete DeleteRule
	// Deferred is set if deletes are checked at the commit, and Deferrable if inserts may be.
	Deferred, Deferrable bool
	// RowByRow is set if the rule is applied as each row is deleted, and not when the statement ends.
	RowByRow bool
}

// The places in a row for ForeignKeysOf.
const (
	keyPlace = iota
	keyChildSchema
	keyChild
	keyParentSchema
	keyParent
	keyColumn
	keyReferenced
	keyNullable
	keyRule
	keyDeferred
	keyDeferrable
	keyRowByRow
)

// ForeignKeysOf reads a catalog's answer, which has a row for each column of each key, in order.
// The first column of a key has place 1, a rule is spelt as in SQL, and 1 stands for true.
func ForeignKeysOf(rows [][]string) (keys []ForeignKey) {
	rules := map[string]DeleteRule{"CASCADE": Cascade, "SET NULL": Reset, "SET DEFAULT": Reset}
	for _, row := range rows {
		if row[keyPlace] == "1" {
			keys = append(keys, ForeignKey{
				Child:      TableName{Schema: row[keyChildSchema], Table: row[keyChild]},
				Parent:     TableName{Schema: row[keyParentSchema], Table: row[keyParent]},
				OnDelete:   rules[row[keyRule]],
				Deferred:   row[keyDeferred] == "1" && row[keyRule] != "RESTRICT",
				Deferrable: row[keyDeferrable] == "1",
				RowByRow:   row[keyRowByRow] == "1",
			})
		}
		if len(keys) == 0 {
			continue
		}
		key := &keys[len(keys)-1]
		key.Columns = append(key.Columns, row[keyColumn])
		key.Referenced = append(key.Referenced, row[keyReferenced])
		if row[keyNullable] == "1" {
			key.Nullable = append(key.Nullable, row[keyColumn])
		}
	}
	return keys
}

// Referring returns the FROM and WHERE that select the child's rows which refer to a row.
func (k ForeignKey) Referring(s Syntax) string {
	return " FROM " + k.Child.Quoted(s) + " WHERE " + allSet(s, k.Columns)
}

// LeafDeletion returns, for a table that refers to itself, the DELETE of the rows that none refers to.
// MySQL reads the table that it deletes from only through a derived table.
func (k ForeignKey) LeafDeletion(s Syntax) Statement {
	referred := "SELECT DISTINCT " + QuoteAll(s, k.Columns) + k.Referring(s)
	isLeaf := "(" + QuoteAll(s, k.Referenced) + ") NOT IN (SELECT * FROM (" + referred + ") AS referred)"
	return Statement{SQL: "DELETE FROM " + k.Child.Quoted(s) + " WHERE " + isLeaf}
}

// SetNull is Unlink for a key with a column that may be NULL. It leaves any other as it is.
func SetNull(ctx context.Context, c Connection, s Syntax, k ForeignKey) error {
	if k.Nullable == nil {
		return nil
	}
	last := s.Quote(k.Nullable[len(k.Nullable)-1])
	sql := "UPDATE " + k.Child.Quoted(s) + " SET " + last + " = NULL WHERE " + allSet(s, k.Columns)
	return c.Execute(ctx, Statement{SQL: sql})
}

func allSet(s Syntax, columns []string) string {
	var conditions []string
	for _, name := range columns {
		conditions = append(conditions, s.Quote(name)+" IS NOT NULL")
	}
	return strings.Join(conditions, " AND ")
}
