package match

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A tree holds the built side in pages, in memory or on disk, sorted by key and
// then in some layout of the operands. Each line of an inner page gives, for one
// page below, the least and the greatest of the key and of every operand. So a
// search skips the pages that cannot meet some condition, which for a pair of range
// conditions that lead the layout makes it an interval tree.
//
// Every row has a priority, lower for the row that the policy prefers, and each
// line gives the lowest below it. Pages are opened in that order, so matches come
// best first and the search can stop at any.
//
// A page is a sequence of records. Each has the priority as its key, and a
// payload of cells that each follow their length:
//
//	leaf   key, operands…, entry
//	inner  least key, greatest key, the same for each operand…, page
type tree struct {
	*Spec
	// stores are for the leaves, the level above, and the rest: the nearer the
	// root, the more a page is worth keeping in memory.
	stores [3]*spill.Pages
	open   []*openPage // by level, while the tree is loaded
	root   spill.Page
	height int // 0 for a tree with no rows
	rows   int64
}

// An openPage is one that is being filled.
type openPage struct {
	content  []byte
	lines    int
	bounds   [][]byte // the least and the greatest of the key, then of each operand
	priority uint64
}

const (
	linesPerPage = 16
	bytesPerPage = 8 << 10
)

// newTree returns an empty tree, given an account for each of its stores.
func newTree(accounts [3]*budget.Account, spec *Spec) *tree {
	t := &tree{Spec: spec}
	for i, account := range accounts {
		t.stores[i] = spill.NewPages(account)
	}
	return t
}

func (t *tree) store(level int) *spill.Pages { return t.stores[min(level, len(t.stores)-1)] }

func (t *tree) close() error {
	return errors.Join(t.stores[0].Close(), t.stores[1].Close(), t.stores[2].Close())
}

func appendCell(dst, cell []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(cell))), cell...)
}

func cutCell(cells []byte) (cell, rest []byte) {
	size, used := uint64(cells[0]), 1
	if size >= 0x80 {
		size, used = binary.Uvarint(cells)
	}
	return cells[used : used+int(size)], cells[used+int(size):]
}

// addItem sorts a row that has operands. Its payload is its arrival number and
// then its leaf's cells.
func (b *builder) addItem(e *entryEncoder, row int, entry []byte) error {
	b.key = append(b.key[:0], e.keys.Key(row)...)
	b.item = appendCell(binary.BigEndian.AppendUint64(b.item[:0], uint64(b.count)), b.key)
	for _, operand := range e.operands {
		b.key = append(b.key, operand.Key(row)...)
		b.item = appendCell(b.item, operand.Key(row))
	}
	b.item = appendCell(b.item, entry)
	return b.sort(b.key, entry, b.item)
}

// load fills the tree from the builder's sorter, and counts the duplicates.
func (t *tree) load(sorted rowops.Records) (duplicates int64, err error) {
	var cells, previous []byte
	var bounds [][]byte
	for n := uint64(1); err == nil && sorted.Next(); n++ {
		arrival := n
		if len(t.Comparisons) > 0 {
			arrival = binary.BigEndian.Uint64(sorted.Payload())
			cells = append(cells[:0], sorted.Payload()[8:]...)
		} else {
			key, entry := sorted.Key(), sorted.Payload()
			cells = appendCell(appendCell(cells[:0], key[:len(key)-len(tagOf(entry))]), entry)
		}
		var rest []byte
		bounds, rest = t.boundsOf(bounds[:0], cells)
		if conditions := cells[:len(cells)-len(rest)]; n > 1 && bytes.Equal(conditions, previous) {
			duplicates++
		} else {
			previous = append(previous[:0], conditions...)
		}
		err = t.addLine(0, t.priority(arrival, n), bounds, cells)
	}
	if err = errors.Join(err, sorted.Err()); err != nil {
		return 0, err
	}
	return duplicates, t.closePages()
}

// loadLines fills the tree from records whose payloads are the leaf lines of another.
func (t *tree) loadLines(sorted rowops.Records) error {
	var bounds [][]byte
	for sorted.Next() {
		priority, cells, _ := kv.Split(sorted.Payload())
		bounds, _ = t.boundsOf(bounds[:0], cells)
		if err := t.addLine(0, binary.BigEndian.Uint64(priority), bounds, cells); err != nil {
			return err
		}
	}
	if err := sorted.Err(); err != nil {
		return err
	}
	return t.closePages()
}

// boundsOf appends a leaf line's key and operands, each as its own least and greatest.
func (t *tree) boundsOf(bounds [][]byte, cells []byte) (_ [][]byte, rest []byte) {
	for range 1 + len(t.Comparisons) {
		var value []byte
		value, cells = cutCell(cells)
		bounds = append(bounds, value, value)
	}
	return bounds, cells
}

// eachLine visits the leaf lines below a page. Each lasts for its call.
func (t *tree) eachLine(page spill.Page, level int, visit func(line []byte) error) error {
	var buffer []byte
	content, err := t.store(level).Read(page, &buffer)
	for err == nil && len(content) > 0 {
		_, cells, rest := kv.Split(content)
		if level == 0 {
			err = visit(content[:len(content)-len(rest)])
		} else {
			for range 2 * (1 + len(t.Comparisons)) {
				_, cells = cutCell(cells)
			}
			err = t.eachLine(pageOf(cells), level-1, visit)
		}
		content = rest
	}
	return err
}

// pageOf reads the last cell of an inner line.
func pageOf(cell []byte) spill.Page {
	at, used := binary.Varint(cell)
	size, _ := binary.Varint(cell[used:])
	return spill.Page{At: at, Size: size}
}

func (t *tree) priority(arrival, place uint64) uint64 {
	switch t.Policy {
	case All, Any:
		return arrival
	case Last:
		return math.MaxUint64 - 1 - place
	default:
		return place
	}
}

func (t *tree) addLine(level int, priority uint64, bounds [][]byte, cells []byte) error {
	if level == len(t.open) {
		t.open = append(t.open, &openPage{bounds: make([][]byte, len(bounds))})
	}
	if level == 0 {
		t.rows++
	}
	page := t.open[level]
	if page.lines == linesPerPage || page.lines > 1 && len(page.content) > bytesPerPage {
		if err := t.closePage(level); err != nil {
			return err
		}
	}
	for i, bound := range bounds {
		if order := bytes.Compare(bound, page.bounds[i]); page.lines == 0 || i%2 == 0 && order < 0 || i%2 == 1 && order > 0 {
			page.bounds[i] = append(page.bounds[i][:0], bound...)
		}
	}
	if page.lines == 0 || priority < page.priority {
		page.priority = priority
	}
	var key [8]byte
	binary.BigEndian.PutUint64(key[:], priority)
	page.content = kv.Append(page.content, key[:], cells)
	page.lines++
	return nil
}

// closePage stores a page, and adds its line to the level above.
func (t *tree) closePage(level int) error {
	page := t.open[level]
	stored, err := t.store(level).Add(page.content)
	if err != nil {
		return err
	}
	cells := page.content[:0]
	for _, bound := range page.bounds {
		cells = appendCell(cells, bound)
	}
	cells = binary.AppendVarint(binary.AppendVarint(cells, stored.At), stored.Size)
	page.content, page.lines = cells[:0], 0
	return t.addLine(level+1, page.priority, page.bounds, cells)
}

func (t *tree) closePages() (err error) {
	for level := 0; err == nil && level < len(t.open); level++ {
		if level < len(t.open)-1 {
			err = t.closePage(level)
		} else {
			t.height = level + 1
			t.root, err = t.store(level).Add(t.open[level].content)
		}
	}
	t.open = nil
	return err
}
