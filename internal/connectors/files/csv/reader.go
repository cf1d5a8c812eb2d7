package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A reading is one run of a source.
type reading struct {
	*source
	env       operator.Env
	batchRows int
	// blockSize follows the length of the rows, so that a block makes one batch.
	blockSize atomic.Int64

	// These are used in Take.
	ranges []operator.FileRange
	opened int // how many of them
	file   *textFile
	// totals lists the files whose last row is labelled as totals.
	totals []*textFile

	// These, and each file's line, are used in InOrder.
	rows       int64
	blankRows  int
	firstBlank string
}

func (s *source) run(env operator.Env) error {
	ranges, err := s.ranges()
	if err != nil {
		return err
	}
	r := &reading{source: s, env: env, batchRows: column.BatchRows(len(s.schema)), ranges: ranges}
	r.blockSize.Store(firstLook)
	err = env.Produce(func(lane operator.Lane) operator.Producer {
		p := newParser(r, lane)
		return operator.Producer{Take: p.take, Make: p.parse}
	})
	if r.file != nil {
		_ = r.file.Close() // It was only read.
	}
	if r.blankRows > 0 {
		env.Log().Warn(sessionlog.Fields{"count": r.blankRows},
			"skipped %d blank row(s), the first at %s; %s reads them as NULLs",
			r.blankRows, r.firstBlank, s.spell.Set("skipBlankRows", false))
	}
	for _, f := range r.totals {
		if err == nil && !s.statesFooter && !f.lastIsRejected.Load() {
			err = fmt.Errorf("the last row of %s looks like totals; set %s to leave it out, or %s if it is data",
				f.Name, s.spell.Set("skipFooterRows", 1), s.spell.Set("skipFooterRows", 0))
		}
	}
	return err
}

// ranges keeps to the files that were listed when the fields were learnt.
func (s *source) ranges() (ranges []operator.FileRange, err error) {
	if s.listed == nil || s.inputs.IsDivided() {
		return s.inputs.Ranges()
	}
	for _, path := range s.listed {
		ranges = append(ranges, operator.FileRange{Path: path})
	}
	return ranges, nil
}

func (r *reading) nextFile() (err error) {
	if r.file != nil {
		_ = r.file.Close()
	}
	next := r.ranges[r.opened]
	r.file = r.first
	if r.file == nil || r.opened != r.firstIndex || r.inputs.IsDivided() {
		r.file, err = r.open(r.env.Context(), next.Path, r.schema.Names())
	}
	if err == nil && next.IsPartial {
		err = r.file.narrow(next)
	}
	r.opened++
	if err == nil && len(r.Fields) == 0 && r.file.width > len(r.schema) {
		err = fmt.Errorf("%s has %d columns, and the first file has %d; declare the fields that are wanted",
			r.file.Name, r.file.width, len(r.schema))
	}
	return err
}

// A parser turns blocks into batches on one lane.
type parser struct {
	*reading
	lane    operator.Lane
	scanner scanner
	extras  *files.Extras

	from     *textFile
	block    []byte
	isLast   bool // of its file
	tooLong  bool
	isValid  bool // whether the whole block is in the encoding
	values   []*column.Vector
	verbatim []*column.Vector
	restyled column.Vector
	batch    column.Batch
}

func newParser(r *reading, lane operator.Lane) *parser {
	p := &parser{reading: r, lane: lane, extras: r.inputs.NewExtras(), values: column.NewVectors(r.schema.Types())}
	p.restyled.Type = column.Of(column.String)
	p.scanner = scanner{
		keepBlankRows: !r.SkipBlankRows, padRows: r.RaggedRows != "error", cutRows: r.RaggedRows == "fit",
		tracksQuotes: len(r.NullValues) > 0,
		texts:        column.NewVectors(slices.Repeat([]column.Type{column.Of(column.String)}, len(r.schema))),
		quoted:       make([][]bool, len(r.schema)),
	}
	return p
}

func (p *parser) take() (bool, error) {
	for {
		if f := p.file; f != nil && f.width > 0 {
			block, err := f.nextBlock(p.block, int(p.blockSize.Load()), p.env.LongestRow(), p.SkipFooterRows)
			p.env.ReportRead(f.TakeProgress())
			p.tooLong = errors.Is(err, errLongRow)
			if err != nil && !p.tooLong {
				return false, err
			}
			p.block, p.from = slices.Grow(block, markChunk), f
			p.isLast = f.atEnd && !f.endsEarly
			if len(block) > 0 {
				f.endsInTotals = isLabelledTotals(block[beforeLastLines(block, 1):])
				return true, nil
			}
			if f.endsInTotals && !f.endsEarly {
				p.totals = append(p.totals, f)
			}
		}
		if p.opened == len(p.ranges) {
			return false, nil
		}
		if err := p.nextFile(); err != nil {
			return false, err
		}
	}
}

func (p *parser) parse() error {
	if p.tooLong {
		return p.lane.InOrder(func() error {
			const cure = ", or raise memory and the smallest cacheSize, of which that is an eighth (at most 64MB)"
			return p.from.longRow(p.block, p.env.LongestRow(), cure)
		})
	}
	p.isValid = p.isInEncoding(column.View(p.block))
	s := &p.scanner
	s.start(&p.from.layout, p.block)
	for {
		start := s.at
		s.scan(p.batchRows)
		if start == 0 && s.rows > 0 {
			p.blockSize.Store(int64(min(s.at/s.rows*p.batchRows/8*7+1, column.BatchBytes)))
		}
		if s.isDone() && s.runaway == nil {
			return p.emit(start)
		}
		if err := p.lane.KeepTurn(func() error { return p.emit(start) }); err != nil {
			return err
		}
		if s.runaway != nil {
			return p.lane.InOrder(func() error { return p.from.fault(s.withCure(s.runaway)) })
		}
	}
}

func (p *parser) isInEncoding(text string) bool {
	return utf8.ValidString(text) && (!p.from.replaced || !strings.ContainsRune(text, utf8.RuneError))
}

// emit passes on the rows that were scanned from that offset of the block.
func (p *parser) emit(start int) error {
	s := &p.scanner
	p.batch.Rows, p.batch.Columns = s.rows, p.batch.Columns[:0]
	for field := range p.schema {
		p.batch.Columns = append(p.batch.Columns, p.convert(field))
	}
	lines := countLines(p.block[start:s.at])
	var firstLine, rowsBefore int64
	err := p.lane.InOrder(func() error {
		firstLine, rowsBefore = p.from.line, p.rows
		p.from.line, p.rows = firstLine+lines, rowsBefore+int64(s.rows)
		return p.countBlankRows(start, firstLine)
	})
	if err != nil {
		return err
	}
	p.extras.Append(&p.batch, rowsBefore, p.from.Name)
	if p.onOpen != nil {
		p.addVerbatim(start, firstLine, lines)
	}
	errs := rowops.FirstOfEachRow(s.errs)
	for i := range errs {
		e, at := &errs[i], int(s.starts[errs[i].Row])
		firstLine, start = firstLine+countLines(p.block[start:at]), at
		text := s.textOf(e.Row)
		e.Source = &operator.SourceText{
			File: p.from.Name, Line: firstLine, Text: text, Raw: notation.Ended(text), Format: p.from.frame(),
		}
		endsBlock := len(bytes.TrimLeft(p.block[at+len(text):], noValue)) == 0
		if endsBlock && (rowsBefore+int64(e.Row) > 0 || p.inputs.IsDivided()) {
			e.Err = p.adviseOnFooter(e.Err, text, p.isLast)
			if isLabelledTotals([]byte(text)) {
				p.from.lastIsRejected.Store(true)
			}
		}
	}
	return p.lane.PassValid(&p.batch, p.schema, errs, p.lane.Emit)
}

// countBlankRows notes those that were scanned from that offset and line, and refuses one that may be a NULL.
func (p *parser) countBlankRows(start int, line int64) error {
	s, f := &p.scanner, p.from
	rowFollows := f.firstBlank > 0 && s.rows > 0
	if f.firstBlank == 0 && s.blankRows > 0 {
		f.firstBlank = line + countLines(p.block[start:s.firstBlank])
		rowFollows = f.endsEarly || s.rows > 0 && int(s.starts[s.rows-1]) > s.firstBlank
	}
	// Under a title, the errors of the rows say more.
	if rowFollows && f.width == 1 && !p.statesBlanks && f.widerHeader == 0 {
		return notation.BlankAmongRows(p.spell, f.Name, f.firstBlank)
	}
	if p.blankRows == 0 && s.blankRows > 0 {
		p.firstBlank = fmt.Sprintf("%s line %d", f.Name, f.firstBlank)
	}
	p.blankRows += s.blankRows
	return nil
}

// convert gives one field its type, and adds what does not fit to the scanner's errors.
func (p *parser) convert(field int) *column.Vector {
	s, t, name := &p.scanner, p.schema[field].Type, p.schema[field].Name
	texts := s.texts[field]
	fail := func(row int, err error) { s.errs = append(s.errs, operator.RowError{Row: row, Field: name, Err: err}) }
	if !p.isValid || len(p.NullValues) > 0 {
		for row, text := range texts.Strings {
			if !p.isValid && !p.isInEncoding(text) {
				fail(row, notation.NotInEncoding(p.spell, text, p.encoding.Name))
				texts.SetNull(row)
			} else if slices.Contains(p.NullValues, p.from.withoutKeptBlanks(text)) &&
				(t.Kind != column.String || !s.quoted[field][row]) {
				texts.SetNull(row)
			}
		}
	}
	if t == texts.Type {
		return texts
	}
	if len(p.NullNumbers) > 0 && t.Kind != column.String {
		for row, text := range texts.Strings {
			if slices.Contains(p.NullNumbers, strings.TrimSpace(text)) {
				texts.SetNull(row)
			}
		}
	}
	values, written := p.values[field], texts
	if t.IsNumber() && !p.numbers.IsStandard() {
		texts = p.standardise(texts)
	}
	values.ParseAll(texts, p.rules[field], &s.arena, func(row int, err *column.ValueError) {
		// Where every value is quoted, "" is the only way to write a missing number or date.
		text := strings.TrimSpace(written.Strings[row])
		mayTrim := (p.Trim || p.TrimNumbers) && texts == written
		if t.Kind != column.String && (text == "" || mayTrim && values.Parse(row, text, p.rules[field], &s.arena) == nil) {
			return
		}
		err.Text = strings.Clone(written.Strings[row])
		fail(row, notation.Advise(err, name))
	})
	if p.Exact {
		notation.CheckExact(texts, values, fail)
	}
	return values
}

// standardise leaves empty, to fail as a number, a text that is not in the file's style.
func (p *parser) standardise(texts *column.Vector) *column.Vector {
	p.restyled.Resize(texts.Len())
	copy(p.restyled.Nulls, texts.Nulls)
	for row, text := range texts.Strings {
		standard, ok := p.numbers.Standardise(p.scanner.arena.Buffer(), strings.TrimSpace(text))
		p.restyled.Strings[row] = ""
		if ok {
			p.restyled.Strings[row] = p.scanner.arena.Keep(standard)
		}
	}
	return &p.restyled
}
