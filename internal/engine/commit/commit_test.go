package commit

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/operator"
)

// A journal records the steps taken, and fails one of them.
type journal struct {
	steps   []string
	failing string
}

type participant struct {
	*journal
	name  string
	phase operator.Phase
}

func (p *participant) step(name string) error {
	p.steps = append(p.steps, name+" "+p.name)
	if name+" "+p.name == p.failing {
		return errors.New(p.failing + " failed")
	}
	return nil
}

func (p *participant) Phase() operator.Phase { return p.phase }
func (p *participant) Prepare() error        { return p.step("prepare") }
func (p *participant) Commit() error         { return p.step("commit") }
func (p *participant) Abort() error          { return p.step("abort") }
func (p *participant) Checkpoint() error     { return p.step("checkpoint") }

type salvager struct{ participant }

func (s *salvager) Salvage() (bool, error) { return true, s.step("salvage") }

func owner(name string, place int) Owner {
	return Owner{Name: name, Place: place, Do: func(step func() error) error { return step() }, Committed: func() {}}
}

// finish enlists one participant of each phase, in the wrong order. Two nodes share the database.
func finish(ctx context.Context, failing string) (string, error) {
	j, c := &journal{failing: failing}, &Coordinator{}
	database := &participant{j, "db", operator.Databases}
	c.Enlist(&participant{j, "vars", operator.Variables}, owner("", 0))
	c.Enlist(&participant{j, "file", operator.Files}, owner("report", 1))
	c.Enlist(database, owner("facts", 3))
	c.Enlist(database, owner("keys", 2))
	c.Enlist(&participant{j, "seq", operator.Counters}, owner("numbers", 4))
	err := c.Finish(ctx, nil)
	return strings.Join(j.steps, ", "), err
}

const allPrepared = "prepare seq, prepare db, prepare file, prepare vars, "

func TestAllArePreparedBeforeAnyCommitsAndThePhasesComeInOrder(t *testing.T) {
	steps, err := finish(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, allPrepared+"commit seq, commit db, commit file, commit vars", steps)
}

func TestAFailureAbortsAllThatHaveNotCommitted(t *testing.T) {
	steps, err := finish(t.Context(), "prepare db")
	require.EqualError(t, err, "prepare db failed")
	assert.Equal(t, "prepare seq, prepare db, abort seq, abort db, abort file, abort vars", steps)

	steps, err = finish(t.Context(), "commit file")
	require.EqualError(t, err, "commit file failed; these targets were already published: numbers, keys, facts")
	assert.Equal(t, allPrepared+"commit seq, commit db, commit file, abort file, abort vars", steps)
}

func TestACancelledRunCommitsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	steps, err := finish(ctx, "")
	require.ErrorIs(t, err, context.Canceled)
	assert.NotContains(t, steps, "commit")
}

func TestWhatIsSalvagedIsCommittedOrElseAborted(t *testing.T) {
	for failing, want := range map[string]string{
		"":             "salvage file, prepare file, commit file",
		"salvage file": "salvage file, abort file",
		"commit file":  "salvage file, prepare file, commit file, abort file",
	} {
		j, c := &journal{failing: failing}, &Coordinator{}
		c.Enlist(&salvager{participant{j, "file", operator.Files}}, owner("report", 0))
		require.ErrorContains(t, c.Finish(t.Context(), errors.New("a bad row")), "a bad row")
		assert.Equal(t, want, strings.Join(j.steps, ", "))
	}
}

func TestOnlyAnEnlistedParticipantIsCheckpointed(t *testing.T) {
	j, c := &journal{}, &Coordinator{}
	database := &participant{j, "db", operator.Databases}
	assert.Panics(t, func() { _ = c.Checkpoint(database) })
	c.Enlist(database, owner("facts", 0))
	require.NoError(t, c.Checkpoint(database))
	assert.Equal(t, []string{"checkpoint db"}, j.steps)
}
