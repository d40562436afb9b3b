package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

// Erasure is how far the erasure of a recipient has come.
type Erasure struct {
	// State is erasing or erased. It is empty if no erasure stands.
	State       string    `json:"state"`
	RequestedAt time.Time `json:"requestedAt"`
	// Reason says what holds it up, if anything does.
	Reason string `json:"reason,omitempty"`
}

// Erase starts to remove a recipient and everything kept about them.
func (c *Client) Erase(ctx context.Context, recipient string) (Erasure, error) {
	return c.erasure(ctx, http.MethodDelete, recipient)
}

// Erasure reports on what Erase started.
func (c *Client) Erasure(ctx context.Context, recipient string) (Erasure, error) {
	return c.erasure(ctx, http.MethodGet, recipient)
}

func (c *Client) erasure(ctx context.Context, method, recipient string) (Erasure, error) {
	answer, err := call[struct{ Erasure Erasure }](ctx, c, request{method: method, path: "/v1/recipients/%s", ids: []string{recipient}})
	return answer.Erasure, err
}

// Export returns what is kept about a recipient, as one JSON object.
func (c *Client) Export(ctx context.Context, recipient string) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, request{method: http.MethodGet, path: "/v1/recipients/%s/export", ids: []string{recipient}})
}
