package expression

import (
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// This file warns of what the language allows, but the author probably did not mean.

// TakeDoubts returns the warnings since the last call.
func (c *Compiler) TakeDoubts() (doubts []*Error) {
	doubts, c.doubts = c.doubts, nil
	if c.Group != nil {
		doubts = append(doubts, c.Group.Rows.TakeDoubts()...)
	}
	return doubts
}

func (c *Compiler) doubt(at syntax.Position, format string, args ...any) {
	if len(c.doubts) < mostErrors {
		c.doubts = append(c.doubts, syntax.Errorf(at, format, args...))
	}
}

var parameterName = regexp.MustCompile(`\$\$\{?(\w+)`)

func (c *Compiler) doubtText(t *syntax.Node) {
	if found := parameterName.FindStringSubmatch(t.Text); found != nil && c.findParameter(found[1]) != nil {
		c.doubt(t.At, "inside quotes, $$%s is plain text; "+
			"write it outside them to get the parameter's value, and join with ||", found[1])
	}
}

func (c *Compiler) doubtComparison(t *syntax.Node, left, right *Expression) {
	areConstant := left.constant != nil && right.constant != nil
	for _, side := range t.Operands {
		switch {
		case side.Kind == syntax.Name && !side.IsCall && strings.EqualFold(side.Text, "NULL"):
			c.doubt(t.At, "a comparison with NULL is never true; write ISNULL(x) or NOT ISNULL(x)")
		case side.Kind == syntax.String && side.Source[0] == '"' && areConstant && c.Fields.Index(side.Text) >= 0:
			c.doubt(side.At, "double quotes make a string, so this is not the field %s; remove them", side.Text)
		}
	}
	if t.Operands[0].Is("NOT") && right.Type.Kind != column.Boolean {
		c.doubt(t.Operands[0].At, "NOT takes only the value after it, and is then compared; "+
			"write NOT (…) around the whole comparison")
	}
}
