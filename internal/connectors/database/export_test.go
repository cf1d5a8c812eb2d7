package database

import (
	"testing"
	"time"
)

// SetLockWait changes, for one test, how long a lock is waited for.
func SetLockWait(t *testing.T, wait time.Duration) {
	old := lockWait
	lockWait = wait
	t.Cleanup(func() { lockWait = old })
}
