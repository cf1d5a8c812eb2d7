// Package processtest starts the test binary again, as another run that holds locks until it is killed.
package processtest

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartAnotherRun starts it with an environment variable set, and waits until it has done its work.
// Its TestMain must then print that work's error, which has to be nil, and read standard input to the end.
func StartAnotherRun(t *testing.T, variable string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	other := exec.CommandContext(t.Context(), self)
	other.Env = append(os.Environ(), variable+"=1")
	_, err = other.StdinPipe()
	require.NoError(t, err)
	said, err := other.StdoutPipe()
	require.NoError(t, errors.Join(err, other.Start()))
	line, err := bufio.NewReader(said).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "<nil>\n", line)
	return other
}
