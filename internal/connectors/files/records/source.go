package records

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/sessionlog"
)

// Source is a bound source of records.
type Source struct {
	Inputs *files.Inputs
	Schema column.Schema
	// Decode returns what records are cut from, as files.Encoding.Decode does. Left out, the file is UTF-8.
	Decode func(io.Reader) (content io.Reader, replaced bool, err error)
	Cut    Cut
	// LongRowAdvice says what to check when no record's end is found.
	LongRowAdvice string
	// Begin, if set, reads the records above a file's first row.
	Begin      func(*File) error
	FooterRows int
	// IsSkipped picks out blank records. SkippedAdvice, if set, ends a warning that counts them.
	IsSkipped     func(text []byte) bool
	SkippedAdvice string
	// BlankMayBeNull refuses a blank record that a row follows, in place of skipping it.
	BlankMayBeNull bool
	Spelling       operator.Spelling
	// Show turns a rejected record into the Text and the Raw of its operator.SourceText.
	Show func(whole string) (text, raw string)
	// Frame returns that of the rejected records of a file with that Header.
	Frame     func(header string) *operator.RejectFormat
	NewParser func() Parser
}

// A Parser turns records into columns, on one lane. Its results last until its
// next call, and the errors may come in any order.
type Parser func(*Block) ([]*column.Vector, []operator.RowError)

// A Block is one batch of a file's records.
type Block struct {
	Texts []string

	file  *File
	data  []byte
	spans []span
}

type span struct {
	start, textEnd, end int
	line                int64
}

// IsInEncoding reports whether some of the decoded content was text in the file's encoding.
func (b *Block) IsInEncoding(text string) bool {
	return utf8.ValidString(text) && (!b.file.replaced || !strings.ContainsRune(text, utf8.RuneError))
}

// Bind returns the source's binding. On a cluster, it is divided by files.
func (s *Source) Bind(b *operator.Binder) operator.Binding {
	binding := s.Inputs.Binding(b, s.Inputs)
	binding.Outputs = []operator.Stream{s.Inputs.Stream(b, s.Schema)}
	binding.Run = s.Run
	binding.Buffers += 2 * readSize
	return binding
}

// A reading is one run of a source. It changes only in Take.
type reading struct {
	*Source
	env          operator.Env
	ranges       []operator.FileRange
	file         *File
	rows         int64
	skipped      int
	firstSkipped string
}

// Run reads every file.
func (s *Source) Run(env operator.Env) error {
	ranges, err := s.Inputs.Ranges()
	if err != nil {
		return err
	}
	r := &reading{Source: s, env: env, ranges: ranges}
	defer r.closeFile()
	err = env.Produce(r.newProducer)
	if r.skipped > 0 && s.SkippedAdvice != "" {
		env.Log().Warn(sessionlog.Fields{"count": r.skipped}, "skipped %d blank row(s), the first at %s; %s",
			r.skipped, r.firstSkipped, s.SkippedAdvice)
	}
	return err
}

func (r *reading) closeFile() {
	if r.file != nil {
		_ = r.file.input.Close() // It was only read.
		r.file = nil
	}
}

func (r *reading) openFile() error {
	input, err := r.Inputs.Open(r.env.Context(), r.ranges[0].Path)
	if err != nil {
		return err
	}
	f := &File{source: r.Source, input: input, longest: r.env.LongestRow()}
	f.frame = sync.OnceValue(func() *operator.RejectFormat { return r.Frame(f.Header) })
	r.file = f
	r.ranges = r.ranges[1:]
	if r.Decode == nil {
		f.content, _ = files.Encoding{}.Decode(input)
	} else if f.content, f.replaced, err = r.Decode(input); err != nil {
		return fmt.Errorf("cannot read %s: %w", input.Name, err)
	}
	f.start()
	if r.Begin == nil {
		return nil
	}
	return r.Begin(f)
}

// take fills a block from the next file that has rows left.
func (r *reading) take(b *Block) (taken bool, err error) {
	b.data, b.spans = b.data[:0], b.spans[:0]
	for err == nil && len(b.spans) == 0 && (r.file != nil || len(r.ranges) > 0) {
		if r.file == nil {
			err = r.openFile()
		} else {
			err = r.fill(b)
		}
	}
	return len(b.spans) > 0, err
}

func (r *reading) fill(b *Block) error {
	f, most := r.file, column.BatchRows(len(r.Schema))
	defer func() { r.env.ReportRead(f.input.TakeProgress()) }()
	b.file = f
	for len(b.spans) < most && len(b.data) < column.BatchBytes {
		// Rows from a pipe do not wait for a whole batch.
		if f.input.IsStream && f.ahead == 0 && len(b.spans) > 0 {
			break
		}
		record, err := f.Next()
		if record.Whole == nil {
			r.closeFile()
			return err
		}
		if r.IsSkipped(record.Text) {
			r.skipped++
			if r.skipped == 1 {
				r.firstSkipped = fmt.Sprintf("%s line %d", f.input.Name, record.Line)
			}
			f.firstBlank = cmp.Or(f.firstBlank, record.Line)
			continue
		}
		if r.FooterRows > 0 {
			record = f.delay(record)
		}
		if r.BlankMayBeNull && f.firstBlank > 0 && record.Line > f.firstBlank {
			return notation.BlankAmongRows(r.Spelling, f.input.Name, f.firstBlank)
		}
		if record.Whole != nil {
			start := len(b.data)
			b.data = append(b.data, record.Whole...)
			b.spans = append(b.spans, span{start, start + len(record.Text), len(b.data), record.Line})
		}
	}
	return nil
}

func (r *reading) newProducer(lane operator.Lane) operator.Producer {
	var (
		block  Block
		batch  column.Batch
		before int64
	)
	parse, extras := r.NewParser(), r.Inputs.NewExtras()
	return operator.Producer{
		Take: func() (bool, error) {
			taken, err := r.take(&block)
			before, r.rows = r.rows, r.rows+int64(len(block.spans))
			return taken, err
		},
		Make: func() error {
			block.Texts = block.Texts[:0]
			for _, s := range block.spans {
				block.Texts = append(block.Texts, column.View(block.data[s.start:s.textEnd]))
			}
			columns, errs := parse(&block)
			batch.Rows, batch.Columns = len(block.spans), append(batch.Columns[:0], columns...)
			extras.Append(&batch, before, block.file.input.Name)
			errs = rowops.FirstOfEachRow(errs)
			for i := range errs {
				errs[i].Source = r.origin(&block, errs[i].Row)
			}
			return lane.PassValid(&batch, r.Schema, errs, lane.Emit)
		},
	}
}

func (s *Source) origin(b *Block, row int) *operator.SourceText {
	at := b.spans[row]
	text, raw := s.Show(string(b.data[at.start:at.end]))
	return &operator.SourceText{File: b.file.input.Name, Line: at.line, Text: text, Raw: raw, Format: b.file.frame()}
}
