// Package operator is the contract between the engine and every source, transformation and
// target. It holds nothing else: what nodes share is in the packages beneath it.
//
// A node type is a Declaration. Its Definition holds the properties.
//
// # From properties to a run
//
// Bind checks the properties against the inputs, and returns all that it learns as a Binding.
// It opens nothing and locks nothing, and the plan may call it on any number of fresh
// Definitions, and throw their Bindings away. Only compiling an expression reaches outside the
// node: a call has the plan bind its lookup first, and leaves a note of the arguments' types.
// Doing so twice changes nothing.
//
// For a Binding that it keeps, the plan then calls whichever of these are set, in this order.
// The first two may still report findings to the Binder.
//
//  1. Link, which joins the node to what it shares with others, such as a database.
//  2. Inspect, which reads the fields that a source does not declare.
//  3. Open, once the whole plan is sound, which locks and loads saved values.
//  4. Run, once for each partition, unless the plan is only checked or explained.
//  5. Close, whatever has happened.
//
// # How rows move
//
// Run is straight-line code on a goroutine of its own. It makes rows with
// Env.Produce, and takes them with Input.Drain or Input.Cursor. Produce starts
// workers; each takes the next piece of work and carries it downstream, through
// the Step of every node that is draining, before it takes another. So a batch
// stays on one core, Steps run side by side, and whatever must see rows in order
// does that part inside Lane.InOrder.
//
// A batch is lent for the length of the call that is given it; see package column.
//
// An input that is not being read is paused. Where pausing it would hold up
// anything else, it goes to a queue that spills. A node may therefore read its
// inputs in any order, and a stream that splits and rejoins cannot hang.
//
// # Transactions, errors and hidden columns
//
// Commits travel in the batches. Rollbacks do not: the node that can roll back
// holds its open transaction, so rolled-back rows reach no other node.
//
// A row in error stays in its batch until Lane.PassValid cuts it out. Each is counted
// after every row before it has gone downstream, so errors count in row order.
//
// Hidden fields are passed on like any others.
//
// # Committing
//
// Whatever outlasts a run is changed by a Participant, and only when the commit coordinator
// calls its Commit or Checkpoint. Three things cannot wait for that: a stream is written as its
// rows come, MySQL creates a missing table at once, and locking saved values records whose they are.
//
// Under the build tag "invariants", the engine checks the rules for moving rows as they move.
package operator
