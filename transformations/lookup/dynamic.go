package lookup

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/match"
)

type dynamic struct {
	Fields    []dynamicField `json:"fields" help:"The fields that a row stores, beside its keys: a name that both sides have, or {lookup, input, compare}."`
	OnMatch   string         `json:"onMatch" enum:"keep,update" default:"keep" help:"update stores all the fields when a compared one differs."`
	OldPrefix property.Text  `json:"oldPrefix" help:"Adds each returned or stored field once more, under this prefix, as it was before the row."`
}

type dynamicField struct {
	Both    property.Text `short:"true"`
	Lookup  property.Text `json:"lookup,required" help:"A field of the rows that are looked into."`
	Input   property.Text `json:"input,required" help:"The field of the input that gives its value."`
	Compare bool          `json:"compare" default:"true" help:"Whether a difference in this field alone makes an update."`
}

// A dynamicLookup is a lookup that its rows change.
type dynamicLookup struct {
	*lookup
	// sources gives, for each stored column of the table, the input column that fills it.
	sources map[int]int
	match   match.Dynamic
}

func (l *lookup) bindDynamic(b *operator.Binder) operator.Binding {
	d := &dynamicLookup{lookup: l, sources: map[int]int{}}
	d.match = match.Dynamic{Spec: &l.spec, Updates: l.Dynamic.OnMatch == "update"}
	d.check(b)
	returned := l.spec.Columns
	d.bindFields(b)
	l.spec.Columns = nil
	l.spec.FoldCase = !l.CaseSensitive
	for _, c := range returned {
		if c >= 0 && !slices.Contains(l.spec.Changing, c) && !slices.Contains(l.spec.Columns, c) {
			l.spec.Columns = append(l.spec.Columns, c)
		}
	}
	columns := slices.Concat(l.spec.Changing, l.spec.Columns)
	for _, c := range columns {
		from, isFed := d.sources[c]
		if !isFed {
			from = -1
		}
		stored := operator.TargetColumn{Field: l.spec.Build.Schema[c], From: from, Rules: bind.Rules(b)}
		d.match.Stored = append(d.match.Stored, stored)
	}
	d.bindOutput(b, returned, columns)
	in := l.spec.Probe.Stream
	return operator.Binding{
		Outputs: []operator.Stream{in.Keeping(l.schema, column.Range(len(in.Schema)))}, Run: d.run, Absorbs: []int{table},
		Division: operator.Division{Keys: map[int][]column.Key{input: l.spec.Probe.Keys}, Grouping: operator.KeysTogether},
	}
}

func (d *dynamicLookup) check(b *operator.Binder) {
	if len(d.spec.Comparisons) > 0 {
		b.Errorf(b.At("on"), "every condition of a dynamic lookup must be =; use a second lookup for the others")
	}
	if d.spec.Policy != match.Any && d.spec.Policy != match.Single {
		b.Errorf(b.At("multipleMatch"), "a dynamic lookup holds one row for each key, so multipleMatch is any or error; "+
			"choose the row with a sorter's duplicates first")
	}
	if d.hasDefaults() {
		b.Errorf(b.At("return"), "a dynamic lookup inserts the row that it does not find, so a default is never used; "+
			"store the value through dynamic.fields")
	}
}

func (d *dynamicLookup) bindFields(b *operator.Binder) {
	built, in := d.spec.Build, d.spec.Probe
	for i, key := range built.Keys {
		d.sources[key.Column] = in.Keys[i].Column
	}
	for _, f := range d.Dynamic.Fields {
		if f.Both.Given {
			f.Lookup, f.Input = f.Both, f.Both
		}
		c, from := bind.Column(b, built.Stream, f.Lookup), bind.Column(b, in.Stream, f.Input)
		switch {
		case c < 0 || from < 0:
		case slices.Contains(d.spec.Changing, c):
			b.Errorf(f.Lookup.At, "%s is stored twice; remove one", f.Lookup.Value)
		case !column.Convertible(in.Schema[from].Type, built.Schema[c].Type):
			b.Errorf(f.Input.At, "%s is %s, which cannot be stored in %s, which is %s; convert it in an expression first",
				f.Input.Value, in.Schema[from].Type, f.Lookup.Value, built.Schema[c].Type)
		default:
			d.sources[c] = from
			d.spec.Changing = append(d.spec.Changing, c)
			if f.Compare {
				d.spec.Compared = append(d.spec.Compared, c)
			}
		}
	}
}

// bindOutput adds the fields that only a dynamic lookup has, and says where all come from.
func (d *dynamicLookup) bindOutput(b *operator.Binder, returned, columns []int) {
	inputs := len(d.spec.Probe.Schema)
	now, before := inputs+len(columns), inputs+2*len(columns)
	output := column.Range(inputs)
	for i, c := range returned {
		output = append(output, now+slices.Index(columns, c))
		if from, isFed := d.sources[c]; isFed && inputs+i < len(d.schema) {
			f := &d.schema[inputs+i]
			f.Origin = bind.Merged(b, f.Name, *f, d.spec.Probe.Schema[from])
		}
	}
	if prefix := d.Dynamic.OldPrefix; prefix.Given {
		fields := slices.Clone(d.schema[inputs:])
		for _, c := range d.spec.Changing {
			if !slices.Contains(returned, c) {
				fields = append(fields, d.spec.Build.Schema[c])
				returned = append(slices.Clip(returned), c)
			}
		}
		for i, f := range fields {
			d.schema = bind.CopyField(b, d.schema, bind.Named(prefix.Value+f.Name, prefix.At), f)
			output = append(output, before+slices.Index(columns, returned[i]))
		}
	}
	d.schema = bind.AddField(b, d.schema, bind.Named("NewLookupRow", b.At("dynamic")), column.Of(column.Integer))
	d.match.Output = append(output, before+len(columns))
}

func (d *dynamicLookup) run(env operator.Env) error {
	stats, err := d.match.Run(env)
	if err == nil {
		d.logSummary(env, stats)
	}
	return err
}
