package sqlite

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// An affinity is the kind of value that a column turns others into, when it can.
type affinity uint8

const (
	noAffinity affinity = iota
	textAffinity
	realAffinity
	// numericAffinity also stands for INTEGER, which stores values just as it does.
	numericAffinity
)

// affinityOf applies SQLite's rules, in their order.
func affinityOf(declared string) affinity {
	declared = strings.ToUpper(declared)
	has := func(part string) bool { return strings.Contains(declared, part) }
	switch {
	case has("INT"):
		return numericAffinity
	case has("CHAR"), has("CLOB"), has("TEXT"):
		return textAffinity
	case has("BLOB"), declared == "":
		return noAffinity
	case has("REAL"), has("FLOA"), has("DOUB"): //nolint:misspell // These are the letters that SQLite looks for.
		return realAffinity
	}
	return numericAffinity
}

func (*sqlite) Declare(fields []operator.TargetColumn, _ []string) (columns []dialect.Column) {
	for _, f := range fields {
		columns = append(columns, dialect.Column{Name: f.Name, Declared: columnType(f)})
	}
	return columns
}

// columnType chooses declarations that FieldType reads back as the same type, and
// whose affinity changes no value.
func columnType(c operator.TargetColumn) string {
	switch t := c.Type; {
	case dialect.IsDecimal(t) && t.Size > column.FloatDigits:
		return fmt.Sprintf("DECIMAL TEXT(%d,%d)", t.Size, t.Scale)
	case dialect.IsDecimal(t):
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Size, t.Scale)
	case t.Kind == column.String && t.Size > 0:
		return fmt.Sprintf("STRING TEXT(%d)", t.Size)
	case t.Kind == column.Integer:
		return "INT4"
	case t.Kind == column.Double:
		return "REAL"
	case t.Kind == column.Binary:
		return "BLOB"
	case t.Kind == column.Bigint, t.Kind == column.Boolean, t.IsTime() && c.Rules.Layout == nil:
		return strings.ToUpper(t.String())
	}
	return "TEXT"
}

var (
	declaration = regexp.MustCompile(`^([^(]*)(?:\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\))?`)
	integerName = regexp.MustCompile(`\b(TINY|SMALL|MEDIUM|BIG|LONG|U)?INT(EGER|\d*)\b`)
)

func (*sqlite) FieldType(declared string) (column.Type, bool) {
	parts := declaration.FindStringSubmatch(strings.ToUpper(declared))
	name := strings.Join(strings.Fields(parts[1]), " ")
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	kind := column.String
	switch first, _, _ := strings.Cut(name, " "); first {
	case "DECIMAL", "DEC", "NUMERIC", "NUMBER":
		if size < 1 || size > column.MaxPrecision || scale > size {
			return column.Of(column.String), false
		}
		return column.DecimalOf(size, scale), true
	case "", "ANY", "NUM", "MONEY":
		return column.Of(column.String), false
	case "INT4":
		kind = column.Integer
	case "DATE":
		kind = column.Date
	case "DATETIME", "DATETIME2", "TIMESTAMP":
		kind = column.Datetime
	case "BOOLEAN", "BOOL":
		kind = column.Boolean
	case "BINARY", "VARBINARY", "BYTEA":
		kind = column.Binary
	default:
		switch {
		case name == "STRING TEXT":
			return column.Type{Kind: column.String, Size: size}, true
		case integerName.MatchString(name):
			kind = column.Bigint
		case affinityOf(name) == realAffinity:
			kind = column.Double
		case affinityOf(name) == noAffinity:
			kind = column.Binary
		}
	}
	return column.Of(kind), true
}
