package compose

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/riffle/riffle/mapping"
)

// lineWidth is what a line should not exceed, where there is a place to break it.
const lineWidth = 120

// Format lays out a mapping or task: one property to a line at the top, one node
// to an item, and lists that do not fit a line with one item to each.
func Format(root Object) []byte {
	lines := make([]string, len(root.Members))
	for i, m := range root.Members {
		lines[i] = "  " + quote(m.Name) + ": "
		if v := m.Value; v.Kind == mapping.List && len(v.Items) > 0 {
			lines[i] += "[\n" + items(v, "    ") + "\n  ]"
		} else {
			lines[i] += wrapped(v, "   ", len(lines[i]))
		}
	}
	return []byte("{\n" + strings.Join(lines, ",\n") + "\n}\n")
}

func items(list *mapping.Value, indent string) string {
	lines := make([]string, len(list.Items))
	for i, item := range list.Items {
		lines[i] = indent + wrapped(item, indent, len(indent))
	}
	return strings.Join(lines, ",\n")
}

// wrapped writes a value that begins at a column. Its further lines are indented beyond indent.
func wrapped(v *mapping.Value, indent string, column int) string {
	line := Inline(v)
	isObject := func(item *mapping.Value) bool { return item.Kind == mapping.Object }
	switch {
	case column+len(line) <= lineWidth:
	case v.Kind == mapping.List && slices.ContainsFunc(v.Items, isObject):
		return "[\n" + items(v, indent+"  ") + "]"
	case v.Kind == mapping.List:
		return "[" + flow(len(v.Items), indent+"  ", column+1, func(i, _ int) string { return Inline(v.Items[i]) }) + "]"
	case v.Kind == mapping.Object:
		return "{" + flow(len(v.Members), indent+" ", column+1, func(i, column int) string {
			name := quote(v.Members[i].Name) + ": "
			return name + wrapped(v.Members[i].Value, indent, column+len(name))
		}) + "}"
	}
	return line
}

// flow puts as many pieces on each line as fit. One that fits a line of its own is not broken.
func flow(count int, indent string, column int, piece func(i, column int) string) string {
	var text strings.Builder
	wasBroken := false
	for i := range count {
		next := piece(i, len(indent))
		first, _, isBroken := strings.Cut(next, "\n")
		switch {
		case i == 0:
		case wasBroken || column+len(", ")+len(first) > lineWidth:
			text.WriteString(",\n" + indent)
			column = len(indent)
		default:
			text.WriteString(", ")
			column += len(", ")
		}
		text.WriteString(next)
		column += len(first)
		wasBroken = isBroken
	}
	return text.String()
}

// Inline writes a value as JSON on one line.
func Inline(v *mapping.Value) string {
	var parts []string
	switch v.Kind {
	case mapping.Null:
		return "null"
	case mapping.Text:
		return quote(v.Text)
	case mapping.List:
		for _, item := range v.Items {
			parts = append(parts, Inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case mapping.Object:
		for _, m := range v.Members {
			parts = append(parts, quote(m.Name)+": "+Inline(m.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return v.Text
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Bytes that are not UTF-8 become U+FFFD.
	return string(quoted)
}
