package resolve

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/mapping"
)

// maxParameters is the most parameters that a mapping may declare.
const maxParameters = 2_000

type parameterDeclaration struct {
	Name        property.Text `json:"name,required" short:"true" help:"The name by which $$Name refers to it."`
	Type        property.Text `json:"type" default:"string" help:"A field's type; or identifier, which SQL quotes as a name; or sql or expression, which are put in as code."`
	Default     property.Text `json:"default" help:"The value when nothing else gives one. It may use the parameters above it."`
	Env         string        `json:"env" help:"An environment variable that can give the value."`
	Secret      bool          `json:"secret" default:"false" help:"Show the value nowhere."`
	Variable    string        `json:"variable" enum:"max,min,count,last" help:"Makes it a variable, whose value is saved for the next run by this rule."`
	Description string        `json:"description" help:"A note for readers."`
}

// An offer is a value that something gives a parameter.
type offer struct {
	text, origin string
	at           mapping.Position
	// fromFile admits the vendor's ways of writing a date.
	fromFile bool
}

// offers holds one origin's values by parameter.
type offers map[*property.Parameter]offer

func (r *resolver) resolveParameters() {
	declared := r.declareParameters()
	layers := []offers{r.commandLineOffers()}
	errorsBefore := r.Errors()
	files := r.loadParameterFiles()
	isFileAtFault := r.Errors() > errorsBefore // Then a missing value is only a consequence.
	for _, file := range slices.Backward(files) {
		layers = append(layers, r.fileOffers(file))
	}
	layers = append(layers, r.taskOffers())
	unused, needless := r.overriddenAway(), map[*property.Parameter]bool{}
	for _, p := range r.Parameters.List {
		for _, layer := range layers {
			if o, offered := layer[p]; offered && p.Secret {
				r.Secrets = append(r.Secrets, o.text)
			}
		}
		d := declared[p]
		if o, offered := r.firstOffer(p, d, layers); offered {
			r.accept(p, o)
			continue
		}
		if unused[p] {
			needless[p] = true
			continue
		}
		report, cure := r.Errorf, "-p "+p.Name+"=VALUE, a parameter file, a task or a default"
		if r.Options.Validating {
			report = r.Warnf
		}
		if d.Env != "" {
			cure = "the environment variable " + d.Env + ", " + cure
		}
		if !d.Default.Given && !isFileAtFault {
			report(d.Name.At, "parameter %s has no value; give it one with %s", p.Name, cure)
		}
	}
	r.Parameters.List = slices.DeleteFunc(r.Parameters.List, func(p *property.Parameter) bool { return needless[p] })
}

// CheckGiven returns an error, of type mapping.Findings, if values given by name do not suit a mapping,
// or its task lacks what it requires. It opens nothing, so it does not depend on what an earlier run is about to write.
func CheckGiven(m *mapping.Mapping, options Options) error {
	r := newResolver(m, options)
	if r.readDocuments(m) {
		r.declareParameters()
		layer := r.commandLineOffers()
		for _, p := range r.Parameters.List {
			if o, offered := layer[p]; offered {
				r.accept(p, o)
			}
		}
		r.checkRequirements()
	}
	if findings := r.MaskedFindings(); findings.HasErrors() {
		return findings
	}
	return nil
}

func (r *resolver) declareParameters() map[*property.Parameter]parameterDeclaration {
	declared := map[*property.Parameter]parameterDeclaration{}
	for i, d := range r.document.Parameters {
		if i == maxParameters {
			r.Errorf(d.Name.At, "the mapping has %d parameters, and the limit is %d; read such values through a Lookup",
				len(r.document.Parameters), maxParameters)
			break
		}
		p := &property.Parameter{Name: strings.TrimPrefix(d.Name.Value, "$$"), Secret: d.Secret, Variable: d.Variable}
		t, err := column.ParseType(d.Type.Value)
		switch use := property.Use(strings.ToLower(d.Type.Value)); use {
		case property.AsIdentifier, property.AsSQL, property.AsExpression:
			p.Use, t, err = use, column.Of(column.String), nil
		default:
		}
		p.Value = expression.Zero(t)
		switch {
		case !d.Name.Known:
			continue
		case !property.IsParameterName(p.Name):
			r.Errorf(d.Name.At, "%q cannot be a parameter's name; "+
				"use letters, digits and underscores, and begin with a letter", p.Name)
		case r.Parameters.Find(p.Name) != nil:
			r.Errorf(d.Name.At, "parameter %s is declared twice; remove one", p.Name)
			continue
		case err != nil:
			r.Errorf(d.Type.At, "%v", err)
		case p.Variable != "" && (p.Secret || p.Use != property.AsValue):
			r.Errorf(d.Name.At, "a variable is saved as plain text and set from data, "+
				"so %s can be neither secret nor code; declare two parameters", p.Name)
		case p.Variable == expression.VariableCount && !t.IsWhole():
			r.Errorf(d.Name.At, `%s counts rows, so it needs "type": "integer" or "bigint"`, p.Name)
			p.Value = expression.Zero(column.Of(column.Bigint))
		}
		r.Parameters.List = append(r.Parameters.List, p)
		declared[p] = d
	}
	return declared
}

func (r *resolver) firstOffer(p *property.Parameter, d parameterDeclaration, layers []offers) (offer, bool) {
	// The saved value is asked for even when it is not used, since that takes the lock.
	var saved string
	var isSaved bool
	if p.Variable != "" && r.Resources.State != nil {
		var err error
		if saved, isSaved, err = r.Resources.State.Get(p.Name); err != nil {
			r.Failure = cmp.Or(r.Failure, err)
		}
	}
	for _, layer := range layers {
		if o, offered := layer[p]; offered {
			return o, true
		}
	}
	if text := r.Options.Host.Getenv(d.Env); text != "" {
		return offer{text: text, origin: "environment variable " + d.Env, at: d.Name.At}, true
	}
	if isSaved {
		return offer{text: saved, origin: "saved state", at: d.Name.At}, true
	}
	text, known := d.Default.Value, d.Default.Known
	if known && p.Use != property.AsExpression && p.Use != property.AsSQL {
		text, known = r.expandDefault(p, d.Default)
	}
	return offer{text: text, origin: "default", at: d.Default.At}, known
}

func (r *resolver) expandDefault(p *property.Parameter, text property.Text) (string, bool) {
	if p.Secret {
		return text.Value, true // A finding about its dollar signs would show part of it.
	}
	pieces, _ := r.Parameters.Split(text.Value, text.At, &property.Report{})
	for _, piece := range pieces {
		if used := piece.Parameter; used != nil && slices.Index(r.Parameters.List, used) >= slices.Index(r.Parameters.List, p) {
			r.Errorf(text.At, "the default of %s uses %s, and may use only the parameters above it; change their order",
				p.Name, used.Name)
		}
	}
	return r.Parameters.Expand(text.Value, text.At, r.Report)
}

// vendorDateFormats are how PowerCenter's parameter files write dates.
var vendorDateFormats = []string{
	"MM/DD/YYYY", "MM/DD/YYYY HH24:MI", "MM/DD/YYYY HH24:MI:SS", "MM/DD/YYYY HH24:MI:SS.NS", "MM/DD/RR", "MM/DD/RR HH24:MI:SS",
}

func (r *resolver) accept(p *property.Parameter, o offer) {
	if p.Secret {
		r.Secrets = append(r.Secrets, o.text)
	}
	text := column.NewVector(column.Of(column.String), 1)
	text.Strings[0] = o.text
	if !utf8.ValidString(o.text) {
		r.Errorf(o.at, "the value of parameter %s, from %s, is not UTF-8 text; convert it", p.Name, o.origin)
		return
	}
	var arena column.Arena
	err := p.Value.Convert(0, text, 0, column.Rules{}, &arena)
	for i := 0; err != nil && o.fromFile && p.Value.Type.IsTime() && i < len(vendorDateFormats); i++ {
		layout, _ := column.CompileLayout(vendorDateFormats[i], r.Options.Host.Now().Year())
		if p.Value.Convert(0, text, 0, column.Rules{Layout: layout}, &arena) == nil {
			err = nil
		}
	}
	switch {
	case err == nil:
		p.Known, p.Origin = p.Value.Type.Kind != column.Untyped, o.origin
	case p.Secret:
		r.Errorf(o.at, "the value of parameter %s, from %s, is not a valid %s", p.Name, o.origin, p.Value.Type)
	case err.Fault == column.Malformed:
		r.Errorf(o.at, "parameter %s, from %s: %v; write it as in %s", p.Name, o.origin, err, p.Value.Type.Example())
	default:
		r.Errorf(o.at, "parameter %s, from %s: %v", p.Name, o.origin, err)
	}
}

// offerTo adds an offer, or reports a name that is not declared.
func (r *resolver) offerTo(layer offers, name string, o offer, report func(mapping.Position, string, ...any)) {
	name = strings.TrimLeft(name, "$")
	p := r.Parameters.Find(name)
	if p == nil {
		giver := "" // The place shows every origin but the command line.
		if o.origin == "-p" {
			giver = ", which -p gives"
		}
		report(o.at, "the mapping declares no parameter %q%s; %s",
			name, giver, suggest.Advice(name, r.Parameters.Names(), "parameters"))
	} else if earlier, twice := layer[p]; twice && earlier.text != o.text {
		report(o.at, "parameter %s is given twice, with different values; remove one", p.Name)
	} else {
		layer[p] = o
	}
}

func (r *resolver) commandLineOffers() offers {
	layer := offers{}
	for _, name := range slices.Sorted(maps.Keys(r.Options.Parameters)) {
		r.offerTo(layer, name, offer{text: r.Options.Parameters[name], origin: "-p", at: r.Settings.Written.Position}, r.Errorf)
	}
	return layer
}

func (r *resolver) taskOffers() offers {
	layer := offers{}
	if !r.isObject(r.task.Parameters, `a task's "parameters"`) {
		return layer
	}
	for _, m := range r.task.Parameters.Members {
		switch m.Value.Kind {
		case mapping.Null:
		case mapping.List, mapping.Object:
			r.Errorf(m.Value.Position, `the value of %s must be a text, a number or a boolean; `+
				`write a list as one text, as in "a, b DESC"`, m.Name)
		default:
			r.offerTo(layer, m.Name, offer{text: m.Value.Text, origin: "task", at: m.Position}, r.Errorf)
		}
	}
	return layer
}
