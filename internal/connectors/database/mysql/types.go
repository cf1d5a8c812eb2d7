package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

var (
	narrow  = server.Type{Class: server.Exact, Reads: column.Integer}
	wide    = server.Type{Class: server.Exact, Reads: column.Bigint}
	widest  = server.Type{Class: server.Exact, Reads: column.Decimal, Size: 20}
	boolean = server.Type{Class: server.Exact, Reads: column.Boolean}
	blob    = server.Type{Class: server.Bytes, Reads: column.Binary}
	moment  = server.Type{Class: server.Moment, Reads: column.Datetime}
)

// types goes by the first word of a declaration.
var types = map[string]server.Type{
	"boolean": boolean, "tinyint": narrow, "smallint": narrow, "mediumint": narrow, "int": narrow, "year": narrow,
	"bigint": wide, "bit": wide,
	"decimal": {Class: server.Exact, Reads: column.Decimal},
	"float":   {Class: server.Float, Reads: column.Double, Size: 32, Scale: server.AnyScale},
	"double":  {Class: server.Float, Reads: column.Double, Size: 64, Scale: server.AnyScale},
	"char":    {Class: server.Text}, "varchar": {Class: server.Text},
	"date": {Class: server.Day, Reads: column.Date}, "datetime": moment, "timestamp": moment, "time": {Class: server.Clock},
	"binary": blob, "varbinary": blob, "tinyblob": blob, "blob": blob, "mediumblob": blob, "longblob": blob, "vector": blob,
	"geometry": blob, "point": blob, "linestring": blob, "polygon": blob, "multipoint": blob,
	"multilinestring": blob, "multipolygon": blob, "geometrycollection": blob, "geomcollection": blob,
}

func typeOf(declared string) server.Type {
	name, numbers := server.Parts(declared)
	t := types[name]
	unsigned := strings.Contains(declared, " unsigned")
	switch size := append(numbers, 0)[0]; {
	case name == "tinyint" && size == 1 && !unsigned, name == "bit" && size == 1:
		t = boolean
	case name == "int" && unsigned:
		t = wide
	case name == "bigint" && unsigned, name == "bit" && size == 64:
		t, numbers = widest, nil
	case name == "binary":
		t.Size = size
	}
	return t.With(declared, numbers)
}

func (*mysql) FieldType(declared string) (column.Type, bool) { return typeOf(declared).Field() }

// In characters of four bytes, a row has room for 16,383 in VARCHARs, and a key for
// 768. These leave some for the other columns.
const (
	rowRoom = 12_000
	keyRoom = 700
)

func (*mysql) Declare(fields []operator.TargetColumn, key []string) (columns []dialect.Column) {
	room := rowRoom
	for _, f := range fields {
		t := f.Type
		inKey := slices.Contains(key, f.Name)
		if f.Rules.Layout != nil {
			t = column.Of(column.String)
		}
		length := t.Size
		if inKey && length == 0 {
			length = min(255, keyRoom/len(key))
		}
		var declared string
		switch {
		case dialect.IsDecimal(t):
			declared = fmt.Sprintf("DECIMAL(%d,%d)", t.Size, t.Scale)
		case t.Kind == column.Integer:
			declared = "INT"
		case t.Kind == column.Datetime:
			declared = "DATETIME(6)"
		case t.Kind == column.Binary && inKey:
			declared = fmt.Sprintf("VARBINARY(%d)", length)
		case t.Kind == column.Binary:
			declared = "LONGBLOB"
		case t.Kind != column.String && t.Kind != column.Untyped:
			declared = strings.ToUpper(t.String())
		case inKey || length > 0 && length <= room:
			declared = fmt.Sprintf("VARCHAR(%d)", length)
			room -= length
		default:
			declared = "LONGTEXT"
		}
		columns = append(columns, dialect.Column{Name: f.Name, Declared: declared})
	}
	return columns
}
