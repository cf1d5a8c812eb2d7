//go:build unix

package spark

import (
	"os/exec"
	"syscall"
)

// runAsGroup runs a command that has children. Cancelling asks it to stop, and
// whatever it leaves running is killed.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err := cmd.Run()
	if cmd.Process != nil && err != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // None may be left.
	}
	return err
}
