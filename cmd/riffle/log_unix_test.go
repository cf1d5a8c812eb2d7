//go:build unix

package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// output runs the command to its end.
func (s site) output(arguments string) string {
	p := s.command("exec riffle " + arguments)
	var stdout bytes.Buffer
	p.cmd.Stdout = &stdout
	p.start().finish(0)
	return stdout.String() + p.stderr.String()
}

func (s site) awaitLogged(event string) {
	s.await(".riffle/logs/*")
	require.Eventually(s, func() bool { return strings.Contains(s.read(s.glob(".riffle/logs/*")[0]), event) }, patience, tick)
}

func TestALiveRunCanBeFollowedToItsEnd(t *testing.T) {
	s := newSite(t)
	run := s.command("exec riffle run sort.json").start()
	s.awaitLogged("parameter")
	assert.Regexp(t, `sort +running`, s.output("log list"))
	assert.Contains(t, s.output("log prune --keep 0"), "Removed 0 of 1")

	follower := s.command("exec riffle log show --follow >followed").start()
	s.await("followed")
	require.Eventually(t, func() bool { return strings.Contains(s.read("followed"), "session.start") }, patience, tick)
	run.feed(10).finish(0)
	follower.finish(0)
	assert.Contains(t, s.read("followed"), "session.end")
	assert.Equal(t, s.output("log show"), s.read("followed"))
}

func TestAKilledRunShowsAsSuch(t *testing.T) {
	s := newSite(t)
	run := s.command("exec riffle run sort.json").start().feed(spillingRows)
	s.awaitLogged("sorter.firstInput")
	follower := s.command("exec riffle log show --follow").start()
	require.NoError(t, run.cmd.Process.Kill())
	run.exitCode()
	follower.finish(0)
	assert.Contains(t, follower.stderr.String(), "the run was killed")
	assert.Regexp(t, `sort +killed`, s.output("log list"))
	assert.Regexp(t, `(?s)\Asort: killed.*Out +out/sorted.csv`, s.output("log summary"))
}
