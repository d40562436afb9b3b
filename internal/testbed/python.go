package testbed

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/venv"
	"github.com/belfry-notify/belfry/localstack/emulator"
)

// PythonTool returns the path of the program that testdata/<name>.txt pins,
// and installs it into the user's cache on first use.
func PythonTool(t testing.TB, name string) string {
	t.Helper()
	requirements, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	require.NoError(t, err)
	cache, err := emulator.CacheDir()
	require.NoError(t, err)
	bin, err := venv.Tool{Name: name, Title: name, Requirements: string(requirements)}.Install(t.Context(), cache, t.Output())
	require.NoError(t, err)
	return filepath.Join(bin, name)
}
