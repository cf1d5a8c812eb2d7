//go:build invariants

package invariants

// Enabled is true under the build tag.
const Enabled = true
