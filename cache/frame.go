package cache

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/riffle/riffle/internal/kv"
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

// writeFrame adds content, which is not empty, as one frame.
func (t *tape) writeFrame(content []byte) error {
	var header [frameHeader]byte
	putFrameHeader(header[:], content)
	if err := t.write(header[:]); err != nil {
		return err
	}
	return t.write(content)
}

// readFrame fills frame from offset, and returns its content.
func (t *tape) readFrame(frame []byte, offset int64) ([]byte, error) {
	if err := t.read(frame, offset); err != nil {
		return nil, err
	}
	if !frameIsIntact(frame) {
		return nil, t.damaged(offset)
	}
	return frame[frameHeader:], nil
}

// A stretch is consecutive frames of whole records on a tape.
type stretch struct {
	tape       *tape
	start, end int64
	widest     int // the length of its longest frame
}

// leastBuffer returns the smallest buffer through which the stretch can be read.
func (s stretch) leastBuffer() int { return s.widest + kv.Slack }

// A frameWriter adds a stretch to a tape.
type frameWriter struct {
	stretch
	buffer []byte
	open   int // where the unfinished frame starts in buffer
}

func newFrameWriter(t *tape, buffer []byte) *frameWriter {
	return &frameWriter{stretch: stretch{tape: t, start: t.size}, buffer: buffer[:frameHeader]}
}

func (w *frameWriter) add(record []byte) error {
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
			w.widest = max(w.widest, frameHeader+len(record))
			return w.tape.writeFrame(record)
		}
	}
	w.buffer = append(w.buffer, record...)
	return nil
}

func (w *frameWriter) endFrame() {
	frame := w.buffer[w.open:]
	if len(frame) == frameHeader {
		w.buffer = w.buffer[:w.open]
		return
	}
	putFrameHeader(frame, frame[frameHeader:])
	w.widest = max(w.widest, len(frame))
}

func (w *frameWriter) flush() error {
	written := w.buffer
	if w.buffer = w.buffer[:0]; len(written) == 0 {
		return nil
	}
	return w.tape.write(written)
}

func (w *frameWriter) finish() (stretch, error) {
	w.endFrame()
	err := w.flush()
	w.end = w.tape.size
	return w.stretch, err
}

// A frameReader reads a stretch through a buffer, whose end it leaves as kv.Slack.
type frameReader struct {
	stretch // start moves on as bytes are read
	buffer  []byte
	unread  []byte
}

// next returns the next frame's records, or nil after the last. They last until
// the next call.
func (r *frameReader) next() ([]byte, error) {
	if len(r.unread) == 0 && r.start == r.end {
		return nil, nil
	}
	if !r.hasFrame() {
		kept := copy(r.buffer[:cap(r.buffer)], r.unread)
		more := int(min(int64(cap(r.buffer)-kv.Slack-kept), r.end-r.start))
		r.unread = r.buffer[:kept+more]
		if err := r.tape.read(r.unread[kept:], r.start); err != nil {
			return nil, err
		}
		r.start += int64(more)
	}
	if !r.hasFrame() || !frameIsIntact(r.unread[:frameLength(r.unread)]) {
		return nil, r.tape.damaged(r.start - int64(len(r.unread)))
	}
	frame := r.unread[:frameLength(r.unread)]
	r.unread = r.unread[len(frame):]
	return frame[frameHeader:], nil
}

func (r *frameReader) hasFrame() bool {
	return len(r.unread) >= frameHeader && frameLength(r.unread) <= len(r.unread)
}
