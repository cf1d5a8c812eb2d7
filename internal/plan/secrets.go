package plan

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/mapping"
)

// Mask is shown in place of a secret.
const Mask = "***"

// In a text that is one connection, a password stands before the last @ of a URL,
// or in a password= setting.
var (
	connectionPassword = regexp.MustCompile(`(://[^\s:/@]*:).+@`)
	connectionSetting  = regexp.MustCompile(`(?i)((?:^|[?&;\s])` + passwordName + `)[^\s&;]+`)
)

// In any other text, such as a rejected row, a password ends where a field might,
// so that what follows it is not lost.
var (
	urlPassword     = regexp.MustCompile(`(://[^\s:/@,;|"]*:)[^\s/,;|"]+@`)
	passwordSetting = regexp.MustCompile(`(?i)([?&;]` + passwordName + `)[^\s&,;|"]+`)
)

const passwordName = `_?(?:auth_pass|sslpassword|password|passwd|pwd)=` //nolint:gosec // These are the settings' names.

// Redactor returns a function that masks, in any text, the values of secret
// parameters and the passwords of connection URLs.
func (p *Plan) Redactor() func(string) string {
	secrets, passwords := masks{}, masks{}
	for _, secret := range p.Secrets {
		secrets.add(secret, Mask)
	}
	for _, parameter := range p.Parameters.List {
		if parameter.Secret && parameter.Known {
			secrets.add(parameter.Text(), Mask)
		}
	}
	hideSecrets := secrets.replacer()
	for _, text := range p.connectionTexts() {
		for pattern, end := range map[*regexp.Regexp]string{connectionPassword: "@", connectionSetting: ""} {
			for _, match := range pattern.FindAllStringSubmatch(hideSecrets(text), -1) {
				passwords.add(match[0], match[1]+Mask+end)
			}
		}
	}
	hidePasswords := passwords.replacer()
	return func(text string) string {
		text = hidePasswords(hideSecrets(text))
		if strings.Contains(text, "://") {
			text = urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
		}
		if strings.ContainsAny(text, "?&;") && strings.Contains(text, "=") {
			text = passwordSetting.ReplaceAllString(text, "${1}"+Mask)
		}
		return text
	}
}

// masks gives, for each text to hide, what is shown in its place.
type masks map[string]string

// add hides a text however a message, a URL or a row may spell it.
func (m masks) add(text, shown string) {
	// Messages cut long values short.
	quoted, short := strconv.Quote(text), strconv.Quote(column.Truncate(text, column.LongestQuote))
	for _, form := range []string{
		text, quoted[1 : len(quoted)-1], short[1 : len(short)-1], url.QueryEscape(text),
		strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, `"`, `""`),
	} {
		if form != "" {
			m[form] = shown
		}
	}
}

func (m masks) replacer() func(string) string {
	if len(m) == 0 {
		return func(text string) string { return text }
	}
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(m), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, form, m[form])
	}
	return strings.NewReplacer(pairs...).Replace
}

// connectionTexts lists what may be a connection: each node's own, and each parameter's value.
func (p *Plan) connectionTexts() []string {
	var texts []string
	for _, parameter := range p.Parameters.List {
		if parameter.Known {
			texts = append(texts, parameter.Text())
		}
	}
	for _, n := range p.Nodes {
		if v := n.written.Get("connection"); v != nil {
			text, _ := p.Parameters.Expand(v.Text, v.Position, &property.Report{})
			texts = append(texts, text)
		}
	}
	return texts
}

// MaskedFindings returns the findings, with no secret in them.
func (p *Plan) MaskedFindings() mapping.Findings {
	findings, redact := p.Findings(), p.Redactor()
	for i := range findings {
		findings[i].Message = redact(findings[i].Message)
	}
	return findings
}
