package localstack

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/belfry-notify/belfry/localstack/internal/demo"
	"github.com/belfry-notify/belfry/localstack/internal/reply"
	"github.com/belfry-notify/belfry/shared/client"
)

const (
	devPrefix = "/_dev/"
	livePath  = devPrefix + "live"
)

// routes sends the API every path that is not the stack's own. It does so
// without a ServeMux, which would tidy paths that API Gateway passes as they are.
func (s *stack) routes(producer *client.Client) http.Handler {
	dev := http.NewServeMux()
	dev.HandleFunc("POST "+devPrefix+"clock", s.serveClock)
	dev.HandleFunc("GET "+livePath, s.sockets.Connect)
	dev.HandleFunc("POST "+s.managementPath+"/@connections/{id}", s.sockets.Post)
	page := demo.Handler(producer, s.info.PickupDir)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, devPrefix):
			serveLocally(dev, w, r)
		case s.Demo && (path == "/" || strings.HasPrefix(path, demo.Prefix)):
			serveLocally(page, w, r)
		default:
			s.api.ServeHTTP(w, r)
		}
	})
}

// serveLocally refuses a web site that has pointed its own name at 127.0.0.1.
func serveLocally(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	name := (&url.URL{Host: r.Host}).Hostname()
	if !strings.EqualFold(name, "localhost") && !net.ParseIP(name).IsLoopback() {
		reply.Problem(w, http.StatusForbidden, "HOST_NOT_LOCAL", "open this address as 127.0.0.1 or localhost")
		return
	}
	handler.ServeHTTP(w, r)
}
