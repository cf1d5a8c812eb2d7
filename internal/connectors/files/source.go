// Package files is what all file formats share: finding and opening sources,
// compression, text encodings, and targets that appear whole.
package files

import (
	"io"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files/storage"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// standardStream is the path of standard input or output.
const standardStream = "-"

const globCharacters = "*?["

// Source is embedded by the definition of a file source.
type Source struct {
	operator.NoInput
	Path           []property.Text `json:"path,required" help:"The file to read. A glob or a list reads several; - is standard input."`
	FileList       bool            `json:"fileList" default:"false" help:"Each path names a text file that lists the files to read, one to a line."`
	RowNumberField property.Text   `json:"rowNumberField" help:"Adds a bigint that numbers the rows from 1."`
	FileNameField  property.Text   `json:"fileNameField" help:"Adds a string with the path of each row's file."`
}

// Inputs is the files of one source.
type Inputs struct {
	source *Source
	node   string
	stdin  io.Reader
	after  []string
	folder string // replaces that of each path
	// Known is false while a path waits for a parameter.
	Known bool

	// uses is the run's, once the source is linked.
	uses *uses
	// ranges is set in a task that reads only those.
	ranges []operator.FileRange
}

// BindFiles checks the paths.
func (s *Source) BindFiles(b *operator.Binder) *Inputs {
	in := &Inputs{source: s, node: b.Name, stdin: b.Stdin, after: b.After, folder: b.SourceFolder, Known: len(s.Path) > 0}
	in.uses = newUses()
	for _, path := range s.Path {
		fault := ""
		switch {
		case path.Known && path.Value == "":
			fault = "the path is empty; name a file, or - for standard input"
		case path.Value != standardStream:
		case s.FileList:
			fault = "a list of files cannot come from standard input; save it, and name that file"
		case b.Stdin == nil:
			fault = "this run has no standard input; name a file"
		}
		if fault != "" {
			b.Errorf(path.At, "%s", fault)
		}
		in.Known = in.Known && path.Known && fault == ""
	}
	return in
}

// Binding returns what every file source has. divider reads it in ranges, unless its rows must be numbered from the first.
func (in *Inputs) Binding(b *operator.Binder, divider operator.Divider) operator.Binding {
	binding := operator.Binding{Buffers: in.buffers()}
	if !in.source.RowNumberField.Given {
		binding.Division.Divider = divider
	}
	for _, path := range in.source.Path {
		if folder, name := splitFolder(in.folder, path.Value); name == standardStream || storage.IsStream(folder+name) {
			binding.Division.LocalOnly = append(binding.Division.LocalOnly, operator.Obstacle{
				At:    path.At,
				Cause: "its tasks cannot read standard input or a pipe",
				Cure:  "save the rows to a file on shared storage",
			})
		}
	}
	binding.Link = func(r *operator.Resources) {
		in.uses = sharedUses(r)
		for _, path := range in.source.Path {
			if err := in.declare(path); err != nil {
				b.Errorf(path.At, "%v", err)
			}
		}
	}
	return binding
}

// declare records a path with the run's other uses of files, before it is known what is there.
func (in *Inputs) declare(path property.Text) error {
	folder, name := splitFolder(in.folder, path.Value)
	switch {
	case !path.Known, name == "":
		return nil
	case name == standardStream:
		in.uses.stdin = in.stdin
		return in.uses.claim("standard input", in.node)
	case in.source.FileList:
		list := guard{what: "the list of files that " + in.node + " reads", after: in.after}
		if err := in.uses.addGuard(folder+name, list); err != nil {
			return err
		}
		return in.uses.addGuard(in.findList(path.Value), list)
	case strings.ContainsAny(name, globCharacters) && !isFile(folder+name):
		return in.uses.addGlob(use{node: in.node, glob: storage.QuoteGlob(folder) + name, after: in.after})
	}
	return in.record(folder+name, path.Value, "")
}

func (in *Inputs) record(path, written, glob string) error {
	return in.uses.addRead(use{node: in.node, path: path, written: written, glob: glob, after: in.after})
}

// Stream describes a source's rows: the given fields, then those that it adds.
func (in *Inputs) Stream(b *operator.Binder, schema column.Schema) operator.Stream {
	var out operator.Stream
	if name := in.source.RowNumberField; name.Given {
		out.Order = []column.Key{{Column: len(schema)}}
		schema = bind.AddField(b, schema, name, column.Of(column.Bigint))
	}
	if name := in.source.FileNameField; name.Given {
		schema = bind.AddField(b, schema, name, column.Of(column.String))
	}
	out.Schema = schema
	if in.Known {
		paths, _ := in.List() // The run reports what is missing.
		for _, path := range paths {
			if info, err := stat(path); err == nil && info.Mode().IsRegular() {
				out.Bytes += info.Size()
			}
		}
	}
	return out
}

// buffers returns the memory that an open Input holds.
func (in *Inputs) buffers() (bytes int64) {
	paths, _ := in.List() // The run reports what is missing.
	for _, path := range in.source.Path {
		paths = append(paths, path.Value)
	}
	for _, path := range paths {
		if c := compressionOf(path); c != nil {
			bytes = max(bytes, c.reading)
		}
	}
	return bytes
}

// Extras fills the fields that a source adds to its rows, on one lane.
type Extras struct {
	numbers, names *column.Vector
}

// NewExtras returns the filler for this source.
func (in *Inputs) NewExtras() *Extras {
	e := &Extras{}
	if in.source.RowNumberField.Given {
		e.numbers = &column.Vector{Type: column.Of(column.Bigint)}
	}
	if in.source.FileNameField.Given {
		e.names = &column.Vector{Type: column.Of(column.String)}
	}
	return e
}

// Append adds the fields to a batch that follows so many rows of the source.
func (e *Extras) Append(b *column.Batch, before int64, file string) {
	if e.numbers != nil {
		e.numbers.Resize(b.Rows)
		for i := range b.Rows {
			e.numbers.Ints[i] = before + int64(i) + 1
		}
		b.Columns = append(b.Columns, e.numbers)
	}
	if e.names != nil {
		e.names.Resize(b.Rows)
		file = strings.ToValidUTF8(file, "\ufffd")
		for i := range b.Rows {
			e.names.Strings[i] = file
		}
		b.Columns = append(b.Columns, e.names)
	}
}
