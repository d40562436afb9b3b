package main

import (
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDevKeepsItsDataAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	sh, dir := shell{t, []string{"AWS_ENDPOINT_URL="}}, filepath.Join(t.TempDir(), "my data")
	var secretKey string
	var sent []string

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		dev := sh.startDev(dir)
		if secretKey == "" {
			secretKey = dev.SecretKey
		}
		assert.Equal(t, secretKey, dev.SecretKey)
		info, err := os.Stat(filepath.Join(dir, "dev.json"))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
		for _, sourceID := range sent {
			assert.Contains(t, sh.succeeds("", commentArgs(sourceID, "--data", dir)...), `"duplicate":true`)
		}
		sent = append(sent, strconv.Itoa(len(sent)))
		assert.Contains(t, sh.succeeds("", commentArgs(sent[len(sent)-1], "--data", dir)...), `"duplicate":false`)
		children := childrenOf(t, dev.pid)
		require.NotEmpty(t, children, "the emulator")

		dev.signal(signal)

		for _, pid := range children {
			require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, "after %v", signal)
		}
		assert.NoFileExists(t, filepath.Join(dir, "dev.json"))
		assert.Equal(t, "Saving the data and stopping", strings.TrimSpace(dev.stderr.String()))
	}
}

func commentArgs(sourceID string, more ...string) []string {
	return append([]string{"send", "--kind", "comment", "--to", "ada", "--source-id", sourceID, "--json", `{"author":"A","document":"D","text":"T"}`}, more...)
}

func childrenOf(t *testing.T, parent int) []int {
	t.Helper()
	table, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	require.NoError(t, err)
	var children []int
	for line := range strings.Lines(string(table)) {
		if ids := strings.Fields(line); ids[1] == strconv.Itoa(parent) {
			pid, err := strconv.Atoi(ids[0])
			require.NoError(t, err)
			children = append(children, pid)
		}
	}
	return children
}

func TestPrintedCurlLineWorksWhenPastedTwice(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--no-demo=false": `"duplicate":false`, "--no-demo": `"items":[]`} {
		dev := sharingEmulator(t).startDev(t.TempDir(), flag)
		line := regexp.MustCompile(`curl .*`).FindString(dev.stdout.String())
		for range 2 {
			answer, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
			require.NoError(t, err)
			assert.Contains(t, string(answer), want)
		}
	}
}

func TestDevSaysInOneSentenceWhyItCannotStart(t *testing.T) {
	t.Parallel()
	sh, inUse := sharingEmulator(t), t.TempDir()
	running := sh.startDev(inUse, "--no-demo")
	_, busyPort, err := net.SplitHostPort(strings.TrimPrefix(running.URL, "http://"))
	require.NoError(t, err)
	empty := t.TempDir()
	noPython := sh.with("AWS_ENDPOINT_URL=", "PATH="+empty, "HOME="+empty, "XDG_CACHE_HOME="+empty)

	for want, result := range map[string]outcome{
		"port " + busyPort + " is in use; stop": sh.run("", "dev", "--port", busyPort, "--data", t.TempDir()),
		"another belfry dev is using":           sh.run("", "dev", "--port", "0", "--data", inUse),
		"choose another with --data":            sh.run("", "dev", "--port", "0", "--data", filepath.Join(inUse, "dev.json")),
		"choose another with --port":            sh.run("", "dev", "--port", "70000", "--data", t.TempDir()),
		"BELFRY_INBOX: must be on or off":       sh.with("BELFRY_INBOX=perhaps").run("", "dev", "--port", "0", "--data", t.TempDir()),
		"needs Python 3.10 or later; install":   noPython.run("", "dev", "--port", "0"),
	} {
		assert.Equal(t, 1, result.code, want)
		assert.Contains(t, result.stderr, want)
		assert.Equal(t, 1, strings.Count(result.stderr, "\n"), result.stderr)
	}
	sh.succeeds("", "kinds", "list", "--data", inUse)
}
