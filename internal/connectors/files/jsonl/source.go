// Package jsonl reads and writes JSON Lines: one object to a line, in UTF-8.
// Numbers pass as text, so none loses a digit.
package jsonl

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/connectors/files/records"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/sessionlog"
)

// Source declares the jsonl source.
var Source = operator.Declaration{
	Role: operator.Source, Type: "jsonl", Help: "Reads JSON Lines: one object to a line.",
	Extensions: []string{".jsonl", ".ndjson"},
	New:        func() operator.Definition { return &source{} },
}

type source struct {
	files.Source
	Fields           []bind.Field `json:"fields,required" help:"The fields to read, found by key. A key that is missing is NULL."`
	NullValues       []string     `json:"nullValues" help:"Strings that mean NULL, as null does."`
	Exact            bool         `json:"exact" default:"false" help:"Change no value: what its type would round or respell is a row error."`
	AllowMissingKeys bool         `json:"allowMissingKeys" default:"false" help:"Take a field whose key is in no line for NULL, even if it looks misspelt."`

	schema column.Schema
	rules  []column.Rules
	// seen marks the fields whose keys some line has had.
	seen       []atomic.Bool
	hasObjects atomic.Bool
	// unread holds the first keys of each lane that name no field.
	unread sync.Map
}

func (s *source) Bind(b *operator.Binder) operator.Binding {
	inputs := s.BindFiles(b)
	if len(s.Fields) == 0 {
		return operator.Binding{}
	}
	s.schema, s.rules = bind.SourceFields(b, s.Fields)
	s.seen = make([]atomic.Bool, len(s.schema))
	lines := &records.Source{
		Inputs: inputs, Schema: s.schema, Cut: records.AnyLine('\r', '\n'),
		LongRowAdvice: "check that the file has one object to a line",
		IsSkipped:     func(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 },
		Show:          func(line string) (text, raw string) { return line, notation.Ended(line) },
		Frame:         func(string) *operator.RejectFormat { return &operator.RejectFormat{Extension: ".jsonl"} },
		NewParser:     func() records.Parser { return newParser(s).parse },
	}
	binding := lines.Bind(b)
	binding.Run = func(env operator.Env) error {
		if err := lines.Run(env); err != nil {
			return err
		}
		return s.checkUnseen(env.Log())
	}
	return binding
}

// checkUnseen keeps a misspelt field from being NULL in every row. A key may also just be rare,
// so the run fails only if the lines have a key like it, or have keys and none of the fields.
func (s *source) checkUnseen(log *sessionlog.Logger) error {
	if s.AllowMissingKeys || !s.hasObjects.Load() {
		return nil
	}
	var unread, unseen []string
	for key := range s.unread.Range {
		unread = append(unread, key.(string))
	}
	slices.Sort(unread)
	for i, f := range s.schema {
		if !s.seen[i].Load() {
			unseen = append(unseen, f.Name)
		}
	}
	for _, name := range unseen {
		if suggest.Nearest(name, unread) != "" || len(unseen) == len(s.schema) && len(unread) > 0 {
			return fmt.Errorf(`no line has the key %q; set "allowMissingKeys": true if it may be NULL in every row, `+
				`or correct its name; %s`, name, suggest.Advice(name, unread, "other keys"))
		}
		log.Warn(sessionlog.Fields{"field": name}, "no line has the key %q, so that field is NULL in every row", name)
	}
	return nil
}
