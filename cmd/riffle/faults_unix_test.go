//go:build unix

package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	runSort    = "exec riffle run -q sort.json"
	spillFiles = "work/*/*.spill"
	// copyInput writes as it reads, so its target has a temporary file while the input is open.
	copyInput = `{"mapping": "sort.json", "overrides": {"out": {"input": "in"}}}`
)

func TestASignalEndsASpillingRunCleanly(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sent.String(), func(t *testing.T) {
			if sent == syscall.SIGHUP && signal.Ignored(sent) {
				t.Skip("the tests run under nohup")
			}
			s := newSite(t)
			s.write("copy.json", copyInput)
			var result bytes.Buffer
			p := s.command("exec riffle run -q --json --log log copy.json")
			p.cmd.Stdout = &result
			p.start().feed(spillingRows)
			s.await(spillFiles)
			s.await("out/*.tmp")
			require.NoError(t, p.cmd.Process.Signal(sent))
			require.Equal(t, exitInterrupted, p.exitCode())
			assert.Equal(t, "riffle: "+errInterrupted.Error()+"\n", p.stderr.String())
			assert.Contains(t, result.String(), `"status":"interrupted"`)
			assert.Regexp(t, `session.end.*"interrupted"`, s.read("log"))
			s.requireUntouched()
		})
	}
}

func TestASignalEndsARunThatWaitsForItsFirstByte(t *testing.T) {
	s := newSite(t)
	p := s.command(runSort).start()
	s.await(".riffle/logs/*")
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGTERM))
	require.Equal(t, exitInterrupted, p.exitCode())
	s.requireUntouched()
}

func TestASignalEndsARunWhoseOutputIsNotRead(t *testing.T) {
	s := newSite(t)
	p := s.command(runSort + " -p Out=-")
	output, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.start().feed(1000).stdin.Close())
	_, err = io.ReadFull(output, make([]byte, 100))
	require.NoError(t, err)
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGINT))
	require.Equal(t, exitInterrupted, p.exitCode())
	s.requireUntouched()
}

func TestASignalEndsACommandThatWaitsForItsMapping(t *testing.T) {
	for _, command := range []string{"validate", "run"} {
		t.Run(command, func(t *testing.T) {
			s := newSite(t)
			require.NoError(t, syscall.Mkfifo(s.path("pipe.json"), 0o600))
			p := s.command("exec riffle " + command + " pipe.json").start()
			pipe, err := os.OpenFile(s.path("pipe.json"), os.O_WRONLY, 0) // This returns once the command has opened it.
			require.NoError(t, err)
			require.NoError(t, p.cmd.Process.Signal(syscall.SIGTERM))
			require.Equal(t, exitInterrupted, p.exitCode())
			require.NoError(t, pipe.Close())
		})
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	s := newSite(t)
	p := s.command("trap '' HUP; " + runSort).start()
	s.await(".riffle/logs/*")
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGHUP))
	p.feed(1000).finish(0)
	s.requireSorted("out/sorted.csv", 1000)
}

func TestTheNextRunClearsUpAfterADeadRunAndNotALiveOne(t *testing.T) {
	s := newSite(t)
	s.write("copy.json", copyInput)
	scratch := func() []string { return slices.Concat(s.glob("work/*"), s.glob("out/.*")) }
	live := s.command("exec riffle run -q copy.json -p Out=out/live.csv").start().feed(spillingRows)
	s.await(spillFiles)
	s.await("out/*.tmp")
	ofLive := scratch()

	dead := s.command("exec riffle run -q copy.json").start().feed(spillingRows)
	require.Eventually(t, func() bool { return len(scratch()) == 2*len(ofLive) }, patience, tick)
	require.NoError(t, dead.cmd.Process.Kill())
	dead.finish(-1)
	require.Len(t, scratch(), 2*len(ofLive))
	require.Equal(t, oldTarget, s.read("out/sorted.csv"))

	s.command(runSort).start().feed(3).finish(0)
	require.Equal(t, ofLive, scratch())
	live.finish(0)
	require.Empty(t, scratch())
	require.Equal(t, spillingRows+1, bytes.Count([]byte(s.read("out/live.csv")), []byte("\n")))
}

func TestSpillFilesAreTheirOwnersAlone(t *testing.T) {
	s := newSite(t)
	p := s.command("umask 0; " + runSort).start().feed(spillingRows)
	s.await(spillFiles)
	for pattern, want := range map[string]fs.FileMode{"work/*": 0o700, spillFiles: 0o600} {
		info, err := os.Stat(s.path(s.glob(pattern)[0]))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), pattern)
	}
	p.finish(0)
	s.requireSorted("out/sorted.csv", spillingRows)
	assert.Empty(t, s.glob("work/*"))
}

func TestAClosedPipeGivesOneMessage(t *testing.T) {
	s := newSite(t)
	p := s.command(runSort + " -p Out=-")
	output, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	p.start()
	require.NoError(t, output.Close())
	p.feed(spillingRows).requireFailure("closed the pipe before the last row")
	s.requireUntouched()
}

func TestAFullDeviceGivesOneMessage(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	s := newSite(t)
	s.command(runSort + " -p Out=- >/dev/full").start().feed(10).requireFailure("the disk is full")
	s.command(runSort + " --json >/dev/full -p Out=other.csv").start().feed(10).
		requireFailure("ended as succeeded, and its result cannot be printed")
	s.command("exec riffle eval 1 >/dev/full").start().requireFailure("no space left")
	s.requireUntouched()
}

func TestAFileSizeLimitGivesOneMessage(t *testing.T) {
	const limited = "ulimit -f 200; " + runSort
	s := newSite(t)
	s.command(limited).start().feed(1000).requireFailure("cannot write out/sorted.csv: file too large")
	s.requireUntouched()
	s.command(limited).start().feed(spillingRows).requireFailure("work directory work.*file too large")
	s.requireUntouched()
}

func TestAVanishedWorkDirectoryGivesOneMessage(t *testing.T) {
	s := newSite(t)
	p := s.command(runSort).start()
	s.await(".riffle/logs/*")
	require.NoError(t, os.Remove(s.path("work")))
	p.feed(spillingRows).requireFailure("work directory .*work.*; .*workDirectory")
	s.command(runSort).start().requireFailure("the work directory cannot be used")
	s.requireUntouched()
}

func TestADamagedSpillFileGivesOneMessage(t *testing.T) {
	s := newSite(t)
	p := s.command(runSort).start().feed(2 * spillingRows)
	s.await(spillFiles)
	file, err := os.OpenFile(s.path(s.glob(spillFiles)[0]), os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte("damage"), 500)
	require.NoError(t, errors.Join(err, file.Close()))
	p.requireFailure("spill.*damaged")
	s.requireUntouched()
}

func TestWorkDirectoriesAreAllCheckedAndTheFirstIsUsed(t *testing.T) {
	s := newSite(t)
	s.command(runSort + " --work-dir work --work-dir more").start().requireFailure("the work directory cannot be used: .*more")
	require.NoError(t, os.Mkdir(s.path("more"), 0o700))
	p := s.command(runSort + " --work-dir more --work-dir work").start().feed(spillingRows)
	s.await("more/*/*.spill")
	assert.Empty(t, s.glob("work/*"))
	p.finish(0)
	s.requireSorted("out/sorted.csv", spillingRows)
	assert.Empty(t, s.glob("more/*"))
}

func TestTwoRunsOfATaskCannotShareItsSavedState(t *testing.T) {
	s := newSite(t)
	s.write("count.json", `{"parameters": [{"name": "Rows", "type": "bigint", "variable": "count", "default": 0}],
 "sources": [{"name": "in", "type": "csv", "path": "-", "fields": ["n"]}],
 "transformations": [{"name": "e", "type": "expression", "input": "in",
   "fields": [{"name": "c", "expression": "SETCOUNTVARIABLE($$Rows)"}]}]}`)
	const count, inUse = "exec riffle run -q count.json", "the saved state of count is in use by another run"
	first := s.command(count).start().feed(3)
	s.await(".riffle/logs/*")
	s.command(count).start().feed(100).requireFailure(inUse)
	s.command("exec riffle state set count.json Rows=100").start().requireFailure(inUse)
	s.command("exec riffle state reset count.json").start().requireFailure(inUse)
	s.command("riffle validate count.json && exec riffle state").start().finish(0)
	first.finish(0)

	// A run that is stopped saves nothing, and leaves no lock in the way.
	for _, sent := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		require.NoError(t, os.RemoveAll(s.path(".riffle/logs")))
		stopped := s.command(count).start().feed(1000)
		s.await(".riffle/logs/*")
		require.NoError(t, stopped.cmd.Process.Signal(sent))
		require.NotZero(t, stopped.exitCode())
	}
	s.command(count).start().feed(4).finish(0)
	assert.Contains(t, s.read(".riffle/state/count.json"), `"Rows": "7"`)
}
