package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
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
	target      *Target
	name        string
	path        string
	compression *compression
	template    *pathTemplate // nil for one file
	stdout      io.Writer
	pending     *pendingFiles
	uses        *uses
	// folder is what stands in path for the mapping's own writtenFolder.
	folder, writtenFolder string
	// keepsCommitted is set if a failed run still publishes its complete transactions.
	keepsCommitted bool
	makesFolders   bool
}

// BindFile checks the path.
func (t *Target) BindFile(b *operator.Binder) *Destination {
	d := &Destination{target: t, name: b.Name, stdout: b.Stdout, pending: sharedPending(b), keepsCommitted: b.CommitsTransactions}
	folder, path := "", t.Path
	folder, path.Value = splitFolder(b.TargetFolder, path.Value)
	d.path, d.compression = folder+path.Value, compressionOf(path.Value)
	d.uses, d.folder, d.writtenFolder = sharedUses(b), folder, replacedFolder(t.Path.Value, path.Value)
	d.makesFolders = t.CreateFolder || folder != ""
	switch {
	case !path.Known:
	case b.Cluster != nil && b.Cluster.PartPaths[b.Name] != "":
		d.path = b.Cluster.PartPaths[b.Name]
	case d.path == "":
		b.Errorf(path.At, "the path is empty; name a file, or - for standard output")
	case d.path == standardStream && b.Stdout == nil && !b.Validating:
		b.Errorf(path.At, "standard output is not free for rows in this run, as with --json or no Options.Stdout; name a file")
	case d.path == standardStream:
		b.Claim("standard output", path.At)
		b.HasStreamTarget = true
	case d.path != os.DevNull:
		b.Claim("the file "+identity(d.path), path.At)
		d.template = bindTemplate(b, folder, path)
		b.HasStreamTarget = b.HasStreamTarget || isStream(d.path)
		if d.template != nil || isStream(d.path) {
			break
		}
		if err := d.uses.addWrite(use{node: b.Name, path: d.path, written: t.Path.Value}); err != nil {
			b.Errorf(path.At, "%v", err)
		}
		if !t.Append {
			b.File = operator.TargetFile{Path: d.path, MakesFolder: d.makesFolders}
		}
	}
	return d
}

// Buffers returns the memory that the Output holds, for operator.Binding.Buffers.
func (d *Destination) Buffers() (bytes int64) {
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
	if d.path == standardStream {
		return newStream(env, "standard output", d.stdout, nil, format, nil), nil
	}
	var c compressor
	if d.compression != nil {
		if c, err = d.compression.newWriter(); err != nil {
			return nil, err
		}
	}
	if d.template == nil && isStream(d.path) {
		file, err := unlessDone(env.Context(), func() (*os.File, error) { return os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0) })
		if err != nil {
			return nil, cannotWrite(d.path, err)
		}
		return newStream(env, d.path, file, file, format, c), nil
	}
	return d.openFiles(env, format, c)
}

// CheckWritable returns the error that opening a target's file would give now. It changes nothing.
func CheckWritable(file operator.TargetFile) error {
	if _, err := os.Stat(filepath.Dir(file.Path)); file.MakesFolder && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	trial := wholefile.NewSet(nil)
	_, err := trial.Create(file.Path)
	return cannotWrite(file.Path, cmp.Or(err, trial.Close()))
}

// isStream reports a pipe, a device or a descriptor, which cannot be replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir() || isDescriptor(path)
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
		dst = append(dst, Stretch{Path: d.path, Start: start, End: end})
	}
	return dst
}
