package expression

import (
	"testing"
)

func TestStringFunctionsCountCharacters(t *testing.T) {
	examples{
		"LENGTH(s)":                       "12|5|0|NULL",
		"UPPER(s)":                        "BANANA BREAD|ÑAÑA€||NULL",
		"LOWER(UPPER(s))":                 "banana bread|ñaña€||NULL",
		"REVERSE(s)":                      "daerb ananab|€añañ||NULL",
		"SUBSTR(s, 3)":                    "nana bread|ña€||NULL",
		"SUBSTR(s, 0, 2)":                 "ba|ña||NULL",
		"SUBSTR(s, 10, 1.5)":              "ea|||NULL",
		"SUBSTR(s, -3, 2)":                "ea|ña||NULL",
		"SUBSTR(s, -7, 2)":                "a |ña||NULL",
		"SUBSTR(s, 2, -1)":                "|||NULL",
		"INSTR(s, 'a', 3)":                "4|4|0|NULL",
		"INSTR(s, 'ana', 1, 2)":           "4|0|0|NULL",
		"INSTR(s, 'a', -1, 2)":            "6|2|0|NULL",
		"INSTR(s, 'ña', -3)":              "0|3|0|NULL",
		"INSTR(s, 'b', -12, 2, 1)":        "0|0|0|NULL",
		"INSTR(s, 'b', -13)":              "0|0|0|NULL",
		"INSTR(s, '')":                    "0|0|0|NULL",
		"INSTR(s, 'a', 1, 0)":             "!count from 1|!count from 1|!count from 1|NULL",
		"LPAD(s, 8, 'éx')":                "banana b|éxéñaña€|éxéxéxéx|NULL",
		"RPAD(s, 6, '')":                  "banana|ñaña€||NULL",
		"RPAD(s, 3)":                      "ban|ñañ|   |NULL",
		"LTRIM(s, 'añb')":                 "nana bread|€||NULL",
		"RTRIM(s, '€ad')":                 "banana bre|ñañ||NULL",
		"CHRCODE(s)":                      "98|241|NULL|NULL",
		"REPLACECHR(0, s, 'ÑB', '€x')":    "€anana €read|€a€a€||NULL",
		"REPLACESTR(0, s, 'ÑA', NULL)":    "banana bread|€||NULL",
		"REPLACESTR(1, s, 'a', '', 'aa')": "baanaanaa breaad|ñaañaa€||NULL",
	}.check(t, "s string: banana bread|ñaña€||NULL")
}

func TestStringFunctions(t *testing.T) {
	examples{
		"INITCAP('o''NEIL 3rd-élan')":                      "O'Neil 3rd-Élan",
		"'<' || LTRIM(RTRIM(' \u3000 a\t \u3000')) || '>'": "<a\t>",
		"SUBSTR(12345, 2, 2) || LENGTH(1.5)":               "233",
		"CHR(8364) || ASCII('€')":                          "€8364",
		"CHR(55296)":                                       "!is no character",
		"CHR(4294967361)":                                  "!is no character",
		"REPLACESTR(1, 'xyz', 'yz', 'xy', '-')":            "x-",
		"REPLACESTR(1, 'pq', 'p', 'q', 'q!')":              "q!q!",
		"SOUNDEX('Ashcroft') || SOUNDEX('Pfister')":        "A261P236",
		"SOUNDEX('Tymczak') || SOUNDEX('é-lee')":           "T522L000",
		"METAPHONE('Knuth') || METAPHONE('whale')":         "N0WL",
		"METAPHONE('thumb') || METAPHONE('science')":       "0MSNS",
		"METAPHONE('laugh') || METAPHONE('bright')":        "LFBRT",
		"METAPHONE('judge') || METAPHONE('nation')":        "JJNXN",
		"METAPHONE('photograph', 3)":                       "FTK",
		"METAPHONE('42')":                                  "NULL",
	}.check(t)
}

func TestListFunctions(t *testing.T) {
	examples{
		"IN(s, 'äb', 'C')":             "false|false|NULL",
		"IN(s, 'äb', 'C', FALSE)":      "true|true|NULL",
		"INDEXOF('C', 'x', s, 'c', 0)": "3|2|3",
		"INDEXOF(n, 2.5, 0, 2, 0)":     "3|2|NULL",
		"IN(n, 5, 0)":                  "false|true|NULL",
		"GREATEST(s, 'D')":             "Äb|c|NULL",
		"GREATEST(s, 'D', 0)":          "Äb|D|NULL",
		"LEAST(s, 'äB', 0)":            "Äb|c|NULL",
		"LEAST(n, 1, 3000000000)":      "1|0|NULL",
		"CHOOSE(n, 'a', s)":            "Äb|NULL|NULL",
	}.check(t, "s string: Äb|c|NULL", "n integer: 2|0|NULL")
}

func TestRegularExpressions(t *testing.T) {
	examples{
		`REG_MATCH('ab12', '[a-z]+')`:                       "false",
		`REG_MATCH('ab', '(?i)A' || CHR(124) || 'AB')`:      "true",
		`REG_MATCH('a.b', '\Qa.b')`:                         "true",
		`REG_MATCH(RPAD('', 5000, 'a'), '(a*)*b')`:          "false",
		`REG_EXTRACT('tel 12-34', '(\d+)-(\d+)', 0)`:        "12-34",
		`REG_EXTRACT('tel 12-34', '(\d+)', 1, TRUE)`:        "NULL",
		`REG_EXTRACT('b', '(a)?b')`:                         "NULL",
		`REG_REPLACE('12-34', '(\d+)-(\d+)', '$2x$1 $3 $')`: "34x12 $3 $",
		`REG_REPLACE('éé', '', '.')`:                        ".é.é.",
		`REG_REPLACE('aaa', 'a', '', 2)`:                    "a",
		`REG_REPLACE('b', '(a)?b', '<$1>', -1)`:             "<>",
	}.check(t)
	examples{
		"REG_MATCH('ab', p)":   "true|true|!is wrong at|NULL",
		"REG_EXTRACT('ab', p)": "b|!has no group 1|!is wrong at|NULL",
	}.check(t, "p string: a(.)|ab|(|NULL")
}

func TestDigestsAndEncodings(t *testing.T) {
	examples{
		"MD5('')":                             "d41d8cd98f00b204e9800998ecf8427e",
		"MD5(12) = MD5(DEC_BASE64('MTI='))":   "true",
		"TO_CHAR(SHA256(''))":                 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
		"CRC32('123456789')":                  "3421780262",
		"ENC_BASE64('é')":                     "w6k=",
		"DEC_BASE64('/w' || CHR(10) || '==')": "ff",
		"DEC_BASE64('a')":                     "!is not Base64",
		"CONVERT_BASE('-ff', 16, 36)":         "-73",
		"CONVERT_BASE(255, 10, 16)":           "FF",
		"CONVERT_BASE('12', 2, 10)":           "!not a whole number in base 2",
		"CONVERT_BASE('1', 10, 37)":           "!bases from 2 to 36",
		"CONVERT_BASE(RPAD('',1001,'1'),2,3)": "!more than the 1000 digits",
	}.check(t)
}
