package mapping

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/textfile"
	"github.com/riffle/riffle/internal/testkit/textfiletest"
)

func at(line, column int) Position { return Position{"f", line, column} }

func TestValuesKnowTheirPlaces(t *testing.T) {
	want := &Value{Kind: Object, Position: at(1, 1), Members: []Member{
		{"é😀", &Value{Kind: Number, Text: "1.50e0", Position: at(1, 8)}, at(1, 2)},
		{"list", &Value{Kind: List, Position: at(3, 11), Items: []*Value{
			{Kind: Text, Text: "日\n", Position: at(3, 12)},
			{Kind: Boolean, Text: "true", Position: at(3, 20)},
			{Position: at(4, 1)},
			{Kind: Object, Position: at(4, 6)},
		}}, at(3, 2)},
	}}
	for _, text := range textfiletest.Spellings("{\"é😀\": 1.50e0,\n\n\t\"list\" : [\"日\\n\" , true,\nnull,{}]}\n") {
		m, err := Parse("f", []byte(text))
		require.NoError(t, err, "%q", text)
		assert.Equal(t, &Mapping{Root: want}, m, "%q", text)
	}
}

var syntaxCases = []struct{ text, place, cure string }{
	{`{"a": 1,}`, "1:8", "remove this comma"},
	{"{\"a\": [1,\n ]}", "1:9", "remove this comma"},
	{`{"a": [1,,2]}`, "1:10", "remove this comma"},
	{`{"a", 1}`, "1:5", "colon"},
	{`{"a": , "b": 1}`, "1:7", "give the property a value"},
	{"{\n // why\n \"a\": 1}", "2:2", "JSON has no comments"},
	{`{"a": 1 /* why */}`, "1:9", "JSON has no comments"},
	{"# why\n{}", "1:1", "JSON has no comments"},
	{"{} // why", "1:4", "more text after the closing brace"},
	{`{"é": "C:\data"}`, "1:10", `write a backslash as \\`},
	{`{"a": "C:\users\me"}`, "1:10", `write a backslash as \\`},
	{`{'a': 1}`, "1:2", "straight double quotes"},
	{`{"a": “b”}`, "1:7", "straight double quotes"},
	{`{a: 1}`, "1:2", "quote"},
	{`{"a": 1 "b": 2}`, "1:9", "missing comma"},
	{"{\"a\": \"b\n}", "1:9", "close the quote on this line"},
	{"{\"a/b\": 1,\n \"a/b\": 2}", "2:2", `the property "a/b" is given twice`},
	{`{"a": [1, `, "1:11", "ends too early"},
	{`{"a": "b`, "1:9", "ends too early"},
	{`{"a"`, "1:5", "ends too early"},
	{" \n", "1:1", "the file is empty"},
	{"", "1:1", "the file is empty"},
	{"{}\n}", "2:1", "more text after the closing brace"},
	{" []", "1:2", "begin it with {"},
	{"{\n\"caf\xe9\": 1}", "2:5", "save the file as UTF-8"},
	{"\ufeff{\"\ufffd\": \"\xe9\"}", "1:8", "save the file as UTF-8"},
	{textfiletest.InUTF16(binary.LittleEndian, "{}"), "1:2", "save the file as UTF-8"},
	{`{"a":` + strings.Repeat("[", maxNesting), "1:69", "nested more than 64 deep"},
}

func TestSyntaxErrorsGiveAPlaceAndACure(t *testing.T) {
	for _, c := range syntaxCases {
		_, err := Parse("f", []byte(c.text))
		var findings Findings
		require.ErrorAs(t, err, &findings, "%q", c.text)
		assert.Equal(t, "f:"+c.place, findings[0].Position.String(), "%q", c.text)
		assert.Contains(t, findings[0].Message, c.cure, "%q", c.text)
	}
}

func TestEveryCutOffFileEndsTooEarly(t *testing.T) {
	const whole = `{"a": [true, null, -1.5e+3, "\u00e9\ud83d\ude00\n"], "b": {}}`
	for end := 1; end < len(whole); end++ {
		_, err := Parse("f", []byte(whole[:end]))
		assert.ErrorContains(t, err, "ends too early", whole[:end])
	}
}

func TestNestingUpToTheLimitIsRead(t *testing.T) {
	_, err := Parse("f", []byte(strings.Repeat(`{"a":`, maxNesting)+"1"+strings.Repeat("}", maxNesting)))
	assert.NoError(t, err)
}

func TestListsAndObjectsAreLimitedInLength(t *testing.T) {
	list := func(n int) string { return `{"a": [` + strings.Repeat("0,", n-1) + "0]}" }
	object := func(n int) string {
		members := make([]string, n)
		for i := range members {
			members[i] = fmt.Sprintf(`"%d": 0`, i)
		}
		return `{"a": {` + strings.Join(members, ",") + "}}"
	}
	for limit, text := range map[int]func(int) string{maxItems: list, maxMembers: object} {
		_, err := Parse("f", []byte(text(limit)))
		require.NoError(t, err)
		_, err = Parse("f", []byte(text(limit+1)))
		assert.ErrorContains(t, err, "f:1:7: a list may have 100000 items and an object 10000 properties")
	}
}

// checkPlaces requires that each value's position points at its first character.
func checkPlaces(t *testing.T, lines []string, v *Value) {
	character := func(p Position) string { return string([]rune(lines[p.Line-1])[p.Column-1]) }
	starts := []string{Null: "n", Boolean: "tf", Number: "-0123456789", Text: `"`, List: "[", Object: "{"}
	require.Contains(t, starts[v.Kind], character(v.Position))
	for _, item := range v.Items {
		checkPlaces(t, lines, item)
	}
	for _, member := range v.Members {
		require.Equal(t, `"`, character(member.Position))
		checkPlaces(t, lines, member.Value)
	}
}

func FuzzJSON(f *testing.F) {
	for _, c := range syntaxCases {
		f.Add([]byte(c.text))
	}
	for _, text := range textfiletest.Spellings("{\"é\": [1, true,\n null, {\"b\": \"c\"}]}") {
		f.Add([]byte(text))
	}
	f.Add([]byte("{}\u00a0"))
	f.Fuzz(func(t *testing.T, data []byte) {
		root, err := parseObject("f", data)
		if err != nil {
			var findings Findings
			require.ErrorAs(t, err, &findings)
			require.Positive(t, findings[0].Position.Line)
			return
		}
		text, _ := textfile.Decode(data)
		require.True(t, json.Valid([]byte(strings.TrimSpace(string(text)))))
		checkPlaces(t, textfile.Lines(text), root)
	})
}
