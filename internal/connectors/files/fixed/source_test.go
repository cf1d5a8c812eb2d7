package fixed_test

import (
	"encoding/hex"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/internal/testkit/formattest"
)

const fixed formattest.Format = "fixed"

var people = formattest.Fields(`id integer "width": 4`, `first_name string "width": 6`, `city string "width": 5`)

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	const header, rows = "  idfirst_city \n", "   1Zoë   Bern \n  22Al    Rome \n"
	const clean = header + rows
	unbroken := strings.ReplaceAll(rows, "\n", "")
	for name, c := range map[string]struct{ content, options string }{
		"clean":           {clean, ""},
		"Windows":         {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), ""},
		"CR":              {strings.ReplaceAll(clean, "\n", "\r"), ""},
		"UTF-16":          {encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean), ""},
		"stripped blanks": {"  idfirst_city\n   1Zoë   Bern \n  22Al    Rome", ""},
		"added blanks":    {"\n" + strings.ReplaceAll(clean, "\n", "  \n \n"), ""},
		"capitals":        {strings.ToUpper(header) + rows, ""},
		"other header":    {"Number Who Where\n" + rows, `, "header": true`},
		"no header":       {rows, `, "header": false`},
		"title, trailer":  {"Staff\n" + clean + "TRAILER 2\n\n", `, "skipRows": 1, "skipFooterRows": 1`},
		"filler":          {strings.ReplaceAll(clean, "\n", "#9\n"), `, "recordLength": 17`},
		"Latin-1":         {encode(t, charmap.ISO8859_1, clean), `, "encoding": "latin1"`},
		"bytes":           {"\ufeff" + strings.Replace(clean, "ë ", "ë", 1), `, "widthIn": "bytes"`},
		"no line ends":    {unbroken + "\r\n", `, "lineEnd": "none"`},
		"bytes between": {
			strings.TrimSuffix(strings.ReplaceAll(rows, "\n", "||"), "||"), `, "lineEnd": "none", "recordLength": 17`,
		},
		"EBCDIC lines":   {encode(t, charmap.CodePage037, strings.Replace(clean, "\n", "\u0085", 2)), `, "encoding": "IBM037"`},
		"EBCDIC records": {encode(t, charmap.CodePage1047, unbroken), `, "encoding": "IBM1047", "lineEnd": "none"`},
	} {
		out := fixed.ReadText(t, c.content, people+c.options)
		require.NoError(t, out.Err, name)
		require.Equal(t, "1,Zoë,Bern\n22,Al,Rome\n", out.Stdout, name)
	}
}

func TestAmbiguousFilesAreRefused(t *testing.T) {
	const bare = `, "header": false`
	for _, c := range []struct{ content, options, cause string }{
		{"   1Al    Rome \n", "", `data line 1: "1Al    Rome" does not look like a header`},
		{"   1Al\n", bare, `"raggedRows": "pad"`},
		{"   1Al    Rome    2Bo    Oslo ", bare, `"lineEnd": "none"`},
		{"   1Zoë  Berne\n", bare, `"widthIn": "bytes"`},
		{"   1Zoë   Berne\n", bare + `, "widthIn": "bytes"`, `remove "widthIn"`},
		{"   1Chloeë    \n", bare + `, "widthIn": "bytes"`, "may split a character"},
		{"   1Zo\xeb   Bern \n", bare, `set "encoding"`},
		{"   1Zo\x81   Bern \n", bare + `, "encoding": "windows-1252"`, `is not windows-1252 text`},
		{"\ufeff   1Al    Rome \n", bare + `, "encoding": "latin1"`, "byte-order mark"},
		{"   1Al    Rome    2B", `, "lineEnd": "none"`, "data line 2: the file ends after 5 characters"},
		{" 12-Al    Rome \n", bare, `"sign": "trailing"`},
		{"012JAl    Rome \n", bare, `"storage": "zoned"`},
		{" n/aAl    Rome \n", bare, `"nullValues"`},
	} {
		require.ErrorContains(t, fixed.ReadText(t, c.content, people+c.options).Err, c.cause)
	}
}

func TestACutNumberIsNeverRead(t *testing.T) {
	short := fixed.ReadText(t, "  12\n", `"header": false, `+formattest.Fields(`n integer "width": 6`))
	require.ErrorContains(t, short.Err, "has 4 characters")
	implied := formattest.Fields(`n decimal(6,2) "width": 6, "impliedDecimals": true`)
	require.ErrorContains(t, fixed.ReadText(t, "0012\n", `"header": false, "raggedRows": "pad", `+implied).Err,
		"ends inside the digits of n")
}

func TestOptions(t *testing.T) {
	for _, c := range []struct{ content, options, want string }{
		{"   1 Al\n", `"raggedRows": "pad"`, "1,Al,\n"},
		{"     Al        \n", `"trim": false`, ",\" Al   \",\"     \"\n"},
		{"     Al        \n", `"keepLeadingBlanks": true`, ",\" Al\",\n"},
		{"*   *Al   *****\n", `"nullCharacter": "*"`, ",,\n"},
		{"          \n   1      \n", `"nullCharacter": "*", "raggedRows": "pad"`, "1,\"\",\n"},
		{"*****Al   *****\n", `"nullCharacter": "*", "repeatNullCharacter": true`, ",*Al,\n"},
		{" n/an/a   n/a x\n", `"nullValues": ["n/a"]`, ",,n/a x\n"},
		{"\n   1A\r    Rome \n", `"lineEnd": "lf", "skipBlankRows": false`, ",,\n1,\"A\r\",Rome\n"},
		{encode(t, japanese.ShiftJIS, "   1日本  東京 \n"), `"encoding": "Shift_JIS", "widthIn": "bytes"`, "1,日本,東京\n"},
	} {
		require.Equal(t, c.want, fixed.ReadText(t, c.content, `"header": false, `+people+", "+c.options).Rows(t), c.options)
	}
}

func TestGapsAndOverlaps(t *testing.T) {
	fields := formattest.Fields(`day date "start": 3, "width": 8, "format": "YYYYMMDD"`, `year integer "start": 3, "width": 4`,
		`month integer "width": 2`)
	require.Equal(t, "2024-01-31,2024,1\n", fixed.ReadText(t, "##20240131\n", `"header": false, `+fields).Rows(t))
}

// storedNumbers are decimal(5,2) values in EBCDIC, as a target writes them.
var storedNumbers = []struct{ field, value, stored string }{
	{`"width": 3, "storage": "packed"`, "-45.67", "04567d"},
	{`"width": 3, "storage": "comp-3"`, "0.05", "00005c"},
	{`"width": 3, "storage": "packed", "sign": "none"`, "999.99", "99999f"},
	{`"width": 3, "storage": "packed"`, "", "404040"},
	{`"width": 5, "storage": "zoned"`, "-45.67", "f0f4f5f6d7"},
	{`"width": 5, "storage": "zoned"`, "45.60", "f0f4f5f6c0"},
	{`"width": 5, "storage": "zoned", "sign": "leading"`, "-45.67", "d0f4f5f6f7"},
	{`"width": 5, "storage": "zoned", "sign": "none"`, "0.00", "f0f0f0f0f0"},
	{`"width": 2, "storage": "binary"`, "-327.68", "8000"},
	{`"width": 2, "storage": "binary"`, "164.48", "4040"},
	{`"width": 2, "storage": "binary", "sign": "none"`, "655.34", "fffe"},
	{`"width": 5, "impliedDecimals": true`, "-0.07", "40404060f7"},
	{`"width": 5, "impliedDecimals": true, "zeroFill": true, "sign": "trailing"`, "-1.50", "f0f1f5f060"},
	{`"width": 6, "zeroFill": true, "sign": "leading"`, "1.50", "4ef0f14bf5f0"},
}

func TestStoredNumbers(t *testing.T) {
	filestest.InFolder(t, nil)
	for _, c := range storedNumbers {
		layout := `"encoding": "IBM037", "lineEnd": "none", ` + formattest.Fields("n decimal(5,2) "+c.field)
		table := formattest.Table{Columns: []string{"n decimal(5,2)"}, Rows: c.value + "\n"}
		require.NoError(t, fixed.Write(t, table, layout).Err)
		require.Equal(t, c.stored, hex.EncodeToString([]byte(formattest.Content(t, "data"))), c.field)
		require.Equal(t, c.value+"\n", fixed.Read(t, layout).Rows(t), c.field)
	}
}

func TestNumbersOfOtherWriters(t *testing.T) {
	packed := formattest.Fields(`n decimal(3,1) "width": 2, "storage": "packed"`)
	out := fixed.ReadText(t, "\x12\x3b\x12\x3a\x00\x0d\x00\x00\x1a\x3c\x12\x34",
		`"nullCharacter": "\u0000", `+packed, formattest.NeverStopping)
	require.Equal(t, "-12.3\n12.3\n0.0\n\n", out.Rows(t))
	require.Contains(t, formattest.Rejections(t, out, "in")[0], `"line":5,"text":"1a3c"`)
	require.Contains(t, formattest.Rejections(t, out, "in")[1], "the bytes 12 34 are not a packed number")

	zoned := formattest.Fields(`n integer "width": 3, "storage": "zoned"`)
	require.Equal(t, "-123\n123\n-1\n", fixed.ReadText(t, "12s\n123\n  J\n", `"header": false, `+zoned).Rows(t))
	styled := `"header": false, "decimalSeparator": ",", "thousandsSeparator": ".", ` +
		formattest.Fields(`n decimal(7,2) "width": 9, "sign": "trailing"`)
	require.Equal(t, "-1234.50\n7.00\n", fixed.ReadText(t, "1.234,50-\n       7 \n", styled).Rows(t))
}

func TestPackedBytesAreNoLineEnds(t *testing.T) {
	layout := `"lineEnd": "crlf", "header": false, ` +
		formattest.Fields(`n integer "width": 1, "storage": "packed"`, `m integer "width": 1, "storage": "packed"`)
	require.Equal(t, "0,0\n-1,2\n", fixed.ReadText(t, "\r\n\r\n\x1d\x2c", layout).Rows(t))
	require.ErrorContains(t, fixed.ReadText(t, "\x1c\x1c\r\n\x1c\x1c\x1c\r\n", layout).Err,
		"data line 2: the line end does not follow")
}

// FuzzReader requires any bytes to give rows or row errors, and as many as the records that they hold.
func FuzzReader(f *testing.F) {
	for i, seed := range []string{
		"ab12J\x12\x3c", "é日 -1\r\n\n  ", "\xff\xfe\x00", "\xc1\xc2\xf1\xd2\x15\x40\x40",
		"**  +\x00\x00\x00", "\xe6\x97",
	} {
		for choice := range 6 {
			f.Add(seed, uint8(i+7*choice))
		}
	}
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		number := []string{
			`"storage": "zoned"`, `"storage": "packed"`, `"storage": "binary"`, `"sign": "trailing"`, `"impliedDecimals": true`,
		}[choice%5]
		charset := []string{
			`"encoding": "IBM037"`, `"encoding": "UTF-8"`, `"widthIn": "bytes"`, `"encoding": "Shift_JIS", "widthIn": "bytes"`,
		}[choice/5%4]
		framing := []string{`"lineEnd": "none"`, `"raggedRows": "pad"`, `"nullCharacter": "*"`}[choice/20%3]
		fields := formattest.Fields(`s string "width": 2`, `n decimal(4,1) "width": 3, `+number)
		options := strings.Join([]string{`"header": false, "skipBlankRows": false`, charset, framing, fields}, ", ")
		out := fixed.ReadText(t, content, options, formattest.NeverStopping)
		if out.Err != nil {
			require.ErrorContains(t, out.Err, "byte-order mark")
			return
		}
		require.True(t, utf8.ValidString(out.Stdout))
		if choice < 5 {
			require.EqualValues(t, (len(content)+4)/5, out.Nodes[0].RowsOut+out.Nodes[0].Rejected)
		}
	})
}
