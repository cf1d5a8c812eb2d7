package sql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kindNames = [...]string{
	Space: "space", Comment: "comment", Hint: "hint", Word: "word", Number: "number", Symbol: "symbol",
	Placeholder: "placeholder", QuotedName: "name", String: "string", EscapedString: "escaped",
	DollarString: "dollar", Blob: "blob", Unclosed: "unclosed",
}

// scanCases gives the kind and the value of each token that is not white space.
var scanCases = []struct {
	lexicon    *Lexicon
	text, want string
}{
	{SQLite, "\ufeffé$1.b->>'it''s'", "word(é$1) symbol(.) word(b) symbol(->>) string(it's)"},
	{SQLite, "1. .5e-3 0x1F 1_000.5 1-2", "number(1.) number(.5e-3) number(0x1F) number(1_000.5) number(1) symbol(-) number(2)"},
	{SQLite, "[a[\"b] `a``b` \"a\"\"b\"", "name(a[\"b) name(a`b) name(a\"b)"},
	{SQLite, `X'0f' ax'0f' e'\'`, `blob(0f) word(ax) string(0f) word(e) string(\)`},
	{SQLite, "?1 :a @a $a", "placeholder(?1) placeholder(:a) placeholder(@a) placeholder($a)"},
	{SQLite, "--a\n/* /* */ */ /*! open", "comment(--a\n) comment(/* /* */) symbol(*) symbol(/) comment(/*! open)"},
	{SQLite, "[open 'a'", "unclosed([open 'a')"},
	{PostgreSQL, "/* /* */ ' */ a[1]::b", "comment(/* /* */ ' */) word(a) symbol([) number(1) symbol(]) symbol(::) word(b)"},
	{PostgreSQL, `E'\'\n''a' '\' ? $1`, `escaped('\n'a) string(\) symbol(?) placeholder($1)`},
	{PostgreSQL, "$a$ $$ ' $a$ a$b$", "dollar( $$ ' ) word(a$b$)"},
	{PostgreSQL, "$$P $$ $$P $$ $$$$a $$$$", "placeholder($$P) dollar( $$P ) dollar(a )"},
	{PostgreSQL, "$a$ $b$", "unclosed($a$ $b$)"},
	{MySQL, `"a\"\\" 'b\'`, `escaped(a"\\) unclosed('b\')`},
	{MySQL, "1--2 #a\n-- b", "number(1) symbol(-) symbol(-) number(2) comment(#a\n) comment(-- b)"},
	{MySQL, "/*!5 a */ /*+ b */ $a ?", "hint(/*!5 a */) hint(/*+ b */) word($a) placeholder(?)"},
	{OracleOrSQLServer, "[it's] ^= t@link", "name(it's) symbol(^=) word(t) placeholder(@link)"},
}

func TestEachProductHasItsOwnTokens(t *testing.T) {
	for _, c := range scanCases {
		var got []string
		for _, token := range c.lexicon.Scan(c.text) {
			if token.Kind != Space {
				got = append(got, kindNames[token.Kind]+"("+token.Value()+")")
			}
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.text)
	}
}

func FuzzTokensMakeUpTheInput(f *testing.F) {
	for _, c := range scanCases {
		for end := range len(c.text) + 1 {
			f.Add(c.text[:end])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, lexicon := range []*Lexicon{SQLite, PostgreSQL, MySQL, OracleOrSQLServer} {
			var joined strings.Builder
			for _, token := range lexicon.Scan(text) {
				require.NotEmpty(t, token.Text)
				require.Equal(t, joined.Len(), token.At)
				require.LessOrEqual(t, len(token.Value()), len(token.Text))
				joined.WriteString(token.Text)
			}
			require.Equal(t, text, joined.String())
			for _, token := range lexicon.Code(text) {
				require.Equal(t, text[token.At:token.End()], token.Text)
			}
			quoted := lexicon.Scan(lexicon.Quote(text))
			require.Len(t, quoted, 1)
			require.Equal(t, text, quoted[0].Value())
		}
	})
}

func TestPhrasesMatchOnlyCode(t *testing.T) {
	code := MySQL.Code("/*+ hint */ (/*!50000 Drop*/ /* a */ TABLE `from` 'from' FROM x)")
	assert.Equal(t, "( Drop TABLE `from` 'from' FROM x)", code.String())
	assert.False(t, code.Begins("drop"))
	assert.Equal(t, "Drop TABLE", code.Skip("(").Leading("drop view", "drop table", "drop").String())
	assert.Equal(t, 5, code.Index("from"))
	assert.Equal(t, -1, code.Index("x ) ;"))
}

func TestMentionsFindsWholeWordsInsideQuotesToo(t *testing.T) {
	code := PostgreSQL.Code(`SELECT s.Orders, "a ""b""", lines_2 /* notes */; DO $x$ DELETE FROM items; $x$`)
	for name, want := range map[string]bool{
		"ORDERS": true, `a "b"`: true, "items": true, "lines": false, "tems": false, "notes": false, "": false,
	} {
		assert.Equal(t, want, code.Mentions(name), name)
	}
}
