package bank_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/localstack"
)

// Run it with -artifacts to keep the screenshots.
func TestBankPageInChromium(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL", testbed.Emulator().URL)
	var log testbed.Log
	ctx, stop := context.WithCancel(t.Context())
	ready, ended := make(chan localstack.Info), make(chan error)
	options := localstack.Options{Dir: t.TempDir(), Demo: true, Output: &log, Ready: func(info localstack.Info) { ready <- info }}
	go func() { ended <- localstack.Run(ctx, options) }()
	defer stop()

	select {
	case err := <-ended:
		t.Fatal(err)
	case stack := <-ready:
		defer func() {
			stop()
			require.NoError(t, <-ended)
			if t.Failed() {
				t.Log(log.String())
			}
		}()
		runScript(t, "testdata/page.mjs", "BELFRY_URL="+stack.URL, "BELFRY_SECRET_KEY="+stack.SecretKey, "CHROMIUM="+chromium(t), "SCREENSHOTS="+t.ArtifactDir())
	}
}

func chromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("install Chromium, or set CHROMIUM to its path")
	return ""
}
