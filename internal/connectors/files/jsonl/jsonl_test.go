package jsonl_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/internal/testkit/formattest"
)

const jsonl formattest.Format = "jsonl"

var people = formattest.Fields("id bigint", "first_name string")

func TestEveryTypeComesBack(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Sample{Types: formattest.AllTypes, Rows: 4000, Texts: formattest.AwkwardTexts, HasEmpty: true}.Table(1)
	jsonl.RoundTrip(t, table, "", table.Fields())
	for line := range strings.Lines(formattest.Content(t, "data")) {
		require.True(t, json.Valid([]byte(line)), line)
	}
}

func TestWrittenForm(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Table{
		Columns: []string{"n decimal(38,2)", "s string", "d date", "ok boolean"},
		Rows:    "123456789012345678901234567890.10,\"a\"\"<é>\",2024-01-31,true\n,,,\n",
	}
	out := jsonl.Write(t, table, `"path": "-", "fields": ["n", "s", {"name": "d", "format": "DD.MM.YYYY"}, "ok"]`)
	require.Equal(t, `{"n":123456789012345678901234567890.10,"s":"a\"<é>","d":"31.01.2024","ok":true}
{"n":null,"s":null,"d":null,"ok":null}
`, out.Rows(t))
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	const clean = `{"id":9007199254740993,"first_name":"Zoë"}` + "\n" + `{"id":2}` + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":           clean,
		"Windows":         "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          utf16,
		"no last end":     strings.TrimSpace(clean),
		"blank lines":     "\n" + strings.ReplaceAll(clean, "\n", " \n\t\n"),
		"other names":     strings.NewReplacer("id", "ID", "first_name", "First Name").Replace(clean),
		"escapes":         strings.NewReplacer("id", `\u0069d`, "ë", `\u00eb`).Replace(clean),
		"extra keys":      strings.ReplaceAll(clean, `{"id`, `{"x":{"id":[7]},"x":0,"id`),
		"numbers as text": strings.NewReplacer("9007199254740993", `" 9007199254740993"`, ":2", ":0.2E1").Replace(clean),
		"a closer key":    strings.NewReplacer(`"first_name"`, `"firstname":"no","first-name":"no","FIRST_NAME"`).Replace(clean),
		"null":            strings.Replace(clean, ":2", `:2,"first_name":null`, 1),
	} {
		require.Equal(t, "9007199254740993,Zoë\n2,\n", jsonl.ReadText(t, content, people).Rows(t), name)
	}
}

func TestValues(t *testing.T) {
	fields := formattest.Fields("s string", "n decimal(5,2)", `d date "format": "YYYYMMDD"`)
	out := jsonl.ReadText(t, `{"s": {"a": [1]}, "n": 1.005, "d": 20240131}
{"s": 1.50, "n": "", "d": "n/a"}
{"s": ""}`, fields+`, "nullValues": ["n/a"]`)
	require.Equal(t, "\"{\"\"a\"\": [1]}\",1.01,2024-01-31\n1.50,,\n\"\",,\n", out.Rows(t))
}

func TestBadLinesAreRowErrors(t *testing.T) {
	for line, cause := range map[string]string{
		`{"id": 1,}`:                  "not valid JSON at character 9",
		`{"id": 1`:                    "ends inside its object",
		`{"id": 1},`:                  "text follows the object",
		`[{"id": 1}]`:                 "begins a JSON array",
		`id,first_name`:               "not a JSON object",
		`{"id": 1, "ID": 2}`:          "both name this field",
		`{"id": 1.5}`:                 "has a fraction",
		`{"id": 1e19}`:                "out of range",
		`{"id": [1]}`:                 "keep a nested value",
		`{"id": "n/a"}`:               "nullValues",
		`{"id": NaN}`:                 "NaN or Infinity",
		`{"id": -Infinity}`:           "NaN or Infinity",
		`{"first_name": "\ud800 ab"}`: "not valid JSON",
		"{\"first_name\": \"\xe9\"}":  "not UTF-8",
	} {
		out := jsonl.ReadText(t, "{\"id\": 1}\n\n"+line+"\r\n{\"id\": 4}\n", people, formattest.NeverStopping)
		require.Equal(t, "1,\n4,\n", out.Rows(t), line)
		rejection := formattest.Rejections(t, out, "in")[0]
		require.Contains(t, rejection, cause)
		require.Contains(t, rejection, `"file":"data","line":3`)
		require.Equal(t, line+"\r\n", formattest.Content(t, filepath.Join(out.Rejects, "in.jsonl")))
	}
}

func TestLineNumbersSurviveBatches(t *testing.T) {
	out := jsonl.ReadText(t, strings.Repeat("{\"id\": 1}\r\n\r\n", 10_000)+"oops", people)
	require.ErrorContains(t, out.Err, "data line 20001")
}

func TestAKeyThatIsInNoLine(t *testing.T) {
	const misspelt = `{"id": 1, "frist_name": "Al"}`
	require.ErrorContains(t, jsonl.ReadText(t, misspelt, people).Err, `did you mean "frist_name"?`)
	require.ErrorContains(t, jsonl.ReadText(t, `{"data": {"id": 1}}`, people).Err, `no line has the key "id"`)
	require.Equal(t, "1,\n", jsonl.ReadText(t, misspelt, people+`, "allowMissingKeys": true`).Rows(t))

	out := jsonl.ReadText(t, `{"id": 1, "city": "Oslo"}`, people)
	require.Equal(t, "1,\n", out.Rows(t))
	require.Len(t, out.Warnings, 1)
	require.Contains(t, out.Warnings[0], `no line has the key "first_name"`)
}

func TestLinesAreBounded(t *testing.T) {
	line := func(size int) string { return `{"first_name":"` + strings.Repeat("x", size-17) + "\"}\r\n" }
	require.Len(t, jsonl.ReadText(t, line(1<<20), people, `"memory": "8MB"`).Rows(t), 1<<20-15)
	require.ErrorContains(t, jsonl.ReadText(t, "{}\n"+line(2<<20), people, `"memory": "8MB"`).Err,
		"data line 2: the row is longer than the limit of 1MB")
}

func TestAppend(t *testing.T) {
	filestest.InFolder(t, map[string]string{"data": `{"id":1}`, "other": "id\n1\n"})
	table := formattest.Table{Columns: []string{"id integer"}, Rows: "2\n"}
	for range 2 {
		require.NoError(t, jsonl.Write(t, table, `"append": true`).Err)
		require.NoError(t, jsonl.Write(t, table, `"append": true, "path": "data.gz"`).Err)
	}
	require.Equal(t, "{\"id\":1}\n{\"id\":2}\n{\"id\":2}\n", formattest.Content(t, "data"))
	require.Equal(t, "2\n2\n", jsonl.Read(t, table.Fields()+`, "path": "data.gz"`).Rows(t))
	require.ErrorContains(t, jsonl.Write(t, table, `"append": true, "path": "other"`).Err, "does not hold JSON objects")
}

// FuzzReader holds the source to encoding/json's judgement of a line.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		`{"k":"a\u00e9\n"}`, `{"K":1.5e3,"x":[{}]}`, `{"k":null}`, `{"k":"a"}{}`, `{"k"}`,
		`{"k":"a",}`, "{\"k\":\"\xff\"}", `{`, `[]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		filestest.InFolder(t, map[string]string{"data": content})
		out := filestest.Run(t, `{"session": {"stopOnErrors": 0},
			"sources": [{"name": "in", "type": "jsonl", "path": "data", "fields": ["k"]}],
			"targets": [{"name": "out", "type": "jsonl", "input": "in", "path": "-"}]}`, nil)
		rows := out.Rows(t)
		if strings.ContainsAny(content, "\r\n") || !strings.HasPrefix(content, "{") {
			return
		}
		var given map[string]json.RawMessage
		if json.Unmarshal([]byte(strings.TrimSpace(content)), &given) != nil {
			require.Empty(t, rows)
			return
		}
		var want, got struct{ K *string }
		if given["k"] != nil && len(given) == 1 && json.Unmarshal([]byte(content), &want) == nil && rows != "" {
			require.NoError(t, json.Unmarshal([]byte(rows), &got))
			require.Equal(t, want, got)
		}
	})
}
