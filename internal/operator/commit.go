package operator

// Participant holds changes that are to outlast the run. Once it is enlisted, only the commit
// coordinator calls it: Prepare on every participant, and then Commit on each, phase by phase.
type Participant interface {
	Phase() Phase
	// Prepare does what it can of the work that may fail, and makes nothing visible.
	Prepare() error
	Commit() error
	// Abort discards what is not committed, and commits nothing. It is called on
	// every participant that did not Commit, after all nodes have stopped.
	Abort() error
}

// Phase is a participant's place in the order of committing.
type Phase uint8

// The phases, in their order.
const (
	// Counters come before the rows that hold their values, so that a crash leaves a gap and never a repeat.
	Counters Phase = iota
	// Databases may still refuse at the commit, which then finds the files unchanged.
	Databases
	Files
	// Variables come last, so that a crash repeats rows and loses none.
	Variables
)

// Checkpointer is a Participant that can commit while rows still flow; see Env.Checkpoint.
type Checkpointer interface {
	Participant
	// Checkpoint commits the changes so far, and goes on.
	Checkpoint() error
}

// Salvager is a Participant that may have something to commit even when the run fails.
type Salvager interface {
	Participant
	// Salvage drops what must not outlast a failure, and reports whether anything is
	// left. If so, that is prepared and committed.
	Salvage() (bool, error)
}
