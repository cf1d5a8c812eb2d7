package sortfile

import (
	"bytes"
	"io"
	"sync"
)

// A replay remembers what is read from a stream, so that it can be read once more.
type replay struct {
	mu       sync.Mutex
	reader   io.Reader
	seen     bytes.Buffer
	replayed bool
}

func (r *replay) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replayed {
		return 0, io.EOF
	}
	n, err := r.reader.Read(p)
	r.seen.Write(p[:n])
	return n, err
}

// again returns the stream from its start. Its first Read waits for any that is still under way.
func (r *replay) again() io.Reader { return io.MultiReader((*replayStart)(r), &r.seen, r.reader) }

type replayStart replay

func (r *replayStart) Read([]byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replayed = true
	return 0, io.EOF
}
