package localstack_test

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/localstack"
	"github.com/belfry-notify/belfry/shared/client"
)

// Run it with -artifacts to keep the screenshots.
func TestDemoPageInChromium(t *testing.T) {
	t.Parallel()
	s := start(t, localstack.Options{Demo: true})
	_, err := s.PutKind(t.Context(), client.Kind{
		ID: "everything", Label: "Every block", Headline: "{{.text}}", KeyFact: "{{.text}}", Waits: true,
		Blocks: []client.Block{
			{Type: "stat", Label: "Reviews", Value: "12", Text: "this week"},
			{Type: "state", Text: "Approved"},
			{Type: "note", Text: "{{.text}}"},
			{Type: "callout", Label: "{{.text}}", Text: "{{.text}}"},
			{Type: "compare", Before: "Draft", After: "{{.text}}"},
			{Type: "markdown", Text: "- **bold**\n- {{.text}}"},
		},
		Actions: []client.Action{{ID: "open", Type: "link", Label: "Open", Target: "/healthz"}},
	})
	require.NoError(t, err)
	script, err := os.ReadFile("testdata/demo.mjs") // Read here, so that go test knows when it has changed.
	require.NoError(t, err)
	require.DirExists(t, "../node_modules/playwright-core", "run npm ci first")

	node := exec.CommandContext(t.Context(), "node", "--input-type=module")
	node.Stdin = strings.NewReader(string(script))
	node.Env = append(os.Environ(), "BELFRY_URL="+s.URL, "BELFRY_SECRET_KEY="+s.SecretKey, "CHROMIUM="+chromium(t), "SCREENSHOTS="+t.ArtifactDir())
	output, err := node.CombinedOutput()

	require.NoError(t, err, "%s\n%s", output, s.output.String())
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
