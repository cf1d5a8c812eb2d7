package powercenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/expression/syntax"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
)

// qualifier writes a source node, under the name of the source if that is the only one, and is read only here.
func (t *translation) qualifier(i *instance) {
	if i.sources == nil {
		t.giveUp("broken link: %s has no source", i.path)
	}
	// A query gives a column for each port that is linked, even to something that leads nowhere.
	linked := slices.DeleteFunc(slices.Clone(i.ports), func(p *port) bool { return !p.isLinked })
	var in *emit.Stream
	if i.isFile() {
		in = t.fileSource(i, linked)
	} else {
		in = t.tableSource(i, linked)
	}
	if t.commitInterval > 0 {
		in.Node.Set("commitInterval", compose.Number(t.commitInterval))
		in.Node.HasTransactions = true
	}
	c := t.calculate(i, in)
	linked = slices.DeleteFunc(linked, func(p *port) bool { return p.links == 0 })
	for _, p := range linked {
		if p.in != nil {
			p.in.Waiting++
		}
	}
	for _, p := range linked {
		if p.in != nil && p.in.Type.Kind == column.Boolean && p.typ.Kind == column.String {
			p.in.Waiting--
			letter := syntax.Call("DECODE", syntax.Field(p.in.Name), keyword("TRUE"), quoted("T"), keyword("FALSE"), quoted("F"))
			p.in, _ = c.add(p.fieldName(), code{tree: letter}, p.typ)
		}
		c.admit(p)
	}
	passThrough(i)
	suffix := ""
	if in.Node.Name == i.name {
		suffix = "out"
	} else if len(c.formulas) == 0 {
		if text := i.description(); text != "" {
			emit.Describe(in.Node.Object, i.sources[0].description()+"\n"+text)
		}
		if level := tracing(i.settings, "Tracing Level"); level != "" && !t.overridesTracing {
			in.Node.Text("tracing", level)
		}
	}
	i.outlet("").stream = c.finish(suffix)
}

func (t *translation) fileSource(i *instance, linked []*port) *emit.Stream {
	source := i.sources[0]
	if len(i.sources) > 1 {
		t.giveUp("%s joins flat files, which only a Joiner can", i.path)
	}
	for _, name := range []string{"Sql Query", "User Defined Join", "Source Filter", "Select Distinct", "Pre SQL", "Post SQL"} {
		if !lists(switchedOff, i.get(name)) {
			t.refuse("%s is not honoured on a flat file (%s)", name, i.path)
		}
	}
	if i.number("Number Of Sorted Ports", 0) > 0 {
		t.warn("%s has sorted ports, which sort no flat file in PowerCenter either", i.path)
	}
	for name := range strings.SplitSeq(fileReader, "|") {
		if value := i.get(name); value != "" {
			source.set(name, value)
		}
	}
	suffix := ""
	if source.isBuilt {
		suffix = i.name
	}
	source.isBuilt = true
	f := t.newFile(source, suffix, operator.Source)
	isList := source.choice("Source filetype", "Direct", "", "Indirect", "list") != ""
	if source.choice("Input Type", "File", "", "Command", "command") == "" {
		f.setPath(f.pathOf("Source file directory", "Source filename", "$PMSourceFileDir", source.definition.name()+".csv"))
	} else {
		isList = source.choice("Command Type", "Command Generating Data", "", "Command Generating File List", "list") != ""
		f.setPath("$$" + t.commandOutput(source, isList).name)
	}
	if isList {
		f.Set("fileList", compose.Bool(true))
	}
	needed := need{}
	for _, p := range linked {
		needed[p.from] = true
	}
	out, filled := f.read(source.ports, needed)
	for _, p := range linked {
		p.in = filled[p.from]
	}
	return out
}

// commandOutput declares the parameter that names a file with what a source's command would print.
func (t *translation) commandOutput(source *instance, isList bool) *parameter {
	suffix, what := "_File", "rows"
	if isList {
		suffix, what = "_FileList", "list of files"
	}
	command := secret.MaskCommand(source.get("Command"))
	p := t.declare(source.name+suffix, "A file with the "+what+" that this command printed: "+command)
	t.warn("%s takes its %s from a shell command, which is never run: %s; save what it prints, and give -p %s=FILE",
		source.path, what, command, p.name)
	return p
}

func (t *translation) tableSource(i *instance, linked []*port) *emit.Stream {
	named := i
	if source := i.sources[0]; len(i.sources) == 1 && !source.isBuilt {
		named = source
		source.isBuilt = true
	}
	n := t.newNode(named, "", "database", operator.Source)
	t.connect(n, i)
	out, taken, query := n.Output(nil), emit.Names{}, i.get("Sql Query")
	filled := map[*port]*emit.Field{}
	var columns []compose.Object
	var read []*port
	for _, p := range linked {
		from := p
		if query == "" {
			from = p.from
		} else if p.from != nil && p.from.isBit() {
			t.warn("PowerCenter reads a bit as T or F; have the query of %s give that for %s", i.path, p.name())
		}
		if from != nil && filled[from] == nil {
			from.adopt(p.typ)
			t.checkType(from)
			f := &emit.Field{Name: taken.Claim(from.fieldName(), p.fieldName()), Type: from.storedType()}
			f.HasFraction = cmp.Or(p.from, p).number("SCALE") > 0
			filled[from] = f
			read = append(read, from)
			out.Fields = append(out.Fields, f)
			columns = append(columns, describeColumn(emit.Declare(f.Name, f.Type), from))
		}
		p.in = filled[from]
	}
	if query != "" {
		n.Set("query", compose.Code(t.sql(i, query))).Set("byPosition", compose.Bool(true))
	} else if query := defaultQuery(i, read, out.Fields); query != "" {
		n.Set("query", compose.Code(t.sql(i, query)))
	} else {
		n.Set("table", t.text(i, i.sources[0].table()))
	}
	t.scripts(n, i)
	keepPadding(n, read)
	n.Objects("fields", columns...)
	return out
}

// keepPadding has a database source that reads strings keep the blanks of a CHAR, as PowerCenter does.
func keepPadding(n *emit.Node, read []*port) {
	if slices.ContainsFunc(read, func(p *port) bool { return p.typ.Kind == column.String }) {
		n.Set("keepPadding", compose.Bool(true))
	}
}

var (
	leadingWhere = pattern(`(?i)^WHERE\b\s*`)
	// outerJoin is PowerCenter's own way to write joins that belong after FROM.
	outerJoin = pattern(`(?is)\{\s*(?:oj\s)?([^{}]*\bJOIN\b[^{}]*)\}(?:\s*AND\b)?`)
	sqlWord   = pattern(`[\pL\d_$#]+`)
)

// defaultQuery returns the query that PowerCenter would generate, or "" if that just reads a table.
func defaultQuery(i *instance, read []*port, fields []*emit.Field) string {
	filter := leadingWhere().ReplaceAllString(i.get("Source Filter"), "")
	join := leadingWhere().ReplaceAllString(i.get("User Defined Join"), "")
	sorted := min(max(i.number("Number Of Sorted Ports", 0), 0), len(read))
	isDistinct := i.yes("Select Distinct")
	if len(i.sources) == 1 && filter == "" && join == "" && sorted == 0 && !isDistinct {
		return ""
	}
	aliases, taken := map[*instance]string{}, emit.Names{}
	for _, source := range i.sources {
		aliases[source] = quoteName(taken.Claim(source.definition.name(), source.element.name()))
	}
	var tables, columns, keys []string
	joined := emit.Names{}
	if match := outerJoin().FindStringSubmatch(join); match != nil {
		tables = append(tables, strings.TrimSpace(match[1]))
		join = strings.TrimSpace(strings.Replace(join, match[0], "", 1))
		for _, word := range sqlWord().FindAllString(match[1], -1) {
			joined.Claim(word)
		}
	} else if join == "" {
		join = keyJoin(i.sources, aliases)
	}
	for _, source := range i.sources {
		table, alias := source.table(), aliases[source]
		switch {
		case joined.Has(alias):
		case table == alias:
			tables = append(tables, table)
		case source.get("Source Table Name") != "" && len(i.sources) == 1 &&
			!strings.Contains(strings.ToLower(filter+join), strings.ToLower(alias)+"."):
			tables = append(tables, table)
		default:
			tables = append(tables, table+" "+alias)
		}
	}
	for k, p := range read {
		name := quoteName(p.name())
		if len(i.sources) > 1 {
			name = aliases[p.owner] + "." + name
		}
		keys = append(keys, name)
		if fields[k].Name != p.name() {
			name += " AS " + quoteName(fields[k].Name)
		}
		columns = append(columns, name)
	}
	query := "SELECT "
	if isDistinct {
		query += "DISTINCT "
	}
	query += strings.Join(columns, ", ") + " FROM " + strings.Join(tables, ", ")
	// Each clause begins a line, since the one before may end in a comment.
	conditions := slices.DeleteFunc([]string{join, filter}, func(text string) bool { return text == "" })
	if len(conditions) > 0 {
		query += " WHERE " + strings.Join(conditions, "\nAND ")
	}
	if sorted > 0 {
		query += "\nORDER BY " + strings.Join(keys[:sorted], ", ")
	}
	return query
}

// keyJoin returns the condition that joins sources by their foreign keys.
func keyJoin(sources []*instance, aliases map[*instance]string) string {
	var conditions []string
	byTable := map[string]*instance{}
	for _, source := range slices.Backward(sources) {
		byTable[strings.ToLower(source.definition.name())] = source
	}
	for _, source := range sources {
		for _, p := range source.ports {
			if parent := byTable[strings.ToLower(p.get("REFERENCEDTABLE"))]; parent != nil && parent != source {
				referenced := aliases[parent] + "." + quoteName(p.get("REFERENCEDFIELD"))
				conditions = append(conditions, referenced+" = "+aliases[source]+"."+quoteName(p.name()))
			}
		}
	}
	return strings.Join(conditions, " AND ")
}
