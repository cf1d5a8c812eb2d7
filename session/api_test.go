package session_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

func sortingCall(t *testing.T) (*mapping.Mapping, session.Options) {
	m, err := mapping.Parse("sort.json", []byte(sortByAmount))
	require.NoError(t, err)
	return m, session.Options{Stdin: strings.NewReader("name,amount\npear,1\nfig,2\n"), Stdout: io.Discard, Home: t.TempDir()}
}

func TestACallersMistakeIsInvalid(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data.csv")
	require.NoError(t, os.WriteFile(data, []byte("a\n1\n"), 0o600))
	refused := func(m *mapping.Mapping, options session.Options, want string) {
		result, err := session.Run(t.Context(), m, options)
		assert.Equal(t, session.Invalid, result.Status, want)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, err, session.Validate(t.Context(), m, options))
		_, explained := session.Explain(t.Context(), m, options, io.Discard, "text")
		assert.Equal(t, err, explained)
	}
	for want, spoil := range map[string]func(*session.Options){
		"Options.Memory: it is -1":       func(o *session.Options) { o.Memory = -1 },
		"Options.Partitions: it is -1":   func(o *session.Options) { o.Partitions = -1 },
		`Options.Tracing: "loud" is not`: func(o *session.Options) { o.Tracing = "loud" },
		"which is not a session log":     func(o *session.Options) { o.LogFile = data },
	} {
		m, options := sortingCall(t)
		spoil(&options)
		refused(m, options, want)
	}
	refused(nil, session.Options{}, "Mapping: there is none")
	refused(&mapping.Mapping{}, session.Options{}, "Mapping: there is none")
	kept, err := os.ReadFile(data)
	require.NoError(t, err)
	assert.Equal(t, "a\n1\n", string(kept))
}

func TestALogIsReplacedOnlyOnceItsRunIsOver(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("logs are not locked on Windows")
	}
	path := filepath.Join(t.TempDir(), "run.jsonl")
	run := func(meanwhile func(session.Progress)) error {
		m, options := sortingCall(t)
		options.LogFile, options.Progress = path, meanwhile
		_, err := session.Run(t.Context(), m, options)
		return err
	}
	var second error
	require.NoError(t, run(func(session.Progress) { second = run(nil) }))
	assert.ErrorContains(t, second, "which a run is still writing")
	assert.NoError(t, run(nil))
}

func TestProgressEndsWithTheTotals(t *testing.T) {
	m, options := sortingCall(t)
	var last session.Progress
	options.Progress = func(p session.Progress) { last = p }
	_, err := session.Run(t.Context(), m, options)
	require.NoError(t, err)
	assert.Equal(t, [2]int64{2, 2}, [2]int64{last.RowsRead, last.RowsWritten})
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("no room") }

func TestAPanicInTheCallersStreamFailsOnlyTheRun(t *testing.T) {
	m, options := sortingCall(t)
	options.Stdout = panickingWriter{}
	result, err := session.Run(t.Context(), m, options)
	assert.ErrorContains(t, err, "the stream panicked: no room")
	assert.Equal(t, session.Failed, result.Status)
}
