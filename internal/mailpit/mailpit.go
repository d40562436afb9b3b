// Package mailpit gives a test a real SMTP server of its own, on loopback.
package mailpit

import (
	"crypto/x509"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Security is what a server demands of its clients, besides a password.
type Security int

// The choices.
const (
	Plain Security = iota
	STARTTLS
	ImplicitTLS
)

// The password needs escaping in a URL, as real ones do.
const user, password = "belfry", "p@ss/w#rd%3F+"

// Server is a running Mailpit.
type Server struct {
	// URL is the SMTP server's, with its user and password.
	URL url.URL
	// Roots trusts the server's certificate.
	Roots *x509.CertPool

	api string
}

// Start runs Mailpit until the test ends, installing it if need be.
func Start(t testing.TB, security Security) *Server {
	t.Helper()
	binary, err := install(t.Context())
	require.NoError(t, err)
	smtp, api := freeAddresses(t)
	certificate, roots := selfSigned(t)
	s := &Server{URL: url.URL{Scheme: "smtp", User: url.UserPassword(user, password), Host: smtp}, Roots: roots, api: api}

	args := []string{"--smtp", smtp, "--listen", api, "--disable-version-check", "--smtp-disable-rdns", "--quiet"}
	switch security {
	case Plain:
		args = append(args, "--smtp-auth-allow-insecure")
	case STARTTLS:
		args = append(args, "--smtp-require-starttls", "--smtp-tls-cert", certificate, "--smtp-tls-key", certificate)
	case ImplicitTLS:
		args = append(args, "--smtp-require-tls", "--smtp-tls-cert", certificate, "--smtp-tls-key", certificate)
		s.URL.Scheme = "smtps"
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	// Nothing is inherited: an MP_ variable of the user's could make it relay.
	cmd.Env = []string{"TMPDIR=" + t.TempDir(), "MP_SMTP_AUTH=" + user + ":" + password}
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	require.Eventually(t, func() bool { return listening(smtp) && listening(api) }, time.Minute, 20*time.Millisecond, "Mailpit did not start")
	return s
}

// Messages returns the source of each message received, newest first.
func (s *Server) Messages(t testing.TB) [][]byte {
	t.Helper()
	var list struct{ Messages []struct{ ID string } }
	require.NoError(t, json.Unmarshal(s.get(t, "messages?limit=1000"), &list))
	var sources [][]byte
	for _, m := range list.Messages {
		sources = append(sources, s.get(t, "message/"+m.ID+"/raw"))
	}
	return sources
}

func (s *Server) get(t testing.TB, path string) []byte {
	t.Helper()
	response, err := http.Get("http://" + s.api + "/api/v1/" + path)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, http.StatusOK, response.StatusCode)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return body
}

// freeAddresses holds both ports at once, so that they differ.
func freeAddresses(t testing.TB) (string, string) {
	t.Helper()
	first, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	second, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, _ = first.Close(), second.Close()
	return first.Addr().String(), second.Addr().String()
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
