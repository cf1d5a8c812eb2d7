package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// variables saves the mapping's variables. It commits after the targets, so a
// crash between the two repeats rows rather than loses them.
type variables struct {
	*state.Store
	log   *sessionlog.Logger
	saved [][2]string
}

// savedVariables returns the Publisher of the variables that rows have set, or nil.
func (r *runner) savedVariables() (operator.Publisher, error) {
	v := &variables{Store: r.plan.State, log: r.log}
	for _, p := range r.plan.Expressions.Parameters {
		if p.Variable == nil {
			continue
		}
		text, isSet := p.Variable.FinalText()
		if !isSet {
			continue
		}
		if p.Value.Type.Kind == column.String && holdsAny(text, r.plan.SecretValues()) {
			return nil, fmt.Errorf("the variable %s holds a secret, and would be saved as plain text; "+
				"save something else, such as a time or a key", p.Name)
		}
		if err := v.Set(p.Name, text); err != nil {
			return nil, err
		}
		v.saved = append(v.saved, [2]string{p.Name, text})
	}
	if v.saved == nil {
		return nil, nil
	}
	return v, nil
}

func holdsAny(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(s string) bool {
		return s != "" && s == text || secret.IsTelling(s) && strings.Contains(strings.ToLower(text), strings.ToLower(s))
	})
}

func (v *variables) Commit() error {
	err := v.Store.Commit()
	for i := 0; err == nil && i < len(v.saved); i++ {
		name, value := v.saved[i][0], v.saved[i][1]
		v.log.Log(sessionlog.VariableSaved, sessionlog.Fields{"name": name, "value": value}, "saved $$%s = %s for the next run", name, value)
	}
	return err
}
