package storage

import "testing"

// Mount gives a scheme's paths to a store for the length of a test.
func Mount(t *testing.T, scheme string, store Store) {
	byScheme[scheme] = store
	t.Cleanup(func() { delete(byScheme, scheme) })
}
