//go:build !linux

package postgres

import "syscall"

// setUserTimeout does as libpq on a system without TCP_USER_TIMEOUT: nothing.
func setUserTimeout(syscall.RawConn, int) error { return nil }
