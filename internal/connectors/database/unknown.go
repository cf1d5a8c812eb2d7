package database

import (
	"database/sql/driver"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// isSQLite reports whether a database is a file, whose values have types whatever their columns declare.
func isSQLite(d dialect.Dialect) bool {
	_, typesEachValue := d.(interface{ TypesEachValue() })
	return typesEachValue
}

// markUnknown marks a field as one whose type the database does not state.
func (s *source) markUnknown(f *column.Field) {
	unknown := &column.UnknownType{Source: s.name, Field: f.Name, IsCheckedOnRead: isSQLite(s.dialect)}
	f.Origin = &column.Origin{Node: s.name, Field: f.Name, Unknown: []*column.UnknownType{unknown}}
}

// A textOnly is a field of unknown type that is compared, which is right only as long as it holds text.
type textOnly struct {
	field   int
	unknown *column.UnknownType
}

func textOnlyFields(schema column.Schema) (fields []textOnly) {
	for i, f := range schema {
		for _, unknown := range f.UnknownTypes() {
			if unknown.IsCompared {
				fields = append(fields, textOnly{i, unknown})
			}
		}
	}
	return fields
}

// checkTextOnly fails at a number that a row of the query has for one of the textOnly fields.
func (r *reader) checkTextOnly(row []driver.Value) error {
	for _, f := range r.textOnly {
		switch value := row[r.places[f.field]]; value.(type) {
		case int64, float64:
			return f.unknown.NumberError(dialect.AsText(value))
		}
	}
	return nil
}
