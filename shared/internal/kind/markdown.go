package kind

import (
	"html"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdown is CommonMark without its two HTML parsers, so that markup in the
// source is escaped like any other text.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)))
})

// renderMarkdown writes untrusted Markdown as HTML that is safe to insert.
// Unsafe links keep their text. So do images, which would tell their host who
// opened the notice.
func renderMarkdown(out io.Writer, text string) error {
	if tangled(text) {
		_, err := io.WriteString(out, "<p>"+html.EscapeString(text)+"</p>\n")
		return err
	}
	source := []byte(text)
	document := markdown().Parser().Parse(goldtext.NewReader(source))
	var unsafe []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && !vet(node, source) {
			unsafe = append(unsafe, node)
		}
		return ast.WalkContinue, nil
	})
	for _, node := range unsafe {
		replaceByText(node, source)
	}
	return markdown().Renderer().Render(out, source, document)
}

// The parser takes quadratic time on these, and a page parses every notice on it.
const (
	maxBrackets = 400
	maxEmphases = 2000
	// Every line, even a blank one, visits each list that is open.
	maxLines = 2000
)

var deeplyNested = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){20}`)
})

// tangled reports whether a text is beyond anything that people write. It is
// shown as it was typed.
func tangled(text string) bool {
	return strings.Count(text, "[") > maxBrackets || strings.Count(text, "*")+strings.Count(text, "_") > maxEmphases ||
		strings.Count(text, "\n") > maxLines || deeplyNested().MatchString(text)
}

// vet reports whether a node may stay, and marks a link that does as untrusted.
func vet(node ast.Node, source []byte) bool {
	var destination []byte
	switch n := node.(type) {
	case *ast.Image:
		return false
	case *ast.AutoLink:
		if n.AutoLinkType == ast.AutoLinkURL {
			destination = n.URL(source)
		}
	case *ast.Link:
		destination = n.Destination
	default:
		return true
	}
	node.SetAttributeString("rel", []byte("nofollow noopener noreferrer"))
	// Judged as the renderer will write it, with character references resolved.
	return len(destination) <= maxLinkBytes && safeLink(string(util.URLEscape(destination, true)))
}

func replaceByText(node ast.Node, source []byte) {
	parent := node.Parent()
	if link, ok := node.(*ast.AutoLink); ok {
		parent.InsertBefore(parent, node, ast.NewString(link.Label(source)))
	}
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	parent.RemoveChild(parent, node)
}
