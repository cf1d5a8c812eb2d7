package secret

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
)

// shortestTelling is the fewest characters of a secret that data is unlikely to hold by chance.
const shortestTelling = 6

// In a text that is no connection, a password ends where a field might. A row is to be
// loaded again, so there a semicolon ends it too.
var (
	urlInText     = regexp.MustCompile(`(://[^\s:/,;|"]*:)[^\s/,|"]+@`)
	settingInText = regexp.MustCompile(`(?i)([?&]` + passwordName + `=)[^\s&,|"]+|(;` + passwordName + `=)[^\s&,;|"]+`)
	urlInRow      = regexp.MustCompile(`(://[^\s:/,;|"]*:)[^\s/,;|"]+@`)
	settingInRow  = regexp.MustCompile(`(?i)([?&;]` + passwordName + `=)[^\s&,;|"]+`)
)

// Masker hides one run's secrets. It is safe for concurrent use.
type Masker struct {
	// all hides every secret, and telling only those that are no coincidence in data.
	all, telling *strings.Replacer
	// connections hides the passwords of whole connections.
	connections *strings.Replacer
}

// NewMasker returns a Masker of the secrets, and of the passwords in those texts that are connections.
func NewMasker(secrets, texts []string) *Masker {
	all, telling, connections := masks{}, masks{}, masks{}
	for _, secret := range secrets {
		all.add(secret, Mask)
		if IsTelling(secret) {
			for _, form := range []string{secret, strings.ToUpper(secret), strings.ToLower(secret)} {
				all.add(form, Mask)
				telling.add(form, Mask)
			}
		}
	}
	m := &Masker{all: all.replacer(), telling: telling.replacer()}
	for _, text := range texts {
		if spans := findPasswords(text, userInfo); spans != nil && all[text] == "" {
			connections.add(text, maskSpans(text, spans))
		}
	}
	m.connections = connections.replacer()
	return m
}

// IsTelling reports whether a secret is long enough that data would not hold it by chance.
func IsTelling(secret string) bool { return utf8.RuneCountInString(secret) >= shortestTelling }

// Text masks a message, or a value that is shown.
func (m *Masker) Text(text string) string {
	return maskPasswords(m.all.Replace(m.connections.Replace(text)), urlInText, settingInText)
}

// Row masks a row that is kept to be loaded again. It leaves what may equal a short secret by chance.
func (m *Masker) Row(text string) string {
	return maskPasswords(m.telling.Replace(m.connections.Replace(text)), urlInRow, settingInRow)
}

func maskPasswords(text string, inURL, inSetting *regexp.Regexp) string {
	if strings.Contains(text, "://") {
		text = inURL.ReplaceAllString(text, "${1}"+Mask+"@")
	}
	if strings.ContainsAny(text, "?&;") && strings.Contains(text, "=") {
		text = inSetting.ReplaceAllString(text, "${1}${2}"+Mask)
	}
	return text
}

// masks gives, for each text to hide, what is shown in its place.
type masks map[string]string

// add hides a text however a message, a URL or a row may spell it.
func (m masks) add(text, shown string) {
	forms := []string{
		text,
		escaped(text),
		escaped(column.Truncate(text, column.LongestQuote)), // Messages cut long values short.
		url.QueryEscape(text),
		strings.ReplaceAll(text, "'", "''"),
		strings.ReplaceAll(text, `"`, `""`),
	}
	for _, form := range forms {
		if form != "" {
			m[form] = shown
		}
	}
}

// escaped returns a text as it stands between Go's quotes.
func escaped(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// replacer tries the longest text first, so that no part of it is left beside a shorter one's mask.
func (m masks) replacer() *strings.Replacer {
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(m), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, form, m[form])
	}
	return strings.NewReplacer(pairs...)
}
