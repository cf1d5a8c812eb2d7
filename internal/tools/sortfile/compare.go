package sortfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/csv"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/tools/infer"
)

// bindCompared returns the node that gives each key's comparable form, then the row's text.
func (s *sorting) bindCompared(b *operator.Binder) operator.Binding {
	in := b.Inputs[0].Schema
	var out column.Schema
	from := make([]int, len(s.keys))
	for i, k := range s.keys {
		out = append(out, column.Field{Name: keyField(i), Type: column.Of(column.String)})
		if k.kind == date {
			out[i].Type = column.Of(column.Datetime)
		}
		from[i] = in.Index(k.name)
	}
	var keyOf []*key
	if s.Distinct {
		out = append(out, column.Field{Name: spellingField, Type: column.Of(column.String)})
		keyOf = make([]*key, len(in.Visible()))
		for i, k := range slices.Backward(s.keys) {
			keyOf[k.Column] = &s.keys[i]
		}
	}
	out = append(out, column.Field{Name: "text", Type: column.Of(column.String)})
	run := func(env operator.Env) error {
		return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			c := &comparer{keys: s.keys, from: from, own: column.NewVectors(out.Types())}
			c.keyOf, c.splitter = keyOf, s.first.NewSplitter()
			return func(b *column.Batch) error {
				if err := c.convert(b); err != nil {
					return err
				}
				return lane.Emit(&c.out)
			}
		})
	}
	return operator.Binding{Outputs: []operator.Stream{{Schema: out, Bytes: b.Inputs[0].Bytes}}, Run: run}
}

func keyField(i int) string { return "key" + strconv.Itoa(i) }

// A comparer works on one lane.
type comparer struct {
	keys     []key
	from     []int
	own      []*column.Vector
	arena    column.Arena
	standard []byte
	out      column.Batch
	// keyOf gives each column its key, in a distinct sort.
	keyOf    []*key
	splitter *csv.Splitter
}

// convert reports the first row with a value that does not fit.
func (c *comparer) convert(b *column.Batch) (err error) {
	texts, lines, files := csv.VerbatimColumns(b)
	c.arena.Reset()
	c.out.Rows, c.out.Columns = b.Rows, c.out.Columns[:0]
	good := b.Rows
	for i := range c.keys {
		k, values := &c.keys[i], b.Columns[c.from[i]]
		if k.kind == text {
			c.out.Columns = append(c.out.Columns, values)
			continue
		}
		c.own[i].Resize(b.Rows)
		for row := 0; row < good; row++ {
			if !c.set(c.own[i], row, k, values) {
				good = row
				err = fmt.Errorf("%s line %d: %w", files.Strings[row], lines.Ints[row], k.misfit(values.Strings[row]))
			}
		}
		c.out.Columns = append(c.out.Columns, c.own[i])
	}
	if c.keyOf != nil {
		c.out.Columns = append(c.out.Columns, c.spellings(texts, b.Rows))
	}
	c.out.Columns = append(c.out.Columns, texts)
	return err
}

func (c *comparer) set(v *column.Vector, row int, k *key, values *column.Vector) (fits bool) {
	value := strings.TrimSpace(values.Strings[row])
	v.Nulls[row] = values.Nulls[row] || value == "" || slices.Contains(k.markers, value)
	if v.Nulls[row] {
		v.SetNull(row)
		return true
	}
	if k.kind == date {
		return v.Parse(row, value, column.Rules{Layout: k.layout}, nil) == nil
	}
	if !k.style.IsStandard() {
		c.standard, fits = k.style.Standardise(c.standard[:0], value)
		if !fits {
			return false
		}
		value = column.View(c.standard)
	}
	n, used := column.ScanNumber(value)
	ordered, fits := infer.AppendOrdered(c.arena.Buffer(), n)
	v.Strings[row] = c.arena.Keep(ordered)
	return fits && used == len(value)
}

func (k *key) misfit(value string) error {
	why := "as its first rows are"
	if k.isStated {
		why = "as the key says"
	}
	if k.kind == date && k.layout == nil {
		why += fmt.Sprintf("; state a date's format as in '%s::date(DD.MM.RR)'", k.name)
	}
	return fmt.Errorf("%s is %s, which is not %s %s; write %[1]s::string to compare it as text, "+
		"give --null-values %[2]s if it means no value, or --skip-footer-rows 1 for a last row of totals",
		k.name, column.Quote(value), k.kind, why)
}
