package syntax

// A layout walks a tree and its tokens together, and gives each stretch of blanks
// and comments to the operand beside it.
type layout struct {
	// tokens are those not yet passed.
	tokens []Token
	// last is what follows the last token.
	last string
}

// blanks returns what stands before the next token.
func (l *layout) blanks() string {
	if len(l.tokens) == 0 {
		return l.last
	}
	return l.tokens[0].blanks
}

func (l *layout) skipToken() { l.tokens = l.tokens[1:] }

// enclosed passes a whole expression or argument, which takes the blanks on both sides.
func (l *layout) enclosed(n *Node) {
	n.Before = l.blanks()
	l.pass(n)
	n.After = l.blanks()
}

func (l *layout) pass(n *Node) {
	if n.isBinary() {
		l.pass(n.Operands[0])
		n.Operands[0].After = l.blanks()
	}
	l.skipToken()
	if n.IsCall {
		n.Source += l.blanks() + "("
		l.skipToken()
	}
	switch {
	case n.IsCall && len(n.Operands) == 0:
		n.Source += l.blanks()
		l.skipToken()
	case n.IsCall || n.Is("("):
		for _, operand := range n.Operands {
			l.enclosed(operand)
			l.skipToken() // a comma, or the closing parenthesis
		}
	case n.Kind == Symbol:
		right := n.Operands[len(n.Operands)-1]
		right.Before = l.blanks()
		l.pass(right)
	}
}
