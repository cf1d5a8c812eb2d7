package powercenter

import (
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// kindsByType lists the data types of ports, files and the usual databases.
var kindsByType = map[column.Kind]string{
	column.String: "string|nstring|text|ntext|char|nchar|varchar|varchar2|nvarchar|nvarchar2|character|" +
		"character varying|long|clob|nclob|long varchar|longvarchar|" +
		"graphic|vargraphic|dbclob|sysname|uniqueidentifier|unichar|univarchar|wchar|wvarchar|wlongvarchar",
	column.Integer:  "integer|int|small integer|smallint|tinyint|byteint|bit|serial",
	column.Bigint:   "bigint|int8|bigserial",
	column.Decimal:  "decimal|number|number(p,s)|numeric|money|smallmoney",
	column.Double:   "double|double precision|float|real|binary_double|binary_float|smallfloat",
	column.Datetime: "date/time|datetime|datetime2|smalldatetime|date|timestamp",
	column.Binary:   "binary|varbinary|raw|long raw|blob|image|byte|varbyte|bytea|longvarbinary",
}

const transactDatabases = "Microsoft SQL Server|Sybase"

// highPrecisionDigits is how many digits PowerCenter computes with, whatever a port declares.
const highPrecisionDigits = 28

// declaredType returns the type of a port, column or parameter, which is untyped if it is not known.
func declaredType(e *element, database string) column.Type {
	name := strings.ToLower(e.get("DATATYPE"))
	precision := max(e.number("PRECISION"), 0)
	scale := max(e.number("SCALE"), 0)
	var t column.Type
	for kind, names := range kindsByType {
		if lists(names, name) {
			t.Kind = kind
		}
	}
	isOracle := strings.EqualFold(database, "Oracle")
	switch {
	case t.Kind == column.String && precision < 1e9:
		t.Size = precision
	case isOracle && name == "number" && precision == 15 && scale == 0:
		t.Kind = column.Double // This is how a NUMBER with no precision is imported.
	case name == "timestamp" && lists(transactDatabases, database):
		t.Kind = column.Binary // It counts a row's versions.
	case t.Kind == column.Decimal && precision == 0:
		t = column.DecimalOf(highPrecisionDigits, scale)
	case t.Kind == column.Decimal:
		t = column.DecimalOf(precision, scale)
	case !isOracle && name == "date" && precision == len("2024-01-31"):
		t.Kind = column.Date
	}
	return t
}

// adopt gives a column of a type that is not known that of the port which it is linked to.
// A time of day or a time with a zone is left out, since a datetime is not the same.
func (p *port) adopt(linked column.Type) {
	if p.typ.Kind == column.Untyped && !linked.IsTime() {
		p.typ = linked
	}
}

// isBit reports a column that PowerCenter reads and writes as the text T or F.
func (p *port) isBit() bool {
	return p.is("DATATYPE", "bit") && lists(transactDatabases, p.owner.definition.get("DATABASETYPE"))
}

// storedType is the type of a column in its table.
func (p *port) storedType() column.Type {
	if p.isBit() {
		return column.Of(column.Boolean)
	}
	return p.typ
}

// unenforced widens a decimal outside a database, since PowerCenter does not hold a value to its precision there.
func (t *translation) unenforced(declared column.Type) column.Type {
	if declared.Kind == column.Decimal && t.highPrecision {
		declared.Size = max(declared.Size, highPrecisionDigits)
	}
	return declared
}

// computed returns a type as the engine computes with it.
func (t *translation) computed(declared column.Type) column.Type {
	if t.highPrecision {
		return declared
	}
	return declared.LowPrecision()
}

// changes reports whether a value is changed by entering a port. A link between
// numbers rounds only to an integer.
func changes(from, to column.Type) bool {
	switch {
	case to.Kind == column.Untyped, from.IsTime() && to.IsTime():
		return false
	case from.IsNumber() && to.IsNumber() && !to.IsWhole():
		return false
	}
	return !to.Includes(from)
}
