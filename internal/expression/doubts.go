package expression

import (
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// What the language allows, and its writer has probably not meant.

// TakeDoubts returns the warnings since the last call.
func (c *Compiler) TakeDoubts() (doubts []*Error) {
	if doubts, c.doubts = c.doubts, nil; c.Group != nil {
		doubts = append(doubts, c.Group.Rows.TakeDoubts()...)
	}
	return doubts
}

func (c *Compiler) doubt(at place, format string, args ...any) {
	if len(c.doubts) < mostErrors {
		c.doubts = append(c.doubts, errorAt(at, format, args...))
	}
}

var parameterName = regexp.MustCompile(`\$\$\{?(\w+)`)

func (c *Compiler) doubtText(t *tree) {
	if found := parameterName.FindStringSubmatch(t.text); found != nil && c.findParameter(found[1]) != nil {
		c.doubt(t.at, "inside quotes, $$%s is plain text; write it outside them to get the parameter's value, and join with ||", found[1])
	}
}

func (c *Compiler) doubtComparison(t *tree, left, right *Expression) {
	for _, side := range t.operands {
		switch {
		case side.kind == nameToken && !side.isCall && strings.EqualFold(side.text, "NULL"):
			c.doubt(t.at, "a comparison with NULL is never true; write ISNULL(x) or NOT ISNULL(x)")
		case side.kind == stringToken && left.constant != nil && right.constant != nil && c.Fields.Index(side.text) >= 0 && (*side.at.text)[side.at.offset] == '"':
			c.doubt(side.at, "double quotes make a string, so this is not the field %s; remove them", side.text)
		}
	}
	if t.operands[0].is("NOT") && right.Type.Kind != column.Boolean {
		c.doubt(t.operands[0].at, "NOT takes only the value after it, and is then compared; write NOT (…) around the whole comparison")
	}
}
