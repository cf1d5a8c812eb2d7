package expression

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// A function is declared once. Its signature gives its name and how many
// arguments it takes: those in brackets may be left out, and "..." allows any
// number more.
type function struct {
	signature string
	help      string
	compile   func(*call) *Expression
}

func (f function) name() string {
	name, _, _ := strings.Cut(f.signature, "(")
	return name
}

func (f function) arity() (least, most int) {
	_, list, _ := strings.Cut(strings.TrimSuffix(f.signature, ")"), "(")
	depth := 0
	for _, word := range strings.Fields(strings.NewReplacer(",", " ", "[", " [ ", "]", " ] ").Replace(list)) {
		switch word {
		case "[":
			depth++
		case "]":
			depth--
		case "...":
			most = math.MaxInt32
		default:
			most++
			if depth == 0 {
				least++
			}
		}
	}
	return least, most
}

// A family is the functions under one heading of the reference.
type family struct {
	title     string
	functions []function
}

// families lists every function. It is a function because they refer back to the
// compiler, which refers to them.
func families() []family {
	return []family{
		{"Conditions", conditionFunctions()},
		{"Lists", listFunctions()},
		{"Conversion", conversionFunctions()},
		{"Strings", slices.Concat(stringFunctions(), replaceFunctions(), phoneticFunctions())},
		{"Regular expressions", patternFunctions()},
		{"Dates", dateFunctions()},
		{"Numbers and rounding", numberFunctions()},
		{"Mathematics", mathematicalFunctions()},
		{"Finance", financialFunctions()},
		{"Digests and encodings", encodingFunctions()},
		{"Running totals", runningFunctions()},
		{"Aggregates", aggregateFunctions()},
		{"Mapping variables", variableFunctions()},
	}
}

var (
	indexFunctions  sync.Once
	functionsByName map[string]function
)

func findFunction(name string) (function, bool) {
	indexFunctions.Do(func() {
		functionsByName = map[string]function{}
		for _, family := range families() {
			for _, f := range family.functions {
				functionsByName[f.name()] = f
			}
		}
	})
	f, ok := functionsByName[strings.ToUpper(name)]
	return f, ok
}

// Reference returns the functions as Markdown tables, one for each family.
func Reference() string {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`)
	for _, family := range families() {
		fmt.Fprintf(&page, "\n## %s\n\n| Function | Result |\n|---|---|\n", family.title)
		for _, f := range family.functions {
			fmt.Fprintf(&page, "| `%s` | %s |\n", f.signature, cell.Replace(f.help))
		}
	}
	return page.String()
}

// absent says what to do instead of calling a function that we do not have.
var absent = map[string]string{
	"NVL": "write IIF(ISNULL(a), b, a)", "COALESCE": "write IIF(ISNULL(a), b, a)", "IFNULL": "write IIF(ISNULL(a), b, a)",
	"TRIM": "write LTRIM(RTRIM(text))", "TO_NUMBER": "use TO_DECIMAL, TO_INTEGER or TO_FLOAT", "NOW": "write SYSDATE",
	"REPLACE": "use REPLACESTR", "CAST": "use TO_CHAR, TO_DATE, TO_DECIMAL, TO_INTEGER or TO_FLOAT",
	"AES_ENCRYPT": unknownCipher, "AES_DECRYPT": unknownCipher, "COMPRESS": unknownFraming, "DECOMPRESS": unknownFraming,
	"LOOKUP":         "use a lookup node",
	"ENC_HEX":        undocumented + "TO_CHAR writes binary as hexadecimal",
	"DEC_HEX":        undocumented + "assign hexadecimal text to a binary field",
	"BINARY_COMPARE": undocumented + "compare binary values with = and <",
	"BINARY_CONCAT":  throughHex, "BINARY_LENGTH": throughHex, "BINARY_SECTION": throughHex,
	"EBCDIC_ISO88591": undocumented + "set the source's encoding",
	"LAG":             undocumented + "keep the previous row's value in a variable",
	"LEAD":            undocumented + "sort in reverse, and keep the previous row's value in a variable",
	"TIME_RANGE":      undocumented + "compare dates with >= and <",
}

const (
	unknownCipher = "PowerCenter's block mode and padding are not known, so results would not match; " +
		"encrypt and decrypt outside the mapping"
	unknownFraming = "PowerCenter's format is not known, so results would not match; " +
		"compress whole files, by a path that ends in .gz or .zst"
	undocumented = "its behaviour in PowerCenter is not known; "
	throughHex   = undocumented + "work on the hexadecimal text that TO_CHAR gives"
)

func (c *Compiler) call(t *syntax.Node) *Expression {
	f, ok := findFunction(t.Text)
	if !ok {
		advice := absent[strings.ToUpper(t.Text)]
		if advice != "" {
			return c.fail(t.At, "there is no function %s; %s", strings.ToUpper(t.Text), advice)
		}
		advice = "docs/functions.md lists them all"
		if nearest := nearestFunction(t.Text); nearest != "" {
			advice = "did you mean " + nearest + "?"
		}
		return c.fail(t.At, "unknown function %s; %s", t.Text, advice)
	}
	if least, most := f.arity(); len(t.Operands) < least || len(t.Operands) > most {
		return c.fail(t.At, "%s cannot take %d argument(s); write %s", f.name(), len(t.Operands), f.signature)
	}
	return f.compile(&call{Compiler: c, tree: t, name: f.name(), compiled: make([]*Expression, len(t.Operands))})
}

// nearestFunction prefers a name with the same initial, which is seldom mistyped:
// UPER is as near to NPER as to UPPER.
func nearestFunction(name string) string {
	names := slices.Sorted(maps.Keys(functionsByName))
	alike := slices.DeleteFunc(slices.Clone(names), func(known string) bool { return !strings.EqualFold(known[:1], name[:1]) })
	return cmp.Or(suggest.Nearest(name, alike), suggest.Nearest(name, names))
}

// A call is one use of a function, being compiled. Its methods give the
// arguments as the types that the function wants, and report those that are not.
type call struct {
	*Compiler
	tree     *syntax.Node
	name     string
	compiled []*Expression
}

func (c *call) count() int { return len(c.tree.Operands) }

// place returns where argument i is written.
func (c *call) place(i int) syntax.Position { return c.tree.Operands[i].Start() }

// arg returns argument i as it is. A bare NULL is column.Untyped.
func (c *call) arg(i int) *Expression {
	if c.compiled[i] == nil {
		c.compiled[i] = c.compile(c.tree.Operands[i])
	}
	return c.compiled[i]
}

// or returns argument i through get, or the fallback if it was left out.
func (c *call) or(i int, get func(int) *Expression, fallback *Expression) *Expression {
	if i >= c.count() {
		return fallback
	}
	return get(i)
}

// text returns argument i as a string; numbers and dates convert as in TO_CHAR.
func (c *call) text(i int) *Expression {
	if c.arg(i).Type.Kind == column.Binary {
		return c.asText(c.fail(c.place(i), "%s needs text, and this is binary; convert it with TO_CHAR or ENC_BASE64", c.name))
	}
	return c.asText(c.arg(i))
}

// anyNumber returns argument i as the integer, bigint, decimal or double that it is.
func (c *call) anyNumber(i int) *Expression { return c.numeric(c.place(i), c.arg(i), c.name) }

// whole returns argument i rounded to a bigint.
func (c *call) whole(i int) *Expression { return c.storedAs(c.anyNumber(i), bigintType) }

// double returns argument i as a double.
func (c *call) double(i int) *Expression { return c.forDoubleArithmetic(c.anyNumber(i)) }

// flag returns argument i as a boolean.
func (c *call) flag(i int) *Expression { return c.condition(c.place(i), c.arg(i)) }

// setting returns argument i, which must be a constant from least to most. It is
// least if that is in error or rests on a parameter with no value yet.
func (c *call) setting(i int, what string, least, most int) int {
	e := c.whole(i)
	value, isConstant := constantWhole(e)
	if isConstant && value >= int64(least) && value <= int64(most) {
		return int(value)
	}
	if !e.pending {
		c.fail(c.place(i), "the %s of %s must be a constant from %d to %d; write a number or a parameter",
			what, c.name, least, most)
	}
	return least
}
