// Package venv installs pinned Python packages into virtual environments.
package venv

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Tool is a Python program.
type Tool struct {
	// Name starts the name of its folder, and Title stands for it in messages.
	Name, Title string
	// Requirements pins it and all that it needs, one package==version a line.
	Requirements string
}

// Install returns the bin folder of the tool's environment under cache,
// creating it on first use.
func (t Tool) Install(ctx context.Context, cache string, progress io.Writer) (string, error) {
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", fmt.Errorf("create the cache folder: %w", err)
	}
	dir := filepath.Join(cache, fmt.Sprintf("%s-%.4x", t.Name, sha256.Sum256([]byte(t.Requirements))))
	bin := filepath.Join(dir, "bin")
	python := filepath.Join(bin, "python")

	// Test packages start side by side, and only one may install.
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another install of %s: %w", t.Title, err)
	}
	defer func() { _ = lock.Unlock() }()

	// The marker is written last, so an interrupted install starts over. The
	// link to Python breaks when the system's is upgraded.
	marker := filepath.Join(dir, "installed")
	if exists(marker) && exists(python) {
		return bin, nil
	}
	if err := t.create(ctx, dir, progress); err != nil {
		return "", err
	}
	if err := t.pipInstall(ctx, python, progress); err != nil {
		return "", err
	}
	return bin, os.WriteFile(marker, nil, 0o600)
}

func (t Tool) create(ctx context.Context, dir string, progress io.Writer) error {
	const recentEnough = "import sys; sys.exit(sys.version_info < (3, 10))"
	if exec.CommandContext(ctx, "python3", "-c", recentEnough).Run() != nil {
		return fmt.Errorf("%s needs Python 3.10 or later; install it so that python3 is on your PATH", t.Title)
	}
	_, _ = fmt.Fprintf(progress, "Installing %s into %s (first run only)\n", t.Title, dir)
	if exec.CommandContext(ctx, "python3", "-m", "venv", "--clear", dir).Run() != nil {
		return errors.New("python3 cannot create a virtual environment; install its venv module (python3-venv on Debian and Ubuntu)")
	}
	return nil
}

func (t Tool) pipInstall(ctx context.Context, python string, progress io.Writer) error {
	args := append([]string{"-m", "pip", "install", "--quiet", "--disable-pip-version-check"}, strings.Fields(t.Requirements)...)
	var output strings.Builder
	pip := exec.CommandContext(ctx, python, args...)
	pip.Stdout, pip.Stderr = &output, &output

	done := make(chan error, 1)
	go func() { done <- pip.Run() }()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			_, _ = fmt.Fprint(progress, ".")
		case err := <-done:
			_, _ = fmt.Fprintln(progress)
			if err != nil {
				return fmt.Errorf("pip could not install %s (%s); check that PyPI is reachable and try again", t.Title, lastLine(output.String()))
			}
			return nil
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
