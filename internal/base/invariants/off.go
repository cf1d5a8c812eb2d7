//go:build !invariants

package invariants

// Enabled is false without the build tag, so the compiler drops the code that it guards.
const Enabled = false
