package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files/storage"
	"github.com/riffle/riffle/internal/operator"
)

// Target is embedded by the definition of a file target.
type Target struct {
	operator.OneInput
	Path         property.Text `json:"path,required" help:"The file to write; - is standard output. With {field} in it, each value of that field gets its own file."`
	Append       bool          `json:"append" default:"false" help:"Add to the file if it exists. It still changes all at once."`
	CreateFolder bool          `json:"createFolder" default:"false" help:"Make the file's folder if it is missing."`
}

// Format is what a Destination must know of the bytes that it is given.
type Format struct {
	// Header begins each new file.
	Header []byte
	// Continue checks that rows can be appended to a file that is not empty, and
	// returns what must be written before them.
	Continue func(existing *io.SectionReader) ([]byte, error)
}

// Destination is where one target's bytes go.
type Destination struct {
	operator.TargetFile
	target      *Target
	name        string
	compression *compression
	template    *pathTemplate // nil for one file
	stdout      io.Writer
	uses        *uses
	// folder is what stands in path for the mapping's own writtenFolder.
	folder, writtenFolder string
	// keepsCommitted is set if a failed run still publishes its complete transactions.
	keepsCommitted bool
}

// BindFile checks the path.
func (t *Target) BindFile(b *operator.Binder) *Destination {
	d := &Destination{target: t, name: b.Name, stdout: b.Stdout, keepsCommitted: b.CommitsTransactions}
	path := t.Path
	d.folder, path.Value = splitFolder(b.TargetFolder, path.Value)
	d.TargetFile = operator.TargetFile{Path: d.folder + path.Value, MakesFolder: t.CreateFolder || d.folder != ""}
	d.writtenFolder = replacedFolder(t.Path.Value, path.Value)
	d.compression = compressionOf(path.Value)
	switch {
	case !path.Known:
	case d.Path == "":
		b.Errorf(path.At, "the path is empty; name a file, or - for standard output")
	case d.Path == standardStream && b.Stdout == nil:
		b.Errorf(path.At, "standard output is not free for rows in this run, as with --json or no Options.Stdout; name a file")
	default:
		d.template = bindTemplate(b, d.folder, path)
	}
	return d
}

// Binding returns that of a file target which writes those columns.
func (d *Destination) Binding(
	b *operator.Binder, columns []operator.TargetColumn, run func(operator.Env) error,
) operator.Binding {
	binding := operator.Binding{Written: columns, Run: run, Buffers: d.buffers()}
	if d.template == nil && !d.target.Append && !d.isStream() {
		binding.Division.File = &d.TargetFile
	}
	binding.Link = func(r *operator.Resources) {
		d.uses = sharedUses(r)
		if !d.target.Path.Known || d.Path == "" || d.Path == storage.Null {
			return
		}
		r.HasStreamTarget = r.HasStreamTarget || d.isStream()
		if err := d.declare(); err != nil {
			b.Errorf(d.target.Path.At, "%v", err)
		}
	}
	return binding
}

func (d *Destination) isStream() bool { return d.Path == standardStream || storage.IsStream(d.Path) }

// OnlyPath returns the path that every Stretch has, unless it holds a {field}.
func (d *Destination) OnlyPath() (path string, isOnly bool) { return d.Path, d.template == nil }

// declare records the path with the run's other uses of files.
func (d *Destination) declare() error {
	if d.Path == standardStream {
		return d.uses.claim("standard output", d.name)
	}
	if err := d.uses.claim("the file "+identity(d.Path), d.name); err != nil || d.template != nil || d.isStream() {
		return err
	}
	return d.uses.addWrite(use{node: d.name, path: d.Path, written: d.target.Path.Value})
}

// buffers returns the memory that the Output holds.
func (d *Destination) buffers() (bytes int64) {
	if d.template != nil {
		bytes = 2 * waitingBytes
	}
	if d.compression != nil {
		bytes += d.compression.writing
	}
	if d.compression != nil && d.target.Append {
		bytes += d.compression.reading
	}
	return bytes
}

// Output takes a target's bytes, in row order.
type Output interface {
	// Write adds bytes to the file at a path that Stretches gave.
	Write(path string, p []byte) error
	// EndTransaction marks what has been written as complete.
	EndTransaction()
	// Finish follows the last Write, with the number of rows written.
	Finish(rows int64) error
}

// Open starts the output, and enlists it to be published. A name that ends in .gz
// or .zst is compressed.
func (d *Destination) Open(env operator.Env, format Format) (_ Output, err error) {
	if d.Path == standardStream {
		return newStream(env, "standard output", d.stdout, nil, format, nil), nil
	}
	var c compressor
	if d.compression != nil {
		if c, err = d.compression.newWriter(); err != nil {
			return nil, err
		}
	}
	if d.template == nil && d.isStream() {
		file, err := unlessDone(env.Context(), func() (io.WriteCloser, error) { return storage.OpenStream(d.Path) })
		if err != nil {
			return nil, cannotWrite(d.Path, err)
		}
		return newStream(env, d.Path, file, file, format, c), nil
	}
	return d.openFiles(env, format, c)
}

// CheckWritable returns the error that opening a target's file would give now. It changes nothing.
func CheckWritable(file operator.TargetFile) error {
	if _, err := stat(storage.Beside(file.Path, ".")); file.MakesFolder && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	trial := storage.For(file.Path).NewStage(context.Background(), nil)
	_, err := trial.Create(file.Path, false)
	closeErr := trial.Close()
	return cannotWrite(file.Path, cmp.Or(err, closeErr))
}

// A Stretch is consecutive rows of a batch that go to one file.
type Stretch struct {
	// Path stands for the file in Output.Write.
	Path       string
	Start, End int
	// Commit is set if a transaction ends after them, and that matters.
	Commit bool
}

// Stretches appends those of a batch of the target's input to dst.
func (d *Destination) Stretches(dst []Stretch, b *column.Batch) []Stretch {
	start := 0
	if d.keepsCommitted && len(b.Commits) > 0 {
		start = b.Commits[len(b.Commits)-1]
		dst = append(d.byPath(dst, b, 0, start), Stretch{Start: start, End: start, Commit: true})
	}
	return d.byPath(dst, b, start, b.Rows)
}

func (d *Destination) byPath(dst []Stretch, b *column.Batch, start, end int) []Stretch {
	if d.template != nil {
		return d.template.stretches(dst, b, start, end)
	}
	if start < end {
		dst = append(dst, Stretch{Path: d.Path, Start: start, End: end})
	}
	return dst
}
