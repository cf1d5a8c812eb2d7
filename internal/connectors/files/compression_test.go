package files_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

func TestAnArchiveThatIsCutOrDamagedFailsTheRun(t *testing.T) {
	for _, name := range []string{"a.csv.gz", "a.csv.ZST"} {
		filestest.Given(t, "k,n\n"+numbered(0, 30_000, 7))
		filestest.Copy{Target: `"path": "` + name + `"`}.Run(t).Rows(t)
		whole := filestest.Written(t)[name]
		changed := []byte(whole)
		changed[len(changed)-1] ^= 1
		for archive, message := range map[string]string{
			"": "is cut short", whole[:3]: "is cut short",
			whole[:len(whole)/2]: "is cut short", whole[:len(whole)-1]: "is cut short",
			whole + whole[:2]: "is cut short", string(changed): "is damaged", "k,n\nnot,compressed\n": "rename it",
			whole + "and then some text": "has other bytes after its end",
		} {
			filestest.InFolder(t, folder{name: archive, "in.csv": "k,n\n"})
			err := filestest.Copy{Source: `"path": "` + name + `"`, Target: `"path": "out.csv"`}.Run(t).Err
			require.ErrorContains(t, err, "cannot read "+name)
			require.ErrorContains(t, err, message, "%d of %d bytes", len(archive), len(whole))
			if archive != "" {
				require.ErrorContains(t, filestest.Copy{Target: `"append": true, "path": "` + name + `"`}.Run(t).Err, message)
			}
			assert.True(t, assert.ObjectsAreEqual(folder{name: archive}, filestest.Written(t)))
		}
	}
}

func TestAZstdWindowPastTheLimitIsRefused(t *testing.T) {
	for window, isRefused := range map[int]bool{8 << 20: false, 16 << 20: true} {
		var archive bytes.Buffer
		w, err := zstd.NewWriter(&archive, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
		require.NoError(t, err)
		_, err = io.WriteString(w, "k,n\n"+numbered(0, 30_000, 1))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		filestest.InFolder(t, folder{"a.zst": archive.String()})
		o := filestest.Copy{Source: `"path": "a.zst"`}.Run(t)
		if isRefused {
			require.ErrorContains(t, o.Err, "a window above the limit of 8MB")
		} else {
			assert.Equal(t, 30_001, strings.Count(o.Rows(t), "\n"))
		}
	}
}

func TestAnArchiveOfNothingIsStillAnArchive(t *testing.T) {
	for _, name := range []string{"a.gz", "a.zst"} {
		filestest.Given(t, "k,n\n")
		filestest.Copy{Target: `"header": false, "path": "` + name + `"`}.Run(t).Rows(t)
		source := `"header": false, "path": "` + name + `", ` + keyAndNumber
		assert.Equal(t, "k,n\n", filestest.Copy{Source: source}.Run(t).Rows(t))
		require.NoError(t, os.WriteFile("in.csv", []byte("k,n\na,1\n"), 0o666))
		filestest.Copy{Target: `"append": true, "path": "` + name + `"`}.Run(t).Rows(t)
		assert.Equal(t, "k,n\na,1\n", filestest.Copy{Source: `"path": "` + name + `"`}.Run(t).Rows(t))
	}
}

func TestArchivesHaveTheSameBytesWithAnyWorkers(t *testing.T) {
	rows := numbered(0, 300_000, 2) // more than the files of a {field} path gather at once
	var first folder
	for _, workers := range []int{1, 7} {
		filestest.Given(t, "k,n\n"+rows)
		for _, path := range []string{"all.gz", "all.zst", "{k}.gz", "{k}.zst"} {
			filestest.Copy{Target: `"path": "` + path + `"`, Workers: workers}.Run(t).Rows(t)
		}
		if first == nil {
			first = filestest.Written(t)
		}
		assert.True(t, assert.ObjectsAreEqual(first, filestest.Written(t)))
	}
	want := []byte("k,n\n")
	for line := range strings.Lines(rows) {
		if strings.HasPrefix(line, "k1") {
			want = append(want, line...)
		}
	}
	r, err := gzip.NewReader(strings.NewReader(first["k1.gz"]))
	require.NoError(t, err)
	got, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))
	assert.True(t, string(want) == filestest.Copy{Source: `"path": "k1.zst"`}.Run(t).Rows(t))
}
