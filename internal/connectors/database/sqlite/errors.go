package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// SQLite's primary result codes, and one of our own.
const (
	codeNotBuiltIn = -1
	codeError      = 1
	codePermission = 3
	codeBusy       = 5
	codeReadOnly   = 8
	codeIO         = 10
	codeCorrupt    = 11
	codeFull       = 13
	codeCannotOpen = 14
	codeTooBig     = 18
	codeConstraint = 19
	codeMismatch   = 20
	codeNotADB     = 26
)

// LockWait is how long another program may keep the database locked. Tests shorten it.
var LockWait = 10 * time.Second

// retryIfLocked tries work until the database is not locked, and explains its error.
func (c *connection) retryIfLocked(ctx context.Context, work func() error) error {
	const longestPause = 50 * time.Millisecond
	err := work()
	var waited time.Duration
	for pause := time.Millisecond; err != nil && resultCode(err) == codeBusy && waited < LockWait; {
		select {
		case <-ctx.Done():
			return operator.ErrStopped
		case <-time.After(pause):
		}
		waited += pause
		pause = min(2*pause, longestPause)
		err = work()
	}
	return c.explain(err)
}

// explain adds the cure to an error of the driver.
func (c *connection) explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return operator.ErrStopped
	}
	var cure string
	switch resultCode(err) {
	case codeConstraint, codeMismatch, codeTooBig:
		if !c.began || c.InTransaction() {
			return dialect.Refusal{Cause: err}
		}
		cure = "that rolled the whole transaction back, as ON CONFLICT ROLLBACK and RAISE(ROLLBACK) do; " +
			"use ABORT there to have the row rejected alone"
	case codeNotBuiltIn:
		return errors.New("this build of Riffle has no SQLite; build it with CGO_ENABLED=1 and a C compiler")
	case codeBusy:
		cure = fmt.Sprintf("another program has held it for %v, so close that, or run again once it has finished", LockWait)
	case codeFull:
		cure = "free some space beside the database and in the temporary folder"
	case codeReadOnly, codePermission, codeCannotOpen:
		cure = "check the permissions of the file and of its folder"
	case codeIO:
		cure = "check the disk, its free space and any limit on the size of files"
	case codeCorrupt:
		cure = "restore it from a backup"
	case codeNotADB:
		cure = "name a SQLite file that is not encrypted"
	case codeError:
		if strings.Contains(err.Error(), "no such column") {
			cure = "check the name, and write texts in single quotes"
		}
	}
	return dialect.Cured(c.sqlite, err, cure)
}
