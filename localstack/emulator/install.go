package emulator

import (
	"context"
	"crypto/sha256"
	_ "embed"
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

//go:embed requirements.txt
var requirements string

// CacheDir is where Belfry keeps what it installs for the current user.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w); set HOME or XDG_CACHE_HOME", err)
	}
	return filepath.Join(dir, "belfry"), nil
}

// install returns the Python of a virtual environment that holds the pinned
// emulator, creating it on first use.
func install(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", fmt.Errorf("create the cache folder: %w", err)
	}
	pins := sha256.Sum256([]byte(requirements))
	venv := filepath.Join(cache, fmt.Sprintf("ministack-%x", pins[:4]))
	python := filepath.Join(venv, "bin", "python")

	// Test packages start side by side, and only one may install.
	lock := flock.New(venv + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another install of the emulator: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	// The marker is written last, so an interrupted install starts over. The
	// link to Python breaks when the system's is upgraded.
	marker := filepath.Join(venv, "installed")
	if exists(marker) && exists(python) {
		return python, nil
	}
	if err := createVenv(ctx, venv, progress); err != nil {
		return "", err
	}
	if err := pipInstall(ctx, python, progress); err != nil {
		return "", err
	}
	return python, os.WriteFile(marker, nil, 0o600)
}

func createVenv(ctx context.Context, venv string, progress io.Writer) error {
	const recentEnough = "import sys; sys.exit(sys.version_info < (3, 10))"
	if exec.CommandContext(ctx, "python3", "-c", recentEnough).Run() != nil {
		return errors.New("the AWS emulator needs Python 3.10 or later; install it so that python3 is on your PATH")
	}
	_, _ = fmt.Fprintf(progress, "Installing the AWS emulator into %s (first run only)\n", venv)
	if exec.CommandContext(ctx, "python3", "-m", "venv", "--clear", venv).Run() != nil {
		return errors.New("python3 cannot create a virtual environment; install its venv module (python3-venv on Debian and Ubuntu)")
	}
	return nil
}

func pipInstall(ctx context.Context, python string, progress io.Writer) error {
	args := append([]string{"-m", "pip", "install", "--quiet", "--disable-pip-version-check"}, strings.Fields(requirements)...)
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
				return fmt.Errorf("pip could not install the AWS emulator (%s); check that PyPI is reachable and try again", lastLine(output.String()))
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
