package infer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/connectors/files/csv"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/tools/adhoc"
)

// Starter returns a mapping that reads the data with the types that its values
// show, and writes it to standard output, and some remarks on what was left open.
// The mapping changes no value, whatever the data comes to hold.
// It reads that many rows of a text file, or all for 0.
func Starter(ctx context.Context, d Data, options run.Options, rows int) (compose.Object, []string, error) {
	if err := d.LearnKeys(ctx, options, rows); err != nil {
		return compose.Object{}, nil, err
	}
	profile := NewProfile(d.Properties, rows, math.MaxInt)
	isText := d.Type == "csv" || d.keys != nil
	if d.keys != nil {
		profile.styles = profile.styles[:1] // JSON has one way to write a number.
	}
	var schema column.Schema
	job := adhoc.Job{Sources: []compose.Object{d.Source("data")}, Options: options}
	hasPaddedHeader := false
	if d.Type == "csv" {
		job.Sources[0].Text("type", csv.VerbatimType)
		job.Types = append(job.Types, csv.Verbatim(func(o csv.Opening) error {
			hasPaddedHeader = isPadded(o.NewSplitter().Split(o.Header))
			return nil
		}))
	}
	job.Add(operator.Target, "profile", 0, func(b *operator.Binder) operator.Binding {
		schema = column.Pick(b.Inputs[0].Schema, b.Inputs[0].Schema.Visible())
		if isText {
			return profile.Bind(schema.Names())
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
		s.source.Set("exact", compose.Bool(true))
		s.addGuesses(profile, d.keys)
	} else {
		s.addStoredFields(schema)
	}
	if hasPaddedHeader {
		s.source.Set("trim", compose.Bool(true))
		s.remark("blanks around values are removed, since the header has them too; see trim")
	}
	s.hidePasswords(d.connection)
	root := compose.NewObject().Set("version", compose.Number(1)).Text("name", name)
	if s.parameters != nil {
		root.Objects("parameters", s.parameters...)
	}
	return root.Objects("sources", s.source.Objects("fields", s.fields...)).
		Objects("transformations").
		Objects("targets", compose.Node(name+"_out", "csv").Text("input", name).Text("path", "-")), s.remarks, nil
}

// isPadded reports a header that has a blank beside every delimiter.
func isPadded(names []string) bool {
	for i := 1; i < len(names); i++ {
		if !strings.HasSuffix(names[i-1], " ") && !strings.HasPrefix(names[i], " ") {
			return false
		}
	}
	return len(names) > 1
}

// addStoredFields declares no types, so that each run takes those that the table or file has by then.
func (s *starter) addStoredFields(schema column.Schema) {
	for _, f := range schema {
		s.fields = append(s.fields, compose.NewObject().Text("name", f.Name).Text("description", f.Type.String()))
	}
}

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func plainName(stem string) string {
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(stem, "_"), "_"), "data")
}

type starter struct {
	source             compose.Object
	fields, parameters []compose.Object
	remarks            []string
}

func (s *starter) remark(format string, args ...any) {
	s.remarks = append(s.remarks, fmt.Sprintf(format, args...))
}

func (s *starter) addGuesses(profile *Profile, keys []jsonKey) {
	style := profile.Style()
	var markers []string
	for i, c := range profile.Columns {
		g := c.Guess(style)
		switch {
		case keys != nil && keys[i].isQuoted && (g.Markers != nil || !g.Type.IsTime() && g.Formats == nil):
			g = Guess{Type: column.Of(column.String)}
		case g.Type.Kind == column.Double && c.pointed == "" && style.Point == standard.Point:
			g = Guess{Type: column.Of(column.String)}
			s.remark("%s is a string, since digits around an E may be a code; else make it a double", c.Name)
		case g.Type.Kind == column.Double:
			s.remark("%s is a double, since it has numbers with an exponent; make it a string if they are codes", c.Name)
		case g.Type.Kind == column.Untyped:
			g.Type, g.Markers = column.Of(column.String), nil
			s.remark("%s is a string, since no type of number holds all its digits", c.Name)
		case g.Formats != nil:
			s.remark(`%s is a string, since %s could have the day or the month first; `+
				`make it a date with "format": %q or %q`, c.Name, column.Quote(g.Example), g.Formats[0], g.Formats[1])
		case g.IsOtherNumber:
			s.remark("%s is a string, since the file does not settle what the separators in %s mean; "+
				"give --decimal-separator or --thousands-separator", c.Name, column.Quote(g.Example))
		case g.Misfit != "":
			s.remark("%s is a string, since it holds both %s and %s", c.Name, column.Quote(g.Example), column.Quote(g.Misfit))
		}
		if doubt := profile.PointDoubt(c); doubt != "" {
			s.remark("%s", doubt)
		}
		field := compose.Node(c.Name, g.Type.String())
		if g.Format != "" {
			field.Text("format", g.Format)
		}
		s.fields = append(s.fields, field)
		markers = append(markers, g.Markers...)
	}
	if doubt := profile.HeaderDoubt(); keys == nil && doubt != "" {
		s.remark("%s", doubt)
	}
	if style.Point != standard.Point {
		s.source.Text("decimalSeparator", style.Point)
	}
	if style.Thousands != "" {
		s.source.Text("thousandsSeparator", style.Thousands)
	}
	markers = slices.Compact(slices.Sorted(slices.Values(markers)))
	if markers != nil {
		s.remark("%s is read as NULL in every field that is not a string; see nullNumbers",
			strings.Join(markers, " or "))
		s.source.Set("nullNumbers", compose.Texts(markers...))
	}
}
