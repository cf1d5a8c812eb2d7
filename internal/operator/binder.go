package operator

import (
	"context"
	"io"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/mapping"
)

// Session is what all the nodes of one run share while they are bound.
type Session struct {
	*property.Report
	Context     context.Context
	Parameters  *property.Parameters
	Expressions *expression.Environment
	// State holds the values saved by the job's last run, and MappingState those that all
	// the tasks of its mapping share. They are one store when the mapping runs alone.
	State, MappingState *state.Store
	// CommitsTransactions is set if targets commit at each boundary.
	CommitsTransactions bool
	// HasStreamTarget is set, once all are bound, if a target writes where a failed run cannot take its rows back.
	HasStreamTarget bool
	// Stdin and Stdout are what the path "-" stands for; either may be nil.
	Stdin  io.Reader
	Stdout io.Writer
	// SourceFolder and TargetFolder, if set, replace the folder of every file that is read or written.
	SourceFolder, TargetFolder string
	// DefinitionFiles lists the mapping, the task and the parameter files.
	DefinitionFiles []string
	// Cluster is nil for the local engine.
	Cluster *Cluster
	// Validating is set when nothing will be run.
	Validating bool

	// Failure is the first reason, outside the mapping, why it cannot run.
	Failure error
	// Closers release what was opened while binding, once the run is over.
	Closers []io.Closer
	// Secrets lists texts that must be shown nowhere.
	Secrets []string

	claims map[string]string
	shared map[string]any
}

// Shared returns the one value that the run's nodes share under a key, making
// it for the first that asks.
func Shared[T any](s *Session, key string, create func() *T) *T {
	if s.shared == nil {
		s.shared = map[string]any{}
	}
	if s.shared[key] == nil {
		s.shared[key] = create()
	}
	return s.shared[key].(*T)
}

// Binder is what one node's Definition is bound with.
type Binder struct {
	*Session
	Planner
	Name string
	// Partition is which of Partitions this binding is for, from 0.
	Partition, Partitions int
	// IsTrial is set for a binding that only shows what the node needs, and will not run.
	IsTrial bool
	// Node is the node as it was written.
	Node *mapping.Value
	// Inputs describes the streams that Definition.Inputs named, under those names.
	Inputs []Stream
	// HasFaults is set if reading the properties gave findings, so that one which
	// is missing may only be misspelt.
	HasFaults bool
	// Listed is the node's place in the mapping, counting from 0.
	Listed int
	// After names the targets that a source waits for. Its Run starts once theirs
	// have returned, which is before any is published.
	After []string
	// Follows names every target that this node waits for, itself or upstream.
	Follows []string
	// Written is set by TargetColumns.
	Written []TargetColumn
	// Divider is set by a source that can be read in pieces, and File by a target that
	// only replaces that one file, and so could write it in parts.
	Divider Divider
	File    TargetFile
}

// At returns where a property of the node is written, or else where the node is.
func (b *Binder) At(name string) mapping.Position {
	if v := b.Node.Get(name); v != nil {
		return v.Position
	}
	return b.Node.Position
}

// Unavailable reports that a source could not be opened to learn its fields. That
// is a finding for validate, and for a run the failure that it would have met.
func (b *Binder) Unavailable(at mapping.Position, err error) {
	if b.Validating {
		b.Errorf(at, "cannot learn the fields of %s: %v", b.Name, err)
	} else if b.Failure == nil {
		b.Failure = &NodeError{Node: b.Name, Err: err}
	}
}

// NodeError is a failure of a run, with the node at which it happened.
type NodeError struct {
	Node string
	Err  error
}

func (e *NodeError) Error() string { return e.Node + ": " + e.Err.Error() }

func (e *NodeError) Unwrap() error { return e.Err }

// Claim reserves something, named for a message, that only one node may use.
func (b *Binder) Claim(what string, at mapping.Position) {
	if other := b.claims[what]; other != "" {
		b.Errorf(at, "%s and %s both use %s; give each its own, or join their rows first", other, b.Name, what)
	}
	if b.claims == nil {
		b.claims = map[string]string{}
	}
	b.claims[what] = b.Name
}

// Rules returns the session's rules for converting values.
func (b *Binder) Rules() column.Rules { return column.Rules{Truncate: b.Expressions.TruncateStrings} }

// Type reads a declared type. A faulty or missing one is column.Untyped.
func (b *Binder) Type(text property.Text) column.Type {
	if !text.Known {
		return column.Type{}
	}
	t, err := column.ParseType(text.Value)
	if err != nil {
		b.Errorf(text.At, "%v", err)
	}
	return b.InPrecision(t)
}

// InPrecision returns t as the session's highPrecision setting has it.
func (b *Binder) InPrecision(t column.Type) column.Type {
	if b.Expressions.LowPrecision {
		return t.LowPrecision()
	}
	return t
}

// Column finds a field of a stream, or reports it and returns -1.
func (b *Binder) Column(in Stream, name property.Text) int {
	if !name.Known {
		return -1
	}
	i := in.Schema.Index(name.Value)
	if i < 0 {
		b.Errorf(name.At, "%s has no field %q; %s", in.Name, name.Value, suggest.Advice(name.Value, in.Schema.Names(), "fields"))
	}
	return i
}

// Columns finds several fields, leaving out those that it reports. A text that
// is no field's name may list several with commas, as a parameter would.
func (b *Binder) Columns(in Stream, names []property.Text) []int {
	var columns []int
	for _, name := range names {
		for _, one := range SplitNames(in.Schema, name) {
			if i := b.Column(in, one); i >= 0 {
				columns = append(columns, i)
			}
		}
	}
	return columns
}

// SplitNames cuts a text at its commas, unless it is the name of a field.
func SplitNames(schema column.Schema, text property.Text) []property.Text {
	if !text.Known || schema.Index(text.Value) >= 0 {
		return []property.Text{text}
	}
	var names []property.Text
	for name := range strings.SplitSeq(text.Value, ",") {
		text.Value = strings.TrimSpace(name)
		names = append(names, text)
	}
	return names
}

// AddField appends a field to a schema, and reports a name that is empty or taken.
func (b *Binder) AddField(schema column.Schema, name property.Text, t column.Type) column.Schema {
	switch {
	case !name.Known:
	case strings.TrimSpace(name.Value) == "":
		b.Errorf(name.At, "a field's name cannot be empty")
	case len(schema) > column.MaxFields:
		return schema
	case len(schema) == column.MaxFields:
		b.Errorf(name.At, "%s has more than %d fields, which is the limit; drop those that are not needed", b.Name, column.MaxFields)
	case schema.Index(name.Value) >= 0:
		b.Errorf(name.At, "%s would have two fields named %q; rename or drop one", b.Name, name.Value)
	}
	return append(schema[:len(schema):len(schema)], column.Field{Name: name.Value, Type: t})
}

// CopyField is AddField for a field whose values are those of another.
func (b *Binder) CopyField(schema column.Schema, name property.Text, from column.Field) column.Schema {
	schema = b.AddField(schema, name, from.Type)
	schema[len(schema)-1].Origin = from.Origin
	return schema
}

// Merged returns the origin of a field whose values come from any of several.
func (b *Binder) Merged(name string, fields ...column.Field) *column.Origin {
	origin := &column.Origin{Node: b.Name, Field: name}
	for _, f := range fields {
		origin.From = append(origin.From, f.Origin)
	}
	return origin
}

// Named returns a name that the engine chose, as if it were written at a place.
func Named(name string, at mapping.Position) property.Text {
	return property.Text{Value: name, At: at, Given: true, Known: true}
}
