package syntax

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// binaryPrecedence ranks the binary operators, which all group from the left. Signs and NOT bind more tightly.
var binaryPrecedence = map[string]int{
	"OR": 1, "AND": 2, "=": 3, "<>": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "||": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7,
}

const unaryPrecedence = 8

// String returns text that parses to the same tree, but for the parentheses that it has to add.
func (n *Node) String() string {
	var p printer
	p.node(n, 0)
	return p.text.String()
}

type printer struct {
	text strings.Builder
	// inComment is set while the text ends in a comment, which would swallow whatever came next.
	inComment bool
}

// node writes n, in parentheses if its precedence is less than least.
func (p *printer) node(n *Node, least int) {
	p.blanks(n.Before)
	switch {
	case n.isBinary() && binaryPrecedence[n.Text] < least:
		p.write("(")
		p.binary(n)
		p.write(")")
	case n.isBinary():
		p.binary(n)
	case n.IsCall || n.Is("("):
		p.list(n)
	case n.Kind == Symbol:
		p.write(n.spelling())
		if n.Is("NOT") {
			p.space(n)
		}
		p.node(n.Operands[0], unaryPrecedence)
	default:
		p.write(n.spelling())
	}
	p.blanks(n.After)
}

func (p *printer) binary(n *Node) {
	precedence := binaryPrecedence[n.Text]
	p.node(n.Operands[0], precedence)
	p.space(n)
	p.write(n.spelling())
	p.space(n)
	p.node(n.Operands[1], precedence+1)
}

// list writes a call or a pair of parentheses.
func (p *printer) list(n *Node) {
	p.write(n.spelling())
	if n.IsCall && n.Source == "" {
		p.write("(")
	}
	for i, operand := range n.Operands {
		if i > 0 {
			p.write(",")
			p.space(n)
		}
		p.node(operand, 0)
	}
	p.write(")")
}

// space separates the parts of a node that was built. The operands of a parsed one have their own blanks.
func (p *printer) space(n *Node) {
	if n.Source == "" {
		p.write(" ")
	}
}

func (p *printer) blanks(text string) {
	if text != "" {
		p.write(text)
		lastLine := text[strings.LastIndexAny(text, "\r\n")+1:]
		p.inComment = strings.TrimSpace(lastLine) != ""
	}
}

// write adds text, apart from what is there if the two would read as one token or as a comment.
func (p *printer) write(text string) {
	last, size := utf8.DecodeLastRuneInString(p.text.String())
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case p.inComment:
		p.text.WriteByte('\n')
	case size == 0:
	case isNameCharacter(last, nameMarks) && isNameCharacter(first, nameMarks), last == first && (last == '-' || last == '/'):
		p.text.WriteByte(' ')
	}
	p.inComment = false
	p.text.WriteString(text)
}

// spelling returns the token as it was written, or else as it must be.
func (t Token) spelling() string {
	text := t.Text
	switch {
	case t.Kind == String:
		text = quote(text, "'")
	case t.Kind == QuotedName:
		text = quote(text, "`")
	case t.Kind == Lookup:
		text = ":LKP." + text
	case t.Kind == Parameter && text != "" && nameAt(text, "") == text:
		text = "$$" + text
	case t.Kind == Parameter:
		text = "$${" + text + "}"
	}
	return cmp.Or(t.Source, text)
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
