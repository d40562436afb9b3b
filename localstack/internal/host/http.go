package host

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-lambda-go/events"
)

// maxPayload is Lambda's limit on a synchronous invocation.
const maxPayload = 6 << 20

// NewServer returns a server whose Shutdown waits for requests only. Browsers
// keep spare connections, each of which would hold it up for five seconds.
func NewServer(handler http.Handler) *http.Server {
	var spare sync.Map
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			spare.Store(conn, nil)
		} else {
			spare.Delete(conn)
		}
	}
	server.RegisterOnShutdown(func() {
		for conn := range spare.Range {
			_ = conn.(net.Conn).Close()
		}
	})
	return server
}

// HTTPAPI serves a function as an HTTP API's $default route, in payload format 2.0.
func HTTPAPI(f Function[events.APIGatewayV2HTTPRequest, events.APIGatewayV2HTTPResponse]) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, ok := readBody(w, r, maxPayload)
		if !ok {
			return
		}
		response, err := f(r.Context(), requestEvent(r, body))
		body = []byte(response.Body)
		if err == nil && response.IsBase64Encoded {
			body, err = base64.StdEncoding.DecodeString(response.Body)
		}
		if err != nil {
			refuse(w, http.StatusInternalServerError)
			return
		}
		for name, value := range response.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(response.StatusCode)
		_, _ = w.Write(body)
	})
}

func requestEvent(r *http.Request, body []byte) events.APIGatewayV2HTTPRequest {
	sourceIP, _, _ := net.SplitHostPort(r.RemoteAddr)
	event := events.APIGatewayV2HTTPRequest{
		Version:  "2.0",
		RouteKey: "$default",
		// Despite its name, API Gateway decodes it.
		RawPath:               r.URL.Path,
		RawQueryString:        r.URL.RawQuery,
		QueryStringParameters: joined(r.URL.Query()),
		Headers:               map[string]string{"host": r.Host},
		Body:                  string(body),
		RequestContext: events.APIGatewayV2HTTPRequestContext{
			RouteKey: "$default", Stage: "$default", RequestID: rand.Text(), DomainName: r.Host,
			HTTP: events.APIGatewayV2HTTPRequestContextHTTPDescription{
				Method: r.Method, Path: r.URL.Path, Protocol: r.Proto, SourceIP: sourceIP, UserAgent: r.UserAgent(),
			},
		},
	}
	for name, value := range joined(r.Header) {
		event.Headers[strings.ToLower(name)] = value
	}
	if len(body) > 0 && !isText(r.Header.Get("Content-Type"), body) {
		event.Body, event.IsBase64Encoded = base64.StdEncoding.EncodeToString(body), true
	}
	return event
}

func isText(contentType string, body []byte) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return (mediaType == "application/json" || strings.HasPrefix(mediaType, "text/")) && utf8.Valid(body)
}

func joined(repeated map[string][]string) map[string]string {
	single := make(map[string]string, len(repeated))
	for name, values := range repeated {
		single[name] = strings.Join(values, ",")
	}
	return single
}

// readBody has answered the request if it reports false.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge)
	} else if err != nil {
		refuse(w, http.StatusBadRequest)
	}
	return body, err == nil
}

// refuse answers in API Gateway's own format, which clients meet on AWS too.
func refuse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": http.StatusText(status)})
}
