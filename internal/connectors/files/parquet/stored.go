package parquet

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/riffle/riffle/internal/column"
)

// A storedColumn is how a target stores one of its columns.
type storedColumn struct {
	format.SchemaElement
	width int
	// typ is that of the vectors that are stored. prepare, if set, makes a row of one
	// from a value that is not NULL.
	typ     column.Type
	prepare func(to, from *column.Vector, row int) error
}

func storeAs(f column.Field, timestampUnit string) *storedColumn {
	c := &storedColumn{typ: f.Type}
	c.Name, c.RepetitionType = f.Name, thrift.New(format.Optional)
	physical := format.ByteArray
	switch kind := f.Type.Kind; {
	case kind == column.Decimal || kind == column.Double && f.Type.Size > 0:
		physical = c.asDecimal()
	case kind == column.Datetime:
		physical = c.asTimestamp(timestampUnit)
	case kind == column.Date:
		physical = format.Int32
		c.means(&format.DateType{}, deprecated.Date)
	case kind == column.String:
		c.means(&format.StringType{}, deprecated.UTF8)
	case kind == column.Integer:
		physical = format.Int32
	case kind == column.Bigint:
		physical = format.Int64
	case kind == column.Double:
		physical = format.Double
	case kind == column.Boolean:
		physical = format.Boolean
	}
	c.Type = thrift.New(physical)
	c.width = plainWidth(&c.SchemaElement)
	return c
}

func (c *storedColumn) means(logical format.LogicalTypeValue, older deprecated.ConvertedType) {
	c.LogicalType.Value, c.ConvertedType = logical, thrift.New(older)
}

func (c *storedColumn) asDecimal() format.Type {
	if c.typ.Kind == column.Double {
		c.typ.Kind, c.prepare = column.Decimal, prepareLowPrecision
	}
	c.Precision, c.Scale = thrift.New(int32(c.typ.Size)), thrift.New(int32(c.typ.Scale))
	c.means(&format.DecimalType{Precision: c.Precision.V, Scale: c.Scale.V}, deprecated.Decimal)
	switch {
	case c.typ.Size <= 9:
		return format.Int32
	case c.typ.Storage() == column.InInts:
		return format.Int64
	}
	c.TypeLength = thrift.New[int32](16)
	return format.FixedLenByteArray
}

func prepareLowPrecision(to, from *column.Vector, row int) error {
	digits, fits := column.FromFloat(from.Floats[row], column.FloatDigits, to.Type.Scale)
	if !fits || !to.Type.Holds(digits) {
		return &column.ValueError{Text: from.Text(row), Type: to.Type, Fault: column.OutOfRange}
	}
	to.SetExact(row, digits)
	return nil
}

// asTimestamp gives no older type, since those mean UTC and a datetime has no zone.
func (c *storedColumn) asTimestamp(name string) format.Type {
	unit := map[string]format.TimeUnitValue{
		"millis": &format.MilliSeconds{}, "micros": &format.MicroSeconds{}, "nanos": &format.NanoSeconds{},
	}[name]
	if unit == nil {
		return format.Int96
	}
	c.LogicalType.Value, c.typ = &format.TimestampType{Unit: format.TimeUnit{Value: unit}}, column.Of(column.Bigint)
	step, perSecond := uint32(unit.Duration()), column.Wide(int64(time.Second/unit.Duration()))
	c.prepare = func(to, from *column.Vector, row int) error {
		instant := from.Wides[row]
		if uint32(instant.Lo)%step != 0 {
			return fmt.Errorf(`%s has more decimals than %s hold; round it, or set "timestampUnit" to "nanos" or "int96"`,
				from.Text(row), name)
		}
		count, _ := column.Wide(instant.Hi).Mul(perSecond)
		count, _ = count.Add(column.Wide(int64(uint32(instant.Lo) / step)))
		var fits bool
		// Other programs take the outermost counts for infinity, or for no value.
		to.Ints[row], fits = count.Int64()
		if !fits || to.Ints[row] == math.MaxInt64 || to.Ints[row] <= -math.MaxInt64 {
			return fmt.Errorf(`%s is outside the years 1677 to 2262, which nanos hold; `+
				`set "timestampUnit" to "micros" or "int96"`, from.Text(row))
		}
		return nil
	}
	return format.Int64
}

// A chunk is one column of a row group that is being gathered.
type chunk struct {
	// present has 1 for each row with a value, and 0 for NULL. plain has the values as
	// Parquet's plain encoding does, but a byte for each boolean.
	present, plain []byte
}

// gather adds rows [start, end) of a vector to a chunk.
func (c *storedColumn) gather(to *chunk, from *column.Vector, start, end int) {
	nulls, before := from.Nulls[start:end], len(to.present)
	to.present = slices.Grow(to.present, len(nulls))[:before+len(nulls)]
	present := to.present[before:]
	for i, isNull := range nulls {
		level := byte(1)
		if isNull {
			level = 0
		}
		present[i] = level
	}
	little, plain := binary.LittleEndian, slices.Grow(to.plain, len(nulls)*c.width)
	switch c.Type.V {
	case format.Boolean:
		for n := range notNull(from.Ints[start:end], nulls) {
			plain = append(plain, byte(n))
		}
	case format.Int32:
		for n := range notNull(from.Ints[start:end], nulls) {
			plain = little.AppendUint32(plain, uint32(n))
		}
	case format.Int64:
		for n := range notNull(from.Ints[start:end], nulls) {
			plain = little.AppendUint64(plain, uint64(n))
		}
	case format.Int96:
		for instant := range notNull(from.Wides[start:end], nulls) {
			day, seconds := column.SplitDay(instant)
			plain = little.AppendUint32(little.AppendUint64(plain, uint64(seconds)*1e9+instant.Lo), uint32(day+julianEpoch))
		}
	case format.Double:
		for f := range notNull(from.Floats[start:end], nulls) {
			// Adding zero turns -0 into the 0 that it equals.
			plain = little.AppendUint64(plain, math.Float64bits(f+0))
		}
	case format.FixedLenByteArray:
		for digits := range notNull(from.Wides[start:end], nulls) {
			plain = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(plain, uint64(digits.Hi)), digits.Lo)
		}
	default:
		for text := range notNull(from.Strings[start:end], nulls) {
			plain = append(little.AppendUint32(plain, uint32(len(text))), text...)
		}
	}
	to.plain = plain
}

func notNull[T any](values []T, nulls []bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i, isNull := range nulls[:len(values)] {
			if !isNull && !yield(values[i]) {
				return
			}
		}
	}
}
