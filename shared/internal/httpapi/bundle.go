package httpapi

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	webbundle "github.com/belfry-notify/belfry/web/bundle"
)

// bundle serves the browser elements. A module script is fetched with CORS, so
// it is open to every origin, whatever the API allows.
func bundle() http.Handler {
	etag := fmt.Sprintf(`"%.16x"`, sha256.Sum256([]byte(webbundle.Script)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Cache-Control", "public, max-age=300, stale-while-revalidate=86400")
		w.Header().Set("ETag", etag)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
		// The gateway carries text, and a range could end inside a character.
		r.Header.Del("Range")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(webbundle.Script))
	})
}
