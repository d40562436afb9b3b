// Package reply answers the local stack's own routes in the API's style.
package reply

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
)

// JSON answers 200.
func JSON(w http.ResponseWriter, body any) { write(w, http.StatusOK, "application/json", body) }

// Problem answers with problem details.
func Problem(w http.ResponseWriter, status int, code, detail string) {
	write(w, status, "application/problem+json", map[string]any{
		"title": http.StatusText(status), "status": status, "detail": detail, "errorCode": code, "traceId": rand.Text(),
	})
}

func write(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
