// Package display makes text and tables fit for a terminal.
package display

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text spells out the control characters in text, other than line feeds, so
// that nothing in a user's data can act on the terminal.
func Text(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if actsOnTerminal(r) {
			quoted := fmt.Sprintf("%+q", r)
			safe.WriteString(quoted[1 : len(quoted)-1])
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Line is Text for something that must stay on one line.
func Line(text string) string { return strings.ReplaceAll(Text(text), "\n", `\n`) }

// Table writes rows in columns. Those for which right is true are aligned right.
func Table(w io.Writer, rows [][]string, right func(column int) bool) error {
	var widths []int
	for _, row := range rows {
		for c, cell := range row {
			if c == len(widths) {
				widths = append(widths, 0)
			}
			widths[c] = max(widths[c], utf8.RuneCountInString(Line(cell)))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line string
		for c, cell := range row {
			format := "%-*s  "
			if right(c) {
				format = "%*s  "
			}
			line += fmt.Sprintf(format, widths[c], Line(cell))
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(w, table.String())
	return err
}

// JSON is Text for JSON on one line, in which the escapes keep their meaning.
func JSON(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\t' || r == '\r': // Only between values may these stand unescaped.
			safe.WriteByte(' ')
		case actsOnTerminal(r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func actsOnTerminal(r rune) bool {
	return r != '\n' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r))
}
