package run

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// null stands for NULL in a row.
const null = "\x00"

// A row holds each value as a target writes it.
type row = []string

type field struct{ name, kind string }

type table struct {
	fields []field
	rows   []row
}

// newTable takes fields as "a integer, b decimal(9,2)".
func newTable(fields string, rows ...row) table {
	t := table{rows: rows}
	for text := range strings.SplitSeq(fields, ", ") {
		name, kind, _ := strings.Cut(text, " ")
		t.fields = append(t.fields, field{name, kind})
	}
	return t
}

// tableOf makes count rows.
func tableOf(fields string, count int, rowAt func(i int) row) table {
	t := newTable(fields)
	for i := range count {
		t.rows = append(t.rows, rowAt(i))
	}
	return t
}

func (t table) column(name string) int {
	return slices.IndexFunc(t.fields, func(f field) bool { return f.name == name })
}

func (t table) csv() string {
	var header row
	for _, f := range t.fields {
		header = append(header, f.name)
	}
	return formatCSV([]row{header}) + formatCSV(t.rows)
}

func formatCSV(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		for i, value := range r {
			if i > 0 {
				text.WriteByte(',')
			}
			if value == "" || strings.ContainsAny(value, ",\"\r\n") || strings.TrimSpace(value) != value {
				text.WriteString(`"` + strings.ReplaceAll(value, `"`, `""`) + `"`)
			} else if value != null {
				text.WriteString(value)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// parseCSV tells NULL from the empty string, which encoding/csv cannot.
func parseCSV(text string) (rows []row) {
	var current row
	start, quoted := 0, false
	for i := range len(text) {
		if text[i] == '"' {
			quoted = !quoted
		} else if !quoted && (text[i] == ',' || text[i] == '\n') {
			value := cmp.Or(text[start:i], null)
			if value[0] == '"' {
				value = strings.ReplaceAll(value[1:len(value)-1], `""`, `"`)
			}
			if current, start = append(current, value), i+1; text[i] == '\n' {
				rows, current = append(rows, current), nil
			}
		}
	}
	return rows
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// allKinds has each type, and decimals of both widths.
var allKinds = []string{"string", "integer", "bigint", "decimal(9,2)", "decimal(38,6)", "double", "date", "datetime", "boolean", "binary"}

// edgeValues are the values of each type that are most often mishandled.
var edgeValues = map[string][]string{
	"string": {"", " ", "a", "A", "a ", "ab", "aB", "Z", "z", "ä", "Ä", "å", "ö", "ß", "İ", "i", "9", "a,b", `"`, "a\nb", "a\x01", "ÿ", "😀", "\uffee",
		strings.Repeat("long", 80)},
	"integer":       {"-2147483648", "2147483647", "-1", "0", "255", "256"},
	"bigint":        {"-9223372036854775808", "9223372036854775807", "9223372036854775806", "9007199254740993", "-1", "0", "4294967296"},
	"decimal(9,2)":  {"-9999999.99", "9999999.99", "-0.01", "0.00", "0.01"},
	"decimal(38,6)": {"-" + strings.Repeat("9", 32) + ".999999", strings.Repeat("9", 32) + ".999999", "18446744073709.551616", "18446744073709.551615", "-0.000001", "0.000000"},
	"double":        {"-1.7976931348623157e+308", "1.7976931348623157e+308", "5e-324", "-5e-324", "0", "0.1", "0.30000000000000004"},
	"date":          {"0001-01-01", "9999-12-31", "1969-12-31", "1970-01-01", "2000-02-29"},
	"datetime":      {"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999999", "1969-12-31 23:59:59.999999999", "1970-01-01 00:00:00", "1970-01-01 00:00:00.000000001"},
	"boolean":       {"true", "false"},
	"binary":        {"00", "0000", "0001", "01", "99", "9900"},
}

// ordinaryValue returns value number n of a type. Texts share long prefixes.
func ordinaryValue(kind string, n int) string {
	signed := n / 2 * (1 - n%2*2)
	switch kind {
	case "string":
		return []string{"k", "K", "a shared prefix that is long ", "A shared prefix that is long "}[n%4] + strconv.Itoa(n/4)
	case "double":
		return strconv.FormatFloat(float64(signed)/4, 'f', -1, 64)
	case "date":
		return fmt.Sprintf("%04d-%02d-%02d", 1960+n/12%8000, 1+n%12, 1+n%28)
	case "datetime":
		return ordinaryValue("date", n/3) + fmt.Sprintf(" %02d:00:%02d", n%24, n%60)
	case "boolean":
		return strconv.FormatBool(n%2 == 0)
	case "binary":
		return fmt.Sprintf("%0*d", 8+n%2*16, n)
	}
	if _, scale, isDecimal := strings.Cut(strings.TrimSuffix(kind, ")"), ","); isDecimal {
		digits, _ := strconv.Atoi(scale)
		return big.NewRat(int64(signed), 4).FloatString(digits)
	}
	return strconv.Itoa(signed)
}

// A spread says what a random table holds: about so many different values in each
// field, a tenth of NULLs and, if asked, a fifth of edge values.
type spread struct {
	distinct int
	edges    bool
}

func (s spread) value(r *rand.Rand, kind string) string {
	switch chance := r.IntN(10); {
	case chance == 0:
		return null
	case chance < 3 && s.edges && edgeValues[kind] != nil:
		return pick(r, edgeValues[kind]...)
	}
	return ordinaryValue(kind, r.IntN(s.distinct))
}

// randomTable fills the fields at random, but a field named id or …_id counts the rows from 1.
func randomTable(r *rand.Rand, fields string, count int, s spread) table {
	t := newTable(fields)
	for i := range count {
		values := make(row, len(t.fields))
		for c, f := range t.fields {
			if values[c] = strconv.Itoa(i + 1); f.name != "id" && !strings.HasSuffix(f.name, "_id") {
				values[c] = s.value(r, f.kind)
			}
		}
		t.rows = append(t.rows, values)
	}
	return t
}

// compareValues orders two values of one type, neither of them NULL.
func compareValues(kind, a, b string) int {
	if kind == "double" {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Compare(x, y)
	}
	if kind != "integer" && kind != "bigint" && !strings.HasPrefix(kind, "decimal") {
		return strings.Compare(a, b)
	}
	magnitude := cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	switch {
	case a[0] == '-' && b[0] == '-':
		return -magnitude
	case a[0] == '-' || b[0] == '-':
		return strings.Compare(a[:1], b[:1])
	}
	return magnitude
}

// An oracle is SQLite, holding the rows that a job reads. rowid is their order.
type oracle struct {
	t  *testing.T
	db *sql.DB
}

// newOracle stores integers and doubles as numbers, and every other type as text.
func newOracle(t *testing.T, tables map[string]table) oracle {
	db, err := sql.Open("sqlite3", ":memory:")
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	for name, data := range tables {
		var columns []string
		for _, f := range data.fields {
			columns = append(columns, f.name+" "+cmp.Or(map[string]string{"integer": "INTEGER", "bigint": "INTEGER", "double": "REAL"}[f.kind], "TEXT"))
		}
		_, err := db.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(columns, ", ")))
		require.NoError(t, err)
		insert, err := db.Prepare(fmt.Sprintf("INSERT INTO %s VALUES (?%s)", name, strings.Repeat(", ?", len(columns)-1)))
		require.NoError(t, err)
		for _, r := range data.rows {
			values := make([]any, len(r))
			for i, value := range r {
				values[i] = sql.NullString{String: value, Valid: value != null}
			}
			_, err := insert.Exec(values...)
			require.NoError(t, err)
		}
		require.NoError(t, insert.Close())
	}
	return oracle{t, db}
}

func (o oracle) query(query string, args ...any) (rows []row) {
	o.t.Helper()
	result, err := o.db.Query(fmt.Sprintf(query, args...))
	require.NoError(o.t, err, query)
	names, err := result.Columns()
	require.NoError(o.t, err)
	values, places := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		places[i] = &values[i]
	}
	for result.Next() {
		require.NoError(o.t, result.Scan(places...))
		r := make(row, len(values))
		for i, value := range values {
			if r[i] = value.String; !value.Valid {
				r[i] = null
			}
		}
		rows = append(rows, r)
	}
	require.NoError(o.t, result.Err())
	return rows
}
