package infer

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/tools/adhoc"
)

// A jsonKey is one key of the objects in a JSON Lines file.
type jsonKey struct {
	name string
	// isQuoted is set if some value is a string, and so no number, whatever it looks like.
	isQuoted bool
}

// LearnKeys gives a JSON Lines source, which must list its fields, a string field for each
// key in so many lines, or in all for 0. Any other Data is left as it is.
func (d *Data) LearnKeys(ctx context.Context, options run.Options, rows int) error {
	if d.Type != "jsonl" {
		return nil
	}
	// JSON has no bare control character, so each line is one value.
	lines := compose.Node("data", "csv").With(d.Properties).Text("delimiter", "\x01").Text("quote", "").
		Set("header", compose.Bool(false)).Set("fields", compose.Texts("line")).
		Set("skipFooterRows", compose.Number(0)).Set("skipBlankRows", compose.Bool(true))
	job := adhoc.Job{Sources: []compose.Object{lines}, Options: options}
	places := map[string]int{}
	job.Add(operator.Target, "profile", 0, func(*operator.Binder) operator.Binding {
		return operator.Binding{Run: adhoc.InOrder(func(b *column.Batch) error {
			for _, line := range b.Columns[0].Strings[:b.Rows] {
				d.addKeys(line, places)
				rows--
				if rows == 0 || len(d.keys) > column.MaxFields {
					return adhoc.ErrEnough
				}
			}
			return nil
		})}
	}, "data")
	if _, err := job.Run(ctx); err != nil {
		return err
	}
	if len(d.keys) == 0 {
		return fmt.Errorf("%s has no JSON object with a key, so its fields are not known; it needs one {…} to a line", d.Name)
	}
	return nil
}

// addKeys passes over a line that is no object, which the source will report.
func (d *Data) addKeys(line string, places map[string]int) {
	decoder := jsontext.NewDecoder(strings.NewReader(line), jsontext.AllowDuplicateNames(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		name := token.String()
		place, isKnown := places[strings.ToLower(name)]
		if !isKnown {
			place = len(d.keys)
			places[strings.ToLower(name)] = place
			d.keys = append(d.keys, jsonKey{name: name})
		}
		if decoder.PeekKind() == '"' {
			d.keys[place].isQuoted = true
		}
		if decoder.SkipValue() != nil {
			return
		}
	}
}
