package database

import (
	"database/sql/driver"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A reader takes the rows of a query for one lane at a time.
type reader struct {
	schema     column.Schema
	rules      []column.Rules
	nullValues []string
	rows       dialect.Rows
	// inUse is held while rows are taken, since other sources may share the connection.
	inUse *sync.Mutex
	// places gives the query's column for each field.
	places     []int
	longestRow int
	textOnly   []textOnly
	unenforced []int

	row   []driver.Value
	count int64
	// ended is set at the last row or at a failure, which is held back until the
	// rows before it have gone on.
	ended   bool
	failure error
}

func newReader(s *source, found dialect.Rows, inUse *sync.Mutex, places []int, longestRow int) *reader {
	return &reader{
		schema: s.schema, rules: s.rules, nullValues: s.nullValues, textOnly: textOnlyFields(s.schema),
		rows: found, inUse: inUse, places: places, longestRow: longestRow, unenforced: s.unenforced,
		row: make([]driver.Value, len(found.Columns())),
	}
}

func (r *reader) producer(lane operator.Lane) operator.Producer {
	d := &decoder{reader: r, lane: lane, batch: column.NewBatch(r.schema.Types())}
	return operator.Producer{
		Take: func() (bool, error) {
			d.values = r.take(d.values[:0])
			if len(d.values) > 0 {
				return true, nil
			}
			return false, r.failure
		},
		Make: d.emit,
	}
}

// take appends a batch of rows, each with a value for each field.
func (r *reader) take(values []driver.Value) []driver.Value {
	r.inUse.Lock()
	defer r.inUse.Unlock()
	most := column.BatchRows(len(r.places)) * len(r.places)
	for size := 0; !r.ended && size < column.BatchBytes && len(values) < most; {
		var more bool
		more, r.failure = r.rows.Next(r.row)
		r.ended = !more
		if r.ended {
			break
		}
		r.failure = r.checkTextOnly(r.row)
		if r.failure != nil {
			r.ended = true
			break
		}
		r.count++
		rowSize := 0
		for _, place := range r.places {
			rowSize += dialect.SizeOf(r.row[place])
		}
		if rowSize > r.longestRow {
			r.ended = true
			r.failure = fmt.Errorf("row %d has %d bytes, and the limit is %d: an eighth of the smallest cache or of memory, "+
				"up to 64MB; raise those, or leave the long column out", r.count, rowSize, r.longestRow)
			break
		}
		for _, place := range r.places {
			values = append(values, r.row[place])
		}
		size += rowSize
	}
	return values
}

// A decoder gives one lane's values their fields' types.
type decoder struct {
	*reader
	lane   operator.Lane
	values []driver.Value
	batch  *column.Batch
	errs   []operator.RowError
}

func (d *decoder) emit() error {
	width := len(d.schema)
	d.batch.Resize(len(d.values) / width)
	d.errs = d.errs[:0]
	for i, v := range d.batch.Columns {
		checksScale := slices.Contains(d.unenforced, i)
		for row := range d.batch.Rows {
			value := d.values[row*width+i]
			if len(d.nullValues) > 0 && d.meansNull(value, v.Type) {
				value = nil
			}
			err := decode(v, row, value, d.rules[i])
			if err == nil && checksScale {
				err = checkScale(value, v.Type)
			}
			if err != nil {
				v.SetNull(row)
				d.errs = append(d.errs, operator.RowError{Row: row, Field: d.schema[i].Name, Err: err})
			}
		}
	}
	if len(d.errs) == 0 {
		return d.lane.Emit(d.batch)
	}
	return d.reject(rowops.FirstOfEachRow(d.errs))
}

// checkScale refuses a value that reading has rounded. A double's digits beyond those that it is sure of do not count.
func checkScale(value driver.Value, t column.Type) error {
	text := strings.TrimSpace(dialect.AsText(value))
	if f, isDouble := value.(float64); isDouble {
		text = strconv.FormatFloat(f, 'g', column.FloatDigits, 64)
	}
	n, _ := column.ScanNumber(text)
	if _, isExact, _ := n.Scaled(t.Scale); isExact {
		return nil
	}
	return fmt.Errorf(`%s has more decimals than its column's %s; declare the field's type in "fields", `+
		`with more decimals to keep them, or with these to round`, text, t)
}

// meansNull reports whether nullValues lists a value. A day that is listed stands for its midnight too.
func (r *reader) meansNull(value driver.Value, t column.Type) bool {
	if t.Kind == column.Binary {
		return false
	}
	text := dialect.AsText(value)
	if bytes, isBlob := value.([]byte); isBlob {
		text = column.View(bytes)
	}
	if slices.Contains(r.nullValues, text) {
		return true
	}
	if t.Kind == column.String {
		return false
	}
	text = strings.TrimSpace(text)
	if day, clock, _ := strings.Cut(text, " "); t.IsTime() && strings.Trim(clock, "0:.") == "" {
		text = day
	}
	return slices.Contains(r.nullValues, text)
}

// reject reports rows with their values as they are stored, so that they can be mended.
func (d *decoder) reject(errs []operator.RowError) error {
	width := len(d.schema)
	shown := slices.Clone(d.schema)
	both := &column.Batch{Rows: d.batch.Rows}
	for i := range shown {
		shown[i].Type = column.Of(column.String)
		stored := column.NewVector(shown[i].Type, both.Rows)
		for _, e := range errs {
			value := d.values[e.Row*width+i]
			stored.Nulls[e.Row] = value == nil
			stored.Strings[e.Row] = strings.ToValidUTF8(dialect.AsText(value), "\uFFFD")
		}
		both.Columns = append(both.Columns, stored)
	}
	both.Columns = append(both.Columns, d.batch.Columns...)
	return d.lane.PassValid(both, shown, errs, func(b *column.Batch) error {
		return d.lane.Emit(&column.Batch{Rows: b.Rows, Columns: b.Columns[width:]})
	})
}

// decode sets one row of v to a stored value, or says why that does not fit.
func decode(v *column.Vector, row int, value driver.Value, rules column.Rules) error {
	t := v.Type
	v.Nulls[row] = false
	switch stored := value.(type) {
	case nil:
		v.SetNull(row)
		return nil
	case string:
		return decodeText(v, row, stored, rules)
	case []byte:
		return decodeText(v, row, column.View(stored), rules)
	case dialect.Ambiguous:
		if t.Kind == column.String && stored.HasOffset {
			return decodeText(v, row, stored.Text, rules)
		}
		return stored.Err
	case bool:
		if t.IsNumber() {
			value = int64(0)
			if stored {
				value = int64(1)
			}
		}
	case int64:
		if t.Kind == column.Bigint || t.Kind == column.Integer && stored == int64(int32(stored)) {
			v.Ints[row] = stored
			return nil
		}
	case float64:
		if t.Kind == column.Double && !math.IsInf(stored, 0) {
			v.Floats[row] = stored
			return nil
		}
		if t.Kind == column.Decimal && !math.IsInf(stored, 0) {
			if digits, fits := column.FromFloat(stored, -1, t.Scale); fits && t.Holds(digits) {
				v.SetExact(row, digits)
				return nil
			}
		}
	default:
		return fmt.Errorf("the driver gave a %T in place of the stored value; "+
			"this is a fault in Riffle, so please report it", value)
	}
	text := dialect.AsText(value)
	switch {
	case t.Kind == column.Binary:
		return fmt.Errorf("%s is a number, not binary; declare the field as a number or a string", text)
	case t.IsTime() && rules.Layout == nil:
		return fmt.Errorf("%s is a number, not a %s; give the field a format such as \"YYYYMMDD\", "+
			"or convert it in a query, as with SQLite's datetime(x, 'unixepoch')", text, t)
	default:
		return decodeText(v, row, text, rules)
	}
}

var zoneOffset = regexp.MustCompile(`:\d\d(\.\d+)?\s*(Z|UTC|[+-]\d\d(:?\d\d)?)( [A-Z]+)?$`)

func decodeText(v *column.Vector, row int, text string, rules column.Rules) error {
	switch {
	case v.Type.Kind == column.Binary:
		v.Strings[row] = text
		return nil
	case !utf8.ValidString(text):
		return fmt.Errorf("%s is not text in UTF-8; declare the field as binary", column.Quote(text))
	case v.Type.Kind != column.String:
		text = strings.TrimSpace(text)
	}
	err := v.Parse(row, text, rules, nil)
	if err == nil {
		return nil
	}
	asNull := fmt.Sprintf(`if it means no value, set "nullValues": [%s]`, column.Quote(text))
	switch {
	case v.Type.IsTime() && strings.HasPrefix(text, "0000-00-00"):
		return fmt.Errorf("%w; %s", err, asNull)
	case err.Fault != column.Malformed:
		return err
	case text == "":
		return fmt.Errorf("%w; %s", err, asNull)
	case v.Type.IsTime() && zoneOffset.MatchString(text):
		return fmt.Errorf("%s has a time zone, which a %s cannot hold; declare the field as string, "+
			"or convert it to UTC in a query, as with SQLite's datetime(x, 'subsec')", column.Quote(text), v.Type)
	case v.Type.IsTime():
		return fmt.Errorf("%w; give the field the format that it is written in, or declare it as string; %s", err, asNull)
	default:
		return fmt.Errorf("%w; mend the value, or declare the field as string; %s", err, asNull)
	}
}
