package column

const arenaChunk = 32 << 10

// Arena holds the strings made while one batch is processed. Its zero value is
// ready for use.
type Arena struct {
	chunk []byte
	full  int // bytes in the chunks that were set aside
}

// Buffer returns an empty buffer to append one value to, for Keep.
func (a *Arena) Buffer() []byte { return a.chunk[len(a.chunk):] }

// Keep returns value as a string that lasts until Reset. A value built on Buffer
// is not copied unless it outgrew it.
func (a *Arena) Keep(value []byte) string {
	free := a.Buffer()
	if len(value) > cap(free) {
		a.full += len(a.chunk)
		a.chunk = make([]byte, 0, max(arenaChunk, len(value), min(2*cap(a.chunk), 2*BatchBytes)))
		free = a.chunk
	}
	free = free[:len(value)]
	if len(value) > 0 && &free[0] != &value[0] {
		copy(free, value)
	}
	a.chunk = a.chunk[:len(a.chunk)+len(value)]
	return View(free)
}

// Size returns the bytes kept since Reset.
func (a *Arena) Size() int { return a.full + len(a.chunk) }

// Reset ends the life of every string kept so far.
func (a *Arena) Reset() { a.chunk, a.full = a.chunk[:0], 0 }
