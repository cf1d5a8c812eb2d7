package resolve

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/mapping"
)

// overlay returns a copy of an object with the properties of another set on it.
func overlay(base, over *mapping.Value) *mapping.Value {
	merged := *base
	merged.Members = slices.DeleteFunc(slices.Clone(base.Members), func(m mapping.Member) bool { return over.Get(m.Name) != nil })
	for _, m := range over.Members {
		if old := base.Get(m.Name); m.Name == "fields" && old != nil && old.Kind != mapping.Null && m.Value.Kind != mapping.Null {
			m.Value = overlayByName(old, m.Value)
		}
		merged.Members = append(merged.Members, m)
	}
	return &merged
}

// overlayByName merges the items that have one name, and adds the others last.
func overlayByName(base, over *mapping.Value) *mapping.Value {
	merged := mapping.Value{Kind: mapping.List, Items: slices.Clone(itemsOf(base)), Position: base.Position}
	places := map[string]int{}
	for i, old := range merged.Items {
		places[strings.ToLower(nameOf(old))] = i
	}
	for _, item := range itemsOf(over) {
		if i, known := places[strings.ToLower(nameOf(item))]; known {
			merged.Items[i] = overlay(inFull(merged.Items[i]), without(item, "name"))
		} else {
			merged.Items = append(merged.Items, item)
		}
	}
	return &merged
}

// itemsOf returns the items of a list, for which one may stand alone.
func itemsOf(v *mapping.Value) []*mapping.Value {
	if v.Kind == mapping.List {
		return v.Items
	}
	return []*mapping.Value{v}
}

// inFull returns a field that may be only its name as an object.
func inFull(field *mapping.Value) *mapping.Value {
	if field.Kind == mapping.Object {
		return field
	}
	name := mapping.Member{Name: "name", Value: field, Position: field.Position}
	return &mapping.Value{Kind: mapping.Object, Members: []mapping.Member{name}, Position: field.Position}
}

func nameOf(v *mapping.Value) string {
	if name := v.Get("name"); name != nil {
		return name.Text
	}
	return v.Text
}

func without(object *mapping.Value, names ...string) *mapping.Value {
	rest := *object
	isNamed := func(m mapping.Member) bool { return slices.Contains(names, m.Name) }
	rest.Members = slices.DeleteFunc(slices.Clone(object.Members), isNamed)
	return &rest
}
