package csv_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

const clean = "order_id,name,amount,day\n1,José,1234.50,2024-01-31\n12,Bo Lin,,2024-02-01\n"

func orderFields(dayFormat string) string {
	if dayFormat != "" {
		dayFormat = `, "format": "` + dayFormat + `"`
	}
	return `"fields": [{"name": "order_id", "type": "integer"}, {"name": "name"},
		{"name": "amount", "type": "decimal(8,2)"}, {"name": "day", "type": "date"` + dayFormat + `}]`
}

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	text, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return text
}

func TestFilesAsPeopleSaveThemReadLikeACleanOne(t *testing.T) {
	for name, text := range map[string]string{
		"semicolons":      changed(",", ";"),
		"tabs":            changed(",", "\t"),
		"bars":            changed(",", "|"),
		"CR":              changed("\n", "\r"),
		"CRLF":            changed("\n", "\r\n"),
		"mixed line ends": changed("day\n", "day\r\n", "31\n", "31\r"),
		"byte-order mark": "\ufeff" + clean,
		"UTF-16LE": encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
			changed(",", "\t", "\n", "\r\n")),
		"UTF-16BE":                     encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"no last line end":             strings.TrimSuffix(clean, "\n"),
		"blank lines":                  "\n" + changed("\n", "\n\n \n"),
		"rows of bare separators":      ",,,\n" + changed("\n", "\n,,,\n"),
		"trailing separator":           changed("\n", ",\n"),
		"trailing separator on rows":   changed("1\n", "1,\n"),
		"trailing separator on header": changed("day\n", "day,\n"),
		"every field quoted":           strings.TrimSuffix("\ufeff\""+changed(",", `";"`, "\n", "\"\r\n\""), `"`),
		"blanks around values":         changed(",", " ,\t ", "\n", " \n"),
		"blanks around quotes":         changed("José", ` "José" `),
		"header in another case":       changed("order_id,name", "ORDER_ID,Name"),
		"spaces for underscores":       changed("order_id", "Order Id"),
		"another order":                "day,amount,name,order_id\n2024-01-31,1234.50,José,1\n2024-02-01,,Bo Lin,12\n",
		"extra columns": changed("order_id", "x,order_id", "day\n", "day,y;z\n", "31\n", "31,a\nb,", "01\n", "01,\n",
			"1,J", ",1,J"),
		"exact numbers":          changed("12,", "12.0,", "1234.50", "1.2345E3", "1,J", "+1e0,J"),
		"dates with slashes":     changed("-", "/"),
		"dates with month names": changed("2024-01-31", "31 Jan 2024", "2024-02-01", `"February 1, 2024"`),
	} {
		t.Run(name, func(t *testing.T) {
			filestest.Given(t, text)
			assert.Equal(t, clean, filestest.Copy{Source: orderFields("")}.Run(t).Rows(t))
			slow := iotest.OneByteReader(strings.NewReader(text))
			piped := filestest.Copy{Source: `"path": "-", ` + orderFields(""), Stdin: slow}
			assert.Equal(t, clean, piped.Run(t).Rows(t))
		})
	}
}

func TestAmbiguousFilesStopAndNameTheOptionThatCuresThem(t *testing.T) {
	for name, c := range map[string]struct{ text, place, cure, dayFormat string }{
		"title":                {"Orders, January\n\n" + clean, "line 1", `"skipRows": 2`, ""},
		"padded title":         {"Orders;;;\n" + changed(",", ";"), "line 1", `"skipRows": 1`, ""},
		"sep line":             {"sep=;\n" + changed(",", ";"), "line 1", `"skipRows": 1 and "delimiter": ";"`, ""},
		"padded sep line":      {"sep=,,,\r\n" + clean, "line 1", `"skipRows": 1 and "delimiter": ","`, ""},
		"totals":               {clean + "Total,,1234.50,\n", "line 4", `"skipFooterRows": 1`, ""},
		"totals, then padding": {clean + ",,,\nGrand total:,,1234.50,\n,,,\n", "line 5", `"skipFooterRows": 1`, ""},
		"count of rows":        {clean + "Rows: 2\n", "line 4", `"skipFooterRows": 1`, ""},
		"decimal commas":       {changed(",", ";", ".", ","), "line 2, field amount", `"decimalSeparator": ","`, ""},
		"thousands commas":     {changed("1234.50", `"1,234.50"`), "line 2, field amount", `"thousandsSeparator": ","`, ""},
		"thousands points": {
			changed("1234.50", `"1.234,50"`), "line 2, field amount", `"thousandsSeparator": "." and "decimalSeparator": ","`, "",
		},
		"thousands in no-break": {changed("1234.50", "1\u00a0234.50"), "line 2, field amount", `"thousandsSeparator": " "`, ""},
		"n/a":                   {changed(",,", ",n/a,"), "line 3, field amount", `"nullValues": ["n/a"]`, ""},
		"day first": {
			changed("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024"), "line 2, field day", "", "DD/MM/YYYY",
		},
		"month first": {
			changed("2024-01-31", "1/31/2024", "2024-02-01", "2/1/2024"), "line 2, field day", "", "MM/DD/YYYY",
		},
		"not UTF-8": {encoded(t, charmap.Windows1252, clean), "line 2, field name", `"encoding": "windows-1252"`, ""},
		"unmarked UTF-16": {
			encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean), "line 1", `"encoding": "UTF-16LE"`, "",
		},
		"no header": {strings.SplitN(clean, "\n", 2)[1], "line 1", `"header": false`, ""},
		"short row": {
			"order_id,name,day,amount\n1,José,2024-01-31,1234.50\n12,Bo Lin,2024-02-01\n", "line 3", `"raggedRows": "pad"`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			filestest.Given(t, c.text)
			err := filestest.Copy{Source: orderFields(""), Target: `"path": "out.csv"`}.Run(t).Err
			require.ErrorContains(t, err, "in.csv "+c.place)
			assert.Contains(t, strings.ReplaceAll(err.Error(), " to the file's own, such as", ":"), c.cure+c.dayFormat)
			assert.Empty(t, filestest.Written(t))
			cured := strings.TrimSuffix(orderFields(c.dayFormat)+", "+strings.ReplaceAll(c.cure, " and ", ", "), ", ")
			assert.Equal(t, clean, filestest.Copy{Source: cured}.Run(t).Rows(t))
		})
	}
}

func TestBlankRowsAreCounted(t *testing.T) {
	filestest.Given(t, changed("31\n", "31\n,,,\n\n")+" \n")
	const want = `in: skipped 3 blank row(s), the first at in.csv line 3; "skipBlankRows": false reads them as NULLs`
	assert.Equal(t, []string{want}, filestest.Copy{}.Run(t).Warnings)
}

func TestTotalsThatFitTheFieldsStillStopTheRun(t *testing.T) {
	const text = "name,amount\nTotal,1\nBo,2\nTotal,3\n"
	filestest.Given(t, text)
	assert.ErrorContains(t, filestest.Copy{}.Run(t).Err, `the last row of in.csv looks like totals; set "skipFooterRows": 1`)
	assert.Equal(t, text, filestest.Copy{Source: `"skipFooterRows": 0`}.Run(t).Rows(t))

	filestest.Given(t, text+"Totality,4\n")
	assert.NoError(t, filestest.Copy{}.Run(t).Err)
}

func TestAdviceNeverTurnsAValueIntoNull(t *testing.T) {
	for text, advice := range map[string]string{
		changed("1234.50", "(12.00)"):  "convert it in an expression",
		changed("1234.50", "12.00-"):   "convert it in an expression",
		changed("1234.50", "$12"):      "convert it in an expression",
		changed("12,", "12.5,"):        "has a fraction",
		changed("2024-01-31", "45322"): "spreadsheet's count of days",
		clean + "Total,,1,\n":          "skipFooterRows",
		clean + clean:                  "looks like a header",
	} {
		filestest.Given(t, text)
		err := filestest.Copy{Source: orderFields("")}.Run(t).Err
		require.ErrorContains(t, err, advice)
		assert.NotContains(t, err.Error(), "nullValues")
	}
}
