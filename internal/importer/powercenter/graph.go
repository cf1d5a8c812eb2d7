package powercenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/importer/emit"
)

// The limits of one mapping, with its mapplets.
const (
	maxInstances = 2_000
	maxPorts     = 200_000
)

// The kinds of instance, as an export names them, in lower case.
const (
	kindSource      = "source definition"
	kindTarget      = "target definition"
	kindQualifier   = "source qualifier"
	kindExpression  = "expression"
	kindFilter      = "filter"
	kindRouter      = "router"
	kindSorter      = "sorter"
	kindAggregator  = "aggregator"
	kindJoiner      = "joiner"
	kindLookup      = "lookup procedure"
	kindRank        = "rank"
	kindUnion       = "union transformation"
	kindSequence    = "sequence"
	kindStrategy    = "update strategy"
	kindNormalizer  = "normalizer"
	kindTransaction = "transaction control"
	kindMapplet     = "mapplet"
	kindInput       = "input transformation"
	kindOutput      = "output transformation"
)

// An instance is one use of a source, target or transformation.
type instance struct {
	*settings
	// name is distinct within the mapping, and path is how a session names it.
	name, path, kind    string
	element, definition *element
	scope               *scope
	ports               []*port
	byName              map[string]*port
	// sources are those of a Source Qualifier.
	sources []*instance
	// layout is its FLATFILE, access the session's reader or writer, and connection that one's CONNECTIONREFERENCE.
	layout, connection *element
	access             string

	// isUsed is set if it leads to a target.
	isUsed, isBuilt, hasFailed bool
	// feeds gives what feeds each group of input ports, and outlets its groups of output ports.
	feeds, outlets map[string]*outlet
	// called is set once a Lookup is called from an expression.
	called *calledLookup
	// takers counts the places that take numbers from a Sequence.
	takers int
}

// A port is a transformation's port, or a column of a source or target.
type port struct {
	*element
	owner *instance
	typ   column.Type
	roles []string
	from  *port
	// isLinked is set if any link leaves it, and links counts those that lead to a target.
	isLinked bool
	links    int
	// onward is the first port that it feeds under another name.
	onward *port
	// in is the field that has its value inside the instance, and out the one that leaves by it.
	in, out *emit.Field
}

func (p *port) has(role string) bool { return slices.Contains(p.roles, role) }

// description includes the comment on the port's expression.
func (p *port) description() string {
	return p.get("DESCRIPTION") + "\n" + p.get("EXPRESSION_DESCRIPTION")
}

// fieldName leaves out a byte-order mark that was imported as part of a file's first name.
func (p *port) fieldName() string {
	return cmp.Or(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(p.name(), "ï»¿"), "\ufeff")), "field")
}

// fieldNames lists the names for a field that the port makes, the best first.
func (p *port) fieldNames() []string {
	if p.onward != nil {
		return []string{p.fieldName(), p.onward.fieldName(), p.owner.name + "_" + p.fieldName()}
	}
	return []string{p.fieldName(), p.owner.name + "_" + p.fieldName()}
}

// group names the group of input ports that it belongs to.
func (p *port) group() string {
	switch {
	case p.has("MASTER"):
		return "master"
	case p.owner.kind == kindUnion && p.has("INPUT"):
		return strings.ToLower(p.get("GROUP"))
	}
	return ""
}

// outlet returns the group of output ports that it belongs to.
func (p *port) outlet() *outlet {
	if p.owner.kind == kindRouter {
		return p.owner.outlet(strings.ToLower(p.get("GROUP")))
	}
	return p.owner.outlet("")
}

func (i *instance) port(name string) *port { return i.byName[strings.ToLower(name)] }

func (i *instance) description() string {
	return strings.TrimSpace(cmp.Or(i.element.get("DESCRIPTION"), i.definition.get("DESCRIPTION")))
}

// A scope is a mapping, or one use of a mapplet.
type scope struct {
	object
	// prefix is the mapplet instance's name.
	prefix    string
	instances map[[2]string]*instance // by kind, as links spell it, and name
	// mapplets gives, for each mapplet instance, the ports inside that its own stand for.
	mapplets  map[string]map[string]*port
	variables map[string]*parameter
}

func (s *scope) instance(kind, name string) *instance {
	kind = strings.ToLower(kind)
	if kind != kindSource && kind != kindTarget {
		kind = "" // A source, a target and a transformation may share a name.
	}
	return s.instances[[2]string{kind, strings.ToLower(name)}]
}

// readScope adds the instances and links of a mapping or mapplet.
func (t *translation) readScope(o object, prefix string) *scope {
	s := &scope{object: o, prefix: prefix, instances: map[[2]string]*instance{}, mapplets: map[string]map[string]*port{}}
	if o.is("ISVALID", "NO") {
		t.refuse("marked invalid (%s %s)", strings.ToLower(o.tag), o.name())
	}
	t.declareVariables(s)
	own, faults := byName(o.all("TRANSFORMATION")), len(t.reasons)
	var added []*instance
	for _, e := range o.all("INSTANCE") {
		t.size++
		if t.size > maxInstances || t.ports > maxPorts {
			t.refuse("the mapping has more than %d instances or %d ports, which is the limit", maxInstances, maxPorts)
			return s
		}
		if i := t.readInstance(s, e, own); i != nil {
			added = append(added, i)
		}
	}
	if len(t.reasons) > faults {
		return s // Links to what is missing would say no more.
	}
	for _, i := range added {
		for _, e := range i.element.all("ASSOCIATED_SOURCE_INSTANCE") {
			if source := s.instance(kindSource, e.name()); source != nil && !slices.Contains(i.sources, source) {
				i.sources = append(i.sources, source)
			}
		}
	}
	for _, e := range o.all("CONNECTOR") {
		t.link(s, e)
	}
	return s
}

func (t *translation) readInstance(s *scope, e *element, own map[string]*element) *instance {
	tag := strings.ToUpper(e.get("TYPE"))
	named := cmp.Or(e.get("TRANSFORMATION_NAME"), e.name())
	tags := map[string]string{kindMapplet: "MAPPLET", kindSource: "SOURCE", kindTarget: "TARGET"}
	tag = cmp.Or(tags[strings.ToLower(e.get("TRANSFORMATION_TYPE"))], tag, "TRANSFORMATION")
	found := choose(t.library.find(s.folder, tag, named), e.get("DBDNAME"))
	inside := own[strings.ToLower(named)]
	if tag == "TRANSFORMATION" && inside != nil && (found.element == nil || !e.is("REUSABLE", "YES")) {
		found = object{inside, s.folder}
	}
	switch {
	case found.element == nil:
		t.refuse("missing definition: the %s %s is in none of the exports given", strings.ToLower(tag), named)
		return nil
	case !t.library.affords(found.element):
		t.refuse("%s", tooExpanded)
		return nil
	case tag == "MAPPLET" && s.tag == "MAPPLET":
		t.refuse("mapplet inside a mapplet (%s)", e.name())
		return nil
	case tag == "MAPPLET":
		s.mapplets[strings.ToLower(e.name())] = t.readMapplet(found, e.name())
		return nil
	}
	i := &instance{
		name: e.name(), path: e.name(), element: e, definition: found.element, scope: s, layout: found.first("FLATFILE"),
		byName: map[string]*port{}, feeds: map[string]*outlet{}, outlets: map[string]*outlet{},
	}
	if s.prefix != "" {
		i.name, i.path = s.prefix+"_"+i.name, s.prefix+"."+i.name
	}
	key := map[string]string{"SOURCE": kindSource, "TARGET": kindTarget}[tag]
	i.kind = cmp.Or(key, strings.ToLower(cmp.Or(found.get("TEMPLATENAME"), found.get("TYPE"))))
	i.settings = newSettings(t.assessment, i.path)
	i.overlay(i.definition)
	i.overlay(e)
	if s.instance(key, e.name()) != nil {
		t.refuse("two instances are named %s", i.path)
	}
	s.instances[[2]string{key, strings.ToLower(e.name())}] = i
	t.instances = append(t.instances, i)
	if reason := t.obstacle(i); reason != "" {
		t.refuse("%s (%s)", reason, i.path)
	} else {
		t.readPorts(i)
	}
	return i
}

// obstacle names what makes an instance one that Riffle has nothing like.
func (t *translation) obstacle(i *instance) string {
	written := cmp.Or(i.definition.get("DATABASETYPE"), i.definition.get("TEMPLATENAME"), i.definition.get("TYPE"))
	words := strings.ToLower(written)
	switch isDefinition := i.kind == kindSource || i.kind == kindTarget; {
	case words == "vsam", i.definition.is("ISVSAM_NORMALIZER", "YES"):
		return "COBOL source"
	case strings.HasPrefix(words, "pwx"), strings.Contains(words, "powerexchange"), strings.HasPrefix(words, "app"):
		return "PowerExchange"
	case strings.Contains(words, "xml"):
		return "XML"
	case isDefinition && (words == "" || lists(databaseTypes, words)),
		builders[i.kind] != nil && !isDefinition, i.kind == kindSequence:
		return ""
	case isDefinition:
		return "PowerExchange or other adapter, " + written
	case strings.Contains(words, "java"):
		return "Java transformation"
	case strings.Contains(words, "http"):
		return "HTTP transformation"
	case strings.HasPrefix(words, "sql"):
		return "SQL transformation"
	case words == "stored procedure":
		return "stored procedure"
	}
	return "transformation of type " + column.Quote(written)
}

const databaseTypes = "flat file|oracle|microsoft sql server|db2|sybase|informix|" +
	"teradata|odbc|netezza|postgresql|mysql|greenplum|vertica"

func (t *translation) readPorts(i *instance) {
	tag, roles := "TRANSFORMFIELD", ""
	switch i.kind {
	case kindSource:
		tag, roles = "SOURCEFIELD", "OUTPUT"
	case kindTarget:
		tag, roles = "TARGETFIELD", "INPUT"
	}
	elements := i.definition.all(tag)
	t.ports += len(elements)
	if len(elements) > column.MaxFields {
		t.refuse("%s has more than %d ports, which is the limit", i.path, column.MaxFields)
		return
	}
	slices.SortStableFunc(elements, func(a, b *element) int { return a.number("FIELDNUMBER") - b.number("FIELDNUMBER") })
	for _, e := range elements {
		p := &port{element: e, owner: i, typ: declaredType(e, i.definition.get("DATABASETYPE"))}
		p.roles = strings.Split(strings.ToUpper(cmp.Or(roles, e.get("PORTTYPE"))), "/")
		if i.port(e.name()) != nil {
			t.refuse("two ports of %s are named %s", i.path, e.name())
		}
		if tag == "TRANSFORMFIELD" {
			own := newSettings(t.assessment, i.path+"."+e.name())
			own.overlayOwn(e)
			own.check(ofPort)
			p.typ = t.unenforced(p.typ)
		}
		switch i.kind {
		case kindInput:
			// Its ports take the types of those that they feed, whatever the export says.
			p.typ, p.roles = column.Type{}, []string{"INPUT", "OUTPUT"}
		case kindOutput:
			p.roles = []string{"INPUT", "OUTPUT"}
		}
		i.ports = append(i.ports, p)
		i.byName[strings.ToLower(e.name())] = p
	}
}

// readMapplet puts a mapplet's instances into the mapping.
func (t *translation) readMapplet(o object, name string) map[string]*port {
	inner, ports := t.readScope(o, name), map[string]*port{}
	for _, face := range o.all("TRANSFORMATION") {
		if face.is("TYPE", kindMapplet) {
			for _, e := range face.all("TRANSFORMFIELD") {
				if i := inner.instance("", e.get("MAPPLETGROUP")); i != nil {
					ports[strings.ToLower(e.name())] = i.port(cmp.Or(e.get("REF_FIELD"), e.name()))
				}
			}
		}
	}
	return ports
}

func (t *translation) link(s *scope, e *element) {
	end := func(side string) *port {
		name, kind, field := e.get(side+"INSTANCE"), e.get(side+"INSTANCETYPE"), e.get(side+"FIELD")
		var p *port
		if i := s.instance(kind, name); i != nil {
			p = i.port(field)
		} else {
			p = s.mapplets[strings.ToLower(name)][strings.ToLower(field)]
		}
		if p == nil {
			t.refuse("broken link: there is no port %s.%s", name, field)
		}
		return p
	}
	from, to := end("FROM"), end("TO")
	switch {
	case from == nil || to == nil || to.from == from:
	case to.from != nil:
		t.refuse("broken link: two ports feed %s.%s", to.owner.path, to.name())
	case !from.has("OUTPUT") || !to.has("INPUT") || (from.owner.kind == kindSource) != (to.owner.kind == kindQualifier):
		t.refuse("broken link: %s.%s cannot feed %s.%s", from.owner.path, from.name(), to.owner.path, to.name())
	default:
		to.from = from
		from.isLinked = true
		if from.onward == nil && !strings.EqualFold(from.name(), to.name()) {
			from.onward = to
		}
		if from.owner.kind == kindSource && !slices.Contains(to.owner.sources, from.owner) {
			to.owner.sources = append(to.owner.sources, from.owner)
		}
	}
}
