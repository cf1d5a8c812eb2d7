package operator

import (
	"fmt"
	"strconv"
)

// Spelling is how the user of a run writes a property with a value, or alone if the value is "".
// It returns "" for one that the user cannot set. A nil Spelling writes it as a mapping does.
type Spelling func(property, value string) string

// Name spells a property for the cure in a message.
func (s Spelling) Name(property string) string {
	if s == nil {
		return strconv.Quote(property)
	}
	return s(property, "")
}

// Set spells a property with a text, number or truth value.
func (s Spelling) Set(property string, value any) string {
	if s == nil {
		return fmt.Sprintf("%q: %#v", property, value)
	}
	return s(property, fmt.Sprintf("%#v", value))
}
