package notation

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d{2})(.*)$`)
	compactDate = regexp.MustCompile(`^\d{8}$`)
	serialDate  = regexp.MustCompile(`^\d{5}(\.\d+)?$`)
	timeZone    = regexp.MustCompile(`\d:\d\d.*(Z|[+-]\d\d(:?\d\d)?)$`)
)

// otherStyles are the ways of writing numbers that advice can name.
var otherStyles = []Numbers{
	{".", ""}, {",", ""}, {".", ","}, {",", "."}, {".", " "}, {",", " "}, {".", "'"}, {",", "'"},
}

// Advise adds to an error the setting that would accept the text.
func Advise(err *column.ValueError, field string) error {
	if err.Fault != column.Malformed {
		return err
	}
	var advice string
	switch {
	case Alike(err.Text, field):
		advice = `this looks like a header, so remove the line, or set "header" or "skipRows"`
	case strings.TrimSpace(err.Text) != err.Text:
		advice = `it has blanks around it, so remove them, or set "trim": true`
	case err.Type.IsNumber():
		advice = adviseOnNumber(err.Text)
	case err.Layout != nil && strings.ContainsFunc(err.Text, unicode.IsDigit):
		advice = `it must be written that way, and be a day and time that exist, ` +
			`so correct it or the field's "format", or list it in "nullValues"`
	case err.Type.IsTime():
		advice = adviseOnDate(err.Text)
	}
	if advice == "" {
		advice = fmt.Sprintf(`if it means no value, set "nullValues": [%s]; else correct it, or declare the field a string`,
			column.Quote(err.Text))
	}
	return fmt.Errorf("%w; %s", err, advice)
}

func adviseOnNumber(text string) string {
	var settings []string
	for _, style := range otherStyles {
		standard, ok := style.Standardise(nil, text)
		if _, used := column.ScanNumber(string(standard)); !ok || used == 0 || used < len(standard) {
			continue
		}
		var parts []string
		if !strings.Contains(plainBlanks.Replace(text), style.Thousands) {
			continue
		}
		if style.Thousands != "" {
			parts = append(parts, fmt.Sprintf(`"thousandsSeparator": %q`, style.Thousands))
		}
		if strings.Contains(text, style.Point) && (style.Point != "." || parts == nil) || style.Thousands == "." {
			parts = append(parts, fmt.Sprintf(`"decimalSeparator": %q`, style.Point))
		} else if style.Point != "." {
			continue
		}
		if parts != nil {
			settings = append(settings, fmt.Sprintf("%s to read it as %s", strings.Join(parts, " and "), standard))
		}
	}
	switch {
	case settings != nil:
		return "set " + strings.Join(settings, ", or ")
	case strings.ContainsFunc(text, unicode.IsDigit) && !strings.HasPrefix(text, "#"):
		return "a number has only the digits 0 to 9, a leading + or -, a decimal separator and an exponent, " +
			"so correct it, or declare the field a string and convert it in an expression"
	}
	return ""
}

func adviseOnDate(text string) string {
	if parts := numericDate.FindStringSubmatch(text); parts != nil {
		rest := parts[2] + map[int]string{2: "RR", 4: "YYYY"}[len(parts[4])] + clockFormat(parts[5])
		dayFirst, monthFirst := "DD"+parts[2]+"MM"+rest, "MM"+parts[2]+"DD"+rest
		return fmt.Sprintf(`the order of day and month is not guessed, so give the field "format": %q or %q`,
			dayFirst, monthFirst)
	}
	switch {
	case compactDate.MatchString(text):
		return `give the field a "format", such as "YYYYMMDD"`
	case serialDate.MatchString(text):
		return "if it is a spreadsheet's count of days, format that column as dates and save the file again"
	case timeZone.MatchString(text):
		return `a datetime has no time zone, so quote the fixed ending in the field's "format", ` +
			`as in "YYYY-MM-DDTHH24:MI:SS\"Z\""`
	case strings.ContainsAny(text, "0123456789"):
		return `correct it, give the field a "format" such as "DD-MON-RR", or list it in "nullValues"`
	}
	return ""
}

func clockFormat(text string) string {
	format := [...]string{"", " HH24:MI", " HH24:MI:SS"}[min(strings.Count(text, ":"), 2)]
	if strings.HasSuffix(strings.ToUpper(text), "M") {
		return strings.Replace(format, "HH24", "HH12", 1) + " AM"
	}
	return format
}

// NotInEncoding explains bytes that are no text in the named encoding.
func NotInEncoding(spell operator.Spelling, text, encoding string) error {
	return fmt.Errorf(`%s is not %s text; set %s to the file's own, such as "windows-1252"`,
		column.Quote(text), encoding, spell.Name("encoding"))
}
