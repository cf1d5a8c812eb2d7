package plan

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/mapping"
)

// Masker returns what hides the values of secret parameters, and the passwords of connections.
func (p *Plan) Masker() *secret.Masker {
	return secret.NewMasker(slices.Concat(p.Secrets, p.SecretValues()), p.connectionTexts())
}

// Redactor returns the function that masks a message.
func (p *Plan) Redactor() func(string) string { return p.Masker().Text }

// shortestDerived is the fewest bytes of a text made from a secret that give any of it away.
const shortestDerived = 4

// SecretValues lists the values of the secret parameters, and what expressions have made of them.
func (p *Plan) SecretValues() []string {
	var values []string
	for _, parameter := range p.Parameters.List {
		if parameter.Secret && parameter.Known {
			values = append(values, parameter.Text())
		}
	}
	if p.Expressions == nil {
		return values
	}
	for _, text := range p.Expressions.MadeFromSecrets {
		isCovered := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(text, value) })
		if len(text) >= shortestDerived && !isCovered {
			values = append(values, text)
		}
	}
	return values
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
			texts = append(texts, v.Text, text)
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
