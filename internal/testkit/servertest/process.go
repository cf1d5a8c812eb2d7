//go:build unix

// Package servertest starts throwaway database servers for tests. They listen on
// 127.0.0.1 only, and end with the process that started them.
package servertest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Missing skips a test whose program is not installed, or fails it if RIFFLE_REQUIRE_ALL is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("RIFFLE_REQUIRE_ALL") != "" {
		t.Fatalf("%s is not installed, and RIFFLE_REQUIRE_ALL is set", what)
	}
	t.Skipf("%s is not installed", what)
}

var errMissing = errors.New("not installed")

// find looks for a program on PATH, and then where Debian keeps servers.
func find(program string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return filepath.EvalSymlinks(path)
	}
	for _, folder := range []string{"/usr/lib/postgresql/*/bin", "/usr/sbin"} {
		if found, _ := filepath.Glob(filepath.Join(folder, program)); found != nil {
			return found[len(found)-1], nil
		}
	}
	return "", errMissing
}

// A process is a server with its folder.
type process struct {
	folder, port string
	// owner is nobody when the tests run as root, which servers refuse to be.
	owner *syscall.Credential
	// lifeline ends the server when it is closed.
	lifeline io.Closer
	ended    chan struct{}
}

func newProcess() (p *process, err error) {
	p = &process{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	if err := listener.Close(); err != nil {
		return nil, err
	}
	if p.folder, err = os.MkdirTemp("", "riffle-server-"); err != nil || os.Geteuid() != 0 {
		return p, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return p, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return p, os.Chown(p.folder, uid, gid)
}

func (p *process) path(name string) string { return filepath.Join(p.folder, name) }

func (p *process) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	// In a group of its own, it outlives a Ctrl-C for long enough to clean up.
	cmd.Dir, cmd.SysProcAttr = p.folder, &syscall.SysProcAttr{Credential: p.owner, Setpgid: true}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.folder, "TMPDIR=" + p.folder, "LC_ALL=C"}
	return cmd
}

func (p *process) run(program string, args ...string) error {
	if output, err := p.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// serve starts the server, and returns once ready succeeds. A shell sends the server
// that signal when its input ends, which it does however this process ends.
func (p *process) serve(signal string, ready func() error, command ...string) (err error) {
	script := `"$@" >log 2>&1 & read -r _; kill -` + signal + ` $!; wait; rm -rf "$HOME"`
	cmd := p.command("/bin/sh", append([]string{"-c", script, "sh"}, command...)...)
	if p.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.ended = make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err = ready(); err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(p.path("log"))
			return fmt.Errorf("%s did not start: %w\n%s", command[0], err, log)
		}
	}
}

func (p *process) stop() {
	if p.ended != nil {
		_ = p.lifeline.Close()
		<-p.ended
	}
	_ = os.RemoveAll(p.folder)
}
