package csv_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

const (
	bare        = `"header": false`
	threeFields = `"fields": ["id", "name", "city"]`
	bareThree   = bare + ", " + threeFields
)

// read gives the rows without a header, and checks that a slow pipe gives the same.
func read(t *testing.T, source, text string) (string, error) {
	t.Helper()
	filestest.Given(t, text)
	o := filestest.Copy{Source: source, Target: bare}.Run(t)
	slow := iotest.OneByteReader(strings.NewReader(text))
	piped := filestest.Copy{Source: strings.TrimSuffix(`"path": "-", `+source, ", "), Target: bare, Stdin: slow}.Run(t)
	require.Equal(t, o.Err == nil, piped.Err == nil, text)
	if o.Err == nil {
		require.Equal(t, o.Stdout, piped.Stdout, text)
	}
	return o.Stdout, o.Err
}

type readCase struct{ source, text, want string }

func requireRead(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		got, err := read(t, c.source, c.text)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, got, c.text)
	}
}

func requireRefused(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		_, err := read(t, c.source, c.text)
		assert.ErrorContains(t, err, c.want, c.text)
	}
}

func TestSurplusValuesWithoutAHeader(t *testing.T) {
	requireRefused(t, []readCase{
		{bare + `, "fields": ["amount"]`, "1,234.50\n2,000.00\n", "line 1: the row has 2 values"},
		{bareThree, "2,Smith, J,Paris\n1,Jones,Rome\n", "line 1: the row has 4 values"},
		{bareThree, "1,Jones,Rome\n2,Smith, J,Paris\n", "line 2: the row has 4 values"},
		{bareThree, "1,Jones,Rome,\n2,Smith, J,Paris\n", "line 2: the row has 4 values"},
		{bareThree + `, "raggedRows": "pad"`, "2,Smith, J,Paris\n", `"raggedRows": "fit"`},
	})
	requireRead(t, []readCase{
		{bareThree, "1,Jones,Rome,\n2,Bo,Oslo\n3,Cy,,\n", "1,Jones,Rome\n2,Bo,Oslo\n3,Cy,\n"},
		{bareThree + `, "raggedRows": "fit"`, "1,Jones,Rome,x\n", "1,Jones,Rome\n"},
	})
}

func TestLongDelimitersAreNeverSplit(t *testing.T) {
	const rows = "1,Ann,Oslo\n2,,Rome\n3,\"Cy\",Bern\n"
	const want = "1,Ann,Oslo\n2,,Rome\n3,Cy,Bern\n"
	for _, delimiter := range []string{";;", "||", ",,", "\t\t", "|||", "~|~", "|~|", "^|^", "<|>", "~|", "|^", "~;~"} {
		written := strings.NewReplacer(",", delimiter)
		text, headed := written.Replace(rows), written.Replace("id,name,city\n"+rows)
		requireRead(t, []readCase{{"", headed, want}, {threeFields, headed, want}})
		for _, source := range []string{bare, bareThree, bareThree + `, "raggedRows": "fit"`} {
			if got, err := read(t, source, text); err != nil {
				assert.ErrorContains(t, err, `set "delimiter": "`+strings.ReplaceAll(delimiter, "\t", `\t`)+`"`)
			} else {
				assert.Equal(t, want, got, delimiter)
			}
		}
	}
	requireRead(t, []readCase{
		{bareThree, "1;;Ann;;Oslo\n2;;a;b;;Rome\n", "1,Ann,Oslo\n2,a;b,Rome\n"},
		{bareThree, "1~|~a|b~|~Oslo\n2~|~Bo~|~Rome\n", "1,a|b,Oslo\n2,Bo,Rome\n"},
		{bare, "1~|~Smith, J~|~Oslo\n", "1,\"Smith, J\",Oslo\n"},
	})
	requireRefused(t, []readCase{{bare + `, "fields": ["id", "name"]`, "1||Smith, J\n", `"||" or by ","`}})
}

func TestEmptyValuesAndMarksAreNoLongDelimiter(t *testing.T) {
	requireRead(t, []readCase{
		{bareThree, "1;;Oslo\n2;;Rome\n", "1,,Oslo\n2,,Rome\n"},
		{bareThree, "1||Oslo\n", "1,,Oslo\n"},
		{bare + `, "fields": ["a", "b", "c", "d", "e"]`, "1;;x;;y\n", "1,,x,,y\n"},
		{bare, "1,,Oslo\n2,,Rome\n", "1,,Oslo\n2,,Rome\n"},
		{bare, "1;;x;;y\n2;b;x;;y\n", "1,,x,,y\n2,b,x,,y\n"},
		{bare, "1;;\n2;;\n", "1,,\n2,,\n"},
		{bare, "a|-1|-2\n", "a,-1,-2\n"},
		{bare, "a|$1|$2\n", "a,$1,$2\n"},
		{bare, "1|-|x\n", "1,-,x\n"},
		{bare, "/a/,/b/\n", "/a/,/b/\n"},
		{bareThree, "a,1||2||3,b\nc,3,d\n", "a,1||2||3,b\nc,3,d\n"},
		{"", "a,,b\n1,,2\n", "1,,2\n"},
		{"", "a;;b;;c\n1;x;2;;3\n", "1,x,2,,3\n"},
		{"", "a,#,b\n1,2,3\n", "1,2,3\n"},
	})
}

func TestMarksAtTheEdgesOfValuesAreKept(t *testing.T) {
	const bareTwo = bare + `, "fields": ["a", "b"]`
	texts := []string{
		"AA-,-5.25\nBB-,-1.10\n", "https://a.com/,/home\n", "A+,+4712345678\n", "growth %,% share\n5%,%7\n", "a,~b\n1,~2\n",
	}
	for _, mark := range "-+/\\%$€£.'`#*_@&=!?:<>()[]{}" {
		marked := strings.NewReplacer("M", string(mark))
		texts = append(texts, marked.Replace("aM,Mb\n1M,M2\n"), marked.Replace("a,Mb\n1,M2\n"))
	}
	for _, text := range texts {
		_, rows, _ := strings.Cut(text, "\n")
		for _, delimiter := range []string{",", ";", "\t", "|"} {
			written := strings.ReplaceAll(text, ",", delimiter)
			if !strings.Contains(written, "|~") {
				requireRead(t, []readCase{{bareTwo, written, text}, {bare, written, text}, {"", written, rows}})
			}
		}
	}
}

func TestAFileWithoutItsHeaderFails(t *testing.T) {
	for _, text := range []string{"", "\ufeff", "\xff\xfe", "\n\r\n", " \n", ",,\n"} {
		for _, source := range []string{threeFields, bareThree + `, "skipRows": 1`} {
			requireRefused(t, []readCase{{source, text, `set "allowEmpty": true`}})
			requireRead(t, []readCase{{source + `, "allowEmpty": true`, text, ""}})
		}
		requireRead(t, []readCase{{bareThree, text, ""}})
	}
	requireRead(t, []readCase{{threeFields, "id,name,city", ""}, {bareThree + `, "skipRows": 1`, "title\n", ""}})
}

func TestABlankLineInOneColumnMayBeANull(t *testing.T) {
	requireRefused(t, []readCase{
		{"", "a\n1\n\n2\n", "line 3: the line is blank"},
		{"", "a\n1\n" + strings.Repeat("\n", 40_000) + "2\n", "line 3: the line is blank"},
	})
	requireRead(t, []readCase{
		{"", "\na\n1\n2\n\n\n", "1\n2\n"},
		{`"skipBlankRows": true`, "a\n1\n\n2\n", "1\n2\n"},
		{`"skipBlankRows": false`, "a\n1\n\n2\n", "1\n\n2\n"},
	})
}

func TestColumnsWithoutANameOfTheirOwn(t *testing.T) {
	requireRead(t, []readCase{
		{`"fields": ["a", "column1"]`, ",a\n1,2\n", "2,1\n"},
		{`"fields": ["a_2", "a"]`, "a,b,A\n1,2,3\n", "3,1\n"},
		{`"fields": ["column2_", "column2"]`, "column2,,b\n1,2,3\n", "2,1\n"},
		{`"fields": ["column3"]`, "a,b,\n1,2,3\n", "3\n"},
		{"", "a,b,\n1,2,\n3,4,5\n", "1,2,\n3,4,5\n"},
	})
}

func TestExactChangesNoValue(t *testing.T) {
	typed := func(name string) string { return `"exact": true, "fields": [{"name": "a", "type": "` + name + `"}]` }
	requireRefused(t, []readCase{
		{typed("decimal(9,1)"), "a\n1.55\n", "would be rounded as decimal(9,1); declare 2 decimals"},
		{typed("decimal(9,1)") + `, "decimalSeparator": ","`, "a\n0,04\n", "would be rounded"},
		{typed("bigint"), "a\n007\n", "would lose its leading 0"},
		{typed("bigint"), "a\n+4930123456\n", "would lose its leading +"},
		{typed("bigint"), "a\n12E3\n", "would lose its exponent"},
		{typed("double"), "a\n0.12345678901234567891\n", "would lose digits"},
		{typed("double"), "a\n1e-400\n", "would lose digits"},
		{typed("boolean"), "a\nN\n", "would become true or false"},
	})
	requireRead(t, []readCase{
		{typed("decimal(9,1)"), "a\n 1.500 \n0.5\n-2\n", "1.5\n0.5\n-2.0\n"},
		{typed("double"), "a\n0.30000000000000004\n15e-1\n", "0.30000000000000004\n1.5\n"},
		{`"exact": true`, "a,b\n x , \"y,z\" \n \n", "\" x \",\"y,z\"\n"},
		{`"exact": true, "trim": true`, "a,b\n x ,y\n", "x,y\n"},
		{`"nullNumbers": ["NA"], ` + textAndNumber, "a,b\nNA,NA\n", "NA,\n"},
	})
}

func TestAValueThatWouldSplitItsRowIsARowError(t *testing.T) {
	for _, c := range []struct{ target, row string }{
		{`"quoting": "none"`, `"x,y",1`},
		{`"quote": ""`, "\"x\ny\",1"},
		{`"quoting": "none", "delimiter": "||"`, "x|,1"},
		{`"quoting": "none", "decimalSeparator": ","`, "x,1.5"},
	} {
		filestest.Given(t, "a,b\nfine,\n"+c.row+"\n")
		job := filestest.Copy{Source: textAndNumber, Target: c.target, Session: `"stopOnErrors": 0`}
		assert.Equal(t, "a,b\nfine,\n", strings.ReplaceAll(job.Run(t).Rows(t), "||", ","), c.target)
		job.Session = ""
		assert.ErrorContains(t, job.Run(t).Err, "would split its row")
	}
	filestest.Given(t, "\"a,b\"\n\"1,2\"\n")
	assert.ErrorContains(t, filestest.Copy{Target: `"quoting": "none"`}.Run(t).Err, `the name "a,b" holds the delimiter`)
	assert.Equal(t, "1,2\n", filestest.Copy{Target: `"quoting": "none", "header": false`}.Run(t).Rows(t))
}
