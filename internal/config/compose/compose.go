// Package compose builds mappings in memory, and lays them out as a person would.
package compose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/mapping"
)

// Object is a JSON object under construction. Its methods change it, and return it.
type Object struct{ *mapping.Value }

// NewObject returns an empty object.
func NewObject() Object { return Object{&mapping.Value{Kind: mapping.Object}} }

// Node returns a node with its name and type.
func Node(name, kind string) Object { return NewObject().Text("name", name).Text("type", kind) }

// Set sets a property, in its old place if it has one.
func (o Object) Set(name string, v *mapping.Value) Object {
	if i := slices.IndexFunc(o.Members, func(m mapping.Member) bool { return m.Name == name }); i >= 0 {
		o.Members[i].Value = v
	} else {
		o.Members = append(o.Members, mapping.Member{Name: name, Value: v})
	}
	return o
}

// Text sets a property to a Text.
func (o Object) Text(name, text string) Object { return o.Set(name, Text(text)) }

// Objects sets a property to a list of objects.
func (o Object) Objects(name string, objects ...Object) Object {
	list := List()
	for _, object := range objects {
		list.Items = append(list.Items, object.Value)
	}
	return o.Set(name, list)
}

// With sets all the properties of another object.
func (o Object) With(other Object) Object {
	for _, m := range other.Members {
		o.Set(m.Name, m.Value)
	}
	return o
}

// Text returns a text that stands for itself, even if it looks like a parameter.
func Text(text string) *mapping.Value { return Code(strings.ReplaceAll(text, "$$", "$$$$")) }

// Code returns a text in which parameters keep their meaning.
func Code(text string) *mapping.Value { return &mapping.Value{Kind: mapping.Text, Text: text} }

// Number returns a whole number.
func Number(n int) *mapping.Value { return &mapping.Value{Kind: mapping.Number, Text: strconv.Itoa(n)} }

// Bool returns true or false.
func Bool(truth bool) *mapping.Value {
	return &mapping.Value{Kind: mapping.Boolean, Text: strconv.FormatBool(truth)}
}

// List returns a list.
func List(items ...*mapping.Value) *mapping.Value {
	return &mapping.Value{Kind: mapping.List, Items: items}
}

// Texts returns a list of Texts.
func Texts(texts ...string) *mapping.Value {
	list := List()
	for _, text := range texts {
		list.Items = append(list.Items, Text(text))
	}
	return list
}
