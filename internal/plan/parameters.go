package plan

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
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

func (b *builder) resolveParameters() {
	declared := b.declareParameters()
	layers := []offers{b.commandLineOffers()}
	isFileAtFault := false // Then a missing value is only a consequence.
	if s := b.options.stager; s != nil {
		b.Secrets = slices.Clone(s.Secrets)
	} else {
		before := b.Errors()
		files := b.loadParameterFiles()
		isFileAtFault = b.Errors() > before
		for _, file := range slices.Backward(files) {
			layers = append(layers, b.fileOffers(file))
		}
		layers = append(layers, b.taskOffers())
	}
	unused, needless := b.overriddenAway(), map[*property.Parameter]bool{}
	defer func() {
		b.Parameters.List = slices.DeleteFunc(b.Parameters.List, func(p *property.Parameter) bool { return needless[p] })
	}()
	for _, p := range b.Parameters.List {
		for _, layer := range layers {
			if o, offered := layer[p]; offered && p.Secret {
				b.Secrets = append(b.Secrets, o.text)
			}
		}
		d := declared[p]
		if o, offered := b.firstOffer(p, d, layers); offered {
			b.accept(p, o)
			continue
		}
		if needless[p] = unused[p]; needless[p] {
			continue
		}
		report, cure := b.Errorf, "-p "+p.Name+"=VALUE, a parameter file, a task or a default"
		if b.Validating {
			report = b.Warnf
		}
		if d.Env != "" {
			cure = "the environment variable " + d.Env + ", " + cure
		}
		if !d.Default.Given && !isFileAtFault {
			report(d.Name.At, "parameter %s has no value; give it one with %s", p.Name, cure)
		}
	}
}

// CheckGiven returns an error, of type mapping.Findings, if values given by name
// do not suit a mapping, or its task lacks what it requires. It opens nothing, so its answer does not depend on
// what an earlier run is about to write.
func CheckGiven(m *mapping.Mapping, values map[string]string, parameterFiles []string) error {
	session := &operator.Session{Report: &property.Report{}, Parameters: &property.Parameters{}}
	b := &builder{Plan: &Plan{Session: session}, options: Options{Parameters: values, ParameterFiles: parameterFiles}, decoder: &property.Decoder{Report: session.Report}}
	if b.readDocuments(m) {
		b.declareParameters()
		layer := b.commandLineOffers()
		for _, p := range b.Parameters.List {
			if o, offered := layer[p]; offered {
				b.accept(p, o)
			}
		}
		b.checkRequirements()
	}
	if findings := b.MaskedFindings(); findings.HasErrors() {
		return findings
	}
	return nil
}

func (b *builder) declareParameters() map[*property.Parameter]parameterDeclaration {
	declared := map[*property.Parameter]parameterDeclaration{}
	for i, d := range b.document.Parameters {
		if i == maxParameters {
			b.Errorf(d.Name.At, "the mapping has %d parameters, and the limit is %d; read such values through a Lookup", len(b.document.Parameters), maxParameters)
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
			b.Errorf(d.Name.At, "%q cannot be a parameter's name; use letters, digits and underscores, and begin with a letter", p.Name)
		case b.Parameters.Find(p.Name) != nil:
			b.Errorf(d.Name.At, "parameter %s is declared twice; remove one", p.Name)
			continue
		case err != nil:
			b.Errorf(d.Type.At, "%v", err)
		case p.Variable != "" && (p.Secret || p.Use != property.AsValue):
			b.Errorf(d.Name.At, "a variable is saved as plain text and set from data, so %s can be neither secret nor code; declare two parameters", p.Name)
		case p.Variable == expression.VariableCount && !t.IsWhole():
			b.Errorf(d.Name.At, `%s counts rows, so it needs "type": "integer" or "bigint"`, p.Name)
			p.Value = expression.Zero(column.Of(column.Bigint))
		}
		b.Parameters.List, declared[p] = append(b.Parameters.List, p), d
	}
	return declared
}

func (b *builder) firstOffer(p *property.Parameter, d parameterDeclaration, layers []offers) (offer, bool) {
	// The saved value is asked for even when it is not used, since that takes the lock.
	var saved string
	var isSaved bool
	if p.Variable != "" && b.options.stager == nil {
		var err error
		if saved, isSaved, err = b.State.Get(p.Name); err != nil {
			b.Failure = cmp.Or(b.Failure, err)
		}
	}
	for _, layer := range layers {
		if o, offered := layer[p]; offered {
			return o, true
		}
	}
	if text := os.Getenv(d.Env); text != "" {
		return offer{text: text, origin: "environment variable " + d.Env, at: d.Name.At}, true
	}
	if isSaved {
		return offer{text: saved, origin: "saved state", at: d.Name.At}, true
	}
	text, known := d.Default.Value, d.Default.Known
	if known && p.Use != property.AsExpression && p.Use != property.AsSQL {
		text, known = b.expandDefault(p, d.Default)
	}
	return offer{text: text, origin: "default", at: d.Default.At}, known
}

func (b *builder) expandDefault(p *property.Parameter, text property.Text) (string, bool) {
	if p.Secret {
		return text.Value, true // A finding about its dollar signs would show part of it.
	}
	pieces, _ := b.Parameters.Split(text.Value, text.At, &property.Report{})
	for _, piece := range pieces {
		if used := piece.Parameter; used != nil && slices.Index(b.Parameters.List, used) >= slices.Index(b.Parameters.List, p) {
			b.Errorf(text.At, "the default of %s uses %s, and may use only the parameters above it; change their order", p.Name, used.Name)
		}
	}
	return b.Parameters.Expand(text.Value, text.At, b.Report)
}

// vendorDateFormats are how PowerCenter's parameter files write dates.
var vendorDateFormats = []string{"MM/DD/YYYY", "MM/DD/YYYY HH24:MI", "MM/DD/YYYY HH24:MI:SS", "MM/DD/YYYY HH24:MI:SS.NS", "MM/DD/RR", "MM/DD/RR HH24:MI:SS"}

func (b *builder) accept(p *property.Parameter, o offer) {
	if p.Secret {
		b.Secrets = append(b.Secrets, o.text)
	}
	text := column.NewVector(column.Of(column.String), 1)
	if text.Strings[0] = strings.ToValidUTF8(o.text, ""); text.Strings[0] != o.text {
		b.Errorf(o.at, "the value of parameter %s, from %s, is not UTF-8 text; convert it", p.Name, o.origin)
		return
	}
	var arena column.Arena
	err := p.Value.Convert(0, text, 0, column.Rules{}, &arena)
	for i := 0; err != nil && o.fromFile && p.Value.Type.IsTime() && i < len(vendorDateFormats); i++ {
		layout, _ := column.CompileLayout(vendorDateFormats[i], time.Now().Year())
		if p.Value.Convert(0, text, 0, column.Rules{Layout: layout}, &arena) == nil {
			err = nil
		}
	}
	switch {
	case err == nil:
		p.Known, p.Origin = p.Value.Type.Kind != column.Untyped, o.origin
	case p.Secret:
		b.Errorf(o.at, "the value of parameter %s, from %s, is not a valid %s", p.Name, o.origin, p.Value.Type)
	case err.Fault == column.Malformed:
		b.Errorf(o.at, "parameter %s, from %s: %v; write it as in %s", p.Name, o.origin, err, exampleOf(p.Value.Type))
	default:
		b.Errorf(o.at, "parameter %s, from %s: %v", p.Name, o.origin, err)
	}
}

func exampleOf(t column.Type) string {
	return map[column.Kind]string{
		column.Integer: "-12", column.Bigint: "-12", column.Decimal: "1.50", column.Double: "1.5e3", column.Date: "2024-01-31",
		column.Datetime: "2024-01-31 10:00:00", column.Boolean: "true or false", column.Binary: "00ff",
	}[t.Kind]
}

// offerTo adds an offer, or reports a name that is not declared.
func (b *builder) offerTo(layer offers, name string, o offer, report func(mapping.Position, string, ...any)) {
	name = strings.TrimLeft(name, "$")
	p := b.Parameters.Find(name)
	if p == nil {
		giver := "" // The place shows every origin but the command line.
		if o.origin == "-p" {
			giver = ", which -p gives"
		}
		report(o.at, "the mapping declares no parameter %q%s; %s", name, giver, suggest.Advice(name, b.Parameters.Names(), "parameters"))
	} else if earlier, twice := layer[p]; twice && earlier.text != o.text {
		report(o.at, "parameter %s is given twice, with different values; remove one", p.Name)
	} else {
		layer[p] = o
	}
}

func (b *builder) commandLineOffers() offers {
	layer := offers{}
	for _, name := range slices.Sorted(maps.Keys(b.options.Parameters)) {
		b.offerTo(layer, name, offer{text: b.options.Parameters[name], origin: "-p", at: b.settings.written.Position}, b.Errorf)
	}
	return layer
}

func (b *builder) taskOffers() offers {
	layer := offers{}
	if !b.isObject(b.task.Parameters, `a task's "parameters"`) {
		return layer
	}
	for _, m := range b.task.Parameters.Members {
		switch m.Value.Kind {
		case mapping.Null:
		case mapping.List, mapping.Object:
			b.Errorf(m.Value.Position, `the value of %s must be a text, a number or a boolean; write a list as one text, as in "a, b DESC"`, m.Name)
		default:
			b.offerTo(layer, m.Name, offer{text: m.Value.Text, origin: "task", at: m.Position}, b.Errorf)
		}
	}
	return layer
}
