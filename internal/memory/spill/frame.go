package spill

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/riffle/riffle/internal/memory/kv"
)

// Everything on a tape lies in frames: a CRC-32C of the content, its size, and
// the content. A frame is checked before any of it is used.
const (
	frameHeader = 8
	// frameSize is where a frame of records ends. Small frames let a merge read
	// many runs at once.
	frameSize = 4 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func putFrameHeader(header, content []byte) {
	binary.LittleEndian.PutUint32(header, crc32.Checksum(content, castagnoli))
	binary.LittleEndian.PutUint32(header[4:], uint32(len(content)))
}

// frameLength returns the length of a frame, header included.
func frameLength(header []byte) int { return frameHeader + int(binary.LittleEndian.Uint32(header[4:])) }

// frameIsIntact refuses an empty frame too: that is what zeroed bytes look like.
func frameIsIntact(frame []byte) bool {
	return len(frame) > frameHeader && frameLength(frame) == len(frame) &&
		binary.LittleEndian.Uint32(frame) == crc32.Checksum(frame[frameHeader:], castagnoli)
}

// WriteFrame writes content as one frame, to a stream that is no tape.
func WriteFrame(w io.Writer, content []byte) error {
	var header [frameHeader]byte
	putFrameHeader(header[:], content)
	_, err := w.Write(header[:])
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

// ReadFrame returns the content of a stream's next frame, in old's memory. Content
// that is empty cannot be told from zeroed bytes.
func ReadFrame(r io.Reader, old []byte) ([]byte, error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(old[:0]) // It grows as bytes come, since the size may be damaged.
	_, err := io.CopyN(content, r, int64(frameLength(header[:])-frameHeader))
	if err == nil && binary.LittleEndian.Uint32(header[:]) != crc32.Checksum(content.Bytes(), castagnoli) {
		err = errors.New("a checksum is wrong")
	}
	return content.Bytes(), err
}

// writeFrame adds content, which is not empty, as one frame.
func (t *Tape) writeFrame(content []byte) error {
	var header [frameHeader]byte
	putFrameHeader(header[:], content)
	if err := t.write(header[:]); err != nil {
		return err
	}
	return t.write(content)
}

// readFrame fills frame from offset, and returns its content.
func (t *Tape) readFrame(frame []byte, offset int64) ([]byte, error) {
	if err := t.read(frame, offset); err != nil {
		return nil, err
	}
	if !frameIsIntact(frame) {
		return nil, t.damaged(offset)
	}
	return frame[frameHeader:], nil
}

// A Stretch is consecutive frames of whole records on a tape.
type Stretch struct {
	tape       *Tape
	start, end int64
	widest     int // the length of its longest frame
}

// LeastBuffer returns the smallest buffer through which the stretch can be read.
func (s Stretch) LeastBuffer() int { return s.widest + kv.Slack }

// A Writer adds a stretch to a tape.
type Writer struct {
	stretch Stretch
	buffer  []byte
	open    int // where the unfinished frame starts in buffer
}

// NewWriter starts a stretch at the end of t, through a buffer that the caller owns.
func NewWriter(t *Tape, buffer []byte) *Writer {
	return &Writer{stretch: Stretch{tape: t, start: t.size}, buffer: buffer[:frameHeader]}
}

// Add appends one whole record.
func (w *Writer) Add(record []byte) error {
	if size := len(w.buffer) + len(record); size-w.open > frameSize || size > cap(w.buffer) {
		w.endFrame()
		if len(w.buffer)+frameHeader+len(record) > cap(w.buffer) {
			if err := w.flush(); err != nil {
				return err
			}
		}
		w.open = len(w.buffer)
		w.buffer = w.buffer[:w.open+frameHeader]
		if frameHeader+len(record) > cap(w.buffer) {
			w.stretch.widest = max(w.stretch.widest, frameHeader+len(record))
			return w.stretch.tape.writeFrame(record)
		}
	}
	w.buffer = append(w.buffer, record...)
	return nil
}

func (w *Writer) endFrame() {
	frame := w.buffer[w.open:]
	if len(frame) == frameHeader {
		w.buffer = w.buffer[:w.open]
		return
	}
	putFrameHeader(frame, frame[frameHeader:])
	w.stretch.widest = max(w.stretch.widest, len(frame))
}

func (w *Writer) flush() error {
	written := w.buffer
	w.buffer = w.buffer[:0]
	if len(written) == 0 {
		return nil
	}
	return w.stretch.tape.write(written)
}

// Finish writes what is left in the buffer.
func (w *Writer) Finish() (Stretch, error) {
	w.endFrame()
	err := w.flush()
	w.stretch.end = w.stretch.tape.size
	return w.stretch, err
}

// A Reader reads a stretch through a buffer, whose end it leaves as kv.Slack.
type Reader struct {
	stretch Stretch // its start moves on as bytes are read
	buffer  []byte
	unread  []byte
}

// NewReader returns a reader at the start of s. The buffer holds at least s.LeastBuffer bytes.
func NewReader(s Stretch, buffer []byte) Reader { return Reader{stretch: s, buffer: buffer} }

// BufferSize returns the size of the reader's buffer.
func (r *Reader) BufferSize() int { return cap(r.buffer) }

// Next returns the next frame's records, or nil after the last. They last until
// the next call.
func (r *Reader) Next() ([]byte, error) {
	if len(r.unread) == 0 && r.stretch.start == r.stretch.end {
		return nil, nil
	}
	if !r.hasFrame() {
		kept := copy(r.buffer[:cap(r.buffer)], r.unread)
		more := int(min(int64(cap(r.buffer)-kv.Slack-kept), r.stretch.end-r.stretch.start))
		r.unread = r.buffer[:kept+more]
		if err := r.stretch.tape.read(r.unread[kept:], r.stretch.start); err != nil {
			return nil, err
		}
		r.stretch.start += int64(more)
	}
	if !r.hasFrame() || !frameIsIntact(r.unread[:frameLength(r.unread)]) {
		return nil, r.stretch.tape.damaged(r.stretch.start - int64(len(r.unread)))
	}
	frame := r.unread[:frameLength(r.unread)]
	r.unread = r.unread[len(frame):]
	return frame[frameHeader:], nil
}

func (r *Reader) hasFrame() bool {
	return len(r.unread) >= frameHeader && frameLength(r.unread) <= len(r.unread)
}
