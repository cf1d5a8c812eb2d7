package postgres

import (
	"context"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// countsMatches is true if an UPDATE counts every row that it matches. A trigger or a rule
// may skip one, as suppress_redundant_updates_trigger does.
const countsMatches = `relkind = 'r' AND NOT relhasrules AND NOT relhassubclass
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)`

// chooseSteps sees to it that the first step of an update tells whether it matches.
func (w *writer) chooseSteps(ctx context.Context) error {
	w.steps = stepsOf
	if len(w.Key) == 0 {
		return nil
	}
	counts, err := w.conn.holds(ctx, w.Table, countsMatches)
	if !counts {
		w.steps[dialect.Update] = []step{finding, updating}
	}
	return err
}
