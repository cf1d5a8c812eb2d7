package wholefile

import (
	"io/fs"
	"os"
)

// Folder is a scratch folder. If its run is killed, the next to use the same parent removes it.
type Folder struct {
	Path  string
	claim *claim
}

// NewFolder makes a Folder inside parent.
func NewFolder(parent string, permissions fs.FileMode) (*Folder, error) {
	s := NewSet(nil)
	if err := s.claim(parent); err != nil {
		return nil, err
	}
	f := &Folder{Path: s.holder.temporary(0), claim: s.holder}
	if err := os.Mkdir(f.Path, permissions); err != nil {
		f.claim.release()
		return nil, err
	}
	return f, nil
}

// Remove deletes the folder and all in it. What it cannot, it leaves to a later sweep.
func (f *Folder) Remove() {
	if os.RemoveAll(f.Path) == nil {
		f.claim.release()
	} else {
		_ = f.claim.lock.Close()
	}
}
