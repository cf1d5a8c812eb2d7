package powercenter

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/compose"
	"github.com/riffle/riffle/internal/operator"
)

func (t *translation) target(i *instance) {
	c := t.calculate(i, t.receive(i, ""))
	var fed []*port
	for _, p := range i.ports {
		if t.checkType(p); p.in != nil {
			c.fit(p)
			fed = append(fed, p)
		}
	}
	in := c.finish("in")
	var n *node
	if i.isFile() {
		n = t.fileTarget(i, in, fed)
	} else {
		n = t.tableTarget(i, in, fed)
	}
	n.order = t.loadOrder[strings.ToLower(i.path)]
	// A parameter file may set only what is declared.
	if word := i.get("Reject filename"); strings.HasPrefix(strings.ToLower(word), "$badfile") && dollarWord.FindString(word) == word {
		p := t.parameter(i.scope, word)
		p.hasDefault, p.description = true, "Not used: rejected rows are kept under $RIFFLE_HOME."
	}
}

// fit makes the conversions that a target would make in another way than PowerCenter does.
func (c *calculation) fit(p *port) {
	value := c.codeOf(p.in)
	switch from, to := value.typ, p.typ; {
	case to.IsTime() && !p.owner.isFile() && (value.hasFraction || from.Kind == column.String):
		// The column drops the digits that it has no room for.
		unit := []string{"SS", "MS", "US"}[min((max(p.number("SCALE"), 0)+2)/3, 2)]
		value = code{text: "TRUNC(" + cast(value, to) + ", '" + unit + "')", typ: to}
	case to.IsTime() && from.Kind == column.String, to.Kind == column.String && (from.IsTime() || from.Kind == column.Double):
	default:
		return
	}
	p.in.waiting--
	p.in, _ = c.add(p.fieldName(), value, p.typ)
}

// selectColumns names the fields that arrive after the columns that they feed.
func selectColumns(n *node, i *instance, in *stream, fed []*port, name func(*port) string) {
	isPlain := true
	var picks []pick
	for _, p := range fed {
		picks, isPlain = append(picks, pick{p.in, name(p)}), isPlain && strings.EqualFold(p.in.name, name(p))
	}
	// With every column fed, other fields are simply not written.
	if isPlain && len(fed) == len(i.ports) {
		return
	}
	if property, list := selection(in, picks, false); property != "" {
		n.Set(property, list)
	}
}

func (t *translation) fileTarget(i *instance, in *stream, fed []*port) *node {
	f := t.newFile(i, "", operator.Target)
	f.Set("input", f.node.read(in))
	file := f.pathOf("Output file directory", "Output filename", "$PMTargetFileDir", i.element.name()+".out")
	var columns []compose.Object
	for _, p := range i.ports {
		switch typ := t.unenforced(p.typ); {
		case p.is("ISFILENAMEFIELD", "YES") && p.in != nil:
			file = path.Dir(file) + "/{" + compose.Text(p.fieldName()).Text + "}"
		case p.is("ISFILENAMEFIELD", "YES"):
		case typ.Kind == column.Double && p.number("PRECISION") > 0:
			columns = append(columns, f.column(p, p.fieldName(), column.DecimalOf(highPrecisionDigits, max(p.number("SCALE"), 0))))
		default:
			columns = append(columns, f.column(p, p.fieldName(), typ))
		}
	}
	f.setPath(file)
	header := i.choice("Header Options", "No Header", "", "Output Field Names", "names", "Use header command output", "command")
	if header == "names" {
		f.Text("headerPrefix", "#")
	} else {
		f.Set("header", compose.Bool(false))
	}
	f.setSyntax()
	if end := i.choice("Line Endings", "System default", "", "Unix", "", "LF", "", "Windows", "crlf", "DOS", "crlf", "CRLF", "crlf"); end != "" {
		f.Text("lineEnd", end)
	}
	if i.yes("Create Target Directory") || i.yes("Create Directory if Not Exists") {
		f.Set("createFolder", compose.Bool(true))
	}
	if i.yes("Append if Exists") {
		f.Set("append", compose.Bool(true))
	}
	isPiped := i.choice("Output Type", "File", "", "Command", "command") != ""
	for name, applies := range map[string]bool{"Header Command": header == "command", "Footer Command": true, "Command": isPiped} {
		if applies && i.get(name) != "" {
			t.commands = append(t.commands, name+" of "+i.path+": "+masked(i.get(name)))
		}
	}
	selectColumns(f.node, i, in, fed, (*port).fieldName)
	f.Objects("fields", columns...)
	return f.node
}

func (t *translation) tableTarget(i *instance, in *stream, fed []*port) *node {
	var key []string
	var columns []compose.Object
	isWholeKey := true
	for _, p := range i.ports {
		if isKey := strings.Contains(strings.ToUpper(p.get("KEYTYPE")), "PRIMARY"); isKey && p.in != nil {
			key = append(key, p.name())
		} else if isKey {
			isWholeKey = false
		}
		columns = append(columns, describeColumn(compose.NewObject().Text("name", p.name()).Text("type", p.typ.String()), p))
	}
	mode := t.loadMode(i, in)
	if flag := map[string]string{"update": "DD_UPDATE", "delete": "DD_DELETE"}[t.rowType]; flag != "" && mode.Get("mode").Text != "upsert" {
		var flagged *node
		flagged, in = t.step(i, t.rowType, "updateStrategy", in)
		flagged.Text("expression", flag)
	}
	n := t.newNode(i, "", "database", operator.Target)
	n.Set("input", n.read(in))
	t.connect(n, i)
	n.Set("table", t.text(i, i.table())).With(mode)
	if key != nil && (isWholeKey || len(mode.Members) > 0) {
		n.Set("key", compose.Texts(key...))
	}
	if key != nil && !isWholeKey && len(mode.Members) > 0 {
		t.warn("a part of the key of %s is not linked, so rows are found by the rest: %s", i.path, strings.Join(key, ", "))
	}
	if i.yes("Truncate target table option") {
		n.Set("truncate", compose.Bool(true))
	}
	t.scripts(n, i)
	selectColumns(n, i, in, fed, func(p *port) string { return p.name() })
	n.Objects("fields", columns...)
	return n
}

// loadMode returns the properties that say what a target does with each kind of row.
func (t *translation) loadMode(i *instance, in *stream) compose.Object {
	mode, onUpdate := compose.NewObject(), "update"
	switch refusesInserts := i.no("Insert"); {
	case i.yes("Update else Insert") && !refusesInserts:
		onUpdate = "upsert"
	case i.yes("Update else Insert"):
	case i.yes("Update as Insert"):
		onUpdate = "insert"
	case i.no("Update as Update"):
		onUpdate = "reject"
	}
	isFlagged := t.rowType == "update" || t.rowType == "delete" || in.node.isFlagged
	if t.rowType == "update" && onUpdate == "upsert" {
		return mode.Text("mode", "upsert")
	}
	if isFlagged || i.no("Insert") {
		mode.Text("mode", "dataDriven")
	}
	if i.no("Insert") {
		mode.Text("onInsert", "reject")
	}
	if isFlagged && onUpdate != "update" {
		mode.Text("onUpdate", onUpdate)
	}
	if isFlagged && i.no("Delete") {
		mode.Text("onDelete", "reject")
	}
	return mode
}

// orderLoads has the sources of each load order group wait for what earlier groups write, where they might read it.
func (t *translation) orderLoads() {
	var targets []*node
	first := map[*node]int{} // the earliest turn that each node serves
	var serve func(n *node, order int)
	serve = func(n *node, order int) {
		if _, isServing := first[n]; !isServing {
			first[n] = order
			for _, before := range n.reads {
				serve(before, order)
			}
		}
	}
	for _, n := range t.nodes {
		if n.role == operator.Target {
			serve(n, n.order)
			targets = append(targets, n)
		}
	}
	for _, n := range t.nodes {
		if n.role != operator.Source {
			continue
		}
		var awaited []string
		places := map[string]bool{}
		for _, target := range slices.Backward(targets) {
			mayBeRead := n.isDatabase || strings.EqualFold(path.Base(target.place), path.Base(n.place)) ||
				strings.Contains(path.Base(target.place)+path.Base(n.place), "$$") || n.Get("fileList") != nil
			// The targets of a database are applied in order, so its last stands for all.
			if target.order < first[n] && target.isDatabase == n.isDatabase && mayBeRead && !places[target.place] {
				awaited, places[target.place] = append(awaited, target.name), true
			}
		}
		if slices.Reverse(awaited); awaited != nil {
			n.Set("after", compose.Texts(awaited...))
		}
	}
}

// fedTargets lists the targets that anything feeds, in their load order.
func (t *translation) fedTargets() (targets []*instance) {
	for _, e := range t.mapping.all("TARGETLOADORDER") {
		t.loadOrder[strings.ToLower(e.get("TARGETINSTANCE"))] = e.number("ORDER")
	}
	for _, i := range t.instances {
		if i.kind != kindTarget {
			continue
		}
		if key := strings.ToLower(i.path); slices.ContainsFunc(i.ports, func(p *port) bool { return p.from != nil }) {
			targets, t.loadOrder[key] = append(targets, i), cmp.Or(t.loadOrder[key], 1)
		} else {
			t.warn("nothing feeds the target %s, so it is left out", i.path)
		}
	}
	slices.SortStableFunc(targets, func(a, b *instance) int {
		return t.loadOrder[strings.ToLower(a.path)] - t.loadOrder[strings.ToLower(b.path)]
	})
	return targets
}
