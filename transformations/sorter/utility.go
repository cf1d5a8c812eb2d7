package sorter

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A utility is one run of the system's sort program, over all of a Sorter's input.
//
// Each row is a line that sorts as plain bytes into the order we want:
//
//	GROUP KEY " " NUMBER " " PAYLOAD
//
// GROUP numbers the transactions and clusters, KEY is the encoded key, and NUMBER
// counts arrivals, all in hexadecimal; PAYLOAD is the whole record in Base64. A commit is a group
// of its own, whose line has no payload.
type utility struct {
	*sorting
	command *exec.Cmd
	feed    io.WriteCloser
	lines   *bufio.Reader
	stderr  bytes.Buffer

	group, arrived uint64
	bytes          int64
	text           []byte
	// written and checksum are of the lines not yet read back.
	written  int64
	checksum uint64
}

const groupDigits = 16

func (s *sorter) runUtility(env operator.Env) (err error) {
	u := &utility{sorting: s.newSorting(env)}
	ctx, stop := context.WithCancel(env.Context())
	defer stop()
	if err := u.start(ctx); err != nil {
		return err
	}
	size := u.memory.Limit()
	u.memory.Overdraw(size)
	defer u.memory.Release(size)
	err = env.Input(0).Drain(u.newStep)
	if err == nil {
		err = u.groups.verify()
	}
	err = errors.Join(err, u.groups.close())
	if err == nil {
		u.events.lastInput(cache.SortStats{Records: int64(u.arrived), Bytes: u.bytes})
		err = errors.Join(u.feed.Close(), rowops.Once(env, u.emit))
	}
	if err != nil {
		stop()
	}
	exit := u.command.Wait()
	if err == nil {
		err = u.explain(exit)
	}
	u.events.finish(cache.SortStats{}, err == nil)
	u.events.closed(err == nil)
	return err
}

func (u *utility) start(ctx context.Context) error {
	program, err := exec.LookPath("sort")
	if err != nil {
		return errors.New("utility is unix, and there is no sort program on the PATH; " +
			"install coreutils, or set utility to builtin")
	}
	folder, err := u.env.Disk().Folder()
	if err != nil {
		return err
	}
	u.command = exec.CommandContext(ctx, program, "-S", fmt.Sprintf("%db", u.memory.Limit()), "-T", folder)
	u.command.Env = append(u.command.Environ(), "LC_ALL=C")
	u.command.Stderr = &u.stderr
	u.command.WaitDelay = time.Second
	if u.feed, err = u.command.StdinPipe(); err != nil {
		return err
	}
	output, err := u.command.StdoutPipe()
	if err != nil {
		return err
	}
	u.lines = bufio.NewReaderSize(output, column.BatchBytes)
	return u.explain(u.command.Start())
}

// explain adds the program's own message to an error. The program must not be running.
func (u *utility) explain(err error) error {
	if err == nil {
		return nil
	}
	said := cmp.Or(strings.TrimSpace(u.stderr.String()), "it said nothing")
	return fmt.Errorf("the system's sort program, %s, failed: %w (%s); set utility to builtin to do without it",
		u.command.Path, err, said)
}

// exitError returns why the program stopped taking or giving lines.
func (u *utility) exitError() error {
	if u.env.Context().Err() != nil {
		return operator.ErrStopped
	}
	exit := u.command.Wait()
	return u.explain(cmp.Or(exit, errors.New("it did not give back the lines that it was given")))
}

// rejectOutput kills a program that gave a malformed or misplaced line.
func (u *utility) rejectOutput() error {
	_ = u.command.Process.Kill()
	_ = u.command.Wait() // Its lines are the cause, however it ends.
	return u.explain(errors.New("it gave back lines that are not ours, or out of order"))
}

func (u *utility) newStep(lane operator.Lane) operator.Step {
	s := u.newStreamer(lane, column.NewEncoder(u.input.Schema, u.keys, u.payload))
	return func(b *column.Batch) error {
		s.encode(b)
		return lane.InOrder(func() error {
			u.text = u.text[:0]
			err := b.Transactions(func(start, end int, commit bool) error { return u.addTransaction(s, start, end, commit) })
			if err != nil {
				return err
			}
			if _, err := u.feed.Write(u.text); err != nil {
				return u.exitError()
			}
			return nil
		})
	}
}

func (u *utility) addTransaction(s *streamer, start, end int, commit bool) error {
	for row := start; row < end; row++ {
		starts, err := s.startsGroup(row)
		if err != nil {
			return err
		}
		u.arrived++
		if starts {
			u.group++
		}
		u.events.input(s.encoder, start, end)
		u.addLine(s.encoder.Key(row), s.encoder.Records(row, row+1))
	}
	if commit && u.PerTransaction() {
		if err := s.restartChecks(); err != nil {
			return err
		}
		u.group++
		u.addLine(nil, nil)
		u.group++
	}
	return nil
}

func (u *utility) addLine(key, payload []byte) {
	var number [8]byte
	start := len(u.text)
	binary.BigEndian.PutUint64(number[:], u.group)
	u.text = append(hex.AppendEncode(hex.AppendEncode(u.text, number[:]), key), ' ')
	binary.BigEndian.PutUint64(number[:], u.arrived)
	u.text = append(base64.StdEncoding.AppendEncode(append(hex.AppendEncode(u.text, number[:]), ' '), payload), '\n')
	u.bytes += int64(len(payload))
	u.written++
	u.checksum += uint64(crc32.ChecksumIEEE(u.text[start:]))
}

// readLine returns the next line, with its end, in buffer's memory; or nil after the last.
func (u *utility) readLine(buffer []byte) ([]byte, error) {
	line := buffer[:0]
	for {
		chunk, err := u.lines.ReadSlice('\n')
		line = append(line, chunk...)
		switch {
		case err == nil:
			u.written--
			u.checksum -= uint64(crc32.ChecksumIEEE(line))
			return line, nil
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) == 0 && u.written == 0 && u.checksum == 0:
			return nil, nil
		default:
			return nil, u.exitError()
		}
	}
}

// emit holds each line until it has seen the next, which tells whether it is the
// last of its key.
func (u *utility) emit(lane operator.Lane) error {
	out := u.newOutput(lane)
	var next, previous, payload []byte
	line, err := u.readLine(nil)
	for ; line != nil && err == nil; line, next = next, line {
		if next, err = u.readLine(next); err != nil {
			break
		}
		key, rest, _ := bytes.Cut(line, []byte{' '})
		if len(key) < groupDigits || len(rest) < groupDigits+2 || next != nil && bytes.Compare(line, next) > 0 {
			return u.rejectOutput()
		}
		isRepeat := bytes.Equal(key, previous)
		isRepeated := bytes.HasPrefix(next, line[:len(key)+1])
		u.isFirst = u.isFirst || !bytes.HasPrefix(previous, key[:groupDigits])
		previous = append(previous[:0], key...)
		payload, err = base64.StdEncoding.AppendDecode(payload[:0], rest[groupDigits+1:len(rest)-1])
		switch {
		case err != nil:
			return u.rejectOutput()
		case len(payload) == 0:
			out.rows.Commit()
		case u.keep == cache.KeepFirst && isRepeat, u.keep == cache.KeepLast && isRepeated:
		default:
			out.rows.Add(payload)
			out.flag(key)
		}
		if out.rows.IsFull() {
			err = out.flush()
		}
	}
	if err != nil {
		return err
	}
	return out.flush()
}
