package bind

import (
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// Key is one item of a keys property: a text that lists keys, or one key in full.
type Key struct {
	List          property.Text `short:"true"`
	Field         property.Text `json:"field,required" help:"The field to order by."`
	Order         string        `json:"order" enum:"asc|ascending,desc|descending" default:"asc" help:"The direction."`
	Nulls         string        `json:"nulls" enum:"first,last" help:"Where NULLs go, whatever the direction."`
	CaseSensitive *bool         `json:"caseSensitive" help:"Overrides the node's setting for this key."`
	Collation     property.Text `json:"collation" help:"How this key orders text: binary, ebcdic, or a language tag such as de."`
}

// KeyRules are a node's settings for the keys that do not state their own.
type KeyRules struct {
	FoldCase  bool
	NullLow   bool
	Collation string
}

// Ascending returns the plain key on a column.
func (r KeyRules) Ascending(schema column.Schema, i int) column.Key {
	key := column.Key{Column: i, NullsFirst: r.NullLow}
	if schema[i].Type.Kind == column.String {
		key.FoldCase, key.Collation = r.FoldCase, r.Collation
	}
	return key
}

// Collation reads a collation property, and gives the fallback if there is none.
func Collation(b *operator.Binder, name property.Text, fallback string) string {
	if !name.Known {
		return fallback
	}
	collation, err := column.CheckCollation(name.Value)
	if err != nil {
		b.Errorf(name.At, "%v", err)
	}
	return collation
}

// CheckCompared must be called for each field that a node orders, groups or matches rows by.
// It reports those whose type is not known well enough for that.
func CheckCompared(b *operator.Binder, at mapping.Position, fields ...column.Field) {
	for _, f := range fields {
		for _, unknown := range f.UnknownTypes() {
			if err := unknown.Compare(); err != nil {
				b.Errorf(at, "%v", err)
			}
		}
	}
}

// Keys binds keys to a stream, and reports those that are faulty. ok is set if all their fields were found.
func Keys(b *operator.Binder, in operator.Stream, items []Key, rules KeyRules) (keys []column.Key, ok bool) {
	ok = true
	for _, item := range items {
		var bound bool
		keys, bound = MoreKeys(b, keys, in, item, rules)
		ok = ok && bound
	}
	return keys, ok
}

// MoreKeys is Keys for one item, and appends to keys.
func MoreKeys(b *operator.Binder, keys []column.Key, in operator.Stream, item Key, rules KeyRules) (more []column.Key, ok bool) {
	ok = true
	if item.CaseSensitive != nil {
		rules.FoldCase = !*item.CaseSensitive
	}
	rules.Collation = Collation(b, item.Collation, rules.Collation)
	for _, k := range expandKey(b, in, item) {
		i := Column(b, in, k.Field)
		if i < 0 {
			ok = false
			continue
		}
		if slices.ContainsFunc(keys, func(key column.Key) bool { return key.Column == i && !key.FoldCase }) {
			b.Errorf(k.Field.At, "%q is a key twice, and the second could never decide; remove one", k.Field.Value)
		}
		CheckCompared(b, k.Field.At, in.Schema[i])
		key := rules.Ascending(in.Schema, i)
		key.Descending = k.Order == "desc"
		key.NullsFirst = rules.NullLow != key.Descending
		if k.Nulls != "" {
			key.NullsFirst = k.Nulls == "first"
		}
		keys = append(keys, key)
	}
	return keys, ok
}

var keySyntax = regexp.MustCompile(`(?is)^(.*?)` +
	`(?:\s*:\s*(a|d|asc|desc)|\s+(asc|desc|ascending|descending))?` +
	`(?:\s+nulls\s+(first|last))?$`)

// expandKey returns the keys that one item stands for. A key that it reports
// has an unknown Field.
func expandKey(b *operator.Binder, in operator.Stream, item Key) []Key {
	if !item.List.Given {
		return []Key{item}
	}
	var keys []Key
	for _, text := range SplitNames(in.Schema, item.List) {
		key := Key{Field: text}
		if text.Known && in.Schema.Index(text.Value) < 0 {
			groups := keySyntax.FindStringSubmatch(text.Value)
			key.Field.Value = strings.Trim(groups[1], "`\"")
			key.Nulls = strings.ToLower(groups[4])
			if strings.HasPrefix(strings.ToLower(groups[2]+groups[3]), "d") {
				key.Order = "desc"
			}
			key.Field.Known = isWellFormed(b, in, key.Field)
		}
		keys = append(keys, key)
	}
	return keys
}

// isWellFormed reports a key that is empty, or a field followed by words that
// mean nothing.
func isWellFormed(b *operator.Binder, in operator.Stream, name property.Text) bool {
	const form = `write keys as in "region, amount DESC NULLS LAST" or "region:A,amount:D"`
	if name.Value == "" {
		b.Errorf(name.At, "a key is empty; %s", form)
		return false
	}
	end := strings.IndexAny(name.Value, " \t:;")
	if in.Schema.Index(name.Value) >= 0 || end < 0 || in.Schema.Index(name.Value[:end]) < 0 {
		return true
	}
	rest := strings.TrimLeft(name.Value[end:], " \t:")
	advice := form
	if nearest := suggest.Nearest(rest, []string{"ASC", "DESC", "NULLS FIRST", "NULLS LAST"}); nearest != "" {
		advice = "did you mean " + nearest + "?"
	}
	b.Errorf(name.At, "the key %q has %q after its field; %s", name.Value, rest, advice)
	return false
}
