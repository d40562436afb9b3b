package kind

import (
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

func toHTML(t *testing.T, source string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, renderMarkdown(&out, source))
	return strings.TrimSpace(out.String())
}

func TestMarkdownIsUntrusted(t *testing.T) {
	t.Parallel()
	const rel = ` rel="nofollow noopener noreferrer"`
	for source, want := range map[string]string{
		"**a** `<b>`":                     "<strong>a</strong> <code>&lt;b&gt;</code>",
		"R&D <b> O'Neil":                  "R&amp;D &lt;b&gt; O'Neil",
		"<script>alert(1)</script>":       "&lt;script&gt;alert(1)&lt;/script&gt;",
		"[a](https://a.example?b&c)":      `<a href="https://a.example?b&amp;c"` + rel + `>a</a>`,
		`[a](/b 'x" onclick="y')`:         `<a href="/b" title="x&quot; onclick=&quot;y"` + rel + `>a</a>`,
		"<https://a.example>":             `<a href="https://a.example"` + rel + `>https://a.example</a>`,
		"[*a* b](javascript:alert(1))":    "<em>a</em> b",
		"[a](java&#115;cript&colon;x)":    "a",
		`[a](javascript\:x)`:              "a",
		"[a][r]\n\n[r]: data:text/html,x": "a",
		"[a](//a.example)":                "a",
		"<javascript:alert(1)>":           "javascript:alert(1)",
		"<a@a.example>":                   "a@a.example",
		"![a](https://a.example/t.gif)":   "a",
		"[![a](/t.gif)](vbscript:x)":      "a",
	} {
		assert.Equal(t, "<p>"+want+"</p>", toHTML(t, source), source)
	}
}

func TestAnyMarkdownYieldsOnlyHarmlessHTML(t *testing.T) {
	t.Parallel()
	const seed = 1
	random := rand.New(rand.NewPCG(seed, seed))
	pieces := []string{
		"[a](", "[a](<", "![", "[", "]", "](", ")", ">)", "<", ">", "[a]: ", "[a]", "\n", "\n\n", " ", "\t", `"`, `\`, "/", "//", ":", "`", "```", "*", "# ", "1. ",
		"javascript", "https://a.example", "&#58;", "&amp;", "&colon;", "&sol;", "&Tab;", "&#1;", "<img src=x onerror=y>", "<!--", "{onclick=y}", "\x00",
	}
	for range 5000 {
		var source strings.Builder
		for range random.IntN(12) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		tokens := html.NewTokenizer(strings.NewReader(toHTML(t, source.String())))
		for tokens.Next() != html.ErrorToken {
			if token := tokens.Token(); token.Type != html.TextToken {
				require.True(t, harmless(token), "seed %d: %q gave %s", seed, source.String(), token)
			}
		}
	}
}

func harmless(tag html.Token) bool {
	for _, attribute := range tag.Attr {
		switch attribute.Key {
		case "rel", "title", "class", "start":
		case "href":
			u, err := url.Parse(attribute.Val)
			if !strings.HasPrefix(attribute.Val, "https://") && (err != nil || u.Scheme != "" || u.Host != "") {
				return false
			}
		default:
			return false
		}
	}
	return slices.Contains(strings.Fields("p a em strong code pre br hr ul ol li blockquote h1 h2 h3 h4 h5 h6"), tag.Data)
}

func TestMarkdownCannotGrowWithoutBound(t *testing.T) {
	t.Parallel()
	repeatedLink := strings.Repeat("[a] ", 300) + "\n\n[a]: /" + strings.Repeat("x", 2000)
	_, err := mustKind(t, spec(t, `blocks: [{type: markdown, text: "{{.a}}"}]`)).Render([]byte(object("a", repeatedLink)))
	require.ErrorContains(t, err, "the notice would be over")
}

func TestTangledMarkdownIsShownAsTyped(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{"- ", "[a](", "*a_ ", "\n"} {
		var html strings.Builder
		source := strings.Repeat(unit, 3000)
		require.NoError(t, renderMarkdown(&html, source+"<b>"))
		require.Equal(t, "<p>"+source+"&lt;b&gt;</p>\n", html.String())
	}
}

// BenchmarkAwkwardMarkdown renders the largest data of shapes that parsers are slow on.
func BenchmarkAwkwardMarkdown(b *testing.B) {
	for _, unit := range []string{"a ", ">", "- ", "[", "[a](", "[a](<b", "*a_ ", "![[]()", "<", "` ``"} {
		b.Run(unit, func(b *testing.B) {
			source := strings.Repeat(unit, 16000/len(unit)) + "a"
			for b.Loop() {
				require.NoError(b, renderMarkdown(io.Discard, source))
			}
		})
	}
}
