package engine

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// rejects counts a run's row errors, and keeps their rows. Each node has its own
// pair of files, so their order is the rows' order whatever else runs beside it:
// NODE.reasons.jsonl says what was wrong with each row, and the other holds the
// rows alone, to be mended and loaded again.
type rejects struct {
	folder string
	limit  int
	masker *secret.Masker

	mu    sync.Mutex
	count int
	files map[string]*rejectFile
}

type rejectFile struct {
	file   *os.File
	buffer *bufio.Writer
	format operator.RejectFormat
}

// A rejection is one line of NODE.reasons.jsonl.
type rejection struct {
	Node   string             `json:"node"`
	Field  string             `json:"field,omitempty"`
	Reason string             `json:"reason"`
	File   string             `json:"file,omitempty"`
	Line   int64              `json:"line,omitempty"`
	Text   string             `json:"text,omitempty"`
	Row    map[string]*string `json:"row,omitempty"`
}

// add rejects a row, and returns an error if the run must stop at it.
func (r *rejects) add(n *node, b *column.Batch, shown column.Schema, e operator.RowError) error {
	record := rejection{Node: n.Name, Field: e.Field, Reason: r.masker.Text(e.Err.Error())}
	fields := sessionlog.Fields{"field": record.Field, "reason": record.Reason}
	var place []string
	var row, values string
	format := operator.RejectFormat{Extension: ".csv"}
	if source := e.Source; source != nil {
		format = *source.Format
		row = r.masker.Row(source.Raw)
		record.File, record.Line = r.masker.Text(source.File), source.Line
		record.Text = strings.TrimRight(r.masker.Text(source.Text), "\r\n")
		fields["file"], fields["line"] = record.File, record.Line
		place = append(place, fmt.Sprintf("%s line %d", source.File, source.Line))
	} else {
		record.Row = maskedValues(b, shown, e.Row, n.log.Redact)
		format.Before, row = asCSV(shown, maskedValues(b, shown, e.Row, r.masker.Row))
		fields["excerpt"] = n.describeRow(b, shown, e.Row)
		values = fmt.Sprint("; the row is ", fields["excerpt"])
	}
	if e.Field != "" {
		place = append(place, "field "+e.Field)
	}
	cause := e.Err
	if place != nil {
		cause = fmt.Errorf("%s: %w", strings.Join(place, ", "), cause)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	n.log.Log(sessionlog.RowRejected, fields, "%v%s", cause, values)
	if err := r.write(n.fileName(), record, format, row); err != nil {
		return fmt.Errorf("%w%s; and %w", cause, values, r.explain(err))
	}
	if e.IsMeant {
		return nil
	}
	r.count++
	switch _, aborted := errors.AsType[*expression.AbortError](e.Err); {
	case aborted || r.limit == 1:
		return fmt.Errorf("%w%s", cause, values)
	case r.count == r.limit:
		return fmt.Errorf("%w%s; that makes %d row errors, which is stopOnErrors", cause, values, r.count)
	case r.limit > 0 && r.count > r.limit:
		return operator.ErrStopped
	}
	return nil
}

// maskedValues returns a row's fields as text, with nil for NULL and secrets masked.
func maskedValues(b *column.Batch, schema column.Schema, row int, mask func(string) string) map[string]*string {
	values := make(map[string]*string, len(schema))
	for _, i := range schema.Visible() {
		values[schema[i].Name] = nil
		if !b.Columns[i].Nulls[row] {
			values[schema[i].Name] = new(mask(b.Columns[i].Text(row)))
		}
	}
	return values
}

// describeRow masks secrets first, since a text that is cut short would hide them from the mask.
func (n *node) describeRow(b *column.Batch, schema column.Schema, row int) string {
	const mostShown = 12
	var values []string
	for _, i := range schema.Visible() {
		if len(values) == mostShown {
			values = append(values, "…")
			break
		}
		v := b.Columns[i]
		value := v.Describe(row)
		if v.Type.Kind == column.String && !v.Nulls[row] {
			value = column.Quote(n.log.Redact(v.Strings[row]))
		}
		values = append(values, schema[i].Name+"="+value)
	}
	return strings.Join(values, ", ")
}

// asCSV writes a row so that a csv source with no options reads it back.
func asCSV(schema column.Schema, values map[string]*string) (header, row string) {
	quoted := func(text string) string {
		if text == "" || strings.ContainsAny(text, ",;|\t\"\r\n") || strings.TrimSpace(text) != text {
			return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		return text
	}
	names := schema.Names()
	cells := make([]string, len(names))
	for i, name := range names {
		names[i] = quoted(name)
		if values[name] != nil {
			cells[i] = quoted(*values[name])
		}
	}
	return strings.Join(names, ",") + "\n", strings.Join(cells, ",") + "\n"
}

// fileName tells apart the reject files of a node's partitions.
func (n *node) fileName() string {
	if len(n.Parts) > 1 {
		return fmt.Sprintf("%s.%d", wholefile.SafeName(n.Name), n.Index)
	}
	return wholefile.SafeName(n.Name)
}

func (r *rejects) write(name string, record rejection, format operator.RejectFormat, row string) error {
	if r.folder == "" {
		return nil
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return err
	}
	err := r.append(name, operator.RejectFormat{Extension: ".reasons.jsonl"}, line.String())
	return errors.Join(err, r.append(name, format, row))
}

func (r *rejects) append(name string, format operator.RejectFormat, text string) error {
	name += format.Extension
	if r.files[name] == nil {
		file, err := sessionlog.CreateReject(r.folder, name)
		if err != nil {
			return err
		}
		if r.files == nil {
			r.files = map[string]*rejectFile{}
		}
		r.files[name] = &rejectFile{file, bufio.NewWriter(file), format}
		text = format.Before + text
	}
	_, err := r.files[name].buffer.WriteString(text)
	return err
}

// close puts the rejects safely on disk, before any target is committed without them.
func (r *rejects) close() error {
	for _, f := range r.files {
		_, _ = f.buffer.WriteString(f.format.After) // The buffer keeps its error.
		if err := errors.Join(f.buffer.Flush(), f.file.Sync(), f.file.Close()); err != nil {
			return r.explain(err)
		}
	}
	return nil
}

func (r *rejects) explain(err error) error {
	return fmt.Errorf("the rejected rows cannot be kept in %s: %w; free some space, or set RIFFLE_HOME",
		r.folder, wholefile.Cause(err))
}

// RejectMargins gives the bytes that stand before and after the rows of a reject file.
type RejectMargins struct{ Before, After int }

// RowErrors returns, once Execute has, how many count towards stopOnErrors, and
// the margins of each reject file.
func (r *Run) RowErrors() (count int, margins map[string]RejectMargins) {
	margins = map[string]RejectMargins{}
	for name, f := range r.rejects.files {
		margins[name] = RejectMargins{len(f.format.Before), len(f.format.After)}
	}
	return r.rejects.count, margins
}
