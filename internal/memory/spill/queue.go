package spill

import (
	"slices"

	"github.com/riffle/riffle/internal/memory/budget"
)

// messageCost is charged for each message in memory, beside its bytes.
const messageCost = 48

// Queue is a first-in, first-out store of messages, which go to disk when its
// account is full. It serves one goroutine at a time.
type Queue struct {
	account *budget.Account
	// Messages in memory are all older than those on the tape.
	memory [][]byte
	tape   Tape
	next   int64
	spare  []byte // a buffer that Pop was handed, for Push to use
}

// NewQueue returns an empty queue charged to a.
func NewQueue(a *budget.Account) *Queue { return &Queue{account: a, tape: Tape{account: a}} }

// IsEmpty reports whether Pop has nothing to give.
func (q *Queue) IsEmpty() bool { return len(q.memory) == 0 && q.tape.size == 0 }

// Offer adds a copy of a message, which is not empty, if that needs no disk.
func (q *Queue) Offer(message []byte) bool {
	if q.tape.size > 0 {
		return false
	}
	buffer := q.spare[:0]
	if cap(buffer) < len(message) || cap(buffer) > 2*len(message) {
		buffer = make([]byte, 0, len(message)+len(message)/8)
	} else {
		q.spare = nil
	}
	if !q.account.Reserve(cap(buffer) + messageCost) {
		q.spare = buffer
		return false
	}
	q.memory = append(q.memory, append(buffer, message...))
	return true
}

// Push adds a copy of a message, which is not empty.
func (q *Queue) Push(message []byte) error {
	if q.Offer(message) {
		return nil
	}
	waiting := int(q.account.Usage().Used+q.tape.size-q.next) + len(message)
	q.account.Want(waiting + waiting/4)
	return q.tape.writeFrame(message)
}

// Pop takes the oldest message off a queue that is not empty. The caller owns
// it, and hands it back as old when it wants the next.
func (q *Queue) Pop(old []byte) ([]byte, error) {
	if len(q.memory) > 0 {
		message := q.memory[0]
		q.memory[0] = nil
		q.memory = q.memory[1:]
		q.spare = old
		q.account.Release(cap(message) + messageCost)
		return message, nil
	}
	var header [frameHeader]byte
	if err := q.tape.read(header[:], q.next); err != nil {
		return nil, err
	}
	length := frameLength(header[:])
	if int64(length) > q.tape.size-q.next {
		return nil, q.tape.damaged(q.next)
	}
	frame := slices.Grow(old[:0], length)[:length]
	content, err := q.tape.readFrame(frame, q.next)
	q.next += int64(length)
	if err == nil && q.next == q.tape.size {
		q.next = 0
		err = q.tape.Erase()
	}
	return frame[:copy(frame, content)], err
}

// Close empties the queue, and deletes its files. It may then be used again.
func (q *Queue) Close() error {
	for _, message := range q.memory {
		q.account.Release(cap(message) + messageCost)
	}
	q.memory, q.next = nil, 0
	return q.tape.Erase()
}
