// Package files is what all file formats share: finding and opening sources,
// compression, text encodings, and targets that appear whole.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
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

	// These are the run's, once the source is linked.
	pending *pendingFiles
	uses    *uses
	// ranges is set in a task that reads only those.
	ranges []operator.FileRange
}

// BindFiles checks the paths.
func (s *Source) BindFiles(b *operator.Binder) *Inputs {
	in := &Inputs{source: s, node: b.Name, stdin: b.Stdin, after: b.After, folder: b.SourceFolder, Known: len(s.Path) > 0}
	in.pending, in.uses = &pendingFiles{}, newUses()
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
		if folder, name := splitFolder(in.folder, path.Value); name == standardStream || isStream(folder+name) {
			binding.Division.LocalOnly = append(binding.Division.LocalOnly, operator.Obstacle{
				At: path.At, Cause: "its tasks cannot read standard input or a pipe", Cure: "save the rows to a file on shared storage",
			})
		}
	}
	binding.Link = func(r *operator.Resources) {
		in.pending, in.uses = operator.Shared[pendingFiles](r), sharedUses(r)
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
	if file, isFile := in.stdin.(*os.File); isFile && path.Value == standardStream {
		in.uses.stdin, _ = file.Stat() // It only serves to know the file again.
	}
	folder, name := splitFolder(in.folder, path.Value)
	switch {
	case !path.Known, name == "":
		return nil
	case name == standardStream:
		return in.uses.claim("standard input", in.node)
	case in.source.FileList:
		return in.uses.guard(folder+name, "the list of files that "+in.node+" reads", in.after)
	case strings.ContainsAny(name, globCharacters) && !isFile(folder+name):
		return in.uses.addGlob(use{node: in.node, glob: literally(folder) + name, after: in.after})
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
	if out.Schema = schema; in.Known {
		paths, _ := in.List() // The run reports what is missing.
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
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

// List returns the files in the order they are read. A glob gives its files in
// name order, without those that came before it. One that matches nothing is an error.
func (in *Inputs) List() ([]string, error) {
	if in.source.FileList {
		return in.listed()
	}
	var paths []string
	isListed := map[string]bool{}
	for _, path := range in.source.Path {
		folder, name := splitFolder(in.folder, path.Value)
		_, err := os.Stat(in.pending.current(folder+name, in.after))
		if name == standardStream || err == nil {
			paths = append(paths, folder+name)
			isListed[identity(folder+name)] = true
			continue
		}
		if !strings.ContainsAny(name, globCharacters) {
			return nil, cannotRead(folder+name, err)
		}
		matches, err := in.match(path.Value)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if place := identity(match); !isListed[place] {
				paths = append(paths, match)
				isListed[place] = true
			}
		}
	}
	return paths, nil
}

// match returns the files of a glob: no folders, and as in a shell no hidden files.
func (in *Inputs) match(written string) ([]string, error) {
	folder, name := splitFolder(in.folder, written)
	glob := literally(folder) + name
	matches, err := in.pending.glob(glob, in.after)
	matches = slices.DeleteFunc(matches, func(match string) bool {
		info, err := os.Stat(match)
		return err == nil && info.IsDir() || isHidden(glob, match)
	})
	if len(matches) == 0 {
		const advice = "check the pattern, which is relative to the current directory"
		return nil, errors.Join(fmt.Errorf("no file matches %s; %s", folder+name, advice), err)
	}
	for _, match := range matches {
		meant := match
		if folder != "" {
			meant = replacedFolder(written, name) + filepath.Base(match)
		}
		if err := in.record(match, meant, glob); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

func isHidden(glob, path string) bool {
	return strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(glob), ".")
}

func cannotRead(path string, err error) error {
	if errors.As(err, &archiveError{}) {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	advice := "check the path, which is relative to the current directory"
	if errors.Is(err, syscall.EISDIR) {
		advice = "name a file, or a glob such as " + filepath.Join(path, "*.csv")
	} else if errors.Is(err, fs.ErrPermission) {
		advice = "make it readable to this user"
	} else if errors.Is(err, fs.ErrNotExist) {
		entries, _ := os.ReadDir(filepath.Dir(path))
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name()
		}
		if nearest := suggest.Nearest(filepath.Base(path), names); nearest != "" {
			advice += "; that folder has " + nearest
		}
	}
	return fmt.Errorf("cannot read %s: %w; %s", path, wholefile.Cause(err), advice)
}

// Input is one open file.
type Input struct {
	// Name is the path as the mapping gives it, or "standard input".
	Name string
	// IsStream is set where bytes may be slow to come, as from a pipe.
	IsStream bool

	file    meter // its count starts again at TakeProgress
	content io.Reader
	closer  io.Closer
}

// Open opens one of the paths that List gave. A name that ends in .gz or .zst is
// decompressed.
func (in *Inputs) Open(ctx context.Context, path string) (*Input, error) {
	input := &Input{Name: "standard input", IsStream: true, file: meter{reader: in.stdin}}
	if path != standardStream {
		file, err := unlessDone(ctx, func() (*os.File, error) { return os.Open(in.pending.current(path, in.after)) })
		if err != nil {
			return nil, cannotRead(path, err)
		}
		info, err := file.Stat()
		input = &Input{Name: path, IsStream: err != nil || !info.Mode().IsRegular(), file: meter{reader: file}, closer: file}
	}
	if input.content = &input.file; input.IsStream {
		input.file.reader = &interruptible{ctx: ctx, reader: input.file.reader}
	}
	if c := compressionOf(path); c != nil {
		input.content = c.decompress(input.content)
	}
	return input, nil
}

func (i *Input) Read(p []byte) (int, error) {
	n, err := i.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cannotRead(i.Name, err)
	}
	return n, err
}

// TakeProgress returns the bytes of the file read since the last call.
func (i *Input) TakeProgress() (bytes int) {
	bytes, i.file.bytes = int(i.file.bytes), 0
	return bytes
}

// Close lets go of any decompressor too. It may be called more than once.
func (i *Input) Close() error {
	closer := i.closer
	if i.closer, i.content = nil, &i.file; closer == nil {
		return nil
	}
	return closer.Close()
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
