package cache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A tape is spilled bytes, written at the end and read anywhere. It goes on in
// a new file when a work directory fills. Reads may run beside each other, but
// not beside a write.
type tape struct {
	cache   *Cache
	extents []extent
	size    int64
	users   int // runs that are stored here
}

// An extent is the file that holds a tape's bytes from start on.
type extent struct {
	file      *os.File
	directory int
	start     int64
}

func (t *tape) write(p []byte) error {
	disk := t.cache.disk
	for fresh := len(t.extents) == 0; ; fresh = true {
		if fresh {
			file, directory, err := disk.create()
			if err != nil {
				return err
			}
			t.extents = append(t.extents, extent{file, directory, t.size})
		}
		last := t.extents[len(t.extents)-1]
		err := disk.watch("write", last.file.Name())
		if err == nil {
			_, err = last.file.WriteAt(p, t.size-last.start)
		}
		if err == nil {
			break
		}
		if err := disk.moveOn(last.directory, err); err != nil {
			return err
		}
	}
	t.size += int64(len(p))
	for c := t.cache; c != nil; c = c.parent {
		c.spilled.Add(int64(len(p)))
	}
	return nil
}

func (t *tape) read(p []byte, offset int64) error {
	for i := len(t.extents) - 1; len(p) > 0; i-- {
		e := t.extents[i]
		from := max(e.start-offset, 0)
		if from >= int64(len(p)) {
			continue
		}
		err := t.cache.disk.watch("read", e.file.Name())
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

func (t *tape) damaged(offset int64) error {
	i := len(t.extents) - 1
	for t.extents[i].start > offset {
		i--
	}
	return fmt.Errorf("the spill file %s is damaged near byte %d: it does not hold what was written; check the disk and whatever else writes there, and run again",
		t.extents[i].file.Name(), offset-t.extents[i].start)
}

// erase deletes the tape's files. It may then be written again.
func (t *tape) erase() error {
	var errs []error
	for _, e := range t.extents {
		err := errors.Join(e.file.Close(), t.cache.disk.watch("remove", e.file.Name()))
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
