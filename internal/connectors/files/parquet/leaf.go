package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
)

// A leaf is a flat column of a file, with the type that holds its values.
type leaf struct {
	*fileColumn
	isOptional bool
	width      int
	typ        column.Type
	extract    extractor
}

// newLeaf takes the type that is wanted, which decides whether bytes are text.
func newLeaf(c *fileColumn, wanted column.Type) (*leaf, error) {
	l := &leaf{fileColumn: c, isOptional: c.RepetitionType.V == format.Optional, width: plainWidth(c.SchemaElement)}
	physical, logical := c.Type.V, logicalType(c.SchemaElement)
	isBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	switch {
	case c.isNested:
		return nil, fmt.Errorf("the column %q is a list, map or struct, and only flat columns can be read; "+
			"declare fields without it", c.Name)
	case physical == format.FixedLenByteArray && l.width <= 0:
		return nil, damaged("the column %q has no length", c.Name)
	case isBytes && wanted.Kind == column.Binary:
		l.is(column.Binary, extractBytes)
	case isBytes && logical == nil && wanted.Kind != column.Untyped:
		l.is(column.String, extractText)
	default:
		l.choose(logical)
	}
	if l.extract == nil {
		return nil, fmt.Errorf("the column %q is %v stored as %s, which cannot be read; declare fields without it",
			c.Name, logical, physical)
	}
	return l, nil
}

func (l *leaf) is(kind column.Kind, extract extractor) { l.typ, l.extract = column.Of(kind), extract }

// choose leaves extract nil if the two types do not go together.
func (l *leaf) choose(logical format.LogicalTypeValue) {
	physical := l.Type.V
	isWhole := physical == format.Int32 || physical == format.Int64
	isBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		if isBytes {
			l.is(column.String, extractText)
		}
	case *format.NullType:
		l.is(column.Untyped, each(func(x *extraction, row int, _ []byte) { x.to.SetNull(row) }))
	case *format.UUIDType:
		if l.width == 16 {
			l.is(column.String, each(setUUID))
		}
	case *format.Float16Type:
		if l.width == 2 {
			l.is(column.Double, each(setFloat16))
		}
	case *format.DecimalType:
		l.typ = column.DecimalOf(int(t.Precision), int(t.Scale))
		switch {
		case t.Scale < 0 || t.Scale > column.MaxPrecision:
		case isWhole && l.typ.Storage() == column.InInts:
			l.extract = extractShortDecimals
		case isWhole || isBytes:
			l.extract = extractDecimals(isWhole)
		}
	case *format.DateType:
		if physical == format.Int32 {
			l.is(column.Date, extractDates)
		}
	case *format.TimestampType:
		if physical == format.Int64 && t.Unit.Value != nil {
			l.is(column.Datetime, extractTimestamps(t.Unit.Value.Duration()))
		}
	case *format.TimeType:
		if isWhole && t.Unit.Value != nil {
			l.is(column.String, each(setClock(t.Unit.Value.Duration())))
		}
	case *format.IntType:
		switch {
		case !isWhole:
		case t.IsSigned || t.BitWidth < 32:
			l.choosePlain()
		case physical == format.Int32:
			l.is(column.Bigint, each(setUint32))
		default:
			l.typ, l.extract = column.DecimalOf(20, 0), each(setUint64)
		}
	default:
		l.choosePlain()
	}
}

func (l *leaf) choosePlain() {
	switch l.Type.V {
	case format.Boolean:
		l.is(column.Boolean, each(setBoolean))
	case format.Int32:
		l.is(column.Integer, extractInts)
	case format.Int64:
		l.is(column.Bigint, extractInts)
	case format.Int96:
		l.is(column.Datetime, each(setInt96))
	case format.Float, format.Double:
		l.is(column.Double, extractFloats)
	case format.ByteArray, format.FixedLenByteArray:
		l.is(column.Binary, extractBytes)
	}
}

// logicalType also reads the older way of saying what a column means. It may be nil.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: int8(8 * plainWidth(e))}
	}
	return nil
}
