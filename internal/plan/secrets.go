package plan

import (
	"slices"

	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/internal/secret"
	"github.com/riffle/riffle/mapping"
)

// Masker returns what hides the values of secret parameters, and the passwords of connections.
func (p *Plan) Masker() *secret.Masker {
	return secret.NewMasker(slices.Concat(p.Secrets, p.SecretValues()), p.connectionTexts())
}

// Redactor returns the function that masks a message.
func (p *Plan) Redactor() func(string) string { return p.Masker().Text }

// SecretValues lists the values of the secret parameters.
func (p *Plan) SecretValues() []string {
	var values []string
	for _, parameter := range p.Parameters.List {
		if parameter.Secret && parameter.Known {
			values = append(values, parameter.Text())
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
