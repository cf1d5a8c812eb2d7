// Package spill holds bytes that may not fit in memory: tapes of checked frames on disk,
// and a queue, spool and page store that move to a tape when their account is full.
package spill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/riffle/riffle/internal/memory/budget"
)

// A Tape is spilled bytes, written at the end and read anywhere. It goes on in
// a new file when a work directory fills. Reads may run beside each other, but
// not beside a write.
type Tape struct {
	account *budget.Account
	extents []extent
	size    int64
}

// NewTape returns an empty tape on an account's disk.
func NewTape(a *budget.Account) *Tape { return &Tape{account: a} }

// BufferSize returns the size of the buffer through which an account with that limit writes to disk.
func BufferSize(limit int) int { return min(max(limit/64, 256), 256<<10) }

// An extent is the file that holds a tape's bytes from start on.
type extent struct {
	file      *os.File
	directory int
	start     int64
}

func (t *Tape) write(p []byte) error {
	disk := t.account.Disk()
	for fresh := len(t.extents) == 0; ; fresh = true {
		if fresh {
			file, directory, err := disk.Create()
			if err != nil {
				return err
			}
			t.extents = append(t.extents, extent{file, directory, t.size})
		}
		last := t.extents[len(t.extents)-1]
		err := disk.Announce("write", last.file.Name())
		if err == nil {
			_, err = last.file.WriteAt(p, t.size-last.start)
		}
		if err == nil {
			break
		}
		if err := disk.MoveOn(last.directory, err); err != nil {
			return err
		}
	}
	t.size += int64(len(p))
	t.account.CountSpill(len(p))
	return nil
}

func (t *Tape) read(p []byte, offset int64) error {
	for i := len(t.extents) - 1; len(p) > 0; i-- {
		e := t.extents[i]
		from := max(e.start-offset, 0)
		if from >= int64(len(p)) {
			continue
		}
		err := t.account.Disk().Announce("read", e.file.Name())
		if err == nil {
			_, err = e.file.ReadAt(p[from:], offset+from-e.start)
		}
		if errors.Is(err, io.EOF) {
			return t.damaged(offset + from)
		}
		if err != nil {
			return fmt.Errorf("cannot read a spill file: %w; check the disk under the work directory, and run again", err)
		}
		p = p[:from]
	}
	return nil
}

func (t *Tape) damaged(offset int64) error {
	i := len(t.extents) - 1
	for t.extents[i].start > offset {
		i--
	}
	return fmt.Errorf("the spill file %s is damaged near byte %d: it does not hold what was written; "+
		"check the disk and whatever else writes there, and run again",
		t.extents[i].file.Name(), offset-t.extents[i].start)
}

// Erase deletes the tape's files. It may then be written again.
func (t *Tape) Erase() error {
	var errs []error
	for _, e := range t.extents {
		err := errors.Join(e.file.Close(), t.account.Disk().Announce("remove", e.file.Name()))
		if err == nil {
			err = os.Remove(e.file.Name())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, fmt.Errorf("cannot remove a spill file: %w", err))
		}
	}
	t.extents, t.size = nil, 0
	return errors.Join(errs...)
}
