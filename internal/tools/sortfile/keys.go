package sortfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/tools/infer"
	"github.com/riffle/riffle/mapping"
)

// A key is one column to sort by, and how its text is compared.
type key struct {
	column.Key
	name string
	kind kind
	// layout is nil for the dates that need no format.
	layout  *column.Layout
	style   notation.Numbers
	markers []string
	// isStated is set if the user gave the kind.
	isStated bool
	// isImplied is set if the column is a key only because the sort is distinct.
	isImplied bool
}

type kind uint8

const (
	text kind = iota
	number
	date
)

func (k kind) String() string { return [...]string{"text", "a number", "a date"}[k] }

var (
	keyItem    = regexp.MustCompile(`(?:[^,(]|\([^)]*\)|\()+`)
	statedType = regexp.MustCompile(`\s*::\s*(\w*)(?:\(([^)]*)\))?`)
)

// bindKeys reads the keys as written, and adds the other columns for distinct.
func (s *sorting) bindKeys(b *operator.Binder, in operator.Stream) {
	nullLow := s.Sorter.Get("nullTreatedLow")
	rules := bind.KeyRules{NullLow: nullLow != nil && nullLow.Text == "true"}
	for _, list := range s.Keys {
		items := keyItem.FindAllString(list, -1)
		if in.Schema.Index(list) >= 0 {
			items = []string{list}
		}
		for _, item := range items {
			untyped := strings.TrimSpace(statedType.ReplaceAllString(item, ""))
			written := []bind.Key{{List: bind.Named(untyped, mapping.Position{})}}
			if bound := bindLoosely(b, in, written, rules); len(bound) == 1 {
				k := key{Key: bound[0], name: in.Schema[bound[0].Column].Name}
				k.state(b, statedType.FindStringSubmatch(item), s.Options.Host.Now().Year())
				s.keys = append(s.keys, k)
			}
		}
	}
	for i, f := range in.Schema {
		if s.Distinct && !slices.ContainsFunc(s.keys, func(k key) bool { return k.Column == i }) {
			s.keys = append(s.keys, key{Key: rules.Ascending(in.Schema, i), name: f.Name, isImplied: true})
		}
	}
	if b.Errors() > 0 && len(in.Schema) == 1 {
		b.Errorf(mapping.Position{}, "%s", infer.OneColumn)
	}
	if len(s.keys) == 0 && b.Errors() == 0 {
		b.Errorf(mapping.Position{}, "name the columns to sort by, as in -k %q; they are %s",
			in.Schema[0].Name+" desc", suggest.List(in.Schema.Names()))
	}
}

// bindLoosely also takes a column's name with underscores for its blanks, or its number.
func bindLoosely(b *operator.Binder, in operator.Stream, written []bind.Key, rules bind.KeyRules) []column.Key {
	aliased := slices.Clone(in.Schema)
	for _, f := range in.Schema {
		aliased = append(aliased, column.Field{Name: strings.ReplaceAll(f.Name, " ", "_")})
	}
	for i := range in.Schema {
		aliased = append(aliased, column.Field{Name: strconv.Itoa(i + 1)})
	}
	quiet := &operator.Binder{Report: &property.Report{}}
	keys, bound := bind.Keys(quiet, operator.Stream{Schema: aliased}, written, rules)
	if !bound {
		keys, _ = bind.Keys(b, in, written, rules)
	}
	for i := range keys {
		keys[i].Column %= len(in.Schema)
	}
	return keys
}

// state takes the kind from what follows a key's ::, if anything does.
func (k *key) state(b *operator.Binder, parts []string, thisYear int) {
	if parts == nil {
		return
	}
	k.isStated = true
	var err error
	switch strings.ToLower(parts[1]) {
	case "string", "text":
	case "number", "integer", "int", "bigint", "decimal", "double":
		k.kind = number
	case "date", "datetime":
		k.kind = date
		if parts[2] != "" {
			k.layout, err = column.CompileLayout(parts[2], thisYear)
		}
	default:
		err = fmt.Errorf("%q is no way to compare a key; "+
			"write %[2]s::string, %[2]s::number, %[2]s::date or %[2]s::date(DD/MM/YYYY)", parts[1], k.name)
	}
	if err != nil {
		b.Errorf(mapping.Position{}, "%v", err)
	}
}

// choose takes from the sample what the user left open, and returns a remark that says so.
func (k *key) choose(c *infer.Column, style notation.Numbers) (remark string, err error) {
	g := c.Guess(style)
	k.style = style
	if k.isStated {
		return "", nil
	}
	switch {
	case k.isImplied && (g.Formats != nil || g.IsOtherNumber):
	case g.Formats != nil:
		return "", fmt.Errorf("%s holds dates such as %s, which could have the day or the month first; "+
			"write '%[1]s::date(%[3]s)', '%[1]s::date(%[4]s)' or %[1]s::string",
			k.name, column.Quote(g.Example), g.Formats[0], g.Formats[1])
	case g.IsOtherNumber:
		return "", fmt.Errorf("%s holds numbers such as %s, and the file does not settle what their separators mean; "+
			"give --decimal-separator or --thousands-separator, or write %[1]s::string",
			k.name, column.Quote(g.Example))
	case g.Type.IsNumber() || g.Type.Kind == column.Untyped:
		k.kind, k.markers = number, g.Markers
	case g.Type.IsTime():
		k.kind, k.markers = date, g.Markers
		if g.Format != "" {
			k.layout = column.FixedLayout(g.Format) // It has all four digits of the year.
		}
	}
	return k.describe(g), nil
}

func (k *key) describe(g infer.Guess) string {
	remark := fmt.Sprintf("comparing %s as %s", k.name, k.kind)
	switch {
	case k.layout != nil:
		remark += " in the format " + g.Format
	case k.kind == number && !k.style.IsStandard():
		remark += fmt.Sprintf(" written as in %s", k.style.Restyle(nil, []byte("1234.5")))
	case g.Misfit != "":
		remark += fmt.Sprintf(", since it holds both %s and %s", column.Quote(g.Example), column.Quote(g.Misfit))
	}
	if k.markers != nil {
		remark += ", with " + strings.Join(k.markers, " and ") + " as NULL"
	}
	return remark
}

// property returns the key as a sorter takes it, on a field of that name.
func (k *key) property(field string) compose.Object {
	written := compose.NewObject().Text("field", field).Text("order", "asc").Text("nulls", "last")
	if k.Descending {
		written.Text("order", "desc")
	}
	if k.NullsFirst {
		written.Text("nulls", "first")
	}
	if k.kind == number {
		written.Set("caseSensitive", compose.Bool(true)).Text("collation", "binary")
	}
	return written
}
