//go:build cgo

package sqlite

import (
	"errors"

	"github.com/mattn/go-sqlite3"
)

// resultCode returns the primary code of an error from SQLite, or else 0.
func resultCode(err error) int {
	cause, _ := errors.AsType[sqlite3.Error](err)
	return int(cause.Code)
}
