package parquet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Source declares the parquet source.
var Source = operator.Declaration{
	Role: operator.Source, Type: "parquet", Help: "Reads the flat columns of Parquet files.",
	Extensions: []string{".parquet"},
	New:        func() operator.Definition { return &source{} },
}

type source struct {
	files.Source
	Fields []bind.Field `json:"fields" help:"The columns to read, found by name. Left out, they are all of the first file's. A field without a type has the file's."`

	inputs *files.Inputs
	schema column.Schema
	rules  []column.Rules
	// learnt holds the types that the first file gave, and Untyped for those that are declared.
	learnt []column.Type
}

// Pages are as large as their writer made them. This allows each column a usual
// one, compressed and not.
const columnBuffers, mostBuffers = 2 << 20, 128 << 20

func (s *source) Bind(b *operator.Binder) operator.Binding {
	errorsBefore := b.Errors()
	s.inputs = s.BindFiles(b)
	for _, path := range s.Path {
		if path.Value == "-" || files.IsCompressed(path.Value) {
			b.Errorf(path.At, "%v", errNotWhole)
		}
	}
	s.learnt = make([]column.Type, len(s.Fields))
	binding := s.inputs.Binding(b, divider{s.inputs})
	complete := func(binding *operator.Binding, fields []bind.Field) {
		s.schema, s.rules = bind.SourceFields(b, fields)
		binding.Outputs = []operator.Stream{s.inputs.Stream(b, s.schema)}
		binding.Run = s.run
		binding.Buffers = int64(min(len(s.schema)*columnBuffers, mostBuffers))
	}
	switch {
	case bind.AreTyped(s.Fields):
		complete(&binding, s.Fields)
	case !s.inputs.Known || b.Errors() > errorsBefore:
	case len(b.After) > 0:
		b.Errorf(b.At("after"), "the fields cannot be learnt from a file that is yet to be written; "+
			"declare fields with their types")
	default:
		binding.Inspect = &operator.Inspection{At: b.At("path")}
		binding.Inspect.Complete = func(ctx context.Context, binding *operator.Binding) error {
			fields, err := s.learnFields(ctx, b)
			if err == nil {
				complete(binding, fields)
			}
			return err
		}
	}
	return binding
}

// learnFields returns the fields with what the first file says in place of what is left out.
func (s *source) learnFields(ctx context.Context, b *operator.Binder) ([]bind.Field, error) {
	paths, err := s.inputs.List()
	if err != nil {
		return nil, err
	}
	f, err := openFile(ctx, s.inputs, paths[0])
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // It was only read.
	fields := slices.Clone(s.Fields)
	if len(fields) == 0 {
		for _, name := range f.names() {
			fields = append(fields, bind.Field{Name: bind.Named(strings.ToValidUTF8(name, "\ufffd"), b.At("path"))})
		}
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%s has no columns; check the path", f.Name)
	}
	var names []string
	for _, field := range fields {
		names = append(names, field.Name.Value)
	}
	columns, err := f.find(names)
	s.learnt = make([]column.Type, len(fields))
	for i, c := range columns {
		if fields[i].Type.Given {
			continue
		}
		l, err := newLeaf(c, column.Type{})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		s.learnt[i] = cmp.Or(l.typ, column.Of(column.String))
		fields[i].Type = bind.Named(s.learnt[i].String(), fields[i].Name.At)
	}
	return fields, err
}

// leaves finds each field in a file. A type that was learnt converts nothing in silence.
func (s *source) leaves(f *file) ([]*leaf, error) {
	columns, err := f.find(s.schema.Names())
	if err != nil {
		return nil, err
	}
	if len(s.Fields) == 0 && len(f.columns) > len(s.schema) {
		return nil, fmt.Errorf("%s has %d columns, and the first file has %d; declare the fields that are wanted",
			f.Name, len(f.columns), len(s.schema))
	}
	leaves := make([]*leaf, len(columns))
	for i, c := range columns {
		field, learnt, wanted := s.schema[i], s.learnt[i], s.schema[i].Type
		if learnt.Kind != column.Untyped {
			wanted = column.Type{}
		}
		l, err := newLeaf(c, wanted)
		leaves[i] = l
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		case learnt.Kind != column.Untyped && l.typ.Kind != column.Untyped && !learnt.Includes(l.typ):
			return nil, fmt.Errorf("the column %q is %s in %s, and %s in the first file; declare a type that holds both",
				c.Name, l.typ, f.Name, learnt)
		case !column.Convertible(l.typ, field.Type):
			return nil, fmt.Errorf("the column %q of %s is %s, which cannot be read as %s; change the type, or leave it out",
				c.Name, f.Name, l.typ, field.Type)
		}
	}
	return leaves, nil
}
