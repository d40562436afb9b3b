// Package demo is a page to try Belfry with, and the small backend that an app
// would have: it holds the secret key, makes reader tokens and sends events.
package demo

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"

	"github.com/belfry-notify/belfry/localstack/internal/reply"
	"github.com/belfry-notify/belfry/shared/client"
)

// Prefix starts every path of the demo but the page's, which is /.
const Prefix = "/_demo/"

const (
	maxBody = 64 << 10
	policy  = "default-src 'self'; connect-src 'self' ws://127.0.0.1:*; frame-ancestors 'none'"
)

//go:embed page
var embedded embed.FS

// ask is what the page posts.
type ask struct {
	Reader string `json:"reader"`
	Text   string `json:"text"`
}

// Handler serves the demo. It asks for no credentials, so it refuses posts
// from other sites, and its caller must check the Host header.
func Handler(belfry *client.Client, pickupDir string) http.Handler {
	page, _ := fs.Sub(embedded, "page") // Embedding has checked the name.
	files := http.FileServerFS(page)
	send := func(r *http.Request, reader, kind string, data map[string]string) (any, error) {
		to := client.Audience{Recipients: []string{reader}}
		return belfry.Send(r.Context(), "", client.Event{Kind: kind, SourceID: rand.Text(), To: to, Data: data})
	}

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", files)
	mux.Handle("GET "+Prefix, http.StripPrefix(Prefix, files))
	mux.HandleFunc("GET "+Prefix+"mail", func(w http.ResponseWriter, _ *http.Request) {
		mail, err := readMail(pickupDir)
		answer(w, map[string]any{"dir": pickupDir, "items": mail}, err)
	})
	mux.Handle("POST "+Prefix+"token", post(func(r *http.Request, a ask) (any, error) {
		return belfry.ReaderToken(r.Context(), a.Reader)
	}))
	mux.Handle("POST "+Prefix+"comment", post(func(r *http.Request, a ask) (any, error) {
		return send(r, a.Reader, "comment", map[string]string{"author": "Kim", "document": "Budget", "text": a.Text})
	}))
	mux.Handle("POST "+Prefix+"pin-change", post(func(r *http.Request, a ask) (any, error) {
		return send(r, a.Reader, "pin-changed", map[string]string{"card": "4242", "device": "The demo page"})
	}))

	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	}))
}

func post(do func(*http.Request, ask) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var a ask
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&a); err != nil {
			reply.Problem(w, http.StatusBadRequest, "MALFORMED_JSON", "the body must be a JSON object of at most 64 KB")
			return
		}
		result, err := do(r, a)
		answer(w, result, err)
	}
}

func answer(w http.ResponseWriter, result any, err error) {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		reply.Problem(w, refusal.Status, refusal.Code, refusal.Detail)
	} else if err != nil {
		reply.Problem(w, http.StatusInternalServerError, "INTERNAL_ERROR", err.Error())
	} else {
		reply.JSON(w, result)
	}
}
