package expression

import (
	"strings"
	"sync"
)

// prepared returns argument i, a text that must be compiled before use, and the
// function that gives its compiled form. A constant is compiled here, and a wrong
// one is a fault of the expression; any other is compiled when a row first has it.
func prepared[T any](c *call, i int, prepare func(string) (T, error)) (*Expression, func(string) (T, error)) {
	e := c.text(i)
	text, isConstant := constantText(e)
	if !isConstant {
		return e, (&preparedCache[T]{prepare: prepare, entries: map[string]preparedEntry[T]{}}).get
	}
	value, err := prepare(text)
	if err != nil {
		c.fail(c.place(i), "%v", err)
		e = unknown(stringType)
	}
	return e, func(string) (T, error) { return value, err }
}

// A preparedCache starts afresh when it has this many texts, or bytes of text.
const (
	mostPrepared      = 256
	mostPreparedBytes = 16 << 10
)

// preparedCache remembers the texts of recent rows. Goroutines may share it.
type preparedCache[T any] struct {
	prepare func(string) (T, error)
	lock    sync.RWMutex
	entries map[string]preparedEntry[T]
	bytes   int
}

type preparedEntry[T any] struct {
	value T
	err   error
}

func (p *preparedCache[T]) get(text string) (T, error) {
	p.lock.RLock()
	entry, found := p.entries[text]
	p.lock.RUnlock()
	if found {
		return entry.value, entry.err
	}
	own := strings.Clone(text)
	entry.value, entry.err = p.prepare(own)
	p.lock.Lock()
	defer p.lock.Unlock()
	if len(p.entries) >= mostPrepared || p.bytes >= mostPreparedBytes {
		clear(p.entries)
		p.bytes = 0
	}
	p.entries[own] = entry
	p.bytes += len(own)
	return entry.value, entry.err
}
