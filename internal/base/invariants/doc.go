// Package invariants switches on checks that are too costly for a release. The tests run with the build tag "invariants".
package invariants
