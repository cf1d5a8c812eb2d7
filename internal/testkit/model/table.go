// Package model makes tables for tests, and works out what nodes should make of them: naively, or
// with SQLite. It holds every value as text, and shares no code with the engine.
package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Counting has rows whose id and n both count from 1.
func Counting(count int) Table {
	return TableOf("id integer, n integer", count, func(i int) Row { return Row{strconv.Itoa(i + 1), strconv.Itoa(i + 1)} })
}

// Atoi returns an integer's value, or 0 for NULL.
func Atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Null stands for NULL in a row.
const Null = "\x00"

// A Row holds each value as a target writes it.
type Row = []string

// A Field has a name, and a type as a mapping writes it.
type Field struct{ Name, Kind string }

// A Table is the rows of a source, or those expected of a target.
type Table struct {
	Fields []Field
	Rows   []Row
}

// NewTable takes fields as "a integer, b decimal(9,2)".
func NewTable(fields string, rows ...Row) Table {
	t := Table{Rows: rows}
	for text := range strings.SplitSeq(fields, ", ") {
		name, kind, _ := strings.Cut(text, " ")
		t.Fields = append(t.Fields, Field{name, kind})
	}
	return t
}

// TableOf makes count rows.
func TableOf(fields string, count int, rowAt func(i int) Row) Table {
	t := NewTable(fields)
	for i := range count {
		t.Rows = append(t.Rows, rowAt(i))
	}
	return t
}

// With returns a table of the same fields and other rows.
func (t Table) With(rows []Row) Table { return Table{t.Fields, rows} }

func (t Table) column(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// CSV returns the header and the rows.
func (t Table) CSV() string {
	var header Row
	for _, f := range t.Fields {
		header = append(header, f.Name)
	}
	return FormatCSV([]Row{header}) + FormatCSV(t.Rows)
}

// FormatCSV writes rows as a CSV target does.
func FormatCSV(rows []Row) string {
	var text strings.Builder
	for _, r := range rows {
		for i, value := range r {
			if i > 0 {
				text.WriteByte(',')
			}
			if value == "" || strings.ContainsAny(value, ",\"\r\n") || strings.TrimSpace(value) != value {
				text.WriteString(`"` + strings.ReplaceAll(value, `"`, `""`) + `"`)
			} else if value != Null {
				text.WriteString(value)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// ParseCSV tells NULL from the empty string, which encoding/csv cannot.
func ParseCSV(text string) (rows []Row) {
	var current Row
	start, quoted := 0, false
	for i := range len(text) {
		if text[i] == '"' {
			quoted = !quoted
		} else if !quoted && (text[i] == ',' || text[i] == '\n') {
			value := cmp.Or(text[start:i], Null)
			if value[0] == '"' {
				value = strings.ReplaceAll(value[1:len(value)-1], `""`, `"`)
			}
			current = append(current, value)
			start = i + 1
			if text[i] == '\n' {
				rows, current = append(rows, current), nil
			}
		}
	}
	return rows
}

// Either returns yes if the condition holds, and otherwise no.
func Either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
