package localstack_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/localstack"
	"github.com/belfry-notify/belfry/shared/client"
)

const (
	patience = 30 * time.Second
	glance   = 10 * time.Millisecond
)

func TestMain(m *testing.M) { testbed.Main(m) }

// shareEmulator spares each stack the start of its own.
var shareEmulator = sync.OnceValue(func() error { return os.Setenv("AWS_ENDPOINT_URL", testbed.Emulator().URL) })

type stack struct {
	localstack.Info
	*client.Client
	t      testing.TB
	output testbed.Log
	stop   func()
}

// start runs a stack, in a fresh folder unless opts names one.
func start(t testing.TB, opts localstack.Options) *stack {
	t.Helper()
	require.NoError(t, shareEmulator())
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	s := &stack{t: t}
	ctx, cancel := context.WithCancel(t.Context())
	ready, ended := make(chan localstack.Info), make(chan error)
	opts.Output, opts.Ready = &s.output, func(info localstack.Info) { ready <- info }
	go func() { ended <- localstack.Run(ctx, opts) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-ended)
	})
	select {
	case s.Info = <-ready:
		t.Cleanup(s.stop)
	case err := <-ended:
		t.Fatal(err)
	}
	var err error
	s.Client, err = client.New(client.Config{URL: s.URL, SecretKey: s.SecretKey})
	require.NoError(t, err)
	return s
}

// do makes a request, with headers given as name, value.
func (s *stack) do(method, url, body string, headers ...string) (int, string) {
	s.t.Helper()
	if strings.HasPrefix(url, "/") {
		url = s.URL + url
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(answer)
}

func (s *stack) asReader(reader, method, path string, answer any) {
	s.t.Helper()
	token, err := s.ReaderToken(s.t.Context(), reader)
	require.NoError(s.t, err)
	status, body := s.do(method, path, "", "Authorization", "Bearer "+token.Token)
	require.Equal(s.t, 2, status/100, body)
	require.NoError(s.t, json.Unmarshal([]byte(body), answer))
}

func (s *stack) unread(reader string) int {
	s.t.Helper()
	var badge struct{ UnreadCount int }
	s.asReader(reader, http.MethodGet, "/v1/inbox/unread-count", &badge)
	return badge.UnreadCount
}

func (s *stack) setClock(now time.Time) (int, string) {
	s.t.Helper()
	return s.do(http.MethodPost, "/_dev/clock", `{"now":"`+now.Format(time.RFC3339)+`"}`, "Authorization", "Bearer "+s.SecretKey)
}

func (s *stack) send(event client.Event) {
	s.t.Helper()
	_, err := s.Send(s.t.Context(), "", event)
	require.NoError(s.t, err)
}

func (s *stack) awaitMail(files int) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		found, _ := filepath.Glob(filepath.Join(s.PickupDir, "*.eml"))
		return len(found) == files
	}, patience, glance)
}

func comment(sourceID, to string) client.Event {
	data := map[string]string{"author": "Kim", "document": "Budget", "text": "Hello"}
	return client.Event{Kind: "comment", SourceID: sourceID, To: client.Audience{Recipients: []string{to}}, Data: data}
}

func pinChange(sourceID, to string) client.Event {
	data := map[string]string{"card": "4242", "device": "A test"}
	return client.Event{Kind: "pin-changed", SourceID: sourceID, To: client.Audience{Recipients: []string{to}}, Data: data}
}
