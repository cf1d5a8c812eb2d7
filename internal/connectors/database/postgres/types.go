package postgres

import (
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

const moneyOID = 790

var typeNames = map[uint32]string{
	pgtype.BoolOID: "boolean", pgtype.ByteaOID: "bytea",
	pgtype.Int2OID: "smallint", pgtype.Int4OID: "integer", pgtype.Int8OID: "bigint",
	pgtype.NumericOID: "numeric", moneyOID: "money", pgtype.Float4OID: "real", pgtype.Float8OID: "double precision",
	pgtype.TextOID: "text", pgtype.VarcharOID: "varchar", pgtype.BPCharOID: "char",
	pgtype.DateOID: "date", pgtype.TimestampOID: "timestamp", pgtype.TimestamptzOID: "timestamptz",
	pgtype.TimeOID: "time", pgtype.TimetzOID: "timetz", pgtype.IntervalOID: "interval",
}

// types goes by the first word of a declaration.
var types = map[string]server.Type{
	"boolean":     {Reads: column.Boolean},
	"bytea":       {Class: server.Bytes, Reads: column.Binary},
	"smallint":    {Class: server.Exact, Reads: column.Integer},
	"integer":     {Class: server.Exact, Reads: column.Integer},
	"bigint":      {Class: server.Exact, Reads: column.Bigint},
	"numeric":     {Class: server.Exact, Reads: column.Decimal, Scale: server.AnyScale},
	"money":       {Class: server.Exact, Reads: column.Decimal, Scale: 2},
	"real":        {Class: server.Float, Reads: column.Double, Size: 32, Scale: server.AnyScale},
	"double":      {Class: server.Float, Reads: column.Double, Size: 64, Scale: server.AnyScale},
	"varchar":     {Class: server.Text},
	"char":        {Class: server.Text},
	"date":        {Class: server.Day, Reads: column.Date},
	"timestamp":   {Class: server.Moment, Reads: column.Datetime, Scale: server.Microseconds},
	"timestamptz": {Class: server.Moment, Reads: column.Datetime, Scale: server.Microseconds, Zoned: true},
	"time":        {Class: server.Clock, Scale: server.Microseconds},
	"timetz":      {Class: server.Clock, Scale: server.Microseconds},
	"interval":    {Class: server.Clock, Scale: server.Microseconds},
}

// declarationOf names a column's type. It is empty for those that are only texts to Riffle.
func declarationOf(oid uint32, modifier int) string {
	const header = 4 // The modifiers of numeric and of texts count a value's length word.
	switch name := typeNames[oid]; {
	case modifier < 0 || name == "":
		return name
	case oid == pgtype.NumericOID:
		// The scale is eleven bits with a sign.
		return fmt.Sprintf("numeric(%d,%d)", (modifier-header)>>16, ((modifier-header)&0x7ff^0x400)-0x400)
	case types[name].Class == server.Text:
		return fmt.Sprintf("%s(%d)", name, modifier-header)
	default:
		// An interval keeps its fields in the upper half.
		return fmt.Sprintf("%s(%d)", name, min(modifier&0xffff, server.Microseconds))
	}
}

func typeOf(declared string) server.Type {
	name, numbers := server.Parts(declared)
	return types[name].With(declared, numbers)
}

func (*postgres) FieldType(declared string) (column.Type, bool) { return typeOf(declared).Field() }

func (*postgres) Declare(fields []operator.TargetColumn, _ []string) (columns []dialect.Column) {
	for _, f := range fields {
		declared := "text"
		if f.Rules.Layout == nil {
			declared = columnType(f.Type)
		}
		columns = append(columns, dialect.Column{Name: f.Name, Declared: declared})
	}
	return columns
}

func columnType(t column.Type) string {
	const longestVarchar = 10 << 20
	switch {
	case dialect.IsDecimal(t):
		return fmt.Sprintf("numeric(%d,%d)", t.Size, t.Scale)
	case t.Kind == column.String && t.Size > 0 && t.Size <= longestVarchar:
		return fmt.Sprintf("varchar(%d)", t.Size)
	case t.Kind == column.Double:
		return "double precision"
	case t.Kind == column.Datetime:
		return "timestamp"
	case t.Kind == column.Binary:
		return "bytea"
	case t.IsWhole(), t.Kind == column.Boolean, t.Kind == column.Date:
		return t.String()
	}
	return "text"
}
