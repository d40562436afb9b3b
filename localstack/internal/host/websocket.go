package host

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/coder/websocket"
)

// API Gateway's limits.
const (
	maxMessage  = 128 << 10
	maxLifetime = 2 * time.Hour
	maxIdle     = 10 * time.Minute
)

const (
	backlog      = 16
	writeTimeout = 10 * time.Second
)

// WebSocketAPI is a WebSocket API whose only route is $connect.
type WebSocketAPI struct {
	host    *Host
	connect Function[events.APIGatewayWebsocketProxyRequest, events.APIGatewayProxyResponse]
	// outboxes maps a connection's ID to its chan []byte.
	outboxes sync.Map
}

// NewWebSocketAPI admits the connections that connect answers with 200.
func NewWebSocketAPI(h *Host, connect Function[events.APIGatewayWebsocketProxyRequest, events.APIGatewayProxyResponse]) *WebSocketAPI {
	return &WebSocketAPI{host: h, connect: connect}
}

// Connect serves the address that browsers connect to.
func (a *WebSocketAPI) Connect(w http.ResponseWriter, r *http.Request) {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		refuse(w, http.StatusUpgradeRequired)
		return
	}
	// The outbox comes first: the function may publish the ID before it returns.
	id, outbox := rand.Text(), make(chan []byte, backlog)
	a.outboxes.Store(id, outbox)
	defer a.outboxes.Delete(id)

	response, err := a.connect(r.Context(), connectEvent(r, id))
	if err != nil {
		response.StatusCode = http.StatusBadGateway
	}
	if response.StatusCode != http.StatusOK {
		refuse(w, response.StatusCode)
		return
	}
	// As on AWS, any origin may connect: the function has checked a ticket, not a cookie.
	if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"*"}}); err == nil {
		a.relay(socket, outbox)
	}
}

func connectEvent(r *http.Request, id string) events.APIGatewayWebsocketProxyRequest {
	return events.APIGatewayWebsocketProxyRequest{
		Headers: joined(r.Header), MultiValueHeaders: r.Header,
		QueryStringParameters: joined(r.URL.Query()), MultiValueQueryStringParameters: r.URL.Query(),
		RequestContext: events.APIGatewayWebsocketProxyRequestContext{
			RouteKey: "$connect", EventType: "CONNECT", MessageDirection: "IN",
			ConnectionID: id, RequestID: rand.Text(), DomainName: r.Host,
		},
	}
}

// relay writes posted messages to a socket until either side has had enough.
func (a *WebSocketAPI) relay(socket *websocket.Conn, outbox <-chan []byte) {
	defer func() { _ = socket.Close(websocket.StatusGoingAway, "Going away") }()
	ctx, cancel := context.WithTimeout(a.host.triggers, maxLifetime)
	defer cancel()
	idle := time.AfterFunc(maxIdle, cancel)
	defer idle.Stop()

	// No route takes the client's messages; they only keep the socket open.
	go func() {
		defer cancel()
		for {
			if _, _, err := socket.Read(context.Background()); err != nil {
				return
			}
			idle.Reset(maxIdle)
		}
	}()
	for {
		select {
		case message := <-outbox:
			write, done := context.WithTimeout(ctx, writeTimeout)
			err := socket.Write(write, websocket.MessageText, message)
			done()
			if err != nil {
				return
			}
			idle.Reset(maxIdle)
		case <-ctx.Done():
			return
		}
	}
}

// Post serves POST @connections/{id}. It checks no credentials.
func (a *WebSocketAPI) Post(w http.ResponseWriter, r *http.Request) {
	message, ok := readBody(w, r, maxMessage)
	if !ok {
		return
	}
	outbox, connected := a.outboxes.Load(r.PathValue("id"))
	if !connected {
		refuse(w, http.StatusGone)
		return
	}
	select {
	case outbox.(chan []byte) <- message:
	default:
		refuse(w, http.StatusTooManyRequests)
	}
}
