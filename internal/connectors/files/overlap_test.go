package files_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/testkit/filestest"
)

const appendToAll = `"path": "all.csv", "append": true`

func TestRunsThatAppendToOneFileLoseNoRows(t *testing.T) {
	filestest.InFolder(t, folder{"all.csv": "v\nold\n"})
	var mu sync.Mutex
	var running sync.WaitGroup
	want := []string{"v", "old"}
	for i := range 40 {
		running.Go(func() {
			value := fmt.Sprint("run", i)
			var rows io.Reader = strings.NewReader("v\n" + value + "\n")
			o := filestest.Copy{Source: `"path": "-", "fields": ["v"]`, Target: appendToAll, Stdin: rows}.Run(t)
			if o.Err != nil {
				assert.ErrorContains(t, o.Err, "another run is adding to it")
				return
			}
			mu.Lock()
			defer mu.Unlock()
			want = append(want, value)
		})
	}
	running.Wait()
	written := filestest.Written(t)
	assert.Greater(t, len(want), 2)
	assert.ElementsMatch(t, want, strings.Fields(written["all.csv"]))
	assert.Len(t, written, 1, "no lock is left")
}

func TestAFileThatAnotherRunIsAddingToIsLeftAlone(t *testing.T) {
	filestest.InFolder(t, folder{"in.csv": "v\nall\n", "all.csv": "v\nold\n"})
	other := wholefile.NewSet(nil)
	file, err := other.Create("all.csv")
	require.NoError(t, err)
	require.NoError(t, file.Reserve())
	for _, target := range []string{appendToAll, `"path": "all.csv"`, `"path": "{v}.csv", "append": true`} {
		require.ErrorContains(t, filestest.Copy{Target: target}.Run(t).Err, "another run is adding to it", target)
	}
	require.NoError(t, other.Close())

	require.NoError(t, filestest.Copy{Target: appendToAll}.Run(t).Err)
	content, err := os.ReadFile("all.csv")
	require.NoError(t, err)
	assert.Equal(t, "v\nold\nall\n", string(content))
}
