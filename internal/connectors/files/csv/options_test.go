package csv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/session"
)

const (
	textAndNumber = `"fields": [{"name": "a"}, {"name": "b", "type": "decimal(8,2)"}]`
	noHeader      = `"header": false, ` + textAndNumber
)

func TestSourceOptions(t *testing.T) {
	for name, c := range map[string]struct{ source, text, want string }{
		"empty is NULL, and quoted is not": {"", "a,b\n,\"\"\n", "a,b\n,\"\"\n"},
		"no fields, so nothing is guessed": {"", "a,b,\n007,22_11_3,\n", "a,b\n007,22_11_3\n"},
		"unnamed column":                   {"", ",b\n1,2\n", "column1,b\n1,2\n"},
		"header alone":                     {"", "a;b", "a,b\n"},
		"comma inside a quoted name":       {"", "a;\"b,c\"\n1;2\n", "a,\"b,c\"\n1,2\n"},
		"line break inside a name":         {textAndNumber, "\"x\ny\",a,b\n1,2,3\n", "a,b\n2,3.00\n"},
		"header by position":               {noHeader, "x;1\ny;2\n", "a,b\nx,1.00\ny,2.00\n"},
		"header, and more columns":         {noHeader + `, "raggedRows": "fit"`, "x,1,z\ny,2,z\n", "a,b\nx,1.00\ny,2.00\n"},
		"header, and no fields":            {`"header": false`, "\r\n\nx|1\n", "column1,column2\nx,1\n"},
		"header, and a decimal comma":      {noHeader + `, "decimalSeparator": ","`, "x;2,5\n", "a,b\nx,2.50\n"},
		"header, and one field":            {`"header": false, "fields": ["a"]`, "x;y\n", "a\nx;y\n"},
		"header, and an empty file":        {noHeader, "\n", "a,b\n"},
		"delimiter":                        {`"delimiter": "~|"`, "a~|b\n1,~~|2\n", "a,b\n\"1,~\",2\n"},
		"delimiter by name":                {`"delimiter": "tab"`, "a\tb,c\n\t2\n", "a,\"b,c\"\n,2\n"},
		"quote":                            {`"quote": "'"`, "a,b\n'x,''y',\"\n", "a,b\n\"x,'y\",\"\"\"\"\n"},
		"no quote":                         {`"quote": ""`, "a,b\n\"x,y\"\n", "a,b\n\"\"\"x\",\"y\"\"\"\n"},
		"quote inside a bare value":        {"", "a,b\n5\" nail,2\n", "a,b\n\"5\"\" nail\",2\n"},
		"escape": {
			`"escape": "\\"`, "a,b\nx\\,y\\\\,\"C:\\d\\\"\"\n", "a,b\n\"x,y\\\",\"C:\\d\"\"\"\n",
		},
		"encoding":                      {`"encoding": "cp1252"`, "a\n\x80\xe9\n", "a\n€é\n"},
		"encoding of two bytes":         {`"encoding": "Shift_JIS"`, "a|b\n\x83\x7c|2\n", "a,b\nポ,2\n"},
		"encoding of a mainframe":       {`"encoding": "IBM037"`, "\x81\x6b\x82\x25\xf1\x6b\xf2\x25", "a,b\n1,2\n"},
		"a mark wins over encoding":     {`"encoding": "latin1"`, "\ufeffa\né\n", "a\né\n"},
		"skipRows":                      {`"skipRows": 2`, "a \"title\r\n\r\na\n1\n", "a\n1\n"},
		"skipRows past the end":         {`"skipRows": 9, "allowEmpty": true, ` + textAndNumber, "x\n", "a,b\n"},
		"skipFooterRows":                {`"skipFooterRows": 2`, "a\n1\nx\n\ny,\"z\n\n", "a\n1\n"},
		"skipFooterRows past the start": {`"skipFooterRows": 2000000000`, "a\n1\n", "a\n"},
		"nullValues": {
			`"nullValues": ["-", "-1"], ` + textAndNumber, "a,b\n-,-1\n\"-\",\"-\"\n", "a,b\n,\n-,\n",
		},
		"trim":          {"", "a,b\n x ,\" y \"\n", "a,b\nx,\" y \"\n"},
		"no trim":       {`"trim": false`, "a, b\n x , \n", "a,b\n\" x \",\" \"\n"},
		"skipBlankRows": {`"skipBlankRows": false`, "a,b\n\n1,2\n,\n", "a,b\n,\n1,2\n,\n"},
		"raggedRows":    {`"raggedRows": "pad"`, "a,b\n1\n2,3,,\n", "a,b\n1,\n2,3\n"},
		"decimalSeparator, one column": {
			`"decimalSeparator": ",", "fields": [{"name": "a", "type": "double"}]`, "a\n1,5\n", "a\n1.5\n",
		},
		"thousandsSeparator": {
			`"thousandsSeparator": "'", ` + textAndNumber, "a,b\n1'000,-1'000.5\n", "a,b\n1'000,-1000.50\n",
		},
		"added fields": {
			`"rowNumberField": "n", "fileNameField": "f"`, "a\nx\ny\n", "a,n,f\nx,1,in.csv\ny,2,in.csv\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			filestest.Given(t, c.text)
			assert.Equal(t, c.want, filestest.Copy{Source: c.source}.Run(t).Rows(t))
		})
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	for name, c := range map[string]struct{ source, text, message string }{
		"two delimiters":            {"", "a,b;c\n", `holds both "," and ";"; set "delimiter"`},
		"two delimiters, no header": {noHeader, "x;2,5\n", `holds both "," and ";"; set "delimiter"`},
		"a name twice":              {textAndNumber, "a,b,A\n", `columns 1 and 3 of the header are both "a"`},
		"a name twice, no fields":   {"", "a,b,A\n", `two columns named "A"`},
		"a misspelt name":           {`"fields": ["amount", "b"]`, "amout,b\n", `no column "amount"; did you mean "amout"?`},
		"a title, no fields":        {"", "Orders\na,b\n", `if line 2 is the real header, set "skipRows": 1`},
		"a long row":                {"", "a,b\n1,2\n\"x\ny\",2\n1,2,3\n", `line 5: the row has 3 values, and the header has 2`},
		"a long row, when padding":  {`"raggedRows": "pad"`, "a,b\n1,2,3\n", `line 2: the row has 3 values`},
		"text after a quote":        {"", "a,b\n\"x\"y,2\n", `line 2: text follows the quote`},
		"a point in a comma file": {
			`"decimalSeparator": ",", ` + textAndNumber, "a;b\nx;1.234\n", `"1.234" is not a valid decimal`,
		},
		"a group of two digits":     {`"thousandsSeparator": ",", ` + textAndNumber, "a;b\nx;1,23\n", `"decimalSeparator": ","`},
		"blanks, when not trimming": {`"trim": false, ` + textAndNumber, "a,b\nx, 1\n", `set "trim": true`},
		"outside the encoding":      {`"encoding": "US-ASCII"`, "a\n\xe9\n", `line 2, field a`},
		"a workbook":                {"", "PK\x03\x04\x14\x00", "save it as CSV"},
		"nothing, and no fields":    {`"allowEmpty": true`, "", "in.csv is empty, so its fields are not known"},
	} {
		t.Run(name, func(t *testing.T) {
			filestest.Given(t, c.text)
			o := filestest.Copy{Source: c.source}.Run(t)
			require.ErrorContains(t, o.Err, c.message)
			assert.Equal(t, session.Failed, o.Status)
		})
	}
}

func TestTargetOptions(t *testing.T) {
	const text = "a,b\né,-1234.50\n\"x,\"\"y\",\n\"\",0.00\n"
	for target, want := range map[string]string{
		``:                            text,
		`"header": false`:             text[len("a,b\n"):],
		`"headerPrefix": "#"`:         "#" + text,
		`"delimiter": "\t"`:           "a\tb\né\t-1234.50\n\"x,\"\"y\"\t\n\"\"\t0.00\n",
		`"quote": "'"`:                "a,b\né,-1234.50\n'x,\"y',\n'',0.00\n",
		`"escape": "\\"`:              "a,b\né,-1234.50\n\"x,\\\"y\",\n\"\",0.00\n",
		`"quote": "", "escape": "\\"`: "a,b\né,-1234.50\nx\\,\"y,\n,0.00\n",
		`"quoting": "strings"`:        "a,b\n\"é\",-1234.50\n\"x,\"\"y\",\n\"\",0.00\n",
		`"quoting": "all"`:            "\"a\",\"b\"\n\"é\",\"-1234.50\"\n\"x,\"\"y\",\n\"\",\"0.00\"\n",
		`"lineEnd": "\r\n"`:           "a,b\r\né,-1234.50\r\n\"x,\"\"y\",\r\n\"\",0.00\r\n",
		`"nullValue": "é"`:            "a,b\n\"é\",-1234.50\n\"x,\"\"y\",é\n\"\",0.00\n",
		`"encoding": "ISO-8859-1"`:    "a,b\n\xe9,-1234.50\n\"x,\"\"y\",\n\"\",0.00\n",
		`"encoding": "UTF-8-BOM"`:     "\ufeff" + text,
		`"quoting": "none", "allowSplitRows": true`:              "a,b\né,-1234.50\nx,\"y,\n,0.00\n",
		`"decimalSeparator": ",", "thousandsSeparator": "."`:     "a,b\né,\"-1.234,50\"\n\"x,\"\"y\",\n\"\",\"0,00\"\n",
		`"fields": [{"name": "b", "type": "decimal(8,1)"}, "c"]`: "b,c\n-1234.5,\n,\n0.0,\n",
	} {
		t.Run(target, func(t *testing.T) {
			filestest.Given(t, text)
			o := filestest.Copy{Source: textAndNumber, Target: target}.Run(t)
			assert.Equal(t, want, o.Rows(t))
			assert.Empty(t, o.Warnings)
		})
	}
}

func TestATargetFormatsDates(t *testing.T) {
	filestest.Given(t, "d\n2024-01-31\n")
	job := filestest.Copy{
		Source: `"fields": [{"name": "d", "type": "date"}]`,
		Target: `"fields": [{"name": "d", "format": "MON DD, YYYY"}]`,
	}
	assert.Equal(t, "d\n\"Jan 31, 2024\"\n", job.Run(t).Rows(t))
}

func TestEscapeFormulasGuardsTextAndLeavesNumbers(t *testing.T) {
	const text = "a,b,@c\n=1+1,-1.00,+x\n\"=A(1,2)\",,-x\n\"\t=1\",,a=b\n\"\n=1\",,\"\"\n"
	filestest.Given(t, text)
	job := filestest.Copy{Source: `"fields": ["a", {"name": "b", "type": "decimal(8,2)"}, "@c"]`}
	assert.Equal(t, text, job.Run(t).Rows(t))
	job.Target = `"escapeFormulas": true`
	assert.Equal(t, "a,b,'@c\n'=1+1,-1.00,'+x\n\"'=A(1,2)\",,'-x\n'\t=1,,a=b\n\"'\n=1\",,\"\"\n", job.Run(t).Rows(t))
}

func TestTextOutsideTheTargetsEncodingIsARowError(t *testing.T) {
	filestest.Given(t, "a\n漢\n€\n")
	o := filestest.Copy{Target: `"encoding": "cp1252"`, Session: `"stopOnErrors": 0`}.Run(t)
	assert.Equal(t, "a\n\x80\n", o.Rows(t))
	assert.Equal(t, session.Rejected, o.Status)
}

func TestSettingsThatContradictAreRefused(t *testing.T) {
	filestest.Given(t, "a\n1\n")
	for target, message := range map[string]string{
		`"delimiter": ""`:               "the delimiter",
		`"delimiter": "\""`:             "the delimiter",
		`"quote": "ab"`:                 "one ASCII punctuation character",
		`"quote": "", "quoting": "all"`: "no quote to do it with",
		`"lineEnd": ";"`:                "lineEnd cannot be",
		`"nullValue": "a,b"`:            "nullValue holds the delimiter",
		`"encoding": "klingon"`:         "unknown encoding",
		`"thousandsSeparator": "."`:     "are both",
		`"path": "{b}.csv"`:             `no field "b"`,
	} {
		o := filestest.Copy{Target: target}.Run(t)
		require.ErrorContains(t, o.Err, message)
		assert.Equal(t, session.Invalid, o.Status)
	}
}
