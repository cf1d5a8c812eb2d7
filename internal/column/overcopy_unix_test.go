//go:build unix

package column

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestOvercopyReadsNothingPastItsPage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(pages)) }()
	require.NoError(t, unix.Mprotect(pages[size:], unix.PROT_NONE))
	for i := range size {
		pages[i] = byte(i)
	}
	for start := size - 80; start <= size; start++ {
		for end := start; end <= size; end++ {
			to := make([]byte, max(end-start, overcopyRoom))
			Overcopy(to, View(pages[start:end]))
			require.Equal(t, pages[start:end], to[:end-start])
		}
	}
}
