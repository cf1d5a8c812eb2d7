package database

import (
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/property"
)

// A tableName is a table, and the schema that holds it if one was given.
type tableName struct{ schema, table string }

var qualifiedName = regexp.MustCompile(`(?s)^(?:("(?:[^"]|"")*"|[^".]*)\.)?("(?:[^"]|"")*"|.*)$`)

// bindTableName reads "table" or "schema.table", where either part may stand in
// double quotes. It reports whether the name is known and sound.
func bindTableName(b *operator.Binder, text property.Text) (tableName, bool) {
	if !text.Known {
		return tableName{}, false
	}
	parts := qualifiedName.FindStringSubmatch(text.Value)
	name := tableName{unquote(parts[1]), unquote(parts[2])}
	if strings.TrimSpace(name.table) == "" || strings.ContainsRune(text.Value, 0) {
		b.Errorf(text.At, `%q is not the name of a table; write it as in "orders" or "main.orders"`, text.Value)
		return name, false
	}
	return name, true
}

func unquote(name string) string {
	if len(name) < 2 || name[0] != '"' || name[len(name)-1] != '"' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}

func (n tableName) String() string {
	if n.schema == "" {
		return n.table
	}
	return n.schema + "." + n.table
}

func (n tableName) quoted(s syntax) string {
	if n.schema == "" {
		return s.quote(n.table)
	}
	return s.quote(n.schema) + "." + s.quote(n.table)
}

// quoteAll quotes each name, puts suffix after it, and joins them.
func quoteAll(s syntax, names []string, suffix, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = s.quote(name) + suffix
	}
	return strings.Join(quoted, separator)
}

// findColumn returns the column of that name, in any letter case, or -1.
func findColumn(columns []tableColumn, name string) int {
	if i := slices.IndexFunc(columns, func(c tableColumn) bool { return c.name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c tableColumn) bool { return strings.EqualFold(c.name, name) })
}

func columnNames(columns []tableColumn) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}
