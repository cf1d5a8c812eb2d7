package powercenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/compose"
)

// A job is one use of a session. The zero value stands for a mapping that has none.
type job struct {
	name string
	// session is the definition, and override the task instance, which may change its settings again.
	session  object
	override *element
	workflow *element
	// parameterFile is the workflow's.
	parameterFile string
	// place names the workflow, then the worklets that hold the session.
	place []string
	// variables are those of the workflow and its worklets, by name in lower case.
	variables map[string]*element
	// before lists the workflow's shell commands since the last session, and passed what sets each variable that it reads.
	before []string
	passed map[string]string
	// mapping is the one that it runs, or else lacks says why there is none.
	mapping object
	lacks   string
}

// layers lists what gives the job its settings, each over the one before.
func (j *job) layers() []*element { return []*element{j.session.element, j.override} }

// components returns the commands, e-mails and assignments around the session, by their type in lower case.
func (j *job) components() (types []string, byType map[string]*element) {
	byType = map[string]*element{}
	for _, layer := range j.layers() {
		for _, e := range layer.all("SESSIONCOMPONENT") {
			kind := strings.ToLower(e.get("TYPE"))
			if byType[kind] == nil {
				types = append(types, kind)
			}
			byType[kind] = e
		}
	}
	// A task instance may switch off what its session has.
	return slices.DeleteFunc(types, func(kind string) bool { return byType[kind].is("ISNONE", "YES") }), byType
}

// assignments returns the pairs of variables that the session assigns before or after it runs.
func (j *job) assignments(when string) (pairs []*element) {
	types, components := j.components()
	for _, kind := range types {
		if strings.HasPrefix(kind, when) && strings.Contains(kind, "variable assignment") {
			pairs = slices.Concat(pairs, components[kind].all("VALUEPAIR"), components[kind].first("TASK").all("VALUEPAIR"))
		}
	}
	return pairs
}

// readSession reads the settings that hold for the whole mapping.
func (t *translation) readSession() {
	j := t.job
	t.session = newSettings(t.assessment, "session "+j.name)
	if j.session.is("ISVALID", "NO") {
		t.refuse("marked invalid (session %s)", j.name)
	}
	for _, layer := range j.layers() {
		reference := layer.first("CONFIGREFERENCE")
		name := reference.get("REFOBJECTNAME")
		if name != "" && (layer == j.session.element || !j.session.first("CONFIGREFERENCE").is("REFOBJECTNAME", name)) {
			config := choose(t.library.find(j.session.folder, "CONFIG", name), "")
			t.session.overlay(config.element)
			if config.element == nil && !strings.EqualFold(name, "default_session_config") {
				t.refuse("missing definition: the session configuration %s is in none of the exports given", name)
			}
		}
		t.session.overlay(reference)
		t.session.overlay(layer)
	}
	t.session.set("SORTORDER", j.session.get("SORTORDER"))
	t.session.choice("SORTORDER", "Binary", "")
	t.session.check(ofSession)
	t.highPrecision = t.session.yes("Enable high precision")
	t.overridesTracing = !lists("|None", t.session.get("Override tracing"))
	if t.session.choice("Commit Type", "Target", "", "User Defined", "", "Source", "source") != "" {
		t.commitInterval = t.session.number("Commit Interval", 10_000)
	}
	for _, pair := range j.assignments("pre-session") {
		t.assignments[strings.ToLower(pair.name())] = pair.get("VALUE")
	}
}

// applySession lays the session's settings over those of the instances.
func (t *translation) applySession() {
	byPath := map[[2]string]*instance{}
	keyOf := func(kind, path string) [2]string {
		kind = strings.ToLower(kind)
		if kind != kindSource && kind != kindTarget {
			kind = ""
		}
		return [2]string{kind, strings.ToLower(path)}
	}
	rowType := "Insert"
	for _, i := range t.instances {
		byPath[keyOf(i.kind, i.path)] = i
		if i.kind == kindStrategy {
			rowType = "Data driven"
		}
	}
	t.session.set("Treat source rows as", cmp.Or(t.session.get("Treat source rows as"), rowType))
	t.rowType = t.session.choice("Treat source rows as",
		"Insert", "insert", "Update", "update", "Delete", "delete", "Data driven", "dataDriven")
	for _, layer := range t.job.layers() {
		for _, e := range append(layer.all("SESSTRANSFORMATIONINST"), layer.all("SESSIONEXTENSION")...) {
			if i := byPath[keyOf(e.get("TRANSFORMATIONTYPE"), e.get("SINSTANCENAME"))]; i != nil {
				t.override(i, e)
			} else if e.tag == "SESSIONEXTENSION" {
				t.warn("the session has settings for %s, which the mapping lacks; "+
					"check that both were exported at the same time", e.get("SINSTANCENAME"))
			}
		}
	}
}

func (t *translation) override(i *instance, e *element) {
	i.overlay(e)
	i.layout = cmp.Or(e.first("FLATFILE"), i.layout)
	i.connection = cmp.Or(e.first("CONNECTIONREFERENCE"), i.connection)
	partitions := e.all("PARTITION")
	if len(partitions) > 1 {
		t.refuse("several partitions, which change the order of rows and what each transformation sees (session %s)", t.job.name)
	}
	for _, partition := range partitions {
		i.overlay(partition)
		if partition.first("KEYRANGE") != nil {
			t.refuse("key range partitioning (%s)", i.path)
		}
	}
	if kind := i.connection.get("CONNECTIONTYPE"); !lists("|Relational", kind) && len(i.ports) > 0 {
		t.refuse("connection of type %s (%s)", kind, i.path)
	}
	if e.tag != "SESSIONEXTENSION" {
		return
	}
	switch access := strings.ToLower(cmp.Or(e.get("SUBTYPE"), e.name())); {
	case lists("file reader|file writer|flat file lookup|relational reader|relational writer|relational lookup", access):
		i.access = access
	case len(i.ports) > 0: // One without is refused already.
		t.refuse("%s (%s)", cmp.Or(e.get("SUBTYPE"), e.name()), i.path)
	}
}

// sessionSettings spells out the habits in which PowerCenter differs from Riffle's defaults.
func (t *translation) sessionSettings() compose.Object {
	o := compose.NewObject()
	if !t.highPrecision {
		o.Set("highPrecision", compose.Bool(false))
	} else {
		o.Set("roundToDouble", compose.Bool(true))
	}
	o.Set("truncateStrings", compose.Bool(true))
	if limit := t.session.get("Stop on errors"); strings.HasPrefix(limit, "$") {
		p := t.parameter(&scope{}, limit)
		p.value, p.hasDefault = cmp.Or(p.value, "0"), true
		o.Set("stopOnErrors", compose.Code("$$"+p.name))
	} else {
		o.Set("stopOnErrors", compose.Number(t.session.number("Stop on errors", 0)))
	}
	if format := t.session.get("DateTime Format String"); format != "" && !strings.EqualFold(format, "MM/DD/YYYY HH24:MI:SS.US") {
		o.Text("dateFormat", format)
	}
	if t.commitsTransactions || t.commitInterval > 0 {
		o.Text("commit", "transaction")
	}
	if level := tracing(t.session, "Override tracing"); level != "" {
		o.Text("tracing", level)
	}
	return o
}
