// Package property reads the properties of a mapping into Go structs. A struct's
// tags are the one declaration of its properties, and give decoding, validation
// and the JSON Schema:
//
//	json:"name"          the property; "name,required" if it must be given
//	help:"…"             its description
//	default:"…"          its value when it is left out
//	enum:"a,b|alias"     its keywords, which ignore case; an alias becomes the first spelling
//	least:"n"            the smallest number allowed
//	short:"true"         a plain text in place of the whole object sets this field
//
// A field is a string, bool, *bool, int, Size, Text, Code, *mapping.Value, a
// struct, a pointer to one, or a slice of these, for which one item may stand
// alone. A mapping.Position field is set to where the object is. Parameters are
// expanded everywhere but in Code and *mapping.Value.
package property

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/mapping"
)

// Text is a text property that remembers its place.
type Text struct {
	Value string
	At    mapping.Position
	// Given is set if the property is there. Known is set if it also has a value:
	// one that is faulty, or waits for a parameter, has been reported already.
	Given, Known bool
}

// Code is a Text in which parameters are left for its reader: an expression or SQL.
type Code Text

// Size is a number of bytes, or Auto.
type Size int64

// Auto is the Size that the engine chooses.
const Auto Size = 0

// A declared is one property of a struct.
type declared struct {
	reflect.StructField
	name            string
	required, short bool
}

var (
	textType     = reflect.TypeFor[Text]()
	codeType     = reflect.TypeFor[Code]()
	sizeType     = reflect.TypeFor[Size]()
	rawType      = reflect.TypeFor[*mapping.Value]()
	positionType = reflect.TypeFor[mapping.Position]()
)

// declaredByType keeps what declarations has found, since a node is decoded once for each binding.
var declaredByType sync.Map

// declarations lists the properties of a struct, and of those embedded in it. The list must not be changed.
func declarations(t reflect.Type) []declared {
	if known, isKnown := declaredByType.Load(t); isKnown {
		return known.([]declared)
	}
	var all []declared
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		d := declared{field, name, option == "required", field.Tag.Get("short") != ""}
		if d.name != "" || d.short {
			all = append(all, d)
		}
	}
	declaredByType.Store(t, all)
	return all
}

// Names lists the properties of the structs that targets point to.
func Names(targets ...any) []string {
	var names []string
	for _, target := range targets {
		for _, d := range declarations(reflect.TypeOf(target).Elem()) {
			if d.name != "" {
				names = append(names, d.name)
			}
		}
	}
	return names
}

// KindOf returns the kind of a property that target declares.
func KindOf(target any, name string) reflect.Kind {
	all := declarations(reflect.TypeOf(target).Elem())
	p := all[slices.IndexFunc(all, func(p declared) bool { return p.name == name })]
	return p.Type.Kind()
}

// keywords returns each keyword of an enum tag with its aliases.
func keywords(tag reflect.StructTag) [][]string {
	var all [][]string
	for keyword := range strings.SplitSeq(tag.Get("enum"), ",") {
		if keyword != "" {
			all = append(all, strings.Split(keyword, "|"))
		}
	}
	return all
}
