package infer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/adhoc"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/compose"
	"github.com/riffle/riffle/internal/operator"
)

// Starter returns a mapping that reads the data with the types that its values
// show, and writes it to standard output, and some remarks on what was left open.
// It reads that many rows of a text file, or all for 0.
func Starter(ctx context.Context, d Data, options adhoc.Options, rows int) (compose.Object, []string, error) {
	if err := d.LearnKeys(ctx, options, rows); err != nil {
		return compose.Object{}, nil, err
	}
	survey, isText := NewSurvey(d.Properties, rows, math.MaxInt), d.Type == "csv" || d.keys != nil
	if d.keys != nil {
		survey.styles = survey.styles[:1] // JSON has one way to write a number.
	}
	var schema column.Schema
	job := adhoc.Job{Sources: []compose.Object{d.Source("data")}, Options: options}
	job.Add(operator.Target, "survey", 0, func(b *operator.Binder) operator.Binding {
		if schema = b.Inputs[0].Schema; isText {
			return survey.Bind(schema.Names())
		}
		return operator.Binding{Run: func(operator.Env) error { return adhoc.ErrEnough }}
	}, "data")
	remarks, err := job.Run(ctx)
	if err != nil {
		return compose.Object{}, remarks, err
	}
	name := plainName(d.Stem)
	s := starter{source: d.Source(name), remarks: remarks}
	if isText {
		s.addGuesses(survey, d.keys)
	} else {
		for _, f := range schema {
			s.fields = append(s.fields, compose.Node(f.Name, f.Type.String()))
		}
	}
	return compose.NewObject().Set("version", compose.Number(1)).Text("name", name).
		Objects("sources", s.source.Objects("fields", s.fields...)).
		Objects("transformations").
		Objects("targets", compose.Node(name+"_out", "csv").Text("input", name).Text("path", "-")), s.remarks, nil
}

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func plainName(stem string) string {
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(stem, "_"), "_"), "data")
}

type starter struct {
	source  compose.Object
	fields  []compose.Object
	remarks []string
}

func (s *starter) remark(format string, args ...any) {
	s.remarks = append(s.remarks, fmt.Sprintf(format, args...))
}

func (s *starter) addGuesses(survey *Survey, keys []jsonKey) {
	style := survey.Style()
	var markers []string
	var strung []*Column
	for i, c := range survey.Columns {
		g := c.Guess(style)
		switch {
		case keys != nil && keys[i].isQuoted && !g.Type.IsTime() && g.Formats == nil:
			g = Guess{Type: column.Of(column.String)}
		case g.Type.Kind == column.Double:
			s.remark("%s is a double, since it has numbers with an exponent; make it a string if they are codes", c.Name)
		case g.Type.Kind == column.Untyped:
			g.Type, g.Markers = column.Of(column.String), nil
			s.remark("%s is a string, since its numbers have more than %d digits", c.Name, column.MaxPrecision)
		case g.Formats != nil:
			s.remark(`%s is a string, since %s could have the day or the month first; make it a date with "format": %q or %q`, c.Name, column.Quote(g.Example), g.Formats[0], g.Formats[1])
		case g.IsOtherNumber:
			s.remark("%s is a string, since the file does not settle what the separators in %s mean; give --decimal-separator or --thousands-separator", c.Name, column.Quote(g.Example))
		case g.Misfit != "":
			s.remark("%s is a string, since it holds both %s and %s", c.Name, column.Quote(g.Example), column.Quote(g.Misfit))
		}
		if doubt := survey.PointDoubt(c); doubt != "" {
			s.remark("%s", doubt)
		}
		if g.Type.Kind == column.String {
			strung = append(strung, c)
		}
		field := compose.Node(c.Name, g.Type.String())
		if g.Format != "" {
			field.Text("format", g.Format)
		}
		s.fields, markers = append(s.fields, field), append(markers, g.Markers...)
	}
	if doubt := survey.HeaderDoubt(); keys == nil && doubt != "" {
		s.remark("%s", doubt)
	}
	if style.Point != standard.Point {
		s.source.Text("decimalSeparator", style.Point)
	}
	if style.Thousands != "" {
		s.source.Text("thousandsSeparator", style.Thousands)
	}
	if markers = slices.Compact(slices.Sorted(slices.Values(markers))); markers != nil {
		s.remark("%s is read as NULL, in every field; see nullValues", strings.Join(markers, " or "))
		for _, c := range strung {
			if i := slices.IndexFunc(c.markers, func(text string) bool { return slices.Contains(markers, text) }); i >= 0 {
				s.remark("so the text %s in the string field %s becomes NULL too; if it is a value there, remove it from nullValues", c.markers[i], c.Name)
			}
		}
		given := cmp.Or(s.source.Get("nullValues"), compose.List())
		s.source.Set("nullValues", compose.List(append(slices.Clone(given.Items), compose.Texts(markers...).Items...)...))
	}
}
