package expression

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// shownPatternLength is how many characters of a faulty pattern a message shows.
const shownPatternLength = 60

// Patterns run on package regexp, which never backtracks without bound. An engine
// that does would need a timeout, and the same input could then give other rows.

func patternFunctions() []function {
	return []function{
		{"REG_MATCH(text, pattern)", "Whether the pattern matches the whole text.", compileRegMatch},
		{"REG_EXTRACT(text, pattern [, group [, fromStart]])",
			"What that group (1) holds in the first match, or NULL; group 0 is the whole match. " +
				"If `fromStart` is true, the match must begin the text.", compileRegExtract},
		{"REG_REPLACE(text, pattern, new [, count])",
			"The text with the first `count` matches replaced, or all if that is left out or under 1. " +
				"In `new`, `$1` to `$9` stand for the groups that the pattern has.", compileRegReplace},
	}
}

// backtrackingConstructs names what Perl has and we do not, by how the parser's
// complaint begins.
var backtrackingConstructs = []struct {
	written *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^\(\?<?[=!]`),
		"lookahead and lookbehind are not supported; match that text too, and take a group with REG_EXTRACT or $1"},
	{regexp.MustCompile(`^(\\[1-9gk]|\(\?P=)`), "backreferences are not supported; compare the results of two REG_EXTRACT calls"},
	{regexp.MustCompile(`^(\(\?>|([*+?]|\{[\d,]+\})\+)`),
		"atomic groups and possessive repeats are not supported; use a plain group or repeat"},
	{regexp.MustCompile(`^\(\?[R(|&\d]`), "recursion and conditional groups are not supported; use several patterns with IIF"},
}

func explainPattern(pattern string, err error) error {
	fault, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	advice := fmt.Sprintf(`%s; correct it, or put \ before a character that stands for itself`, fault.Code)
	if fault.Code == syntax.ErrInvalidRepeatSize {
		advice = "a repeat count must be from 0 to 1000, the smaller first; use * or +, and test the LENGTH"
	}
	for _, construct := range backtrackingConstructs {
		if construct.written.MatchString(fault.Expr) {
			advice = construct.advice
		}
	}
	return fmt.Errorf("pattern '%s' is wrong at '%s': %s",
		column.Truncate(pattern, shownPatternLength), column.Truncate(fault.Expr, shownPatternLength), advice)
}

func compilePattern(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	return compiled, explainPattern(pattern, err)
}

// compileWholePattern compiles a pattern that must match all of a text.
func compileWholePattern(pattern string) (*regexp.Regexp, error) {
	if _, err := compilePattern(pattern); err != nil {
		return nil, err
	}
	if compiled, err := regexp.Compile(`\A(?:` + pattern + `)\z`); err == nil {
		return compiled, nil
	}
	// The pattern ends inside a \Q quotation.
	return compilePattern(`\A(?:` + pattern + `\E)\z`)
}

func compileRegMatch(c *call) *Expression {
	text := c.text(0)
	pattern, compiledOf := prepared(c, 1, compileWholePattern)
	return lift2(booleanType, text, pattern, func(_ *Frame, text, pattern string) (int64, error) {
		compiled, err := compiledOf(pattern)
		if err != nil {
			return 0, err
		}
		return truth(compiled.MatchString(text)), nil
	})
}

func compileRegExtract(c *call) *Expression {
	text := c.text(0)
	pattern, compiledOf := prepared(c, 1, compilePattern)
	withGroup := func(pattern string, group int64) (*regexp.Regexp, error) {
		compiled, err := compiledOf(pattern)
		if err == nil && (group < 0 || group > int64(compiled.NumSubexp())) {
			err = fmt.Errorf("pattern '%s' has no group %d; put the part that you want in parentheses, "+
				"or ask for group 0, the whole match", column.Truncate(pattern, shownPatternLength), group)
		}
		return compiled, err
	}
	group := c.or(2, c.whole, one)
	source, isConstant := constantText(pattern)
	if number, ok := constantWhole(group); ok && isConstant {
		if _, err := withGroup(source, number); err != nil {
			return c.fail(c.place(min(2, c.count()-1)), "%v", err)
		}
	}
	operands := []*Expression{text, pattern, group, c.or(3, c.flag, zero)}
	return liftRow(stringType, operands, 4, func(_ *Frame, a args) (string, error) {
		compiled, err := withGroup(a.text(1), a.whole(2))
		if err != nil {
			return "", err
		}
		match, group := compiled.FindStringSubmatchIndex(a.text(0)), a.whole(2)
		if match == nil || match[2*group] < 0 || a.whole(3) != 0 && match[0] > 0 {
			return "", errNull
		}
		return a.text(0)[match[2*group]:match[2*group+1]], nil
	})
}

func compileRegReplace(c *call) *Expression {
	text := c.text(0)
	pattern, compiledOf := prepared(c, 1, compilePattern)
	operands := []*Expression{text, pattern, c.text(2), c.or(3, c.whole, zero)}
	return liftRow(stringType, operands, 4, func(f *Frame, a args) (string, error) {
		compiled, err := compiledOf(a.text(1))
		if err != nil {
			return "", err
		}
		count := math.MaxInt
		if a.whole(3) > 0 {
			count = int(a.whole(3))
		}
		text, result, end := a.text(0), f.textBuffer(), 0
		for _, match := range compiled.FindAllStringSubmatchIndex(text, count) {
			if result, err = appendExpanded(f, append(result, text[end:match[0]]...), a.text(2), text, match); err != nil {
				return "", err
			}
			end = match[1]
		}
		return f.keep(append(result, text[end:]...))
	})
}

// appendExpanded writes a template with the groups of a match in place of $1 to $9.
func appendExpanded(f *Frame, dst []byte, template, text string, match []int) ([]byte, error) {
	for {
		before, after, found := strings.Cut(template, "$")
		dst = append(dst, before...)
		if err := f.checkLength(len(dst)); err != nil || !found {
			return dst, err
		}
		if after == "" || after[0] < '1' || after[0] > '9' || 2*int(after[0]-'0') >= len(match) {
			dst = append(dst, '$')
			template = after
			continue
		}
		if group := match[2*int(after[0]-'0'):]; group[0] >= 0 {
			dst = append(dst, text[group[0]:group[1]]...)
		}
		template = after[1:]
	}
}
