package dialect

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"strconv"
	"unsafe"

	"github.com/riffle/riffle/internal/column"
)

// A Store makes the values of one batch for a driver, without the allocation that
// putting each in an interface would cost. They last until Reset.
type Store struct {
	column.Arena
	ints   []int64
	floats []float64
	texts  []string
	blobs  [][]byte
}

// Reset ends the life of all values.
func (s *Store) Reset() {
	s.Arena.Reset()
	s.ints, s.floats, s.texts, s.blobs = s.ints[:0], s.floats[:0], s.texts[:0], s.blobs[:0]
}

// Int returns n as a value.
func (s *Store) Int(n int64) driver.Value { return box(&s.ints, n) }

// Float returns f as a value.
func (s *Store) Float(f float64) driver.Value { return box(&s.floats, f) }

// Text returns text as a value, without copying it.
func (s *Store) Text(text string) driver.Value { return box(&s.texts, text) }

// Blob returns bytes as a value, without copying them. It is never a nil slice,
// which drivers take for NULL.
func (s *Store) Blob(bytes string) driver.Value {
	if bytes == "" {
		return box(&s.blobs, []byte{})
	}
	return box(&s.blobs, column.Bytes(bytes))
}

// box appends value to slab, and returns an interface that points there. An
// interface is a type and, for these types, a pointer to the value.
func box[T int64 | float64 | string | []byte](slab *[]T, value T) driver.Value {
	*slab = append(*slab, value)
	var zero T
	boxed := driver.Value(zero)
	(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1] = unsafe.Pointer(&(*slab)[len(*slab)-1])
	return boxed
}

// SizeOf returns the bytes of a stored value.
func SizeOf(value driver.Value) int {
	switch value := value.(type) {
	case string:
		return len(value)
	case []byte:
		return len(value)
	}
	return 8
}

// AsText writes a stored value with nothing lost. NULL is empty.
func AsText(value driver.Value) string {
	switch value := value.(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return string(column.AppendDouble(nil, value))
	case []byte:
		return hex.EncodeToString(value)
	case Ambiguous:
		return value.Text
	}
	return ""
}

// NamedValues returns a statement's arguments as a driver takes them, in the room of dst.
func NamedValues(dst []driver.NamedValue, args []driver.Value) []driver.NamedValue {
	dst = column.Resized(dst, len(args))
	for i, value := range args {
		dst[i].Ordinal, dst[i].Value = i+1, value
	}
	return dst
}

// A querier starts a query.
type querier func(context.Context, Statement) (Rows, error)

// Texts returns all the rows of a small query.
func Texts(ctx context.Context, query querier, sql string, args ...driver.Value) ([][]string, error) {
	r, err := query(ctx, Statement{SQL: sql, Args: args})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var all [][]string
	for values := make([]driver.Value, len(r.Columns())); ; {
		if more, err := r.Next(values); !more {
			return all, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = AsText(value)
		}
		all = append(all, row)
	}
}

// Firsts returns the first value of each row that Texts gave, and its error.
func Firsts(rows [][]string, err error) ([]string, error) {
	firsts := make([]string, len(rows))
	for i, row := range rows {
		firsts[i] = row[0]
	}
	return firsts, err
}
