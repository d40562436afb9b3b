package service_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
)

// snippet returns a page's nth block in the given language.
func snippet(t *testing.T, page, language string, n int) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	require.NoError(t, err)
	return regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1)[n][1]
}

func TestTheManualsSnippetsWork(t *testing.T) {
	b := deploy(t, "EMAIL=on")
	item, err := attributevalue.UnmarshalMapJSON([]byte(snippet(t, "capture.md", "json", 0)))
	require.NoError(t, err)
	require.NoError(t, dynamo.New(b.db).Write(t.Context(), dynamo.Put(b.tables.Intake, item, dynamo.Always)))
	b.runSweep()
	assert.Equal(t, []string{"Hello"}, b.reader("ada").sees("all"))

	b.putKind("invitation", object{"label": "Invitation", "headline": "{{.inviter}}"})
	b.producer("POST /v1/events", snippet(t, "api.md", "json", 1)).is(202)
	b.putKind("pin-changed", object{"label": "PIN", "headline": "PIN", "mandatory": true})
	b.producer("POST /v1/events", snippet(t, "security-notices.md", "json", 0)).is(202)
	for range 3 {
		b.reader("ada").wants("off")
	}
	b.reader("ada").ask("PUT /v1/preferences", snippet(t, "email.md", "json", 0)).is(200)

	example, err := os.ReadFile("../capture/capture_test.go")
	require.NoError(t, err)
	spaces := regexp.MustCompile(`\s+`)
	assert.Contains(t, spaces.ReplaceAllString(string(example), " "), spaces.ReplaceAllString(snippet(t, "capture.md", "go", 0), " "))
}
