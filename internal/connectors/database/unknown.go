package database

import (
	"database/sql/driver"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A typedByValue is a database whose values have types, whatever their columns declare.
type typedByValue interface{ TypesEachValue() }

// markUnknown marks a field as one whose type the database does not state.
func (s *source) markUnknown(b *operator.Binder, f *column.Field) {
	_, isTyped := s.db.dialect.(typedByValue)
	// Every binding of the source must see what any node does with the field.
	unknown := operator.Shared(b.Session, "unknown type\x00"+b.Name+"\x00"+f.Name, func() *column.UnknownType {
		// A task on a cluster does not know the nodes of later stages.
		return &column.UnknownType{Source: b.Name, Field: f.Name, IsCheckedOnRead: isTyped && b.Cluster == nil}
	})
	f.Origin = &column.Origin{Node: b.Name, Field: f.Name, Unknown: []*column.UnknownType{unknown}}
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
