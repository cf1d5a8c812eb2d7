package powercenter

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/expression/syntax"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
)

func (t *translation) target(i *instance) {
	c := t.calculate(i, t.receive(i, ""))
	var fed []*port
	for _, p := range i.ports {
		if p.in != nil {
			p.adopt(p.in.Type)
		} else {
			p.adopt(column.Of(column.String))
		}
		t.checkType(p)
		if p.in != nil {
			c.fit(p)
			fed = append(fed, p)
		}
	}
	in := c.finish("in")
	var n *emit.Node
	if i.isFile() {
		n = t.fileTarget(i, t.holdFileName(i, in), fed)
	} else {
		n = t.tableTarget(i, in, fed)
	}
	n.Order = t.loadOrder[strings.ToLower(i.path)]
}

// holdFileName gives all rows the FileName of the first, unless they come in transactions.
// PowerCenter begins a file only at a commit.
func (t *translation) holdFileName(i *instance, in *emit.Stream) *emit.Stream {
	k := slices.IndexFunc(i.ports, func(p *port) bool { return p.is("ISFILENAMEFIELD", "YES") && p.in != nil })
	if k < 0 || in.Node.HasTransactions {
		return in
	}
	c, p := t.calculate(i, in), i.ports[k]
	first := &emit.Field{Name: c.taken.Claim("first_" + p.fieldName()), Type: p.typ}
	text := fmt.Sprintf("IIF(ISNULL(%s) OR %[1]s = '', %s, %[1]s)", spelling(first.Name), cast(t.codeOf(p.in), p.typ))
	c.variables = append(c.variables, formula(first, text))
	p.in.Waiting--
	p.in, _ = c.add(p.fieldName(), t.codeOf(first), p.typ)
	return c.finish("name")
}

// fit makes the conversions that a target would make in another way than PowerCenter does.
func (c *calculation) fit(p *port) {
	value := c.codeOf(p.in)
	from, to := value.typ, p.typ
	switch {
	case to.IsTime() && !p.owner.isFile() && (value.hasFraction || from.Kind == column.String):
		// The column drops the digits that it has no room for.
		unit := []string{"SS", "MS", "US"}[min((max(p.number("SCALE"), 0)+2)/3, 2)]
		value = code{tree: syntax.Call("TRUNC", cast(value, to), quoted(unit)), typ: to}
	case to.IsTime() && from.Kind == column.String, to.Kind == column.String && (from.IsTime() || from.Kind == column.Double):
	default:
		return
	}
	p.in.Waiting--
	p.in, _ = c.add(p.fieldName(), value, p.typ)
}

// selectColumns names the fields that arrive after the columns that they feed.
func selectColumns(n *emit.Node, i *instance, in *emit.Stream, fed []*port, name func(*port) string) {
	isPlain := true
	var picks []emit.Pick
	for _, p := range fed {
		picks = append(picks, emit.Pick{Field: p.in, As: name(p)})
		isPlain = isPlain && strings.EqualFold(p.in.Name, name(p))
	}
	// With every column fed, other fields are simply not written.
	if isPlain && len(fed) == len(i.ports) {
		return
	}
	if property, list := emit.Selection(in, picks, false); property != "" {
		n.Set(property, list)
	}
}

func (t *translation) fileTarget(i *instance, in *emit.Stream, fed []*port) *emit.Node {
	f := t.newFile(i, "", operator.Target)
	f.Set("input", f.Read(in))
	file := f.pathOf("Output file directory", "Output filename", "$PMTargetFileDir", i.element.name()+".out")
	var columns []compose.Object
	for _, p := range i.ports {
		switch typ := t.unenforced(p.typ); {
		case p.is("ISFILENAMEFIELD", "YES") && p.in != nil:
			file = path.Dir(file) + "/{" + compose.Text(p.fieldName()).Text + "}"
		case p.is("ISFILENAMEFIELD", "YES"):
		case typ.Kind == column.Double && p.number("PRECISION") > 0:
			written := column.DecimalOf(highPrecisionDigits, max(p.number("SCALE"), 0))
			columns = append(columns, f.column(p, p.fieldName(), written))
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
	end := i.choice("Line Endings", "System default", "",
		"Unix", "", "LF", "", "Windows", "crlf", "DOS", "crlf", "CRLF", "crlf")
	if end != "" {
		f.Text("lineEnd", end)
	}
	if i.yes("Create Target Directory") || i.yes("Create Directory if Not Exists") {
		f.Set("createFolder", compose.Bool(true))
	}
	if i.yes("Append if Exists") {
		f.Set("append", compose.Bool(true))
	}
	isPiped := i.choice("Output Type", "File", "", "Command", "command") != ""
	commands := map[string]bool{"Header Command": header == "command", "Footer Command": true, "Command": isPiped}
	for name, applies := range commands {
		if applies && i.get(name) != "" {
			t.commands = append(t.commands, name+" of "+i.path+": "+secret.MaskCommand(i.get(name)))
		}
	}
	selectColumns(f.Node, i, in, fed, (*port).fieldName)
	f.Objects("fields", columns...)
	return f.Node
}

func (t *translation) tableTarget(i *instance, in *emit.Stream, fed []*port) *emit.Node {
	var key []string
	var columns []compose.Object
	isWholeKey := true
	for _, p := range i.ports {
		if isKey := strings.Contains(strings.ToUpper(p.get("KEYTYPE")), "PRIMARY"); isKey && p.in != nil {
			key = append(key, p.name())
		} else if isKey {
			isWholeKey = false
		}
		columns = append(columns, describeColumn(emit.Declare(p.name(), p.storedType()), p))
	}
	mode := t.loadMode(i, in)
	flag := map[string]string{"update": "DD_UPDATE", "delete": "DD_DELETE"}[t.rowType]
	if flag != "" && mode.Get("mode").Text != "upsert" {
		var flagged *emit.Node
		flagged, in = t.step(i, t.rowType, "updateStrategy", in)
		flagged.Text("expression", flag)
	}
	n := t.newNode(i, "", "database", operator.Target)
	n.Set("input", n.Read(in))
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
func (t *translation) loadMode(i *instance, in *emit.Stream) compose.Object {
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
	isFlagged := t.rowType == "update" || t.rowType == "delete" || in.Node.IsFlagged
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
	if isFlagged && onUpdate == "update" {
		// PowerCenter rejects no update for want of a row.
		mode.Text("noMatch", "drop")
	}
	if isFlagged && i.no("Delete") {
		mode.Text("onDelete", "reject")
	}
	return mode
}
