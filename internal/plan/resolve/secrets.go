package resolve

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/mapping"
)

// Masker returns what hides the values of secret parameters, and the passwords of connections.
func (j *Job) Masker() *secret.Masker {
	secrets, texts := slices.Concat(j.Secrets, j.SecretValues()), j.connections()
	for _, connection := range texts {
		if !strings.HasPrefix(strings.ToLower(connection), "sqlite:") {
			secrets = append(secrets, secret.Passwords(connection)...)
		}
	}
	for _, parameter := range j.Parameters.List {
		if parameter.Known {
			texts = append(texts, parameter.Text())
		}
	}
	return secret.NewMasker(secrets, texts)
}

// shortestDerived is the fewest bytes of a text made from a secret that give any of it away.
const shortestDerived = 4

// SecretValues lists the values of the secret parameters, and what expressions have made of them.
func (j *Job) SecretValues() []string {
	var values []string
	for _, parameter := range j.Parameters.List {
		if parameter.Secret && parameter.Known {
			values = append(values, parameter.Text())
		}
	}
	if j.Expressions == nil {
		return values
	}
	for _, text := range j.Expressions.MadeFromSecrets {
		isCovered := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(text, value) })
		if len(text) >= shortestDerived && !isCovered {
			values = append(values, text)
		}
	}
	return values
}

// connections lists those of the nodes, with the parameters in them.
func (j *Job) connections() []string {
	var texts []string
	for _, n := range j.Nodes {
		if v := n.Written.Get("connection"); v != nil {
			text, _ := j.Parameters.Expand(v.Text, v.Position, &property.Report{})
			texts = append(texts, text)
		}
	}
	return texts
}

// MaskedFindings returns the findings, with no secret in them.
func (j *Job) MaskedFindings() mapping.Findings {
	findings, redact := j.Findings(), j.Masker().Text
	for i := range findings {
		findings[i].Message = redact(findings[i].Message)
	}
	return findings
}
