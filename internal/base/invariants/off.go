//go:build !invariants

// Package invariants switches on checks that are too costly for a release. The tests run with the build tag "invariants".
package invariants

// Enabled is false without the build tag, so the compiler drops the code that it guards.
const Enabled = false
