package spill

import (
	"slices"

	"github.com/riffle/riffle/internal/memory/budget"
)

// Pages stores byte strings to be read back in any order: in memory while its
// account lasts, then on disk. Once the last is added, any number of goroutines
// may read.
type Pages struct {
	account *budget.Account
	memory  [][]byte
	tape    Tape
	frame   []byte
	load    int // what all pages would take in memory
}

// Page says where a page is. Both numbers may be stored, to make it again.
type Page struct {
	// At is an offset on disk or, when negative, a place in memory.
	At   int64
	Size int64
}

// NewPages returns an empty store charged to a.
func NewPages(a *budget.Account) *Pages { return &Pages{account: a, tape: Tape{account: a}} }

// Add stores a copy of content, which is not empty.
func (p *Pages) Add(content []byte) (Page, error) {
	cost := len(content) + messageCost
	p.load += cost
	if p.account.Reserve(cost) {
		p.memory = append(p.memory, slices.Clone(content))
		return Page{-int64(len(p.memory)), int64(len(content))}, nil
	}
	p.account.Want(p.load)
	page := Page{p.tape.size, int64(len(content))}
	p.frame = append(slices.Grow(p.frame[:0], frameHeader)[:frameHeader], content...)
	putFrameHeader(p.frame, content)
	return page, p.tape.write(p.frame)
}

// Read returns a page's content, which may lie in *buffer.
func (p *Pages) Read(page Page, buffer *[]byte) ([]byte, error) {
	if page.At < 0 {
		return p.memory[-page.At-1], nil
	}
	length := frameHeader + int(page.Size)
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return p.tape.readFrame(*buffer, page.At)
}

// Close frees the pages' memory, and deletes their files.
func (p *Pages) Close() error {
	for _, content := range p.memory {
		p.account.Release(len(content) + messageCost)
	}
	p.memory = nil
	return p.tape.Erase()
}
