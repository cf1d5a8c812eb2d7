package plan

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
)

// Mask is shown in place of a secret.
const Mask = "***"

// A password stands before the last @ of a URL, or in a password= setting.
var (
	urlPassword     = regexp.MustCompile(`(://[^\s:/@]*:)[^\s]+@`)
	passwordSetting = regexp.MustCompile(`(?i)([?&;]_?(?:auth_pass|sslpassword|password|passwd|pwd)=)[^\s&;"]+`)
)

// Redactor returns a function that masks, in any text, the values of secret
// parameters and the passwords of connection URLs.
func (p *Plan) Redactor() func(string) string {
	secrets := slices.Clone(p.Secrets)
	for _, parameter := range p.Parameters.List {
		if parameter.Secret && parameter.Known {
			secrets = append(secrets, parameter.Text())
		}
	}
	var forms []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), strings.ReplaceAll(secret, "'", "''"), strings.ReplaceAll(secret, `"`, `""`))
		// Messages cut long values short.
		if short := strconv.Quote(column.Truncate(secret, column.LongestQuote)); short != quoted {
			forms = append(forms, short[1:len(short)-1])
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		if form != "" {
			pairs = append(pairs, form, Mask)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		if pairs != nil {
			text = replacer.Replace(text)
		}
		if strings.Contains(text, "://") {
			text = urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
		}
		if strings.ContainsAny(text, "?&") && strings.Contains(text, "=") {
			text = passwordSetting.ReplaceAllString(text, "${1}"+Mask)
		}
		return text
	}
}

// MaskedFindings returns the findings, with no secret in them.
func (p *Plan) MaskedFindings() mapping.Findings {
	findings, redact := p.Findings(), p.Redactor()
	for i := range findings {
		findings[i].Message = redact(findings[i].Message)
	}
	return findings
}
