package powercenter

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// An assessment collects what is to be said of a mapping or a session, each thing once.
type assessment struct {
	reasons, warnings []string
	said              map[string]bool
}

func (a *assessment) say(list *[]string, format string, args []any) {
	text := fmt.Sprintf(format, args...)
	if a.said == nil {
		a.said = map[string]bool{}
	}
	if !a.said[text] {
		*list = append(*list, text)
		a.said[text] = true
	}
}

// refuse adds a reason why it cannot be run.
func (a *assessment) refuse(format string, args ...any) { a.say(&a.reasons, format, args) }

func (a *assessment) warn(format string, args ...any) { a.say(&a.warnings, format, args) }

// settings are the attributes of one thing, after every override. Names ignore letter case.
type settings struct {
	*assessment
	owner  string
	names  []string
	values map[string]string
}

func newSettings(a *assessment, owner string) *settings {
	return &settings{assessment: a, owner: owner, values: map[string]string{}}
}

func (s *settings) set(name, value string) {
	key := strings.ToLower(name)
	if _, known := s.values[key]; !known {
		s.names = append(s.names, name)
	}
	s.values[key] = value
}

// overlay sets the attributes that are an element's children.
func (s *settings) overlay(e *element) {
	for _, a := range append(e.all("TABLEATTRIBUTE"), e.all("ATTRIBUTE")...) {
		s.set(a.name(), a.get("VALUE"))
	}
}

// overlayOwn sets those that stand in its tag.
func (s *settings) overlayOwn(e *element) {
	if e != nil {
		for _, a := range e.attributes {
			s.set(a.Name.Local, a.Value)
		}
	}
}

func (s *settings) raw(name string) string { return s.values[strings.ToLower(name)] }

func (s *settings) get(name string) string { return strings.TrimSpace(s.raw(name)) }

// unsupported makes a reason of an attribute's value.
func (s *settings) unsupported(name string) {
	s.refuse("%s = %s is not honoured (%s)", name, column.Quote(s.raw(name)), s.owner)
}

// choice returns what the value stands for, among pairs of a value and its
// meaning. The first pair is the default.
func (s *settings) choice(name string, pairs ...string) string {
	value := s.get(name)
	for i := 0; i < len(pairs); i += 2 {
		if value == "" || strings.EqualFold(value, pairs[i]) {
			return pairs[i+1]
		}
	}
	s.unsupported(name)
	return pairs[1]
}

// yes reads a flag that is off by default.
func (s *settings) yes(name string) bool { return s.choice(name, "NO", "", "YES", "on") != "" }

// no reads a flag that is on by default.
func (s *settings) no(name string) bool { return s.choice(name, "YES", "", "NO", "off") != "" }

func (s *settings) number(name string, fallback int) int {
	if s.get(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(s.get(name))
	if err != nil {
		s.unsupported(name)
		return fallback
	}
	return n
}
