package csv

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Source declares the csv source.
var Source = operator.Declaration{
	Role: operator.Source, Type: "csv", Help: "Reads delimited text.",
	New: func() operator.Definition { return &source{} },
}

type source struct {
	files.Source
	syntaxProperties
	Fields         []bind.Field `json:"fields" help:"The fields to read, found by header name or else by position. Left out, every column is a string."`
	SkipRows       int          `json:"skipRows" least:"0" help:"Lines to skip at the start of each file, above the header."`
	SkipFooterRows int          `json:"skipFooterRows" least:"0" help:"Lines to skip at the end of each file, such as a row of totals."`
	NullValues     []string     `json:"nullValues" help:"Texts that mean NULL, as an empty value does."`
	NullNumbers    []string     `json:"nullNumbers" help:"Texts that mean NULL in numbers, dates and the like, and stay text in strings."`
	Exact          bool         `json:"exact" default:"false" help:"Change no value: what its type would round or respell is a row error, and strings keep their blanks unless trim is given."`
	AllowEmpty     bool         `json:"allowEmpty" default:"false" help:"Read a file that lacks even its header as no rows. Otherwise it fails the run."`
	Trim           bool         `json:"trim" default:"true" help:"Remove blanks around values that are not quoted."`
	TrimNumbers    bool         `json:"trimNumbers" default:"false" help:"Remove blanks around numbers, dates and the like, even if trim is false."`
	SkipBlankRows  bool         `json:"skipBlankRows" default:"true" help:"Skip rows with no value at all, with a warning. false reads them as NULLs."`
	RaggedRows     string       `json:"raggedRows" enum:"error,pad,fit" default:"error" help:"What a row with too few values is: a row error, or padded with NULLs. fit pads it, and also drops the values that a row has too many."`

	spell        operator.Spelling
	inputs       *files.Inputs
	dialect      dialect
	numbers      notation.Numbers
	encoding     files.Encoding
	schema       column.Schema
	rules        []column.Rules
	statesFooter bool
	// statesBlanks is set if the mapping says what a blank row is.
	statesBlanks bool
	// onOpen is set on a source that Verbatim declares.
	onOpen func(Opening) error
	// If the fields were learnt, first is the file that gave them, at firstIndex of listed.
	first      *textFile
	firstIndex int
	listed     []string
}

func (s *source) Bind(b *operator.Binder) operator.Binding {
	errorsBefore := b.Errors()
	s.spell = b.Spelling
	s.inputs = s.BindFiles(b)
	s.dialect = s.bindDialect(b)
	s.numbers = notation.BindNumbers(b, s.DecimalSeparator, s.ThousandsSeparator)
	s.encoding = files.BindEncoding(b, s.Encoding)
	s.dialect.trim = s.Trim
	s.dialect.keepsBlanks = s.Exact && b.Node.Get("trim") == nil
	s.statesFooter = b.Node.Get("skipFooterRows") != nil
	s.statesBlanks = b.Node.Get("skipBlankRows") != nil
	binding := s.inputs.Binding(b, s)
	binding.Run = s.run
	switch {
	case len(s.Fields) > 0:
		s.schema, s.rules = bind.SourceFields(b, s.Fields)
		binding.Outputs = s.outputs(b)
	case !s.inputs.Known || b.Errors() > errorsBefore:
	case len(b.After) > 0:
		b.Errorf(b.At("after"), "the fields cannot be learnt from a file that is yet to be written; declare fields")
	default:
		complete := func(ctx context.Context, binding *operator.Binding) error {
			if err := s.openFirst(ctx); err != nil {
				return err
			}
			binding.Close = s.first.Close // It stays open, since a pipe cannot be opened twice.
			return s.learnFields(b, binding)
		}
		binding.Inspect = &operator.Inspection{At: b.At("path"), Complete: complete}
	}
	return binding
}

func (s *source) outputs(b *operator.Binder) []operator.Stream {
	out := s.inputs.Stream(b, s.schema)
	if s.onOpen != nil {
		out.Schema = slices.Concat(out.Schema, verbatimFields)
	}
	return []operator.Stream{out}
}

func (s *source) learnFields(b *operator.Binder, binding *operator.Binding) error {
	header := s.first.names
	if !s.Header {
		header = make([]string, s.first.width)
	}
	for i, name := range fieldNames(header) {
		// A mapping that used the name would get one of the two columns by chance.
		if header[i] != "" && name != header[i] && s.onOpen == nil {
			return fmt.Errorf("%s has two columns named %q; rename one, "+
				"or declare the fields that are needed, with %q for the later one", s.first.Name, header[i], name)
		}
		s.schema = append(s.schema, column.Field{Name: name, Type: column.Of(column.String)})
		s.rules = append(s.rules, bind.Rules(b))
	}
	binding.Outputs = s.outputs(b)
	return nil
}

// openFirst passes over files that are empty.
func (s *source) openFirst(ctx context.Context) (err error) {
	if s.listed, err = s.inputs.List(); err != nil {
		return err
	}
	for s.firstIndex = range s.listed {
		if s.first, err = s.open(ctx, s.listed[s.firstIndex], nil); err != nil {
			return err
		}
		if s.first.width > 0 {
			return nil
		}
		_ = s.first.Close() // It was only read.
	}
	err = fmt.Errorf("%s is empty, so its fields are not known", s.first.Name)
	if s.spell.Name("fields") == "" {
		return err
	}
	return fmt.Errorf("%w; declare fields", err)
}

func (s *source) open(ctx context.Context, path string, wanted []string) (*textFile, error) {
	input, err := s.inputs.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &textFile{Input: input, line: 1, layout: layout{dialect: s.dialect, spell: s.spell}}
	f.frame = sync.OnceValue(func() *operator.RejectFormat { return s.frameAround(f.header) })
	var start head
	f.text, f.replaced = s.encoding.Decode(io.TeeReader(input, &start))
	f.isPlain = start.markedEncoding() == "" && s.encoding.Codec() == nil
	if string(start) == "\ufeff" {
		f.isPlain = true
		f.filled = int64(len(start))
	}
	// A header that onOpen refuses explains more than the columns that it lacks.
	if err = s.readStart(f, wanted); s.onOpen != nil && (f.names != nil || err == nil && f.width > 0) {
		err = cmp.Or(s.onOpen(s.describe(f, start)), err)
	}
	if err == nil && !s.AllowEmpty && s.lacksHeader(f) {
		err = notation.MissingHeader(s.spell, f.Name)
	}
	if err != nil {
		_ = input.Close()
		return nil, err
	}
	return f, nil
}

// lacksHeader takes the lines that skipRows leaves out for a header, if there is no other.
func (s *source) lacksHeader(f *textFile) bool {
	if s.Header {
		return f.width == 0
	}
	return s.SkipRows > 0 && !f.hasLines
}

// frameAround has a line in place of each that the source skips.
func (s *source) frameAround(header string) *operator.RejectFormat {
	const skipped = "(skipped)\n"
	return &operator.RejectFormat{
		Extension: ".csv",
		Before:    s.encoding.UTF8Mark() + strings.Repeat(skipped, s.SkipRows) + header,
		After:     strings.Repeat(skipped, s.SkipFooterRows),
	}
}
