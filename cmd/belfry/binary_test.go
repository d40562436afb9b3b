package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/localstack"
)

// binary is the program, built as users build it.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "belfry-binary-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "belfry")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build: %v\n%s", err, output))
	}
	testbed.Main(m)
}

// shell runs the binary with some variables of its own, and none of the
// developer's Belfry settings.
type shell struct {
	t   *testing.T
	env []string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (s shell) with(env ...string) shell { return shell{s.t, slices.Concat(s.env, env)} }

func (s shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BELFRY_") }), s.env...)
	return cmd
}

func (s shell) run(stdin string, args ...string) outcome {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	require.NoError(s.t, cmd.Start())
	_ = cmd.Wait()
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (s shell) succeeds(stdin string, args ...string) string {
	s.t.Helper()
	result := s.run(stdin, args...)
	require.Zero(s.t, result.code, result.stderr)
	return result.stdout
}

// devProcess is belfry dev in a process group of its own, as a terminal runs it.
type devProcess struct {
	localstack.Info
	t              *testing.T
	pid            int
	stdout, stderr testbed.Log
	wait           func() error
}

func (s shell) startDev(dir string, args ...string) *devProcess {
	s.t.Helper()
	cmd := s.command(append([]string{"dev", "--port", "0", "--data", dir}, args...)...)
	d := &devProcess{t: s.t, wait: sync.OnceValue(cmd.Wait)}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &d.stdout, &d.stderr, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(s.t, cmd.Start())
	d.pid = cmd.Process.Pid
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = d.wait()
	})
	ready := func() bool { return strings.Contains(d.stdout.String(), "curl ") }
	require.Eventually(s.t, ready, 2*time.Minute, 20*time.Millisecond, "%s", &d.stderr)
	var err error
	d.Info, err = localstack.Find(dir)
	require.NoError(s.t, err)
	return d
}

// signal reaches the whole process group, like Ctrl-C, and expects a clean exit.
func (d *devProcess) signal(signal syscall.Signal) {
	d.t.Helper()
	require.NoError(d.t, syscall.Kill(-d.pid, signal))
	require.NoError(d.t, d.wait(), "%s", &d.stderr)
}

// sharingEmulator makes belfry dev use the tests' emulator, which is quicker.
func sharingEmulator(t *testing.T) shell {
	return shell{t, []string{"AWS_ENDPOINT_URL=" + testbed.Emulator().URL}}
}
