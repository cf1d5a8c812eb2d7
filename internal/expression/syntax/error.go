package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Position is an offset in the text that a user wrote: the expression, or the
// value of a parameter of type expression.
type Position struct {
	text   *string
	offset int
}

// Error is a fault in an expression, found before any row is read.
type Error struct {
	message string
	at      Position
}

// Errorf returns a fault at a position.
func Errorf(at Position, format string, args ...any) *Error {
	return &Error{message: fmt.Sprintf(format, args...), at: at}
}

// contextWidth is how many characters are shown on each side of a caret.
const contextWidth = 60

// Error returns the message, then the line in question with a caret under the place.
func (e *Error) Error() string {
	text := *e.at.text
	before := []rune(text[strings.LastIndexAny(text[:e.at.offset], "\r\n")+1 : e.at.offset])
	after := text[e.at.offset:]
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	if len(before) > contextWidth {
		before = append([]rune{'…'}, before[len(before)-contextWidth:]...)
	}
	if utf8.RuneCountInString(after) > contextWidth {
		after = string([]rune(after)[:contextWidth]) + "…"
	}
	line := strings.ReplaceAll(string(before)+after, "\t", " ")
	return fmt.Sprintf("%s\n    %s\n    %s^", e.message, line, strings.Repeat(" ", len(before)))
}
