package parquet

import (
	"encoding/binary"
	"fmt"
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
	c := &storedColumn{SchemaElement: format.SchemaElement{Name: f.Name, RepetitionType: thrift.New(format.Optional)}, typ: f.Type}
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
	switch c.means(&format.DecimalType{Precision: c.Precision.V, Scale: c.Scale.V}, deprecated.Decimal); {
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
	unit := map[string]format.TimeUnitValue{"millis": &format.MilliSeconds{}, "micros": &format.MicroSeconds{}, "nanos": &format.NanoSeconds{}}[name]
	if unit == nil {
		return format.Int96
	}
	c.LogicalType.Value, c.typ = &format.TimestampType{Unit: format.TimeUnit{Value: unit}}, column.Of(column.Bigint)
	step, perSecond := uint32(unit.Duration()), column.Wide(int64(time.Second/unit.Duration()))
	c.prepare = func(to, from *column.Vector, row int) error {
		instant := from.Wides[row]
		if uint32(instant.Lo)%step != 0 {
			return fmt.Errorf(`%s has more decimals than %s hold; round it, or set "timestampUnit" to "nanos" or "int96"`, from.Text(row), name)
		}
		count, _ := column.Wide(instant.Hi).Mul(perSecond)
		count, _ = count.Add(column.Wide(int64(uint32(instant.Lo) / step)))
		var fits bool
		// Other programs take the outermost counts for infinity, or for no value.
		if to.Ints[row], fits = count.Int64(); !fits || to.Ints[row] == math.MaxInt64 || to.Ints[row] <= -math.MaxInt64 {
			return fmt.Errorf(`%s is outside the years 1677 to 2262, which nanos hold; set "timestampUnit" to "micros" or "int96"`, from.Text(row))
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
	nulls := from.Nulls[start:end]
	present, plain := slices.Grow(to.present, len(nulls)), slices.Grow(to.plain, len(nulls)*c.width)
	for _, isNull := range nulls {
		level := byte(1)
		if isNull {
			level = 0
		}
		present = append(present, level)
	}
	little, physical := binary.LittleEndian, c.Type.V
	for row := start; row < end; row++ {
		if from.Nulls[row] {
			continue
		}
		switch physical {
		case format.Boolean:
			plain = append(plain, byte(from.Ints[row]))
		case format.Int32:
			plain = little.AppendUint32(plain, uint32(from.Ints[row]))
		case format.Int64:
			plain = little.AppendUint64(plain, uint64(from.Ints[row]))
		case format.Int96:
			day, seconds := column.SplitDay(from.Wides[row])
			plain = little.AppendUint32(little.AppendUint64(plain, uint64(seconds)*1e9+from.Wides[row].Lo), uint32(day+julianEpoch))
		case format.Double:
			// Adding zero turns -0 into the 0 that it equals.
			plain = little.AppendUint64(plain, math.Float64bits(from.Floats[row]+0))
		case format.FixedLenByteArray:
			plain = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(plain, uint64(from.Wides[row].Hi)), from.Wides[row].Lo)
		default:
			plain = append(little.AppendUint32(plain, uint32(len(from.Strings[row]))), from.Strings[row]...)
		}
	}
	to.present, to.plain = present, plain
}
