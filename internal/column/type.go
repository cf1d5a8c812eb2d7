// Package column holds typed rows: the types, batches of column vectors, their
// text forms, and the two byte encodings that caches store.
//
// Batches are lent. Whoever receives one may read it until the call returns,
// must not change it, and copies what it keeps. That includes strings, which
// are views of buffers that their owner will reuse.
package column

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Kind is a type without its length, precision or scale.
type Kind uint8

// The kinds. Untyped is the kind of a bare NULL, and of a field whose
// definition is in error; it converts to every other kind.
const (
	Untyped Kind = iota
	String
	Integer
	Bigint
	Decimal
	Double
	Date
	Datetime
	Boolean
	Binary
	// AnyNumber is no field's kind. Its values are bytes whose order is that of numbers of any types; see Compared.
	AnyNumber
)

// kindNames spells each Kind as mappings do.
var kindNames = []string{
	"null", "string", "integer", "bigint", "decimal", "double", "date", "datetime", "boolean", "binary", "number",
}

const (
	// MaxPrecision is the most digits that a decimal holds.
	MaxPrecision = 38
	// narrowPrecision is the most digits that always fit an int64.
	narrowPrecision = 18
)

// Type describes a column's values.
type Type struct {
	Kind Kind
	// Size is a string's most characters (0 is unlimited) or a decimal's
	// digits. A Double with a Size is a decimal computed in low precision.
	Size  int
	Scale int
}

// Of returns the plain type of a kind.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns decimal(precision, scale), with both held to MaxPrecision.
func DecimalOf(precision, scale int) Type {
	scale = min(scale, MaxPrecision)
	return Type{Kind: Decimal, Size: min(max(precision, scale, 1), MaxPrecision), Scale: scale}
}

var typeSyntax = regexp.MustCompile(`^\s*([a-z]+)\s*(?:\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\))?\s*$`)

// foreignTypes gives our name for types that other tools spell differently.
var foreignTypes = map[string]string{
	"int": "integer", "smallint": "integer", "long": "bigint", "varchar": "string", "char": "string",
	"text": "string", "str": "string", "nstring": "string", "float": "double", "real": "double",
	"number": "decimal(p,s)", "numeric": "decimal(p,s)", "bool": "boolean", "timestamp": "datetime", "blob": "binary",
}

// ParseType reads a type as mappings write it, such as "decimal(12,2)".
func ParseType(text string) (Type, error) {
	const all = "string, string(n), integer, bigint, decimal(p,s), double, date, datetime, boolean, binary"
	parts := typeSyntax.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return Type{}, fmt.Errorf("%q is not a type; use one of %s", text, all)
	}
	var t Type
	for k := String; k <= Binary; k++ {
		if kindNames[k] == parts[1] {
			t.Kind = k
		}
	}
	t.Size, _ = strconv.Atoi(parts[2])
	t.Scale, _ = strconv.Atoi(parts[3])
	switch {
	case t.Kind == Untyped && foreignTypes[parts[1]] != "":
		return Type{}, fmt.Errorf("unknown type %q; did you mean %q?", text, foreignTypes[parts[1]])
	case t.Kind == Untyped:
		return Type{}, fmt.Errorf("unknown type %q; use one of %s", text, all)
	case t.Kind == Decimal && (t.Size < 1 || t.Size > MaxPrecision || t.Scale > t.Size):
		return Type{}, fmt.Errorf("%q needs 1 to %d digits and a scale no larger than that, as in decimal(12,2)",
			text, MaxPrecision)
	case t.Kind == String && (parts[3] != "" || parts[2] != "" && t.Size == 0):
		return Type{}, fmt.Errorf("%q needs one length of at least 1, as in string(20)", text)
	case t.Kind != Decimal && t.Kind != String && parts[2] != "":
		return Type{}, fmt.Errorf("%s takes no size; write %q", parts[1], parts[1])
	}
	return t, nil
}

func (t Type) String() string {
	switch {
	case t.Kind == Decimal, t.Kind == Double && t.Size > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Size, t.Scale)
	case t.Size > 0:
		return fmt.Sprintf("string(%d)", t.Size)
	}
	return kindNames[t.Kind]
}

// LowPrecision returns the type that stands for t under highPrecision: false.
func (t Type) LowPrecision() Type {
	if t.Kind == Decimal {
		t.Kind = Double
	}
	return t
}

// IsWhole reports whether t is integer or bigint.
func (t Type) IsWhole() bool { return t.Kind == Integer || t.Kind == Bigint }

// IsNumber reports whether t is one of the four numeric kinds.
func (t Type) IsNumber() bool { return t.IsWhole() || t.Kind == Decimal || t.Kind == Double }

// IsTime reports whether t is date or datetime.
func (t Type) IsTime() bool { return t.Kind == Date || t.Kind == Datetime }

// Digits returns how many digits an exact number may have.
func (t Type) Digits() int {
	switch t.Kind {
	case Integer:
		return 10
	case Bigint:
		return 19
	case Decimal:
		return t.Size
	default:
		return 1
	}
}

// Storage names the slice of a Vector that holds a type's values.
type Storage uint8

// The storages.
const (
	InInts Storage = iota
	InWides
	InFloats
	InStrings
)

// Storage returns where a Vector keeps values of type t.
func (t Type) Storage() Storage {
	switch {
	case t.Kind == String, t.Kind == Binary, t.Kind == AnyNumber:
		return InStrings
	case t.Kind == Double:
		return InFloats
	case t.Kind == Datetime, t.Kind == Decimal && t.Size > narrowPrecision:
		return InWides
	}
	return InInts
}

// Common returns the type of a field that takes the values of both a and b, or false
// when there is none. Some values may not fit it.
func Common(a, b Type) (Type, bool) {
	switch {
	case a == b, b.Kind == Untyped:
		return a, true
	case a.Kind == Untyped:
		return b, true
	case a.Kind == String && b.Kind == String:
		return Of(String), true
	case a.IsTime() && b.IsTime():
		return Of(Datetime), true
	case !a.IsNumber() || !b.IsNumber():
		return Type{}, false
	case a.Kind == Double || b.Kind == Double:
		return Of(Double), true
	case a.IsWhole() && b.IsWhole():
		return Of(Bigint), true
	}
	scale := max(a.Scale, b.Scale)
	return DecimalOf(max(a.Digits()-a.Scale, b.Digits()-b.Scale)+scale, scale), true
}

// Quotient returns the type of a division or an average of decimals whose
// largest scale is given.
func Quotient(scale int) Type { return DecimalOf(MaxPrecision, max(scale, 10)) }

// Example returns a value of the type as a user should write it, or "" for a string.
func (t Type) Example() string {
	return map[Kind]string{
		Integer: "-12", Bigint: "-12", Decimal: "1.50", Double: "1.5e3", Date: "2024-01-31",
		Datetime: "2024-01-31 10:00:00", Boolean: "true or false", Binary: "00ff",
	}[t.Kind]
}
