// Package sortfile sorts delimited files with no mapping, and writes each row
// back as it was typed.
//
// A first run samples the rows, to learn which keys are numbers or dates. The
// second gives a Sorter each key in a comparable form, with the row's text.
package sortfile

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/connectors/files/csv"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/tools/adhoc"
	"github.com/riffle/riffle/internal/tools/infer"
	"github.com/riffle/riffle/mapping"
)

// The sample is the first rows, as many as fit both limits.
const (
	sampleRows  = 10_000
	sampleBytes = 4 << 20
)

// Request is one sort.
type Request struct {
	// Files are read in turn; - is standard input. Output is a path, or - too.
	Files  []string
	Output string
	// Keys holds lists as a Sorter takes them, in which a key may state its type after two colons.
	Keys     []string
	Distinct bool
	// Source and Sorter hold further properties of those nodes.
	Source, Sorter compose.Object
	Options        run.Options
	// Remark is told how each key is compared, before the sort begins.
	Remark func(string)
}

type sorting struct {
	Request
	keys []key
	// first is how the first file with a line in it begins.
	first *csv.Opening
}

// Run sorts, and returns the warnings.
func Run(ctx context.Context, request Request) ([]string, error) {
	s := &sorting{Request: request}
	input := &replay{reader: s.Options.Stdin}
	if info, err := os.Stat(s.Files[0]); err == nil && len(s.Files) == 1 && info.Mode()&fs.ModeNamedPipe != 0 {
		pipe, err := os.Open(s.Files[0])
		if err != nil {
			return nil, err
		}
		defer func() { _ = pipe.Close() }()
		input.reader, s.Files = pipe, []string{"-"}
	}
	s.Options.Stdin = input
	names, err := s.sample(ctx)
	if err != nil {
		return nil, err
	}
	s.Options.Stdin = input.again()
	return s.sort(ctx, names)
}

func (s *sorting) newJob() adhoc.Job {
	source := compose.Node("input", csv.VerbatimType).Set("path", compose.Texts(s.Files...)).With(s.Source)
	return adhoc.Job{Sources: []compose.Object{source}, Types: []operator.Declaration{csv.Verbatim(s.check)}, Options: s.Options}
}

// check refuses a file whose rows would not fit under the first one's header.
func (s *sorting) check(o csv.Opening) error {
	if s.first == nil {
		s.first = &o
	}
	if o.Delimiter != s.first.Delimiter || !slices.EqualFunc(o.Names, s.first.Names, notation.Alike) {
		return fmt.Errorf("%s and %s differ in their columns, the order of those, or the delimiter, "+
			"and rows are written as they were typed; use a mapping to bring them into one form", s.first.File, o.File)
	}
	return nil
}

// sample settles the keys, and returns the names of the columns.
func (s *sorting) sample(ctx context.Context) (names []string, err error) {
	job := s.newJob()
	profile := infer.NewProfile(s.Source, sampleRows, sampleBytes)
	job.Add(operator.Target, "sample", 0, func(b *operator.Binder) operator.Binding {
		in := operator.Stream{Name: "the file", Schema: column.Pick(b.Inputs[0].Schema, b.Inputs[0].Schema.Visible())}
		s.bindKeys(b, in)
		names = in.Schema.Names()
		return profile.Bind(names)
	}, "input")
	if _, err := job.Run(ctx); err != nil {
		return nil, err
	}
	var remarks []string
	for i := range s.keys {
		k := &s.keys[i]
		remark, err := k.choose(profile.Columns[k.Column], profile.Style())
		if err != nil {
			return nil, mapping.Findings{{Message: err.Error()}}
		}
		if remark != "" {
			remarks = append(remarks, remark)
		}
		if doubt := profile.PointDoubt(profile.Columns[k.Column]); doubt != "" && k.kind == number {
			remarks = append(remarks, doubt)
		}
	}
	if doubt := profile.HeaderDoubt(); doubt != "" {
		remarks = append(remarks, doubt)
	}
	for _, remark := range remarks {
		s.Remark(remark)
	}
	return names, nil
}

func (s *sorting) sort(ctx context.Context, names []string) ([]string, error) {
	var keys []compose.Object
	isKey := make([]bool, len(names))
	for i, k := range s.keys {
		keys = append(keys, k.property(keyField(i)))
		isKey[k.Column] = true
	}
	if s.Distinct {
		keys = append(keys, compose.NewObject().Text("field", spellingField))
	}
	// Without a header, fields go by position, so all are needed.
	var fields []string
	for i, name := range names {
		if isKey[i] || i >= len(s.first.Names) || s.first.Names[i] == "" {
			fields = append(fields, name)
		}
	}
	job := s.newJob()
	if len(fields) < len(names) && slices.Equal(names, s.first.Names) {
		job.Sources[0].Set("fields", compose.Texts(fields...))
	}
	job.Add(operator.Transformation, "keys", 0, s.bindCompared, "input")
	sorter := compose.Node("sort", "sorter").Text("input", "keys").Objects("keys", keys...)
	if s.Distinct {
		sorter.Text("duplicates", "first")
	}
	job.Transformations = append(job.Transformations, sorter.With(s.Sorter))
	job.Add(operator.Target, "output", 0, s.bindOutput, "sort")
	return job.Run(ctx)
}
