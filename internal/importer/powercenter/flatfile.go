package powercenter

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
)

// isFile reports whether an instance reads or writes a flat file. A session may put one in a table's place.
func (i *instance) isFile() bool {
	switch {
	case i.kind == kindQualifier && i.sources != nil:
		return i.sources[0].isFile()
	case i.access != "":
		return strings.Contains(i.access, "file")
	case i.kind == kindLookup:
		return i.choice("Source Type", "Database", "", "Flat File", "file") != ""
	}
	return i.definition.is("DATABASETYPE", "Flat File")
}

// A flatFile is a file source or target that is being written.
type flatFile struct {
	*translation
	*emit.Node
	instance *instance
	layout   *settings
	isFixed  bool
}

func (t *translation) newFile(i *instance, suffix string, role operator.Role) *flatFile {
	f := &flatFile{translation: t, instance: i, layout: newSettings(t.assessment, i.path)}
	f.layout.overlayOwn(i.layout)
	f.layout.check(ofLayout)
	// A table's definition has no layout, and is written at fixed widths unless the session gives it one.
	f.isFixed = f.layout.no("DELIMITED") ||
		i.layout == nil && i.kind == kindTarget && !i.definition.is("DATABASETYPE", "Flat File")
	f.Node = t.newNode(i, suffix, map[bool]string{true: "fixed", false: "csv"}[f.isFixed], role)
	return f
}

var absolutePath = pattern(`^(/|[A-Za-z]:/|\$PM\w*Dir\b)`)

// pathOf joins a folder and a file name, with forward slashes. The defaults stand in for a session.
func (f *flatFile) pathOf(folderAttribute, nameAttribute, defaultFolder, defaultName string) string {
	slashed := strings.NewReplacer(`\`, "/", `"`, "")
	folder := slashed.Replace(f.instance.get(folderAttribute))
	name := slashed.Replace(f.instance.get(nameAttribute))
	if name == "" {
		folder = f.expand(f.instance.scope, strings.TrimRight(cmp.Or(folder, defaultFolder), "/"), nil)
		return folder + "/" + compose.Text(wholefile.SafeName(defaultName)).Text
	}
	if folder != "" && !absolutePath().MatchString(name) || name == "-" {
		name = strings.TrimRight(cmp.Or(folder, "."), "/") + "/" + name
	}
	return f.expand(f.instance.scope, name, nil)
}

func (f *flatFile) setPath(path string) {
	f.Place = path
	f.Set("path", compose.Code(path))
}

var (
	escapedCharacter = pattern(`\\[0-3][0-7][0-7]|\\t|\\\\`)
	numberedPage     = pattern(`(?i)^MS(125\d|874)$`)
	standardPage     = pattern(`(?i)^(ISO-8859-\d+|UTF-16[LB]E|IBM\d+|KOI8-R|GB18030|Big5)$`)
)

// unescaped reads characters written as \011.
func unescaped(text string) string {
	return escapedCharacter().ReplaceAllStringFunc(text, func(escape string) string {
		r, _, _, _ := strconv.UnquoteChar(escape, 0)
		return string(r)
	})
}

func (f *flatFile) encoding() string {
	switch page := f.layout.get("CODEPAGE"); {
	case numberedPage().MatchString(page):
		return "windows-" + page[len("MS"):]
	case standardPage().MatchString(page):
		return page
	}
	// PowerCenter passes on the bytes beyond ASCII as they are, which Latin-1 does too.
	return f.layout.choice("CODEPAGE", "UTF-8", "", "Latin1", "ISO-8859-1", "US-ASCII", "ISO-8859-1",
		"Latin2", "ISO-8859-2", "Latin9", "ISO-8859-15",
		"MS932", "Shift_JIS", "JapanEUC", "EUC-JP", "MS936", "GBK", "MS949", "EUC-KR", "MS950", "Big5")
}

// setSyntax sets what sources and targets share.
func (f *flatFile) setSyntax() {
	if encoding := f.encoding(); encoding != "" {
		f.Text("encoding", encoding)
	}
	if f.isFixed {
		f.setNullCharacter()
	} else {
		f.setDelimiters()
	}
	if point := f.instance.raw("Decimal Separator"); point != "" && point != "." {
		f.Text("decimalSeparator", point)
	}
	if separator := f.instance.raw("Thousand Separator"); separator != "" && !strings.EqualFold(separator, "None") {
		f.Text("thousandsSeparator", separator)
	}
}

func (f *flatFile) setDelimiters() {
	isSource := f.Role == operator.Source
	delimiter := cmp.Or(unescaped(f.layout.raw("DELIMITERS")), ",")
	if _, size := utf8.DecodeRuneInString(delimiter); size < len(delimiter) && !f.layout.yes("MULTIDELIMITERSASAND") {
		delimiter = delimiter[:size]
		if isSource { // Any one of them ends a value, and a target writes the first.
			f.layout.unsupported("DELIMITERS")
		}
	}
	if isSource || delimiter != "," {
		f.Text("delimiter", delimiter)
	}
	quote := f.layout.choice("QUOTE_CHARACTER", "NONE", "", "DOUBLE", `"`, "SINGLE", "'")
	if quote != `"` {
		f.Text("quote", quote)
	}
	f.layout.choice("ROWDELIMITER", "0", "", "10", "", "13", "")
	if !isSource {
		if quote != "" {
			f.Text("quoting", "strings")
		} else {
			f.Set("allowSplitRows", compose.Bool(true))
		}
		return
	}
	if f.layout.yes("CONSECDELIMITERSASONE") {
		f.layout.unsupported("CONSECDELIMITERSASONE")
	}
	if escape := unescaped(f.layout.raw("ESCAPE_CHARACTER")); escape != "" {
		f.Text("escape", escape)
		if f.layout.yes("KEEPESCAPECHAR") {
			f.layout.unsupported("KEEPESCAPECHAR")
		}
	}
}

func (f *flatFile) setNullCharacter() {
	character := unescaped(f.layout.raw("NULL_CHARACTER"))
	if f.layout.choice("NULLCHARTYPE", "ASCII", "", "BINARY", "binary") != "" {
		character = string(rune(f.layout.number("NULL_CHARACTER", 0) & 0xff))
	}
	if f.instance.layout == nil {
		character = "*"
	}
	if character != "" {
		f.Text("nullCharacter", character)
		if f.layout.yes("REPEATABLE") {
			f.Set("repeatNullCharacter", compose.Bool(true))
		}
	}
	if lists("|Shift_JIS|EUC-JP|GBK|EUC-KR|Big5|GB18030", f.encoding()) {
		f.Text("widthIn", "bytes")
	}
}

// datePicture is a letter, for an adjustable or a fixed width, then the width and the format.
var datePicture = pattern(`^\s*[AF]\s+(\d{1,4})\s+(\S.*)$`)

// cobolPicture is what a column keeps of the COBOL field that it was copied from. A flat file makes no use of it.
var cobolPicture = pattern(`(?i)^[-+S$*]*[9Z][-+\dZV().,]*$`)

// dateFormat returns a column's own format, or else the file's.
func (f *flatFile) dateFormat(p *port, own *settings) (format string, width int) {
	for _, text := range []string{p.get("PICTURETEXT"), own.get("Datetime Format"), f.instance.get("Datetime Format")} {
		if match := datePicture().FindStringSubmatch(text); match != nil {
			width, _ = strconv.Atoi(match[1])
			return strings.ToUpper(match[2]), width
		} else if text != "" {
			return text, len(text)
		}
	}
	format = f.session.get("DateTime Format String")
	if format == "" || f.instance.definition.is("DATABASETYPE", "Flat File") {
		format = "MM/DD/YYYY HH24:MI:SS"
	}
	return format, len(format)
}

// column declares one column of the file. One with no type is only there to be passed over.
func (f *flatFile) column(p *port, name string, typ column.Type) compose.Object {
	o := compose.NewObject().Text("name", name)
	own := newSettings(f.assessment, f.instance.path+"."+p.name())
	width := p.number("PRECISION")
	for _, e := range p.all("FIELDATTRIBUTE") {
		own.set(e.name(), e.get("VALUE"))
	}
	own.check(ofColumn)
	if typ.Kind != column.Untyped {
		o.Text("type", typ.String())
	}
	picture := p.get("PICTURETEXT")
	if typ.IsNumber() && strings.ContainsAny(picture, ",.") && !cobolPicture().MatchString(picture) {
		own.set("PICTURETEXT", picture) // It has separators of its own.
		own.unsupported("PICTURETEXT")
	}
	if p.typ.IsTime() {
		var format string
		format, width = f.dateFormat(p, own)
		if typ.IsTime() {
			o.Text("format", format)
		}
	}
	switch isOwn := f.instance.definition.is("DATABASETYPE", "Flat File") || f.instance.kind == kindLookup; {
	case !f.isFixed:
	case isOwn:
		o.Set("width", compose.Number(cmp.Or(p.number("LENGTH"), p.number("PHYSICALLENGTH"), width)))
	default:
		// A table's numbers get room for their sign, point and exponent.
		room := map[column.Kind]int{column.Integer: 1, column.Bigint: 1, column.Decimal: 2, column.Double: 7}[p.typ.Kind]
		o.Set("width", compose.Number(width+room))
	}
	return describeColumn(o, p)
}

func describeColumn(o compose.Object, p *port) compose.Object {
	if text := strings.TrimSpace(p.get("DESCRIPTION")); text != "" {
		o.Text("description", text)
	}
	return o
}

// read declares a source's columns, and gives each port the field that it fills.
// Only those that are needed are converted, so a fault in another loses no row.
func (f *flatFile) read(ports []*port, needed need) (*emit.Stream, map[*port]*emit.Field) {
	f.Set("header", compose.Bool(false))
	if skipped := f.layout.number("SKIPROWS", 0); skipped > 0 {
		f.Set("skipRows", compose.Number(skipped)).Set("allowEmpty", compose.Bool(true))
	}
	f.setSyntax()
	out, filled, taken := f.Output(nil), map[*port]*emit.Field{}, emit.Names{}
	var columns []compose.Object
	next, length := 0, 0
	for _, p := range ports {
		value := &emit.Field{Name: taken.Claim(p.fieldName()), Type: column.Of(column.String)}
		filled[p] = value
		out.Fields = append(out.Fields, value)
		if strings.EqualFold(p.name(), "CurrentlyProcessedFileName") &&
			f.instance.yes("Add Currently Processed Flat File Name Port") {
			f.Text("fileNameField", value.Name)
			continue
		}
		var typ column.Type
		if needed[p] {
			f.checkType(p)
			typ = f.unenforced(p.typ)
			value.Type = typ
		}
		c := f.column(p, value.Name, typ)
		if format := c.Get("format"); format != nil {
			value.HasFraction = fineTime().MatchString(format.Text)
		}
		if f.isFixed {
			offset := map[bool]string{true: "OFFSET", false: "PHYSICALOFFSET"}[p.number("LENGTH") > 0]
			if start := p.number(offset); start > next && f.instance.definition.is("DATABASETYPE", "Flat File") {
				c.Set("start", compose.Number(start+1))
				next = start
			}
			width, _ := strconv.Atoi(c.Get("width").Text)
			next += width
			length = next
		}
		if len(c.Members) == 1 {
			c.Value = c.Get("name")
		}
		columns = append(columns, c)
	}
	f.setRecords(length)
	f.Objects("fields", columns...)
	return out, filled
}

// setRecords has a source take every line as it comes, as PowerCenter does.
func (f *flatFile) setRecords(length int) {
	if f.isFixed && f.layout.yes("STRIPTRAILINGBLANKS") {
		f.Set("keepLeadingBlanks", compose.Bool(true))
	} else {
		f.Set("trim", compose.Bool(false))
	}
	f.Set("skipBlankRows", compose.Bool(false))
	if !f.isFixed {
		f.Set("trimNumbers", compose.Bool(true)).Text("raggedRows", "fit").Set("skipFooterRows", compose.Number(0))
		return
	}
	// One or two bytes between records are their line ends.
	if gap := f.layout.number("PADBYTES", 1); f.layout.yes("LINESEQUENTIAL") || gap == 1 || gap == 2 {
		f.Text("raggedRows", "pad")
	} else {
		f.Text("lineEnd", "none")
		if gap > 0 {
			f.Set("recordLength", compose.Number(length+gap))
		}
	}
}
