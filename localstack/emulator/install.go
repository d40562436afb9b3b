package emulator

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/belfry-notify/belfry/internal/venv"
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
	bin, err := venv.Tool{Name: "ministack", Title: "the AWS emulator", Requirements: requirements}.Install(ctx, cache, progress)
	return filepath.Join(bin, "python"), err
}
