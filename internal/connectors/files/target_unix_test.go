//go:build unix

package files_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

func TestThreeHundredFilesNeedFewDescriptors(t *testing.T) {
	var old syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &old))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: old.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &old)) }()
	for _, path := range []string{"out/{k}.csv", "out/{k}/rows.csv"} {
		filestest.Given(t, "k,n\n"+numbered(0, 600, 300))
		filestest.Copy{Target: `"path": "` + path + `"`}.Run(t).Rows(t)
		want := folder{}
		for n := range 300 {
			want[strings.Replace(path, "{k}", fmt.Sprint("k", n), 1)] = fmt.Sprintf("k,n\nk%d,%d\nk%d,%d\n", n, n, n, n+300)
		}
		assert.Equal(t, want, filestest.Written(t))
		back := filestest.Copy{Source: `"path": "` + strings.Replace(path, "{k}", "*", 1) + `"`}.Run(t)
		assert.Equal(t, 601, strings.Count(back.Rows(t), "\n"))
	}
}

func TestAPipeIsWrittenDirectly(t *testing.T) {
	const text = "k,n\na,1\n"
	for _, name := range []string{"pipe", "pipe.gz", "pipe.zst"} {
		filestest.Given(t, text)
		require.NoError(t, syscall.Mkfifo(name, 0o600))
		o := filestest.Run(t, `{
			"sources": [{"name": "in", "type": "csv", "path": "in.csv"},
				{"name": "piped", "type": "csv", "path": "`+name+`", "fields": ["k", "n"]}],
			"targets": [{"name": "pipe", "type": "csv", "input": "in", "path": "`+name+`"},
				{"name": "out", "type": "csv", "input": "piped", "path": "-"}]}`, nil)
		assert.Equal(t, text, o.Rows(t))
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, os.ModeNamedPipe, info.Mode().Type())
	}
}

func TestAValueNeverReplacesAPipe(t *testing.T) {
	filestest.Given(t, "k\npipe\n")
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	require.ErrorContains(t, filestest.Copy{Target: `"path": "{k}"`}.Run(t).Err, "it is a pipe or a device")
	assert.Empty(t, filestest.Written(t))
}
