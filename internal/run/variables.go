package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/sessionlog"
)

// variables is the operator.Participant that saves the variables which rows have set.
type variables struct {
	*state.Store
	job   *resolve.Job
	log   *sessionlog.Logger
	saved []savedValue
}

type savedValue struct{ name, text string }

func (*variables) Phase() operator.Phase { return operator.Variables }

func (v *variables) Prepare() error {
	for _, p := range v.job.Expressions.Parameters {
		if p.Variable == nil {
			continue
		}
		text, isSet := p.Variable.FinalText()
		if !isSet {
			continue
		}
		if p.Value.Type.Kind == column.String && holdsAny(text, v.job.SecretValues()) {
			return fmt.Errorf("the variable %s holds a secret, and would be saved as plain text; "+
				"save something else, such as a time or a key", p.Name)
		}
		if err := v.Set(p.Name, text); err != nil {
			return err
		}
		v.saved = append(v.saved, savedValue{p.Name, text})
	}
	if v.saved == nil {
		return nil
	}
	return v.Store.Prepare()
}

func holdsAny(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(s string) bool {
		return s != "" && s == text || secret.IsTelling(s) && strings.Contains(strings.ToLower(text), strings.ToLower(s))
	})
}

func (v *variables) Commit() error {
	if v.saved == nil {
		return nil
	}
	if err := v.Store.Commit(); err != nil {
		return err
	}
	for _, s := range v.saved {
		fields := sessionlog.Fields{"name": s.name, "value": s.text}
		v.log.Log(sessionlog.VariableSaved, fields, "saved $$%s = %s for the next run", s.name, s.text)
	}
	return nil
}
