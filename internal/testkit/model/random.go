package model

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
)

// KeyKinds returns the types of a key on two sides, which may be different numbers.
func KeyKinds(r *rand.Rand, seed int) (left, right string) {
	numbers := []string{"integer", "bigint", "decimal(9,2)", "decimal(20,6)", "double"}
	if r.IntN(3) == 0 {
		return Pick(r, numbers...), Pick(r, numbers...)
	}
	return AllKinds[seed%len(AllKinds)], AllKinds[seed%len(AllKinds)]
}

// MatchedTables returns two tables whose keys meet often, and in few enough pairs.
// In some, one key holds most rows of one side.
func MatchedTables(r *rand.Rand, leftFields, rightFields string, edges bool) (left, right Table) {
	sizes := Pick(r, [2]int{0, 30}, [2]int{30, 0}, [2]int{30, 30},
		[2]int{1500, 20}, [2]int{20, 5000}, [2]int{900, 900}, [2]int{1500, 5000})
	values := Spread{Distinct: max(sizes[0], 8), Edges: edges && min(sizes[0], sizes[1]) < 100}
	left = RandomTable(r, leftFields, sizes[0], values)
	right = RandomTable(r, rightFields, sizes[1], values)
	if left.Fields[1].Kind == "boolean" && min(sizes[0], sizes[1]) > 100 {
		right.Rows = right.Rows[:20]
	}
	isSkewed := r.IntN(3) == 0
	for _, side := range []Table{left, right} {
		for i, row := range side.Rows {
			row[2] = (Spread{Distinct: 2}).Value(r, side.Fields[2].Kind)
			if isSkewed && len(side.Rows) == len(left.Rows) && i%4 > 0 && len(left.Rows) != len(right.Rows) {
				row[1] = OrdinaryValue(side.Fields[1].Kind, 0)
			}
		}
	}
	return left, right
}

// Keyed has a few batches of rows: id counts them, and g and v repeat.
func Keyed(seed, rows, distinct int) Table {
	return RandomTable(Seeded(seed), "id integer, g string, v integer", rows, Spread{Distinct: distinct})
}

// Seeded returns a generator that gives the same numbers on every run.
func Seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// AllKinds has each type, and decimals of both widths.
var AllKinds = []string{
	"string", "integer", "bigint", "decimal(9,2)", "decimal(38,6)", "double", "date", "datetime", "boolean", "binary",
}

// edgeValues are the values of each type that are most often mishandled.
var edgeValues = map[string][]string{
	"string": {"", " ", "a", "A", "a ", "ab", "aB", "Z", "z", "ä", "Ä", "å", "ö", "ß", "İ", "i", "9",
		"a,b", `"`, "a\nb", "a\x01", "ÿ", "😀", "\uffee",
		strings.Repeat("long", 80)},
	"integer": {"-2147483648", "2147483647", "-1", "0", "255", "256"},
	"bigint": {"-9223372036854775808", "9223372036854775807", "9223372036854775806", "9007199254740993",
		"-1", "0", "4294967296"},
	"decimal(9,2)": {"-9999999.99", "9999999.99", "-0.01", "0.00", "0.01"},
	"decimal(38,6)": {"-" + strings.Repeat("9", 32) + ".999999", strings.Repeat("9", 32) + ".999999",
		"18446744073709.551616", "18446744073709.551615", "-0.000001", "0.000000"},
	"double": {"-1.7976931348623157e+308", "1.7976931348623157e+308", "5e-324", "-5e-324",
		"0", "0.1", "0.30000000000000004"},
	"date": {"0001-01-01", "9999-12-31", "1969-12-31", "1970-01-01", "2000-02-29"},
	"datetime": {"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999999", "1969-12-31 23:59:59.999999999",
		"1970-01-01 00:00:00", "1970-01-01 00:00:00.000000001"},
	"boolean": {"true", "false"},
	"binary":  {"00", "0000", "0001", "01", "99", "9900"},
}

// OrdinaryValue returns value number n of a type. Texts share long prefixes.
func OrdinaryValue(kind string, n int) string {
	signed := n / 2 * (1 - n%2*2)
	switch kind {
	case "string":
		return []string{"k", "K", "a shared prefix that is long ", "A shared prefix that is long "}[n%4] + strconv.Itoa(n/4)
	case "double":
		return strconv.FormatFloat(float64(signed)/4, 'f', -1, 64)
	case "date":
		return fmt.Sprintf("%04d-%02d-%02d", 1960+n/12%8000, 1+n%12, 1+n%28)
	case "datetime":
		return OrdinaryValue("date", n/3) + fmt.Sprintf(" %02d:00:%02d", n%24, n%60)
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

// A Spread says what a random table holds: about so many different values in each
// field, a tenth of NULLs and, if asked, a fifth of edge values.
type Spread struct {
	Distinct int
	Edges    bool
}

// Value returns a random value of a type.
func (s Spread) Value(r *rand.Rand, kind string) string {
	switch chance := r.IntN(10); {
	case chance == 0:
		return Null
	case chance < 3 && s.Edges && edgeValues[kind] != nil:
		return Pick(r, edgeValues[kind]...)
	}
	return OrdinaryValue(kind, r.IntN(s.Distinct))
}

// RandomTable fills the fields at random, but a field named id or …_id counts the rows from 1.
func RandomTable(r *rand.Rand, fields string, count int, s Spread) Table {
	t := NewTable(fields)
	for i := range count {
		values := make(Row, len(t.Fields))
		for c, f := range t.Fields {
			values[c] = strconv.Itoa(i + 1)
			if f.Name != "id" && !strings.HasSuffix(f.Name, "_id") {
				values[c] = s.Value(r, f.Kind)
			}
		}
		t.Rows = append(t.Rows, values)
	}
	return t
}

// EveryType declares id, then fields f0, f1… of AllKinds.
func EveryType() string {
	fields := "id integer"
	for i, kind := range AllKinds {
		fields += fmt.Sprintf(", f%d %s", i, kind)
	}
	return fields
}
