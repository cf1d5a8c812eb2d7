package property

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Schema is the part of JSON Schema that declarations need.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	// Open is false for an object that takes no other properties.
	Open        *bool              `json:"additionalProperties,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	AllOf       []*Schema          `json:"allOf,omitempty"`
	If          *Schema            `json:"if,omitempty"`
	Then        *Schema            `json:"then,omitempty"`
	Else        *Schema            `json:"else,omitempty"`
	Definitions map[string]*Schema `json:"$defs,omitempty"`
}

// Describe returns the schema of an object with the properties of the structs
// that targets point to.
func Describe(targets ...any) *Schema {
	object := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}, Open: new(false)}
	short := false
	for _, target := range targets {
		for _, p := range declarations(reflect.TypeOf(target).Elem()) {
			short = short || p.short
			if p.name == "" {
				continue
			}
			s := describe(p.Type, p.Tag)
			s.Description, s.Default = p.Tag.Get("help"), describeDefault(p)
			object.Properties[p.name] = s
			if p.required {
				object.Required = append(object.Required, p.name)
			}
		}
	}
	if short {
		object.Type = append(object.Type, "string", "boolean")
	}
	return object
}

func describe(t reflect.Type, tag reflect.StructTag) *Schema {
	const parameter = `\$\$`
	switch {
	case t == rawType:
		return &Schema{}
	case t == sizeType:
		return &Schema{Type: []string{"string", "integer"}}
	case t.Kind() == reflect.Bool:
		return &Schema{Type: []string{"boolean", "string"}, Pattern: parameter + "|" + anyCase("true", "false")}
	case t.Kind() == reflect.Int:
		least := json.Number(tag.Get("least"))
		return &Schema{Type: []string{"integer", "string"}, Pattern: parameter + `|^-?\d+$`, Minimum: least}
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem(), tag)
	case t.Kind() == reflect.Slice:
		item := describe(t.Elem(), tag)
		return &Schema{AnyOf: []*Schema{{Type: []string{"array"}, Items: item}, item}}
	case t.Kind() == reflect.Struct && t != textType && t != codeType:
		return Describe(reflect.New(t).Interface())
	case tag.Get("enum") != "":
		return Keywords(slices.Concat(keywords(tag)...), parameter)
	}
	return &Schema{Type: []string{"string", "number", "boolean"}}
}

// Keywords returns the schema of one of the words, in any letter case, or of a
// text that matches one of the other patterns.
func Keywords(words []string, others ...string) *Schema {
	pattern := strings.Join(append(others, anyCase(words...)), "|")
	return &Schema{Type: []string{"string"}, AnyOf: []*Schema{{Enum: words}, {Pattern: pattern}}}
}

// anyCase spells each letter both ways, since JSON Schema's patterns have no flag for it.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for _, letter := range strings.Join(words, "|") {
		lower, upper := strings.ToLower(string(letter)), strings.ToUpper(string(letter))
		if lower != upper {
			pattern.WriteString("[" + lower + upper + "]")
		} else {
			pattern.WriteRune(letter)
		}
	}
	return "^(" + pattern.String() + ")$"
}

func describeDefault(p declared) json.RawMessage {
	text, has := p.Tag.Lookup("default")
	switch {
	case !has:
		return nil
	case p.Type.Kind() == reflect.Bool || p.Type.Kind() == reflect.Int:
		return json.RawMessage(text)
	}
	return json.RawMessage(strconv.Quote(text))
}
