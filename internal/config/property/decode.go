package property

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/mapping"
)

// Decoder fills structs from a mapping's values. It reports every fault, and
// leaves a faulty property at its default.
type Decoder struct {
	*Report
	// Parameters is nil where $$ is plain text.
	Parameters *Parameters
}

// Decode fills the structs that targets point to from one object, which what
// names in messages. A nil object gives the defaults.
func (d *Decoder) Decode(object *mapping.Value, what string, targets ...any) {
	if object == nil {
		object = &mapping.Value{Kind: mapping.Object}
	}
	if object.Kind != mapping.Object {
		d.Errorf(object.Position, "%s must be an object, written {…}", what)
	}
	known := Names(targets...)
	var meant []string
	for _, m := range object.Members {
		if !slices.Contains(known, m.Name) {
			d.Errorf(m.Position, "unknown property %q in %s; %s", m.Name, what, suggest.Advice(m.Name, known, "properties"))
			meant = append(meant, suggest.Nearest(m.Name, known))
		}
	}
	for _, target := range targets {
		d.fill(reflect.ValueOf(target).Elem(), object, what, meant)
	}
}

// Peek is Decode for some of an object's properties, whose faults are left for
// Decode to report.
func (d *Decoder) Peek(object *mapping.Value, target any) {
	quiet := Decoder{Report: &Report{}, Parameters: d.Parameters}
	quiet.fill(reflect.ValueOf(target).Elem(), object, "", nil)
}

// fill sets a struct's fields. It reports a missing required property unless that is in
// meant, which lists those for which a misspelling has been reported.
func (d *Decoder) fill(target reflect.Value, object *mapping.Value, what string, meant []string) {
	for i := range target.NumField() {
		if target.Type().Field(i).Type == positionType {
			target.Field(i).Set(reflect.ValueOf(object.Position))
		}
	}
	for _, p := range declarations(target.Type()) {
		field := target.FieldByIndex(p.Index)
		if text, has := p.Tag.Lookup("default"); has {
			d.set(field, &mapping.Value{Kind: mapping.Text, Text: text}, p)
		}
		value := object.Get(p.name)
		if p.short && isScalar(object) {
			value = object
		}
		switch {
		case value != nil && value.Kind != mapping.Null && (p.name != "" || value == object):
			d.set(field, value, p)
			if p.required && value.Kind == mapping.List && len(value.Items) == 0 {
				d.Errorf(value.Position, "%q is empty; list at least one", p.name)
			}
		case p.required && object.Kind == mapping.Object && !slices.Contains(meant, p.name):
			d.Errorf(object.Position, "%s needs %q: %s", what, p.name, firstSentence(p.Tag.Get("help")))
		}
	}
}

func firstSentence(help string) string {
	sentence, _, _ := strings.Cut(strings.TrimSuffix(help, "."), ". ")
	return strings.ToLower(sentence[:min(len(sentence), 1)]) + sentence[min(len(sentence), 1):]
}

func (d *Decoder) set(field reflect.Value, v *mapping.Value, p declared) {
	switch t := field.Type(); {
	case t == rawType:
		field.Set(reflect.ValueOf(v))
	case t == textType || t == codeType:
		text := Text{At: v.Position, Given: true}
		text.Value, text.Known = d.scalar(v, p, t == textType)
		field.Set(reflect.ValueOf(text).Convert(t))
	case t.Kind() == reflect.Slice:
		items := v.Items
		if v.Kind != mapping.List {
			items = []*mapping.Value{v}
		}
		field.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			d.set(field.Index(i), item, p)
		}
	case t.Kind() == reflect.Pointer:
		field.Set(reflect.New(t.Elem()))
		d.set(field.Elem(), v, p)
	case t.Kind() != reflect.Struct:
		if text, known := d.scalar(v, p, true); known {
			d.setScalar(field, text, v.Position, p)
		}
	case isScalar(v) && slices.ContainsFunc(declarations(t), func(p declared) bool { return p.short }):
		d.fill(field, v, "", nil)
	default:
		d.Decode(v, describeItem(p), field.Addr().Interface())
	}
}

func isScalar(v *mapping.Value) bool {
	return v.Kind == mapping.Text || v.Kind == mapping.Number || v.Kind == mapping.Boolean
}

func describeItem(p declared) string {
	if p.Type.Kind() == reflect.Slice {
		return "an item of " + strconv.Quote(p.name)
	}
	return strconv.Quote(p.name)
}

func (d *Decoder) scalar(v *mapping.Value, p declared, expand bool) (string, bool) {
	switch {
	case !isScalar(v):
		d.Errorf(v.Position, "%s must be a single value here: %s", describeItem(p), firstSentence(p.Tag.Get("help")))
		return "", false
	case v.Kind == mapping.Text && expand && d.Parameters != nil:
		return d.Parameters.Expand(v.Text, v.Position, d.Report)
	}
	return v.Text, true
}

func (d *Decoder) setScalar(field reflect.Value, text string, at mapping.Position, p declared) {
	switch {
	case field.Type() == sizeType:
		if size, err := ParseSize(text); err != nil {
			d.Errorf(at, "%s: %v", p.name, err)
		} else {
			field.SetInt(int64(size))
		}
	case field.Kind() == reflect.Bool:
		if truth, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text))); err != nil {
			d.Errorf(at, "%s must be true or false, not %q", p.name, text)
		} else {
			field.SetBool(truth)
		}
	case field.Kind() == reflect.Int:
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		least, leastErr := strconv.ParseInt(p.Tag.Get("least"), 10, 64)
		if err != nil {
			d.Errorf(at, "%s must be a whole number, not %q", p.name, text)
		} else if leastErr == nil && n < least {
			d.Errorf(at, "%s must be at least %d, not %d", p.name, least, n)
		} else {
			field.SetInt(n)
		}
	case p.Tag.Get("enum") == "":
		field.SetString(text)
	default:
		d.setKeyword(field, text, at, p)
	}
}

func (d *Decoder) setKeyword(field reflect.Value, text string, at mapping.Position, p declared) {
	var known []string
	for _, spellings := range keywords(p.Tag) {
		if slices.ContainsFunc(spellings, func(s string) bool { return strings.EqualFold(s, strings.TrimSpace(text)) }) {
			field.SetString(spellings[0])
			return
		}
		known = append(known, spellings...)
	}
	d.Errorf(at, "%s cannot be %q; %s", p.name, text, suggest.Advice(text, known, "choices"))
}
