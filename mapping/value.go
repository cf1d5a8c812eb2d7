// Package mapping reads mapping, task and parameter files into values that know
// where they were written. It knows their syntax only: package session says what
// they mean.
package mapping

import "fmt"

// Position is a place in a file. Lines and columns count from 1, columns in
// characters; a Line of 0 stands for the whole file.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Kind is the JSON type of a Value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Boolean
	Number
	Text
	List
	Object
)

// Value is a JSON value and its place.
type Value struct {
	Kind Kind
	// Text is a string's content, or a number or boolean as it was written.
	Text     string
	Items    []*Value
	Members  []Member
	Position Position
}

// Member is one property of an object. Position is that of its name.
type Member struct {
	Name     string
	Value    *Value
	Position Position
}

// Get returns the named property of an object, or nil. v may be nil.
func (v *Value) Get(name string) *Value {
	if v != nil {
		for _, m := range v.Members {
			if m.Name == name {
				return m.Value
			}
		}
	}
	return nil
}
