package dialect

import (
	"slices"
	"strings"
)

// A TableName is a table, and the schema that holds it if one was given.
type TableName struct {
	Schema, Table string
	// Exact is set if any of it was written in quotes.
	Exact bool
}

func (n TableName) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Quoted returns the name as SQL.
func (n TableName) Quoted(s Syntax) string {
	if n.Schema == "" {
		return s.Quote(n.Table)
	}
	return s.Quote(n.Schema) + "." + s.Quote(n.Table)
}

// QuoteAll returns a list of names as SQL.
func QuoteAll(s Syntax, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = s.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Selection returns the query for some columns of a table.
func Selection(s Syntax, name TableName, columns []string) Statement {
	return Statement{SQL: "SELECT " + QuoteAll(s, columns) + " FROM " + name.Quoted(s)}
}

// Creation returns the CREATE TABLE for those columns, with that primary key.
func Creation(s Syntax, name TableName, columns []Column, key []string) string {
	var parts []string
	for _, c := range columns {
		part := s.Quote(c.Name) + " " + c.Declared
		if slices.Contains(key, c.Name) {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if key != nil {
		parts = append(parts, "PRIMARY KEY ("+QuoteAll(s, key)+")")
	}
	return "CREATE TABLE " + name.Quoted(s) + " (" + strings.Join(parts, ", ") + ")"
}

// FindColumn returns the column of that name, in any letter case, or -1.
func FindColumn(columns []Column, name string) int {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// ColumnNames returns the name of each column.
func ColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}
