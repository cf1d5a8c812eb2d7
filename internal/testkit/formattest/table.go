package formattest

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/column"
)

// A Table is rows as a csv target writes them, without a header.
type Table struct {
	// Columns holds items such as "id bigint". Any JSON properties of the field may follow.
	Columns []string
	Rows    string
}

// Fields returns the property that declares the columns.
func (t Table) Fields() string { return Fields(t.Columns...) }

// Fields returns the property that declares columns such as `id bigint "width": 4`.
func Fields(columns ...string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		parts := strings.SplitN(c, " ", 3)
		parts[0], parts[1] = `"name": `+strconv.Quote(parts[0]), `"type": `+strconv.Quote(parts[1])
		items[i] = "{" + strings.Join(parts, ", ") + "}"
	}
	return `"fields": [` + strings.Join(items, ", ") + "]"
}

// AllTypes has every kind, and decimals on each side of every change in storage.
var AllTypes = []string{
	"string", "integer", "bigint", "decimal(9,2)", "decimal(10,0)", "decimal(18,18)", "decimal(19,3)",
	"decimal(38,0)", "decimal(38,38)",
	"double", "date", "datetime", "boolean", "binary",
}

// Sample says what a random table may hold.
type Sample struct {
	Types []string
	Rows  int
	// Texts are the parts that strings are made of. Without HasEmpty, each string
	// or binary value has at least one.
	Texts    []string
	HasEmpty bool
	// Tick is the nanoseconds that a datetime is a multiple of.
	Tick int
}

// AwkwardTexts need escaping in one format or another.
var AwkwardTexts = []string{
	"a", "Z", "é", "日本", "\U0010ffff", " ", "\t", ",", `"`, `\`, "\n", "\r", "\x00", "\u2028", "\ufffd", "null",
}

// Table returns random rows that favour NULL and extreme values. The first column, id, numbers them.
func (s Sample) Table(seed uint64) Table {
	table, r := Table{Columns: []string{"id integer"}}, rand.New(rand.NewPCG(seed, 0))
	types := make([]column.Type, len(s.Types))
	for i, name := range s.Types {
		types[i], _ = column.ParseType(name)
		table.Columns = append(table.Columns, fmt.Sprintf("c%d %s", i, name))
	}
	var rows []byte
	for row := range s.Rows {
		rows = strconv.AppendInt(rows, int64(row), 10)
		for i, t := range types {
			// Stretches of rows have no NULL, few, many or nothing else.
			rows = append(rows, ',')
			if r.IntN(10) >= []int{2, 0, 7, 10, 0}[(row/700+i)%5] {
				rows = append(rows, s.value(r, t)...)
			}
		}
		rows = append(rows, '\n')
	}
	table.Rows = string(rows)
	return table
}

func oneOf[E any](r *rand.Rand, choices ...E) E { return choices[r.IntN(len(choices))] }

func (s Sample) value(r *rand.Rand, t column.Type) string {
	parts := 1 + r.IntN(3)
	if s.HasEmpty {
		parts--
	}
	const first, last = -62135596800, 253402300799
	seconds := oneOf(r, first, last, -1, 0, first+r.Int64N(last-first))
	tick := max(s.Tick, 1)
	instant := time.Unix(seconds, int64(oneOf(r, 0, 1e9-1, r.IntN(1e9))/tick*tick)).UTC()
	switch t.Kind {
	case column.Integer:
		return strconv.Itoa(oneOf(r, math.MinInt32, math.MaxInt32, 0, int(int32(r.Uint32()))))
	case column.Bigint:
		return strconv.FormatInt(oneOf(r, math.MinInt64, math.MaxInt64, -1, 1<<53+1, int64(r.Uint64())), 10)
	case column.Decimal:
		digits := []byte(strings.Repeat("9", oneOf(r, t.Size, 1+r.IntN(t.Size))))
		for i := range oneOf(r, 0, len(digits), len(digits)) {
			digits[i] = '0' + byte(r.IntN(10))
		}
		n, _ := new(big.Int).SetString(oneOf(r, "", "-")+string(digits), 10)
		return new(big.Rat).SetFrac(n, column.BigPow10(t.Scale)).FloatString(t.Scale)
	case column.Double:
		sign := oneOf(r, 1, -1.0)
		magnitude := oneOf(r, 0, 0.1, math.MaxFloat64, math.SmallestNonzeroFloat64, math.Ldexp(r.Float64(), r.IntN(2000)-1000))
		return string(column.AppendDouble(nil, sign*magnitude))
	case column.Date:
		return instant.Format(time.DateOnly)
	case column.Datetime:
		return instant.Format("2006-01-02 15:04:05.999999999")
	case column.Boolean:
		return oneOf(r, "true", "false")
	case column.Binary:
		// In CSV, "" is NULL for all but a string.
		return fmt.Sprintf("%016x", r.Uint64())[:2*max(parts, 1)]
	}
	var text string
	for range parts {
		text += oneOf(r, s.Texts...)
	}
	if text == "" || strings.ContainsAny(text, ",\"\r\n") || strings.Trim(text, " \t") != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
