package mailpit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/belfry-notify/belfry/localstack/emulator"
)

const (
	module  = "github.com/axllent/mailpit"
	version = "v1.33.1"
)

// install returns the path of the pinned Mailpit, building it on first use.
// Naming the version makes the go command leave Belfry's go.mod alone.
func install(ctx context.Context) (string, error) {
	cache, err := emulator.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "mailpit-"+version)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another install of Mailpit: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	// The marker is written last, so an interrupted install starts over.
	binary, marker := filepath.Join(dir, "mailpit"), filepath.Join(dir, "installed")
	if _, err := os.Stat(marker); err == nil {
		return binary, nil
	}
	build := exec.CommandContext(ctx, "go", "install", module+"@"+version)
	build.Env = append(os.Environ(), "GOBIN="+dir)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("install Mailpit %s: %w\n%s", version, err, output)
	}
	return binary, os.WriteFile(marker, nil, 0o600)
}
