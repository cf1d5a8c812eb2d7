package syntax

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func shape(t *Node) string {
	if len(t.Operands) == 0 && !t.IsCall {
		return t.Text
	}
	words := []string{t.Text}
	for _, operand := range t.Operands {
		words = append(words, shape(operand))
	}
	return "[" + strings.Join(words, " ") + "]"
}

func TestTreeShapes(t *testing.T) {
	for text, want := range map[string]string{
		"a + b * c":             "[+ a [* b c]]",
		"a - b - c":             "[- [- a b] c]",
		"a / b % c * d":         "[* [% [/ a b] c] d]",
		"(a + b) * c":           "[* [( [+ a b]] c]",
		"-a * +b":               "[* [- a] [+ b]]",
		"- -a":                  "[- [- a]]",
		"NOT a = b":             "[= [NOT a] b]",
		"not a * b":             "[* [NOT a] b]",
		"a || b + c || d":       "[|| [|| a [+ b c]] d]",
		"a < b || c":            "[< a [|| b c]]",
		"a = b < c":             "[= a [< b c]]",
		"a < b = c >= d":        "[= [< a b] [>= c d]]",
		"a <> b < c <= d = e":   "[= [<> a [<= [< b c] d]] e]",
		"(a = b) < c":           "[< [( [= a b]] c]",
		"a OR b AND c = d":      "[OR a [AND b [= c d]]]",
		"!a && b == c ^= d":     "[AND [NOT a] [<> [= b c] d]]",
		"f() + g(a, h(*))":      "[+ [f] [g a [h *]]]",
		":lkp.rates(a, 1)":      "[rates a 1]",
		"`and` || 'it''s'":      "[|| and it's]",
		`"a\" || '--b'`:         `[|| a\ --b]`,
		"a -- b\r\n+ // c\n.5":  "[+ a .5]",
		"$$x + $${y z} * 1e+3":  "[+ x [* y z 1e+3]]",
		"größe + $PMa@TableNam": "[+ größe $PMa@TableNam]",
	} {
		parsed, err := Parser{}.Parse(text)
		if assert.Nil(t, err, text) {
			assert.Equal(t, want, shape(parsed), text)
			assert.Equal(t, text, parsed.String())
		}
	}
}
